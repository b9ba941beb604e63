"""Which planned times of an upstream job an instance waits for. Lifetimes and outcomes play no part here."""

from typing import NamedTuple

from rondo.api.dependency import Dependency, Require, Rule, Unit, Window
from rondo.api.limits import MAX_WINDOW_DAYS
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import Period
from rondo.planning.cron import month_of, month_start
from rondo.planning.errors import ScheduleError
from rondo.planning.timeline import Timeline
from rondo.planning.zoned_schedule import BEGINNING, END, SUB_DAILY
from rondo.planning.zones import DAY, MINUTE, Clock, clock_for


class Span(NamedTuple):
    """The picks are `upstream.times(start, end)`: from the first to just past the last, or none if both are equal."""

    start: int
    end: int


# A range of the upstream's timeline, and the words for it.
_Choice = tuple[int, int, str]

_SINCE_PREVIOUS = "all instances since this job's previous planned time"
_TRADITIONAL: dict[tuple[Period, Period], tuple[Window | None, str]] = {
    (Period.MINUTE, Period.MINUTE): (None, _SINCE_PREVIOUS),
    (Period.HOUR, Period.HOUR): (None, _SINCE_PREVIOUS),
    (Period.DAY, Period.DAY): (None, _SINCE_PREVIOUS),
    (Period.HOUR, Period.MINUTE): (Window(unit=Unit.HOUR, offset=-1), "all of the previous clock hour"),
    (Period.DAY, Period.MINUTE): (Window(unit=Unit.DAY, offset=-1), "all of the day before"),
    (Period.DAY, Period.HOUR): (Window(unit=Unit.DAY, offset=-1), "all of the day before"),
    (Period.MONTH, Period.DAY): (Window(unit=Unit.MONTH, offset=-1), "all of the month before"),
}
_HOW_OFTEN = {
    Period.MINUTE: "several times an hour",
    Period.HOUR: "hourly or every few hours",
    Period.DISCRETE_HOURS: "at listed hours",
    Period.DAY: "daily",
    Period.WEEK: "on some days of the week",
    Period.MONTH: "on some days of the month",
}
_UNIT_DAYS = {Unit.HOUR: 1 / 24, Unit.DAY: 1, Unit.WEEK: 7, Unit.MONTH: 30.5}


def pick(downstream: Timeline, t: int, upstream: Timeline, dependency: Dependency) -> Span:
    """What the instance at `t` waits for. Each job has the period and the zone that it had at `t`."""
    start, end, _ = _choose(downstream, t, upstream, dependency)
    last = upstream.last(start, end)
    if last is None:
        return Span(t, t)
    first = None if last == start or dependency.require is Require.LAST else upstream.first(start, last)
    return Span(last if first is None else first, last + 1)


def latest_within_reach(downstream: Timeline, t: int, upstream: Timeline, dependency: Dependency) -> int:
    """The upstream's last planned time before the end of what the rule looks at, or BEGINNING if it has none."""
    _, end, _ = _choose(downstream, t, upstream, dependency)
    last = upstream.before(t if end == END else end)
    return BEGINNING if last is None else last


def is_pick_known(downstream: Timeline, t: int, upstream: Timeline, dependency: Dependency) -> bool:
    """False if the upstream's Calendar has yet to say what is planned at or before `t`, or where the rule looks."""
    if upstream.known_before == END:
        return True
    _, end, _ = _choose(downstream, t, upstream, dependency)
    periods = downstream.schedule_at(t).period, upstream.schedule_at(t).period
    if dependency.rule is Rule.NATURAL and Period.DISCRETE_HOURS in periods:
        clock = downstream.schedule_at(t).clock
        _, end = clock.day_bounds(clock.day_of(t))  # it counts the whole day's
    return upstream.is_known_before(t + 1 if end == END else max(end, t + 1))


def describe_pick(downstream: Timeline, t: int, upstream: Timeline, dependency: Dependency) -> str:
    """Such as "Natural: all of the same day"."""
    _, _, words = _choose(downstream, t, upstream, dependency)
    words = describe_window(dependency.window) if dependency.window else words
    rule = "after" if dependency.rule is Rule.SAME_TIME and not dependency.window else dependency.rule
    suffixes = {Require.ALL: "", Require.ANY: "; one success is enough", Require.LAST: "; only the last one counts"}
    return f"{rule}: {words}{suffixes[dependency.require]}"


def check_pair(downstream: Period, upstream: Period, dependency: Dependency) -> None:
    """Raises ScheduleError if the rule does not define this pair of periods."""
    if dependency.rule is Rule.TRADITIONAL and (downstream, upstream) not in _TRADITIONAL:
        raise ScheduleError(
            Reason.INVALID_DEPENDENCY,
            "spec.dependsOn",
            f"this job runs {_HOW_OFTEN[downstream]} (period {downstream}) and {dependency.name} runs "
            f"{_HOW_OFTEN[upstream]} (period {upstream}), a pair that rule Traditional does not support: "
            "use rule: Window, with a window like {unit: Day, offset: -1}",
        )


def check_dependency(dependency: Dependency, index: int) -> None:
    """Raises ScheduleError for a mistake that shows without the upstream."""
    field, window = f"spec.dependsOn[{index}].window", dependency.window
    if window is None:
        if dependency.rule is Rule.WINDOW:
            message = "rule Window needs a window, like {unit: Day, offset: -1}"
            raise ScheduleError(Reason.INVALID_DEPENDENCY, field, message)
        return
    if dependency.rule is not Rule.WINDOW:
        raise ScheduleError(Reason.INVALID_DEPENDENCY, field, "a window needs rule: Window")
    if window.time_zone is not None:
        clock_for(window.time_zone, f"{field}.timeZone")
    days = (window.count - 1 - window.offset) * _UNIT_DAYS[window.unit] - window.shift_minutes * MINUTE / DAY
    if days > MAX_WINDOW_DAYS:
        message = f"the window reaches back {days:.0f} days, and the limit is {MAX_WINDOW_DAYS}: lower count or offset"
        raise ScheduleError(Reason.INVALID_DEPENDENCY, field, message)


def _choose(downstream: Timeline, t: int, upstream: Timeline, dependency: Dependency) -> _Choice:
    if dependency.only_before is not None and t >= dependency.only_before:
        return _only(None, "no instance, because another task now comes between the two")
    own, theirs = downstream.schedule_at(t), upstream.schedule_at(t).period
    clock = own.clock
    if dependency.rule is Rule.NATURAL:
        if own.period not in SUB_DAILY or theirs not in SUB_DAILY:
            return *clock.day_bounds(clock.day_of(t)), "all of the same day"
        if Period.DISCRETE_HOURS in (own.period, theirs):
            return _discrete_hours(downstream, t, upstream, *clock.day_bounds(clock.day_of(t)))
        previous = _previous(downstream, t)
        if own.period is Period.HOUR and theirs is Period.HOUR:
            choice = (
                clock.hour_end(previous),
                clock.hour_end(t),
                "all instances after the hour of this job's previous planned time, to the end of this hour",
            )
        else:
            choice = previous + 1, t + 1, _SINCE_PREVIOUS
        if upstream.first(choice[0], choice[1]) is not None:
            return choice
        return _only(
            upstream.before(t + 1), "the latest instance, as there is none since this job's previous planned time"
        )

    if dependency.rule is Rule.SAME_TIME:
        return t, t + 1, "the instance with the same planned time"

    if dependency.rule is Rule.NEAREST:
        if own.period not in SUB_DAILY and theirs in SUB_DAILY:
            midnight = clock.instant_of(clock.day_of(t) * DAY)
            return _only(upstream.last(midnight, t + 1), "the same day's latest instance at or before this time")
        return _only(upstream.before(t + 1), "the latest instance at or before this time")

    if dependency.rule is Rule.TRADITIONAL:
        check_pair(own.period, theirs, dependency)
        window, words = _TRADITIONAL[own.period, theirs]
        return (*_window(clock, t, window, upstream), words) if window else (_previous(downstream, t) + 1, t + 1, words)

    if dependency.window is None:
        message = f"rule Window on {dependency.name} needs a window"
        raise ScheduleError(Reason.INVALID_DEPENDENCY, "spec.dependsOn", message)
    if dependency.window.time_zone is not None:
        clock = clock_for(dependency.window.time_zone, "spec.dependsOn")
    return *_window(clock, t, dependency.window, upstream), ""


def _previous(timeline: Timeline, t: int) -> int:
    previous = timeline.before(t)
    return BEGINNING if previous is None else previous


def _only(time: int | None, words: str) -> _Choice:
    return (END, END, words) if time is None else (time, time + 1, words)


def _discrete_hours(downstream: Timeline, t: int, upstream: Timeline, start: int, end: int) -> _Choice:
    edited = downstream.edited_within(start, end) or upstream.edited_within(start, end)
    if not edited and downstream.count(start, end) == upstream.count(start, end):
        position = downstream.count(start, t)
        partner = upstream.times(start, end, limit=position + 1)[position:]
        return _only(
            partner[0] if partner else None,
            "both jobs run equally often that day, so first waits for first, second for second, and so on",
        )
    previous = downstream.last(start, t)
    since = start if previous is None else previous + 1
    if upstream.first(since, t + 1) is not None:
        return since, t + 1, "the same day's instances since this job's previous planned time"
    if (later := upstream.first(t + 1, end)) is not None:
        return _only(later, "the day's next instance, as there is none since this job's previous planned time")
    return _only(
        upstream.last(start, t), "the day's last instance, as there is none after this job's previous planned time"
    )


def _window(clock: Clock, t: int, window: Window, upstream: Timeline) -> tuple[int, int]:
    first, beyond, shift = window.offset - window.count + 1, window.offset + 1, window.shift_minutes * MINUTE
    if window.unit is Unit.HOUR:
        end = clock.hour_end(t) if beyond == 1 else clock.hour_start(t, -beyond)
        return clock.hour_start(t, -first) + shift, end + shift
    day = clock.day_of(t)
    if window.unit is Unit.DAY:
        days = day + first, day + beyond
    elif window.unit is Unit.WEEK:
        monday = day - (day + 3) % 7  # day 0 was a Thursday
        days = monday + 7 * first, monday + 7 * beyond
    else:
        month, _, _ = month_of(day)
        days = month_start(month + first), month_start(month + beyond)
    # The shift is in wall time, so that a business day from 06:00 still begins at 06:00 when the clocks change.
    return _edge(clock, days[0] * DAY + shift, upstream), _edge(clock, days[1] * DAY + shift, upstream)


def _edge(clock: Clock, wall: int, upstream: Timeline) -> int:
    """Where one window ends and the next begins.

    A run at the end of a gap in the clock stands for a time in the gap, and belongs on that time's side of the edge.
    """
    instant = clock.instant_of(wall)
    start, _, offset, gap_start = clock.stretch_at(instant)
    gap_end = start + offset
    if instant != start or wall <= gap_start:
        return instant
    schedule = upstream.schedule_at(instant)
    theirs = schedule.clock.stretch_at(instant)
    if (theirs.start, theirs.offset, theirs.reached) != (start, offset, gap_start):
        is_earlier = wall < gap_end  # its zone has no such gap, so it stands for the gap's beginning
    elif schedule.follows_real_clock and wall == gap_end:
        is_earlier = False  # it makes up for nothing, and runs at the very time of the edge
    else:
        is_earlier = schedule.written_for(gap_start, wall) is not None
    return instant + is_earlier


def describe_window(window: Window) -> str:
    unit = window.unit.lower()
    if window.count == 1:
        nearby = {0: f"the same {unit}", -1: f"the {unit} before"}
        text = nearby.get(window.offset, f"the {unit} {-window.offset} {unit}s back")
    else:
        nearby = {0: "up to and including this one", -1: "before this one"}
        text = f"the {window.count} {unit}s " + nearby.get(window.offset, f"ending {-window.offset} {unit}s back")
    if window.time_zone:
        text += f" in {window.time_zone}"
    if window.shift_minutes:
        text += f", moved {abs(window.shift_minutes)} min {'later' if window.shift_minutes > 0 else 'earlier'}"
    return f"all of {text}"
