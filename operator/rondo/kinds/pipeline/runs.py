"""The latest runs of a Pipeline, each with its tasks counted by state."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rondo.api.pipeline import Pipeline
from rondo.api.pipeline_status import KEPT_RUNS, PipelineRun, PipelineStatus, TaskCounts
from rondo.api.run import ENDED, Run, RunId
from rondo.api.scheduledjob_status import State, Trigger
from rondo.kinds.pipeline.task_job import TaskJob
from rondo.kinds.run.status import counted, in_words
from rondo.kinds.scheduledjob.history import FOREVER, lifetime_of
from rondo.planning.timeline import timeline_for

_PROGRESS_SECONDS = 5
_SMALL_STEP_SECONDS = 300
# A run has the first of these states that any of its tasks has.
_PRECEDENCE = (State.RUNNING, State.QUEUED, State.FAILED, State.CANCELLED, State.WAITING, State.SUCCEEDED)


def latest_times(pipeline: Pipeline, now: float) -> tuple[int, ...]:
    """The last few planned times, oldest first. Those before the lifetime count too, since they can be backfilled."""
    times: list[int] = []
    end = min(int(now) + 1, pipeline.spec.end_at or FOREVER)
    while pipeline.status.schedules and len(times) < KEPT_RUNS:
        if (earlier := timeline_for(pipeline.status.schedules).before(times[-1] if times else end)) is None:
            break
        times.append(earlier)
    return tuple(reversed(times))


def next_time(pipeline: Pipeline, now: float) -> int | None:
    if not pipeline.status.schedules:
        return None
    start, end = lifetime_of(pipeline.spec, pipeline.status.created_at or 0)
    return timeline_for(pipeline.status.schedules).first(max(int(now) + 1, start), end)


def latest_runs(times: Sequence[int], jobs: Sequence[TaskJob], runs: Sequence[Run]) -> tuple[PipelineRun, ...]:
    """Newest first. A planned time that has not begun, or whose Run has gone, is told by the jobs alone."""
    latest: dict[RunId, PipelineRun] = {}
    for time in times:
        if states := [job.states[time] for job in jobs if time in job.states]:
            latest[time] = _told_by_jobs(time, Trigger.SCHEDULE, states)
    for run in runs:
        status, told = run.status, latest.get(run.id)
        if status.phase and status.trigger and (run.is_manual or told):
            # A Run that has succeeded opens again only with its turn, but the jobs know of its rerun already.
            state = told.state if told and status.phase in (State.SUCCEEDED, State.SKIPPED) else status.phase
            counts = told.tasks if told else status.counts or TaskCounts()
            latest[run.id] = PipelineRun(
                name=run.metadata.name, planned_time=run.planned, trigger=status.trigger, state=state, tasks=counts
            )
    return tuple(sorted(latest.values(), key=lambda run: run.planned_time, reverse=True)[:KEPT_RUNS])


def _told_by_jobs(planned_time: int, trigger: Trigger, states: Iterable[str]) -> PipelineRun:
    counts = Counter(states)
    ended = State.SKIPPED if counts.keys() == {State.SKIPPED} else State.WAITING
    state = next((state for state in _PRECEDENCE if state in counts), ended)
    if state == State.SUCCEEDED and counts.keys() - {State.SUCCEEDED, State.SKIPPED}:
        state = State.WAITING  # an outcome that has been forgotten never counts as success
    return PipelineRun(planned_time=planned_time, trigger=trigger, state=state, tasks=counted(counts.elements()))


def run_in_words(run: PipelineRun) -> str:
    """While it is running, in words that stay true as its tasks move on."""
    if run.state != State.RUNNING:
        return in_words(run.tasks)
    succeeded, failed, cancelled = run.tasks.succeeded, run.tasks.failed, run.tasks.cancelled
    ended = {f"at least {succeeded}/{_total(run)} succeeded": succeeded, f"{failed} failed": failed}
    ended[f"{cancelled} cancelled"] = cancelled
    return ", ".join(["running", *(words for words, number in ended.items() if number)])


def _total(run: PipelineRun) -> int:
    return sum(dict(run.tasks).values())


def write_delay(old: PipelineStatus, new: PipelineStatus) -> int:
    """How long the new status can wait. The Runs follow each task, so this one follows only larger steps at once."""
    progress = {name: getattr(old, name) for name in ("runs", "last_run_tasks", "next_schedule_time", "queued_runs")}
    if new == old or new.model_copy(update=progress) != old or all(run.state in ENDED for run in new.runs):
        return 0
    has_same_plans = (old.next_schedule_time, old.queued_runs) == (new.next_schedule_time, new.queued_runs)
    is_small = has_same_plans and len(old.runs) == len(new.runs) and all(map(_is_small_step, old.runs, new.runs))
    return _SMALL_STEP_SECONDS if is_small else _PROGRESS_SECONDS


def _is_small_step(old: PipelineRun, new: PipelineRun) -> bool:
    """Its tasks have moved on, and what `run_in_words` has said of it is still true."""

    def essence(run: PipelineRun) -> object:
        return run.name, run.planned_time, run.state, run.tasks.failed, run.tasks.cancelled, _total(run)

    is_running = new.state == State.RUNNING and new.tasks.succeeded >= old.tasks.succeeded
    return old == new or (is_running and essence(old) == essence(new))
