"""A Calendar's beginning also holds for a job that did not start out with it. It is Tuesday 2026-03-03, 00:30."""

from copy import deepcopy

import pytest

from rondo.api.resources import BACKFILLS, CALENDARS, PIPELINES, SCHEDULED_JOBS
from tests.unit.kinds.pipeline.support import World, task
from tests.unit.kinds.pipeline.test_calendars import BANK, add, add_job, reason, run_until, status

MONTH_END = {"schedule": "0 9 L * *"}
PAYDAY = {"calendar": BANK | {"ifClosed": "Previous"}}
YEAR = {"validFrom": "2026-01-01", "holidays": ["2026-04-03"]}
EARLIER = {"spec": {"validFrom": "2025-01-01", "holidays": ["2025-12-31", "2026-04-03"]}}


def backfill(world, name, job, start, end):
    add(world, BACKFILLS, name, scheduledJob=job, **{"from": f"{start}T00:00:00Z", "to": f"{end}T00:00:00Z"})


def without_beginning(value):
    if isinstance(value, dict):
        return {name: without_beginning(each) for name, each in value.items() if name != "knownFrom"}
    return list(map(without_beginning, value)) if isinstance(value, list) else value


async def add_calendar(world):
    world.patch(SCHEDULED_JOBS, "pay", {"spec": PAYDAY})
    world.edit(**PAYDAY)
    await world.settle(10)


async def upgrade(world):
    """Release 0.2.0 stored no `knownFrom`."""
    for (resource, _), body in list(world.objects.items()):
        if resource in (SCHEDULED_JOBS, PIPELINES):
            world.store(resource, without_beginning(deepcopy(body)))
    world.restart()
    await world.settle(10)


async def begun(**spec):
    world = World(task("a"), **MONTH_END, **spec)
    add(world, CALENDARS, "bank", validThrough="2026-12-31", **YEAR)
    add_job(world, "pay", **MONTH_END, **spec)
    await world.until("03-03 00:40")
    return world


@pytest.mark.parametrize(("job", "shown"), [("pay", "pay"), ("p-a", "a")])
@pytest.mark.parametrize(("spec", "change"), [({}, add_calendar), (PAYDAY, upgrade)])
async def test_a_backfill_waits_for_the_holidays_of_its_year_and_then_keeps_them(job, shown, spec, change):
    world = await begun(**spec)
    await change(world)
    backfill(world, "fill", job, "2025-12-01", "2026-01-01")
    assert await run_until(world, "03-03 01:00") == []
    assert (status(world, "fill", BACKFILLS)["phase"], reason(world, job)) == ("Pending", "Valid")
    world.patch(CALENDARS, "bank", EARLIER)
    assert await run_until(world, "03-03 01:01") == [f"{shown} 12-30 09:00"]


@pytest.mark.parametrize(("spec", "change"), [({}, add_calendar), (PAYDAY, upgrade)])
async def test_a_job_that_is_older_than_its_calendar_goes_on_and_repeats_nothing(spec, change):
    world = await begun(**spec)
    world.patch(CALENDARS, "bank", {"spec": {"validFrom": "2025-12-01"}})
    backfill(world, "first", "pay", "2025-12-01", "2026-01-01")
    assert await run_until(world, "03-03 01:00") == ["pay 12-31 09:00"]
    world.patch(CALENDARS, "bank", {"spec": {"validFrom": "2026-03-20"}})
    await change(world)
    assert reason(world, "pay") == "Valid"
    world.patch(CALENDARS, "bank", EARLIER)
    backfill(world, "again", "pay", "2025-12-01", "2026-01-01")
    assert await run_until(world, "03-31 12:00") == ["a 03-31 09:00", "pay 03-31 09:00"]


@pytest.mark.parametrize("if_closed", ["Previous", "Next"])
@pytest.mark.parametrize("day", ["1", "L"])
async def test_no_run_is_lost_or_doubled_where_the_two_schedules_meet(day, if_closed):
    """28 February and 1 March are a weekend."""
    world = await begun()
    add_job(world, "rent", f"0 9 {day} * *")
    await world.settle(10)
    world.patch(SCHEDULED_JOBS, "rent", {"spec": {"calendar": BANK | {"ifClosed": if_closed}}})
    await world.settle(10)
    backfill(world, "fill", "rent", "2026-02-20", "2026-03-03")
    assert len(await run_until(world, "03-03 01:00")) == 1
    assert status(world, "fill", BACKFILLS)["total"] == 1


async def test_a_job_without_its_calendar_no_longer_waits_for_it():
    world = await begun(**PAYDAY)
    backfill(world, "fill", "pay", "2025-12-01", "2026-01-01")
    assert await run_until(world, "03-03 01:00") == []
    world.patch(SCHEDULED_JOBS, "pay", {"spec": {"calendar": None}})
    assert await run_until(world, "03-03 01:01") == ["pay 12-31 09:00"]
