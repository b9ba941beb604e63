"""A Backfill's status, which mirrors the ledger that its job keeps."""

from typing import NamedTuple

from rondo.api.backfill import ACCEPTED, COMPLETE, FAILED, Backfill, BackfillStatus, Phase, Progress
from rondo.api.base import Condition
from rondo.api.conditions import READY, STALLED, Event, Finding, condition, find_condition, holds
from rondo.api.limits import MAX_OPEN_BACKFILLS
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import BackfillLedger
from rondo.scheduled.backfills import backfill_problem
from rondo.scheduled.record import Record


class BackfillDecision(NamedTuple):
    status: BackfillStatus
    events: tuple[Event, ...] = ()


def decide_backfill(backfill: Backfill, job: ScheduledJob | Finding, now: float) -> BackfillDecision:
    """`job` is the Backfill's ScheduledJob, or why there is none to be had."""
    if backfill.status.phase in (Phase.COMPLETE, Phase.FAILED):
        return BackfillDecision(
            backfill.status.model_copy(update={"observed_generation": backfill.metadata.generation})
        )
    if isinstance(job, Finding):
        return _decision(backfill, Phase.PENDING, job, None, now, ready=False)
    if ledger := next((one for one in job.status.backfills if one.uid == backfill.metadata.uid), None):
        return _accepted(backfill, ledger, now)

    name, record = backfill.spec.scheduled_job, Record.of(job)
    if stalled := find_condition(job.status.conditions, STALLED):
        invalid = Finding("JobInvalid", f"ScheduledJob {name} is not valid: {stalled.message}")
        return _decision(backfill, Phase.PENDING, invalid, None, now, ready=False)
    if record and (problem := backfill_problem(backfill.spec, job.spec, record)):
        return _decision(backfill, Phase.FAILED, problem, None, now, ready=False)
    message = f"ScheduledJob {name} has yet to accept it"
    if job.status.backfills:
        message += f": it takes {MAX_OPEN_BACKFILLS} Backfills at a time, and fewer if they are large and scattered"
    return _decision(backfill, Phase.PENDING, Finding("NotAccepted", message), None, now)


def _accepted(backfill: Backfill, ledger: BackfillLedger, now: float) -> BackfillDecision:
    progress = ledger.progress
    if ledger.pending:
        phase = Phase.SUSPENDED if backfill.spec.suspend else Phase.RUNNING
        return _decision(backfill, phase, Finding(phase.value, ledger.message or ""), progress, now)
    tally = f"{progress.succeeded} succeeded, {progress.failed} failed or cancelled, {progress.skipped} skipped"
    if progress.failed:
        return _decision(backfill, Phase.FAILED, Finding("InstancesFailed", tally), progress, now)
    if not progress.total:
        tally = f"the range holds no instance that reprocess: {backfill.spec.reprocess} runs"
    return _decision(backfill, Phase.COMPLETE, Finding("Finished", tally), progress, now)


def _decision(
    backfill: Backfill, phase: Phase, finding: Finding, progress: Progress | None, now: float, ready: bool = True
) -> BackfillDecision:
    old, generation = backfill.status, backfill.metadata.generation

    def state(type_: str, status: bool, why: Finding) -> Condition:
        return condition(old.conditions, type_, status, why, generation, now)

    taken = Finding(ACCEPTED, f"{progress.total} instances to run") if progress else finding
    conditions = [state(READY, ready, Finding("Valid") if ready else finding), state(ACCEPTED, bool(progress), taken)]
    events: tuple[Event, ...] = ()
    if phase in (Phase.COMPLETE, Phase.FAILED):
        conditions.append(state(COMPLETE if phase == Phase.COMPLETE else FAILED, True, finding))
        events = (Event(finding.reason, finding.message, warning=phase == Phase.FAILED),)
        if not ready:
            conditions.append(state(STALLED, True, finding))
    elif not ready and (holds(old.conditions, READY) or not old.conditions):
        events = (Event(finding.reason, finding.message, warning=True),)
    status = BackfillStatus(
        **(dict(progress) if progress else {}),
        observed_generation=generation,
        conditions=tuple(conditions),
        phase=phase,
        progress=f"{progress.finished}/{progress.total}" if progress else None,
        message=finding.message or None,
    )
    return BackfillDecision(status, events)
