"""Reads the jobs that a command is about: one, a Pipeline's tasks, or those that a label selector finds."""

from rondo.api.names import PIPELINE_LABEL, Key
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS, Resource, key_of
from rondo.client.cluster.finding import find
from rondo.client.cluster.session import Session
from rondo.client.explain.graph import in_dependency_order
from rondo.client.explain.selection import Selection, tasks_of
from rondo.errors import InputError, shown


async def load_tasks(session: Session, key: Key) -> Selection:
    """For a Pipeline that the session has found."""
    fresh = await session.read(SCHEDULED_JOBS, key.namespace, f"{PIPELINE_LABEL}={key.name}")
    for gone in set(session.catalog.tasks(key)) - set(map(key_of, fresh)):
        session.catalog.remove(SCHEDULED_JOBS, gone)
    for body in fresh:
        session.catalog.put(SCHEDULED_JOBS, body)
    return tasks_of(session.catalog, key)


async def load_matching(session: Session, kind: Resource, selector: str, everywhere: bool = False) -> list[Key]:
    """The API server reads the selector. An empty one, as from an unset variable, must not stand for everything."""
    if not selector.strip():
        raise InputError("the selector is empty: write it like -l team=sales")
    bodies = await session.read(kind, None if everywhere else session.namespace, selector)
    for body in bodies:
        session.catalog.put(kind, body)
    return list(map(key_of, bodies))


async def select(session: Session, job: str | None, selector: str | None) -> Key | Selection:
    """Reads what JOB or else the selector names into the catalog. A Key is one ScheduledJob."""
    if job is not None:
        kind, key = await find(session, job, SCHEDULED_JOBS, PIPELINES)
        return await load_tasks(session, key) if kind == PIPELINES else key
    if not (keys := await load_matching(session, SCHEDULED_JOBS, selector or "")):
        where = f"namespace {session.namespace}"
        raise InputError(f"no ScheduledJob in {where} matches {shown(selector)}: see kubectl get sj --show-labels")
    return Selection(f"-l {selector}", in_dependency_order(session.catalog, keys))
