"""What keeps a task from starting when its run lets it: other jobs and runs, or a hold. The Gate has the answers."""

from collections.abc import Callable, Collection, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from rondo.api.backfill import Backfill
from rondo.api.conditions import READY, STALLED, Finding, finding_in
from rondo.api.names import Key
from rondo.api.pool import Offer
from rondo.api.reasons import Reason
from rondo.api.run import RunId
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Trigger
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.admission.gate import Gate
from rondo.kinds.scheduledjob.admission.situation import LIVE, MANUAL, Lane, Situation
from rondo.kinds.scheduledjob.dependencies.upstreams import Links
from rondo.kinds.scheduledjob.dependencies.verdicts import NEEDS_A_PERSON
from rondo.kinds.scheduledjob.dependencies.waits import Wait
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.ledger import Ledger
from rondo.kinds.scheduledjob.own_reruns import own_backfills

_FAILURES = (Reason.UPSTREAM_FAILED, Reason.UPSTREAM_BLOCKED, Reason.PREVIOUS_FAILED)
_MOST_VISITS = 500
_MANUAL_RUNS = -1  # in place of a planned time, which is a whole minute


class Surroundings(Protocol):
    """Any job, as it stands."""

    def job(self, key: Key) -> ScheduledJob | None: ...

    def links(self, job: ScheduledJob) -> Links: ...

    def backfills(self, job: Key) -> Sequence[Backfill]: ...

    def tasks(self, pipeline: Key) -> Sequence[Key]: ...

    def turns(self, pipeline: Key) -> Collection[RunId]: ...


class Severity(Enum):
    PASSES = auto()
    NEEDS_A_PERSON = auto()
    BLOCKS = auto()  # only the repair of a failure ends it


class Holdup(NamedTuple):
    finding: Finding
    severity: Severity
    waits: Sequence[Wait] = ()


class Holdups:
    def __init__(
        self, surroundings: Surroundings, now: int, history_of: Callable[[ScheduledJob], History | None] = History.of
    ) -> None:
        self.surroundings, self._now, self._history_of = surroundings, now, history_of
        self._gates: dict[Key, Gate | None] = {}

    def of(self, key: Key, id_: RunId, within_run: bool = False) -> Holdup | None:
        """Waits for other tasks of the same run are left out, unless asked for."""
        if (gate := self._gate(key)) is None:
            return None
        lane = self._lane(gate, id_) if isinstance(id_, int) else MANUAL
        if unusable := gate.unusable(lane):
            return Holdup(unusable, Severity.PASSES if gate.situation.links.updating else Severity.NEEDS_A_PERSON)
        judged = gate.backlog(lane).judge(id_).waits if isinstance(id_, int) else ()
        waits = [wait for wait in judged if within_run or not wait.is_in_run]
        reasons = {wait.reason for wait in waits}
        if not reasons.isdisjoint(_FAILURES):
            return Holdup(waits[0].finding, Severity.BLOCKS, waits)
        if (hold := gate.hold(lane)) and hold.reason != Reason.AWAITING_MARK:
            return Holdup(hold, Severity.NEEDS_A_PERSON)
        severity = Severity.PASSES if reasons.isdisjoint(NEEDS_A_PERSON) else Severity.NEEDS_A_PERSON
        return Holdup(waits[0].finding, severity, waits) if waits else None

    def width(self, key: Key, planned: int) -> int:
        """The maxConcurrent of the Backfill that owes an instance."""
        lane = self._lane(gate, planned) if (gate := self._gate(key)) else LIVE
        return lane.backfill.spec.max_concurrent if lane.backfill else 1

    def end_at_failure(self, waits: Iterable[Wait]) -> bool:
        """Whether what these wait for is itself waiting, however far up, for the repair of a failure."""
        unvisited, seen = _instances(waits), set[tuple[Key, int]]()
        while unvisited and len(seen) < _MOST_VISITS:
            if (instance := unvisited.pop()) not in seen and self._is_unstarted(*instance):
                holdup = self.of(*instance, within_run=True)
                if holdup and holdup.severity == Severity.BLOCKS:
                    return True
                unvisited += _instances(holdup.waits) if holdup else ()
            seen.add(instance)
        return False

    def lead_back(self, pipeline: Key, waits: Iterable[Wait]) -> bool:
        """Whether these waits last until another run of the Pipeline has had a turn, or until a person acts.

        The way back may lead through the turn of another Pipeline, or through a Run that a task has started. If it is
        too long to follow, the answer is yes.
        """
        unvisited, seen = _instances(waits), set[tuple[Key, int]]()
        while unvisited:
            if (instance := unvisited.pop()) in seen:
                continue
            seen.add(instance)
            (key, planned), gate = instance, self._gate(instance[0])
            if len(seen) > _MOST_VISITS:
                return True
            if gate and (callee := _awaited_pipeline(gate.situation.job, planned)):
                if callee == pipeline:
                    return True
                unvisited += self._turn_holders(callee)
            if gate is None or planned == _MANUAL_RUNS or not self._is_unstarted(key, planned):
                continue
            spec = gate.situation.job.spec
            if holdup := self.of(key, planned, within_run=True):
                if holdup.severity != Severity.PASSES:
                    return True
                unvisited += _instances(holdup.waits)
            elif spec.task and not spec.external:
                has_turn = planned in self.surroundings.turns(Key(key.namespace, spec.task.pipeline))
                # Even while it queues behind its job's other instances, those and it need turns of their child.
                if name := spec.child_pipeline if has_turn else spec.task.pipeline:
                    if (theirs := Key(key.namespace, name)) == pipeline:
                        return True
                    unvisited += self._turn_holders(theirs)
        return False

    def _turn_holders(self, pipeline: Key) -> list[tuple[Key, int]]:
        times = {each if isinstance(each, int) else _MANUAL_RUNS for each in self.surroundings.turns(pipeline)}
        return [(task, time) for task in self.surroundings.tasks(pipeline) for time in sorted(times)]

    def _is_unstarted(self, key: Key, planned: int) -> bool:
        if (gate := self._gate(key)) is None:
            return False
        history = gate.situation.history
        return history.standings([planned])[0] == Outcome.NONE and planned not in history.claimed.begun

    def _gate(self, key: Key) -> Gate | None:
        if key not in self._gates:
            job, self._gates[key] = self.surroundings.job(key), None
            if job and (history := self._history_of(job)):
                unready = finding_in(job.status.conditions, READY)
                stall = finding_in(job.status.conditions, STALLED, "True")
                offer = Offer(exists=False) if unready and unready.reason == Reason.POOL_NOT_FOUND else None
                links = self.surroundings.links(job)
                self._gates[key] = Gate(Situation(job, history, links, self._now, stall=stall, offer=offer))
        return self._gates[key]

    def _lane(self, gate: Gate, planned: int) -> Lane:
        job = gate.situation.job
        owing = {each.uid for each in job.status.backfills if Ledger.of(each).owes(planned)}
        known = (*self.surroundings.backfills(job.metadata.key), *own_backfills(job)) if owing else ()
        backfills = [each for each in known if each.metadata.uid in owing]
        return Lane.of(min(backfills, key=lambda each: each.spec.suspend)) if backfills else LIVE


def _awaited_pipeline(job: ScheduledJob, planned: int) -> Key | None:
    """The Pipeline in which an instance has a Run under way."""
    begun = (each for each in job.status.active if each.started_at is not None)
    times = (_MANUAL_RUNS if each.trigger == Trigger.MANUAL else each.planned_time for each in begun)
    return job.metadata.key._replace(name=name) if (name := job.spec.child_pipeline) and planned in times else None


def _instances(waits: Iterable[Wait]) -> list[tuple[Key, int]]:
    """Of a long window, the ends tell as much as the rest."""
    return [(wait.upstream, time) for wait in waits for time in (*wait.times[:2], *wait.times[-2:])]
