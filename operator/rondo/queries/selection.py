"""Several ScheduledJobs that one command is about: a Pipeline's tasks, or those that a label selector finds."""

from collections.abc import Iterable
from typing import NamedTuple
from zoneinfo import ZoneInfo

from rondo.api.names import PIPELINE_LABEL, Key
from rondo.api.pipeline import Pipeline
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS, Resource, key_of
from rondo.errors import InputError, shown
from rondo.queries.catalog import Catalog
from rondo.queries.graph import in_dependency_order
from rondo.queries.instances import Instances
from rondo.queries.session import Session
from rondo.schedule.zones import clock_for


class Selection(NamedTuple):
    name: str
    """For messages."""
    jobs: list[Key]  # upstream first
    pipeline: Key | None = None


def tasks_of(catalog: Catalog, key: Key) -> Selection:
    """The jobs of a Pipeline in the catalog."""
    return Selection(f"pipeline/{key.name}", in_dependency_order(catalog, catalog.tasks(key)), key)


def pipeline_in(catalog: Catalog, key: Key) -> Pipeline:
    if catalog.body(PIPELINES, key) is None:
        raise InputError(f"there is no Pipeline {key}")
    if not isinstance(subject := catalog.subject(PIPELINES, key), Pipeline):
        raise InputError(f"pipeline/{key.name} is damaged: see kubectl get rp/{key.name} -n {key.namespace} -o yaml")
    return subject


def readable(catalog: Catalog, keys: Iterable[Key], now: float) -> list[Instances]:
    """Leaves out the jobs that have no instances to show."""
    return [Instances(catalog, key, now) for key in keys if (view := catalog.scheduled(key)) and view.record]


def common_zone(catalog: Catalog, keys: Iterable[Key]) -> ZoneInfo:
    """UTC, unless the jobs share another."""
    zones = {view.zone for key in keys if (view := catalog.scheduled(key))}
    return zones.pop() if len(zones) == 1 else clock_for("UTC").zone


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
        kind, key = await session.find(job, SCHEDULED_JOBS, PIPELINES)
        return await load_tasks(session, key) if kind == PIPELINES else key
    if not (keys := await load_matching(session, SCHEDULED_JOBS, selector or "")):
        where = f"namespace {session.namespace}"
        raise InputError(f"no ScheduledJob in {where} matches {shown(selector)}: see kubectl get sj --show-labels")
    return Selection(f"-l {selector}", in_dependency_order(session.catalog, keys))
