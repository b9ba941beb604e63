"""Feeds the cache from kopf's watches. This is the only module that imports kopf, and the only one that goes round it.

Kopf opens and renews the watches. Nothing of kopf is patched: all that differs happens in
`Watches._intercept`, a middleware of the HTTP session that kopf is given, for three reasons.

- Listings. Kopf tells nobody when one is over, reports no deletion that it missed before a 410, and takes a millisecond
  for each object. So the middleware lists into the cache, and hands kopf an empty listing of the same version.
- Events. Kopf spends as long on one as a pass does, and a huge, deep or odd object would hold up the loop or end the
  watch. So the middleware puts each into the cache, and hands kopf a bookmark of the same version.
- Errors. Kopf's watcher dies of most. So each is turned into one after which kopf tries or lists again.
"""

import asyncio
import itertools
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from http import HTTPStatus
from typing import Any, cast

import aiohttp
import kopf
import orjson

from rondo.api.base import Json
from rondo.api.names import GROUP, MANAGED_LABEL, Key
from rondo.api.resources import (
    BACKFILLS,
    CALENDARS,
    CONTINUOUS_JOBS,
    JOBS,
    NOTIFIERS,
    PIPELINES,
    PODS,
    POOLS,
    SCHEDULED_JOBS,
    Resource,
    key_of,
)
from rondo.controllers.context import Item, owner_of
from rondo.kube.client import Kube, path_of
from rondo.kube.errors import ApiError
from rondo.kube.nesting import parse
from rondo.kube.streams import whole_lines
from rondo.runtime.cache import Cache
from rondo.runtime.watch_health import Scope, WatchHealth

logger = logging.getLogger(__name__)

WATCHED = (SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS, NOTIFIERS, POOLS, PIPELINES, CALENDARS, JOBS, PODS)

_LABELS = dict.fromkeys((JOBS, PODS), f"{MANAGED_LABEL}=true")
# Every watch is renewed this often, so one that has silently died is replaced within a known time.
_WATCH_SECONDS = 50
_WATCH_GRACE_SECONDS = 10
_BLIND_SECONDS = 30
_CHECK_SECONDS = 1
_RELIST_SECONDS = 0.5
# Parsed, a page takes ten times its size, and the process keeps that memory.
_PAGE_SIZE = 100
# Kopf lists again after a 410, and its watcher dies of any other error that comes as an event.
_LIST_AGAIN = orjson.dumps({"type": "ERROR", "object": {"code": HTTPStatus.GONE}}, option=orjson.OPT_APPEND_NEWLINE)
_SHORTEST_WATCH_SECONDS = 1


class Blind(Exception):
    """A kind cannot be watched, so another replica should lead."""


class Watches:
    def __init__(self, kube: Kube, cache: Cache, namespaces: Sequence[str], doubt: Callable[[Item], None]) -> None:
        self._doubt = doubt
        self._watchers: set[asyncio.Task[Any]] = set()
        self._kube = kube
        self._cache = cache
        self._namespaces = namespaces
        scopes: Sequence[str | None] = namespaces or [None]
        self._scopes = {path_of(resource, scope): (resource, scope) for resource in WATCHED for scope in scopes}
        self.health = WatchHealth(self._scopes.values())

    async def run(self) -> None:
        """Kopf takes over SIGINT and SIGTERM, and this returns on either. Raises Blind rather than see nothing."""
        running = asyncio.create_task(self._run_kopf(), name="kopf")
        try:
            while not running.done():
                self._check()
                await asyncio.wait([running], timeout=_CHECK_SECONDS)
            running.result()
        finally:
            running.cancel()

    def _check(self) -> None:
        for watcher in self._watchers:
            # One that is cancelled belongs to a kopf that is stopping.
            if watcher.done() and not watcher.cancelled():
                raise Blind(f"the {watcher.get_name()} has ended: {watcher.exception()!r}")
        seconds, watch = self.health.blindness()
        if seconds > _BLIND_SECONDS:
            raise Blind(f"the watch of {watch} has been down for {seconds:.0f} s")

    async def _run_kopf(self) -> None:
        registry = kopf.OperatorRegistry()

        @kopf.on.login(registry=registry)
        async def login(**_: Any) -> kopf.AiohttpSession:
            connection = self._kube.connection
            return kopf.AiohttpSession(server=connection.server, aiohttp_session=connection.session(self._intercept))

        async def never_called(**_: Any) -> None:
            """Kopf watches only what has a handler. Those of other decorators write annotations or finalizers."""

        for resource in WATCHED:
            kopf.on.event(*_selector(resource), id=resource.plural, registry=registry)(never_called)
        await kopf.operator(
            registry=registry,
            settings=_settings(),
            standalone=True,
            identity=cast(Any, "rondo"),  # unused without peering, and the default costs reverse DNS look-ups
            clusterwide=not self._namespaces,
            namespaces=self._namespaces,
        )

    def _on_event(self, resource: Resource, type_: str, body: Json) -> None:
        if type_ == "DELETED":
            self._cache.remove(resource, key_of(body), int(body["metadata"]["resourceVersion"]))
        elif type_ != "BOOKMARK":
            self._take(resource, body)

    def _take(self, resource: Resource, body: Json) -> None:
        """An object that the cache cannot take must not end a listing. Its pass will meet the failure, and show it."""
        try:
            self._cache.put(resource, body)
        except Exception:
            logger.exception("cannot take in an object", extra={"kind": resource.kind, "object": str(key_of(body))})
            if item := owner_of(resource, body) if resource in _LABELS else Item(resource, key_of(body)):
                self._doubt(item)

    async def _intercept(
        self, request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        scope = next((scope for path, scope in self._scopes.items() if request.url.path.endswith(path)), None)
        if scope is None:
            return _retried(await handler(request))  # discovery
        self._note_watcher()
        self.health.asking(scope)
        is_watch = "watch" in request.url.query
        if not is_watch:
            version = await self._list(scope)
            # No object has this name, and a selector on the name makes it a look-up instead of a scan.
            nothing = {"resourceVersion": version, "resourceVersionMatch": "Exact", "fieldSelector": "metadata.name=-"}
            request.url = request.url.with_path(
                request.url.path.removesuffix(path_of(*scope)) + path_of(scope[0], scope[1] or "default")
            ).with_query(nothing)
        response = await handler(request)
        if response.status == HTTPStatus.FORBIDDEN:
            self.health.refused(scope)
        return await self._events(scope, response) if is_watch else _retried(response)

    async def _events(self, scope: Scope, response: aiohttp.ClientResponse) -> aiohttp.ClientResponse:
        take = partial(self._on_event, scope[0])
        if response.status == HTTPStatus.OK:
            self.health.watching(scope)
            response.content = cast(aiohttp.StreamReader, TakenEvents(response.content, take))
        elif not _kopf_retries(response.status):
            # Asking again from the same resource version might never succeed.
            logger.warning("the watch of %s got HTTP %d, and is started afresh", scope[0].plural, response.status)
            response.close()
            await asyncio.sleep(_RELIST_SECONDS)
            response.status = HTTPStatus.OK
            response.content = cast(aiohttp.StreamReader, NoEvents(response.content, take))
        return response

    def _note_watcher(self) -> None:
        """Kopf makes these requests in its watcher tasks, and may never return after one of them has died."""
        if task := asyncio.current_task():
            self._watchers.add(task)

    async def _list(self, scope: Scope) -> str:
        resource, namespace = scope
        present: set[Key] = set()
        try:
            async for page in self._kube.pages(resource, namespace, _LABELS.get(resource, ""), size=_PAGE_SIZE):
                self.health.listing(scope)
                for body in page.items:
                    self._take(resource, body)
                    present.add(key_of(body))
                page.items.clear()  # or each kind would hold a page while it waits for its next
        except ApiError as error:
            if error.status == HTTPStatus.FORBIDDEN:
                self.health.refused(scope)
            raise aiohttp.ClientConnectionError(f"cannot list {resource.plural}: {error}") from error
        self._cache.listed(resource, namespace, present, int(page.resource_version))
        self.health.heard(scope)
        return page.resource_version


class TakenEvents:
    """Stands in for the `content` of a watch's response, which kopf reads with `iter_chunked`."""

    def __init__(self, content: aiohttp.StreamReader, take: Callable[[str, Json], None]) -> None:
        self._take = take
        self._content = content

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        began, is_empty = time.monotonic(), True
        async for line in whole_lines(self._content.iter_chunked(size)):
            is_empty = False
            try:
                for_kopf = self._taken(line)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                logger.warning("a watch sent what is no event, and is started afresh: %r", error)
                for_kopf = _LIST_AGAIN
            yield for_kopf
        if is_empty and time.monotonic() < began + _SHORTEST_WATCH_SECONDS:
            # Kopf would ask again at once, and might get nothing for ever.
            yield _LIST_AGAIN

    def _taken(self, line: bytes) -> bytes:
        event = parse(line)
        body = event["object"]
        if event["type"] == "ERROR":
            if body.get("code") != HTTPStatus.GONE:
                logger.warning("a watch failed, and is started afresh: %s", body.get("message"))
            return _LIST_AGAIN
        place = {"metadata": {"resourceVersion": body["metadata"]["resourceVersion"]}}
        self._take(event["type"], body)
        return orjson.dumps({"type": "BOOKMARK", "object": place}, option=orjson.OPT_APPEND_NEWLINE)


class NoEvents(TakenEvents):
    """Stands in for the `content` of a watch that was refused, and makes kopf list again."""

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        yield _LIST_AGAIN


def _kopf_retries(status: int) -> bool:
    """Of any other status its watcher dies, or it takes a kind for one that is not served and never watches it."""
    return status in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS) or status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _retried(response: aiohttp.ClientResponse) -> aiohttp.ClientResponse:
    if response.ok or _kopf_retries(response.status):
        return response
    response.close()
    raise aiohttp.ClientConnectionError(f"HTTP {response.status}")


def _selector(resource: Resource) -> tuple[str, str, str]:
    group, _, version = resource.api_version.rpartition("/")
    return group, version, resource.plural


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True  # so that Roles suffice
    settings.posting.enabled = False
    settings.persistence.finalizer = f"{GROUP}/unused"  # or kopf would strip other kopf operators' finalizers
    settings.queueing.exit_timeout = 0.1
    settings.networking.connect_timeout = _WATCH_GRACE_SECONDS
    settings.networking.error_backoffs = _Backoffs()
    settings.watching.reconnect_backoff = _RELIST_SECONDS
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
