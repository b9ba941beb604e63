"""Reads what `rondo list` is about. In a large cluster, it leaves out early what would get no line."""

import asyncio
import gc
import time

from rondo.api.base import Json
from rondo.api.resources import RUNS, SCHEDULED_JOBS, Resource, key_of
from rondo.client.catalog import KINDS, OTHER_KINDS
from rondo.client.cluster.fetch import by_name, fetch_signs_of_life
from rondo.client.cluster.finding import BOTH_KINDS
from rondo.client.cluster.operator_release import require_current_operator
from rondo.client.cluster.session import Session
from rondo.client.explain.health.calm import is_at_rest, is_row_over
from rondo.client.leaders import fetch_leaders, leaderless_since
from rondo.kube.errors import Forbidden

# Looking up one Run takes about as long as listing this many from the API server's cache.
_RUNS_FOR_A_LOOK_UP = 20


async def load_listing(session: Session, namespace: str | None, selector: str | None, only_trouble: bool) -> None:
    """Reads every kind that the user may list, and the signs of life. Without the jobs there is no list."""
    catalog, left_out = session.catalog, 0

    async def load(kind: Resource) -> None:
        nonlocal left_out
        try:
            bodies = None if selector is not None else await _many(session, kind, namespace)
            if bodies is None:
                await session.load(kind, namespace, selector)
                return
        except Forbidden:
            if kind in BOTH_KINDS:
                raise
            catalog.refusals.add((kind, namespace))
            return
        if kind == SCHEDULED_JOBS:
            require_current_operator(bodies)
            if only_trouble:
                leaders = await fetch_leaders(session.kube, time.time())
                restless = [
                    body
                    for body in bodies
                    if leaderless_since(leaders, key_of(body).namespace) or not is_at_rest(body, time.time())
                ]
                bodies, left_out = restless, len(bodies) - len(restless)
        catalog.replace(kind, namespace, bodies)

    gc.disable()  # JSON has no cycles, and looking for them would take longer than parsing it
    try:
        failures = await asyncio.gather(*map(load, (*KINDS, *OTHER_KINDS)), return_exceptions=True)
    finally:
        gc.enable()
    # The first in the order of the kinds, so that the same one is told each time.
    if failure := next(filter(None, failures), None):
        raise failure
    await fetch_signs_of_life(session.kube, catalog, namespace is None, left_out)


async def _many(session: Session, kind: Resource, namespace: str | None) -> list[Json] | None:
    """None if an ordinary listing is to be made. The Runs that are over are left out, since they get no line."""
    kube = session.kube
    if kind == RUNS:
        if (table := await kube.large_list(kind, namespace, as_table=True)) is None:
            return None
        columns = [each["name"] for each in table["columnDefinitions"]]
        rows = [(row["object"], dict(zip(columns, row["cells"], strict=True))) for row in table["rows"] or ()]
        wanted = [key_of(body) for body, cells in rows if not is_row_over(body["metadata"], cells)]
        if len(wanted) * _RUNS_FOR_A_LOOK_UP <= len(rows):
            return await by_name(kube, kind, wanted)
    reply = await kube.large_list(kind, namespace) if kind in (SCHEDULED_JOBS, RUNS) else None
    return reply["items"] if reply else None
