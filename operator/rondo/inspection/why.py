"""Follows a wait through every level to its root causes.

The walk takes a job's instances a set at a time, and those that stand alike share one step, so that a day of a
per-minute upstream reads as a line or two. It keeps its own stack, and explains no instance twice.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rondo.api.base import format_instant
from rondo.api.conditions import READY, find_condition
from rondo.api.continuousjob import BLOCKED, Phase
from rondo.api.limits import MAX_INSTANCES
from rondo.api.names import Key
from rondo.api.scheduledjob_status import State, Trigger
from rondo.inspection.advice import Command, kubectl, remedies, rondo
from rondo.inspection.errors import InputError
from rondo.inspection.instances import TURN, UNFINISHED, Instances, InstanceView, Status
from rondo.inspection.picks import PREVIOUS_RULE, rule_words
from rondo.inspection.world import World

MAX_STEPS = 10_000
NOT_EXAMINED = "NotExamined"

_EFFORT_PER_STEP = 300_000  # in picks
_EFFORT = 3_000_000
_TURNS = (TURN, "ConcurrencyLimit", "ConcurrencyForbidden", "Replacing")
_UPSTREAMS_FAULT = (Status.CANCELLED, Status.SKIPPED)
_PASSED_DOWN = ("", "UpstreamFailed", "UpstreamNotScheduled")
_ORDER = {
    state: rank
    for rank, state in enumerate(
        (Status.FAILED, Status.CANCELLED, Status.SKIPPED, Status.UNKNOWN, Status.NOT_SCHEDULED, Status.WAITING)
    )
}


class Step(NamedTuple):
    """Instances of one job that stand alike, or with no times, the job itself. Its causes follow it, one deeper."""

    depth: int
    key: Key
    times: Sequence[int]
    state: str
    reason: str = ""
    message: str = ""
    rule: str = ""
    """How the step above came to wait for this one."""
    root: bool = False
    repeated: bool = False
    """Explained by an earlier step."""


class Answer(NamedTuple):
    steps: list[Step]
    commands: list[Command]


class _Question(NamedTuple):
    depth: int
    key: Key
    times: Sequence[int]
    rule: str = ""


class _Group(NamedTuple):
    depth: int
    rule: str
    members: list[InstanceView]


def why(world: World, key: Key, planned: int | None, now: float, attempt: str | None = None) -> Answer:
    """Why an instance stands as it does; with no time, the one most in need of it. `attempt` names a manual run."""
    walk = _Walk(world, now)
    view = world.scheduled(key)
    if view and view.record is None:
        return walk.run(_Question(0, key, ()))
    instances = walk.instances(key)
    if manual := [each for each in instances.manual() if attempt and each.attempt == attempt]:
        return walk.run(_Group(0, "", manual))
    if planned is None and (chosen := _most_pressing(instances)):
        return walk.run(_Group(0, "", [chosen]))
    return walk.run(_Question(0, key, () if planned is None else [planned]))


def _most_pressing(instances: Instances) -> InstanceView | None:
    """The oldest that is unfinished, else the last that was due, else the next."""
    start, end = instances.extent
    claimed = [time for time in instances.record.claimed if time <= instances.now]
    if not instances.world.from_files:
        if due := [*instances.record.unsettled(instances.now, 1), *claimed]:
            return instances.at(min(due))
        if manual := [each for each in instances.manual() if each.state in UNFINISHED]:
            return manual[0]
        if latest := instances.latest(manual=True):
            return latest
    return next(instances.between(max(start, instances.now), end), None)


class _Walk:
    def __init__(self, world: World, now: float) -> None:
        self._world, self._now = world, now
        self._jobs: dict[Key, Instances] = {}
        self._seen: dict[Key, set[int]] = {}
        self._spent = 0
        self._steps: list[Step] = []
        self._commands: list[tuple[int, Command]] = []

    def instances(self, key: Key) -> Instances:
        if key not in self._jobs:
            self._jobs[key] = Instances(self._world, key, self._now)
        return self._jobs[key]

    def run(self, first: _Question | _Group) -> Answer:
        stack: list[_Question | _Group | Step] = [first]
        while stack and len(self._steps) < MAX_STEPS:
            item = stack.pop()
            if isinstance(item, Step):
                self._steps.append(item)
            else:
                stack += reversed(list(self._sort(item) if isinstance(item, _Question) else self._explain(item)))
        if stack:
            message = f"the explanation stops after {MAX_STEPS:,} steps: ask about one of the instances above"
            self._steps.append(Step(1, self._steps[0].key, (), "", NOT_EXAMINED, message))
        deepest_first = sorted(self._commands, key=lambda entry: -entry[0])
        return Answer(self._steps, list(dict.fromkeys(command for _, command in deepest_first)))

    def _sort(self, question: _Question) -> Iterator[_Group | Step]:
        depth, key, times, rule = question
        if not times:
            yield self._whole_job(question)
            return
        instances, seen = self.instances(key), self._seen.setdefault(key, set())
        fresh = [time for time in times if time not in seen]
        if not fresh:
            yield Step(depth, key, times, instances.at(times[0]).state, rule=rule, repeated=True)
            return
        seen.update(fresh)
        before, unjudged = instances.effort, []
        allowance = min(_EFFORT_PER_STEP, max(_EFFORT - self._spent, 1))
        groups: dict[tuple[Status, str, str], list[InstanceView]] = {}
        for time, code in zip(fresh, instances.record.standings(fresh), strict=True):
            if not code and time <= self._now and instances.effort - before >= allowance:
                unjudged.append(time)
                continue
            each = instances.view(time, code)
            kind = ("", "") if each.state == Status.WAITING else (each.reason, each.message)
            groups.setdefault((each.state, *kind), []).append(each)
        self._spent += instances.effort - before
        for kind_ in sorted(groups, key=lambda kind: _ORDER.get(kind[0], len(_ORDER))):
            yield _Group(depth, rule, groups[kind_])
        if unjudged:
            yield Step(depth, key, unjudged, Status.WAITING, NOT_EXAMINED, "unfinished too, and not looked into", rule)

    def _whole_job(self, question: _Question) -> Step:
        depth, key, _, rule = question
        view = self._world.scheduled(key)
        if view is None:
            raise InputError(f"there is no ScheduledJob {key}")
        ready = find_condition(view.job.status.conditions, READY) if view.job else None
        if fault := view.fault or (ready if ready and ready.status == "False" else None):
            self._offer(depth, kubectl("Mend the job", key.namespace, "edit", f"sj/{key.name}"))
            return Step(depth, key, (), "Invalid", fault.reason, fault.message, rule, root=True)
        return Step(depth, key, (), "Idle", "NoInstances", "its lifetime holds no planned time", rule, root=True)

    def _explain(self, group: _Group) -> list[_Question | _Group | Step]:
        depth, rule, members = group
        first, times = members[0], [each.planned for each in members]
        instances = self.instances(first.key)
        causes: list[_Question | _Group | Step] = []
        if first.state == Status.WAITING or (first.state in _UPSTREAMS_FAULT and first.reason in _PASSED_DOWN):
            causes += self._upstream_causes(instances, members, depth + 1)
        elif first.state == Status.QUEUED and first.reason in _TURNS:
            causes += self._runs_ahead(instances, first, depth + 1)
        held = first.state == Status.WAITING and instances.links.hold
        message = first.message if held or not causes or first.state != Status.WAITING else ""
        is_root = not causes and first.state != Status.SUCCEEDED
        self._steps.append(Step(depth, first.key, times, first.state, first.reason, message, rule, is_root))
        self._offer(depth, *remedies(instances, members, is_root))
        return causes

    def _upstream_causes(
        self, instances: Instances, members: list[InstanceView], depth: int
    ) -> Iterator[_Question | Step]:
        key, ended = instances.key, members[0].state != Status.WAITING
        if instances.links.hold:
            views = filter(None, map(self._world.scheduled, self._world.upstreams(key)))
            yield from (_Question(depth, view.key, ()) for view in views if view.upstream and view.upstream.fault)
            return
        found: dict[tuple[Key, str], set[int]] = {}
        before = instances.effort
        for member in members:
            for wait in instances.waits(member.planned):
                if wait.times and not (ended and wait.state == State.WAITING):
                    rule = rule_words(instances.record, member.planned, wait.link) if wait.link else PREVIOUS_RULE
                    found.setdefault((wait.upstream, rule), set()).update(wait.times)
            if instances.effort - before >= _EFFORT_PER_STEP:
                break
        for (upstream, rule), times in found.items():
            if rule == PREVIOUS_RULE:
                times = _with_unfinished_before(instances, times) - {member.planned for member in members}
            if times:
                yield _Question(depth, upstream, sorted(times), rule)
        planned = {member.planned for member in members}
        told = (each.waiting_for or () for each in instances.job.status.unstarted if each.planned_time in planned)
        blockers = {blocker.job: blocker for each in reversed(list(told)) for blocker in each}
        for upstream in instances.hidden:
            if blocker := blockers.get(str(upstream)):
                message = f"you may not read this job: ask the owners of namespace {upstream.namespace}"
                yield Step(depth, upstream, blocker.planned_times, "Hidden", "Forbidden", message, root=True)

    def _runs_ahead(self, instances: Instances, queued: InstanceView, depth: int) -> Iterator[_Group]:
        for active in instances.job.status.active:
            in_backfill = queued.trigger == Trigger.BACKFILL
            rival = active.attempt == queued.attempt if in_backfill else active.trigger != Trigger.BACKFILL
            seen = self._seen.setdefault(instances.key, set())
            if rival and active.state == State.RUNNING and active.planned_time not in seen:
                seen.add(active.planned_time)
                yield _Group(depth, "its turn comes first", [instances.detailed(active)])

    def _offer(self, depth: int, *commands: Command) -> None:
        self._commands += [(depth, command) for command in commands]


def _with_unfinished_before(instances: Instances, times: set[int]) -> set[int]:
    """A backlog under dependsOnPrevious is one chain, which is taken whole rather than a link at a time."""
    record, earliest = instances.record, min(times)
    unfinished = record.claimed.union(record.unsettled(earliest, MAX_INSTANCES))
    chain = set(times)
    while earliest in unfinished and (before := record.timeline.before(earliest)) in unfinished:
        earliest = before or 0
        chain.add(earliest)
    return chain


def why_continuous(world: World, key: Key, now: float) -> Answer:
    """What a ContinuousJob is doing, and in backoff, how the delay came about."""
    job = world.continuous(key)
    if job is None:
        raise InputError(f"ContinuousJob {key} does not exist, or its status cannot be read")
    status, spec = job.status, job.spec
    kind = "conj/" if world.scheduled(key) else ""
    step = Step(0, key, (), status.phase or "Unseen", "", status.message or "the operator has yet to take it in")
    ready, blocked = find_condition(status.conditions, READY), find_condition(status.conditions, BLOCKED)
    if ready and ready.status == "False":
        edit = kubectl("Mend the job", key.namespace, "edit", f"conj/{key.name}")
        return Answer([step._replace(reason=ready.reason, message=ready.message, root=True)], [edit])
    if blocked and blocked.status == "True":
        look = kubectl("Look at its pods", key.namespace, "get", "pods", "-l", f"rondo.dev/continuous-job={key.name}")
        return Answer([step._replace(reason=blocked.reason, message=blocked.message, root=True)], [look])
    if status.phase == Phase.SUSPENDED:
        return Answer([step._replace(root=True)], [rondo("Resume the job", "resume", key, kind=kind)])
    if status.phase != Phase.BACKOFF or status.next_start_time is None:
        return Answer([step], [rondo("Follow its output", "logs", key, "-f", kind=kind)])

    backoff = spec.backoff
    if status.run_started_at is not None:
        cause = (
            f"retry {status.retries} of {spec.task_retry.limit} in run {status.run}; "
            f"the delay doubles from {spec.task_retry.initial_seconds} s"
        )
    else:
        runs = "1 run has" if status.consecutive_failures == 1 else f"{status.consecutive_failures} runs in a row have"
        cause = (
            f"{runs} failed; after {backoff.failure_threshold} the delay starts at {backoff.initial_seconds} s "
            f"and grows {backoff.factor:g}-fold, up to {backoff.max_seconds} s"
        )
    left = max(status.next_start_time - int(now), 0)
    start = f"next start in {left} s, at {format_instant(status.next_start_time)}"
    steps = [step._replace(message=f"{start}. The delay is {status.backoff_seconds} s: {cause}")]
    if failure := status.last_failure:
        pod = f"pod {failure.pod_name}: " if failure.pod_name else ""
        steps.append(Step(1, key, (), "Failed", failure.reason, pod + failure.message, "its last attempt", root=True))
    logs = rondo("Read its output", "logs", key, kind=kind)
    return Answer(steps, [logs, rondo("Once the cause is mended, skip the delay", "run-now", key, kind=kind)])
