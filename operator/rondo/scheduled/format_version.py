"""The format that a job's status is marked with, so that a rollback neither misreads the job nor quietly changes it."""

from collections.abc import Iterable

from rondo.api.conditions import READY, Finding, find_condition
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob, ScheduledJobSpec
from rondo.api.scheduledjob_status import EXTENDED_HISTORY_VERSION, HISTORY_VERSION, Instance, StoredHistory

_LATER_FIELDS = ("retry", "skip_exit_code", "parameters", "external", "task", "pool", "calendar")


def version_for(spec: ScheduledJobSpec, history: StoredHistory, active: Iterable[Instance]) -> int:
    """The first release would drop a retry, or run a job without its parameters. It leaves a later format alone."""
    is_extended = any(getattr(spec, field) for field in _LATER_FIELDS) or not all(
        epoch.schedule and not epoch.calendar for epoch in history.schedules
    )
    is_retrying = any(each.try_number or each.next_try_time for each in active)
    return EXTENDED_HISTORY_VERSION if is_extended or is_retrying else HISTORY_VERSION


def dropped_fields(job: ScheduledJob) -> Finding | None:
    """Older CRDs remove the fields that they lack, and that is no edit: the generation stays."""
    status, generation = job.status, job.metadata.generation
    if status.history is None or status.history.version <= version_for(job.spec, status.history, status.active):
        return None
    ready = find_condition(status.conditions, READY)
    was_left_alone = ready and (ready.reason, ready.observed_generation) == (Reason.STATUS_TOO_NEW, generation)
    if status.observed_generation != generation and not was_left_alone:
        return None
    cause = "the CRDs of an older release have removed fields such as retry, pool or calendar from this job"
    return Finding(Reason.FIELDS_DROPPED, f"{cause}, so it starts nothing: apply its manifest again")
