"""Nearly every task waits for the tasks before it, in every run. Its status says so ahead, which saves that write."""

from rondo.api.base import format_instant
from rondo.api.conditions import READY, holds
from rondo.api.pipeline import job_name
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import FORETOLD_SECONDS, ScheduledJobStatus
from rondo.errors import first_few

_OF_THE_WAIT = ("summary", "next_schedule_time", "waiting_count", "oldest_waiting_time", "unstarted")


def jobs_before(job: ScheduledJob) -> list[str]:
    """As namespace/name."""
    task, namespace = job.spec.task, job.metadata.namespace
    return [f"{namespace}/{job_name(task.pipeline, name)}" for name in dict.fromkeys(task.before)] if task else []


def with_wait_foretold(job: ScheduledJob, status: ScheduledJobStatus) -> ScheduledJobStatus:
    """The status of a task at rest, in a form that stays true while its next instance waits for the tasks before it."""
    task, upcoming = job.spec.task, status.next_schedule_time
    is_busy = status.active or status.waiting_count or status.queued_count or status.backfills
    is_held = job.spec.suspend or not holds(status.conditions, READY)
    if not (task and task.before and upcoming) or task.removal or is_busy or is_held:
        return status
    coming = f"{format_instant(upcoming)} runs after {first_few(list(dict.fromkeys(task.before)))}"
    summary = f"{status.summary}; {coming}" if status.recent else coming
    return status.model_copy(update={"waiting_count": None, "summary": summary})


def foretold_until(job: ScheduledJob, status: ScheduledJobStatus, now: float) -> int | None:
    """When to save a status whose only news is the wait that the stored one has foretold, if not now."""
    stored, planned = job.status, job.status.foretold_wait(now)
    if planned is None or now >= planned + FORETOLD_SECONDS or not (stored.history and status.history):
        return None
    if [(each.planned_time, each.reason) for each in status.unstarted] != [(planned, Reason.UPSTREAM_UNFINISHED)]:
        return None
    before, blockers = jobs_before(job), status.unstarted[0].waiting_for or ()
    if not all(each.job in before and each.planned_times == (planned,) for each in blockers):
        return None
    history = status.history.model_copy(update={"settled_before": stored.history.settled_before})
    rest = status.model_copy(update={"history": history, **{name: getattr(stored, name) for name in _OF_THE_WAIT}})
    return planned + FORETOLD_SECONDS if rest == stored else None
