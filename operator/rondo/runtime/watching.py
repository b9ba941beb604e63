"""Feeds the cache from kopf's watches.

Kopf tells nobody when a listing is over, reports no deletion that it missed before a 410, and takes a millisecond for
each listed object. So whenever it sets out to list, the middleware of its HTTP session does the listing, straight into
the cache, and hands kopf an empty one of the same resource version: kopf then watches from exactly there.
"""

import itertools
import logging
from collections.abc import Sequence
from functools import partial
from http import HTTPStatus
from typing import Any, cast

import aiohttp
import kopf

from rondo.api.names import GROUP, MANAGED_LABEL, Key
from rondo.api.resources import BACKFILLS, CONTINUOUS_JOBS, JOBS, PODS, SCHEDULED_JOBS, Resource, key_of
from rondo.kube.client import Kube, path_of
from rondo.kube.errors import ApiError
from rondo.runtime.cache import Cache
from rondo.runtime.sealing import SealedEvents, unseal
from rondo.runtime.watch_health import Scope, WatchHealth

logger = logging.getLogger(__name__)

WATCHED = (SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS, JOBS, PODS)

_LABELS = dict.fromkeys((JOBS, PODS), f"{MANAGED_LABEL}=true")
# Every watch is renewed this often, so one that has silently died is replaced within a known time.
_WATCH_SECONDS = 50
_WATCH_GRACE_SECONDS = 10


class Watches:
    def __init__(self, kube: Kube, cache: Cache, namespaces: Sequence[str]) -> None:
        self._kube = kube
        self._cache = cache
        self._namespaces = namespaces
        scopes: Sequence[str | None] = namespaces or [None]
        self._scopes = {path_of(resource, scope): (resource, scope) for resource in WATCHED for scope in scopes}
        self.health = WatchHealth(self._scopes.values())

    async def run(self) -> None:
        """Kopf takes over SIGINT and SIGTERM, and returns on either."""
        registry = kopf.OperatorRegistry()

        @kopf.on.login(registry=registry)
        async def login(**_: Any) -> kopf.AiohttpSession:
            connection = self._kube.connection
            return kopf.AiohttpSession(server=connection.server, aiohttp_session=connection.session(self._intercept))

        for resource in WATCHED:
            self._register(registry, resource)
        await kopf.operator(
            registry=registry,
            settings=_settings(),
            standalone=True,
            identity=cast(Any, "rondo"),  # unused without peering, and the default costs reverse DNS look-ups
            clusterwide=not self._namespaces,
            namespaces=self._namespaces,
        )

    def _register(self, registry: kopf.OperatorRegistry, resource: Resource) -> None:
        # Only on.event: the other decorators write annotations or finalizers, or start in quadratic time.
        @kopf.on.event(*_selector(resource), id=resource.plural, registry=registry)
        async def on_event(event: kopf.RawEvent, **_: Any) -> None:
            body = unseal(event["object"])
            if event["type"] == "DELETED":
                self._cache.remove(resource, key_of(body), int(body["metadata"]["resourceVersion"]))
            else:
                self._cache.put(resource, body)

    async def _intercept(
        self, request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        scope = next((scope for path, scope in self._scopes.items() if request.url.path.endswith(path)), None)
        if scope and "watch" not in request.url.query:
            version = await self._list(scope)
            # No object has this name, and a selector on the name makes it a look-up instead of a scan.
            nothing = {"resourceVersion": version, "resourceVersionMatch": "Exact", "fieldSelector": "metadata.name=-"}
            request.url = request.url.with_path(
                request.url.path.removesuffix(path_of(*scope)) + path_of(scope[0], scope[1] or "default")
            ).with_query(nothing)
        response = await handler(request)
        if scope and response.ok:
            self.health.heard(scope)
            if "watch" in request.url.query:
                is_news = partial(self._cache.is_news, scope[0])
                response.content = cast(aiohttp.StreamReader, SealedEvents(response.content, is_news))
        elif scope and response.status == HTTPStatus.FORBIDDEN:
            self.health.refused(scope)
        return response

    async def _list(self, scope: Scope) -> str:
        resource, namespace = scope
        present: set[Key] = set()
        try:
            async for page in self._kube.pages(resource, namespace, _LABELS.get(resource, "")):
                for body in page.items:
                    self._cache.put(resource, body)
                    present.add(key_of(body))
        except ApiError as error:
            if error.status == HTTPStatus.FORBIDDEN:
                self.health.refused(scope)
            raise aiohttp.ClientConnectionError(f"cannot list {resource.plural}: {error}") from error
        self._cache.listed(resource, namespace, present, int(page.resource_version))
        self.health.heard(scope)
        return page.resource_version


def _selector(resource: Resource) -> tuple[str, str, str]:
    group, _, version = resource.api_version.rpartition("/")
    return group, version, resource.plural


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True  # so that Roles suffice
    settings.posting.enabled = False
    settings.persistence.finalizer = f"{GROUP}/unused"  # or kopf would strip other kopf operators' finalizers
    settings.queueing.idle_timeout = 0.5
    settings.queueing.exit_timeout = 0.1
    settings.networking.connect_timeout = _WATCH_GRACE_SECONDS
    settings.networking.error_backoffs = _Backoffs()
    settings.watching.server_timeout = _WATCH_SECONDS
    settings.watching.client_timeout = _WATCH_SECONDS + _WATCH_GRACE_SECONDS
    settings.watching.connect_timeout = _WATCH_GRACE_SECONDS
    for resource, labels in _LABELS.items():
        settings.watching.label_selectors[_selector(resource)] = labels
    return settings


class _Backoffs:
    """Endless, and afresh for each request. The liveness probe decides when an outage has lasted too long."""

    def __iter__(self) -> "itertools.chain[float]":
        return itertools.chain((0.2, 0.5, 1, 1, 2, 2), itertools.repeat(3))
