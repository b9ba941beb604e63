"""The planned times of a job through the edits of its schedule: the past stays as it was planned then."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from rondo.api.base import format_instant
from rondo.api.calendar import CalendarUse, RecordedDays
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import Period, ScheduleEpoch
from rondo.planning.cron import month_of
from rondo.planning.cron_parsing import check_business_day, fields_of
from rondo.planning.errors import ScheduleError
from rondo.planning.zoned_schedule import BEGINNING, END, ZonedSchedule, schedule_for, schedule_of
from rondo.planning.zones import DAY, date_of

Epochs = tuple[ScheduleEpoch, ...]


class Reign(NamedTuple):
    """The instants [start, end) that one schedule plans."""

    start: int
    end: int
    schedule: ZonedSchedule


class Timeline:
    """Planned times whatever the job's lifetime is. Every range is [start, end)."""

    def __init__(self, epochs: Epochs) -> None:
        starts = starts_of(epochs)
        self.epochs = epochs
        first_open = first_open_epoch(epochs)
        self.known_before = max(_known_before(epochs[first_open]), starts[first_open])
        """Nothing is planned from here on, until the job's Calendar says what is."""
        reigns = [
            Reign(start, min(end, _known_before(epoch), self.known_before), schedule_of(epoch))
            for start, end, epoch in zip(starts, [*starts[1:], END], epochs, strict=True)
        ]
        if (began := epochs[0].plans_from) is not None and (index := backdated_epoch(epochs)):
            # The job has gained its Calendar by an edit. That schedule also plans the time before the job began.
            first, began = reigns[0], min(began, reigns[0].end)
            reigns[:1] = Reign(BEGINNING, began, reigns[index].schedule), first._replace(start=began)
        self.reigns = tuple(reigns)

    def schedule_at(self, t: int) -> ZonedSchedule:
        for start, _, schedule in reversed(self.reigns):
            if start <= t:
                return schedule
        return self.reigns[0].schedule

    def is_known_before(self, end: int) -> bool:
        """False if the job's Calendar, once it is there or extended, could add a planned time before `end`."""
        if end <= self.known_before:
            return True
        for epoch in self.epochs[first_open_epoch(self.epochs) :]:
            times_of_day = " ".join([*fields_of(epoch.schedule)[:2], "* * *"])
            if schedule_for(times_of_day, epoch.time_zone).first(self.known_before, end) is not None:
                return False
        return True

    def first_too_early(self, start: int, end: int) -> int | None:
        """The first time in the range that lies before the job's Calendar begins, and so may be a holiday."""
        recorded = self.epochs[-1].calendar and self.epochs[backdated_epoch(self.epochs)].calendar
        if recorded is None or recorded.known_from is None or start >= recorded.known_from:
            return None
        return self.first(start, min(end, recorded.known_from, self.reigns[0].end))

    def times(self, start: int, end: int, limit: int | None = None) -> list[int]:
        """The planned times in ascending order; with a limit, only the first so many are worked out."""
        found: list[int] = []
        for low, high, schedule in self.reigns:
            for batch in schedule.batches(max(start, low), min(end, high)):
                if limit is not None and len(found) + len(batch) >= limit:
                    found += batch[: max(limit - len(found), 0)]
                    return found
                found += batch
        return found

    def count(self, start: int, end: int) -> int:
        return sum(schedule.count(max(start, low), min(end, high)) for low, high, schedule in self.reigns)

    def first(self, start: int, end: int) -> int | None:
        for low, high, schedule in self.reigns:
            if start < high and (found := schedule.first(max(start, low), min(end, high))) is not None:
                return found
        return None

    def last(self, start: int, end: int) -> int | None:
        for low, high, schedule in reversed(self.reigns):
            if end > low and (found := schedule.last(max(start, low), min(end, high))) is not None:
                return found
        return None

    def after(self, t: int) -> int | None:
        return self.first(t + 1, END)

    def before(self, t: int) -> int | None:
        return self.last(BEGINNING, t)

    def contains(self, t: int) -> bool:
        return self.first(t, t + 1) is not None

    def rules_out(self, t: int) -> bool:
        return t < self.known_before and not self.contains(t)

    def edited_within(self, start: int, end: int) -> bool:
        return any(start < reign.start <= end for reign in self.reigns[1:])

    def runs_on(self, day: int) -> int:
        """How many planned times bear this date, each in the zone that planned it."""
        total = 0
        for low, high, schedule in self.reigns:
            start, end = schedule.clock.day_bounds(day)
            total += schedule.count(max(start, low), min(end, high))
        return total


def starts_of(epochs: Epochs) -> list[int]:
    """The first instant that each plans. One that is replaced before it has taken over plans nothing."""
    edits = [epoch.after + 1 for epoch in epochs[1:] if epoch.after is not None]
    if len(edits) != len(epochs) - 1:
        message = "the record of schedules is empty, or an edit in it has no time: restore the status from a backup"
        raise ScheduleError(Reason.INVALID_HISTORY, "status.history.schedules", message)
    # An edit recorded by a clock that ran behind must not reach back past the edit before it.
    starts = [epoch.plans_from or edit for epoch, edit in zip(epochs[1:], accumulate(edits, max), strict=True)]
    return [BEGINNING, *reversed(list(accumulate(reversed(starts), min)))]


def _known_before(epoch: ScheduleEpoch) -> int:
    return END if epoch.calendar is None else epoch.calendar.known_before or BEGINNING


def backdated_epoch(epochs: Epochs) -> int:
    """The epoch that plans the time before the job began: the first, unless the job gained its Calendar later."""
    if epochs[0].calendar or not epochs[0].schedule:
        return 0
    return next((index for index, each in enumerate(epochs) if each.calendar and each.calendar.known_before), 0)


def first_open_epoch(epochs: Epochs) -> int:
    """The last one, or an earlier one that was replaced while the job waited for its Calendar, as it has since."""
    first = index = len(epochs) - 1
    while index and epochs[index].calendar and epochs[index - 1].calendar:
        index -= 1
        if _known_before(epochs[index]) <= (epochs[index + 1].after or 0):
            first = index
    return first


@lru_cache(maxsize=16384)
def _unedited(schedule: ZonedSchedule) -> Timeline:
    return Timeline((epoch_for(schedule),))


# A timeline with many edits is many times the size of a plain one, so fewer of them are kept.
_edited = lru_cache(maxsize=1024)(Timeline)


def timeline_for(epochs: Epochs) -> Timeline:
    """An epoch plans the times from its start up to the next one's. The first reaches back for ever."""
    if len(epochs) == 1 and epochs[0].calendar is None:
        return _unedited(schedule_for(epochs[0].schedule, epochs[0].time_zone, epochs[0].period))
    return _edited(epochs)


def epoch_for(zoned: ZonedSchedule, after: int | None = None) -> ScheduleEpoch:
    return ScheduleEpoch(after=after, schedule=zoned.expression, time_zone=zoned.time_zone, period=zoned.period)


def written_epoch(
    schedule: str | None, time_zone: str, period: Period | None, use: CalendarUse | None, after: int | None = None
) -> ScheduleEpoch:
    """What a spec says, before any Calendar has been read. Raises ScheduleError for a mistake in it."""
    epoch = epoch_for(schedule_for(schedule, time_zone, period), after)
    if use is None:
        return epoch
    if schedule is None:
        message = "calendar works only together with a schedule: add a schedule, or remove calendar"
        raise ScheduleError(Reason.INVALID_SCHEDULE, "spec.calendar", message)
    if use.business_day is None:
        return epoch.model_copy(update={"calendar": RecordedDays(if_closed=use.if_closed)})
    check_business_day(schedule)
    recorded = RecordedDays(business_day=use.business_day)
    return epoch.model_copy(update={"calendar": recorded, "period": period or Period.MONTH})


def as_written(epoch: ScheduleEpoch) -> ScheduleEpoch:
    """Without what a Calendar, or the schedules before it, have added."""
    if epoch.plans_from is not None:
        epoch = epoch.model_copy(update={"plans_from": None})
    if epoch.calendar is None:
        return epoch
    recorded = RecordedDays(if_closed=epoch.calendar.if_closed, business_day=epoch.calendar.business_day)
    return epoch.model_copy(update={"calendar": recorded})


def edit_warning(old: Timeline, new: Timeline, at: int) -> str | None:
    """What to tell the user if an edit at `at` gives a period two runs or none, although neither schedule would."""
    if new.known_before <= at + 1:
        return None
    for name, before, after, intended in _runs_around(old, new, at):
        if after > before > 0 and intended == 1:
            runs = "two" if after == 2 else after
            return f"the edit gives {name} {runs} runs: its old time had passed and its new one is yet to come"
        if after == 0 and before and intended:
            return f"the edit gives {name} no run: its new time had passed and its old one was yet to come"
    return None


def _runs_around(old: Timeline, new: Timeline, at: int) -> Iterator[tuple[str, int, int, int]]:
    """The periods of an edit, with their runs before it, after it, and by the new schedule alone."""
    schedule = new.schedule_at(at + 1)
    clock, today = schedule.clock, schedule.clock.day_of(at)
    days = old.schedule_at(at).clock.day_of(at), today
    spans = [(str(date_of(day)), day, 1) for day in range(min(days), max(days) + 1)]
    for _, day, _ in list(spans):
        if schedule.period == Period.WEEK:
            monday = day - date_of(day).weekday()
            spans.append((f"the week of {date_of(monday)}", monday, 7))
        elif schedule.period == Period.MONTH:
            spans.append((f"the month {date_of(day):%Y-%m}", *month_of(day)[1:]))
    for name, first, length in spans:
        before, after = (sum(map(line.runs_on, range(first, first + length))) for line in (old, new))
        bounds = clock.instant_of(first * DAY), clock.instant_of((first + length) * DAY)
        yield name, before, after, schedule.count(*bounds)
    if schedule.period in (Period.HOUR, Period.DISCRETE_HOURS):
        hour = clock.hour_start(at), clock.hour_end(at)
        name = f"the hour from {format_instant(hour[0])}"
        yield name, old.count(*hour), new.count(*hour), schedule.count(*hour)
