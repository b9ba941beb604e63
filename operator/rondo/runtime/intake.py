"""Takes one kind's listings and events into the cache, whether kopf or Rondo's own loop has brought them."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from rondo.api.base import Json
from rondo.api.names import Key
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
        self._cache = cache
        self._doubt = doubt
        self._present: set[Key] = set()

    def put(self, body: Json) -> None:
        """An object that the cache cannot take must not end a listing. Its pass will meet the failure, and show it."""
        resource, key = self.resource, key_of(body)
        try:
            self._cache.put(resource, body)
        except Exception:
            logger.exception("cannot take in an object", extra={"kind": resource.kind, "object": str(key)})
            if item := owner_of(resource, body) if resource in (JOBS, PODS) else Item(resource, key):
                self._doubt(item)

    def remove(self, body: Json) -> None:
        self._cache.remove(self.resource, key_of(body), int(body["metadata"]["resourceVersion"]))

    def page_taken(self, page: Page) -> None:
        """Call it once each of its objects has been put."""
        self.health.listing(self.scope)
        if page.is_first:
            self._present.clear()
        self._present.update(map(key_of, page.items))
        if not page.next_token:
            self._cache.listed(self.resource, self.namespace, self._present, int(page.resource_version))
            self._present.clear()
            self.health.heard(self.scope)

    def failed(self, error: ApiError) -> None:
        if isinstance(error, BrokenWatch) and error.status != HTTPStatus.GONE:
            self.health.broken(self.scope)
        self.health.asking(self.scope)
        if error.status == HTTPStatus.FORBIDDEN:
            self.health.refused(self.scope)
        elif error.status != HTTPStatus.GONE:
            logger.warning("cannot watch %s, and will try again: %s", self.resource.plural, error.report)
