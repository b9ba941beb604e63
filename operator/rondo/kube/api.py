"""What reconcilers need of the Kubernetes API. This module does not import the client."""

from enum import StrEnum
from typing import NamedTuple, Protocol

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import Resource
from rondo.kube.errors import ApiError


class Listing(NamedTuple):
    items: list[Json]
    resource_version: str


class EventType(StrEnum):
    LISTED = "LISTED"  # all that there is
    CHANGED = "CHANGED"
    DELETED = "DELETED"
    LOST = "LOST"  # the connection, until the next listing


class WatchEvent(NamedTuple):
    """One step of `rondo.kube.streams.watch`."""

    type: EventType
    items: list[Json]
    error: ApiError | None = None


class Api(Protocol):
    async def get(self, resource: Resource, key: Key) -> Json | None: ...

    async def list(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> Listing:
        """A consistent listing, of all namespaces if `namespace` is None."""

    async def create(self, resource: Resource, body: Json, *, dry_run: bool = False) -> Json:
        """Create an object, refusing unknown fields."""

    async def put_status(
        self, resource: Resource, key: Key, resource_version: str, status: Json, metadata: Json
    ) -> Json:
        """`metadata` has the labels, annotations, finalizers and owners that the object has at that version.

        The API server keeps them in any case, but forgets who has applied those that a request leaves out. A later
        server-side apply could then never remove them.
        """

    async def patch(self, resource: Resource, key: Key, patch: Json) -> Json:
        """Apply a JSON merge patch. A resourceVersion or a UID in its metadata is a precondition."""

    async def delete(self, resource: Resource, key: Key, uid: str, *, foreground: bool = False) -> None:
        """Delete the object of that UID, gracefully and with its dependents. It is no error if it has gone."""
