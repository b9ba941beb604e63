"""A manual run of every task of a Pipeline."""

import secrets
import time
from collections.abc import Mapping

from rondo.api.names import RUN_NOW_DETAILS_ANNOTATION, Key, echo
from rondo.api.pipeline import job_name
from rondo.api.pipeline_status import ManualRun
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from rondo.client.actions.details import annotation_of, signed
from rondo.client.actions.pipelines import current, refuse_stalled_pipeline
from rondo.client.actions.requests import RUN_NOW, Watched
from rondo.client.cluster.selecting import load_tasks
from rondo.client.cluster.session import Session
from rondo.client.cluster.watcher import TimeLimit
from rondo.client.explain.pipeline_runs import PipelineRuns, RunView
from rondo.client.explain.selection import pipeline_in
from rondo.client.explain.why.advice import rfc3339
from rondo.errors import Failure
from rondo.kinds.pipeline.manual_runs import ManualProgress, TaskResult
from rondo.kinds.pipeline.runs import in_words
from rondo.kinds.pipeline.task_order import TaskOrder
from rondo.planning.zones import clock_for


async def run_pipeline(
    session: Session, key: Key, wait: bool, give_up: int | None, overrides: Mapping[str, str], note: str | None
) -> tuple[PipelineRuns, RunView]:
    """Returns the new run once the operator has taken it on, or with `wait`, once it can go no further."""
    refuse_stalled_pipeline(pipeline_in(session.catalog, key), "it cannot run")
    value = f"{int(time.time())}-{secrets.token_hex(4)}"
    details = (await signed(session, note)).model_copy(update={"id": value, "parameters": dict(overrides) or None})
    async with session.watch_one(PIPELINES, key) as watcher:
        watched = Watched(session, watcher, PIPELINES, key)
        await watched.ask(RUN_NOW, value, {RUN_NOW_DETAILS_ANNOTATION: annotation_of(details)})
        if (status := current(watched).status).last_handled_run_now == echo(value) and status.run_now_refusal:
            raise Failure(f"pipeline/{key.name} refused the run: {status.run_now_refusal}")
        if wait:
            async with TimeLimit(give_up).enforced():
                await _see_it_through(watched, value)
        run = _run_of(watched, value)
    await load_tasks(session, key)
    runs = PipelineRuns(session.catalog, key, time.time())
    return runs, next(each for each in runs.manual() if each.manual == run)


def _run_of(watched: Watched, value: str) -> ManualRun:
    for run in current(watched).status.manual_runs:
        if run.run_now == echo(value):
            return run
    raise Failure(f"the run is no longer listed in the status of pipeline/{watched.key.name}: see its Events")


async def _see_it_through(watched: Watched, value: str) -> None:
    session, key, told, busy = watched.session, watched.key, set[str](), list[str]()

    def tell_once(news: str) -> None:
        if news not in told:
            told.add(news)
            session.tell(news)

    def has_ended() -> bool:
        run, pipeline = _run_of(watched, value), current(watched)
        tasks = TaskOrder.of(pipeline).tasks
        progress = ManualProgress.of(run, pipeline.status.tasks).advanced(tasks)
        if not progress.is_open:
            return True
        refuse_stalled_pipeline(pipeline, "the run waits until that is fixed")
        tell_once(f"pipeline/{key.name}: {in_words(progress.counted(tasks).tasks)}")
        busy[:] = [name for name, result in progress.results.items() if result == TaskResult.RUNNING]
        for name in (name for name, result in progress.results.items() if result == TaskResult.WAITING):
            when = rfc3339(run.planned_time, clock_for(pipeline.spec.time_zone).zone)
            words = "rondo", "mark-succeeded", job_name(key.name, name), when, "--manual", "-n", key.namespace
            tell_once(f"Task {name} waits for a mark: {session.command(*words)}")
        return False

    async def check() -> None:
        await session.check_operator(PIPELINES, key)
        for name in busy[:1]:
            await session.check_operator(SCHEDULED_JOBS, Key(key.namespace, job_name(key.name, name)))

    await watched.watcher.until_checking(has_ended, check)
