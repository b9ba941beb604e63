"""Loads what lies around the jobs that a session has read."""

from contextlib import suppress

from rondo.api.names import Key
from rondo.api.resources import (
    BACKFILLS,
    CONTINUOUS_JOBS,
    PIPELINES,
    POOLS,
    SCHEDULED_JOBS,
    Resource,
)
from rondo.client.cluster.fetch import fetch_upstreams
from rondo.client.cluster.finding import load_named
from rondo.client.cluster.session import Session
from rondo.client.explain.graph import reachable
from rondo.kube.errors import Forbidden


async def load_context(session: Session) -> None:
    """Adds what it takes to judge the waits of the jobs that have been read."""
    await fetch_upstreams(session.kube, session.catalog)
    keys = session.catalog.keys(SCHEDULED_JOBS)
    busy = (key for key in keys if (session.catalog.body(SCHEDULED_JOBS, key) or {}).get("status", {}).get("backfills"))
    for namespace in {session.namespace, *(key.namespace for key in busy)}:
        with suppress(Forbidden):
            await session.load(BACKFILLS, namespace)


async def load_pools(session: Session) -> None:
    """Adds the Pools of the jobs that have been read."""
    views = filter(None, map(session.catalog.scheduled, session.catalog.keys(SCHEDULED_JOBS)))
    for namespace in {view.key.namespace for view in views if view.job and view.job.spec.pool}:
        try:
            await session.load(POOLS, namespace)
        except Forbidden:
            session.catalog.hidden_pools.add(namespace)


async def load_owners(session: Session) -> None:
    """Adds the Pipelines of the jobs that have been read, which say where a suspension comes from."""
    for key in set(filter(None, map(session.catalog.pipeline_of, session.catalog.keys(SCHEDULED_JOBS)))):
        with suppress(Forbidden):
            if not session.catalog.body(PIPELINES, key):
                await load_named(session, key, [PIPELINES])


async def load_namesakes(session: Session, kind: Resource, key: Key) -> None:
    """Adds the jobs of the other kind, since a suggested command must spell out a name that both kinds bear."""
    with suppress(Forbidden):
        if kind == CONTINUOUS_JOBS:
            await load_named(session, key, [SCHEDULED_JOBS])
            return
    for namespace in {each.namespace for each in session.catalog.keys(SCHEDULED_JOBS)}:
        with suppress(Forbidden):
            await session.load(CONTINUOUS_JOBS, namespace)


async def load_dependents(session: Session, keys: list[Key]) -> None:
    """Adds every namespace in which a job may depend on these, however indirectly."""
    listed: set[str | None] = set()
    wanted: set[str | None] = {each.namespace for each in keys}
    while wanted:
        for namespace in wanted:
            try:
                await session.load(SCHEDULED_JOBS, namespace)
            except Forbidden:
                where = f"namespace {namespace}" if namespace else "other namespaces"
                session.tell(f"you may not list the jobs of {where}: dependents there are left out", "warning")
        listed |= wanted
        bodies = (session.catalog.body(SCHEDULED_JOBS, each) for each in reachable(keys, session.catalog.dependents))
        allowed = {each for body in bodies if body for each in body["spec"].get("allowDependentsFrom", ())}
        wanted = {None if each == "*" else each for each in allowed} - listed
