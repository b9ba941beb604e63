"""What an earlier ScheduledJob has left: a deleted one of the same name, or the one that `historyFrom` names."""

from collections.abc import Iterator

from rondo.api.base import Json, ObjectMeta
from rondo.api.conditions import Finding
from rondo.api.names import INHERITED_ANNOTATION, SCHEDULED_JOB_LABEL, Key
from rondo.api.reasons import Reason
from rondo.api.resources import JOBS, PODS, SCHEDULED_JOBS, Resource, controller_of, created_at, key_of, owner_reference
from rondo.api.scheduledjob import ScheduledJob
from rondo.workloads.instances.children import Children, Try, former_job, job_name
from rondo.workloads.jobs import Job
from rondo.workloads.pods import has_ended

# An old Job can still create a pod until the garbage collector has reached it.
_OVERLAP_SECONDS = 60


def still_running(successor: ScheduledJob, children: Children) -> Finding | None:
    """Copies that somebody made later bear the job's label too, and do not count."""
    owner, (jobs, pods) = successor.metadata, children.labelled
    born = owner.creation_timestamp or 0
    old_jobs = [job for job in jobs if _is_old_job(owner, job, born)]
    names = {job["metadata"]["name"] for job in old_jobs}
    for pod in pods:
        controller = controller_of(pod)
        if has_ended(pod):
            continue
        if controller is None:
            if _is_unrecorded_orphan(successor, pod):
                return Finding(Reason.PREDECESSOR_RUNNING, f"pod {pod['metadata']['name']} has outlived its Job")
        elif controller["name"] in names or (created_at(pod) < born + _OVERLAP_SECONDS and _is_foreign(owner, pod)):
            return _finding("pod", pod)
    return next((_finding("Job", job) for job in old_jobs if not Job(job).finished), None)


def hand_over(heir: ObjectMeta, theirs: Children) -> Iterator[tuple[Resource, Key, Json]]:
    """The patches that give the old job's finished Jobs to the new one, so that their output outlives the old job."""

    def relabelled(body: Json, **more: object) -> Json:
        uid = body["metadata"]["uid"]
        marks = {"labels": {SCHEDULED_JOB_LABEL: heir.name}, "annotations": {INHERITED_ANNOTATION: uid}}
        return {"metadata": {"uid": uid, **marks, **more}}

    finished = {child.uid: child.body for child in theirs.jobs.values() if child.finished and not child.deleting}
    # Pods first, since they are found by way of a Job that the old job still owns.
    for pod in theirs.labelled[1]:
        if (controller_of(pod) or {}).get("uid") in finished:
            yield PODS, key_of(pod), relabelled(pod)
    for job in finished.values():
        others = [each for each in job["metadata"]["ownerReferences"] if not each.get("controller")]
        yield JOBS, key_of(job), relabelled(job, ownerReferences=[*others, owner_reference(SCHEDULED_JOBS, heir)])


def _is_unrecorded_orphan(job: ScheduledJob, pod: Json) -> bool:
    """One whose instance is on record keeps that instance's place instead."""
    if (run := Try.stamped_on(pod)) is None:
        return False
    if former_job(job.metadata, pod):
        return not any(Try.of(each) == run and each.started_at is not None for each in job.status.active)
    return created_at(pod) < (job.metadata.creation_timestamp or 0) + _OVERLAP_SECONDS


def _is_old_job(owner: ObjectMeta, job: Json, born: int) -> bool:
    if controller := controller_of(job):
        return (controller["kind"], controller["name"]) == (SCHEDULED_JOBS.kind, owner.name) and (
            controller["uid"] != owner.uid
        )
    return created_at(job) <= born  # orphaned by the deletion


def _is_foreign(owner: ObjectMeta, pod: Json) -> bool:
    if (run := Try.stamped_on(pod)) is None:
        return False
    ours, theirs = job_name(owner, run), (controller_of(pod) or {})["name"]
    # The two names differ only in their last part, which follows from the owner's UID.
    return bool(theirs != ours and theirs.rpartition("-")[0] == ours.rpartition("-")[0])


def _finding(kind: str, body: Json) -> Finding:
    message = f"{kind} {body['metadata']['name']} of an earlier ScheduledJob of this name has not ended yet"
    return Finding(Reason.PREDECESSOR_RUNNING, message)
