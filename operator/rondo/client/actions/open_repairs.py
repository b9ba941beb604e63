"""The Backfills that one `rerun` or `backfill` has created, to pause or stop them as one."""

import re
from contextlib import suppress

from rondo.api.backfill import Backfill
from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS
from rondo.client.actions.progress import ENDED
from rondo.client.actions.repairs import REPAIR_LABEL
from rondo.client.cluster.fetch import fetch_upstreams
from rondo.client.cluster.session import Session
from rondo.client.explain.graph import in_dependency_order
from rondo.errors import InputError, shown
from rondo.kube.errors import Forbidden

REPAIR_PREFIX = "repair/"


async def find_repair(session: Session, text: str) -> list[Backfill]:
    """Those that have not ended, downstream first. A repair may reach into other namespaces."""
    repair_id, catalog = text.removeprefix(REPAIR_PREFIX), session.catalog
    look = f"see kubectl get backfills -L {REPAIR_LABEL}"
    if not re.fullmatch("[a-z0-9]{1,63}", repair_id):
        raise InputError(f"{shown(repair_id)} is not a repair ID: {look}")
    labels = f"{REPAIR_LABEL}={repair_id}"
    bodies = (await session.kube.list(BACKFILLS, session.namespace, labels)).items
    if not bodies:
        raise InputError(f"namespace {session.namespace} has no Backfill of {text}: {look}")
    with suppress(Forbidden):
        bodies = (await session.kube.list(BACKFILLS, None, labels)).items
    for body in bodies:
        catalog.put(BACKFILLS, body)
    unended = [each for each in map(Backfill.model_validate, bodies) if each.status.phase not in ENDED]
    if not unended:
        raise InputError(f"every Backfill of {text} has already ended")
    for namespace in {each.metadata.namespace for each in unended}:
        await session.try_load(SCHEDULED_JOBS, namespace)
    await fetch_upstreams(session.kube, catalog)
    order = in_dependency_order(catalog, set(map(_job_of, unended)))
    return sorted(unended, key=lambda each: -order.index(_job_of(each)))


async def stop_backfill(session: Session, backfill: Backfill) -> None:
    """Its running Jobs finish. The instances that it has not started get their earlier outcomes back, which is why a
    dependent's Backfill must go first: it would start on them."""
    await session.kube.delete(BACKFILLS, backfill.metadata.key, backfill.metadata.uid)


def _job_of(backfill: Backfill) -> Key:
    return Key(backfill.metadata.namespace, backfill.spec.scheduled_job)
