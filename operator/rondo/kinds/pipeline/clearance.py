"""Which jobs may start instances: a Pipeline's status says so, and each job's pass reads it there.

A job is cleared at one generation of its spec, and only for as long as the Pipeline's spec stays as it is. So an edit
holds every task from when it is saved, whichever is reconciled first, and one that it does not concern is cleared again
without being written.
"""

from collections.abc import Collection
from typing import NamedTuple, Self

from rondo.api.base import Json
from rondo.api.conditions import Finding
from rondo.api.names import PIPELINE_LABEL, digest
from rondo.api.pipeline import job_name
from rondo.api.reasons import Reason
from rondo.api.resources import PIPELINES
from rondo.api.scheduledjob import ScheduledJob
from rondo.kinds.pipeline.task_order import TaskOrder


def token(uid: str, generation: int) -> str:
    return digest(uid, generation)


def with_upstreams_in_step(order: TaskOrder, in_step: Collection[str]) -> set[str]:
    """A task that read a job with an older spec could skip a time that the job has yet to plan, or find a cycle."""
    cleared, count = {name for name in order.tasks if name in in_step}, None
    while count != len(cleared):
        count = len(cleared)
        for name in order.tasks:
            if not cleared.issuperset([*order.upstreams[name], *order.earlier.get(name, ())]):
                cleared.discard(name)
    return cleared


def pipeline_of(job: ScheduledJob) -> str | None:
    """The Pipeline that owns a job, or would take it back if it existed."""
    metadata, task = job.metadata, job.spec.task
    if owner := metadata.controller:
        name = owner.name if owner.kind == PIPELINES.kind else None
    else:
        name = task.pipeline if task and metadata.labels.get(PIPELINE_LABEL) == task.pipeline else None
    # A copy of a task's job under another name is no task.
    is_task = metadata.name == job_name(name or "", task.name) if task else metadata.labels.get(PIPELINE_LABEL) == name
    return name if is_task else None


class Clearance(NamedTuple):
    """What a Pipeline allows its jobs. It is read from raw JSON, since a Pipeline that is damaged still has a say."""

    uid: str
    tokens: frozenset[str]
    seals: str
    is_suspended: bool
    missed: str | None
    superseded: str | None

    @classmethod
    def of(cls, pipeline: Json) -> Self:
        metadata, status = pipeline["metadata"], pipeline.get("status") or {}
        is_current = status.get("observedGeneration") == metadata["generation"] and "deletionTimestamp" not in metadata
        tokens = frozenset(status.get("clearedJobs", ()) if is_current else ())
        skipped = status.get("missedTimes"), status.get("supersededTimes")
        seals = status.get("templateSeals") or ""
        return cls(metadata["uid"], tokens, seals, bool(pipeline["spec"].get("suspend")), *skipped)


def hold_on(job: ScheduledJob, pipeline: str, clearance: Clearance | None) -> Finding | None:
    metadata, owner = job.metadata, job.metadata.controller
    if owner and (clearance is None or clearance.uid != owner.uid):
        return Finding(Reason.PIPELINE_UPDATING, f"its Pipeline {pipeline} has been deleted")
    if clearance is None:
        return None  # an orphan goes on by itself
    if token(metadata.uid, metadata.generation) in clearance.tokens and job.spec.suspend >= clearance.is_suspended:
        return None
    return Finding(Reason.PIPELINE_UPDATING, f"the latest spec of Pipeline {pipeline} has not reached this task yet")
