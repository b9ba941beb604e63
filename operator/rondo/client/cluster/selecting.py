"""Reads the jobs that a command is about: one, a Pipeline's tasks, or those that a label selector finds."""

from rondo.api.names import PIPELINE_LABEL, Key
from rondo.api.resources import PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.client.catalog import KINDS, OTHER_KINDS
from rondo.client.cluster.finding import BOTH_KINDS, find
from rondo.client.cluster.session import Session
from rondo.client.explain.graph import in_dependency_order
from rondo.client.explain.selection import Selection, tasks_of
from rondo.errors import InputError, shown


async def load_tasks(session: Session, key: Key) -> Selection:
    """For a Pipeline that the session has found."""
    fresh = await session.load(SCHEDULED_JOBS, key.namespace, f"{PIPELINE_LABEL}={key.name}")
    for gone in set(session.catalog.tasks(key)) - set(fresh):
        session.catalog.remove(SCHEDULED_JOBS, gone)
    await session.try_load(RUNS, key.namespace, f"{PIPELINE_LABEL}={key.name}")
    return tasks_of(session.catalog, key)


async def load_listing(session: Session, namespace: str | None, selector: str | None) -> None:
    """Reads every kind that the user may list. Without the jobs there is no list."""
    for kind in (*KINDS, *OTHER_KINDS):
        await (session.load if kind in BOTH_KINDS else session.try_load)(kind, namespace, selector)


async def select(session: Session, job: str | None, selector: str | None) -> Key | Selection:
    """Reads what JOB or else the selector names into the catalog. A Key is one ScheduledJob."""
    if job is not None:
        kind, key = await find(session, job, SCHEDULED_JOBS, PIPELINES)
        return await load_tasks(session, key) if kind == PIPELINES else key
    if not (keys := await session.load(SCHEDULED_JOBS, session.namespace, selector or "")):
        where = f"namespace {session.namespace}"
        raise InputError(f"no ScheduledJob in {where} matches {shown(selector)}: see kubectl get sj --show-labels")
    return Selection(f"-l {selector}", in_dependency_order(session.catalog, keys))
