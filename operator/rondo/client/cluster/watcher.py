"""Waiting on watches, in a way that cannot hang: silence is a result, and a cluster that stays away is an error."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Self, TypeVar

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import key_of
from rondo.client.explain.times import span
from rondo.errors import TimedOut
from rondo.kube.api import EventType, WatchEvent
from rondo.kube.errors import ApiError

_T = TypeVar("_T")


class Watcher:
    """The objects of one watch for each namespace. They change only when asked, so `until` sees every state."""

    def __init__(self, streams: Mapping[str, AsyncGenerator[WatchEvent, None]], patience: float) -> None:
        self.bodies: dict[Key, Json] = {}
        self._streams, self._patience = streams, patience
        self._changes: asyncio.Queue[tuple[str, WatchEvent | ApiError]] = asyncio.Queue()
        self._tasks: list[asyncio.Task[None]] = []
        self._lost: dict[str, tuple[float, ApiError]] = {}

    async def __aenter__(self) -> Self:
        for namespace, stream in self._streams.items():
            self._apply(namespace, await anext(stream))
        self._tasks = [asyncio.create_task(self._pump(*each)) for each in self._streams.items()]
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def until(self, holds: Callable[[], object]) -> bool:
        """Whether it came to hold within the session's patience."""
        deadline = time.monotonic() + self._patience
        while not holds():
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    namespace, change = await self._changes.get()
            except TimeoutError:
                if self._lost:
                    raise next(iter(self._lost.values()))[1] from None
                return False
            self._apply(namespace, change)
            if self._lost:
                # An API server that restarts has as long to come back as it would have to answer.
                deadline = min(since for since, _ in self._lost.values()) + self._patience
        return True

    async def until_checking(self, result: Callable[[], _T | None], check: Callable[[], Awaitable[None]]) -> _T:
        """For as long as it takes, while `check` finds nothing wrong. A hiccup may spoil one check in a row."""
        spoilt = False
        while not (found := result()):
            if await self.until(result):
                continue
            try:
                await check()
                spoilt = False
            except ApiError as error:
                if spoilt or not error.is_passing:
                    raise
                spoilt = True
        return found

    def catch_up(self) -> None:
        """Skip to the latest state that has arrived."""
        while not self._changes.empty():
            self._apply(*self._changes.get_nowait())

    async def _pump(self, namespace: str, stream: AsyncGenerator[WatchEvent, None]) -> None:
        async with aclosing(stream):
            try:
                async for change in stream:
                    self._changes.put_nowait((namespace, change))
            except ApiError as error:
                self._changes.put_nowait((namespace, error))

    def _apply(self, namespace: str, change: WatchEvent | ApiError) -> None:
        if isinstance(change, ApiError):
            raise change
        if change.error:
            self._lost.setdefault(namespace, (time.monotonic(), change.error))
        elif change.type == EventType.DELETED:
            self.bodies.pop(key_of(change.items[0]), None)
        else:
            if change.type == EventType.LISTED:
                self._lost.pop(namespace, None)
                self.bodies = {key: body for key, body in self.bodies.items() if key.namespace != namespace}
            self.bodies |= {key_of(body): body for body in change.items}


class TimeLimit:
    """What --timeout allows, counted from now. It cuts only waits short, never a write."""

    def __init__(self, seconds: int | None) -> None:
        self._seconds, self._began = seconds, time.monotonic()

    @asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._seconds and self._began + self._seconds - time.monotonic()):
                yield
        except TimeoutError:
            raise TimedOut(f"not finished after {span(self._seconds or 0)}; it carries on") from None
