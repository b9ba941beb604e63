"""Copies the output of one pod, from when its first container starts until it has ended or gone."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial

import orjson

from rondo.api.base import Json, format_instant
from rondo.api.resources import OWNER_LABELS, SCHEDULED_JOBS, created_at, key_of
from rondo.archive import layout
from rondo.archive.lines import MISSING, Bookmark, LineCutter
from rondo.archive.parts import LogParts
from rondo.archive.patience import FIRST_PAUSE, LONGEST_PAUSE, Failing, PatientStore
from rondo.kube.client import Kube
from rondo.kube.errors import ApiError, Invalid, NotFound
from rondo.kube.streams import stamped_log
from rondo.workloads.instances.children import Try
from rondo.workloads.pod_copies import described, last_end, may_restart, may_write, restarts
from rondo.workloads.pod_logs import started_containers
from rondo.workloads.pods import has_ended

# Far more than the times of neighbouring lines are ever out of order.
_OVERLAP_SECONDS = 60
_CATCHING_UP_AT_ONCE = 8


@dataclass(frozen=True)
class Copying:
    """What the copies of all pods share."""

    kube: Kube
    store: PatientStore
    log_limit: int
    retention: int
    open_logs: set[LogParts] = field(default_factory=set)
    catching_up: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_CATCHING_UP_AT_ONCE))


def folder_of(home: str, pod: Json) -> str | None:
    """None for a pod of no job and no Notifier. Raises InputError for a label that is no name."""
    key, labels = key_of(pod), pod["metadata"].get("labels", {})
    for kind, label in OWNER_LABELS.items():
        if label in labels:
            run = Try.stamped_on(pod) if kind == SCHEDULED_JOBS else None
            logs = layout.logs_folder(kind, labels[label], run.planned if run else created_at(pod))
            return layout.pod_folder(f"{home}/{logs}", key.name, pod["metadata"]["uid"])
    return None


class PodCopy:
    def __init__(self, shared: Copying, folder: str, pod: Json, may_be_stored: bool) -> None:
        """A pod that cannot have been stored is read without asking the store, which may be down."""
        self._shared, self.folder, self._pod = shared, folder, described(pod)
        self._resumes = may_be_stored and bool(started_containers(self._pod))
        self._is_gone, self._change = False, asyncio.Event()
        self._describing, self._description = asyncio.Lock(), b""

    def update(self, pod: Json) -> None:
        self._pod = described(pod, self._pod)
        self._change.set()
        self._change = asyncio.Event()

    def end(self) -> None:
        """The pod has been deleted."""
        self._is_gone = True
        self._change.set()

    async def run(self) -> None:
        has_expired = has_ended(self._pod) and last_end(self._pod) < time.time() - self._shared.retention
        if has_expired or (self._resumes and await self._was_completed()):
            return
        begun: set[str] = set()
        async with asyncio.TaskGroup() as group:
            while True:
                for container in started_containers(self._pod).keys() - begun:
                    begun.add(container)
                    group.create_task(self._copy(container))
                    group.create_task(self._describe())
                if self._is_gone or has_ended(self._pod):
                    break
                await self._change.wait()
        if begun:
            await self._describe(is_complete=True)

    async def _was_completed(self) -> bool:
        with suppress(orjson.JSONDecodeError):
            stored = orjson.loads(await self._shared.store.get(layout.pod_file(self.folder)) or b"")
            self._pod = described(self._pod, stored)
            return bool(stored["isComplete"])
        return False

    async def _describe(self, *, is_complete: bool = False) -> None:
        async with self._describing:
            description = orjson.dumps(self._pod | {"isComplete": is_complete}, option=orjson.OPT_APPEND_NEWLINE)
            if description != self._description:
                await self._shared.store.put(layout.pod_file(self.folder), description)
                self._description = description

    async def _copy(self, container: str) -> None:
        shared = self._shared
        parts = LogParts(shared.store, layout.container_folder(self.folder, container), shared.log_limit)
        if self._resumes:
            await parts.resume()
        await shared.store.room()
        shared.open_logs.add(parts)
        async with asyncio.TaskGroup() as group:
            saver = group.create_task(parts.keep_saving())
            await self._read_to_the_end(container, parts)
            shared.store.troubles.note(Failing.LOGS, parts, None)
            await parts.save()
            saver.cancel()
        shared.open_logs.discard(parts)

    async def _read_to_the_end(self, container: str, parts: LogParts) -> None:
        """An answer also ends when a connection does, so the last one is asked for after the container's end."""
        shared, troubles, pause = self._shared, self._shared.store.troubles, FIRST_PAUSE
        # What the log ended with when an answer last came to its end, and a line after that which had no break.
        whole_at, last_words, life = None, b"", 0
        while not self._is_gone:
            change, is_last, began = self._change, not may_write(self._pod, container), time.monotonic()
            # The node may have dropped the life before this one already, which is no loss if that was read to its end.
            follows_on = whole_at == parts.recent and may_restart(self._pod, container)
            follows_on = follows_on and restarts(self._pod, container) <= life + 1
            try:
                # After a start, thousands of pods may be waiting that ended long ago.
                async with shared.catching_up if is_last and self._resumes else nullcontext():
                    last_words = await self._read(container, parts, follow=not is_last, follows_on=follows_on)
                whole_at, life = parts.recent, restarts(self._pod, container)
                troubles.note(Failing.LOGS, parts, None)
            except (NotFound, Invalid):  # the pod has gone, or the node cannot give this log
                pass
            except ApiError as error:
                is_last = False
                troubles.note(Failing.LOGS, parts, f"the log of {key_of(self._pod)} cannot be read: {error.report}")
            if is_last:
                break
            pause = FIRST_PAUSE if time.monotonic() > began + LONGEST_PAUSE else min(2 * pause, LONGEST_PAUSE)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await change.wait()
        if whole_at != parts.recent:
            troubles.gaps.inc()
            last_words = f"{format_instant(int(time.time()))[:-1]}.000000000Z ".encode() + MISSING
        await parts.add(last_words)

    async def _read(self, container: str, parts: LogParts, *, follow: bool, follows_on: bool) -> bytes:
        """Returns a last line that has no break, which may yet be continued."""
        latest = Bookmark(parts.recent).latest
        since = None if latest is None else format_instant(latest // 10**9 - _OVERLAP_SECONDS)
        log = partial(stamped_log, self._shared.kube, key_of(self._pod), container, since)
        async with log(follow=follow) as current:
            # Only now, or a restart in between would put a whole life of the container out of sight.
            if may_restart(self._pod, container):
                with suppress(Invalid, NotFound):
                    async with log(previous=True) as previous:
                        bookmark = Bookmark(parts.recent)
                        await parts.add(await self._take(previous, parts, bookmark))
                        follows_on |= bookmark.is_passed
            return await self._take(current, parts, Bookmark(parts.recent, follows_on=follows_on))

    async def _take(self, chunks: AsyncIterator[bytes], parts: LogParts, bookmark: Bookmark) -> bytes:
        cutter = LineCutter()
        try:
            async for chunk in chunks:
                await parts.add(bookmark.after(cutter.feed(chunk)))
            if (rest := cutter.rest()) is None:
                raise Invalid(0, "the kubelet has ended the log with an error")
            return bookmark.after(rest)
        finally:
            self._shared.store.troubles.gaps.inc(bookmark.has_gap)
