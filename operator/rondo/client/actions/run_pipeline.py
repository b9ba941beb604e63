"""A manual run of every task of a Pipeline."""

import secrets
import time
from collections.abc import Callable, Mapping
from typing import NoReturn

from rondo.api.names import PIPELINE_LABEL, RUN_NOW_ANNOTATION, RUN_NOW_DETAILS_ANNOTATION, Key, echo
from rondo.api.pipeline import job_name
from rondo.api.reasons import Reason
from rondo.api.resources import PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.api.run import Run
from rondo.api.scheduledjob_status import State
from rondo.client.actions.details import annotation_of, signed
from rondo.client.actions.pipelines import current, refuse_stalled_pipeline
from rondo.client.actions.requests import RUN_NOW, Watched
from rondo.client.cluster.selecting import load_tasks
from rondo.client.cluster.session import Session
from rondo.client.cluster.watcher import TimeLimit, Watcher
from rondo.client.explain.pipeline_runs import PipelineRuns, RunView
from rondo.client.explain.selection import pipeline_in
from rondo.client.explain.why.advice import rfc3339
from rondo.errors import Failure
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
    async with session.watch(RUNS, [key.namespace], f"{PIPELINE_LABEL}={key.name}") as watcher:

        def find_run() -> Run | None:
            asked = (
                body
                for body in watcher.bodies.values()
                if body["metadata"].get("annotations", {}).get(RUN_NOW_ANNOTATION) == echo(value)
            )
            return next(map(Run.model_validate, asked), None)

        if not await watcher.until(lambda: (run := find_run()) is not None and run.status.phase is not None):
            raise Failure(f"pipeline/{key.name} has taken the request, and has no Run for it yet: see its conditions")
        name = (find_run() or _deleted(key)).metadata.name
        if wait:
            async with TimeLimit(give_up).enforced():
                await _see_it_through(session, watcher, key, lambda: find_run() or _deleted(key))
        last = find_run() or _deleted(key)
    await load_tasks(session, key)
    if session.catalog.body(RUNS, last.metadata.key) is None:
        session.catalog.put(RUNS, last.to_json())
    runs = PipelineRuns(session.catalog, key, time.time())
    return runs, next(each for each in runs.manual() if each.manual and each.manual.metadata.name == name)


def _deleted(key: Key) -> NoReturn:
    raise Failure(f"the Run of pipeline/{key.name} has been deleted")


async def _see_it_through(session: Session, watcher: Watcher, key: Key, current_run: Callable[[], Run]) -> None:
    told, zone = set[str](), clock_for(pipeline_in(session.catalog, key).spec.time_zone).zone

    def tell_once(news: str) -> None:
        if news not in told:
            told.add(news)
            session.tell(news)

    def has_ended() -> bool:
        if (run := current_run()).has_ended:
            return True
        tell_once(f"pipeline/{key.name}: {run.status.progress or run.status.message}")
        for name in (each.name for each in run.status.tasks if each.reason == Reason.AWAITING_MARK):
            words = "rondo", "mark-succeeded", job_name(key.name, name), rfc3339(run.planned, zone), "--manual"
            tell_once(f"Task {name} waits for a mark: {session.command(*words, '-n', key.namespace)}")
        return False

    async def check() -> None:
        await session.check_operator(PIPELINES, key)
        for each in [each for each in current_run().status.tasks if each.state == State.RUNNING][:1]:
            await session.check_operator(SCHEDULED_JOBS, Key(key.namespace, job_name(key.name, each.name)))

    await watcher.until_checking(has_ended, check)
