"""Copies the tries from jobs' records, and the Runs that have ended, into a file for each planned day."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import orjson

from rondo.api.base import Json, format_instant
from rondo.api.names import Key
from rondo.api.resources import key_of
from rondo.api.run import Run, RunStatus
from rondo.api.scheduledjob_status import StoredRecord
from rondo.archive import layout
from rondo.archive.patience import PatientStore
from rondo.history.record import readable_runs

_WRITERS = 8
_RUN_FIELDS: Json = {
    "metadata": {"name", "namespace", "uid", "creation_timestamp"},
    "spec": True,
    "status": RunStatus.model_fields.keys() - {"conditions", "requests", "last_handled_request", "answered_requests"},
}


class DayEntry(NamedTuple):
    planned: int
    content: Json
    pointer: str | None = None
    """For a Run, the file that leads to it from its name."""


def _identity(entry: Json) -> object:
    """With its start in it, the try of a job that was created again is another. One that was restored is the same."""
    if "metadata" in entry:
        return entry["metadata"]["uid"]
    return entry["plannedTime"], entry.get("attempt"), entry["tryNumber"], entry["startedAt"]


class RecordCopy:
    def __init__(self, store: PatientStore, retention: int) -> None:
        self._store, self._retention = store, retention
        self._counts: dict[str, int] = {}  # by UID, how many tries each job had when it was last seen
        self._due: dict[str, list[Iterable[DayEntry]]] = {}
        self._folders = asyncio.Queue[str]()

    def job_changed(self, home: str, body: Json) -> None:
        uid, record = body["metadata"]["uid"], StoredRecord.model_validate(body.get("status", {}).get("record", {}))
        if record.run_count > (known := self._counts.get(uid, 0)):
            tries = self._tries(key_of(body), uid, record, known)
            # Of thousands of jobs that are seen for the first time, the records stay packed until their turn.
            self._add(f"{home}/{layout.tries_folder(key_of(body).name)}", list(tries) if known else tries)
        self._counts[uid] = record.run_count

    def job_deleted(self, uid: str) -> None:
        self._counts.pop(uid, None)

    def run_changed(self, home: str, body: Json) -> None:
        run = Run.model_validate(body)
        if run.has_ended and self._is_recent(run.status.finished_at or run.planned):
            content = run.model_dump(mode="json", by_alias=True, exclude_none=True, include=_RUN_FIELDS)
            entry = DayEntry(run.planned, content, f"{home}/{layout.run_pointer(run.metadata.name)}")
            self._add(f"{home}/{layout.runs_folder(run.spec.pipeline)}", [entry])

    async def run(self) -> None:
        await asyncio.gather(*(self._write() for _ in range(_WRITERS)))

    async def written(self) -> None:
        await self._folders.join()

    def _is_recent(self, finished_at: int) -> bool:
        return finished_at >= time.time() - self._retention

    def _tries(self, job: Key, uid: str, record: StoredRecord, known: int) -> Iterator[DayEntry]:
        whose = {"namespace": job.namespace, "job": job.name, "jobUid": uid}
        for each in reversed(readable_runs(record)):
            if each.number > known and self._is_recent(each.finished_at):
                yield DayEntry(each.planned_time, whose | each.to_json())

    def _add(self, folder: str, entries: Iterable[DayEntry]) -> None:
        if folder not in self._due:
            self._folders.put_nowait(folder)
        self._due.setdefault(folder, []).append(entries)

    async def _write(self) -> None:
        while True:
            folder = await self._folders.get()
            # It stays listed meanwhile, so that no other writer takes it.
            while batches := self._due[folder]:
                self._due[folder] = []
                await self._write_days(folder, list(chain(*batches)))
            del self._due[folder]
            self._folders.task_done()

    async def _write_days(self, folder: str, entries: list[DayEntry]) -> None:
        """The newest try is written last. So if it is there, as after most starts, no other day needs a look."""
        days: dict[str, list[DayEntry]] = {}
        for entry in entries:
            path = f"{folder}/{layout.day_file(entry.planned)}"
            days[path] = [*days.pop(path, ()), entry]
        are_many_tries = len(days) > 1 and not entries[-1].pointer
        if are_many_tries and _identity(entries[-1].content) in await self._read(next(reversed(days))):
            return
        for path, of_day in days.items():
            stored = await self._read(path)
            lines = dict(stored)
            for planned, content, pointer in of_day:
                identity, line = _identity(content), orjson.dumps(content)
                # A repair changes a Run. A try only loses detail, when its record has to save room.
                if identity not in lines or (pointer and lines[identity] != line):
                    lines[identity] = line
                    if pointer:
                        place = {"pipeline": content["spec"]["pipeline"], "plannedTime": format_instant(planned)}
                        await self._store.put(pointer, orjson.dumps(place))
            if lines != stored:
                await self._store.put(path, b"".join(line + b"\n" for line in lines.values()))

    async def _read(self, path: str) -> dict[object, bytes]:
        """A line that cannot be read is kept as it is."""
        lines = {}
        for line in (await self._store.get(path) or b"").splitlines():
            identity: object = line
            with suppress(ValueError, LookupError, TypeError):
                identity = _identity(orjson.loads(line))
            lines[identity] = line
        return lines
