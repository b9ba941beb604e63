"""A failed run is one notice, and is not over until that run is."""

import pytest

from rondo.api.base import format_instant
from rondo.api.conditions import Finding
from rondo.api.resources import PIPELINES, RUNS
from rondo.api.run import Run, RunTask, run_name
from rondo.api.scheduledjob_status import State
from rondo.kinds.run.status import with_phase
from tests.unit.kinds.notifier.world import START, TEMPLATE, Job, World

TASK = {"rondo.dev/pipeline": "sales"}


class Sales:
    """A Pipeline with the tasks a and b. The test plays its operator."""

    def __init__(self, **notifier):
        self.world = world = World()
        world.objects |= {PIPELINES: {}, RUNS: {}}
        world.notifier(**{"groupSeconds": 0} | notifier)
        spec = {"jobTemplate": TEMPLATE, "tasks": [{"name": "a"}, {"name": "b"}]}
        self.pipeline = Job(world, PIPELINES, world._new(PIPELINES, "sales", spec))
        self.a, self.b = (world.job(f"sales-{name}", **TASK) for name in "ab")

    def run(self, name=None, planned=START, pipeline="sales"):
        spec = {"pipeline": pipeline, "plannedTime": format_instant(planned)}
        return self.turns(
            self.world._new(RUNS, name or run_name(pipeline, planned), spec), "Running", "Started", a="Running"
        )

    def turns(self, body, phase, reason, **states):
        run = Run.model_validate(body)
        tasks = tuple(RunTask(name=name, state=state, finished_at=self.world.now) for name, state in states.items())
        status = with_phase(run.with_status(tasks=tasks), State(phase), Finding(reason, "the cause"), self.world.now)
        body["status"] = status.to_json()
        self.world.touch(RUNS, body)
        is_failed = any(each["status"].get("phase") == "Failed" for each in self.world.objects[RUNS].values())
        self.pipeline.body["status"].pop("failedRun", None)
        if is_failed:
            self.pipeline.body["status"]["failedRun"] = {"name": "any", "reason": "Failed", "message": ""}
        self.pipeline.health("Failed" if is_failed else None)
        return body

    def ends(self, task, run, state, **fields):
        model = Run.model_validate(run)
        manual = {"trigger": "manual", "origin": f"{model.id}-1"} if model.is_manual else {}
        task.ends(state, model.planned, **manual, **fields)
        if state == "Succeeded":
            task.health()


@pytest.mark.parametrize("name", [None, "ticket"])
def test_a_tasks_failure_is_told_once_and_is_over_only_with_its_own_run(name):
    sales = Sales()
    world, run = sales.world, sales.run(name)
    sales.ends(sales.a, run, "Failed")
    (notice,) = world.settle()
    assert notice["message"].endswith(f"rondo rerun run/{run['metadata']['name']} --reprocess Failed -n team")
    sales.turns(run, "Failed", "TaskFailed", a="Failed")
    assert world.told(60) == []

    later = sales.run(name and "later", START + 60)
    sales.ends(sales.a, later, "Succeeded")
    sales.turns(later, "Succeeded", "Completed", a="Succeeded")
    assert world.told(60) == []
    world.restart()
    sales.turns(run, "Running", "Started", a="Running")
    assert world.told(60) == []
    sales.ends(sales.a, run, "Succeeded")
    sales.turns(run, "Succeeded", "Completed", a="Succeeded")
    assert world.told() == [("Recovered", "sales-a", 1)]


@pytest.mark.parametrize("selector", [{}, {"matchLabels": TASK}])
def test_a_timeout_is_one_notice_however_many_tasks_it_stops(selector):
    sales = Sales(selector=selector)
    world, run = sales.world, sales.run()
    for task in (sales.a, sales.b):
        sales.ends(task, run, "Failed", reason="RunTimeout")
    sales.turns(run, "Running", "RunTimeout", a="Failed", b="Failed")
    assert world.told() == [("Failed", "sales", 1)]
    world.now += 600
    sales.turns(run, "Failed", "RunTimeout", a="Failed", b="Failed")
    world.restart()
    assert world.told(60) == []
    sales.turns(run, "Succeeded", "Completed", a="Succeeded", b="Succeeded")
    assert world.told() == [("Recovered", "sales", 1)]


@pytest.mark.parametrize(
    ("reason", "states", "has_command"),
    [("InvalidParameters", {}, False), ("TaskFailed", {"a": "Failed"}, True), ("TaskFailed", {"a": "Skipped"}, True)],
)
def test_the_pipeline_tells_what_no_task_has_on_record(reason, states, has_command):
    sales = Sales()
    sales.turns(sales.run("ticket"), "Failed", reason, **states)
    (notice,) = sales.world.settle()
    assert (notice["title"], notice["reason"]) == ("Pipeline team/sales failed", reason)
    assert ("rondo rerun run/ticket --reprocess Failed" in notice["message"]) == has_command
    assert sales.world.told(600) == []


def test_failed_runs_are_grouped_and_none_is_lost_to_a_tie_or_a_deletion():
    sales = Sales(groupSeconds=300)
    world, told = sales.world, []
    for name in ("m", "z", "a"):
        run = sales.turns(sales.run(name), "Failed", "RunTimeout", a="Cancelled")
        told += world.told()
    world.now += 1
    world.remove(RUNS, sales.turns(sales.run("brief"), "Failed", "RunTimeout", a="Cancelled"))
    assert told + world.told(300) == [("Failed", "sales", 1), ("Failed", "sales", 3)]
    sales.turns(run, "Succeeded", "Completed", a="Succeeded")
    assert world.told(600) == []


def test_the_runs_of_a_pipeline_that_does_not_exist_are_one_notice():
    sales = Sales()
    runs = [sales.run(name, pipeline="absent") for name in ("one", "two")]
    sales.world.now += 60
    for run in runs:
        sales.turns(run, "Waiting", "PipelineNotFound")
    assert sales.world.told() + sales.world.told(10) == [("Unhealthy", "one", 1)]
