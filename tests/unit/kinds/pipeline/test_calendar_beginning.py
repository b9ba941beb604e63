"""Nothing runs on dates before a Calendar begins. It is Tuesday 2026-03-03, 00:30."""

import pytest

from rondo.api.resources import BACKFILLS, CALENDARS
from tests.unit.cli.test_calendars import calendar
from tests.unit.cli.test_file_commands import rondo
from tests.unit.kinds.pipeline.support import World, task
from tests.unit.kinds.pipeline.test_calendars import BANK, add, add_job, reason, run_until, status
from tests.unit.manifests.builders import job

DECEMBER = "2025-12-01T00:00:00Z", "2026-01-01T00:00:00Z"
LAST_DAY = BANK | {"businessDay": -1}
EARLIER = {"spec": {"validFrom": "2025-01-01", "holidays": ["2025-12-31", "2026-04-03"]}}


@pytest.fixture(params=[{"holidays": ["2026-04-03"]}, {"validFrom": "2026-01-01"}])
def world(request):
    world = World(task("idle"), schedule=None)
    add(world, CALENDARS, "bank", validThrough="2026-12-31", **request.param)
    return world


async def test_a_backfill_waits_for_the_holidays_of_its_year(world):
    add_job(world, "pay", calendar=LAST_DAY)
    add(world, BACKFILLS, "fill", scheduledJob="pay", **dict(zip(("from", "to"), DECEMBER, strict=True)))
    assert await run_until(world, "03-03 01:00") == []
    assert (status(world, "fill", BACKFILLS)["phase"], reason(world, "pay")) == ("Pending", "Valid")
    world.patch(CALENDARS, "bank", EARLIER)
    assert await run_until(world, "03-03 01:01") == ["pay 12-30 09:00"]


async def test_a_catch_up_waits_for_them_too(world):
    add_job(world, "pay", calendar=LAST_DAY, catchUp=True, startAt=DECEMBER[0])
    assert await run_until(world, "03-03 01:00") == []
    assert reason(world, "pay") == "CalendarBeginsLater"
    world.patch(CALENDARS, "bank", EARLIER)
    assert await run_until(world, "03-03 01:01") == ["pay 01-30 09:00", "pay 02-27 09:00", "pay 12-30 09:00"]


async def test_next_years_calendar_serves_at_once_and_earlier_holidays_change_no_run_that_was_made():
    world = World(task("idle"), schedule=None)
    add(world, CALENDARS, "bank", holidays=["2027-01-01"], validThrough="2027-12-31")
    add_job(world, "pay", calendar=BANK | {"businessDay": 2})
    assert await run_until(world, "03-03 12:00") == ["pay 09:00"]
    world.patch(CALENDARS, "bank", {"spec": {"holidays": ["2026-03-03"]}})
    assert await run_until(world, "03-05 12:00") == []


@pytest.mark.parametrize(("start", "warns"), [("2025-12-30", True), ("2026-01-01", False)])
def test_plan_warns_of_dates_before_the_beginning(start, warns):
    given = [calendar(), job("pay", calendar=BANK)]
    result = rondo("plan", "-f", "-", "--from", start, "--to", "2026-01-06", given=given)
    assert (result.exit_code, "validFrom" in result.stderr) == (0, warns), result.output
