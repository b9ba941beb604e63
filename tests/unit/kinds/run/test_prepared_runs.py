"""A Pipeline's Run and first Jobs that are decided ahead of a burst."""

import pytest

from rondo.api.names import Key
from rondo.api.resources import JOBS, PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.api.run import run_name
from rondo.controllers import pipeline, scheduledjob
from rondo.controllers.context import Item
from rondo.kube.errors import ApiError, Unreachable
from tests.unit.kinds.pipeline.support import World, task
from tests.unit.kinds.scheduledjob.support import at

DUE = at("01:00")
PIPELINE = Item(PIPELINES, Key("default", "p"))
A, B, C = (Item(SCHEDULED_JOBS, Key("default", f"p-{name}")) for name in "abc")


async def prepared(**spec):
    world = await World(task("a"), task("b", "a"), task("c"), **spec).until("00:59")
    world.dispatcher.prepare(PIPELINE, DUE)
    world.writes.clear()
    return world


def hear_news(world):
    for resource, _, body, _ in world.news:
        world.cache.put(resource, body)


async def passes(world, *items, moment=DUE):
    world.now = moment
    for item in items:
        await world.dispatcher.reconcile(item)


def created(world):
    bodies = [body for (resource, _), body in sorted(world.objects.items()) if resource in (JOBS, RUNS)]
    return [(each["spec"], *map(each["metadata"].get, ("name", "labels", "annotations"))) for each in bodies]


async def test_nothing_is_decided_between_the_planned_time_and_the_creates(monkeypatch):
    world = await prepared()
    for module in (pipeline, scheduledjob):
        monkeypatch.setattr(module, "decide", lambda *_: 1 / 0)
    for item in (PIPELINE, A, C):
        with pytest.raises(ZeroDivisionError):
            await passes(world, item)
    assert [kind for verb, kind, _ in world.writes if verb == "create"] == ["Run", "Job", "Job"]


@pytest.mark.parametrize("spec", [{}, {"concurrencyPolicy": "Forbid"}, {"maxActiveRuns": 3, "runTimeoutSeconds": 600}])
async def test_the_run_is_the_same_as_one_that_was_not_decided_ahead(spec):
    world, other = await prepared(**spec), await World(task("a"), task("b", "a"), task("c"), **spec).until("01:01")
    await passes(world, PIPELINE)
    assert {A, C} <= world.queue.keys()
    await passes(world, A, C)
    assert created(world) == created(other) != []
    await world.finish_all()
    assert (world.started, world.phase("01:00")) == (["a 01:00", "c 01:00", "b 01:00"], "Succeeded")


async def test_only_the_pipeline_has_anything_to_do_at_first():
    world = await World(task("a"), task("b", "a"), task("c")).until("00:59")
    assert [world.dispatcher.can_wait(item) for item in (PIPELINE, A, B)] == [False, False, True]
    world.dispatcher.prepare(PIPELINE, DUE)
    assert [world.dispatcher.can_wait(item) for item in (PIPELINE, A, B)] == [False, True, True]
    await passes(world, PIPELINE)
    assert not world.dispatcher.can_wait(B)  # its timer may be for a retry now


@pytest.mark.parametrize(("items", "moment"), [((PIPELINE, A), DUE - 1), ((A,), DUE)])
async def test_no_run_comes_before_its_time_and_no_job_before_its_turn(items, moment):
    world = await prepared()
    await passes(world, *items, moment=moment)
    assert created(world) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda world: world.edit(suspend=True),
        lambda world: world.edit(schedule="30 * * * *"),
        lambda world: world.create_run(run_name("p", DUE), plannedTime="2026-03-05T01:00:00Z", cancel=True),
        lambda world: world.create_run("by-hand"),
    ],
)
async def test_a_change_in_the_last_moment_undoes_the_run(change):
    world = await prepared()
    change(world)
    hear_news(world)
    await passes(world, PIPELINE, moment=DUE)
    assert ("create", "Run", run_name("p", DUE)) not in world.writes
    assert all(item in world.queue and item not in world.dispatcher._prepared for item in (A, C))


async def test_a_suspension_while_the_run_is_created_holds_its_jobs():
    def suspend(resource, _):
        if resource == RUNS:
            world.edit(suspend=True)
            hear_news(world)

    world = await prepared()
    world.admit = suspend
    await passes(world, PIPELINE, A, C)
    assert (len(world.runs()), (await world.settle(60)).started) == (1, [])


async def test_a_run_that_cannot_be_created_gives_no_turn():
    def fail(resource, _):
        if resource == RUNS:
            raise Unreachable("no answer in time")

    world = await prepared()
    world.admit = fail
    with pytest.raises(ApiError):
        await passes(world, PIPELINE)
    await passes(world, A, C)
    assert world.started == []
    world.admit = lambda *_: None
    assert sorted((await world.settle(5)).started) == ["a 01:00", "c 01:00"]


async def test_a_new_leader_finds_the_turn():
    world = await prepared()
    await passes(world, PIPELINE)
    world.create_run("by-hand")
    world.restart()
    assert (sorted((await world.settle(60)).started), world.phase("by-hand")) == (["a 01:00", "c 01:00"], "Queued")


async def test_a_run_under_way_keeps_the_only_turn():
    world = await World(task("a"), task("b", "a")).until("01:30")
    await world.finish("a")
    await world.until("01:59")
    world.dispatcher.prepare(PIPELINE, at("02:00"))
    await passes(world, PIPELINE, A, moment=at("02:00"))
    assert (world.started, world.run("02:00")) == (["a 01:00", "b 01:00"], None)


@pytest.mark.parametrize(("late", "count"), [(4, 2), (6, 0)])
async def test_a_starting_deadline_is_judged_by_the_real_clock(late, count):
    world = await prepared(startingDeadlineSeconds=5)
    await passes(world, PIPELINE, A, moment=DUE + late)
    assert len(created(world)) == count


async def test_the_jobs_stay_prepared_if_the_watch_is_quicker_than_the_reply():
    async def create(*given):
        reply = await send(*given)
        hear_news(world)
        return reply

    world = await prepared()
    send, world.server.create = world.server.create, create
    await passes(world, PIPELINE)
    assert all(item in world.dispatcher._prepared for item in (A, C))
