"""Gets ready for a minute in which many jobs or Pipelines are due, so that little but creates is left to do in it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from rondo.api.resources import PIPELINES
from rondo.controllers.context import Item

_FIRST_LOOK_SECONDS = 45
_WARM_UP_SECONDS = 3
_SECONDS_A_JOB = 0.004
_SECONDS_A_PIPELINE = 0.02
# Deciding ahead means deciding twice. Fewer jobs than this have their Jobs within a tenth of a second anyway.
_FEWEST_TO_PREPARE = 50


async def get_ready_for_bursts(
    due_at: Callable[[float], Sequence[Item]],
    prepare: Callable[[Item, int], None],
    warm_up: Callable[[int], Awaitable[None]],
    concurrency: int,
    now: Callable[[], float] = time.time,
) -> None:
    """Schedules fire on whole minutes. Idle connections are closed, and a single handshake is quick."""
    while True:
        minute = int(now() + _WARM_UP_SECONDS) // 60 * 60 + 60
        ready_by = minute - _WARM_UP_SECONDS
        await asyncio.sleep(minute - _FIRST_LOOK_SECONDS - now())
        # As late as possible, since any change to a job undoes its preparation.
        needed = sum(_SECONDS_A_PIPELINE if item.resource == PIPELINES else _SECONDS_A_JOB for item in due_at(minute))
        await asyncio.sleep(ready_by - needed - now())
        due = due_at(minute)
        for item in due if len(due) >= _FEWEST_TO_PREPARE else ():
            if now() < minute - 1:
                prepare(item, minute)
                await asyncio.sleep(0)
        await asyncio.sleep(ready_by - now())
        if len(due) > 1:
            await warm_up(min(len(due), concurrency))
        await asyncio.sleep(_WARM_UP_SECONDS)
