"""What will run in a range of time and what each instance waits for, if every run succeeds and takes no time.

Two sweeps, neither recursive: from the last jobs up, to find the instances that matter (also outside the range), and
from the first jobs down, to judge each from its upstreams.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from rondo.api.dependency import Dependency, OnFailure, OnMissing, Require, Rule
from rondo.api.names import Key
from rondo.api.scheduledjob import ScheduledJob, ScheduledJobSpec
from rondo.inspection.errors import InputError
from rondo.inspection.ordering import upstream_first, upstream_key
from rondo.inspection.validation import timeline_of
from rondo.schedule.calendar import BEGINNING, END
from rondo.schedule.errors import ScheduleError
from rondo.schedule.rules import Span, pick
from rondo.schedule.timeline import Timeline
from rondo.schedule.zones import DAY

MAX_PLAN_DAYS = 3660
MAX_PLAN_STEPS = 500_000
"""Instances to judge, upstream ones outside the range included, each counted once for every dependency."""


class PlanJob(NamedTuple):
    key: Key
    spec: ScheduledJobSpec
    timeline: Timeline
    start: int | None
    end: int | None
    """The lifetime is [start, end); None leaves that side open."""

    @classmethod
    def from_manifest(cls, job: ScheduledJob) -> Self:
        key = Key(job.metadata.namespace, job.metadata.name)
        return cls(key, job.spec, timeline_of(job.spec), job.spec.start_at, job.spec.end_at)

    def alive(self, start: int, end: int) -> tuple[int, int]:
        """The part of [start, end) that lies in the lifetime."""
        low, high = BEGINNING if self.start is None else self.start, END if self.end is None else self.end
        return max(start, low), min(end, high)


class Outlook(StrEnum):
    RUNS = "Runs"
    SKIPPED = "Skipped"
    CANCELLED = "Cancelled"
    HELD = "Held"
    """It waits until someone steps in."""


class Verdict(NamedTuple):
    outlook: Outlook
    earliest_start: int | None = None
    reason: str | None = None
    cause: Key | None = None
    """The job that the reason is about."""


class Wait(NamedTuple):
    """What one dependency of an instance picks."""

    upstream: PlanJob
    dependency: Dependency
    span: Span

    @property
    def times(self) -> list[int]:
        return self.upstream.timeline.times(*self.span)


class PlannedInstance(NamedTuple):
    job: PlanJob
    time: int
    waits: tuple[Wait, ...]
    verdict: Verdict


NOT_SCHEDULED = "UpstreamNotScheduled"
NOTHING_PICKED = "NothingPicked"
UPSTREAM_SKIPPED = "UpstreamSkipped"
UPSTREAM_HELD = "UpstreamHeld"
UNUSABLE = "UnusableDependency"
PAST_DEADLINE = "DeadlineExceeded"

# When dependencies disagree, the outlook that comes first here is the instance's.
_PRECEDENCE = (Outlook.SKIPPED, Outlook.CANCELLED, Outlook.HELD)


class _Tally(NamedTuple):
    """The verdicts on a run of one job's instances."""

    starts: tuple[int, int] | None
    """The least and the greatest earliest start of those that run."""
    missing: bool
    failed: bool
    held: bool


@dataclass
class _Judged:
    times: list[int] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    tallies: dict[Span, _Tally] = field(default_factory=dict)

    def tally(self, span: Span) -> _Tally:
        if span not in self.tallies:
            verdicts = self.verdicts[bisect_left(self.times, span.start) : bisect_left(self.times, span.end)]
            starts = [each.earliest_start for each in verdicts if each.earliest_start is not None]
            others = set() if len(starts) == len(verdicts) else {each for each in verdicts if each.reason}
            held = {each for each in others if each.outlook is Outlook.HELD}
            missing = {each for each in others - held if each.reason == NOT_SCHEDULED}
            bounds = (min(starts), max(starts)) if starts else None
            self.tallies[span] = _Tally(bounds, bool(missing), bool(others - held - missing), bool(held))
        return self.tallies[span]


def plan(jobs: Iterable[PlanJob], start: int, end: int) -> list[PlannedInstance]:
    """The instances planned in [start, end), by time and then upstream first. Raises InputError past the limits.

    A dependency that the operator could not use (absent, not permitted, undefined or cyclic) holds its instances.
    """
    if end <= start:
        raise InputError("the range is empty: its end must be later than its start")
    if end - start > MAX_PLAN_DAYS * DAY:
        raise InputError(f"the range is longer than {MAX_PLAN_DAYS} days: plan a shorter one")
    by_key = {job.key: job for job in jobs}
    order, _ = upstream_first(
        {key: [upstream_key(key, each) for each in job.spec.depends_on] for key, job in by_key.items()}
    )
    judged: dict[Key, _Judged] = {}
    instances = []
    for job, rows in reversed(list(_gather([by_key[key] for key in order], start, end))):
        record = _Judged()
        for time, waits, unusable in rows:
            verdict = _judge(job, time, [*(_judge_wait(wait, judged) for wait in waits), *unusable], record)
            record.times.append(time)
            record.verdicts.append(verdict)
            if start <= time < end:
                instances.append(PlannedInstance(job, time, waits, verdict))
        judged[job.key] = record
    return sorted(instances, key=lambda instance: instance.time)


_Row = tuple[int, tuple[Wait, ...], tuple[Verdict, ...]]


def _gather(order: list[PlanJob], start: int, end: int) -> Iterator[tuple[PlanJob, list[_Row]]]:
    """From the last job to the first: the instances to judge, with their picks."""
    _spend(MAX_PLAN_STEPS, sum(job.timeline.count(*job.alive(start, end)) * _weight(job) for job in order))
    needed = {job.key: {(start, end)} for job in order}
    earlier = {job.key: job for job in order}
    budget = MAX_PLAN_STEPS
    for job in reversed(order):
        del earlier[job.key]  # an upstream that is not among those left closes a cycle
        times: list[int] = []
        for low, high in sorted(needed.pop(job.key)):
            found = job.timeline.times(*job.alive(max(low, times[-1] + 1) if times else low, high), limit=budget + 1)
            budget = _spend(budget, len(found) * _weight(job))
            times += found
        upstreams = [(each, key := upstream_key(job.key, each), earlier.get(key)) for each in job.spec.depends_on]
        rows = []
        for time in times:
            waits, unusable = [], []
            for dependency, key, upstream in upstreams:
                span = _usable_pick(job, time, upstream, dependency) if upstream else None
                if upstream is None or span is None:
                    unusable.append(Verdict(Outlook.HELD, None, UNUSABLE, key))
                else:
                    waits.append(Wait(upstream, dependency, span))
                    needed[key].add(span)
            rows.append((time, tuple(waits), tuple(unusable)))
        yield job, rows


def _weight(job: PlanJob) -> int:
    return len(job.spec.depends_on) or 1


def _spend(budget: int, steps: int) -> int:
    if steps > budget:
        raise InputError(
            f"the plan needs more than {MAX_PLAN_STEPS:,} instances, counting upstream ones and each once per "
            "dependency: plan a shorter range or fewer jobs"
        )
    return budget - steps


def _usable_pick(job: PlanJob, time: int, upstream: PlanJob, dependency: Dependency) -> Span | None:
    namespace, allowed = job.key.namespace, upstream.spec.allow_dependents_from
    if upstream.key.namespace != namespace and namespace not in allowed and "*" not in allowed:
        return None
    try:
        return pick(job.timeline, time, upstream.timeline, dependency)
    except ScheduleError:
        return None


def _judge_wait(wait: Wait, judged: dict[Key, _Judged]) -> Verdict:
    upstream, dependency, span = wait
    if span.start == span.end:
        is_skipped = dependency.rule is Rule.TRADITIONAL
        return Verdict(Outlook.SKIPPED, None, NOTHING_PICKED, upstream.key) if is_skipped else Verdict(Outlook.RUNS)
    starts, missing, failed, held = judged[upstream.key].tally(span)
    missing = (missing or upstream.alive(*span) != span) and dependency.on_missing is not OnMissing.IGNORE
    any_will_do = dependency.require is Require.ANY
    if missing and dependency.on_missing is OnMissing.SKIP:
        return Verdict(Outlook.SKIPPED, None, NOT_SCHEDULED, upstream.key)
    if any_will_do and starts:
        return Verdict(Outlook.RUNS, starts[0])
    is_out_of_reach = failed and not (any_will_do and (held or missing))
    if is_out_of_reach and dependency.on_failure is not OnFailure.CONTINUE:
        outlook = Outlook.CANCELLED if dependency.on_failure is OnFailure.CANCEL else Outlook.HELD
        return Verdict(outlook, None, UPSTREAM_SKIPPED, upstream.key)
    if missing or held:
        return Verdict(Outlook.HELD, None, NOT_SCHEDULED if missing else UPSTREAM_HELD, upstream.key)
    # Even an instance that is skipped ends no sooner than its planned time.
    return Verdict(Outlook.RUNS, max(starts[1] if starts else BEGINNING, span.end - 1 if failed else BEGINNING))


def _judge(job: PlanJob, time: int, verdicts: list[Verdict], before: _Judged) -> Verdict:
    if job.spec.depends_on_previous and before.times and before.times[-1] == job.timeline.before(time):
        previous = before.verdicts[-1]
        reason = UPSTREAM_HELD if previous.outlook is Outlook.HELD else UPSTREAM_SKIPPED
        verdicts.append(previous if previous.outlook is Outlook.RUNS else Verdict(Outlook.HELD, None, reason, job.key))
    if setbacks := [each for each in verdicts if each.outlook is not Outlook.RUNS]:
        verdict = min(setbacks, key=lambda each: (_PRECEDENCE.index(each.outlook), each.reason != NOT_SCHEDULED))
    else:
        starts = [each.earliest_start for each in verdicts if each.earliest_start is not None]
        verdict = Verdict(Outlook.RUNS, max([time, *starts]))
    deadline = job.spec.starting_deadline_seconds
    if deadline is not None and (verdict.outlook is Outlook.HELD or (verdict.earliest_start or time) > time + deadline):
        return Verdict(Outlook.SKIPPED, None, PAST_DEADLINE, job.key)
    return verdict
