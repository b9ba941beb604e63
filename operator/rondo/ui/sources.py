"""Where the dashboard's Catalog comes from: manifests, or watches that keep it current."""

import asyncio
import shlex
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from functools import partial
from http import HTTPStatus
from itertools import product
from typing import TypeVar

import orjson

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import RUNS, SCHEDULED_JOBS, Resource, key_of
from rondo.client.catalog import KINDS, OTHER_KINDS, Catalog
from rondo.client.children import CHILDREN
from rondo.client.explain.health.liveness import PATIENCE_SECONDS
from rondo.client.leaders import fetch_leaders
from rondo.client.packing import Packer
from rondo.kube.api import EventType
from rondo.kube.client import Kube, path_of
from rondo.kube.errors import ApiError, Forbidden, Unreachable
from rondo.kube.streams import watch
from rondo.ui.problems import SILENCE, Notice, of_watch

_T = TypeVar("_T")
_Watch = tuple[Resource, str | None]

_RETRY_SECONDS = 3
_LEASE_SECONDS = 10
_SILENCE_SECONDS = 20
_FORBIDDEN_RETRY_SECONDS = 10
_NO_API = "the server at the cluster's address is not a Kubernetes API server: check your network and any proxy"


class Source:
    """A Catalog that never changes."""

    namespace: str | None = None
    flags = ""
    """What a suggested command needs to reach the same cluster."""

    def __init__(self, catalog: Catalog, origin: str) -> None:
        self.catalog, self.origin = catalog, origin
        self.next_change = asyncio.Event()
        self._unanswered: set[_Watch] = set()
        self._problems: dict[_Watch, Notice] = {}
        self._lost_at: dict[_Watch, int] = {}
        self._heard_at: int | None = None

    async def run(self) -> None:
        await asyncio.Event().wait()

    def recent(self, question: str, work_out: Callable[[], _T]) -> _T:
        """An answer about this Catalog, which a source that many people share may have at hand."""
        return work_out()

    def announce_change(self) -> None:
        self.next_change.set()
        self.next_change = asyncio.Event()

    def state(self) -> Json:
        return {
            "mode": "plan" if self.catalog.from_files else "live",
            "origin": self.origin,
            "namespace": self.namespace,
            "loaded": self.is_loaded,
            "knownAt": self.known_at,
            "problems": list({each.title: each._asdict() for each in self.problems}.values()),
        }

    @property
    def is_loaded(self) -> bool:
        return not self._unanswered

    @property
    def problems(self) -> list[Notice]:
        return list(self._problems.values()) or ([SILENCE] if self._silent_since else [])

    @property
    def known_at(self) -> int | None:
        """When the Catalog was last current, unless it still is."""
        return min(filter(None, (*self._lost_at.values(), self._silent_since)), default=None)

    @property
    def _silent_since(self) -> int | None:
        """A watch takes a minute to notice that nothing gets through, by when the operator would look overdue."""
        return self._heard_at if self._heard_at and time.time() > self._heard_at + _SILENCE_SECONDS else None

    @property
    def is_current(self) -> bool:
        return not (self.catalog.from_files or self.problems)


class ClusterSource(Source):
    """Watches one namespace or all, and the ScheduledJobs of any other in which a job has an upstream."""

    def __init__(
        self,
        kube: Kube,
        namespace: str | None,
        flags: Sequence[str],
        log_in_again: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        super().__init__(Catalog(), kube.connection.server)
        self._log_in_again = log_in_again
        self.kube, self.namespace, self.flags = kube, namespace, shlex.join(flags)
        self.scopes: tuple[str | None, ...] = (namespace,)
        self._has_begun = False
        self._tasks = asyncio.TaskGroup()
        self._neighbours: set[str] = set()
        self._packers = {SCHEDULED_JOBS: Packer(), RUNS: Packer()}

    @property
    def is_loaded(self) -> bool:
        return self._has_begun and not self._unanswered

    async def run(self) -> None:
        self._has_begun, self._unanswered = True, set(product((*KINDS, *OTHER_KINDS), self.scopes))
        async with self._tasks:
            for resource, scope in product((*KINDS, *OTHER_KINDS), self.scopes):
                self._tasks.create_task(self._follow(resource, scope))
            self._tasks.create_task(self._follow_leaders())
            self._tasks.create_task(self._listen_for_life())
            for kind, scope in product(CHILDREN, self.scopes):
                self._tasks.create_task(self._follow_children(kind, scope))

    async def _follow_leaders(self) -> None:
        while True:
            with suppress(orjson.JSONDecodeError):
                self.catalog.leaders[:] = await fetch_leaders(self.kube, time.time())
            await asyncio.sleep(_LEASE_SECONDS)

    async def _listen_for_life(self) -> None:
        while True:
            with suppress(ApiError, TimeoutError):
                with suppress(Forbidden):  # which is an answer too
                    await asyncio.wait_for(self.kube.connection.call("GET", "/version"), _SILENCE_SECONDS)
                self._heard_at = int(time.time())
            await asyncio.sleep(_SILENCE_SECONDS / 4)

    async def _follow_children(self, kind: Resource, namespace: str | None) -> None:
        """They only show a stopped operator, so a user may do without them, and the page's heartbeat is soon enough."""
        children, (resource, label) = self.catalog.children[kind], CHILDREN[kind]
        while self._unanswered:  # the page comes first
            await self.next_change.wait()
        while True:
            with suppress(ApiError, orjson.JSONDecodeError):
                async with aclosing(watch(self.kube, resource, namespace, label, trim=children.trimmed)) as changes:
                    async for change in changes:
                        children.apply(namespace, change, time.time(), PATIENCE_SECONDS)
                        change.items.clear()
            children.forget(namespace)
            await asyncio.sleep(_FORBIDDEN_RETRY_SECONDS)

    async def _follow(self, resource: Resource, namespace: str | None) -> None:
        trim = partial(self._trimmed, resource)
        while True:
            try:
                async with aclosing(watch(self.kube, resource, namespace, trim=trim)) as changes:
                    async for change in changes:
                        if change.type == EventType.CHANGED:
                            change.items[:] = map(trim, change.items)
                        former = self.catalog.keys(resource, namespace) if change.type == EventType.LISTED else []
                        self.catalog.apply(resource, namespace, change)
                        if resource == SCHEDULED_JOBS and self.namespace and change.type != EventType.LOST:
                            self._follow_upstreams(change.items)
                        self._report(resource, namespace, change.error, [*former, *map(key_of, change.items)])
                        change.items.clear()  # or the watch would hold its listing for ever
            except ApiError as error:
                self._report(resource, namespace, error)
                await asyncio.sleep(_FORBIDDEN_RETRY_SECONDS if _is_refusal(error) else _RETRY_SECONDS)
                if error.status == HTTPStatus.UNAUTHORIZED and self._log_in_again:
                    await self._log_in_again()
            except orjson.JSONDecodeError:
                self._report(resource, namespace, Unreachable(_NO_API))
                await asyncio.sleep(_RETRY_SECONDS)

    def _trimmed(self, resource: Resource, body: Json) -> Json:
        """A new listing takes no more memory for what has not changed."""
        known = self.catalog.body(resource, key_of(body))
        if known and known["metadata"]["resourceVersion"] == body["metadata"]["resourceVersion"]:
            return known
        return self._packers[resource].pack(_lightened(body)) if resource in self._packers else _lightened(body)

    def _follow_upstreams(self, bodies: list[Json]) -> None:
        named = {each.get("namespace") for body in bodies for each in body["spec"].get("dependsOn") or ()}
        for namespace in filter(None, named - self._neighbours - {self.namespace}):
            self._neighbours.add(namespace)
            self._tasks.create_task(self._follow(SCHEDULED_JOBS, namespace))

    def _report(
        self, resource: Resource, namespace: str | None, error: ApiError | None, changed: Sequence[Key] = ()
    ) -> None:
        watched, is_refused = (resource, namespace), _is_refusal(error)
        self.catalog.refusals.discard(watched)
        if is_refused:
            changed = self.catalog.keys(resource, namespace)
            self.catalog.refusals.add(watched)
            self.catalog.conceal(resource, namespace)
        self._unanswered.discard(watched)
        self._problems.pop(watched, None)
        # Another team's namespace may well be closed: its jobs then show as hidden, which needs no notice. The pages
        # say for themselves which of the other kinds are refused.
        if error and not (is_refused and (resource not in KINDS or namespace not in self.scopes)):
            self._problems[watched] = of_watch(error, resource)
        if error and not is_refused and error.status != HTTPStatus.NOT_FOUND:
            self._lost_at.setdefault(watched, self.known_at or int(time.time()))
        else:
            self._lost_at.pop(watched, None)
        self._changed(resource, changed)

    def _changed(self, resource: Resource, keys: Sequence[Key]) -> None:
        self.announce_change()


def _lightened(body: Json) -> Json:
    """Drops two copies of the spec. Of managedFields, only the times of writes to its main parts are read."""
    metadata = body["metadata"]
    (metadata.get("annotations") or {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
    for fields in (each.get("fieldsV1") or {} for each in metadata.get("managedFields") or ()):
        fields.update({part: {} for part in fields if part != "f:metadata"})
    return body


def _is_refusal(error: ApiError | None) -> bool:
    return error is not None and error.status == HTTPStatus.FORBIDDEN


async def widest_scope(kube: Kube) -> str | None:
    """All namespaces, or for a user who may not list them, that of the kubeconfig's context."""
    with suppress(Forbidden):
        # A selector that matches nothing would make the server read every job.
        await kube.connection.call("GET", path_of(SCHEDULED_JOBS, None), {"limit": "1"})
        return None
    return kube.connection.namespace
