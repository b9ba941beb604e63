"""Reads the jobs that a command is about: one, a Pipeline's tasks, or those that a label selector finds."""

from collections.abc import Collection

from rondo.api.names import PIPELINE_LABEL, Key
from rondo.api.resources import PIPELINES, RUNS, SCHEDULED_JOBS, Resource
from rondo.client.cluster.finding import find
from rondo.client.cluster.session import Session
from rondo.client.explain.graph import in_dependency_order
from rondo.client.explain.selection import Selection, tasks_of
from rondo.errors import InputError, shown

_ONE_BY_ONE = 3


async def load_tasks(session: Session, key: Key) -> Selection:
    """For a Pipeline that the session has found."""
    fresh = await session.load(SCHEDULED_JOBS, key.namespace, f"{PIPELINE_LABEL}={key.name}")
    for gone in set(session.catalog.tasks(key)) - set(fresh):
        session.catalog.remove(SCHEDULED_JOBS, gone)
    session.catalog.whole_pipelines.add(key)
    await load_runs(session, key.namespace, [key.name])
    return tasks_of(session.catalog, key)


async def load_runs(session: Session, namespace: str, pipelines: Collection[str]) -> None:
    """A Run that someone has just created lacks the label, until the operator has seen it."""
    await _load_all(session, RUNS, namespace, [*_selectors(pipelines), f"!{PIPELINE_LABEL}"])


async def load_siblings(session: Session) -> None:
    """Adds the other tasks and the Runs of each Pipeline of which a task has been read, if the user may list them."""
    catalog = session.catalog
    wanted = set(filter(None, map(catalog.pipeline_of, catalog.keys(SCHEDULED_JOBS)))) - catalog.whole_pipelines
    for namespace in {key.namespace for key in wanted}:
        names = {key.name for key in wanted if key.namespace == namespace}
        if await _load_all(session, SCHEDULED_JOBS, namespace, _selectors(names)):
            catalog.whole_pipelines.update(Key(namespace, name) for name in names)
            await load_runs(session, namespace, names)
            for name in names if catalog.hides_runs(namespace) else ():
                await session.try_load(PIPELINES, namespace, name=name)


def _selectors(pipelines: Collection[str]) -> list[str]:
    """For the jobs or the Runs of these Pipelines. For many, one listing of all is quicker."""
    return [PIPELINE_LABEL] if len(pipelines) > _ONE_BY_ONE else [f"{PIPELINE_LABEL}={name}" for name in pipelines]


async def _load_all(session: Session, kind: Resource, namespace: str, selectors: list[str]) -> bool:
    for labels in selectors:
        if not await session.try_load(kind, namespace, labels):
            return False
    return True


async def select(session: Session, job: str | None, selector: str | None) -> Key | Selection:
    """Reads what JOB or else the selector names into the catalog. A Key is one ScheduledJob."""
    if job is not None:
        kind, key = await find(session, job, SCHEDULED_JOBS, PIPELINES)
        if kind == PIPELINES:
            return await load_tasks(session, key)
        await load_siblings(session)
        return key
    if not (keys := await session.load(SCHEDULED_JOBS, session.namespace, selector or "")):
        where = f"namespace {session.namespace}"
        raise InputError(f"no ScheduledJob in {where} matches {shown(selector)}: see kubectl get sj --show-labels")
    return Selection(f"-l {selector}", in_dependency_order(session.catalog, keys))
