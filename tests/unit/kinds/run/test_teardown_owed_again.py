"""A rerun gets its setup and its teardown, however the two had ended."""

import pytest

from rondo.planning.run_order import RunOrder, Stage, Standing
from tests.unit.kinds.pipeline.support import task
from tests.unit.kinds.run.support import ask, begin, names, of_any_trigger, repair, skip
from tests.unit.planning.test_run_order import after

GRAPH = {"s": after(teardowns=("t",)), "x": after("s", teardowns=("t",)), "t": after("xs", teardown_of="s")}
RENTAL = (
    task("rent", skipExitCode=99),
    task("load", "rent", onSkip="Continue"),
    task("free", "load", teardownOf="rent"),
)


def done(started_at=None, marked_at=None, **more):
    return Standing(Stage.SUCCEEDED, started_at, marked_at, **more)


CASES = {
    "marked after all": (done(1), done(2), done(None, 5), False),
    "marked ahead of its run": (done(6), done(7), done(None, 5), False),
    "marked after a rerun": (done(4, is_by_repair=True), done(2), done(None, 5), False),
    "marked before a rerun": (done(6, is_by_repair=True), done(2), done(None, 5), True),
    "marked in the second of a rerun": (done(5, is_by_repair=True), done(2), done(None, 5), True),
    "tried, and marked in the second of a start": (done(1), done(5), done(3, 5), True),
    "tried, and marked with an approval": (done(1), done(5, 5), done(3, 5), False),
    "run before an approval": (done(1), done(6, 6), done(5), False),
    "run before its external setup is marked again": (done(6, 6), done(2), done(5), True),
    "run in the second of the last start": (done(1), done(5), done(5), False),
}


@pytest.mark.parametrize(("setup", "user", "teardown", "is_owed"), CASES.values(), ids=CASES)
def test_which_starts_open_a_teardown_again(setup, user, teardown, is_owed):
    order = RunOrder(GRAPH.get, {"s": setup, "x": user, "t": teardown}.get)
    assert order.repeats("t") == ["t"] * is_owed


@of_any_trigger
@pytest.mark.parametrize("action", ["MarkSucceeded", "Cancel"])
async def test_a_teardown_that_a_person_has_ended_follows_a_rerun_of_its_setup(trigger, action):
    world, run = await begin(trigger, *RENTAL)
    assert (await ask(world, run, "free", action))["accepted"]
    await world.finish_all()
    assert names(world) == "rent load"
    await repair(world, run, "rent")
    await world.finish_all()
    assert names(world) == "rent load rent free"


@of_any_trigger
async def test_a_setup_that_had_no_work_is_repeated_after_its_teardown(trigger):
    world, run = await begin(trigger, *RENTAL)
    await skip(world, "rent")
    await world.finish_all()
    await repair(world, run, "load")
    await skip(world, "rent")
    await world.finish_all()
    assert names(world) == "rent load free rent load free"
