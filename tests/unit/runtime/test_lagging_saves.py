"""The queue under more work than the API server can take, on virtual time."""

import asyncio
from collections import Counter

import pytest

from rondo.api.names import Key
from rondo.api.resources import JOBS, SCHEDULED_JOBS
from rondo.controllers.context import Change, Item
from rondo.kube.errors import Conflict
from rondo.runtime.queue import WorkQueue
from tests.unit.kube.virtual_time import on_virtual_time

RUNNING = {"metadata": {"name": "job"}, "status": {}}
ENDED = RUNNING | {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}


class Fleet:
    """Jobs with a backlog. The server does one thing at a time: 500 creates a second, or 100 status writes."""

    def __init__(self, job_seconds, conflicts=0):
        self.loop, self.server, self.job_seconds = asyncio.get_running_loop(), asyncio.Lock(), job_seconds
        self.queue = WorkQueue(32, now=self.loop.time)
        self.left, self.running, self.ended_at = Counter(), set(), {}
        self.first_starts, self.lags, self.conflicts = {}, [], conflicts

    def add(self, namespace, count, instances=1):
        for item in (Item(SCHEDULED_JOBS, Key(namespace, str(number))) for number in range(count)):
            self.left[item] = instances
            self.queue.add(item)

    async def call(self, seconds):
        async with self.server:
            await asyncio.sleep(seconds)

    def end(self, item):
        self.running.remove(item)
        self.ended_at[item] = self.loop.time()
        self.queue.add(item)
        self.queue.changed(Change(JOBS, item.key, ENDED, item, False, RUNNING))

    async def reconcile(self, item):
        ended_at, may_start = self.ended_at.pop(item, None), self.left[item] and item not in self.running
        saves_first = may_start and ended_at and self.queue.saves_lag()
        if may_start and not saves_first:
            self.left[item] -= 1
            self.running.add(item)
            await self.call(0.002)
            self.first_starts.setdefault(item, self.loop.time())
            self.loop.call_later(self.job_seconds, self.end, item)
        if not saves_first:
            await self.queue.defer()
        await self.call(0.01)
        if ended_at and self.conflicts:
            self.conflicts -= 1
            self.ended_at[item] = ended_at
            raise Conflict(409, "it has changed")
        self.lags += [self.loop.time() - ended_at] if ended_at else []
        return self.loop.time() if saves_first else None

    async def work(self, seconds):
        running = asyncio.create_task(self.queue.run(self.reconcile))
        await asyncio.sleep(seconds)
        running.cancel()


@pytest.mark.parametrize(("namespaces", "job_seconds", "conflicts"), [(1, 0.1, 0), (1, 0.5, 20), (50, 0.1, 0)])
@on_virtual_time
async def test_outcomes_are_saved_within_ten_seconds_through_a_backlog(namespaces, job_seconds, conflicts):
    fleet = Fleet(job_seconds, conflicts)
    for number in range(namespaces):
        fleet.add(f"team-{number}", 3000 // namespaces, instances=2)
    await fleet.work(250)
    assert len(fleet.lags) == 6000
    assert sorted(fleet.lags)[len(fleet.lags) * 99 // 100] <= 10


@on_virtual_time
async def test_a_burst_is_not_slowed_by_the_jobs_that_end_in_it():
    fleet = Fleet(job_seconds=0.5)
    fleet.add("burst", 100)
    fleet.loop.call_later(0.55, setattr, fleet, "job_seconds", 60)
    fleet.loop.call_later(0.55, fleet.add, "burst", 1100)
    await fleet.work(10)
    assert (len(fleet.first_starts), len(fleet.lags)) == (1100, 100)
    assert max(fleet.first_starts.values()) - 0.55 < 2.5


@on_virtual_time
async def test_lagging_saves_do_not_hold_up_another_namespace():
    fleet = Fleet(job_seconds=0.1)
    fleet.add("behind", 3000)
    fleet.loop.call_later(10, fleet.add, "neighbour", 1)
    await fleet.work(11)
    assert len(fleet.first_starts) < 3000
    assert fleet.first_starts[Item(SCHEDULED_JOBS, Key("neighbour", "0"))] < 10.5
