"""Runs every task once for a run-now on the Pipeline, by asking each task's job for a manual instance in its turn.

A job's status shows whether it has been asked. What it shows is saved in the Pipeline's status before the job is asked
for anything else, so no restart makes a task run twice.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Self

import orjson

from rondo.api.limits import MAX_OVERRIDE_BYTES
from rondo.api.names import RUN_NOW_ANNOTATION, RUN_NOW_DETAILS_ANNOTATION, digest, echo
from rondo.api.parameters import Details, override_problem
from rondo.api.pipeline import Pipeline, Task
from rondo.api.pipeline_status import KEPT_RUNS, MAX_OPEN_MANUAL_RUNS, ManualRun, PipelineRun, TaskRecord
from rondo.api.scheduledjob_status import State, Trigger
from rondo.errors import did_you_mean, shown
from rondo.kinds.pipeline.expansion import setting
from rondo.kinds.pipeline.runs import run_of
from rondo.kinds.pipeline.task_job import TaskJob
from rondo.kinds.requests import run_now_details
from rondo.kinds.scheduledjob.steps.take_run_now import run_now_prefix


class TaskResult(StrEnum):
    """Stored: the characters never change."""

    UNASKED = "."
    QUEUED = "Q"
    RUNNING = "R"
    WAITING = "M"
    SUCCEEDED = "S"
    FAILED = "F"
    CANCELLED = "C"
    SKIPPED = "K"
    LEFT_OUT = "-"


_STATES: dict[str, State] = {TaskResult[state.name]: state for state in State} | {TaskResult.UNASKED: State.WAITING}
_UNFINISHED = frozenset({TaskResult.QUEUED, TaskResult.RUNNING, TaskResult.WAITING})
_ENDED = frozenset({TaskResult.SUCCEEDED, TaskResult.FAILED, TaskResult.CANCELLED, TaskResult.SKIPPED})


class ManualProgress(NamedTuple):
    run: ManualRun
    results: Mapping[str, str]
    due: Sequence[str] = ()
    """The tasks whose turn has come, and whose jobs have not taken the request."""

    @classmethod
    def of(cls, run: ManualRun, stored: Sequence[TaskRecord]) -> Self:
        return cls(run, {record.name: result for record, result in zip(stored, run.results, strict=False)})

    @property
    def is_open(self) -> bool:
        return bool(self.due) or not _UNFINISHED.isdisjoint(self.results.values())

    def stored(self, records: Sequence[TaskRecord]) -> ManualRun:
        results = "".join(self.results.get(record.name, TaskResult.LEFT_OUT) for record in records)
        return self.run.model_copy(update={"results": results})

    def counted(self, tasks: Iterable[str]) -> PipelineRun:
        due = set(self.due)
        results = (TaskResult.QUEUED if name in due else self.results.get(name, TaskResult.LEFT_OUT) for name in tasks)
        return run_of(self.run.planned_time, Trigger.MANUAL, (_STATES[one] for one in results if one in _STATES))

    def observed(self, owned: Mapping[str, TaskJob], renamed: Mapping[str, str]) -> Self:
        """With what the jobs show now. `renamed` gives a task's earlier name, whose job may have been the one asked."""
        prefix, results = run_now_prefix(self.run.id), dict(self.results)
        for name in renamed:
            known = (results.get(each, TaskResult.LEFT_OUT) for each in _names(name, renamed))
            results[name] = next((result for result in known if result != TaskResult.LEFT_OUT), TaskResult.LEFT_OUT)
        for name, result in results.items():
            if result in (TaskResult.SUCCEEDED, TaskResult.LEFT_OUT):
                continue
            jobs = [owned[each] for each in _names(name, renamed) if each in owned]
            state = next((state for job in jobs for origin, state in job.manual if origin.startswith(prefix)), None)
            if state:
                results[name] = TaskResult[state.name]
            elif result in _UNFINISHED or (result == TaskResult.UNASKED and any(self._took(job) for job in jobs)):
                results[name] = TaskResult.FAILED  # the job refused it, or was deleted with it: neither is a success
        return self._replace(results=results)

    def _took(self, job: TaskJob) -> bool:
        return job.last_run_now == self.run.id

    def advanced(self, tasks: Mapping[str, Task]) -> Self:
        """With skips passed down, and the tasks that are due. `tasks` has upstreams first."""
        if TaskResult.UNASKED not in self.results.values():
            return self
        results, due = dict(self.results), []
        # What each task means to those after it. One that was added since stands for its own upstreams.
        shows: dict[str, set[str]] = {}
        for name, task in tasks.items():
            above = set[str]().union(*(shows[each] for each in task.after))
            if results.get(name) == TaskResult.UNASKED:
                goes_on = task.ignores_outcomes
                if above <= (_ENDED if goes_on else {TaskResult.SUCCEEDED}):
                    due.append(name)
                elif TaskResult.SKIPPED in above and not goes_on:
                    results[name] = TaskResult.SKIPPED
            result = results.get(name, TaskResult.LEFT_OUT)
            shows[name] = above if result == TaskResult.LEFT_OUT else {result}
        return self._replace(results=results, due=due)


def _names(task: str, renamed: Mapping[str, str]) -> list[str]:
    """Newest first. A task may be renamed again before its first job has handed over."""
    names = [task]
    while (earlier := renamed.get(names[-1])) and earlier not in names:
        names.append(earlier)
    return names


class TaskAsk(NamedTuple):
    job: TaskJob
    annotations: dict[str, str]


def asks(
    pipeline: Pipeline, runs: Sequence[ManualProgress], owned: Mapping[str, TaskJob], in_step: Collection[str]
) -> Iterator[TaskAsk]:
    """At most one request a job, for its oldest run, and never over a value that the job has not handled."""
    tasks = {task.name: task for task in pipeline.spec.tasks}
    for name, run in {name: progress.run for progress in runs for name in progress.due}.items():
        if name in in_step and owned[name].has_history and not owned[name].has_unhandled_run_now:
            own = _declared(pipeline, tasks[name], run.parameters or {}) or None
            details = Details(id=run.id, planned_time=run.planned_time, parameters=own, by=run.by, note=run.note)
            text = orjson.dumps(details.to_json()).decode()
            yield TaskAsk(owned[name], {RUN_NOW_ANNOTATION: run.id, RUN_NOW_DETAILS_ANNOTATION: text})


def unhandled_run_now(pipeline: Pipeline) -> str | None:
    value = pipeline.metadata.annotations.get(RUN_NOW_ANNOTATION)
    return value if value and echo(value) != pipeline.status.last_handled_run_now else None


def begin(pipeline: Pipeline, value: str, runs: Sequence[ManualProgress], now: int) -> ManualProgress | str:
    """The new run, or why there is none."""
    metadata = pipeline.metadata
    if isinstance(details := run_now_details(metadata.annotations, pipeline.status, "parameters"), str):
        return details
    if problem := _parameter_problem(pipeline, details.parameters or {}):
        return problem
    run = ManualRun(
        # A value may come round again; the resource version cannot.
        id=f"pipeline-{digest(metadata.uid, metadata.resource_version, length=12)}",
        run_now=echo(value),
        planned_time=now,
        by=details.by,
        note=details.note,
        parameters=details.parameters or None,
    )
    unfinished = [progress.run for progress in runs if progress.is_open]
    cure = "let one end, or mark or cancel the task at which it waits, and ask again"
    if len(unfinished) >= MAX_OPEN_MANUAL_RUNS:
        return f"{len(unfinished)} manual runs are unfinished, which is the limit: {cure}"
    if sum(map(_override_bytes, (run, *unfinished))) > MAX_OVERRIDE_BYTES:
        return f"the parameters of unfinished manual runs may take {MAX_OVERRIDE_BYTES:,} bytes together: {cure}"
    return ManualProgress(run, {task.name: TaskResult.UNASKED for task in pipeline.spec.tasks})


def worth_keeping(runs: Sequence[ManualProgress]) -> list[ManualProgress]:
    """The open runs, and the latest others as long as their parameters fit."""
    kept, room = [], MAX_OVERRIDE_BYTES
    for index, progress in enumerate(runs):
        room -= 0 if progress.is_open else _override_bytes(progress.run)
        if progress.is_open or (index < KEPT_RUNS and room >= 0):
            kept.append(progress)
    return kept


def _override_bytes(run: ManualRun) -> int:
    return len(orjson.dumps(run.parameters)) if run.parameters else 0


def _declared(pipeline: Pipeline, task: Task, overrides: Mapping[str, str]) -> dict[str, str]:
    declared = (parameter.name for parameter in setting(pipeline, task, "parameters"))
    return {name: overrides[name] for name in declared if name in overrides}


def _parameter_problem(pipeline: Pipeline, overrides: Mapping[str, str]) -> str | None:
    known = {one.name for task in pipeline.spec.tasks for one in setting(pipeline, task, "parameters")}
    for name in sorted(overrides.keys() - known):
        return f"no task has a parameter {shown(name)}: {did_you_mean(name, known) or 'declare it in spec.parameters'}"
    for task in pipeline.spec.tasks:
        if problem := override_problem(setting(pipeline, task, "parameters"), _declared(pipeline, task, overrides)):
            return f"task {task.name}: {problem}"
    return None
