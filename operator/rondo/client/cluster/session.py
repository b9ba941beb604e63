"""One user's dealings with a cluster: what has been read of it, and how long to wait for it.

The Kubernetes client is slow to import, so this module leaves that to whoever opens a session.
"""

import re
import shlex
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from rondo.api.base import Json
from rondo.api.dependency import NAME_PATTERN
from rondo.api.names import GROUP, Key
from rondo.api.resources import (
    BACKFILLS,
    CONTINUOUS_JOBS,
    JOBS,
    NOTIFIERS,
    PIPELINES,
    POOLS,
    SCHEDULED_JOBS,
    Resource,
    key_of,
)
from rondo.client.catalog import Catalog
from rondo.client.cluster.fetch import fetch_upstreams, pod_selector
from rondo.client.cluster.operator_release import require_current_operator
from rondo.client.cluster.watcher import Watcher
from rondo.client.explain.graph import reachable
from rondo.client.explain.health.liveness import neglect
from rondo.client.explain.instances import Instances
from rondo.errors import Failure, InputError, NoOperator, did_you_mean, shown
from rondo.kube.errors import ApiError, Forbidden

if TYPE_CHECKING:
    from rondo.kube.client import Kube

PREFIXES = {
    SCHEDULED_JOBS: "sj",
    CONTINUOUS_JOBS: "conj",
    BACKFILLS: "backfill",
    PIPELINES: "pipeline",
    NOTIFIERS: "notifier",
}
BOTH_KINDS = (SCHEDULED_JOBS, CONTINUOUS_JOBS)

_SELF_REVIEWS = Resource("authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews")
_SPELLINGS = {
    spelling: resource
    for resource, prefix in PREFIXES.items()
    for name in (resource.kind.lower(), resource.plural)
    for spelling in (prefix, name, f"{name}.{GROUP}")
} | {"rp": PIPELINES}


class Session:
    def __init__(
        self, kube: "Kube", namespace: str, patience: int, flags: Sequence[str], tell: Callable[[str, str], None]
    ) -> None:
        self.kube, self.namespace, self.patience, self.catalog = kube, namespace, patience, Catalog()
        self._flags, self._tell = flags, tell
        self._user: str | None = None

    def tell(self, message: str, level: str = "") -> None:
        """A remark on the way, which whoever opened the session shows as it sees fit."""
        self._tell(message, level)

    def instances(self, key: Key) -> Instances:
        return Instances(self.catalog, key, time.time())

    def command(self, *words: str) -> str:
        """A command to suggest, aimed at the same cluster."""
        return shlex.join([*words, *self._flags])

    async def user(self) -> str | None:
        """The name that the API server knows this user by, if it will say."""
        if self._user is None:
            review: Json = {}
            # No repair should fail for want of a name. If the cluster is away, the write that follows says so.
            with suppress(ApiError):
                review = await self.kube.create(_SELF_REVIEWS, {"metadata": {"namespace": ""}})
            self._user = review.get("status", {}).get("userInfo", {}).get("username") or ""
        return self._user or None

    def conclude(self) -> None:
        """Remarks that are true only of a command that has come through."""
        if self._user == "":
            self.tell("the cluster did not say who you are, so rondo history will not show your name", "warning")

    async def read(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> list[Json]:
        bodies = (await self.kube.list(resource, namespace, labels, fields)).items
        if resource == SCHEDULED_JOBS:
            require_current_operator(bodies)
        return bodies

    async def names(self, resource: Resource) -> list[str]:
        return [key_of(body).name for body in (await self.kube.list(resource, self.namespace)).items]

    async def find(self, text: str, *kinds: Resource) -> tuple[Resource, Key]:
        """Reads the object that JOB names into the catalog."""
        prefix, _, name = text.rpartition("/")
        if prefix and prefix.lower() not in _SPELLINGS:
            forms = "NAME, sj/NAME, conj/NAME or pipeline/NAME"
            raise InputError(f"{shown(prefix)} is not a kind of job: write {forms}, and a namespace with -n")
        if not re.fullmatch(NAME_PATTERN, name):
            raise InputError(f"{shown(name)} is not a valid name")
        key, bare = Key(self.namespace, name), [kind for kind in kinds if kind in BOTH_KINDS]
        if prefix:
            found = await self._holders(key, [_SPELLINGS[prefix.lower()]])
        else:
            found = await self._holders(key, bare)
        if not found and not prefix:
            with suppress(Forbidden):
                found = await self._holders(key, [kind for kind in BOTH_KINDS if kind not in bare])
        if not found and not prefix and PIPELINES in kinds:
            with suppress(Forbidden):
                if await self._holders(key, [PIPELINES]):
                    raise InputError(f"{name} is a Pipeline: write pipeline/{name} for all its tasks, or {name}-TASK")
        if not found:
            searched = [_SPELLINGS[prefix.lower()]] if prefix else bare
            hint = did_you_mean(name, [each for kind in searched for each in await self.names(kind)])
            what = " or ".join(kind.kind for kind in searched)
            raise InputError(f"namespace {key.namespace} has no {what} {name}: {hint or 'see rondo list -A'}")
        if found[0] not in kinds:
            fitting = " or a ".join(kind.kind for kind in kinds)
            raise InputError(f"{name} is a {found[0].kind}, and this command is for a {fitting}")
        if found[1:]:
            raise InputError(f"{name} is both a ScheduledJob and a ContinuousJob: write sj/{name} or conj/{name}")
        return found[0], key

    async def _holders(self, key: Key, kinds: Iterable[Resource]) -> list[Resource]:
        """A listing by name, unlike a get, tells a missing object from a missing CRD."""
        found, refusal = [], None
        for kind in kinds:
            try:
                items = await self.read(kind, key.namespace, fields=f"metadata.name={key.name}")
            except Forbidden as error:
                items, refusal = [], refusal or error
            for body in items:
                self.catalog.put(kind, body)
                found.append(kind)
        if refusal and not found:
            raise refusal
        return found

    async def load(self, resource: Resource, namespace: str | None) -> None:
        self.catalog.replace(resource, namespace, await self.read(resource, namespace))

    async def load_context(self) -> None:
        """Adds what it takes to judge the waits of the jobs that have been read."""
        await fetch_upstreams(self.kube, self.catalog)
        keys = self.catalog.keys(SCHEDULED_JOBS)
        busy = (
            key for key in keys if (self.catalog.body(SCHEDULED_JOBS, key) or {}).get("status", {}).get("backfills")
        )
        for namespace in {self.namespace, *(key.namespace for key in busy)}:
            with suppress(Forbidden):
                await self.load(BACKFILLS, namespace)

    async def load_pools(self) -> None:
        """Adds the Pools of the jobs that have been read."""
        views = filter(None, map(self.catalog.scheduled, self.catalog.keys(SCHEDULED_JOBS)))
        for namespace in {view.key.namespace for view in views if view.job and view.job.spec.pool}:
            try:
                await self.load(POOLS, namespace)
            except Forbidden:
                self.catalog.hidden_pools.add(namespace)

    async def load_owners(self) -> None:
        """Adds the Pipelines of the jobs that have been read, which say where a suspension comes from."""
        for key in set(filter(None, map(self.catalog.pipeline_of, self.catalog.keys(SCHEDULED_JOBS)))):
            with suppress(Forbidden):
                if not self.catalog.body(PIPELINES, key):
                    await self._holders(key, [PIPELINES])

    async def load_namesakes(self, kind: Resource, key: Key) -> None:
        """Adds the jobs of the other kind, since a suggested command must spell out a name that both kinds bear."""
        with suppress(Forbidden):
            if kind == CONTINUOUS_JOBS:
                await self._holders(key, [SCHEDULED_JOBS])
                return
        for namespace in {each.namespace for each in self.catalog.keys(SCHEDULED_JOBS)}:
            with suppress(Forbidden):
                await self.load(CONTINUOUS_JOBS, namespace)

    async def load_dependents(self, key: Key | list[Key]) -> None:
        """Adds every namespace in which a job may depend on this one, or on these, however indirectly."""
        listed: set[str | None] = set()
        wanted: set[str | None] = {each.namespace for each in ([key] if isinstance(key, Key) else key)}
        while wanted:
            for namespace in wanted:
                try:
                    await self.load(SCHEDULED_JOBS, namespace)
                except Forbidden:
                    where = f"namespace {namespace}" if namespace else "other namespaces"
                    self.tell(f"you may not list the jobs of {where}: dependents there are left out", "warning")
            listed |= wanted
            bodies = filter(
                None, (self.catalog.body(SCHEDULED_JOBS, each) for each in reachable(key, self.catalog.dependents))
            )
            allowed = {each for body in bodies for each in body["spec"].get("allowDependentsFrom", ())}
            wanted = {None if each == "*" else each for each in allowed} - listed

    async def check_operator(self, resource: Resource, key: Key) -> None:
        """For a wait that has gone quiet: fails if that is because the job or the operator has gone."""
        if (body := await self.kube.get(resource, key)) is None:
            raise Failure(f"{resource.kind} {key.name} has been deleted")
        jobs: list[Json] = []
        if resource == SCHEDULED_JOBS:
            with suppress(Forbidden):
                jobs = (await self.kube.list(JOBS, key.namespace, pod_selector(resource, key))).items
        if sign := neglect(body, time.time(), self.patience, jobs):
            raise NoOperator(sign)

    def watch(self, resource: Resource, namespaces: Iterable[str], labels: str = "", fields: str = "") -> Watcher:
        from rondo.kube.streams import watch

        streams = {each: watch(self.kube, resource, each, labels, fields) for each in namespaces}
        return Watcher(streams, self.patience)

    def watch_one(self, resource: Resource, key: Key) -> Watcher:
        return self.watch(resource, [key.namespace], fields=f"metadata.name={key.name}")
