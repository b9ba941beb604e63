"""Why an instance whose dependencies hold has not started."""

from rondo.api.backfill import Backfill
from rondo.api.conditions import STALLED, Finding, find_condition
from rondo.api.scheduledjob import ConcurrencyPolicy, ScheduledJob
from rondo.api.scheduledjob_status import BackfillLedger, State

SUSPENDED = "Suspended"
BACKFILL_SUSPENDED = "BackfillSuspended"
TURN = "AwaitingTurn"


def live_turn(job: ScheduledJob) -> Finding:
    """Status tells it of the oldest few, and it is the same for all."""
    spec = job.spec
    if spec.suspend:
        return Finding(SUSPENDED, "the job is suspended")
    if stalled := stall_of(job):
        return stalled
    if told := [each for each in job.status.unstarted if each.state == State.QUEUED and each.reason != SUSPENDED]:
        return Finding(told[-1].reason, told[-1].message or "")
    queue = spec.concurrency_policy == ConcurrencyPolicy.QUEUE
    limit = f"maxConcurrent is {spec.max_concurrent}" if queue else f"the policy is {spec.concurrency_policy}"
    return Finding(TURN, f"ready to start: {limit}")


def backfill_turn(job: ScheduledJob, ledger: BackfillLedger, backfill: Backfill | None) -> Finding:
    if backfill and backfill.spec.suspend:
        return Finding(BACKFILL_SUSPENDED, f"Backfill {ledger.name} is suspended")
    note = f" ({ledger.message})" if ledger.message else ""
    return stall_of(job) or Finding(TURN, f"waits its turn in Backfill {ledger.name}{note}")


def stall_of(job: ScheduledJob) -> Finding | None:
    stalled = find_condition(job.status.conditions, STALLED)
    return Finding(stalled.reason, stalled.message) if stalled and stalled.status == "True" else None
