"""What a job's last pass has left it waiting for. The expected steps on the way there need no decision."""

from dataclasses import dataclass, field
from math import inf

from rondo.api.names import Key
from rondo.api.pipeline import job_name
from rondo.api.reasons import Reason
from rondo.api.resources import JOBS, controller_of
from rondo.api.scheduledjob_status import Instance, State
from rondo.controllers.context import Change
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.snapshot import Decision, Snapshot
from rondo.workloads.instances.urgency import is_running


@dataclass(slots=True)
class _Launch:
    job: str
    wake_at: float | None
    pod: str | None = None
    is_running: bool = False


@dataclass
class Lulls:
    """Whatever else wakes a job ends its lull."""

    _starts: dict[Key, _Launch] = field(default_factory=dict)
    _awaited: dict[Key, set[str]] = field(default_factory=dict)  # the jobs of the unfinished tasks before it

    def decided(self, snapshot: Snapshot, decision: Decision, now: float) -> None:
        key, task, status = snapshot.job.metadata.key, snapshot.job.spec.task, decision.status
        self.end(key)
        if len(status.active) == 1 and (job := _job_if_well(status.active[0])):
            self._starts[key] = _Launch(job, decision.wake_at)
        planned, siblings = status.foretold_wait(now), snapshot.orders.siblings
        if task and planned and siblings and not (task.teardown_of or task.continues_on_failure):
            parts = {job_name(task.pipeline, name): siblings.part(name, planned) for name in task.after}
            self._awaited[key] = {name for name, part in parts.items() if part and part.outcome == Outcome.NONE}

    def end(self, job: Key) -> None:
        self._starts.pop(job, None)
        self._awaited.pop(job, None)

    def child_stepped(self, owner: Key, change: Change) -> None:
        """A change of a healthy Job or pod, for which a pass comes soon."""
        if (start := self._starts.get(owner)) is None or change.body is None:
            return
        name = change.key.name
        job = name if change.resource == JOBS else (controller_of(change.body) or {}).get("name")
        if job != start.job or (change.resource != JOBS and start.pod not in (None, name)):
            self.end(owner)
        elif change.resource != JOBS:
            start.pod, start.is_running = name, is_running(change.body)

    def has_only_started(self, job: Key, now: float) -> tuple[bool, float | None]:
        """Whether the only news is that its pod runs, as its status says already. And when its next pass is due."""
        start = self._starts.get(job)
        return (start.is_running and now < (start.wake_at or inf), start.wake_at) if start else (False, None)

    def awaits_others(self, job: Key, stepped: str) -> bool:
        """Whether a task goes on waiting as before, now that another has started or succeeded."""
        (awaited := self._awaited.get(job, set())).discard(stepped)
        return bool(awaited)


def _job_if_well(instance: Instance) -> str | None:
    is_running = (instance.state, instance.reason) == (State.RUNNING, Reason.STARTED)
    return instance.job if is_running and not (instance.message or instance.items or instance.cleared_pods) else None
