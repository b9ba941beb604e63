"""The work queue, which also drives all time.

An item is worked on by one pass at a time, however often it is added. Namespaces take turns, so that one's burst does
not hold up another. Within a namespace, new passes, which may have a Job to create, go before the deferred rest of
earlier ones. That rest cannot starve: its item starts no new pass until it is done. Once a namespace's outcomes are
saved late, the order turns round until it has caught up: first the items with an outcome, then the rests, then new
passes.

The rests get only a share of the slots. A flood of status writes would leave the API server's watch of ScheduledJobs
seconds behind, and everybody's edits and run-nows with it.
"""

import asyncio
import heapq
import logging
import math
import random
import time
from collections import OrderedDict, deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from rondo.api.resources import JOBS
from rondo.controllers.context import Change, Item
from rondo.kube.errors import ApiError, Conflict, NotLeader
from rondo.runtime.unsaved_ends import UnsavedEnds
from rondo.workloads.instances.urgency import has_just_ended

logger = logging.getLogger(__name__)

_DEFERRED_SHARE = 0.25
_SOON_SECONDS = 2
_PATIENCE_SECONDS = 15
_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 60
# Wake-ups are by the wall clock, which can step while the event loop's own clock does not.
_LONGEST_SLEEP_SECONDS = 5


@dataclass
class _Lanes:
    new: OrderedDict[Item, None] = field(default_factory=OrderedDict)
    deferred: OrderedDict[Item, asyncio.Future[None]] = field(default_factory=OrderedDict)
    is_behind: bool = False

    @property
    def is_starting(self) -> bool:
        return bool(self.new) and not self.is_behind

    def holds(self, item: Item) -> bool:
        return item in self.new or item in self.deferred


class WorkQueue:
    def __init__(self, concurrency: int, now: Callable[[], float] = time.time) -> None:
        self._concurrency = concurrency
        self._now = now
        self._deferred_slots = math.ceil(concurrency * _DEFERRED_SHARE)
        # A namespace takes its turns in the first of these while it is starting, and then in the second.
        self._starting: OrderedDict[str, _Lanes] = OrderedDict()
        self._finishing: OrderedDict[str, _Lanes] = OrderedDict()
        self._started_last = False
        self._resumed: set[Item] = set()
        self._unsaved = UnsavedEnds(now)
        self._dirty: set[Item] = set()
        self._passes: dict[Item, asyncio.Task[None]] = {}
        self._working: dict[asyncio.Task[None], Item] = {}
        self._busy = 0
        self._wake_at: dict[Item, float] = {}
        self._soon: dict[Item, float] = {}
        self._timers: list[tuple[float, Item]] = []
        self.can_wait: Callable[[Item], bool] = lambda _: False
        """Whether an item whose timer fires has nothing to start. It then waits a while for the queue to be idle."""
        self._patient: deque[tuple[float, Item]] = deque()
        self._spare: deque[tuple[float, Item]] = deque()
        self._failures: dict[Item, int] = {}
        self._stirred = asyncio.Event()
        self._progress_at = time.monotonic()

    @property
    def depth(self) -> int:
        """Items that wait for a pass, or for the rest of one. Safe to read from another thread."""
        waiting = list(self._starting.values()) + list(self._finishing.values())
        return len(self._patient) + sum(len(lanes.new) + len(lanes.deferred) for lanes in waiting)

    @property
    def stalled_seconds(self) -> float:
        """How long there has been work in hand without any pass moving on."""
        return time.monotonic() - self._progress_at if self._passes else 0.0

    def due_at(self, moment: float) -> list[Item]:
        return [item for item, when in self._wake_at.items() if when == moment and not self.can_wait(item)]

    def add(self, item: Item) -> None:
        if item not in self._dirty:
            self._dirty.add(item)
            if item not in self._passes:
                self._line_up(item)

    def add_soon(self, item: Item) -> None:
        """Within a few seconds. Any pass that begins meanwhile stands for it."""
        if item not in self._dirty and item not in self._soon:
            when = self._soon[item] = self._now() + _SOON_SECONDS
            if item not in self._passes and when < self._wake_at.get(item, math.inf):
                self._set_timer(item, when)
                self._stirred.set()

    def changed(self, change: Change) -> None:
        """A listener of the cache, after the one that adds the owner of a Job."""
        is_job = change.resource == JOBS and change.owner in self._dirty
        if is_job and change.owner and has_just_ended(change.before, change.body):
            self._unsaved.add(change.owner)

    def saves_lag(self) -> bool:
        """Whether the calling pass, if it has not deferred, is of a namespace that is behind with its outcomes."""
        task = asyncio.current_task()
        return task is not None and self._working.get(task) in self._resumed

    def put_off(self, times: Mapping[Item, float]) -> None:
        """Before `run`: these items go in this order while the queue is idle, but each by its time or when added."""
        waiting = [item for lanes in self._starting.values() for item in lanes.new]
        self._starting.clear()
        self._dirty.clear()
        for item in waiting:
            if item in times:
                self._set_timer(item, times[item])
            else:
                self.add(item)
        self._spare.extend((when, item) for item, when in times.items())

    async def defer(self) -> None:
        """Give up the calling pass's slot until the new passes of its namespace have had theirs."""
        task = asyncio.current_task()
        assert task is not None
        item, turn = self._working[task], asyncio.get_running_loop().create_future()
        namespace = item.key.namespace
        lanes = self._starting.get(namespace) or self._finishing.setdefault(namespace, _Lanes())
        lanes.deferred[item] = turn
        self._release(item)
        await turn

    async def run(self, reconcile: Callable[[Item], Awaitable[float | None]]) -> None:
        try:
            while True:
                self._stirred.clear()
                sleep = self._fire_timers()
                self._dispatch(reconcile)
                alarm = asyncio.get_running_loop().call_later(sleep, self._stirred.set)
                await self._stirred.wait()
                alarm.cancel()
        finally:
            for task in self._working:
                task.cancel()

    def _line_up(self, item: Item) -> None:
        namespace = item.key.namespace
        lanes = self._starting.get(namespace) or self._finishing.get(namespace) or _Lanes()
        if not (lanes.new or lanes.is_behind):
            self._starting[namespace] = self._finishing.pop(namespace, lanes)
        lanes.new[item] = None
        self._stirred.set()

    def _fire_timers(self) -> float:
        now = self._now()
        while self._timers and self._timers[0][0] <= now:
            when, item = heapq.heappop(self._timers)
            if self.can_wait(item):
                self._patient.append((when, item))
            else:
                self._fire(when, item)
        while self._patient and (self._is_idle() or self._patient[0][0] + _PATIENCE_SECONDS <= now):
            self._fire(*self._patient.popleft())
        while self._spare and self._is_idle() and not self._busy:  # each would slow every step of the others
            self._fire(*self._spare.popleft())
        return min(self._timers[0][0] - now, _LONGEST_SLEEP_SECONDS) if self._timers else _LONGEST_SLEEP_SECONDS

    def _fire(self, when: float, item: Item) -> None:
        if self._wake_at.get(item) == when:
            del self._wake_at[item]
            self.add(item)

    def _is_idle(self) -> bool:
        """A few calls that are slow to be answered leave it idle."""
        return not (self._starting or self._finishing) and self._busy < self._deferred_slots

    def _dispatch(self, reconcile: Callable[[Item], Awaitable[float | None]]) -> None:
        while self._busy < self._concurrency:
            may_resume = self._finishing and len(self._resumed) < self._deferred_slots
            if not (may_resume or self._starting):
                return
            self._started_last = bool(self._starting) and not (may_resume and self._started_last)
            namespace, lanes = (self._starting if self._started_last else self._finishing).popitem(last=False)
            ended = self._unsaved.oldest(namespace, lanes.holds)
            lanes.is_behind |= ended is not None and self._unsaved.lags(ended)
            if lanes.is_starting:
                self._begin(next(iter(lanes.new)), lanes, reconcile)
            elif not self._started_last:
                self._resumed.add(item := ended or next(iter(lanes.deferred or lanes.new)))
                self._begin(item, lanes, reconcile)
            if lanes.new or lanes.deferred:
                (self._starting if lanes.is_starting else self._finishing)[namespace] = lanes

    def _begin(self, item: Item, lanes: _Lanes, reconcile: Callable[[Item], Awaitable[float | None]]) -> None:
        """Its pass, or the rest of it."""
        self._busy += 1
        self._progress_at = time.monotonic()
        if item in lanes.deferred:
            lanes.deferred.pop(item).set_result(None)
            return
        del lanes.new[item]
        self._dirty.remove(item)
        self._soon.pop(item, None)
        self._unsaved.pass_begins(item)
        task = self._passes[item] = asyncio.create_task(self._work(item, reconcile), name=f"pass {item.key}")
        self._working[task] = item

    async def _work(self, item: Item, reconcile: Callable[[Item], Awaitable[float | None]]) -> None:
        try:
            wake_at = await reconcile(item)
            self._failures.pop(item, None)
        except Exception as error:
            wake_at = self._now() + self._retry_delay(item, error)
            if isinstance(error, Conflict):
                self._unsaved.keep(item)
        self._unsaved.pass_is_over(item)
        del self._working[self._passes.pop(item)]
        if item in self._soon:
            wake_at = min(self._soon[item], math.inf if wake_at is None else wake_at)
        self._set_timer(item, wake_at)
        if item in self._dirty:
            self._line_up(item)
        self._release(item)

    def _release(self, item: Item) -> None:
        self._resumed.discard(item)
        self._busy -= 1
        self._progress_at = time.monotonic()
        self._stirred.set()

    def _retry_delay(self, item: Item, error: Exception) -> float:
        where = {"kind": item.resource.kind, "object": str(item.key)}
        if isinstance(error, Conflict | NotLeader):
            logger.debug("will try again: %s", error, extra=where)
        elif isinstance(error, ApiError):
            logger.warning("will try again: %s", error, extra=where)
        else:
            logger.error("the pass failed and will be tried again", exc_info=error, extra=where)
        failures = self._failures[item] = min(self._failures.get(item, -1) + 1, 16)
        return min(_FIRST_RETRY_SECONDS * 2.0**failures, _LONGEST_RETRY_SECONDS) * random.uniform(0.75, 1)

    def _set_timer(self, item: Item, when: float | None) -> None:
        if when is None:
            self._wake_at.pop(item, None)
        elif self._wake_at.get(item) != when:
            self._wake_at[item] = when
            heapq.heappush(self._timers, (when, item))
        # Superseded timers stay in the heap until their time, which may be a year away.
        if len(self._timers) > 2 * len(self._wake_at) + 100:
            self._timers = sorted((at, waiting) for waiting, at in self._wake_at.items())
