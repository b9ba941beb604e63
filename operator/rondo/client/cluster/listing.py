"""What `rondo list` reads."""

from rondo.api.resources import BACKFILLS, Resource
from rondo.client.catalog import OTHER_KINDS
from rondo.client.cluster.finding import BOTH_KINDS
from rondo.client.cluster.selecting import load_matching
from rondo.client.cluster.session import Session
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
