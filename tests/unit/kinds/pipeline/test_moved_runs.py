"""Edits of `businessDay` through the real reconcilers. It is 2026-03-03, the month's second working day."""

import json

import pytest

from rondo.api.resources import CALENDARS, SCHEDULED_JOBS
from tests.unit.kinds.pipeline.support import World, task
from tests.unit.kinds.pipeline.test_calendars import BANK, add, add_job, run_until

LAST_MONTH = {"unit": "Month", "offset": -1}


def nth(day):
    return {"calendar": BANK | {"businessDay": day}}


def on(day):
    return {"calendar": None, "schedule": f"0 9 {day} * *"}


@pytest.mark.parametrize("is_down", [False, True])
@pytest.mark.parametrize(
    ("first", "edits", "march", "april"),
    [
        (3, [nth(15)], "03-04", "04-21"),
        (15, [nth(3)], "03-20", "04-03"),
        (15, [nth(3), nth(18)], "03-25", "04-24"),
        (3, [on(25)], "03-04", "04-25"),
        (15, [on(5)], "03-20", "04-05"),
        (3, [{"calendar": None}, on(25)], "03-04", "04-25"),
        # The first working day was before these jobs existed.
        (1, [nth(15)], "03-20", "04-21"),
    ],
)
async def test_a_job_its_dependent_and_every_task_run_once_a_month(first, edits, march, april, is_down):
    world = World(task("a"), task("b", "a"), schedule="0 9 * * *", seed=first, **nth(first))
    add(world, CALENDARS, "bank", validThrough="2026-12-31")
    add_job(world, "pay", **nth(first))
    add_job(world, "report", "0 8 1 * *", dependsOn=[{"name": "pay", "rule": "Window", "window": LAST_MONTH}])
    started = await run_until(world, "03-10 12:00")
    for edit in edits:
        world.patch(SCHEDULED_JOBS, "pay", {"spec": edit})
        world.edit(**edit)
        if not is_down:
            await world.settle(10)
    if is_down:
        world.now += (12 if first > 1 else 2) * 86400
        world.restart()
        march = "03-20" if first == 15 else march  # its old time came while nobody could read the edit
    started += await run_until(world, "03-31 23:00")
    assert sorted(started) == [f"{name} {march} 09:00" for name in ("a", "b", "pay")]
    assert await run_until(world, "04-01 08:01") == ["report 04-01 08:00"]
    assert await run_until(world, "04-30 23:00") == [f"{name} {april} 09:00" for name in ("a", "b", "pay")]
    assert [world.job(name)["status"]["history"]["schedules"] for name in "ab"] == [world.status["schedules"]] * 2


@pytest.mark.parametrize("action", ["Cancel", "MarkSucceeded", "MarkFailed"])
@pytest.mark.parametrize(("edit", "april"), [(nth(18), "04-24"), (on(25), "04-25"), (None, "04-21")])
async def test_a_run_that_was_ended_ahead_stays_so_when_it_moves(action, edit, april):
    world = World(task("a"), schedule="0 9 * * *", **nth(15))
    add(world, CALENDARS, "bank", validThrough="2026-12-31")
    add_job(world, "pay", **nth(15))
    await world.until("03-10 12:00")
    for name in ("pay", "p-a"):
        request = {"id": "1", "action": action, "plannedTime": "2026-03-20T09:00:00Z"}
        world.annotate(SCHEDULED_JOBS, name, request=json.dumps(request))
    await world.settle()
    if edit:
        world.patch(SCHEDULED_JOBS, "pay", {"spec": edit})
        world.edit(**edit)
    else:
        world.patch(CALENDARS, "bank", {"spec": {"holidays": ["2026-03-20"]}})
    assert await run_until(world, "04-30 23:00") == [f"a {april} 09:00", f"pay {april} 09:00"]
