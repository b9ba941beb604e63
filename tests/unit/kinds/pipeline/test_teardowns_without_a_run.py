"""A setup and its teardown are repeated also where the Run of that time has gone."""

import pytest

from rondo.api.resources import RUNS, key_of
from tests.unit.kinds.pipeline.run_support import RENTAL, begin, names, repair

pytestmark = pytest.mark.parametrize("trigger", ["schedule", "backfill"])
FIRST = "rent load report free tell"


@pytest.mark.parametrize("kept", [0, 30])
async def test_a_rerun_between_the_two_repeats_both_whether_or_not_the_run_is_kept(trigger, kept):
    world, run = await begin(trigger, *RENTAL, runsHistoryLimit=kept)
    await world.finish_all()
    assert (names(world), len(world.runs())) == (FIRST, min(kept, 1))
    await repair(world, run, "load")
    await world.finish_all()
    assert names(world) == f"{FIRST} rent load free"


async def test_a_setup_that_ends_while_its_run_is_deleted_and_no_operator_runs_gets_its_teardown(trigger):
    world, run = await begin(trigger, *RENTAL)
    await world.finish_all()
    await repair(world, run, "rent")
    world.remove(RUNS, key_of(world.run(run)))
    world.restart()
    await world.finish("rent")
    await world.finish_all()
    assert names(world) == f"{FIRST} rent free"
