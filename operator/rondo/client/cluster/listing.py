"""What `rondo list` reads and shows: every job and Pipeline, and whatever else needs a person."""

from rondo.api.resources import BACKFILLS, PIPELINES, Resource
from rondo.client.catalog import OTHER_KINDS, Catalog
from rondo.client.cluster.selecting import load_matching
from rondo.client.cluster.session import BOTH_KINDS, Session
from rondo.client.explain.health.summaries import Summary, summaries, summary
from rondo.kube.errors import Forbidden


async def load_listing(session: Session, namespace: str | None, selector: str | None) -> list[Resource]:
    """Returns the kinds that the user may not list. Without the jobs there is no list."""

    async def load(kind: Resource) -> None:
        if selector is None:
            await session.load(kind, namespace)
        else:
            await load_matching(session, kind, selector, everywhere=namespace is None)

    refused = []
    for kind in BOTH_KINDS:
        await load(kind)
    for kind in (BACKFILLS, *OTHER_KINDS):
        try:
            await load(kind)
        except Forbidden:
            refused.append(kind)
    return refused


def listing(catalog: Catalog, now: float, patience: float, is_named: bool = False) -> list[Summary]:
    """By name, so that a Pipeline comes before its tasks. What is neither, nor a Backfill, comes last."""
    others = [summary(catalog, kind, key, now, patience) for kind in OTHER_KINDS for key in catalog.keys(kind)]
    pipelines = (each for each in others if each.kind == PIPELINES.kind)
    lines = sorted((*pipelines, *summaries(catalog, now, patience=patience)), key=lambda each: each.key)
    return [*lines, *(each for each in others if (each.trouble or is_named) and each.kind != PIPELINES.kind)]
