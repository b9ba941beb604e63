"""The Jobs and Runs that are decided ahead of a burst. Whatever concerns an owner meanwhile undoes its own."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import orjson

from rondo.api.base import Json
from rondo.controllers.context import Item

# Until the next planned time, a minute later at the earliest, the clock alone changes no prepared start.
_VALID_SECONDS = 59


class _Entry(NamedTuple):
    due: int
    body: bytes  # as JSON, since thousands wait at once


class PreparedStarts:
    """A first task's Job rests on all that its Pipeline reads, so it is undone with the Pipeline's Run."""

    def __init__(self, now: Callable[[], float], enqueue: Callable[[Item], None]) -> None:
        self._now, self._enqueue = now, enqueue
        self._entries: dict[Item, _Entry] = {}
        self._tasks: dict[Item, Sequence[Item]] = {}

    def __contains__(self, owner: Item) -> bool:
        return owner in self._entries

    def put(self, owner: Item, due: int, body: Json, tasks: Sequence[Item] = ()) -> None:
        self._entries[owner] = _Entry(due, orjson.dumps(body))
        if tasks:
            self._tasks[owner] = tasks

    def undo(self, owner: Item) -> None:
        for each in (owner, *self._tasks.pop(owner, ())):
            self._entries.pop(each, None)

    def take(self, owner: Item) -> tuple[int, Json] | None:
        """As the owner's pass begins: the planned time, and what to create for it at once."""
        entry = self._entries.pop(owner, None)
        has_work = owner not in self._tasks or any(task in self for task in self._tasks[owner])
        if entry and has_work and 0 <= self._now() - entry.due < _VALID_SECONDS:
            return entry.due, orjson.loads(entry.body)
        self.undo(owner)
        return None

    def start_tasks(self, pipeline: Item) -> None:
        """Their run has its turn. To wake them would undo their Jobs."""
        for task in self._tasks.get(pipeline, ()):
            self._enqueue(task)
