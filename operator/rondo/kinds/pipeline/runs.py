"""The latest runs of a Pipeline, each with its tasks counted by state."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rondo.api.pipeline import Pipeline
from rondo.api.pipeline_status import KEPT_RUNS, PipelineRun, TaskCounts
from rondo.api.scheduledjob_status import State, Trigger
from rondo.kinds.pipeline.task_job import TaskJob
from rondo.kinds.scheduledjob.history import FOREVER, lifetime_of
from rondo.planning.timeline import timeline_for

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


def planned_runs(times: Sequence[int], jobs: Sequence[TaskJob]) -> Iterator[PipelineRun]:
    for time in times:
        if states := [job.states[time] for job in jobs if time in job.states]:
            yield run_of(time, Trigger.SCHEDULE, states)


def run_of(planned_time: int, trigger: Trigger, states: Iterable[str]) -> PipelineRun:
    counts = Counter(states)
    ended = State.SKIPPED if counts.keys() == {State.SKIPPED} else State.WAITING
    state = next((state for state in _PRECEDENCE if state in counts), ended)
    if state == State.SUCCEEDED and counts.keys() - {State.SUCCEEDED, State.SKIPPED}:
        state = State.WAITING  # an outcome that has been forgotten never counts as success
    tasks = TaskCounts(**{name.lower(): number for name, number in counts.items()})
    return PipelineRun(planned_time=planned_time, trigger=trigger, state=state, tasks=tasks)


def in_words(tasks: TaskCounts) -> str:
    """Such as `12/35 succeeded, 1 failed, 22 waiting`."""
    counts = dict(tasks)
    others = (f"{number} {state}" for state, number in counts.items() if number and state != "succeeded")
    return ", ".join([f"{tasks.succeeded}/{sum(counts.values())} succeeded", *others])
