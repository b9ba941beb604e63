"""Takes a Calendar, or an edit of it, into a job's schedules.

Nothing changes up to the instant of the edit. A run that has been planned by then is not planned again, and a run
whose new place has passed stays where it was.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rondo.api.calendar import CalendarSpec, IfClosed, RecordedDays, Weekday
from rondo.api.conditions import Event
from rondo.api.names import digest
from rondo.api.scheduledjob_status import ScheduleEpoch
from rondo.planning.cron import month_of
from rondo.planning.handover import HORIZON, hand_over, not_moved
from rondo.planning.timeline import Epochs, backdated_epoch, first_open_epoch, starts_of
from rondo.planning.working_days import Placement, WorkingDays
from rondo.planning.working_schedule import WorkingSchedule, minutes_before
from rondo.planning.zoned_schedule import BEGINNING, END, placement_of, working_schedule_of
from rondo.planning.zones import DAY, clock_for, day_number

MOST_BYTES = 5000
"""For the exceptions of all a job's schedules. A year of ordinary holidays takes about 25."""
_FURTHEST_MOVE = 400
# An exception alters its own month, and moves runs by up to a week.
_MARGIN = 40
# The days after `validThrough` may begin with this many holidays, which `Previous` would move runs out of.
_UNKNOWN_CLOSURE = 10
_MOST_WARNINGS = 3


class KnownCalendar(NamedTuple):
    """A valid Calendar, ready to plan with."""

    worked: WorkingDays
    last_day: int
    digest: str
    first_day: int | None = None
    has_valid_from: bool = False


def known_calendar(spec: CalendarSpec) -> KnownCalendar:
    worked, last_day = WorkingDays.of(spec), day_number(spec.valid_through)
    years = (each.replace(month=1, day=1) for each in (*spec.holidays, *spec.extra_workdays))
    first = spec.valid_from or min(years, default=None)
    stated = [str(spec.valid_from)] if spec.valid_from else []
    source = digest(sorted(worked.week), sorted(worked.exceptions), last_day, *stated)
    return KnownCalendar(worked, last_day, source, day_number(first) if first else None, bool(stated))


class Replanned(NamedTuple):
    epochs: Epochs
    events: tuple[Event, ...] = ()
    """About the runs that are not where the spec alone would put them. Only the first few."""


def calendar_source(epochs: Epochs) -> str | None:
    """The digest of the Calendar that the schedules have last taken in."""
    return epochs[-1].calendar.source if epochs[-1].calendar else None


def follows(epochs: Epochs, calendar: KnownCalendar | None) -> bool:
    """Whether the schedules have taken in this Calendar, or its absence."""
    is_read = epochs[-1].calendar is None or calendar_source(epochs) == (calendar.digest if calendar else None)
    return is_read and not _lacks_beginning(epochs, calendar)


def replan(epochs: Epochs, calendar: KnownCalendar | None, now: int, earliest: int = BEGINNING) -> Replanned:
    """Changes only times after `now`, and those of which the Calendar had said nothing.

    The job has no instance before `earliest`, so a planned time before it is no run that has been made.
    """
    result, events = (_with_beginning(epochs[0], calendar, now), *epochs[1:]), list[Event]()
    for index in range(first_open_epoch(epochs), len(epochs)):
        epoch = followed = result[index]
        if recorded := epoch.calendar:
            recorded, kept = _followed(epoch, recorded, calendar, now)
            events += (not_moved(*days) for days in kept)
            followed = epoch.model_copy(update={"calendar": recorded})
        done, rest = (*result[:index], followed), result[index + 1 :]
        if epoch.plans_from is None and (not epoch.calendar or (_has_begun(followed) and not _has_begun(epoch))):
            done, told = hand_over(done, earliest)
            events += told
        result = done + rest
    if calendar and _lacks_beginning(result, calendar):
        result = _begun(result, calendar, min(earliest, now))
    index = backdated_epoch(result)
    result = (*result[:index], _with_beginning(result[index], calendar, now), *result[index + 1 :])
    # The Calendar has no more to say about a schedule that has been replaced, once it has said it all.
    closed, starts = first_open_epoch(result) if calendar else 0, starts_of(result)
    starts[index] = BEGINNING
    trimmed = (_within(result[at], starts[at], (result[at + 1].after or 0) + HORIZON) for at in range(closed))
    return Replanned((*trimmed, *result[closed:]), tuple(events[:_MOST_WARNINGS]))


def _lacks_beginning(epochs: Epochs, calendar: KnownCalendar | None) -> bool:
    """So it is after an edit that adds `calendar`, and where the Calendar had no beginning when the job read it."""
    if calendar is None or calendar.first_day is None or epochs[-1].calendar is None:
        return False
    recorded = epochs[index := backdated_epoch(epochs)].calendar
    return recorded is not None and (recorded.known_from is None or (index > 0 and epochs[0].plans_from is None))


def _begun(epochs: Epochs, calendar: KnownCalendar, earliest: int) -> Epochs:
    """With a beginning that leaves the job's own past as it was planned, from the month of its first instance on."""
    changed, epoch = list(epochs), epochs[index := backdated_epoch(epochs)]
    clock, placement = clock_for(epoch.time_zone), placement_of(epoch)
    day = month_of(clock.day_of(min(earliest, epoch.after or END)))[1]
    # A run that moves across the beginning would be planned on both sides of it, or on neither.
    for move in sorted(map(sorted, placement.moves(calendar.worked, day - _MARGIN, day + _MARGIN)), reverse=True):
        day = move[0] if move[0] < day <= move[1] else day
    began = clock.instant_of(day * DAY)
    if index:
        changed[0] = epochs[0].model_copy(update={"plans_from": began})
    if (recorded := epoch.calendar) and recorded.known_from is None:
        changed[index] = epoch.model_copy(update={"calendar": recorded.model_copy(update={"known_from": began})})
    return tuple(changed)


def _with_beginning(epoch: ScheduleEpoch, calendar: KnownCalendar | None, now: int) -> ScheduleEpoch:
    """It only ever moves back, so old holidays can be deleted. The days that it gains have not run."""
    if (recorded := epoch.calendar) is None or calendar is None or (first := calendar.first_day) is None:
        return epoch
    placement, clock = placement_of(epoch), clock_for(epoch.time_zone)
    if not calendar.has_valid_from:
        # A Calendar that lists only next year's holidays serves from today.
        first = min(first, month_of(clock.day_of(max(now, 0)))[1])
    elif (recorded.business_day or 0) > 0:
        first = sum(month_of(first - 1)[1:])  # counting needs the whole month
    changes: dict[str, object] = {"known_from": clock.instant_of(first * DAY)}
    if schedule := working_schedule_of(epoch):
        if recorded.known_from is None or (end := clock.day_of(recorded.known_from)) <= first:
            return epoch
        planned = {day for _, day in placement.moves(calendar.worked, first, end)}
        odd = {day: schedule.times for day in range(first, end) if (day in planned) != bool(schedule.usually_on(day))}
        later = {day: mask for day, mask in schedule.exceptions.items() if day >= end}
        changes["exceptions"] = WorkingSchedule(placement, schedule.week, odd | later).packed()
    return epoch.model_copy(update={"calendar": recorded.model_copy(update=changes)})


def _has_begun(epoch: ScheduleEpoch) -> bool:
    """Whether its Calendar has said anything about the time after the edit."""
    return epoch.calendar is not None and (epoch.calendar.known_before or BEGINNING) > (epoch.after or 0) + 1


def _followed(
    epoch: ScheduleEpoch, recorded: RecordedDays, calendar: KnownCalendar | None, now: int
) -> tuple[RecordedDays, list[tuple[int, int]]]:
    known = recorded.known_before
    through = min(now, known - 1) if known is not None else epoch.after
    if calendar is None:
        known = None if known is None or through is None else through + 1
        return recorded.model_copy(update={"source": None, "known_before": known}), []
    # A run that an earlier schedule has made in its place must not move to after the handover.
    through = through if epoch.plans_from is None else max(through or BEGINNING, epoch.plans_from - 1)
    return _replanned(epoch, recorded, calendar, through)


def shortened(epochs: Epochs, now: int) -> tuple[Epochs, int | None]:
    """Within MOST_BYTES, and the time through which the oldest exceptions had to be forgotten for that."""
    through, latest = None, now - _FURTHEST_MOVE * DAY
    while sum(len(each.calendar.exceptions or "") for each in epochs if each.calendar) > MOST_BYTES:
        days = sorted(day for each in epochs if (schedule := working_schedule_of(each)) for day in schedule.exceptions)
        if not (old := [day for day in days if (day + 3) * DAY < latest]):
            break
        through = (old[len(old) // 4] + 3) * DAY
        epochs = tuple(_within(each, through, None) for each in epochs)
    return epochs, through


def _within(epoch: ScheduleEpoch, after: int | None, through: int | None) -> ScheduleEpoch:
    if epoch.calendar is None or (schedule := working_schedule_of(epoch)) is None:
        return epoch
    low, high = (after or BEGINNING) // DAY - 1, (through or END) // DAY + 1
    exceptions = {day: mask for day, mask in schedule.exceptions.items() if low <= day <= high}
    packed = WorkingSchedule(schedule.placement, schedule.week, exceptions).packed()
    return epoch.model_copy(update={"calendar": epoch.calendar.model_copy(update={"exceptions": packed})})


def _replanned(
    epoch: ScheduleEpoch, recorded: RecordedDays, calendar: KnownCalendar, through: int | None
) -> tuple[RecordedDays, list[tuple[int, int]]]:
    placement, worked, clock = placement_of(epoch), calendar.worked, clock_for(epoch.time_zone)
    old = working_schedule_of(epoch)
    usual = old or WorkingSchedule(placement, worked.week, {})
    edge = BEGINNING if through is None else clock.wall_reached(through) + 1
    today = edge // DAY

    # Outside these days, the Calendar plans what the ordinary week does.
    odd = [*worked.exceptions, *([calendar.last_day] if usual.week != worked.week else [])]
    if through is None:
        low, high = min(odd, default=0) - _MARGIN, max(odd, default=0) + _MARGIN
    else:
        low, high = today - _FURTHEST_MOVE, max([*odd, today]) + 2 * _MARGIN
    planned, kept = _planned(placement, worked, range(low, high), old, edge)

    exceptions = {day: mask for day, mask in usual.exceptions.items() if day < low}
    for day in range(low, max(high, max(planned, default=0) + 1)):
        wanted = planned.get(day, 0) if day < high else usual.usually_on(day) | planned.get(day, 0)
        if difference := wanted ^ usual.usually_on(day):
            exceptions[day] = difference
    known_before = clock.instant_of(_first_unknown_day(placement, calendar) * DAY)
    changes = {
        "workdays": tuple(day for day in Weekday if day in usual.week),
        "exceptions": WorkingSchedule(placement, usual.week, exceptions).packed(),
        "known_before": known_before if through is None else max(known_before, through + 1),
        "source": calendar.digest,
    }
    return recorded.model_copy(update=changes), kept


def _planned(
    placement: Placement, worked: WorkingDays, days: range, old: WorkingSchedule | None, edge: int
) -> tuple[dict[int, int], list[tuple[int, int]]]:
    """The minutes of each day, given that `old` has planned the wall times before `edge`."""
    times = placement.cron.minutes_of_day()
    moves = placement.moves(worked, days.start, days.stop)
    if old is None:
        return {day: times for _, day in moves}, []

    def past(day: int) -> int:
        return minutes_before(edge - day * DAY)

    planned = defaultdict(int, {day: old.on(day) & past(day) for day in range(days.start, edge // DAY + 1)})
    stranded: list[tuple[int, int, int]] = []
    for written, day in moves:
        places, owed = list(_places(old, written)), times
        for place, minutes in places:
            # A run that was moved onto a day with a run of its own has not been made: the day's own was.
            if not (place < written and placement.cron.names(place)):
                owed &= ~(minutes & past(place))
        planned[day] |= owed & ~past(day)
        if missed := owed & past(day) & ~old.on(day):
            stranded += ((place, day, minutes & missed & ~past(place)) for place, minutes in places)
    kept = []
    for place, day, minutes in stranded:
        if minutes & ~planned[place]:
            planned[place] |= minutes
            kept.append((place, day))
    return planned, kept


def _places(schedule: WorkingSchedule, written: int) -> Iterator[tuple[int, int]]:
    """The days and minutes to which the runs of a written day went. Moves keep their order, so the nearest are they."""
    left = schedule.times
    for day in schedule.placement.reach(written, _FURTHEST_MOVE):
        if minutes := schedule.on(day) & left:
            yield day, minutes
            if not (left := left & ~minutes):
                return


def _first_unknown_day(placement: Placement, calendar: KnownCalendar) -> int:
    """Counting back from a month's end, and moving runs to earlier days, both look past `validThrough`."""
    worked, beyond, nth = calendar.worked, calendar.last_day + 1, placement.business_day
    if nth is not None:
        first = month_of(beyond)[1]
        if nth > 0 or not placement.cron.names(first):
            return beyond
        return min(worked.among(range(first, beyond))[nth:], default=beyond)
    if placement.if_closed != IfClosed.PREVIOUS:
        return beyond
    last = worked.nearest(beyond - 1, -1)
    runs_anyway = any(map(placement.cron.names, range(last, beyond)))
    may_gain_a_run = any(map(placement.cron.names, range(beyond, beyond + _UNKNOWN_CLOSURE)))
    return last if may_gain_a_run and not runs_anyway else beyond
