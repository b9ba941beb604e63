"""Slows calls down after a 429: none until its Retry-After is over, and then only as many at once as were accepted.

Without that second half, every pause would end in a volley of which the server again takes a few and refuses the rest.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

_DOUBLING_SECONDS = 5
_MOST_DOUBLINGS = 20
_RECHECK_SECONDS = 1


class Throttle:
    def __init__(self) -> None:
        self._line = asyncio.Lock()
        self._freed = asyncio.Event()
        self._under_way = 0
        self._paused_until = -math.inf
        self._accepted = 1

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Calls get their turns in the order in which they ask."""
        async with self._line:
            while self._under_way >= self._allowed():
                self._freed.clear()
                # Time alone ends a pause and widens the limit, so calls that hang do not hold up the rest for long.
                with suppress(TimeoutError):
                    async with asyncio.timeout(max(self._paused_until - _now(), 0) or _RECHECK_SECONDS):
                        await self._freed.wait()
            self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1
            self._freed.set()

    def refused(self, seconds: float) -> None:
        """Call it within the refused call's turn."""
        # Of a volley, the first refusal has seen all calls that are under way, and each refusal takes one off.
        before = self._accepted if _now() < self._paused_until else self._under_way
        self._accepted = max(before - 1, 1)
        self._paused_until = max(self._paused_until, _now() + seconds)

    def _allowed(self) -> int:
        calm = _now() - self._paused_until
        return 0 if calm < 0 else int(self._accepted * 2 ** min(calm / _DOUBLING_SECONDS, _MOST_DOUBLINGS))


def _now() -> float:
    return asyncio.get_running_loop().time()
