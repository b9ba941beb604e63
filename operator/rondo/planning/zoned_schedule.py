"""One schedule in one zone: the instants that it plans, daylight saving included."""

from collections.abc import Iterator
from datetime import date
from functools import lru_cache

from rondo.api.calendar import RecordedDays
from rondo.api.scheduledjob_status import Period, ScheduleEpoch
from rondo.planning.cron_parsing import parse_schedule
from rondo.planning.working_days import Placement
from rondo.planning.working_schedule import WorkingSchedule, damaged_days, unpack_exceptions
from rondo.planning.zones import DAY, Stretch, clock_for, day_number

SUB_DAILY = frozenset({Period.MINUTE, Period.HOUR, Period.DISCRETE_HOURS})

# Nothing is planned outside these instants. They enclose all that a manifest can name, and `date` can hold them.
BEGINNING = day_number(date(1800, 1, 1)) * DAY
END = day_number(date(9900, 1, 1)) * DAY


class ZonedSchedule:
    """Every range is [start, end), and lies between BEGINNING and END."""

    def __init__(
        self, schedule: str, time_zone: str, period: Period | None, on_working_days: WorkingSchedule | None = None
    ) -> None:
        """With `on_working_days`, a Calendar has chosen the days. Their times are wall times like any other."""
        cron, inferred, self.follows_real_clock = parse_schedule(schedule)
        self._cron = on_working_days or cron
        self.expression = schedule
        self.time_zone = time_zone
        self.period = period or inferred
        self.clock = clock_for(time_zone)
        self.zone = self.clock.zone

    def first(self, start: int, end: int) -> int | None:
        while start < end:
            stretch = self.clock.stretch_at(start)
            low, high, made_up = self._walls(stretch, start, end)
            if made_up:
                return start
            if (wall := self._cron.first(low, high)) is not None:
                return wall - stretch.offset
            start = stretch.end
        return None

    def last(self, start: int, end: int) -> int | None:
        while start < end:
            stretch = self.clock.stretch_at(end - 1)
            low, high, made_up = self._walls(stretch, max(start, stretch.start), end)
            if (wall := self._cron.last(low, high)) is not None:
                return wall - stretch.offset
            if made_up:
                return stretch.start
            end = stretch.start
        return None

    def count(self, start: int, end: int) -> int:
        total = 0
        while start < end:
            stretch = self.clock.stretch_at(start)
            low, high, made_up = self._walls(stretch, start, end)
            total += made_up + self._cron.count(low, high)
            start = stretch.end
        return total

    def batches(self, start: int, end: int) -> Iterator[range | list[int]]:
        """The planned times in ascending order, at most a day's at a time."""
        while start < end:
            stretch = self.clock.stretch_at(start)
            low, high, made_up = self._walls(stretch, start, end)
            if made_up:
                yield [start]
            yield from self._cron.by_day(low, high, stretch.offset)
            start = stretch.end

    def written_for(self, start: int, end: int) -> int | None:
        """The first wall time in the range that the schedule names, whether or not the clocks ever show it."""
        return self._cron.first(start, end)

    def _walls(self, stretch: Stretch, start: int, end: int) -> tuple[int, int, bool]:
        """The wall times that fire from `start` on in a stretch, and whether `start` makes up for times in a gap."""
        low, high = start + stretch.offset, min(end, stretch.end) + stretch.offset
        if self.follows_real_clock:
            return low, high, False
        if start == stretch.start and stretch.reached < low and self._cron.first(stretch.reached, low) is not None:
            # Starting a second later keeps a time written for the very end of the gap from firing beside it.
            return low + 1, high, True
        return max(low, stretch.reached), high, False


class NoSchedule(ZonedSchedule):
    """Plans nothing, for a job that runs only when asked."""

    def __init__(self, time_zone: str) -> None:
        super().__init__("@yearly", time_zone, Period.DAY)
        self.expression = ""

    def first(self, start: int, end: int) -> None:
        return None

    last = written_for = first

    def count(self, start: int, end: int) -> int:
        return 0

    def batches(self, start: int, end: int) -> Iterator[range]:
        return iter(())


@lru_cache(maxsize=16384)
def schedule_for(schedule: str | None, time_zone: str, period: Period | None = None) -> ZonedSchedule:
    """Raises ScheduleError for a bad schedule or zone."""
    return ZonedSchedule(schedule, time_zone, period) if schedule else NoSchedule(time_zone)


def placement_of(epoch: ScheduleEpoch) -> Placement:
    recorded = epoch.calendar or RecordedDays()
    return Placement(parse_schedule(epoch.schedule).cron, recorded.if_closed, recorded.business_day)


def working_schedule_of(epoch: ScheduleEpoch) -> WorkingSchedule | None:
    """None for a schedule that names no Calendar, and until its Calendar has been read."""
    recorded = epoch.calendar
    if recorded is None or recorded.known_before is None:
        return None
    if not recorded.workdays or recorded.business_day == 0:
        raise damaged_days()
    placement = placement_of(epoch)
    exceptions = unpack_exceptions(recorded.exceptions, placement.cron.minutes_of_day())
    return WorkingSchedule(placement, frozenset(recorded.workdays), exceptions)


def schedule_of(epoch: ScheduleEpoch) -> ZonedSchedule:
    if on_working_days := working_schedule_of(epoch):
        return ZonedSchedule(epoch.schedule, epoch.time_zone, epoch.period, on_working_days)
    return schedule_for(epoch.schedule, epoch.time_zone, epoch.period)
