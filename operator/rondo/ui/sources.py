"""Where the dashboard's Catalog comes from: manifests, or watches that keep it current."""

import asyncio
import shlex
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from http import HTTPStatus

import orjson

from rondo.api.base import Json
from rondo.api.resources import SCHEDULED_JOBS, Resource
from rondo.client.catalog import KINDS, OTHER_KINDS, Catalog
from rondo.client.children import CHILDREN, trimmed
from rondo.client.explain.health.liveness import PATIENCE_SECONDS
from rondo.client.leaders import fetch_leaders
from rondo.kube.api import EventType
from rondo.kube.client import Kube, path_of
from rondo.kube.errors import ApiError, Forbidden, Unreachable
from rondo.kube.streams import watch
from rondo.ui.problems import Notice, of_watch

_RETRY_SECONDS = 3
_LEASE_SECONDS = 10
_FORBIDDEN_RETRY_SECONDS = 10
_NO_API = "the server at the cluster's address is not a Kubernetes API server: check your network and any proxy"


class Source:
    """A Catalog that never changes."""

    kube: Kube | None = None
    namespace: str | None = None
    flags = ""
    """What a suggested command needs to reach the same cluster."""

    def __init__(self, catalog: Catalog, origin: str) -> None:
        self.catalog, self.origin = catalog, origin
        self.next_change = asyncio.Event()
        self._unanswered: set[Resource] = set()
        self._problems: dict[tuple[Resource, str | None], Notice] = {}

    async def run(self) -> None:
        await asyncio.Event().wait()

    def state(self) -> Json:
        problems = {each.title: each._asdict() for each in self._problems.values()}
        return {
            "mode": "plan" if self.catalog.from_files else "live",
            "origin": self.origin,
            "namespace": self.namespace,
            "loaded": not self._unanswered,
            "problems": list(problems.values()),
        }

    @property
    def is_current(self) -> bool:
        return not (self.catalog.from_files or self._problems)


class ClusterSource(Source):
    """Watches one namespace or all, and the ScheduledJobs of any other in which a job has an upstream."""

    kube: Kube

    def __init__(
        self, kube: Kube, namespace: str | None, flags: Sequence[str], log_in_again: Callable[[], Awaitable[None]]
    ) -> None:
        super().__init__(Catalog(), kube.connection.server)
        self._log_in_again = log_in_again
        self.kube, self.namespace, self.flags = kube, namespace, shlex.join(flags)
        self._unanswered = {*KINDS, *OTHER_KINDS}
        self._tasks = asyncio.TaskGroup()
        self._neighbours: set[str] = set()

    async def run(self) -> None:
        async with self._tasks:
            for resource in (*KINDS, *OTHER_KINDS):
                self._tasks.create_task(self._follow(resource, self.namespace))
            self._tasks.create_task(self._follow_leaders())
            for kind in CHILDREN:
                self._tasks.create_task(self._follow_children(kind))

    async def _follow_leaders(self) -> None:
        while True:
            with suppress(orjson.JSONDecodeError):
                self.catalog.leaders = await fetch_leaders(self.kube, time.time())
            await asyncio.sleep(_LEASE_SECONDS)

    async def _follow_children(self, kind: Resource) -> None:
        """They only show a stopped operator, so a user may do without them, and the page's heartbeat is soon enough."""
        children, (resource, label) = self.catalog.children[kind], CHILDREN[kind]
        while self._unanswered:  # the page comes first
            await self.next_change.wait()
        while True:
            with suppress(ApiError, orjson.JSONDecodeError):
                async with aclosing(watch(self.kube, resource, self.namespace, label, trim=trimmed)) as changes:
                    async for change in changes:
                        children.apply(self.namespace, change, time.time(), PATIENCE_SECONDS)
            children.forget(self.namespace)
            await asyncio.sleep(_FORBIDDEN_RETRY_SECONDS)

    async def _follow(self, resource: Resource, namespace: str | None) -> None:
        while True:
            try:
                async with aclosing(watch(self.kube, resource, namespace)) as changes:
                    async for change in changes:
                        self.catalog.apply(resource, namespace, change)
                        if resource == SCHEDULED_JOBS and self.namespace and change.type != EventType.LOST:
                            self._follow_upstreams(change.items)
                        self._report(resource, namespace, change.error)
            except ApiError as error:
                self._report(resource, namespace, error)
                await asyncio.sleep(_FORBIDDEN_RETRY_SECONDS if _is_refusal(error) else _RETRY_SECONDS)
                if error.status == HTTPStatus.UNAUTHORIZED:
                    await self._log_in_again()
            except orjson.JSONDecodeError:
                self._report(resource, namespace, Unreachable(_NO_API))
                await asyncio.sleep(_RETRY_SECONDS)

    def _follow_upstreams(self, bodies: list[Json]) -> None:
        named = {each.get("namespace") for body in bodies for each in body["spec"].get("dependsOn") or ()}
        for namespace in filter(None, named - self._neighbours - {self.namespace}):
            self._neighbours.add(namespace)
            self._tasks.create_task(self._follow(SCHEDULED_JOBS, namespace))

    def _report(self, resource: Resource, namespace: str | None, error: ApiError | None) -> None:
        is_own, is_refused = namespace == self.namespace, _is_refusal(error)
        self.catalog.refusals.discard((resource, namespace))
        if is_refused:
            self.catalog.refusals.add((resource, namespace))
            self.catalog.conceal(resource, namespace)
        if is_own:
            self._unanswered.discard(resource)
        self._problems.pop((resource, namespace), None)
        # Another team's namespace may well be closed: its jobs then show as hidden, which needs no notice. The pages
        # say for themselves which of the other kinds are refused.
        if error and not (is_refused and (resource not in KINDS or not is_own)):
            self._problems[resource, namespace] = of_watch(error, resource)
        self.next_change.set()
        self.next_change = asyncio.Event()


def _is_refusal(error: ApiError | None) -> bool:
    return error is not None and error.status == HTTPStatus.FORBIDDEN


async def widest_scope(kube: Kube) -> str | None:
    """All namespaces, or for a user who may not list them, that of the kubeconfig's context."""
    with suppress(Forbidden):
        # A selector that matches nothing would make the server read every job.
        await kube.connection.call("GET", path_of(SCHEDULED_JOBS, None), {"limit": "1"})
        return None
    return kube.connection.namespace
