"""Follows the Jobs that exist: adopts unrecorded ones, takes down outcomes, and stops those with a verdict."""

from collections.abc import Iterator

from rondo.api.conditions import Event, Finding
from rondo.api.pods import exit_code_in
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import Instance, State, Trigger
from rondo.history.outcomes import Outcome
from rondo.scheduled.changes import (
    RecordFirst,
    Released,
    RunBegan,
    RunEnded,
    StatusChange,
    Stop,
    TryFailed,
    Updated,
    Wake,
    ended,
    with_finding,
)
from rondo.scheduled.jobs.children import Child, Children, job_name
from rondo.scheduled.jobs.failure import failure
from rondo.scheduled.jobs.progress import last_crash, look_at
from rondo.scheduled.jobs.skipping import skip
from rondo.scheduled.questions import Inquiry
from rondo.scheduled.retries import next_try_time, successor, times_past_first_try
from rondo.scheduled.state import JobState


def adopt_jobs(state: JobState, children: Children) -> Iterator[RunBegan | Stop | Event]:
    running = {run.planned for run, child in children.jobs.items() if run in state.active and _holds_its_time(child)}
    for child in children.jobs.values():
        # A Job whose creation was held up can arrive after a Backfill has started the same instance.
        is_twin = _holds_its_time(child) and child.run.planned in running and child.run not in state.active
        if not is_twin and _is_unrecorded(state, child):
            yield RunBegan(child.run, child.trigger, child.created_at)
            running |= {child.run.planned} if _holds_its_time(child) else set()
        elif child.run not in state.active and not (child.finished or child.deleting):
            yield Stop(child)
            why = "its instance has another Job" if is_twin else "its instance has ended"
            yield Event(Reason.STRAY_JOB, f"stopping Job {child.name}: {why}", warning=True)


def _holds_its_time(child: Child) -> bool:
    return child.trigger != Trigger.MANUAL and not (child.finished or child.deleting)


def follow_jobs(
    state: JobState, children: Children, inquiry: Inquiry
) -> Iterator[RunEnded | TryFailed | Updated | StatusChange | Wake]:
    successes = []
    for run in state.runs(State.RUNNING, *Trigger):
        instance, child = state.active[run], children.jobs.get(run)
        pods = children.pods_of(child.name) if child and not child.succeeded else []
        if child is None:
            lost = Finding(Reason.JOB_LOST, f"Job {job_name(state.job.metadata, run)} was deleted before it finished")
            yield ended(instance, State.FAILED, lost, state.second)
        elif child.succeeded:
            successes.append(child.finished_at)
            yield ended(_exited(instance, 0), State.SUCCEEDED, Finding(Reason.COMPLETED), child.finished_at)
        elif skipped := skip(state.spec.skip_exit_code, child, pods):
            at = child.finished_at if child.finished else state.second
            yield ended(_exited(instance, state.spec.skip_exit_code), State.SKIPPED, skipped, at)
        elif child.finished:
            yield _failed(state, instance, failure(instance, child, pods, inquiry), child.finished_at)
        else:
            timeout = state.spec.pending_timeout_seconds
            cause, _, again_at, was_held = look_at(instance, child, pods, timeout, state.now, inquiry)
            if cause and cause.reason == Reason.PENDING_TIMEOUT:
                yield _failed(state, instance, cause, state.second)
                continue
            cause = cause or Finding(Reason.STARTED, last_crash(instance, pods))
            since = state.second if was_held else instance.pending_since
            yield Updated(with_finding(instance, cause, pending_since=since))
            yield from [Wake(again_at)] if again_at else []
    if successes:
        yield StatusChange(last_successful_time=max(state.status.last_successful_time or 0, *successes))


def _exited(instance: Instance, code: int | None) -> Instance:
    return instance.model_copy(update={"exit_code": code})


def _failed(state: JobState, instance: Instance, why: Finding, at: int) -> RunEnded | TryFailed:
    code = exit_code_in(why.message)
    if code is not None and code == state.spec.skip_exit_code:
        # Kubernetes has deleted the pod, as it does when a container has been restarted too often.
        return ended(_exited(instance, code), State.SKIPPED, Finding(Reason.SKIPPED_BY_JOB, why.message), at)
    ending = ended(_exited(instance, code), State.FAILED, why, at)
    due = next_try_time(state.spec.retry, ending.instance) if state.is_wanted(instance) else None
    return ending if due is None else TryFailed(ending.instance.model_copy(update={"next_try_time": due}))


def release_jobs(state: JobState, children: Children) -> Iterator[Stop | Released | Updated | RecordFirst]:
    """Stops the Jobs of ended instances, and lets go of those of which nothing runs any more."""
    for run, instance in state.active.items():
        if instance.finished_at is None:
            continue
        child = children.jobs.get(run)
        if child and not child.finished:
            if not child.deleting:
                yield Stop(child)
        elif (child and child.succeeded) or all(p.ended for p in children.pods_of(job_name(state.job.metadata, run))):
            yield Released(run)
            if instance.next_try_time is not None:
                yield from (Updated(successor(instance)), RecordFirst())


def _is_unrecorded(state: JobState, child: Child) -> bool:
    planned, attempt, number = child.run
    if child.run in state.active:
        return state.active[child.run].state == State.QUEUED
    if number > 1 or planned in times_past_first_try(state.active.values()):
        return False  # a retry is in status before its Job exists
    if child.trigger == Trigger.BACKFILL:
        return any(ledger.owes(planned) and ledger.attempt == attempt for ledger in state.ledgers)
    return child.trigger == Trigger.SCHEDULE and state.outcomes.at(planned) == Outcome.NONE
