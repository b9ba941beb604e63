"""Which folders are a namespace's. One that is created again may be another team's, so each UID has its own home."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import NAMESPACES, Resource, created_at, key_of
from rondo.archive import layout
from rondo.archive.store import ArchiveStore, StoreError
from rondo.kube.errors import ApiError

if TYPE_CHECKING:
    from rondo.kube.client import Kube


async def present_home(kube: "Kube", namespace: str) -> list[str]:
    """All that a right in today's namespace opens. Empty if there is no such namespace."""
    body = await kube.get(NAMESPACES, Key("", namespace))
    return [layout.home(body)] if body else []


async def readable_homes(store: ArchiveStore, kube: "Kube", namespace: str) -> list[str]:
    """For someone with a key of their own: those of every namespace that has borne the name."""
    try:
        return (await store.children(layout.namespace_folder(namespace)))[0]
    except StoreError:
        # A team's key may open only its own home.
        with suppress(ApiError):
            for home in await present_home(kube, namespace):
                await store.children(home)
                return [home]
        raise


class _Tenancy(NamedTuple):
    home: str
    began: int
    known_until: int


class Homes:
    """Finds the home of a watched object, although its namespace may have been replaced before the event is read."""

    def __init__(self, kube: "Kube") -> None:
        self._kube = kube
        self._tenancies: dict[str, _Tenancy] = {}

    async def of(self, kind: Resource, body: Json) -> str | None:
        """None if its namespace went before it was ever seen. Raises ApiError."""
        (namespace, name), created = key_of(body), created_at(body)
        tenancy = self._tenancies.get(namespace)
        if tenancy and tenancy.began <= created <= tenancy.known_until:
            return tenancy.home
        if present := await self._kube.get(NAMESPACES, Key("", namespace)):
            home, began = layout.home(present), created_at(present)
            if began <= created:
                self._tenancies[namespace] = _Tenancy(home, began, created)
                return home
            # The clocks of two API servers may differ, and an object may outlast a namespace that was removed by force.
            namesakes = await self._kube.list(kind, namespace, fields=f"metadata.name={name}")
            if any(each["metadata"]["uid"] == body["metadata"]["uid"] for each in namesakes.items):
                return home
        return tenancy.home if tenancy and tenancy.began <= created else None
