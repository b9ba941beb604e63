"""The Jobs and Runs that are decided ahead of a burst. Whatever concerns an owner meanwhile undoes its own."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import orjson

from rondo.api.base import Json
from rondo.controllers.context import Item

# Until the next planned time, a minute later at the earliest, the clock alone changes no prepared start.
_VALID_SECONDS = 59


class Prepared(NamedTuple):
    due: int
    until: int
    body: bytes  # as JSON, since thousands wait at once
    tasks: Sequence[Item] = ()  # of a Run: those whose Jobs are prepared with it

    @classmethod
    def of(cls, body: Json, due: int, deadline_seconds: int | None) -> Self:
        seconds = _VALID_SECONDS if deadline_seconds is None else min(deadline_seconds, _VALID_SECONDS)
        return cls(due, due + seconds, orjson.dumps(body))


class PreparedStarts:
    def __init__(self, now: Callable[[], float], enqueue: Callable[[Item], None]) -> None:
        self._now, self._enqueue = now, enqueue
        self._known: dict[Item, Prepared] = {}

    def __contains__(self, owner: Item) -> bool:
        return owner in self._known

    def put(self, owner: Item, prepared: Prepared) -> None:
        self._known[owner] = prepared

    def undo(self, owner: Item) -> None:
        if prepared := self._known.pop(owner, None):
            self.hand_over(prepared, has_turn=False)

    def take(self, owner: Item) -> Prepared | None:
        """As the owner's pass begins. A Run is created only for a task that still wants it."""
        prepared = self._known.get(owner)
        is_due = prepared and prepared.due <= self._now() < prepared.until
        if prepared and is_due and (not prepared.tasks or any(task in self for task in prepared.tasks)):
            return self._known.pop(owner)
        self.undo(owner)
        return None

    def hand_over(self, run: Prepared, has_turn: bool) -> None:
        """Queues the first tasks, whose timers may have been left to wait. To wake them would undo their Jobs."""
        for task in run.tasks:
            if not has_turn:
                self.undo(task)
            self._enqueue(task)
