"""All that a reconciler may touch: the API, the cache, the clock. A simulation can stand in for each."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, NamedTuple, Protocol

from rondo.api.base import Json, ObjectMeta
from rondo.api.conditions import Event, Finding
from rondo.api.names import (
    MANAGED_LABEL,
    Key,
)
from rondo.api.reasons import Reason
from rondo.api.resources import (
    OWNER_LABELS,
    Resource,
    key_of,
)
from rondo.controllers.events import send_event
from rondo.controllers.observer import Observer
from rondo.controllers.refusals import StatusRefused, refusal_of
from rondo.kube.api import Api, Listing
from rondo.kube.errors import ApiError, Outdated

_NO_REFUSALS = (0, HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)


class Item(NamedTuple):
    """An object to reconcile."""

    resource: Resource
    key: Key


class Change(NamedTuple):
    resource: Resource
    key: Key
    body: Json | None  # None once it has gone
    owner: Item | None
    own: bool  # it is the reply to a write of ours
    before: Json | None = None  # of a Job or pod that someone else has changed, or of another kind that has gone


class Store(Protocol):
    """The cache. Its objects are trimmed, and never go back to an older version."""

    def get(self, resource: Resource, key: Key) -> Json | None: ...

    def version(self, resource: Resource, key: Key) -> int | None: ...

    def keys(self, resource: Resource) -> list[Key]: ...

    def child_keys(self, resource: Resource, owner: Item) -> list[Key]:
        """The objects for which `owner_of` gives `owner`."""

    def children(self, resource: Resource, owner: Item) -> list[Json]: ...

    def put(self, resource: Resource, body: Json, *, own: bool = False) -> None: ...

    def remove(self, resource: Resource, key: Key, version: int, *, own: bool = False) -> None:
        """Note that there was no such object at that resource version."""


async def _at_once(work: Callable[[], Any]) -> Any:
    return work()


@dataclass(frozen=True)
class Context:
    api: Api
    cache: Store
    now: Callable[[], float]
    defer: Callable[[], Awaitable[None]]
    """Let the due children of other jobs be created first. Call it before status writes, Events and clean-up."""
    observer: Observer
    dashboard_url: str = ""
    aside: Callable[[Callable[[], Any]], Awaitable[Any]] = _at_once
    """Runs a decision that may take seconds, without holding up the other passes or the Lease."""
    saves_lag: Callable[[], bool] = lambda: False
    """Whether a pass that saves an outcome has gone ahead of others for that."""

    def existing(self, resource: Resource, key: Key) -> Json | None:
        """The cached object, unless it is being deleted."""
        body = self.cache.get(resource, key)
        return None if body is None or "deletionTimestamp" in body["metadata"] else body

    async def refresh(self, resource: Resource, key: Key) -> Json | None:
        """Read one object live, through the cache."""
        # A listing says at which version the object was absent; a 404 does not.
        listing = await self.api.list(resource, key.namespace, fields=f"metadata.name={key.name}")
        self._absorb(resource, listing, [key])
        return self.cache.get(resource, key)

    async def refresh_children(self, resource: Resource, owner: Item) -> list[Json]:
        """List live, through the cache, the Jobs or pods that carry an owner's label."""
        labels = f"{MANAGED_LABEL}=true,{OWNER_LABELS[owner.resource]}={owner.key.name}"
        listing = await self.api.list(resource, owner.key.namespace, labels=labels)
        self._absorb(resource, listing, self.cache.child_keys(resource, owner))
        return self.cache.children(resource, owner)

    async def create(self, resource: Resource, body: Json) -> Json:
        """Create a child. It is in the cache at once, and does not wake its owner."""
        created = await self.api.create(resource, body)
        self.cache.put(resource, created, own=True)
        return created

    async def dry_run(self, resource: Resource, body: Json) -> Finding | None:
        """Quota is checked last, so a template that gets that far is valid."""
        try:
            await self.api.create(resource, body, dry_run=True)
        except ApiError as error:
            if (refusal := refusal_of(error)).reason != Reason.QUOTA_EXCEEDED:
                return refusal
        return None

    async def save_status(self, resource: Resource, metadata: ObjectMeta, status: Json) -> Json:
        """Write the status unless the object has changed. The reply is cached, so no later pass sees an older one."""
        key = Key(metadata.namespace, metadata.name)
        if (self.cache.version(resource, key) or 0) > int(metadata.resource_version):
            raise Outdated(HTTPStatus.CONFLICT, f"{resource.kind} {key} has changed since it was read")
        try:
            saved = await self.api.put_status(
                resource, key, metadata.resource_version, status, _as_applied(self.cache.get(resource, key))
            )
        except ApiError as error:
            if error.status in _NO_REFUSALS:
                raise
            raise StatusRefused(error.status, error.message) from error
        self.cache.put(resource, saved, own=True)
        return saved

    async def emit(self, resource: Resource, metadata: ObjectMeta, events: Iterable[Event]) -> None:
        """Send Events, after the status that they tell of is saved."""
        for event in events:
            await send_event(self.api, resource, metadata, event, self.now())

    def _absorb(self, resource: Resource, listing: Listing, expected: Iterable[Key]) -> None:
        for key in set(expected) - {key_of(item) for item in listing.items}:
            self.cache.remove(resource, key, int(listing.resource_version))
        for item in listing.items:
            self.cache.put(resource, item)


def _as_applied(cached: Json | None) -> Json:
    metadata: Json = cached["metadata"] if cached else {}
    applied = {name: metadata[name] for name in ("labels", "finalizers", "ownerReferences") if name in metadata}
    return applied | {"annotations": metadata.get("annotations", {}) | metadata.get("otherAnnotations", {})}
