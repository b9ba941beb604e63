"""What will run in a range of time and what each instance waits for, if every run succeeds and takes no time.

Two sweeps, neither recursive: from the last jobs up, to find the instances that matter (also outside the range), and
from the first jobs down, to rehearse each after its upstreams.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from rondo.api.dependency import OnMissing, Require
from rondo.api.limits import MAX_PICKS
from rondo.api.names import Key
from rondo.api.scheduledjob import ConcurrencyPolicy
from rondo.api.scheduledjob_status import StoredHistory
from rondo.errors import InputError
from rondo.kinds.scheduledjob.dependencies.upstreams import Link, Upstream, links_of, upstream_key
from rondo.kinds.scheduledjob.dependencies.verdicts import PRESENT, span_of
from rondo.manifests.plan.outlook import Awaited, PlanJob, Prospect
from rondo.manifests.plan.rehearsal import Present, Rehearsal
from rondo.planning.dependency_order import upstream_first
from rondo.planning.rules import Span
from rondo.planning.zones import DAY

MAX_PLAN_DAYS = 3660
MAX_PLAN_STEPS = 500_000
"""Instances to judge, upstream ones outside the range included, each counted once for every dependency."""
_LOOK_BACK_DAYS = 400
_LOOK_BACK_STEPS = 40_000

_Ranges = dict[Key, set[tuple[int, int]]]


class PlannedInstance(NamedTuple):
    job: PlanJob
    time: int
    waits: tuple[Awaited, ...]
    verdict: Prospect


def plan(jobs: Iterable[PlanJob], start: int, end: int) -> list[PlannedInstance]:
    """The instances planned in [start, end), by time and then upstream first. Raises InputError past the limits."""
    if end <= start:
        raise InputError("the range is empty: its end must be later than its start")
    if end - start > MAX_PLAN_DAYS * DAY:
        raise InputError(f"the range is longer than {MAX_PLAN_DAYS} days: plan a shorter one")
    by_key = {job.key: job for job in jobs}
    upstreams = {key: [upstream_key(key, each) for each in job.spec.depends_on] for key, job in by_key.items()}
    order = {key: by_key[key] for key in upstream_first(upstreams)[0]}
    _spend(MAX_PLAN_STEPS, _steps(order.values(), start, end))
    origin, ranges = _origin(order, upstreams, start), {key: {(start, end)} for key in order}
    rehearsals, picks = _rehearse(order, ranges, origin)
    # A policy that drops instances weighs each against all that are released with it, in the range or not.
    rivals = {
        key: {(min(picks[key]) - max(rehearsals[key].horizon - max(picks[key]), 0), rehearsals[key].horizon + 1)}
        for key, job in order.items()
        if picks[key] and job.spec.depends_on and job.spec.concurrency_policy != ConcurrencyPolicy.QUEUE
    }
    if rivals:
        rehearsals, picks = _rehearse(order, {key: ranges[key] | rivals.get(key, set()) for key in order}, origin)

    awaited = lru_cache(maxsize=128)(lambda link, span: _awaited(order[link.key], link, span))
    instances = [
        PlannedInstance(job, time, tuple(map(awaited, own.links.links, spans)), own.prospects[time])
        for key, job in order.items()
        for own in [rehearsals[key]]
        for time, spans in picks[key].items()
        if start <= time < end
    ]
    return sorted(instances, key=lambda instance: instance.time)


def _rehearse(
    order: dict[Key, PlanJob], ranges: _Ranges, origin: int
) -> tuple[dict[Key, Rehearsal], dict[Key, dict[int, list[Span]]]]:
    present, rehearsals = Present(), {}
    earlier: dict[Key, Upstream] = {}  # an upstream that is not among these closes a cycle
    for key, job in order.items():
        own = rehearsals[key] = Rehearsal(job, present)
        own.links = links_of(own.job, StoredHistory(schedules=job.timeline.epochs), earlier, frozenset())
        earlier[key] = Upstream(job.spec.allow_dependents_from, None, own.record, job.timeline.epochs[-1].period)
    picks = dict(_gather(order, rehearsals, {key: set(spans) for key, spans in ranges.items()}, origin))
    for key, rehearsal in rehearsals.items():
        rehearsal.run(picks[key])
    return rehearsals, picks


def _gather(
    order: dict[Key, PlanJob], rehearsals: dict[Key, Rehearsal], needed: _Ranges, origin: int
) -> Iterator[tuple[Key, dict[int, list[Span]]]]:
    """From the last job to the first: the instances to judge, with their picks."""
    budget = MAX_PLAN_STEPS + (_LOOK_BACK_STEPS if any(map(_is_chained, order.values())) else 0)
    for key, job in reversed(order.items()):
        ranges, links = sorted(needed.pop(key)), rehearsals[key].links.links
        if _is_chained(job):
            ranges = [(min(origin, ranges[0][0]), max(high for _, high in ranges))]
        times: list[int] = []
        for low, high in ranges:
            found = job.timeline.times(*job.alive(max(low, times[-1] + 1) if times else low, high), limit=budget + 1)
            budget = _spend(budget, len(found) * (len(job.spec.depends_on) or 1))
            times += found
        picks = {time: [span_of(rehearsals[key].record, time, link) for link in links] for time in times}
        for index, link in enumerate(links):
            needed[link.key].update(spans[index] for spans in picks.values())
        yield key, picks


def _is_chained(job: PlanJob) -> bool:
    """Whether one instance that its upstreams hold or skip can hold all that follow."""
    return job.spec.depends_on_previous and bool(job.spec.depends_on)


def _origin(order: dict[Key, PlanJob], upstreams: dict[Key, list[Key]], start: int) -> int:
    """From when to follow `dependsOnPrevious`: a year before any lifetime involved begins, if affordable."""
    involved = {key for key, job in order.items() if _is_chained(job)}
    for key in reversed(order):
        involved.update(upstreams[key] if key in involved else ())
    jobs = [job for key, job in order.items() if key in involved]
    wanted = min([start, *(job.spec.start_at or start for job in jobs)]) - _LOOK_BACK_DAYS * DAY
    wanted = max(wanted, start - MAX_PLAN_DAYS * DAY)
    while _steps(jobs, wanted, start) > _LOOK_BACK_STEPS:
        wanted += (start - wanted + 3) // 4
    return wanted


def _awaited(upstream: PlanJob, link: Link, span: Span) -> Awaited:
    if link.dependency.on_missing != OnMissing.IGNORE or span.start == span.end:
        return Awaited(upstream, link.dependency, span)
    times, codes = link.record.within(span, MAX_PICKS + 1)
    present = list(compress(times, codes.translate(PRESENT)))[-1 if link.dependency.require == Require.LAST else 0 :]
    start, end = (present[0], present[-1] + 1) if present else (span.start, span.start)
    holes = frozenset(time for time in times if start < time < end).difference(present)
    return Awaited(upstream, link.dependency, Span(start, end), holes)


def _steps(jobs: Iterable[PlanJob], start: int, end: int) -> int:
    return sum(job.timeline.count(*job.alive(start, end)) * (len(job.spec.depends_on) or 1) for job in jobs)


def _spend(budget: int, steps: int) -> int:
    if steps > budget:
        raise InputError(
            f"the plan needs more than {MAX_PLAN_STEPS:,} instances, including the upstream instances of every "
            "dependency: plan a shorter range or fewer jobs"
        )
    return budget - steps
