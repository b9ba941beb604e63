"""Warnings about a plan that is valid, but probably not what its author expects."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from rondo.api.dependency import Require, Rule
from rondo.api.names import Key
from rondo.api.scheduledjob_status import Period
from rondo.manifests.plan.outlook import Awaited, PlanJob
from rondo.manifests.plan.planner import PlannedInstance
from rondo.planning.errors import ScheduleError
from rondo.planning.rules import is_pick_known, pick
from rondo.planning.zones import date_of

_Picks = list[tuple[int, Awaited]]
_SHOWN_DAYS = 3


def surprises(instances: Iterable[PlannedInstance]) -> list[str]:
    """At most two lines for each dependency."""
    jobs: dict[Key, PlanJob] = {}
    picks: dict[tuple[Key, int], _Picks] = defaultdict(list)
    for job, time, waits, _ in instances:
        jobs[job.key] = job
        for index, wait in enumerate(waits):
            picks[job.key, index].append((time, wait))
    return [
        warning
        for (key, _), found in picks.items()
        for check in (_waits_for_later, _empty_on_some_days)
        for warning in check(jobs[key], found)
    ]


def unplanned_ends(jobs: Iterable[PlanJob], end: int) -> Iterator[str]:
    """A line for each Calendar that runs out within the plan."""
    cut_short: dict[Key, list[PlanJob]] = defaultdict(list)
    for job in jobs:
        if job.spec.calendar and not job.timeline.is_known_before(job.alive(end=end)[1]):
            cut_short[Key(job.key.namespace, job.spec.calendar.name)].append(job)
    for calendar, found in cut_short.items():
        job = min(found, key=lambda each: each.timeline.known_before)
        more = f" and {len(found) - 1:,} more" if found[1:] else ""
        yield (
            f"Calendar {calendar} does not reach far enough to plan {job.key.name}{more} from "
            f"{_local(job, job.timeline.known_before)} on: add the coming holidays, and move its validThrough"
        )


def unplanned_beginnings(jobs: Iterable[PlanJob], start: int, end: int) -> Iterator[str]:
    """A line for each Calendar that begins within the plan, or after it."""
    names = {
        Key(job.key.namespace, job.spec.calendar.name): job.key.name
        for job in jobs
        if job.spec.calendar and job.timeline.first_too_early(*job.alive(start, end)) is not None
    }
    for calendar, name in names.items():
        yield (
            f"Calendar {calendar} begins after the plan does, so the first times of {name} take no account of "
            "holidays, and would not run: add the earlier holidays, and set its validFrom"
        )


def _local(job: PlanJob, time: int) -> str:
    return f"{datetime.fromtimestamp(time, job.timeline.schedule_at(time).zone):%Y-%m-%d %H:%M}"


def _awaited(wait: Awaited) -> int:
    """The picked time that decides the start, if all succeed."""
    if wait.dependency.require is not Require.ANY:
        return wait.span.end - 1
    return wait.times[0] if wait.left_out and wait.size else wait.span.start


def _waits_for_later(job: PlanJob, picks: _Picks) -> Iterator[str]:
    later = [(time, wait) for time, wait in picks if wait.span.start < wait.span.end and _awaited(wait) > time]
    if later:
        time, wait = later[0]
        more = f", and {len(later) - 1:,} more of its instances wait likewise" if len(later) > 1 else ""
        yield (
            f"{job.key} waits for upstream instances that are planned after its own: its "
            f"{_local(job, time)} waits for {wait.upstream.key}'s {_local(job, _awaited(wait))} "
            f"({job.timeline.schedule_at(time).time_zone}){more}. To use only earlier data, "
            "choose rule: Nearest, or a Window with offset: -1"
        )


def _empty_on_some_days(job: PlanJob, picks: _Picks) -> Iterator[str]:
    upstream, dependency, *_ = picks[0][1]

    def picks_any(times: Iterable[int | None]) -> bool:
        try:
            spans = (pick(job.timeline, time, upstream.timeline, dependency) for time in times if time is not None)
            return any(span.start < span.end for span in spans)
        except ScheduleError:
            return False  # beyond an edit, the rule may not define the pair

    clocks = {
        (clock := job.timeline.schedule_at(time).clock).day_of(time): clock
        for time, wait in picks
        if wait.span.start == wait.span.end
        and (upstream.spec.calendar or upstream.timeline.schedule_at(time).period is Period.DAY)
        and is_pick_known(job.timeline, time, upstream.timeline, dependency)
    }
    bounds = {day: clock.day_bounds(day) for day, clock in clocks.items()}
    empty = [day for day in bounds if not picks_any(job.timeline.times(*bounds[day]))]
    if not empty:
        return
    # The neighbours show the contrast even if the range holds nothing but the odd day.
    neighbours = job.timeline.before(bounds[empty[0]][0]), job.timeline.after(bounds[empty[-1]][1] - 1)
    if upstream.spec.calendar or any(wait.span.start < wait.span.end for _, wait in picks) or picks_any(neighbours):
        days = ", ".join(str(date_of(day)) for day in empty[:_SHOWN_DAYS])
        more = f" and {len(empty) - _SHOWN_DAYS:,} more days" if len(empty) > _SHOWN_DAYS else ""
        effect = "is skipped" if dependency.rule is Rule.TRADITIONAL else "starts without waiting"
        if use := upstream.spec.calendar:
            yield (
                f"{job.key} finds no instance of {upstream.key} on {days}{more}, and then {effect}. Calendar "
                f"{use.name} leaves such days empty: give both jobs the same calendar, or choose rule: Nearest"
            )
            return
        yield (
            f"{job.key} finds no instance of the daily {upstream.key} on {days}{more}, and then {effect}. "
            "Two zones or daylight saving can leave such a day empty: give both one timeZone, or choose rule: Nearest"
        )
