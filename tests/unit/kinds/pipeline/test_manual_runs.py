import json

import pytest

from rondo.api.pipeline import Task
from rondo.api.pipeline_status import MAX_OPEN_MANUAL_RUNS, ManualRun
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from rondo.kinds.pipeline.manual_runs import ManualProgress
from tests.unit.kinds.pipeline.support import World, task

DIAMOND = task("a"), task("b", "a"), task("c", "a"), task("d", "b", "c")


async def run_now(world, value, **details):
    world.annotate(PIPELINES, "p", run_now=value, run_now_details=json.dumps({"id": value, **details}))
    await world.settle()


async def mark(world, name, run):
    request = {"id": run["id"], "action": "MarkSucceeded", "plannedTime": run["plannedTime"], "manual": True}
    world.annotate(SCHEDULED_JOBS, f"p-{name}", request=json.dumps(request))
    await world.settle()


def names(world):
    return "".join(one.split()[0] for one in world.started)


@pytest.mark.parametrize(
    ("before", "after", "due"),
    [
        (".....", ".....", "a"),
        ("S....", "S....", "bc"),
        ("SSR..", "SSR..", ""),
        ("SSS..", "SSS..", "de"),
        ("SSF..", "SSF..", "e"),
        ("SSC..", "SSC..", "e"),
        ("SM...", "SM...", "c"),
        ("K....", "KKKK.", "e"),
        ("F....", "F....", ""),
        ("R--..", "R--..", ""),
        ("S--.-", "S--.-", "d"),
    ],
)
def test_whose_turn_it_is(before, after, due):
    tasks = {one["name"]: Task(**one) for one in (*DIAMOND, task("e", "b", "c", onFailure="Continue"))}
    run = ManualRun(id="1", run_now="1", planned_time=0)
    progress = ManualProgress(run, dict(zip(tasks, before, strict=True))).advanced(tasks)
    assert ("".join(progress.results.values()), "".join(progress.due)) == (after, due)


@pytest.mark.parametrize("kill_after", range(1, 26))
async def test_each_task_runs_once_in_each_run_wherever_the_operator_is_killed(kill_after):
    world = await World(*DIAMOND, schedule=None, seed=kill_after).settle()
    world.server.writes_left = kill_after
    await run_now(world, "1")
    await run_now(world, "2")
    await world.finish_all()
    times = sorted({one.split()[1] for one in world.started})
    orders = ["".join(one[0] for one in world.started if one.endswith(time)) for time in times]
    assert (world.kills, len(orders)) == (1, 2)
    assert set(orders) <= {"abcd", "acbd"}
    assert [(run["trigger"], run["state"]) for run in world.status["runs"]] == [("manual", "Succeeded")] * 2


async def test_a_run_stops_below_a_failure_and_goes_on_when_it_is_marked():
    world = await World(*DIAMOND, suspend=True).settle()
    await run_now(world, "1")
    await world.finish("a")
    await world.finish("b", failed=True)
    await world.finish_all()
    assert (world.status["lastRunTasks"], world.condition("Healthy")[1]) == (
        "2/4 succeeded, 1 failed, 1 waiting",
        "Failed",
    )
    await mark(world, "b", world.status["manualRuns"][0])
    assert names(world)[3:] == "d"


async def test_runs_wait_at_an_approval_side_by_side_up_to_the_limit():
    world = await World(task("ok", external=True), task("b", "ok"), schedule=None).settle()
    for number in range(MAX_OPEN_MANUAL_RUNS + 1):
        await run_now(world, str(number))
    assert [run["results"] for run in world.status["manualRuns"]] == ["M."] * MAX_OPEN_MANUAL_RUNS
    assert world.status["runNowRefusal"].startswith("10 manual runs are unfinished")
    await mark(world, "ok", chosen := world.status["manualRuns"][3])
    assert world.started == [f"b manual@{chosen['plannedTime'][11:19]}"]


async def test_each_task_gets_the_parameters_that_it_declares():
    mode = {"name": "MODE", "default": "quick", "allowed": ["quick", "full"]}
    world = await World(task("a"), task("b", parameters=[]), parameters=[mode]).settle()
    for value, parameters, words in (
        ("1", {"MOD": "full"}, "did you mean MODE?"),
        ("2", {"MODE": "x"}, "task a: MODE"),
    ):
        await run_now(world, value, parameters=parameters)
        assert words in world.status["runNowRefusal"]
        assert (world.status["lastHandledRunNow"], world.started, world.events[-1][1]) == (value, [], "RunNowRefused")
    await run_now(world, "3", parameters={"MODE": "full"}, by="ops", note="again")
    details = [json.loads(world.job(name)["metadata"]["annotations"]["rondo.dev/run-now-details"]) for name in "ab"]
    assert [(one.get("parameters"), one["by"], one["note"]) for one in details] == [
        ({"MODE": "full"}, "ops", "again"),
        (None, "ops", "again"),
    ]
    assert (sorted(names(world)), world.status.get("runNowRefusal")) == (["a", "b"], None)


async def test_a_run_follows_a_rename_and_leaves_out_a_new_task():
    world = await World(task("a"), task("c", "a"), schedule=None).settle()
    await run_now(world, "1")
    world.edit(task("x", historyFrom="a"), task("b", "x"), task("y", "b", historyFrom="c"))
    await world.settle()
    assert names(world) == "a"
    await world.finish_all()
    assert (names(world), world.status["lastRunTasks"]) == ("ay", "2/2 succeeded")


async def test_a_run_follows_a_task_that_is_renamed_twice_while_it_runs():
    world = await World(task("a"), task("c", "a"), schedule=None).settle()
    await run_now(world, "1")
    for old, new in ("ax", "xy"):
        world.edit(task(new, historyFrom=old), task("c", new))
        await world.settle()
    await world.finish_all()
    assert (names(world), world.status["lastRunTasks"]) == ("ac", "2/2 succeeded")


async def test_a_person_s_unhandled_request_is_not_overwritten():
    world = await World(task("a"), schedule=None).settle()
    for number in range(12):  # one runs, ten are queued, and the last has to wait
        world.annotate(SCHEDULED_JOBS, "p-a", run_now=f"mine-{number}")
        await world.settle()
    await run_now(world, "1")
    assert world.job("a")["metadata"]["annotations"]["rondo.dev/run-now"] == "mine-11"
    await world.finish_all()
    assert (len(world.started), world.status["lastRunTasks"]) == (13, "1/1 succeeded")
