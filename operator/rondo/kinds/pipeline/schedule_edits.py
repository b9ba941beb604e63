"""Makes an edit of the schedule, or of the Calendar, hold for every task from one instant.

First every job is frozen on its old schedule, and so loses its clearance. Once all have seen that, each has recorded
what it has started, and the instant is saved in the Pipeline's status. Only then do the jobs get the new schedule. Each
phase is read off the jobs and that status, so a restart goes on where it was.
"""

from rondo.api.calendar import CalendarUse
from rondo.api.limits import MAX_SCHEDULE_EDITS
from rondo.api.pipeline import Pipeline
from rondo.api.scheduledjob_status import ScheduleEpoch
from rondo.kinds.pipeline.membership import Jobs
from rondo.kinds.scheduledjob.history import FOREVER
from rondo.kinds.scheduledjob.steps.record_edit import instant_of_edit
from rondo.planning.handover import without_one
from rondo.planning.replanning import KnownCalendar, Replanned, follows, replan, shortened
from rondo.planning.timeline import Epochs, as_written, timeline_for, written_epoch


def recorded_schedules(pipeline: Pipeline, owned: Jobs, calendar: KnownCalendar | None) -> Epochs:
    """Jobs that outlived the Pipeline's status still have them."""
    if pipeline.status.schedules:
        return pipeline.status.schedules
    surviving = (job.schedules for job in owned.values() if job.schedules)
    latest = max(surviving, key=lambda epochs: epochs[-1].after or 0, default=None)
    return latest or replan((_epoch(pipeline, None),), calendar, pipeline.metadata.creation_timestamp or 0).epochs


def is_edited(pipeline: Pipeline, epochs: Epochs, calendar: KnownCalendar | None) -> bool:
    return is_rewritten(pipeline, epochs) or not follows(epochs, calendar)


def is_rewritten(pipeline: Pipeline, epochs: Epochs) -> bool:
    return _epoch(pipeline, epochs[-1].after) != as_written(epochs[-1])


def with_edit(pipeline: Pipeline, epochs: Epochs, owned: Jobs, calendar: KnownCalendar | None, now: int) -> Replanned:
    saved = instant_of_edit(epochs[-1], _epoch(pipeline, None), pipeline.status.edited_at, now)
    # A job takes in only the epochs that are later than its last.
    after = max(saved, (epochs[-1].after or 0) + 1, *(job.last_schedule_time for job in owned.values()))
    if is_rewritten(pipeline, epochs):
        epochs = (*epochs, _epoch(pipeline, after))
        epochs = without_one(epochs)[0] if len(epochs) > MAX_SCHEDULE_EDITS + 1 else epochs
    replanned = replan(epochs, calendar, after, min((job.earliest for job in owned.values()), default=after))
    return replanned._replace(epochs=shortened(replanned.epochs, now)[0])


def task_with_planned_work(pipeline: Pipeline, epochs: Epochs, owned: Jobs, now: int) -> str | None:
    """A job without a schedule has no dependencies, so its unfinished planned times would start out of order."""
    latest = timeline_for(epochs).before(min(now + 1, pipeline.spec.end_at or FOREVER))
    for task in pipeline.spec.tasks if latest is not None else ():
        job = owned.get(task.name)
        if job and job.upstreams and job.settled_before is not None and job.settled_before <= (latest or 0):
            return task.name
    return None


def on_schedule(pipeline: Pipeline, epoch: ScheduleEpoch) -> Pipeline:
    kept: dict[str, object] = {"schedule": epoch.schedule, "time_zone": epoch.time_zone, "period": epoch.period}
    if epoch.calendar:
        # Tasks take their working days from the Pipeline's schedules, so the name, which has gone, only shows.
        kept["calendar"] = CalendarUse(
            name=pipeline.metadata.name, if_closed=epoch.calendar.if_closed, business_day=epoch.calendar.business_day
        )
    return pipeline.model_copy(update={"spec": pipeline.spec.model_copy(update=kept)})


def _epoch(pipeline: Pipeline, after: int | None) -> ScheduleEpoch:
    spec = pipeline.spec
    return written_epoch(spec.schedule, spec.time_zone, spec.period, spec.calendar, after)
