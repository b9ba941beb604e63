"""The Backfill reconciler. It reports, and deletes what has expired: the ScheduledJob's reconciler does the work."""

from functools import lru_cache

from rondo.api.backfill import COMPLETE, FAILED, Backfill, Phase
from rondo.api.base import Json
from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.reasons import Reason
from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS
from rondo.api.scheduledjob import ScheduledJob
from rondo.controllers.context import Context
from rondo.controllers.unreadable import read_cached
from rondo.kinds.backfill.decide import decide_backfill
from rondo.kinds.scheduledjob.reading import Unreadable, read_job


def is_settled(body: Json) -> bool:
    """Whether no change of its job can alter a Backfill's status any more."""
    status = body.get("status") or {}
    return status.get("phase") in (Phase.COMPLETE, Phase.FAILED) and not status.get("unrepaired")


def expiry(backfill: Backfill) -> int | None:
    """When it is to be deleted. None while it has not ended, and for one without a time to live."""
    seconds, status = backfill.spec.ttl_seconds_after_finished, backfill.status
    ends = (each for each in status.conditions if each.type in (COMPLETE, FAILED) and each.status == "True")
    end = next(ends, None) if status.phase in (Phase.COMPLETE, Phase.FAILED) else None
    return None if seconds is None or end is None else end.last_transition_time + seconds


class BackfillReconciler:
    def __init__(self, context: Context) -> None:
        self._context = context
        # Each change of a job wakes all its Backfills, one after another.
        self._job_at = lru_cache(maxsize=1)(lambda key, _version: self._read(key))

    async def reconcile(self, key: Key) -> float | None:
        """Returns when the next pass is due."""
        context = self._context
        # Nothing here is urgent, and by its turn the job may have accepted it, which saves a write.
        await context.defer()
        cure = ": delete this Backfill and create a new one"
        if (backfill := await read_cached(context, BACKFILLS, key, Backfill, cure)) is None:
            return None
        job_key = Key(key.namespace, backfill.spec.scheduled_job)
        job = self._job_at(job_key, context.cache.version(SCHEDULED_JOBS, job_key))
        status, events, wake_at = decide_backfill(backfill, job, context.now())
        if status != backfill.status:
            await context.save_status(BACKFILLS, backfill.metadata, status.to_json())
            await context.emit(BACKFILLS, backfill.metadata, events)
        expires_at = expiry(backfill.model_copy(update={"status": status}))
        if expires_at is None:
            return wake_at
        if expires_at > context.now():
            return min(expires_at, wake_at or expires_at)
        return await self._delete(backfill)

    async def _delete(self, backfill: Backfill) -> float | None:
        """The cache may not have seen yet that someone has given it longer to live."""
        context, metadata = self._context, backfill.metadata
        if (live := await context.refresh(BACKFILLS, metadata.key)) is None:
            return None
        if live["spec"].get("ttlSecondsAfterFinished") != backfill.spec.ttl_seconds_after_finished:
            return context.now()
        await context.api.delete(BACKFILLS, metadata.key, metadata.uid)
        return None

    def _read(self, key: Key) -> ScheduledJob | Finding:
        body = self._context.cache.get(SCHEDULED_JOBS, key)
        if body is None:
            return Finding(Reason.JOB_NOT_FOUND, f"spec.scheduledJob: there is no ScheduledJob {key}: create it first")
        try:
            return read_job(body)
        except Unreadable as error:
            return Finding(Reason.JOB_INVALID, f"ScheduledJob {key.name} is not valid: {error}")
