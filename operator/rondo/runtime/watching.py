"""Feeds the cache: Rondo's own kinds through kopf's handlers, and Jobs and pods through `kube.streams`.

This is the only module that imports kopf.
"""

import asyncio
import itertools
import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import kopf
from kopf._core.reactor.inventory import ResourceMemories, ResourceMemory

from rondo.api.base import Json
from rondo.api.names import GROUP
from rondo.api.resources import JOBS, OWN_KINDS, PODS
from rondo.controllers.context import Item
from rondo.kube.api import EventType, WatchEvent
from rondo.kube.client import Kube, Page, path_of
from rondo.kube.errors import ApiError
from rondo.kube.streams import GRACE_SECONDS, PAGE_GROWTH, WATCH_SECONDS, WatchBookmark, WatchState, list_and_watch
from rondo.runtime.cache import Cache
from rondo.runtime.catching_up import catch_up
from rondo.runtime.intake import Intake
from rondo.runtime.kopf_requests import Onlooker, SharedResponse, look_on
from rondo.runtime.watch_health import WatchHealth

WATCHED = (*OWN_KINDS, JOBS, PODS)

_BLIND_SECONDS = 30
_CHECK_SECONDS = 1
_RELIST_SECONDS = 0.5
# Parsed, a page takes ten times its size, and the process keeps that memory.
_PAGE_SIZE = 100


class Blind(Exception):
    """A kind cannot be watched, so another replica should lead."""


class Watches:
    def __init__(self, kube: Kube, cache: Cache, namespaces: Sequence[str], doubt: Callable[[Item], None]) -> None:
        self._kube = kube
        self._namespaces = namespaces
        self._settings = _settings()
        self._kopf_has_stopped = False
        self._leads_since = -math.inf
        self.started = asyncio.Event()
        """Set once kopf runs, and has taken over SIGINT and SIGTERM."""
        scopes = list(itertools.product(WATCHED, namespaces or cast(list[str | None], [None])))
        self.health = WatchHealth(scopes)
        intakes = self._intakes = [Intake(scope, cache, self.health, doubt) for scope in scopes]
        self._children = [each for each in intakes if each.resource not in OWN_KINDS]
        self._onlookers = {
            each.scope: Onlooker(each, self._enlarge_pages) for each in intakes if each.resource in OWN_KINDS
        }

    async def run(self) -> None:
        """Runs for ever, or raises Blind rather than see nothing."""
        tasks = [asyncio.create_task(work) for work in (self._run_kopf(), *map(self._follow, self._children))]
        try:
            while True:
                done, _ = await asyncio.wait(tasks, timeout=_CHECK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                self._check()
                for task in done:
                    task.result()
        finally:
            for task in tasks:
                task.cancel()

    def stand_by(self) -> None:
        """Another replica writes, so the cache counts for nothing until `catch_up`."""
        self._leads_since = math.inf
        self.health.fall_behind()

    async def catch_up(self) -> None:
        """Returns once every namespace has, but `health.is_current` does not wait for one that refuses access."""
        self._leads_since = time.monotonic()
        behind = (each for each in self._intakes if self.health.is_behind(each.scope))
        await asyncio.gather(*(catch_up(self._kube, each, _PAGE_SIZE) for each in behind))

    def _check(self) -> None:
        if self._kopf_has_stopped:
            raise Blind("kopf has stopped")
        seconds, watch = self.health.blindness()
        # A server that asks for a pause would ask the next leader too, who would have to list everything first.
        # A standby outlasts any outage, or none would be left to take over when it ends.
        excused_until = max(self._kube.connection.busy_until, self._leads_since)
        if min(seconds, time.monotonic() - excused_until) > _BLIND_SECONDS:
            raise Blind(f"the watch of {watch} has been down for {seconds:.0f} s")

    async def _run_kopf(self) -> None:
        registry = kopf.OperatorRegistry()

        @kopf.on.login(registry=registry)
        async def login(**_: Any) -> kopf.AiohttpSession:
            connection = self._kube.connection
            onlookers = {path_of(*scope): onlooker for scope, onlooker in self._onlookers.items()}
            session = connection.session(partial(look_on, connection, onlookers), response_class=SharedResponse)
            return kopf.AiohttpSession(server=connection.server, aiohttp_session=session)

        # Kopf's other decorators write annotations or finalizers.
        for kind in OWN_KINDS:
            kopf.on.event(kind.api_version, kind.plural, id=kind.plural, param=kind, registry=registry)(self._on_event)

        @kopf.on.cleanup(registry=registry)
        async def stopped(**_: Any) -> None:
            """After a watcher has died, `kopf.operator` waits for every younger task, and may never return."""
            self._kopf_has_stopped = True

        await kopf.operator(
            registry=registry,
            settings=self._settings,
            ready_flag=self.started,
            memories=_NoMemories(),
            standalone=True,
            identity=cast(Any, "rondo"),  # unused without peering, and the default costs reverse DNS look-ups
            clusterwide=not self._namespaces,
            namespaces=self._namespaces,
        )

    async def _on_event(self, *, event: kopf.RawEvent, namespace: str | None, param: Any = None, **_: Any) -> None:
        """The cache's listeners queue the passes. An object that comes in a listing has no type."""
        onlooker = self._onlookers[param, namespace if self._namespaces else None]
        take = onlooker.intake.remove if event["type"] == "DELETED" else onlooker.intake.put
        take(cast(Json, event["object"]))
        if event["type"] is None:
            onlooker.listed_object_handled()
        else:
            onlooker.intake.handled(event["object"]["metadata"]["resourceVersion"])

    def _enlarge_pages(self) -> None:
        self._settings.watching.chunk_size = PAGE_GROWTH * (self._settings.watching.chunk_size or _PAGE_SIZE)

    async def _follow(self, intake: Intake) -> None:
        async for step in list_and_watch(self._kube, *intake.scope, intake.labels, "", _PAGE_SIZE, resume=True):
            match step:
                case Page():
                    for count, body in enumerate(step.items):
                        if count and count % _PAGE_SIZE == 0:
                            await asyncio.sleep(0)  # an enlarged page must not hold up the Lease
                        intake.put(body)
                    intake.page_taken(step)
                case WatchState.ASKED:
                    self.health.asking(intake.scope)
                case WatchState.OPEN:
                    self.health.watching(intake.scope)
                case WatchEvent():
                    take = intake.remove if step.type is EventType.DELETED else intake.put
                    take(step.items[0])
                    intake.reached(step.items[0]["metadata"]["resourceVersion"])
                case WatchBookmark():
                    intake.reached(step.version)
                case ApiError():
                    intake.failed(step)


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True  # so that Roles suffice
    settings.posting.enabled = False
    settings.persistence.finalizer = f"{GROUP}/unused"  # or kopf would strip other kopf operators' finalizers
    settings.persistence.diffbase_storage = _NoDiffs([])
    settings.persistence.progress_storage = kopf.MultiProgressStorage([])
    settings.queueing.idle_timeout = 0.001  # an idle worker holds its object, whole
    settings.queueing.exit_timeout = 0.1
    settings.networking.connect_timeout = GRACE_SECONDS
    settings.networking.error_backoffs = _Backoffs()
    settings.watching.chunk_size = _PAGE_SIZE
    settings.watching.reconnect_backoff = _RELIST_SECONDS
    settings.watching.server_timeout = WATCH_SECONDS
    settings.watching.client_timeout = WATCH_SECONDS + GRACE_SECONDS
    return settings


class _NoMemories(ResourceMemories):
    """Kopf would keep a kilobyte for each object, for handlers of kinds that Rondo has none of."""

    async def recall(self, raw_body: kopf.RawBody, **_: Any) -> ResourceMemory:
        return ResourceMemory()


class _NoDiffs(kopf.MultiDiffBaseStorage):
    """Kopf would copy each object several times, for differences that no handler asks for."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}


class _Backoffs:
    """Endless, and afresh for each request. `Watches` decides when an outage has lasted too long."""

    def __iter__(self) -> "itertools.chain[float]":
        return itertools.chain((0.2, 0.5, 1, 1, 2, 2), itertools.repeat(3))
