"""Details that an earlier run-now has left are told from those with a mistyped id."""

import pytest

from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from tests.unit.kinds.pipeline.support import World, task


@pytest.mark.parametrize(("kind", "name"), [(PIPELINES, "p"), (SCHEDULED_JOBS, "p-a")])
async def test_left_details_outlast_bare_requests_and_mistyped_ones_stay_refused(kind, name):
    world = World(task("a"), schedule=None)
    await world.settle()

    async def starts(value, details=None):
        world.now += 1
        world.annotate(kind, name, run_now=value, **({"run_now_details": details} if details else {}))
        await world.settle()
        await world.finish_all()
        started, world.started = world.started, []
        return len(started)

    assert [await starts("1", '{"id": "1", "note": "x"}'), await starts("2"), await starts("3")] == [1, 1, 1]
    assert [await starts("4", '{"id": "44", "note": "x"}'), await starts("5")] == [0, 0]
    assert await starts("6", '{"id": "6", "note": "x"}') == 1
