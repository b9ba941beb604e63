"""Takes one kind's listings and events into the cache, whether kopf or Rondo's own loop has brought them."""

import asyncio
import logging
from collections.abc import Callable
from http import HTTPStatus

from rondo.api.base import Json
from rondo.api.names import MANAGED_LABEL, Key
from rondo.api.resources import JOBS, PODS, key_of
from rondo.controllers.context import Item
from rondo.controllers.owners import owner_of
from rondo.kube.client import Page
from rondo.kube.errors import ApiError, BrokenWatch
from rondo.runtime.cache import Cache
from rondo.runtime.watch_health import Scope, WatchHealth

logger = logging.getLogger(__name__)


class Intake:
    def __init__(self, scope: Scope, cache: Cache, health: WatchHealth, doubt: Callable[[Item], None]) -> None:
        self.scope = scope
        self.resource, self.namespace = scope
        self.health = health
        self.labels = f"{MANAGED_LABEL}=true" if self.resource in (JOBS, PODS) else ""
        self.cache = cache
        self.has_listed = asyncio.Event()
        self._doubt = doubt
        self._present: set[Key] = set()
        self._received = 0
        self._unhandled: set[int] = set()

    @property
    def position(self) -> int:
        """The version up to which the cache has every change. Kopf keeps only each object's own in order."""
        return min(self._unhandled) - 1 if self._unhandled else self._received

    def reached(self, version: str) -> None:
        self._received = max(self._received, int(version))

    def received(self, type_: str, body: Json) -> bool:
        """Whether kopf is to get the event. `handled` follows then, unless it is a bookmark.

        Most events only repeat the reply to a write of Rondo's own, and kopf takes long over each.
        """
        self.reached(version := body["metadata"]["resourceVersion"])
        if type_ == "BOOKMARK":
            return True
        if type_ != "DELETED" and self.cache.version(self.resource, key_of(body)) == int(version):
            return False
        self._unhandled.add(int(version))
        return True

    def handled(self, version: str) -> None:
        self._unhandled.discard(int(version))

    def put(self, body: Json) -> None:
        """An object that the cache cannot take must not end a listing. Its pass will meet the failure, and show it."""
        resource, key = self.resource, key_of(body)
        try:
            self.cache.put(resource, body)
        except Exception:
            logger.exception("cannot take in an object", extra={"kind": resource.kind, "object": str(key)})
            if item := owner_of(resource, body) if resource in (JOBS, PODS) else Item(resource, key):
                self._doubt(item)

    def remove(self, body: Json) -> None:
        self.cache.remove(self.resource, key_of(body), int(body["metadata"]["resourceVersion"]))

    def page_taken(self, page: Page) -> None:
        """Call it once each of its objects has been put."""
        self.health.listing(self.scope)
        if page.is_first:
            self._present.clear()
        self._present.update(map(key_of, page.items))
        if not page.next_token:
            self.cache.listed(self.resource, self.namespace, self._present, int(page.resource_version))
            self._present.clear()
            self._received = int(page.resource_version)
            self._unhandled.clear()
            self.has_listed.set()
            self.health.heard(self.scope)

    def failed(self, error: ApiError) -> None:
        if isinstance(error, BrokenWatch) and error.status != HTTPStatus.GONE:
            self.health.broken(self.scope)
        self.health.asking(self.scope)
        if error.status == HTTPStatus.FORBIDDEN:
            self.health.refused(self.scope)
        elif error.status != HTTPStatus.GONE:
            logger.warning("cannot watch %s, and will try again: %s", self.resource.plural, error.report)
