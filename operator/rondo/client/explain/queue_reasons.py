"""Why an instance that nothing holds has not started, as far as status tells."""

from collections.abc import Iterable

from rondo.api.base import Condition
from rondo.api.conditions import READY, STALLED, Finding, find_condition, finding_in
from rondo.api.reasons import Reason
from rondo.api.run import Run
from rondo.api.scheduledjob import ConcurrencyPolicy, ScheduledJob
from rondo.api.scheduledjob_status import BackfillLedger, State, Trigger
from rondo.client.explain.retries import awaits_retry

# The reasons of Ready=False with which the operator leaves the rest of a status as it is.
_ABANDONED = (Reason.INTERNAL_ERROR, Reason.STATUS_REFUSED, Reason.NEWER_STATUS)


def holds_turn(run: Run) -> bool:
    """The operator creates a planned Run as it gets its turn, and writes its status a little later."""
    return bool(run.status.has_turn) or (run.status.phase is None and not run.is_manual)


def live_turn(job: ScheduledJob, has_turn: bool = False) -> Finding:
    """The Gate's ruling on the oldest few is in status, and it is the same for all."""
    spec, unstarted = job.spec, job.status.unstarted
    passed = (Reason.SUSPENDED, Reason.EARLIER_RUN) if has_turn else (Reason.SUSPENDED,)
    if told := [each for each in unstarted if each.state == State.QUEUED and each.reason not in passed]:
        return Finding(told[-1].reason, told[-1].message or "")
    if refusal := job.status.refusal:
        return Finding(refusal.reason, refusal.message)
    if all(each.trigger == Trigger.BACKFILL or awaits_retry(each) for each in job.status.active):
        return Finding(Reason.AWAITING_TURN, "ready, but the operator has not started it yet")
    queue = spec.concurrency_policy == ConcurrencyPolicy.QUEUE
    limit = f"maxConcurrent is {spec.max_concurrent}" if queue else f"concurrencyPolicy is {spec.concurrency_policy}"
    return Finding(Reason.AWAITING_TURN, f"ready, but waits for another instance to end: {limit}")


def backfill_turn(ledger: BackfillLedger) -> Finding:
    if ledger.reason == Reason.POOL_FULL:
        return Finding(ledger.reason, ledger.message or "")
    note = f" ({ledger.message})" if ledger.message else ""
    return Finding(Reason.AWAITING_TURN, f"waits its turn in Backfill {ledger.name}{note}")


def stall_of(job: ScheduledJob) -> Finding | None:
    """What keeps all of a job's instances from starting, whatever they wait for."""
    if is_abandoned(conditions := job.status.conditions):
        return finding_in(conditions, READY)
    return unready_for(job, Reason.HISTORY_NOT_COPIED) or finding_in(conditions, STALLED, "True")


def pipeline_wait(job: ScheduledJob) -> Finding | None:
    """While a task waits for its Pipeline's edit, the dependencies in its spec may not be the ones that count."""
    held = (one for one in job.status.unstarted if one.reason == Reason.PIPELINE_UPDATING)
    told = next((Finding(one.reason, one.message or "") for one in held), None)
    return told or unready_for(job, Reason.PIPELINE_UPDATING)


def unready_for(job: ScheduledJob, reason: Reason) -> Finding | None:
    ready = find_condition(job.status.conditions, READY)
    return Finding(reason, ready.message) if ready and ready.status != "True" and ready.reason == reason else None


def is_abandoned(conditions: Iterable[Condition]) -> bool:
    """Whether the operator has said that it cannot work on the object at all."""
    return (problem := finding_in(conditions, READY)) is not None and problem.reason in _ABANDONED
