"""A task with `run` starts one Run, and ends as that does."""

import json

import pytest

from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, JOBS, PIPELINES, POOLS, RUNS, SCHEDULED_JOBS
from rondo.kube.errors import Forbidden
from tests.unit.kinds.pipeline.support import task
from tests.unit.kinds.run.support import ask, cancel, names, of_any_trigger, repair, running, skip
from tests.unit.kinds.run.values import given, write
from tests.unit.kinds.scheduledjob.child_runs.support import (
    WHOLE,
    add,
    begin,
    call,
    caller,
    child,
    child_name,
    children,
    condition,
    creations,
    half_way,
    waiting,
)


def parameters(**defaults):
    return [{"name": name, "default": value} for name, value in defaults.items()]


async def repair_child(world):
    name = child_name(world)
    world.patch(RUNS, name, {"spec": {"cancel": False}})
    world.annotate(RUNS, name, request=json.dumps({"id": str(world.version), "action": "Rerun"}))
    await world.settle()


@of_any_trigger
async def test_it_has_no_job_and_hands_on_its_planned_time(trigger):
    world, run = await half_way(trigger)
    assert (call(world, run), world.phase(run)) == (("Running", "ChildRunUnfinished"), "Running")
    assert world.job("call")["status"]["active"][0]["childRun"] == child_name(world)
    await world.finish_all()
    assert (names(world), world.phase(run), child(world)["status"]["phase"]) == (WHOLE, "Succeeded", "Succeeded")
    assert child(world)["spec"] == {"pipeline": "q", "plannedTime": world.run(run)["status"]["plannedTime"]}


@of_any_trigger
@pytest.mark.parametrize("kill_after", range(1, 40, 2))
async def test_there_is_one_run_wherever_the_operator_is_killed(trigger, kill_after):
    retry = {"limit": 1, "initialSeconds": 0}
    world, run = await begin(trigger, *caller(retry=retry), seed=kill_after)
    world.server.writes_left = kill_after + (trigger == "manual")
    await world.finish("before")
    await world.finish("q-one")
    await world.finish("q-two", failed=True)
    await world.finish_all()
    assert (names(world), world.phase(run)) == ("before q-one q-two q-two after", "Succeeded")
    assert (creations(world), world.kills) == (1, 1)


@pytest.mark.parametrize("trigger", ["manual", "backfill"])
async def test_it_hands_on_the_parameters_that_the_other_pipeline_declares(trigger):
    def callee(world):
        add(world, parameters=parameters(MODE="theirs", SIZE="theirs", FIXED="theirs", OTHER="theirs"))

    tasks = caller({"parameters": {"FIXED": "given"}})
    own = parameters(MODE="quick", SIZE="1", FIXED="ours", PRIVATE="x")
    world, _ = await begin("schedule", *tasks, callee=callee, parameters=own, maxActiveRuns=2, maxConcurrent=2)
    values = {"parameters": {"MODE": "$(full)\n"}}
    world.create_run("mine", **values) if trigger == "manual" else world.backfill(
        ["before", "call"], "03-01 01:00", **values
    )
    await world.finish_all()
    given = sorted((each["spec"]["parameters"] for each in children(world)), key=lambda each: each["MODE"])
    assert given == [{"MODE": mode, "SIZE": "1", "FIXED": "given"} for mode in ("$(full)\n", "quick")]


@of_any_trigger
async def test_a_repair_finishes_the_same_run_and_a_rerun_of_a_success_runs_all_of_it(trigger):
    world, run = await half_way(trigger)
    await world.finish("q-two", failed=True)
    assert (call(world, run), world.phase(run)) == (("Failed", "ChildRunFailed"), "Failed")
    await repair(world, run, "call")
    await world.finish_all()
    assert (names(world), world.phase(run)) == ("before q-one q-two q-two after", "Succeeded")
    world.started.clear()
    await repair(world, run, "call")
    await world.finish_all()
    assert (names(world), world.phase(run), creations(world)) == ("q-one q-two", "Succeeded", 1)


@of_any_trigger
async def test_no_work_of_the_run_counts_once_a_task_before_has_run_again(trigger):
    world, run = await half_way(trigger)
    await world.finish("q-two", failed=True)
    world.started.clear()
    await repair(world, run, "before", "call")
    await world.finish_all()
    assert (names(world), world.phase(run)) == (WHOLE, "Succeeded")


@of_any_trigger
@pytest.mark.parametrize("how", ["failed", "cancelled", "before a retry"])
async def test_a_repair_of_the_run_itself_lets_the_task_succeed(trigger, how):
    retry = {"retry": {"limit": 1, "initialSeconds": 600}} if how == "before a retry" else {}
    world, run = await half_way(trigger, *caller(**retry))
    if how == "cancelled":
        await cancel(world, child_name(world))
        assert call(world, run) == ("Cancelled", "ChildRunCancelled")
    await world.finish("q-two", failed=True)
    await repair_child(world)
    await world.finish_all()
    await world.settle(700)
    assert (names(world), world.phase(run)) == ("before q-one q-two q-two after", "Succeeded")
    assert condition(world, "p", "Healthy")[0] == condition(world, "q", "Healthy")[0] == "True"


@of_any_trigger
async def test_a_repair_of_the_task_joins_one_of_the_run_that_is_under_way(trigger):
    world, run = await half_way(trigger)
    await world.finish("q-two", failed=True)
    await repair_child(world)
    await repair(world, run, "call")
    await world.finish_all()
    assert (names(world), world.phase(run)) == ("before q-one q-two q-two after", "Succeeded")


@of_any_trigger
@pytest.mark.parametrize("how", ["run", "task", "timeout"])
async def test_stopping_the_task_cancels_the_run_and_waits_for_its_teardown(trigger, how):
    def callee(world):
        add(world, task("one"), task("two", "one"), task("free", "two", teardownOf="one"))

    tasks = *caller()[:2], task("undo", "call", teardownOf="before")
    world, run = await half_way(trigger, *tasks, callee=callee, runTimeoutSeconds=600)
    await {
        "run": cancel,
        "task": lambda *_: ask(world, run, "call", "Cancel"),
        "timeout": lambda *_: world.settle(600),
    }[how](world, run)
    assert [each.split()[0] for each in running(world)] == ["q-free"]
    await world.finish_all()
    assert (names(world), child(world)["status"]["phase"]) == ("before q-one q-two q-free undo", "Cancelled")
    assert world.phase(run) == ("Failed" if how == "timeout" else "Cancelled")


@of_any_trigger
async def test_a_cancelled_task_stays_so_until_its_own_repair_finishes_the_run(trigger):
    world, run = await half_way(trigger)
    await ask(world, run, "call", "Cancel")
    await repair(world, run, "call")
    await world.finish_all()
    assert (names(world), world.phase(run), creations(world)) == ("before q-one q-two q-two after", "Succeeded", 1)


@of_any_trigger
@pytest.mark.parametrize("how", ["cancel", "mark"])
async def test_giving_up_the_failed_task_dismisses_its_run_once(trigger, how):
    world, run = await half_way(trigger)
    await world.finish("q-two", failed=True)
    await (cancel(world, run) if how == "cancel" else ask(world, run, "call", "MarkSucceeded"))
    assert (child(world)["status"]["phase"], condition(world, "q", "Healthy")[0]) == ("Cancelled", "True")
    await repair_child(world)
    await world.finish("q-two", failed=True)
    assert child(world)["status"]["phase"] == "Failed"


@of_any_trigger
async def test_a_deleted_run_fails_the_task_for_good_and_a_repair_starts_another(trigger):
    world, run = await half_way(trigger, *caller(retry={"limit": 3, "initialSeconds": 0}))
    world.remove(RUNS, Key("default", child_name(world)))
    await world.settle()
    assert (call(world, run), running(world)) == (("Failed", "JobLost"), [])
    await repair(world, run, "call")
    await world.finish_all()
    assert (names(world), world.phase(run)) == ("before q-one q-two q-one q-two after", "Succeeded")


async def test_deleting_the_pipeline_stops_the_run():
    world, _ = await half_way("schedule")
    world.remove(PIPELINES, Key("default", "p"))
    await world.settle()
    assert (children(world), running(world)) == ([], [])


@of_any_trigger
async def test_a_run_without_work_skips_the_task(trigger):
    world, run = await begin(trigger, callee=lambda world: add(world, skipExitCode=99))
    await world.finish("before")
    await skip(world, "q-one")
    assert (call(world, run), names(world), world.phase(run)) == (
        ("Skipped", "SkippedByJob"),
        "before q-one",
        "Succeeded",
    )


@of_any_trigger
async def test_without_wait_the_run_is_on_its_own(trigger):
    world, run = await begin(trigger, *caller({"wait": False}))
    await world.finish("before")
    assert [each.split()[0] for each in running(world)] == ["after", "q-one"]
    await cancel(world, run)
    world.remove(PIPELINES, Key("default", "p"))
    await world.finish_all()
    assert child(world)["status"]["phase"] == "Succeeded"


@pytest.mark.parametrize("wait", [True, False])
async def test_a_wrong_parameter_fails_the_task_and_the_repair_takes_the_right_one(wait):
    world, run = await begin("manual", *caller({"parameters": {"MOD": "x"}, "wait": wait}))
    await world.finish("before")
    assert call(world, run) == ("Failed", "ChildRunFailed")
    world.edit(*caller({"wait": wait}))
    await world.settle()
    await repair(world, run, "call")
    await world.finish_all()
    assert (world.phase(run), child(world)["status"]["phase"]) == ("Succeeded", "Succeeded")


async def test_a_rerun_that_the_run_refuses_is_no_success():
    world, run = await half_way("manual")
    await world.finish_all()
    world.edit(*caller({"parameters": {"MOD": "x"}}))
    await world.settle()
    await repair(world, run, "call")
    await world.settle(60)
    assert (call(world, run), names(world)) == (("Failed", "RequestRefused"), WHOLE)


async def test_after_an_edit_a_repair_starts_the_other_pipeline():
    world, run = await half_way("schedule")
    add(world, task("new"), name="r")
    world.edit(*caller({"pipeline": "r"}))
    await world.finish("q-two", failed=True)
    await repair(world, run, "call")
    await world.finish_all()
    assert (names(world), world.phase(run)) == ("before q-one q-two r-new after", "Succeeded")


@of_any_trigger
@pytest.mark.parametrize(
    ("spec", "reason", "is_ready"),
    [
        (None, "PipelineNotFound", "False"),
        ({"suspend": True}, "PipelineSuspended", "True"),
        ({"tasks": [task("one", "none")]}, "PipelineStalled", "False"),
        ({"tasks": [task("back", run={"pipeline": "p"})]}, "PipelineCycle", "False"),
    ],
)
async def test_it_waits_until_the_other_pipeline_can_be_started(trigger, spec, reason, is_ready):
    world, run = await begin(trigger, callee=lambda world: spec and add(world))
    if spec:
        world.patch(PIPELINES, "q", {"spec": spec})
    await world.settle()
    assert condition(world, "p", "Ready")[0] == is_ready
    await world.finish("before")
    await world.settle(600)
    assert (waiting(world), children(world), condition(world, "p", "Healthy")[0]) == (reason, [], is_ready)
    if spec:
        world.remove(PIPELINES, Key("default", "q"))
    add(world)
    await world.finish_all()
    assert (names(world), world.phase(run), condition(world, "p", "Ready")[0]) == (WHOLE, "Succeeded", "True")


async def test_the_task_can_be_cancelled_after_the_other_pipeline_has_gone():
    world, run = await half_way("schedule")
    world.remove(PIPELINES, Key("default", "q"))
    await world.settle()
    assert condition(world, "p", "Ready") == ("False", "PipelineNotFound")
    await cancel(world, run)
    assert world.phase(run) == "Cancelled"


@pytest.mark.parametrize("edit", [[task("call")], [task("call", external=True)], [task("call", run={"pipeline": "p"})]])
async def test_a_task_neither_loses_its_run_nor_starts_its_own_pipeline(edit):
    world, _ = await begin("schedule")
    world.edit(*edit)
    await world.settle()
    assert world.condition("Stalled")[2].startswith("spec.tasks[call].run")


@of_any_trigger
@pytest.mark.parametrize("seed", range(4))
async def test_the_history_limit_spares_a_run_until_the_task_has_its_outcome(trigger, seed):
    world, run = await half_way(trigger, callee=lambda world: add(world, runsHistoryLimit=0), seed=seed)
    await world.finish_all()
    assert (names(world), world.phase(run), children(world)) == (WHOLE, "Succeeded", [])


@pytest.mark.parametrize("seed", range(4))
async def test_a_creation_that_comes_late_runs_nothing(seed):
    world, run = await begin("schedule", seed=seed)
    held = []

    def hold(resource, body):
        if resource == RUNS and body["spec"]["pipeline"] == "q":
            held.append(body)
            raise Forbidden(403, "a webhook says no")

    world.admit = hold
    await world.finish("before")
    await world.settle(90)
    assert (waiting(world), condition(world, "p-call", "Healthy", SCHEDULED_JOBS)[1]) == ("CreateRefused", "Refused")
    await cancel(world, run)
    world.create(RUNS, held[0])
    await world.settle()
    assert (names(world), children(world), world.phase(run)) == ("before", [], "Cancelled")


async def test_a_saved_copy_of_the_run_is_an_ordinary_one():
    world, _ = await half_way("schedule")
    await world.finish_all()
    world.create(RUNS, child(world) | {"metadata": child(world)["metadata"] | {"name": "copy"}})
    await world.finish_all()
    assert (names(world), world.phase("copy")) == (f"{WHOLE} q-one q-two", "Succeeded")


async def test_it_holds_no_slot_of_its_pipelines_pool():
    def callee(world):
        world.create(POOLS, {"metadata": {"namespace": "default", "name": "one"}, "spec": {"slots": 1}})
        add(world, pool="one")

    world, run = await begin("schedule", callee=callee, pool="one")
    await world.finish_all()
    assert (names(world), world.phase(run)) == (WHOLE, "Succeeded")


@pytest.mark.parametrize("trigger", ["schedule", "manual"])
@pytest.mark.parametrize("through", [None, "r"])
async def test_a_run_that_waits_for_the_caller_yields_its_turn_to_the_child(trigger, through):
    """The scheduled run of q holds its only turn, and waits for a task of p that is held up by the child Run."""

    def callee(world):
        waits = task("two", "one", dependsOn=[{"name": "p-after"}])
        add(world, task("one"), waits, schedule="0 1 * * *")
        add(world, task("on", run={"pipeline": "q"}), name="r")

    world, _ = await begin(trigger, *caller({"pipeline": through or "q"}), callee=callee)
    await world.until("01:00:05")
    await world.finish("q-one")
    await world.finish_all()
    assert {each["status"]["phase"] for each in world.runs()} == {"Succeeded"}
    assert sum(resource == JOBS for resource, _ in world.objects) == (6 if trigger == "schedule" else 10)


@pytest.mark.parametrize("through", [None, "r"])
async def test_it_also_yields_if_the_caller_queues_behind_an_earlier_instance(through):
    """The run of q waits for the second call, and that for the first, whose child Run needs the turn of q."""

    def callee(world):
        waits = task("two", "one", dependsOn=[{"name": "p-call", "rule": "Nearest"}])
        add(world, task("one"), waits, schedule="0 2 * * *")
        add(world, task("on", run={"pipeline": "q"}), name="r")

    tasks = caller({"pipeline": through or "q"})
    world, _ = await begin("schedule", *tasks, callee=callee, schedule="0 1,2 * * *", maxActiveRuns=2)
    await world.until("02:00:05")
    await world.finish("q-one")
    await world.finish_all()
    assert {each["status"]["phase"] for each in world.runs()} == {"Succeeded"}
    assert sum(resource == JOBS for resource, _ in world.objects) == 10


def with_address(**fields):
    return task("before", outputs=["ADDRESS"]), *caller(inputs=["ADDRESS"], **fields)[1:]


def takes_address(world):
    add(world, parameters=parameters(ADDRESS="none"))


@of_any_trigger
async def test_its_inputs_are_handed_on_and_a_new_value_repeats_the_whole_run(trigger):
    world, run = await begin(trigger, *with_address(), callee=takes_address)
    await write(world, "before", {"ADDRESS": 'a "b"\n'})
    assert given(world, "q-one") == {"ADDRESS": 'a "b"\n'}
    await world.finish("q-one")
    await world.finish("q-two", failed=True)
    await repair(world, run, "before", "call")
    await write(world, "before", {"ADDRESS": "new"})
    assert given(world, "q-one") == {"ADDRESS": "new"}


async def test_an_input_that_no_parameter_can_hold_fails_the_task():
    world, run = await begin("schedule", *with_address(), callee=takes_address)
    await write(world, "before", {"ADDRESS": "x" * 257})
    assert (call(world, run), children(world)) == (("Failed", "InvalidParameters"), [])


@of_any_trigger
async def test_a_condition_that_fails_starts_no_run(trigger):
    world, run = await begin(trigger, *with_address(onlyIf={"name": "ADDRESS", "in": ["a"]}), callee=takes_address)
    await write(world, "before", {"ADDRESS": "b"})
    assert (call(world, run), children(world)) == (("Skipped", "ConditionNotMet"), [])


@of_any_trigger
async def test_a_teardown_may_be_a_run_which_a_cancel_does_not_stop(trigger):
    world, run = await begin(trigger, task("before"), task("call", teardownOf="before", run={"pipeline": "q"}))
    await cancel(world, run)
    await world.finish_all()
    assert (names(world), call(world, run)) == ("before q-one q-two", ("Succeeded", "Completed"))


async def test_a_task_that_is_renamed_while_its_run_is_under_way_starts_no_second():
    world, run = await half_way("schedule")
    world.edit(task("before"), task("ask", "before", run={"pipeline": "q"}, historyFrom="call"), task("after", "ask"))
    await world.finish_all()
    assert (names(world), world.phase(run), world.job("call")) == (WHOLE, "Succeeded", None)


@pytest.mark.parametrize("repaired", ["task", "child"])
async def test_no_work_of_the_run_counts_once_a_job_that_the_task_depends_on_has_run_again(repaired):
    def callee(world):
        add(world)
        add(world, task("source"), name="r", schedule="0 1 * * *")

    world, run = await begin("schedule", *caller(dependsOn=[{"name": "r-source"}]), callee=callee)
    for name in ("r-source", "before", "q-one", "q-two"):
        await world.finish(name, failed=name == "q-two")
    span = {"from": "2026-03-03T01:00:00Z", "to": "2026-03-03T01:01:00Z", "reprocess": "All"}
    metadata = {"namespace": "default", "name": "again"}
    world.create(BACKFILLS, {"metadata": metadata, "spec": {"scheduledJob": "r-source", **span}})
    await world.finish_all()
    world.started.clear()
    await (repair(world, run, "call") if repaired == "task" else repair_child(world))
    await world.finish_all()
    assert names(world) == ("q-one q-two after" if repaired == "task" else "q-two")
