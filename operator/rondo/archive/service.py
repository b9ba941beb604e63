"""`rondo archive`: watches pods, jobs and Runs, has them copied, and deletes what has expired."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager, suppress

import orjson

from rondo.api.base import Json
from rondo.api.names import MANAGED_LABEL
from rondo.api.resources import PODS, RUNS, SCHEDULED_JOBS, Resource, key_of
from rondo.archive import layout
from rondo.archive.homes import Homes
from rondo.archive.patience import Failing, PatientStore, Troubles
from rondo.archive.pods import Copying, PodCopy, folder_of
from rondo.archive.records import RecordCopy
from rondo.archive.store import ArchiveStore
from rondo.kube.api import EventType, WatchEvent
from rondo.kube.client import Kube
from rondo.kube.errors import ApiError
from rondo.kube.streams import watch
from rondo.workloads.pod_copies import described
from rondo.workloads.read_fields import only

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 5
_SWEEP_SECONDS = 24 * 3600
_SWEEP_RETRY_SECONDS = 600
# Within a pod's usual 30 seconds of grace.
_STOP_SECONDS = 20


class Archiver:
    def __init__(
        self, kube: Kube, store: ArchiveStore, namespaces: Sequence[str], retention: int, log_limit: int
    ) -> None:
        self.troubles = Troubles()
        self._kube, self._namespaces, self._retention = kube, namespaces, retention
        self._store = PatientStore(store, self.troubles)
        self._copying = Copying(kube, self._store, log_limit, retention)
        self._records, self._homes = RecordCopy(self._store, retention), Homes(kube)
        self._pods: dict[str, PodCopy | None] = {}  # by UID, and None once it has been copied
        self._tasks = asyncio.TaskGroup()
        self._is_marked, self._unlisted = False, 0

    def why_unready(self) -> str | None:
        return self.troubles.why_unready() or (None if self._is_marked and not self._unlisted else "starting")

    async def run(self, stop: asyncio.Event) -> None:
        """Before it stops, it saves what it has read: some of those pods may be gone when the next process starts."""
        async with asyncio.TaskGroup() as group:
            work = group.create_task(self._work())
            await stop.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout(_STOP_SECONDS):
                    await asyncio.gather(*(parts.save() for parts in self._copying.open_logs), self._records.written())
            work.cancel()

    async def _work(self) -> None:
        scopes: Sequence[str | None] = self._namespaces or [None]
        async with self._tasks:
            for namespace in scopes:
                for kind in (PODS, SCHEDULED_JOBS, RUNS):
                    self._unlisted += 1
                    self._tasks.create_task(self._follow(kind, namespace))
            self._tasks.create_task(self._records.run())
            await self._store.put(layout.MARKER, orjson.dumps({"format": "rondo-archive", "version": 1}))
            self._is_marked = True
            while True:
                await self._store.insist(self.sweep, _SWEEP_RETRY_SECONDS)
                await asyncio.sleep(_SWEEP_SECONDS)

    async def sweep(self) -> None:
        """Deletes the files that have not been written for the time of retention."""
        store, oldest = self._store.store, time.time() - self._retention
        for folder in map(layout.namespace_folder, self._namespaces) if self._namespaces else [layout.ROOT]:
            async for files in store.walk(folder):
                running = {layout.pod_file(copy.folder) for copy in self._pods.values() if copy}
                old = {file.path for file in files if file.modified < oldest and layout.OWN_FILE.fullmatch(file.path)}
                for path in old - running:
                    await store.delete(path)

    async def _follow(self, kind: Resource, namespace: str | None) -> None:
        labels, known, is_first = f"{MANAGED_LABEL}=true" if kind == PODS else "", set[str](), True
        while True:
            try:
                async with aclosing(watch(self._kube, kind, namespace, labels, trim=_TRIMS[kind])) as changes:
                    async for change in changes:
                        await self._apply(kind, change, known, is_first)
                        self._note(kind, namespace, change.error)
                        self._unlisted, is_first = self._unlisted - is_first, False
            except ApiError as error:
                self._note(kind, namespace, error)
                await asyncio.sleep(_RETRY_SECONDS)

    def _note(self, kind: Resource, namespace: str | None, error: ApiError | None) -> None:
        cause = f"cannot watch {kind.plural}: {error.report}" if error else None
        self.troubles.note(Failing.WATCH, (kind, namespace), cause)

    async def _apply(self, kind: Resource, change: WatchEvent, known: set[str], is_first: bool) -> None:
        homes = [await self._homes.of(kind, body) for body in change.items]
        uids = {body["metadata"]["uid"] for body in change.items}
        gone = known - uids if change.type == EventType.LISTED else uids if change.type == EventType.DELETED else set()
        known |= uids
        known -= gone
        for home, body in zip(homes, change.items, strict=True):
            with _contained(kind, body):
                if home and kind == PODS:
                    self._pod_changed(home, body, is_first)
                elif home:
                    (self._records.run_changed if kind == RUNS else self._records.job_changed)(home, body)
        change.items.clear()  # or the watch would hold its listing for ever
        for uid in gone:
            self._records.job_deleted(uid)
            if copy := self._pods.pop(uid, None):
                copy.end()

    def _pod_changed(self, home: str, pod: Json, may_be_stored: bool) -> None:
        if (uid := pod["metadata"]["uid"]) not in self._pods:
            self._pods[uid] = None
            if folder := folder_of(home, pod):
                self._pods[uid] = new = PodCopy(self._copying, folder, pod, may_be_stored)
                self._tasks.create_task(self._copy(new, {"metadata": only(pod["metadata"], _NAMES)}))
        elif copy := self._pods[uid]:
            copy.update(pod)

    async def _copy(self, copy: PodCopy, named: Json) -> None:
        with _contained(PODS, named):
            await copy.run()
        if (uid := named["metadata"]["uid"]) in self._pods:
            self._pods[uid] = None


_NAMES = ("namespace", "name", "uid", "creationTimestamp")
_TRIMS: dict[Resource, Callable[[Json], Json]] = {
    PODS: described,
    SCHEDULED_JOBS: lambda job: {
        "metadata": only(job["metadata"], _NAMES),
        "status": only(job.get("status", {}), ["record"]),
    },
    RUNS: lambda run: run | {"metadata": only(run["metadata"], _NAMES)},
}


@contextmanager
def _contained(kind: Resource, body: Json) -> Iterator[None]:
    """One bad object disturbs no other."""
    try:
        yield
    except Exception:
        logger.exception("%s %s cannot be archived", kind.kind, key_of(body))
