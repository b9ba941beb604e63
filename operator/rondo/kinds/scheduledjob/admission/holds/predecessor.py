"""What a deleted ScheduledJob of the same name has left running. The new one starts nothing beside it."""

from rondo.api.base import Json, ObjectMeta, parse_instant
from rondo.api.conditions import Finding
from rondo.api.reasons import Reason
from rondo.api.resources import SCHEDULED_JOBS, controller_of
from rondo.api.scheduledjob import ScheduledJob
from rondo.kinds.scheduledjob.admission.situation import Lane, Situation
from rondo.workloads.instances.children import Try, condition_of, former_job, job_name

# An old Job can still create a pod until the garbage collector has reached it.
_OVERLAP_SECONDS = 60


def predecessor(situation: Situation, _: Lane) -> Finding | None:
    """Copies that somebody made later bear the job's label too, and do not count."""
    owner, (jobs, pods) = situation.job.metadata, situation.children.labelled if situation.children else ((), ())
    born = owner.creation_timestamp or 0
    old_jobs = [job for job in jobs if _is_old_job(owner, job, born)]
    names = {job["metadata"]["name"] for job in old_jobs}
    for pod in pods:
        controller = controller_of(pod)
        if pod["status"].get("phase") in ("Succeeded", "Failed"):
            continue
        if controller is None:
            if _is_unrecorded_orphan(situation.job, pod):
                return Finding(Reason.PREDECESSOR_RUNNING, f"pod {pod['metadata']['name']} has outlived its Job")
        elif controller["name"] in names or (_created(pod) < born + _OVERLAP_SECONDS and _is_foreign(owner, pod)):
            return _finding("pod", pod)
    return next((_finding("Job", job) for job in old_jobs if not condition_of(job, "Complete", "Failed")), None)


def _is_unrecorded_orphan(job: ScheduledJob, pod: Json) -> bool:
    """One whose instance is on record keeps that instance's place instead."""
    if (run := Try.stamped_on(pod)) is None:
        return False
    if former_job(job.metadata, pod):
        return not any(Try.of(each) == run and each.started_at is not None for each in job.status.active)
    return _created(pod) < (job.metadata.creation_timestamp or 0) + _OVERLAP_SECONDS


def _is_old_job(owner: ObjectMeta, job: Json, born: int) -> bool:
    if controller := controller_of(job):
        return (controller["kind"], controller["name"]) == (SCHEDULED_JOBS.kind, owner.name) and (
            controller["uid"] != owner.uid
        )
    return _created(job) <= born  # orphaned by the deletion


def _is_foreign(owner: ObjectMeta, pod: Json) -> bool:
    if (run := Try.stamped_on(pod)) is None:
        return False
    ours, theirs = job_name(owner, run), (controller_of(pod) or {})["name"]
    # The two names differ only in their last part, which follows from the owner's UID.
    return bool(theirs != ours and theirs.rpartition("-")[0] == ours.rpartition("-")[0])


def _created(body: Json) -> int:
    return parse_instant(body["metadata"]["creationTimestamp"])


def _finding(kind: str, body: Json) -> Finding:
    message = f"{kind} {body['metadata']['name']} of an earlier ScheduledJob of this name has not ended yet"
    return Finding(Reason.PREDECESSOR_RUNNING, message)
