"""One pass over a Pipeline: no I/O and no clock. While only its jobs' statuses change, it expands nothing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from rondo.api.base import Json, format_instant
from rondo.api.conditions import Event, Finding
from rondo.api.pipeline import Pipeline, job_name
from rondo.api.reasons import Reason
from rondo.api.task_rules import Membership
from rondo.errors import count
from rondo.history.packing import pack_times
from rondo.kinds.healthy import with_health
from rondo.kinds.pipeline import membership as membership
from rondo.kinds.pipeline import removals, run_now, schedule_edits
from rondo.kinds.pipeline.clearance import token, with_upstreams_in_step
from rondo.kinds.pipeline.expansion import expand
from rondo.kinds.pipeline.for_runs import (
    declared_parameters,
    failed_run,
    is_needed_by_runs,
    reapproval,
    task_facts,
    turns_wanted,
)
from rondo.kinds.pipeline.health import assess_pipeline
from rondo.kinds.pipeline.membership import Jobs
from rondo.kinds.pipeline.readiness import pipeline_readiness, root_cause, task_problem
from rondo.kinds.pipeline.runs import latest_runs, next_time, run_in_words
from rondo.kinds.pipeline.snapshot import PipelineDecision, PipelineMemory, PipelineSnapshot
from rondo.kinds.pipeline.task_job import WORK_FIELDS, JobShape, TaskJob
from rondo.kinds.pipeline.writes import JobWrite, samples
from rondo.kinds.run.decide import decide_runs
from rondo.kinds.run.snapshot import RunsDecision, RunsSnapshot
from rondo.kinds.run.without_tasks import during_edit
from rondo.planning.replanning import calendar_source
from rondo.planning.timeline import Epochs, edit_warning, timeline_for


class _Course(NamedTuple):
    """What to do about the jobs themselves."""

    pipeline: Pipeline  # with the tasks and schedules to record
    memory: PipelineMemory
    stall: Finding | None = None
    problem: Finding | None = None
    cleared: Collection[str] = ()
    """The tasks whose jobs may start instances."""
    is_taken_in: bool = False  # the recorded tasks and schedules are those of the spec
    events: Sequence[Event] = ()
    writes: Sequence[JobWrite] = ()
    deletes: Sequence[TaskJob] = ()
    unchecked: Mapping[str, Json] = {}


def stall_of(pipeline: Pipeline, memory: PipelineMemory, jobs: Jobs) -> Finding | None:
    return memory.mistake or next(membership.clashes(pipeline, jobs), None)


def decide(snapshot: PipelineSnapshot, now: float) -> PipelineDecision:
    stored = snapshot.pipeline.with_status(edited_at=_edited_at(snapshot, int(now)))
    owned = membership.owned_jobs(stored, snapshot.jobs)
    course = _steer(snapshot._replace(pipeline=stored), owned, int(now))
    if course.unchecked:
        return PipelineDecision(course.memory, snapshot.pipeline.status, unchecked=course.unchecked)
    stall, tasks = snapshot.stall or course.stall, course.memory.order.tasks
    cleared_jobs = tuple(_token(owned[name]) for name in sorted(course.cleared))
    takes_requests = course.is_taken_in and bool(course.cleared) and not stall
    runs = _decide_runs(snapshot, course, owned, cleared_jobs, takes_requests, now)
    pipeline, listed, run_events = course.pipeline, run_now.under_way(runs.runs), list[Event]()
    # A mark finds a manual instance by its planned time, so no two such runs share a second.
    is_free = all(run.planned != int(now) for run in runs.runs if run.is_manual)
    if (value := run_now.unhandled_run_now(stored)) and takes_requests and is_free:
        answer, asked, event = run_now.take_run_now(stored, value, runs.runs, declared_parameters(pipeline), int(now))
        pipeline, listed, run_events = pipeline.with_status(**answer), [*asked, *listed], [event]
    listed += (each for each, _ in run_now.missing_runs(stored, snapshot.runs.runs))

    jobs = {name: owned[name] for name in tasks if name in owned}
    problem = course.problem or snapshot.run_refusal or task_problem(jobs)
    conditions, warnings, overdue_at = pipeline_readiness(stored, stall, problem, now)
    latest = latest_runs(snapshot.times, list(jobs.values()), runs.runs)
    report = {
        "observed_generation": stored.metadata.generation,
        "conditions": conditions,
        "next_schedule_time": next_time(pipeline, now),
        "runs": latest,
        "last_run_tasks": run_in_words(latest[0]) if latest else None,
        "queued_runs": (queued := stored.status.queued_runs if runs.queued is None else runs.queued or None),
        "reapproval": reapproval(runs.runs) if queued else None,
        "unhealthy": root_cause(jobs),
        "failed_run": failed_run(runs.runs),
        "manual_runs": tuple(listed),
        "missed_times": pack_times(runs.missed) or None,
        "superseded_times": pack_times(runs.superseded) or None,
        "cleared_jobs": cleared_jobs,
        "edited_at": None if stall or course.is_taken_in else stored.status.edited_at,
    }
    status, _ = with_health(assess_pipeline, stored, pipeline.status.model_copy(update=report), now)
    is_put_off = takes_requests and run_now.unhandled_run_now(pipeline)
    goes_on = run_events or cleared_jobs != stored.status.cleared_jobs or not stored.is_observed
    wakes = (overdue_at, status.next_schedule_time, int(now) + 1 if is_put_off else None, runs.wake_at)
    return PipelineDecision(
        memory=course.memory._replace(checked_through=runs.checked_through, has_recalled=runs.has_recalled),
        status=status,
        events=[*course.events, *run_events, *warnings],
        writes=course.writes,
        deletes=course.deletes,
        wake_at=now if goes_on else min(filter(None, wakes), default=None),
        runs=runs,
    )


def _decide_runs(
    snapshot: PipelineSnapshot, course: _Course, owned: Jobs, cleared: tuple[str, ...], may_begin: bool, now: float
) -> RunsDecision:
    pipeline, stored, current = course.pipeline, snapshot.pipeline, course.memory.order.tasks
    renamed = removals.renames(stored.metadata.name, pipeline.status.tasks, owned, current)
    # The tasks hear of their clearance only from the saved status, and claim their turns after that.
    is_cleared = stored.is_observed and stored.status.cleared_jobs == cleared
    is_whole = course.stall or all(name in owned for name in current)
    is_edited = (course.writes or course.deletes or not is_whole) and not snapshot.refusal
    during = during_edit(snapshot.runs, renamed, stored.status.missed_times, stored.status.superseded_times)
    is_awaited = not is_whole and is_needed_by_runs(set(current) - owned.keys(), renamed, snapshot.runs)
    if is_edited or is_awaited or during.writes or not is_cleared:
        return during
    facts, wanted = task_facts(owned, renamed), turns_wanted(owned, course.cleared, snapshot.runs)
    may_begin = may_begin and not course.writes
    declared, checked = declared_parameters(pipeline), course.memory.checked_through
    return decide_runs(
        RunsSnapshot(pipeline, snapshot.runs, facts, declared, wanted, may_begin, checked, course.memory.has_recalled),
        now,
    )


def _edited_at(snapshot: PipelineSnapshot, now: int) -> int | None:
    """The object tells it only until its status is next written."""
    metadata, status = snapshot.pipeline.metadata, snapshot.pipeline.status
    if status.observed_generation == metadata.generation:
        return status.edited_at
    return min(metadata.edited_at, now) if metadata.edited_at and status.tasks and not snapshot.stall else None


def _steer(snapshot: PipelineSnapshot, owned: Jobs, now: int) -> _Course:
    stored, memory = snapshot.pipeline, snapshot.memory
    if stall := stall_of(stored, memory, snapshot.jobs):
        return _as_they_are(stored, memory, owned, stall)
    for name in memory.order.tasks:
        job = snapshot.jobs.get(job_name(stored.metadata.name, name))
        if job and (job.is_deleted or name not in owned):
            tokens = set(stored.status.cleared_jobs)
            cleared = {name for name, each in owned.items() if stored.is_observed and _token(each) in tokens}
            wait = _updating(f"waiting until ScheduledJob {job.name} has been deleted")
            return _Course(stored, memory, problem=wait, cleared=cleared)

    pipeline, events = stored, list[Event]()
    epochs = schedule_edits.recorded_schedules(stored, owned, snapshot.calendar)
    problem, is_freezing = None, False
    if schedule_edits.is_edited(stored, epochs, snapshot.calendar):
        if not stored.spec.schedule and (task := schedule_edits.task_with_planned_work(stored, epochs, owned, now)):
            pipeline = schedule_edits.on_schedule(stored, epochs[-1])
            problem = _updating(
                f"the schedule stays until task {task} has ended its planned runs: let them end, or cancel them"
            )
        elif all(job.is_frozen and job.is_observed for job in owned.values()):
            edited = schedule_edits.with_edit(stored, epochs, owned, snapshot.calendar, now)
            events += [*_told_of_edit(epochs, edited.epochs, snapshot.calendar is not None), *edited.events]
            epochs = edited.epochs
        else:
            is_freezing = True

    created_at = membership.first_valid_time(stored, owned, now)
    records = membership.enrol(stored, snapshot.jobs, created_at, now)
    latest = snapshot.times[-1] if snapshot.times else None
    records = tuple(removals.with_removals(stored, records, owned, snapshot.runs, latest, now))
    valid = {} if snapshot.stall else {"last_valid_spec": memory.packed}
    pipeline = pipeline.with_status(created_at=created_at, schedules=epochs, tasks=records, **valid)
    memory = _expanded(pipeline, memory)
    stale = _stale(pipeline, owned, memory)
    cleared = with_upstreams_in_step(memory.order, () if is_freezing else memory.wanted.keys() - stale.keys())
    if stale and not memory.is_checked:
        if snapshot.refusal:
            return _Course(stored, memory, problem=snapshot.refusal, cleared=cleared)
        return _Course(stored, memory, unchecked=dict(samples(stale)))
    if is_freezing:
        return _freeze(snapshot._replace(pipeline=stored.with_status(**valid)), memory, owned)

    heirs = membership.awaited_sources(pipeline, owned)
    kept = membership.with_their_upstreams(pipeline, owned, heirs)
    writes = [JobWrite(name, owned.get(name), body, shape=memory.wanted[name]) for name, body in stale.items()]
    for name in sorted(kept):
        if write := _winding_down(pipeline, memory, owned[name], name, heirs.get(name)):
            writes.append(write)
        else:
            cleared.add(name)
    finishing = {
        one.name: one.removal for one in records if one.removal and one.removal.is_needed and one.name not in kept
    }
    renamed = removals.renames(stored.metadata.name, records, owned, memory.wanted)
    for name, removal in finishing.items():
        if write := removals.finishing(pipeline, name, removal, owned, renamed):
            writes.append(write)
        else:
            cleared.add(name)
    removed = owned.keys() - memory.wanted.keys() - kept - finishing.keys()
    deletes = [owned[name] for name in sorted(removed) if not owned[name].is_deleted]
    if writes or deletes:
        problem = snapshot.refusal or _updating(f"updating {count(len(writes) + len(deletes), 'job')}")
    elif heirs:
        when = "once it has nothing running and its Backfills have ended"
        problem = _updating(f"the job of the renamed task {min(heirs)} hands over its history {when}")
    events += membership.lost_histories(stored, pipeline)
    pipeline = pipeline.with_status(template_seals=_seals(stored, owned, memory))
    return _Course(pipeline, memory, None, problem, cleared, True, events, writes, deletes)


def _as_they_are(pipeline: Pipeline, memory: PipelineMemory, owned: Jobs, stall: Finding) -> _Course:
    """With no valid spec on record, each job goes on by its own, apart from `suspend`."""
    running = {task.name for task in pipeline.spec.tasks if not (pipeline.spec.suspend or task.suspend)}
    suspended = owned.keys() if pipeline.spec.suspend else {task.name for task in pipeline.spec.tasks} - running
    writes = {
        name: JobWrite(name, job, fields={"suspend": name in suspended})
        for name, job in owned.items()
        if name in (running if job.is_suspended else suspended)
    }
    return _Course(pipeline, memory, stall, cleared=owned.keys() - writes.keys(), writes=list(writes.values()))


def _winding_down(
    pipeline: Pipeline, memory: PipelineMemory, job: TaskJob, name: str, heir: str | None
) -> JobWrite | None:
    """A removed task's job is suspended. What it still has to run for a renamed task, it runs as the new one would."""
    new = memory.order.tasks[heir] if heir else None
    if heir and new and (job.is_external, job.starts_runs) == (bool(new.external), bool(new.run)):
        wanted = memory.wanted[heir]
        if job.shape.work != wanted.work and not _is_in_step(job, wanted, memory):
            spec = expand(pipeline)[heir]["spec"]
            work = {field: spec.get(field) for field in WORK_FIELDS}
            return JobWrite(name, job, fields=work | {"suspend": True}, shape=wanted)
    return None if job.is_suspended else JobWrite(name, job, fields={"suspend": True})


def _seals(pipeline: Pipeline, owned: Jobs, memory: PipelineMemory) -> str:
    """Those of the templates that the jobs are to get, and of the earlier ones that they still have."""
    kept = {job.shape.seal for job in owned.values()}.intersection((pipeline.status.template_seals or "").split())
    return " ".join(sorted(kept.union(shape.seal for shape in memory.wanted.values())))


def _token(job: TaskJob) -> str:
    return token(job.uid, job.generation)


def _told_of_edit(before: Epochs, epochs: Epochs, has_calendar: bool) -> Iterator[Event]:
    if (after := epochs[-1].after) and after != before[-1].after:
        warning = edit_warning(timeline_for(before), timeline_for(epochs), after)
        message = warning or f"the new schedule applies to every task's planned times after {format_instant(after)}"
        yield Event(Reason.SCHEDULE_CHANGED, message, warning=warning is not None)
    elif has_calendar and calendar_source(epochs) != calendar_source(before):
        yield Event(Reason.CALENDAR_CHANGED, "the edited Calendar now applies to every task's future planned times")


def _freeze(snapshot: PipelineSnapshot, memory: PipelineMemory, owned: Jobs) -> _Course:
    """The rest of the edit waits too, and no new task begins yet."""
    pipeline, slow = snapshot.pipeline, [job.name for job in owned.values() if not (job.is_frozen and job.is_observed)]

    def frozen(name: str, job: TaskJob) -> Membership:
        task = job.task or Membership(pipeline=pipeline.metadata.name, name=name)
        return task.model_copy(update={"frozen": True})

    writes = [
        JobWrite(name, job, fields={"task": frozen(name, job).to_json()})
        for name, job in owned.items()
        if not job.is_frozen
    ]
    problem = snapshot.refusal or _updating(f"the schedule changes once every job has paused, and {slow[0]} has not")
    return _Course(pipeline, memory, problem=problem, writes=writes)


def _expanded(pipeline: Pipeline, memory: PipelineMemory) -> PipelineMemory:
    status = pipeline.status
    records = [(one.name, one.since, one.history_from, one.removal) for one in status.tasks]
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


def _updating(message: str) -> Finding:
    return Finding(Reason.UPDATING, message)
