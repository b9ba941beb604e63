"""When an edited schedule takes over from the ones before it, so that a run on working days is moved and no more.

An edit usually holds at once. If that would repeat a run that has been made, or lose one whose new place has passed,
the earlier schedules go on until that run is behind both. Two schedules have the *same run* if each runs once a month
and it is the same month's, or if they name the same days and it is written for the same one.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from rondo.api.calendar import IfClosed
from rondo.api.conditions import Event
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import ScheduleEpoch
from rondo.planning.cron import month_of, month_start
from rondo.planning.cron_parsing import fields_of
from rondo.planning.timeline import Epochs, Timeline, starts_of, timeline_for
from rondo.planning.zoned_schedule import ZonedSchedule, placement_of, schedule_of
from rondo.planning.zones import DAY, clock_for, date_of

HORIZON = 100 * DAY
"""How far to either side of an edit its runs are compared."""


class _MonthsRun(NamedTuple):
    """The planned times of one written day."""

    first: int
    last: int
    day: int


# By month, or by written day.
_Runs = dict[int, _MonthsRun]


def not_moved(stays: int, missed: int | None) -> Event:
    why = "has no place in the edited schedule"
    if missed is not None:
        why = f"now belongs on {date_of(missed)}, but its time there has passed"
    return Event(Reason.RUN_NOT_MOVED, f"the run of {date_of(stays)} {why}, so it stays on {date_of(stays)}", True)


def hand_over(epochs: Epochs, earliest: int) -> tuple[Epochs, list[Event]]:
    """Settles when the last schedule takes over. The job has no instance before `earliest`."""
    *earlier, new = epochs
    if new.after is None or not new.schedule:
        return epochs, []
    now, clock = new.after, clock_for(new.time_zone)
    month_began = clock.instant_of(month_of(clock.day_of(now))[1] * DAY)
    ends = starts_of(epochs)[1:]
    if not (new.calendar or any(each.calendar and end > month_began for each, end in zip(earlier, ends, strict=True))):
        return epochs, []
    # To go from `businessDay` to a date in two edits, one has to pass through a daily schedule.
    kept = len(earlier)
    while kept > 1 and not _has_same_runs(earlier[kept - 1], new) and _is_idle(epochs, kept - 1):
        kept -= 1
    if not _has_same_runs(earlier[kept - 1], new):
        return epochs, []

    start, events = _start(Timeline(tuple(earlier[:kept])), new, month_began, earliest)
    if start == now + 1:
        return epochs, events
    waiting = (each.model_copy(update={"plans_from": start}) for each in epochs[kept:])
    return (*earlier[:kept], *waiting), events


def moved_times(old: Timeline, new: Timeline, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The planned times in a range that an edit on working days has moved, each with its new time."""
    last = new.epochs[-1]
    if not last.schedule or not any(epoch.calendar for epoch in new.epochs[-2:]):
        return
    ours = _runs_like(last, new, start, end + HORIZON)
    for key, was in _runs_like(last, old, start, end).items():
        if (run := ours.get(key)) and run != was:
            before, after = old.times(was.first, was.last + 1), new.times(run.first, run.last + 1)
            # Counted from the last, since the day's first times may have passed.
            pairs = zip(reversed(before), reversed(after), strict=False)
            yield from ((time, moved) for time, moved in pairs if not old.contains(moved) and not new.contains(time))


def without_one(epochs: Epochs) -> tuple[Epochs, int | None]:
    """Makes room for an edit, and says through which time the past is forgotten for that.

    A schedule that never planned anything goes first, since the oldest may be all that shows this month's run.
    """
    for index in range(1, len(epochs) - 1):
        if (epochs[index].calendar or epochs[index - 1].calendar) and _is_idle(epochs, index):
            return epochs[:index] + epochs[index + 1 :], None
    return (epochs[1].model_copy(update={"after": None, "plans_from": None}), *epochs[2:]), epochs[1].after


def _start(old: Timeline, new: ScheduleEpoch, month_began: int, earliest: int) -> tuple[int, list[Event]]:
    now, by_month, schedule = new.after or 0, _is_monthly(new), schedule_of(new)
    low, high = now - HORIZON, now + HORIZON
    theirs, ours = _runs_like(new, old, low, high), _runs(new, schedule, low, high, by_month)

    # Where the Calendar had run out, the run has no old place to stay at. It is late, as after an outage.
    last = old.epochs[-1]
    unplanned = _runs(last, schedule_of(last), max(month_began, old.known_before), high, by_month)
    for key, late in sorted(ours.items(), reverse=True):
        is_owed = key in unplanned and key not in theirs and (by_month or unplanned[key].day != late.day)
        if is_owed and late.first <= now and old.first(late.first, now + 1) is None:
            return late.first, []

    start, events = now + 1, []
    for key, was in sorted(theirs.items()):
        run = ours.get(key)
        if was.last < earliest:
            # It was never made, so it can move. Left there, dependents would miss it and a Backfill would run it.
            if run and run.first > now and schedule.first(was.first, start) is None:
                start = start if old.first(earliest, start) else was.first
        elif run is not None:
            if (by_month or was.day != run.day) and min(was.first, run.first) < start <= max(was.last, run.last):
                start = max(was.last, run.last) + 1
                if was.last > now:
                    events += [not_moved(was.day, run.day)] if was.day != run.day else []
                else:
                    message = f"the run that now belongs on {date_of(run.day)} was due on {date_of(was.day)} already"
                    events.append(Event(Reason.SCHEDULE_CHANGED, f"{message}, and is not repeated"))
        elif _lacks_working_days(new, key) and key == month_of(schedule.clock.day_of(now))[0]:
            # To the month's end, as an edit of the Calendar could yet give it the day.
            start = schedule.clock.instant_of(month_start(key + 1) * DAY)
            events += [not_moved(was.day, None)] if was.last > now else []
    return start, events


def _runs_like(new: ScheduleEpoch, line: Timeline, start: int, end: int) -> _Runs:
    found, by_month = _Runs(), _is_monthly(new)
    for epoch, reign in zip(line.epochs, line.reigns[-len(line.epochs) :], strict=True):
        if _has_same_runs(epoch, new):
            found |= _runs(epoch, reign.schedule, max(start, reign.start), min(end, reign.end), by_month)
    return found


def _runs(epoch: ScheduleEpoch, schedule: ZonedSchedule, start: int, end: int, by_month: bool) -> _Runs:
    found = _Runs()
    while (first := schedule.first(start, end)) is not None:
        day = schedule.clock.day_of(first)
        start = schedule.clock.day_bounds(day)[1]
        run = _MonthsRun(first, schedule.last(first, min(start, end)) or first, day)
        written = _written_day(epoch, day)
        key = month_of(written)[0] if by_month else written
        found[key] = found.get(key, run)._replace(last=run.last)
    return found


def _written_day(epoch: ScheduleEpoch, day: int) -> int:
    cron, if_closed, business_day = placement_of(epoch)
    if business_day is not None or if_closed == IfClosed.SKIP:
        return day
    return next(filter(cron.names, count(day, 1 if if_closed == IfClosed.PREVIOUS else -1)))


def _has_same_runs(old: ScheduleEpoch, new: ScheduleEpoch) -> bool:
    if not old.schedule or _is_monthly(old) != _is_monthly(new):
        return False
    return _is_monthly(new) or fields_of(old.schedule)[2:] == fields_of(new.schedule)[2:]


def _is_monthly(epoch: ScheduleEpoch) -> bool:
    placement = placement_of(epoch)
    return placement.business_day is not None or placement.cron.most_days_in_a_month() == 1


def _lacks_working_days(epoch: ScheduleEpoch, month: int) -> bool:
    """For a month in which the schedule has no run: whether it asks for one."""
    placement = placement_of(epoch)
    return placement.business_day is not None and placement.cron.names(month_start(month))


def _is_idle(epochs: Epochs, index: int) -> bool:
    """Whether the job has the same planned times without this schedule."""
    start, end = starts_of(epochs)[index : index + 2]
    lines = timeline_for(epochs), timeline_for(epochs[:index] + epochs[index + 1 :])
    return all(line.known_before >= end and line.first(start, end) is None for line in lines)
