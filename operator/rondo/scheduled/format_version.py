"""The format that a job's status is marked with, so that a rollback neither misreads the job nor quietly changes it."""

from collections.abc import Iterable

from pydantic.alias_generators import to_camel

from rondo.api.conditions import READY, Finding, find_condition
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob, ScheduledJobSpec
from rondo.api.scheduledjob_status import EXTENDED_HISTORY_VERSION, HISTORY_VERSION, Instance, StoredHistory

_LATER_FIELDS = {
    field: to_camel(field)
    for field in ("retry", "skip_exit_code", "parameters", "external", "task", "pool", "calendar")
}


def later_fields(spec: ScheduledJobSpec) -> tuple[str, ...] | None:
    return tuple(name for field, name in _LATER_FIELDS.items() if getattr(spec, field)) or None


def version_for(fields: tuple[str, ...] | None, history: StoredHistory, active: Iterable[Instance]) -> int:
    """The first release would drop a retry, or run a job without its parameters. It leaves a later format alone."""
    is_extended = fields or not all(epoch.schedule and not epoch.calendar for epoch in history.schedules)
    is_retrying = any(each.try_number or each.next_try_time for each in active)
    return EXTENDED_HISTORY_VERSION if is_extended or is_retrying else HISTORY_VERSION


def dropped_fields(job: ScheduledJob) -> Finding | None:
    """Older CRDs remove the fields that they lack, and that is no edit: the generation stays."""
    status, generation = job.status, job.metadata.generation
    if status.history is None or not status.history.later_fields or later_fields(job.spec):
        return None
    ready = find_condition(status.conditions, READY)
    was_left_alone = ready and (ready.reason, ready.observed_generation) == (Reason.STATUS_TOO_NEW, generation)
    if status.observed_generation != generation and not was_left_alone:
        return None
    fields = ", ".join(f"spec.{name}" for name in status.history.later_fields)
    message = (
        f"the CRDs of an older release have removed {fields}, so this job starts nothing: apply its manifest again"
    )
    return Finding(Reason.FIELDS_DROPPED, message)
