"""One pass over a Pipeline: no I/O and no clock. While only its jobs' statuses change, it expands nothing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from rondo.api.base import Json, format_instant
from rondo.api.conditions import Event, Finding, clip
from rondo.api.names import echo
from rondo.api.pipeline import Pipeline, job_name
from rondo.api.pipeline_status import KEPT_RUNS
from rondo.api.reasons import Reason
from rondo.errors import count
from rondo.health.assessment import with_health
from rondo.pipeline import manual_runs, roster, schedule_edits
from rondo.pipeline.expansion import expand
from rondo.pipeline.manual_runs import ManualProgress
from rondo.pipeline.readiness import readiness, root_cause, task_problem
from rondo.pipeline.roster import Jobs
from rondo.pipeline.runs import in_words, next_time, planned_runs
from rondo.pipeline.snapshot import PipelineDecision, PipelineMemory, PipelineSnapshot
from rondo.pipeline.task_job import JobShape, TaskJob
from rondo.pipeline.writes import JobWrite, in_waves, samples
from rondo.schedule.timeline import Epochs, edit_warning, timeline_for


class _Course(NamedTuple):
    """What to do about the jobs themselves."""

    pipeline: Pipeline  # with the tasks and schedules to record
    memory: PipelineMemory
    stall: Finding | None = None
    problem: Finding | None = None
    in_step: Collection[str] = ()
    events: Sequence[Event] = ()
    waves: Sequence[Sequence[JobWrite]] = ()
    deletes: Sequence[TaskJob] = ()
    unchecked: Mapping[str, Json] = {}


def decide(snapshot: PipelineSnapshot, now: float) -> PipelineDecision:
    stored = snapshot.pipeline
    owned = roster.owned_jobs(stored, snapshot.jobs)
    course = _steer(snapshot, owned, int(now))
    if course.unchecked:
        return PipelineDecision(course.memory, stored.status, unchecked=course.unchecked)
    pipeline, runs, run_events = _run_manually(stored, course, owned, int(now))

    jobs = {name: owned[name] for name in course.memory.order.tasks if name in owned}
    problem = course.problem or task_problem(jobs)
    conditions, warnings, overdue_at = readiness(stored, course.stall, problem, now)
    counted = [
        *planned_runs(snapshot.times, list(jobs.values())),
        *(progress.counted(course.memory.order.tasks) for progress in runs),
    ]
    latest = sorted(counted, key=lambda run: run.planned_time, reverse=True)[:KEPT_RUNS]
    report = {
        "observed_generation": stored.metadata.generation,
        "conditions": conditions,
        "next_schedule_time": next_time(pipeline, now),
        "runs": tuple(latest),
        "last_run_tasks": in_words(latest[0].tasks) if latest else None,
        "unhealthy": root_cause(jobs),
        "manual_runs": tuple(progress.stored(pipeline.status.tasks) for progress in runs),
    }
    status, _ = with_health(stored, pipeline.status.model_copy(update=report), now)
    is_put_off = course.in_step and manual_runs.unhandled_run_now(pipeline)
    wakes = (overdue_at, status.next_schedule_time, int(now) + 1 if is_put_off else None)
    return PipelineDecision(
        memory=course.memory,
        status=status,
        events=[*course.events, *run_events, *warnings],
        waves=course.waves,
        asks=list(manual_runs.asks(pipeline, runs, owned, course.in_step)),
        deletes=course.deletes,
        wake_at=min(filter(None, wakes), default=None),
        has_open_run=any(progress.is_open for progress in runs),
    )


def _steer(snapshot: PipelineSnapshot, owned: Jobs, now: int) -> _Course:
    stored, memory = snapshot.pipeline, snapshot.memory
    if stall := memory.mistake or next((one.finding for one in roster.clashes(stored, snapshot.jobs)), None):
        return _Course(stored, memory, stall=stall)
    for name in memory.order.tasks:
        job = snapshot.jobs.get(job_name(stored.metadata.name, name))
        if job and (job.is_deleted or name not in owned):
            return _Course(stored, memory, problem=_updating(f"waiting until ScheduledJob {job.name} has been deleted"))

    pipeline, epochs, events = (
        stored,
        schedule_edits.recorded_schedules(stored, owned, snapshot.calendar),
        list[Event](),
    )
    problem, is_freezing = None, False
    if schedule_edits.is_edited(stored, epochs, snapshot.calendar):
        if not stored.spec.schedule and (task := schedule_edits.task_with_planned_work(stored, epochs, owned, now)):
            pipeline = schedule_edits.on_schedule(stored, epochs[-1])
            problem = _updating(
                f"the schedule stays until task {task} has ended its planned runs: let them end, or cancel them"
            )
        elif all(job.is_frozen and job.is_observed for job in owned.values()):
            edited = schedule_edits.with_edit(stored, epochs, owned, snapshot.calendar, now)
            events += [*_told_of_edit(epochs, edited.epochs, snapshot.calendar is not None), *edited.warnings()]
            epochs = edited.epochs
        else:
            is_freezing = True

    created_at = roster.first_valid_time(stored, owned, now)
    records = roster.enrol(stored, snapshot.jobs, created_at, now)
    pipeline = _with_status(pipeline, created_at=created_at, schedules=epochs, tasks=records)
    memory = _expanded(pipeline, memory)
    stale = _stale(pipeline, owned, memory)
    if stale and not memory.is_checked:
        if snapshot.refusal:
            return _Course(stored, memory, problem=snapshot.refusal)
        return _Course(stored, memory, unchecked=dict(samples(stale)))
    if is_freezing:
        return _freeze(snapshot, memory, owned)

    awaited = roster.awaited_sources(pipeline, owned)
    kept = roster.with_their_upstreams(pipeline, owned, awaited)
    suspensions = [
        JobWrite(name, owned[name], fields={"suspend": True}) for name in sorted(kept) if not owned[name].is_suspended
    ]
    waves = [wave for wave in (suspensions, *in_waves(stale, memory.wanted, owned, memory.order)) if wave]
    removed = owned.keys() - memory.wanted.keys() - kept
    deletes = [owned[name] for name in sorted(removed) if not owned[name].is_deleted]
    if waves or deletes:
        problem = snapshot.refusal or _updating(f"updating {count(sum(map(len, waves)) + len(deletes), 'job')}")
    elif awaited:
        when = "once it has nothing running and its Backfills have ended"
        problem = _updating(f"the job of the renamed task {min(awaited)} hands over its history {when}")
    events += roster.lost_histories(stored, pipeline)
    return _Course(pipeline, memory, None, problem, memory.wanted.keys() - stale.keys(), events, waves, deletes)


def _told_of_edit(before: Epochs, epochs: Epochs, has_calendar: bool) -> Iterator[Event]:
    if (after := epochs[-1].after) and after != before[-1].after:
        warning = edit_warning(timeline_for(before), timeline_for(epochs), after)
        message = warning or f"the new schedule applies to every task's planned times after {format_instant(after)}"
        yield Event(Reason.SCHEDULE_CHANGED, message, warning=warning is not None)
    elif has_calendar:
        yield Event(Reason.CALENDAR_CHANGED, "the edited Calendar now applies to every task's future planned times")


def _freeze(snapshot: PipelineSnapshot, memory: PipelineMemory, owned: Jobs) -> _Course:
    """The rest of the edit waits too, and no new task begins yet."""
    pipeline, slow = snapshot.pipeline, [job.name for job in owned.values() if not (job.is_frozen and job.is_observed)]
    writes = [
        JobWrite(name, job, fields={"task": {"pipeline": pipeline.metadata.name, "name": name, "frozen": True}})
        for name, job in owned.items()
        if not job.is_frozen
    ]
    problem = snapshot.refusal or _updating(f"the schedule changes once every job has paused, and {slow[0]} has not")
    return _Course(pipeline, memory, problem=problem, waves=[writes] if writes else [])


def _run_manually(
    stored: Pipeline, course: _Course, owned: Jobs, now: int
) -> tuple[Pipeline, list[ManualProgress], list[Event]]:
    pipeline, tasks, events = course.pipeline, course.memory.order.tasks, []
    prefix = job_name(stored.metadata.name, "")
    renamed = {
        one.name: one.history_from.removeprefix(prefix)
        for one in pipeline.status.tasks
        if one.history_from
        and one.history_from.startswith(prefix)
        and one.history_from.removeprefix(prefix) not in tasks
    }
    runs = [ManualProgress.of(run, stored.status.tasks).observed(owned, renamed) for run in stored.status.manual_runs]
    if course.stall:
        return pipeline, runs, []
    runs = [progress.advanced(tasks) for progress in runs]
    # A mark finds a manual instance by its planned time, so no two runs share a second.
    is_free = all(progress.run.planned_time != now for progress in runs)
    if (value := manual_runs.unhandled_run_now(stored)) and course.in_step and is_free:
        begun, refusal = manual_runs.begin(stored, value, runs, now), None
        if isinstance(begun, str):
            refusal = clip(begun)
            events.append(Event(Reason.RUN_NOW_REFUSED, refusal, warning=True))
        else:
            runs.insert(0, begun.advanced(tasks))
            events.append(
                Event(Reason.RUN_NOW, f"a manual run of every task begins, planned for {format_instant(now)}")
            )
        pipeline = _with_status(pipeline, last_handled_run_now=echo(value), run_now_refusal=refusal)
    return pipeline, manual_runs.worth_keeping(runs), events


def _expanded(pipeline: Pipeline, memory: PipelineMemory) -> PipelineMemory:
    status = pipeline.status
    records = [(one.name, one.since, one.history_from) for one in status.tasks]
    inputs = pipeline.metadata.labels, pipeline.spec.schedule, status.created_at, status.schedules, records
    if inputs == memory.expanded_from:
        return memory
    wanted = {name: JobShape.of(body["metadata"], body["spec"]) for name, body in expand(pipeline).items()}
    return memory._replace(expanded_from=inputs, wanted=wanted)


def _stale(pipeline: Pipeline, owned: Jobs, memory: PipelineMemory) -> dict[str, Json]:
    """The jobs that are absent or differ, as they should be."""
    names = [name for name, shape in memory.wanted.items() if not _is_in_step(owned.get(name), shape, memory)]
    bodies = expand(pipeline) if names else {}
    return {name: bodies[name] for name in names}


def _is_in_step(job: TaskJob | None, wanted: JobShape, memory: PipelineMemory) -> bool:
    return job is not None and (job.shape == wanted or memory.stored_as.get(job.name) == (wanted, job.shape))


def _with_status(pipeline: Pipeline, **fields: object) -> Pipeline:
    return pipeline.model_copy(update={"status": pipeline.status.model_copy(update=fields)})


def _updating(message: str) -> Finding:
    return Finding(Reason.UPDATING, message)
