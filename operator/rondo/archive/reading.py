"""Reads one namespace's part of an archive."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from io import BytesIO
from posixpath import basename
from typing import TypeVar

import orjson
from pydantic import ValidationError

from rondo.api.base import Json, Model, parse_instant
from rondo.api.resources import PIPELINES, Resource
from rondo.api.run import Run
from rondo.archive import layout
from rondo.archive.lines import as_written
from rondo.archive.store import ArchiveStore, StoredFile
from rondo.history.record import RecordedTry

Span = tuple[int, int]
"""Planned times, from the first up to but not including the second."""

_Record = TypeVar("_Record", bound=Model)
_DAYS_AT_ONCE = 16
_LAST_TIMES = 2
_FOLDER = "folder"


def is_archived(pod: Json) -> bool:
    return _FOLDER in pod


async def is_archive(store: ArchiveStore) -> bool:
    """A mistyped address would otherwise look like an archive that has nothing."""
    return await store.get(layout.MARKER) is not None


class Archive:
    """Its methods raise StoreError. A damaged line or file is left out, so that it hides no other."""

    def __init__(self, store: ArchiveStore, homes: Sequence[str]) -> None:
        """It reads these folders as one, and can reach no other."""
        self._store, self._homes = store, homes

    async def tries(self, job: str, span: Span | None = None, most: int | None = None) -> list[RecordedTry]:
        tries = await self._records(RecordedTry, layout.tries_folder(job), span, most)
        # A job that is restored brings its record into the new namespace's home.
        return list(
            {(each.planned_time, each.origin, each.try_number, each.started_at): each for each in tries}.values()
        )

    async def runs(
        self, pipeline: str, span: Span | None = None, most: int | None = None, *, earliest: bool = False
    ) -> list[Run]:
        return await self._records(Run, layout.runs_folder(pipeline), span, most, earliest)

    async def pipelines(self) -> list[str]:
        return sorted(set(map(basename, (await self._children(PIPELINES.plural))[0])))

    async def run(self, name: str) -> Run | None:
        """The latest of that name."""
        runs = []
        for home in self._homes:
            match _parsed(await self._store.get(f"{home}/{layout.run_pointer(name)}")):
                case {"pipeline": str(pipeline), "plannedTime": str(time)}:
                    runs += await self.runs(pipeline, (planned := parse_instant(time), planned + 1))
        named = [run for run in reversed(runs) if run.metadata.name == name]
        return max(named, key=lambda run: run.metadata.creation_timestamp or 0, default=None)

    async def times(self, kind: Resource, owner: str) -> list[int]:
        """Those under which it has pods, oldest first."""
        return layout.logs_times((await self._children(layout.logs_folder(kind, owner)))[0])

    async def pods(self, kind: Resource, owner: str, time: int | None) -> list[Json]:
        """Those of a planned time, or without one the last few."""
        times = [time] if time is not None else (await self.times(kind, owner))[-_LAST_TIMES:]
        folders = [layout.logs_folder(kind, owner, each) for each in times]
        files = [file for folder in folders for file in (await self._children(folder))[1]]
        bodies = map(_parsed, await asyncio.gather(*map(self._store.get_listed, files)))
        return [
            body | {_FOLDER: file.path.removesuffix(".json")}
            for file, body in zip(files, bodies, strict=True)
            if body.keys() >= {"metadata", "spec", "status"}
        ]

    async def log(
        self, pod: Json, container: str, tail: int | None = None, limit_bytes: int | None = None
    ) -> AsyncGenerator[bytes, None]:
        """What a container of one of `pods` wrote, or its last lines, of which little more than the limit is read."""
        folder = layout.container_folder(pod[_FOLDER], container)
        offsets = layout.part_offsets([file.path for file in (await self._store.children(folder))[1]])
        if tail is None:
            async for text in self._parts(folder, offsets, 0):
                yield text
            return
        first, lines, size = len(offsets), 0, 0
        while first and lines <= tail and size < (limit_bytes or math.inf):
            first -= 1
            part = await self._store.get(layout.part_file(folder, offsets[first])) or b""
            # The pieces of a long line count as one.
            lines, size = lines + as_written(part).count(b"\n"), size + len(part)
        text = b"".join([each async for each in self._parts(folder, offsets[first:], offsets[first] if first else 0)])
        yield b"".join(deque(BytesIO(text), maxlen=tail))

    async def _parts(self, folder: str, offsets: list[int], end: int) -> AsyncGenerator[bytes, None]:
        for offset in offsets:
            if (part := await self._store.get(layout.part_file(folder, offset))) is None:
                continue
            if offset > end:
                yield f"[rondo: the archive has left out {offset - end:,} bytes here]\n".encode()
            # Parts overlap only if two processes were copying at once.
            yield as_written(part[max(end - offset, 0) :])
            end = max(end, offset + len(part))

    async def _records(
        self, model: type[_Record], folder: str, span: Span | None, most: int | None, earliest: bool = False
    ) -> list[_Record]:
        """Whole days of the span, oldest first: all, or the latest or `earliest` that hold `most` records."""
        first, last = (layout.day_file(span[0]), layout.day_file(span[1] - 1)) if span else ("", "~")
        by_day: dict[str, list[StoredFile]] = {}
        for file in sorted((await self._children(folder))[1], key=lambda file: file.modified):
            by_day.setdefault(basename(file.path), []).append(file)
        days = [by_day[day] for day in sorted(by_day, reverse=earliest) if first <= day <= last]
        lines, at_once = list[bytes](), min(_DAYS_AT_ONCE, most or _DAYS_AT_ONCE)
        while days and (most is None or len(lines) < most):
            days, batch = days[:-at_once], days[-at_once:]
            for day in reversed(await asyncio.gather(*map(self._lines, batch))):
                if most is None or len(lines) < most:
                    lines = lines + day if earliest else day + lines
        records = []
        for line in lines:
            with suppress(ValidationError):
                records.append(model.model_validate_json(line))
        return records

    async def _lines(self, files: list[StoredFile]) -> list[bytes]:
        return [line for file in files for line in (await self._store.get_listed(file)).splitlines()]

    async def _children(self, folder: str) -> tuple[list[str], list[StoredFile]]:
        found = await asyncio.gather(*(self._store.children(f"{home}/{folder}") for home in self._homes))
        return [each for folders, _ in found for each in folders], [each for _, files in found for each in files]


def _parsed(content: bytes | None) -> Json:
    with suppress(orjson.JSONDecodeError):
        if isinstance(body := orjson.loads(content or b""), dict):
            return body
    return {}
