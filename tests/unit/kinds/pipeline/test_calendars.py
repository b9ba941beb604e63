"""Jobs and Pipelines with a Calendar, through the real reconcilers. It is Tuesday 2026-03-03, 00:30."""

import pytest

from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, CALENDARS, SCHEDULED_JOBS
from tests.unit.kinds.pipeline.support import TEMPLATE, World, task

BANK = {"name": "bank"}


def add(world, resource, name, **spec):
    world.create(resource, {"metadata": {"namespace": "default", "name": name}, "spec": spec})


def add_job(world, name, schedule="0 9 * * *", **spec):
    add(world, SCHEDULED_JOBS, name, schedule=schedule, jobTemplate=TEMPLATE, **spec)


def status(world, name, resource=SCHEDULED_JOBS):
    return world.objects[resource, Key("default", name)]["status"]


def reason(world, name, type_="Ready", resource=SCHEDULED_JOBS):
    return next(each["reason"] for each in status(world, name, resource)["conditions"] if each["type"] == type_)


async def run_until(world, time):
    await world.until(time)
    await world.finish_all()
    started, world.started = world.started, []
    return sorted(started)


@pytest.fixture
def world():
    return World(task("idle"), schedule=None)


async def test_without_its_calendar_a_job_and_its_dependents_wait_and_then_catch_up(world):
    add_job(world, "up", calendar=BANK)
    add_job(world, "down", "0 8 * * *", dependsOn=[{"name": "up"}])
    add(world, BACKFILLS, "fill", scheduledJob="up", **{"from": "2026-02-26T00:00:00Z", "to": "2026-03-02T00:00:00Z"})
    assert await run_until(world, "03-04 12:00") == []
    assert (reason(world, "up"), reason(world, "down")) == ("CalendarNotFound", "UpstreamUnplanned")
    assert (status(world, "fill", BACKFILLS)["phase"], reason(world, "fill", resource=BACKFILLS)) == (
        "Pending",
        "RangeUnplanned",
    )

    add(world, CALENDARS, "bank", holidays=["2026-02-26", "2026-03-03"], validThrough="2026-03-05")
    assert await run_until(world, "03-04 12:01") == [
        "down 03-04 08:00",
        "down 08:00",
        "up 02-27 09:00",
        "up 03-04 09:00",
    ]
    assert await run_until(world, "03-05 12:00") == ["down 03-05 08:00", "up 03-05 09:00"]
    assert await run_until(world, "03-06 00:01") == []
    assert reason(world, "up") == "CalendarExpired"

    # The schedule is edited while it waits, and each schedule plans its own part of the gap.
    await world.until("03-09 05:00")
    world.patch(SCHEDULED_JOBS, "up", {"spec": {"schedule": "0 10 * * *"}})
    assert await run_until(world, "03-10 12:00") == []
    world.patch(CALENDARS, "bank", {"spec": {"holidays": ["2026-03-09"], "validThrough": "2026-12-31"}})
    started = await run_until(world, "03-10 12:01")
    assert (len(started), started[-2:]) == (7, ["up 03-06 09:00", "up 03-10 10:00"])

    world.remove(CALENDARS, Key("default", "bank"))
    assert await run_until(world, "03-11 12:00") == []
    add(world, CALENDARS, "bank", validThrough="2026-12-31")
    assert await run_until(world, "03-11 12:01") == ["down 03-11 08:00", "up 03-11 10:00"]


async def test_a_dependent_that_looks_past_the_calendars_end_waits_before_it_has_come(world):
    add(world, CALENDARS, "bank", holidays=["2026-03-02", "2026-03-03"], validThrough="2026-03-03")
    add_job(world, "up", calendar=BANK)
    add_job(world, "down", dependsOn=[{"name": "up", "rule": "Window", "window": {"unit": "Week"}}])
    assert await run_until(world, "12:00") == []
    assert (reason(world, "up"), status(world, "down")["blocked"]["reason"]) == ("Valid", "UpstreamUnplanned")


async def test_edits_take_no_schedules_place_and_a_run_that_cannot_move_is_kept(world):
    add(world, CALENDARS, "bank", validThrough="2026-12-31")
    add_job(world, "pay", "0 9 4 * *", calendar=BANK | {"ifClosed": "Previous"})
    for number in range(40):
        await world.settle()
        world.patch(CALENDARS, "bank", {"spec": {"validThrough": f"{2027 + number}-12-31"}})
    await world.until("12:00")
    world.patch(CALENDARS, "bank", {"spec": {"holidays": ["2026-03-04"]}})
    assert await run_until(world, "03-05 00:00") == ["pay 03-04 09:00"]
    assert len(status(world, "pay")["history"]["schedules"]) == 1
    assert [reason for name, reason, _ in world.events if name == "pay"][-3:-1] == ["CalendarChanged", "RunNotMoved"]


async def test_a_calendar_says_by_itself_when_it_is_expiring(world):
    add(world, CALENDARS, "bank", validThrough="2026-04-03")
    await world.until("03-04 23:59")
    assert reason(world, "bank", "Healthy", CALENDARS) == "Healthy"
    await world.until("03-05 00:00")
    assert reason(world, "bank", "Healthy", CALENDARS) == "Expiring"


@pytest.mark.parametrize("writes", range(1, 9))
async def test_an_edit_holds_for_all_tasks_from_one_instant_wherever_the_operator_is_killed(writes):
    world = World(task("a"), task("b", "a"), seed=writes, calendar=BANK)
    await world.until("01:30")
    assert (world.started, world.condition("Ready")[1]) == ([], "CalendarNotFound")
    add(world, CALENDARS, "bank", validThrough="2026-12-31")
    assert await run_until(world, "01:40") == ["a 01:00", "b 01:00"]
    for holidays, edited_at in ((["2026-03-03"], "01:59:58"), ([], "03:59:58")):
        await world.until(edited_at)
        world.patch(CALENDARS, "bank", {"spec": {"holidays": holidays}})
        world.server.writes_left = writes
        await world.settle(5)
    assert await run_until(world, "05:30") == ["a 04:00", "a 05:00", "b 04:00", "b 05:00"]
    schedules = [world.job(name)["status"]["history"]["schedules"] for name in "ab"]
    assert schedules == [world.status["schedules"]] * 2
    assert world.condition("Ready")[0] == "True"
