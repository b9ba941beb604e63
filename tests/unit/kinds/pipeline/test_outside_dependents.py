"""A job that depends on a task goes by the Pipeline's saved spec, even before that has reached the task's job."""

import pytest

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from tests.unit.kinds.pipeline.support import TEMPLATE, World, task
from tests.unit.kinds.scheduledjob.support import at

pytestmark = [pytest.mark.parametrize("seed", range(4)), pytest.mark.parametrize("lagging", [None, PIPELINES])]


def until(clock):
    return {"catchUp": True, "startAt": format_instant(at("00:00")), "endAt": format_instant(at(clock))}


async def with_a_dependent(seed, **dependency):
    """Both have run their last instance, that of 00:00."""
    world = World(task("a"), seed=seed, **until("01:00"))
    spec = {"schedule": "0 * * * *", "jobTemplate": TEMPLATE, "dependsOn": [{"name": "p-a", **dependency}]}
    world.create(SCHEDULED_JOBS, {"metadata": {"namespace": "default", "name": "bill"}, "spec": spec | until("01:00")})
    await world.finish_all()
    return await world.until("01:30")


async def extend_the_dependent(world, lagging):
    world.lagging = lagging
    world.patch(SCHEDULED_JOBS, "bill", {"spec": until("02:00")})
    await world.settle()
    world.lagging = None
    await world.settle()


@pytest.mark.parametrize("on_missing", ["Skip", "Ignore"])
async def test_it_waits_for_a_time_that_an_edit_has_just_added(seed, lagging, on_missing):
    world = await with_a_dependent(seed, onMissing=on_missing)
    world.edit(**until("02:00"))
    await extend_the_dependent(world, lagging)
    assert world.started[2:] == ["a 01:00"]
    await world.finish_all()
    assert world.started[2:] == ["a 01:00", "bill 01:00"]


async def test_it_goes_on_after_an_edit_that_leaves_the_task_as_it_is(seed, lagging):
    world = await with_a_dependent(seed)
    world.edit(runsHistoryLimit=5)
    await extend_the_dependent(world, lagging)
    assert world.objects[SCHEDULED_JOBS, Key("default", "bill")]["status"]["lastResult"] == "Skipped"
