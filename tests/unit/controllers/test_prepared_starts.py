"""A start that is decided ahead of a burst. Any change meanwhile undoes it."""

import pytest

from rondo.controllers import scheduledjob
from tests.unit.controllers.one_job import DUE, REPORT, Rig


async def test_it_is_created_with_no_decision_and_then_recorded(monkeypatch):
    rig = Rig(monkeypatch)
    await rig.prepare()
    assert await rig.pass_at(DUE) == ["create", "decide"]
    assert [each["job"] for each in rig.body["status"]["active"]] == [rig.jobs[0]["metadata"]["name"]]


@pytest.mark.parametrize(("moment", "steps"), [(DUE - 1, ["decide"]), (DUE + 60, ["decide", "create"])])
async def test_it_holds_only_in_its_own_minute(monkeypatch, moment, steps):
    rig = Rig(monkeypatch)
    await rig.prepare()
    assert await rig.pass_at(moment) == steps


async def test_a_suspension_in_the_last_moment_holds(monkeypatch):
    rig = Rig(monkeypatch)
    await rig.prepare()
    rig.edit(suspend=True)
    assert await rig.pass_at(DUE) == ["decide"]


@pytest.mark.parametrize(("late", "steps"), [(4, ["create", "decide"]), (6, ["decide"])])
async def test_a_starting_deadline_is_judged_by_the_real_clock(monkeypatch, late, steps):
    rig = Rig(monkeypatch, startingDeadlineSeconds=5)
    await rig.prepare()
    assert await rig.pass_at(DUE + late) == steps


async def test_a_decision_that_was_slow_long_ago_does_not_rule_it_out(monkeypatch):
    rig = Rig(monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(scheduledjob, "_FREE_SECONDS", -1)
        await rig.pass_at(DUE - 600)
    rig.now = DUE - 5
    rig.dispatcher.prepare(REPORT, DUE)
    assert await rig.pass_at(DUE) == ["create", "decide"]
