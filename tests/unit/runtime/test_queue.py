import asyncio
import time

import pytest

from rondo.api.names import Key
from rondo.api.resources import SCHEDULED_JOBS
from rondo.controllers.context import Item
from rondo.runtime.queue import WorkQueue
from tests.unit.kube.virtual_time import on_virtual_time


def item(path):
    return Item(SCHEDULED_JOBS, Key(*path.split("/")))


async def work(queue, paths, reconcile, log, length):
    for path in paths:
        queue.add(item(path))
    running = asyncio.create_task(queue.run(reconcile))
    async with asyncio.timeout(60):
        while len(log) < length:  # noqa: ASYNC110
            await asyncio.sleep(0.001)
    running.cancel()
    return log


async def test_creates_go_before_status_writes_and_namespaces_take_turns():
    queue, log = WorkQueue(1), []

    async def reconcile(one):
        log.append(f"create {one.key}")
        await queue.defer()
        log.append(f"status {one.key}")

    await work(queue, ["burst/a", "burst/b", "burst/c", "quiet/x"], reconcile, log, 8)
    assert log[:2] == ["create burst/a", "create quiet/x"]
    assert log.index("status quiet/x") < log.index("create burst/c") < log.index("status burst/a")


async def test_it_knows_which_items_are_due_at_a_moment():
    queue, log = WorkQueue(1, now=lambda: 0), []

    async def reconcile(one):
        log.append(one)
        return int(one.key.name) or None

    await work(queue, ["a/0", "a/60", "b/60", "a/61"], reconcile, log, 4)
    assert [len(queue.due_at(moment)) for moment in (59, 60, 61)] == [0, 2, 1]


@pytest.mark.parametrize(
    ("asked_at", "woken_at", "passes"), [([5, 6], [], [0, 7]), ([5], [6], [0, 6]), ([0.5], [], [0, 2.5])]
)
@on_virtual_time
async def test_a_pass_that_can_wait_comes_two_seconds_later_unless_another_comes_first(asked_at, woken_at, passes):
    loop = asyncio.get_running_loop()
    queue, log = WorkQueue(1, now=loop.time), []

    async def reconcile(_):
        log.append(loop.time())
        await asyncio.sleep(0.75)
        return 1000

    for moments, ask in ((asked_at, queue.add_soon), ([0, *woken_at], queue.add)):
        for moment in moments:
            loop.call_at(moment, ask, item("a/b"))
    running = asyncio.create_task(queue.run(reconcile))
    await asyncio.sleep(60)
    running.cancel()
    assert log == passes


async def test_status_writes_take_a_quarter_of_the_slots_and_all_get_done():
    queue, log, writing = WorkQueue(8), [], set()

    async def reconcile(one):
        await queue.defer()
        writing.add(one)
        await asyncio.sleep(0.001)
        log.append(len(writing))
        writing.remove(one)

    assert max(await work(queue, [f"n{number % 3}/{number}" for number in range(30)], reconcile, log, 30)) == 2


async def test_an_item_added_during_its_pass_gets_one_more_and_never_two_at_once():
    queue, log = WorkQueue(4), []

    async def reconcile(one):
        log.append("begin")
        if len(log) == 1:
            queue.add(one)
            queue.add(one)
        await asyncio.sleep(0.01)
        log.append("end")

    assert await work(queue, ["n/a", "n/a"], reconcile, log, 4) == ["begin", "end", "begin", "end"]
    assert queue.depth == 0


async def test_a_pass_comes_again_when_it_asked_and_not_before():
    queue, log, due = WorkQueue(1), [], time.time() + 0.05

    async def reconcile(_):
        log.append(time.time())
        return due if len(log) == 1 else None

    assert (await work(queue, ["n/a"], reconcile, log, 2))[1] >= due


async def test_a_failing_item_is_retried_and_disturbs_no_other():
    queue, log = WorkQueue(1), []

    async def reconcile(one):
        log.append(one.key.name)
        if log == ["bad"]:
            raise ValueError("a bug")

    assert await work(queue, ["n/bad", "n/good"], reconcile, log, 3) == ["bad", "good", "bad"]


@pytest.mark.parametrize(("seconds", "place"), [(1, 7), (4, 5)])
@on_virtual_time
async def test_a_timer_that_can_wait_goes_after_all_other_work_but_not_for_ever(seconds, place):
    loop = asyncio.get_running_loop()
    queue, log = WorkQueue(1, loop.time), []
    queue.can_wait = lambda one: one.key.name == "follower"

    async def reconcile(one):
        if loop.time() < 1:
            return 1
        log.append(one.key.name)
        await asyncio.sleep(seconds)
        return None

    await work(queue, ["a/follower", *(f"b/{number}" for number in range(7))], reconcile, log, 8)
    assert log.index("follower") == place
