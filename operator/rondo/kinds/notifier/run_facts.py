"""What a Notifier needs to know of a Run."""

from typing import NamedTuple

from rondo.api.base import Json
from rondo.api.conditions import HEALTHY, find_condition
from rondo.api.reasons import Reason
from rondo.api.run import Run, RunId
from rondo.api.scheduledjob_status import State


class RunFailure(NamedTuple):
    at: int  # when the operator recorded it
    reason: str
    message: str


class RunFacts(NamedTuple):
    name: str
    pipeline: str
    id: RunId
    planned_time: int
    is_settled: bool = False  # it has ended, and needs no repair
    is_repeating: bool = False  # it is open, and some of it runs again
    failure: RunFailure | None = None
    failed_tasks: tuple[tuple[str, int], ...] = ()  # with when each ended
    undone_tasks: tuple[str, ...] = ()


def is_worth_knowing(body: Json) -> bool:
    """Most Runs are of planned times and have succeeded. They have no news, and no notice needs their name."""
    status = body.get("status") or {}
    return status.get("phase") != State.SUCCEEDED or "attempt" in status


def run_facts(body: Json) -> RunFacts:
    """Raises ValueError if the Run cannot be read."""
    run = Run.model_validate(body)
    status, is_settled = run.status, run.has_ended and run.status.phase != State.FAILED
    facts = RunFacts(run.metadata.name, run.spec.pipeline, run.id, run.planned, is_settled)
    if is_settled:
        return facts
    has_repeats = status.repaired_by is not None or any(each.round or each.last_started_at for each in status.tasks)
    return facts._replace(
        is_repeating=has_repeats and not run.has_ended,
        failure=_failure(run),
        undone_tasks=tuple(each.name for each in status.tasks if each.state not in (State.SUCCEEDED, State.SKIPPED)),
        failed_tasks=tuple((each.name, each.finished_at or 0) for each in status.tasks if each.state == State.FAILED),
    )


def _failure(run: Run) -> RunFailure | None:
    """A timeout is told when it strikes, since the teardowns may take long."""
    status, healthy = run.status, find_condition(run.status.conditions, HEALTHY)
    if healthy is None or not (status.phase == State.FAILED or status.reason == Reason.RUN_TIMEOUT):
        return None
    # One that was refused may have been unhealthy before, for want of its Pipeline.
    at = healthy.last_transition_time if status.tasks else status.finished_at or 0
    return RunFailure(at, status.reason or "", status.message or "")
