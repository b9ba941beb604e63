"""A new leader confirms the turns that runs have used, even where the limit would not give them now."""

import pytest

from rondo.api.base import format_instant
from rondo.api.resources import RUNS
from tests.unit.kinds.pipeline.support import World, task
from tests.unit.kinds.run.support import running

TASKS = task("a", retry={"limit": 1, "initialSeconds": 600}), task("b", "a")


def holders(world):
    return sorted(each["metadata"]["name"] for each in world.runs() if each["status"].get("hasTurn"))


async def manual_runs(world):
    world.create_run("one")
    world.create_run("two")


async def backfilled_runs(world):
    world.backfill("ab", "03-01 10:00", "03-01 12:00", maxConcurrent=2)
    await world.settle(5)
    world.create_run("one")


@pytest.mark.parametrize(("begin", "count"), [(manual_runs, 2), (backfilled_runs, 3)])
async def test_runs_between_two_tries_keep_their_turns(begin, count):
    world = await World(*TASKS, maxConcurrent=3).settle()
    await begin(world)
    await world.settle(5)
    world.edit(maxActiveRuns=1)
    await world.finish(*["a"] * count, failed=True)
    await world.settle(5)
    before = holders(world)
    assert (len(before), running(world)) == (count, [])
    world.restart()
    await world.settle(15)
    assert holders(world) == before


async def test_a_stored_turn_that_was_never_used_must_fit():
    world = await World(*TASKS).settle()
    for name in "one", "two":
        world.create_run(name)
        await world.settle(5)
    await world.finish("a", failed=True)
    late = world.run("two")
    tasks = [{"name": name, "state": "Queued"} for name in "ab"]
    turn = {"hasTurn": True, "turnSince": format_instant(world.now), "tasks": tasks}
    world.store(RUNS, late | {"status": late["status"] | turn})
    world.restart()
    await world.settle(15)
    assert (holders(world), running(world)) == (["one"], [])
