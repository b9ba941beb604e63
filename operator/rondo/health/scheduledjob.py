"""When a ScheduledJob needs a person."""

from rondo.api.base import ObjectMeta, format_instant
from rondo.api.conditions import Finding, find_condition
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import LATE, Instance, RecordedRefusal, Trigger
from rondo.health.trouble import Assessment, trouble

FAILURE_SECONDS = 24 * 3600
"""How long a failure that nobody has repaired is trouble, if later instances have ended since."""

_REFUSAL_SECONDS = 60
_QUOTA_SECONDS = 15 * 60


def assess_scheduled_job(job: ScheduledJob, now: float) -> Assessment:
    metadata, status = job.metadata, job.status
    refused_at = _trouble_from(status.refusal) if status.refusal else None
    if status.refusal and refused_at is not None and refused_at <= now:
        cause = f"Kubernetes has refused to create its Jobs or pods since {format_instant(status.refusal.since)}"
        return Assessment(_found(metadata, Reason.REFUSED, f"{cause}: {status.refusal.message}"))
    if status.unrepaired:
        return Assessment(_about_instance(metadata, Reason.FAILED, status.unrepaired, "failed"), refused_at)
    if status.blocked:
        return Assessment(blockage(metadata, status.blocked), refused_at)
    if (late := find_condition(status.conditions, LATE)) and late.status == "True":
        return Assessment(_found(metadata, Reason.LATE, late.message), refused_at)
    return Assessment(None, refused_at)


def blockage(job: ObjectMeta, instance: Instance) -> Finding:
    return _about_instance(job, Reason.BLOCKED, instance, "cannot start")


def _about_instance(job: ObjectMeta, reason: Reason, instance: Instance, verb: str) -> Finding:
    when = format_instant(instance.planned_time)
    which = f"the manual run of {when}" if instance.trigger == Trigger.MANUAL else when
    return _found(job, reason, ": ".join(filter(None, (f"{which} {verb}", instance.message))), when)


def _found(job: ObjectMeta, reason: Reason, cause: str, *about: str) -> Finding:
    return trouble(reason, cause, job, "rondo", "why", f"sj/{job.name}", *about)


def _trouble_from(refusal: RecordedRefusal) -> int:
    """A full quota usually frees itself, so it gets longer."""
    return refusal.since + (_QUOTA_SECONDS if refusal.reason == Reason.QUOTA_EXCEEDED else _REFUSAL_SECONDS)
