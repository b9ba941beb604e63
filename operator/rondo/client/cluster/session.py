"""One user's dealings with a cluster: what has been read of it, and how long to wait for it.

The Kubernetes client is slow to import, so this module leaves that to whoever opens a session.
"""

import shlex
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from rondo.api.base import Json
from rondo.api.limits import MAX_USER_LENGTH
from rondo.api.names import Key
from rondo.api.resources import JOBS, SCHEDULED_JOBS, Resource, key_of
from rondo.archive.homes import readable_homes
from rondo.archive.reading import Archive, is_archive
from rondo.archive.store import ArchiveStore, StoreError
from rondo.client.catalog import Catalog
from rondo.client.cluster.fetch import pod_selector
from rondo.client.cluster.operator_release import require_current_operator
from rondo.client.cluster.watcher import Watcher
from rondo.client.explain.health.liveness import neglect
from rondo.client.explain.instances import Instances
from rondo.client.explain.times import local
from rondo.errors import Failure, Hint, InputError, NoOperator
from rondo.kube.errors import ApiError, Forbidden

if TYPE_CHECKING:
    from rondo.kube.client import Kube

_SELF_REVIEWS = Resource("authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews")


class Session:
    def __init__(
        self,
        kube: "Kube",
        namespace: str,
        patience: int,
        flags: Sequence[str],
        tell: Callable[[str, str, Hint | None], None],
    ) -> None:
        self.kube, self.namespace, self.patience, self.catalog = kube, namespace, patience, Catalog()
        self.archive: Archive | None = None
        self._flags, self._tell = flags, tell
        self._user: str | None = None

    def tell(self, message: str, level: str = "", hint: Hint | None = None) -> None:
        """A remark on the way, which whoever opened the session shows as it sees fit."""
        self._tell(message, level, hint)

    async def use_archive(self, store: ArchiveStore | None) -> None:
        """One that cannot be read does not keep a command from showing what the cluster has."""
        if store:
            try:
                if not await is_archive(store):
                    raise InputError(
                        f"there is no archive at {store.url}: give the address that rondo archive writes to"
                    )
                self.archive = Archive(store, await readable_homes(store, self.kube, self.namespace))
            except StoreError as error:
                self.tell(f"{error}. This is only what the cluster has", "warning")

    def instances(self, key: Key) -> Instances:
        return Instances(self.catalog, key, time.time())

    def subject(self, key: Key, planned: int, manual: bool = False) -> str:
        """An instance as messages name it."""
        return f"{key.name} {local(planned, self.instances(key).zone)}{' (manual)' if manual else ''}"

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
        # A part of a name could be someone else's.
        return self._user if 0 < len(self._user) <= MAX_USER_LENGTH else None

    def conclude(self) -> None:
        """Remarks that are true only of a command that has come through."""
        if self._user == "":
            self.tell("the cluster did not say who you are, so rondo history will not show your name", "warning")
        elif len(self._user or "") > MAX_USER_LENGTH:
            too_long = f"your user name has over {MAX_USER_LENGTH} characters"
            self.tell(f"{too_long}, so rondo history will not show it", "warning")

    async def load(
        self, resource: Resource, namespace: str | None, labels: str | None = None, name: str = ""
    ) -> list[Key]:
        """Reads into the catalog all that a namespace has, or only what has these labels or this name."""
        # As from an unset variable. It must not stand for everything.
        if labels is not None and not labels.strip():
            raise InputError("the selector is empty: write it like -l team=sales")
        bodies = (await self.kube.list(resource, namespace, labels or "", name and f"metadata.name={name}")).items
        if resource == SCHEDULED_JOBS:
            require_current_operator(bodies)
        if labels or name:
            for body in bodies:
                self.catalog.put(resource, body)
        else:
            self.catalog.replace(resource, namespace, bodies)
        return list(map(key_of, bodies))

    async def try_load(
        self, resource: Resource, namespace: str | None, labels: str | None = None, name: str = ""
    ) -> bool:
        """False if the user may not list them."""
        with suppress(Forbidden):
            await self.load(resource, namespace, labels, name)
            return True
        self.catalog.refusals.add((resource, namespace))
        return False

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
