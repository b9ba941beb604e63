"""A task's wait for the tasks before it costs no write, and nothing that is shown meanwhile is false."""

import time

import pytest

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from rondo.client.catalog import Catalog
from rondo.client.explain.health.summaries import summary
from rondo.controllers.observer import Observer
from rondo.runtime.job_series import SERIES_BY_KIND, JobSeries
from tests.unit.kinds.pipeline.support import World, task
from tests.unit.kinds.scheduledjob.support import TEMPLATE, at

DUE = format_instant(at("01:00"))


async def begun(schedule="0 1 * * *", **last):
    world = await World(task("a"), task("b", "a"), task("c", "a", "b", **last), schedule=schedule).until("00:59")
    world.writes.clear()
    return await world.until("01:01")


def writes_of_c(world):
    return world.writes.count(("status", "ScheduledJob", "p-c"))


def listed(world, kind, name):
    catalog = Catalog()
    for (resource, _), body in world.objects.items():
        if resource.api_version == kind.api_version:
            catalog.put(resource, body)
    return summary(catalog, kind, Key("default", name), world.now)


async def test_the_status_at_rest_holds_until_the_task_starts():
    world = await begun()
    await world.finish("a")
    status = world.job("c")["status"]
    assert (writes_of_c(world), status["summary"], status["nextScheduleTime"]) == (0, f"{DUE} runs after a, b", DUE)
    assert "waitingCount" not in status
    line = listed(world, SCHEDULED_JOBS, "p-c")
    assert (line.state, line.waiting, line.next, line.trouble) == ("Waiting", 1, at("01:00") + 86400, False)
    await world.finish("b")
    assert (writes_of_c(world), world.job("c")["status"]["waitingCount"], world.started[-1]) == (1, 0, "c 01:00")


async def test_a_wait_that_lasts_an_hour_is_written_once():
    world = await (await begun()).until("01:59")
    assert writes_of_c(world) == 0
    await world.until("02:00")
    await world.finish("a")
    status = world.job("c")["status"]
    assert (writes_of_c(world), status["waitingCount"], status["oldestWaitingTime"]) == (1, 1, DUE)
    assert status["unstarted"][0]["message"] == "the tasks before it have not all finished: default/p-a, default/p-b"


async def test_a_wait_for_a_rerun_further_back_names_that_task():
    world = await World(task("z"), task("a", "z"), task("b", "z"), task("c", "a", "b")).until("01:00")
    await world.finish("z")
    world.backfill("z", "01:00", reprocess="All")
    await world.settle()
    await world.finish("a", "b")
    (waiting,) = world.job("c")["status"]["unstarted"]
    assert [each["job"] for each in waiting["waitingFor"]] == ["default/p-z"]


async def test_a_failure_before_it_is_written_at_once():
    world = await begun()
    await world.finish("a", failed=True)
    assert world.job("c")["status"]["blocked"]["reason"] == "UpstreamFailed"


@pytest.mark.parametrize(
    ("spec", "field", "count"),
    [({"dueAfterSeconds": 600}, "lateCount", 1), ({"schedule": "*/10 1 * * *"}, "waitingCount", 2)],
)
async def test_lateness_and_a_second_instance_are_written_at_once(spec, field, count):
    world = await (await begun(**spec)).until("01:10")
    assert world.job("c")["status"][field] == count


async def test_a_wait_for_another_job_is_written_at_once():
    world = await World(task("a"), task("c", "a", dependsOn=[{"name": "other"}]), schedule="0 1 * * *").settle()
    spec = {"schedule": "0 1 * * *", "jobTemplate": TEMPLATE}
    world.create(SCHEDULED_JOBS, {"metadata": {"namespace": "default", "name": "other"}, "spec": spec})
    await world.until("01:00")
    assert world.job("c")["status"]["waitingCount"] == 1


@pytest.mark.parametrize(("spec", "seconds"), [({}, 3600), ({"dueAfterSeconds": 600}, 600)])
async def test_a_stopped_operator_shows_once_the_write_is_overdue(spec, seconds):
    world = await begun(**spec)
    for late, is_trouble in ((30, False), (31, True)):
        world.now = at("01:00") + seconds + late
        assert listed(world, SCHEDULED_JOBS, "p-c").trouble == is_trouble


@pytest.mark.parametrize(("after", "expected"), [(-1, [0]), (90, [1, 90])])
async def test_the_metrics_count_the_wait_from_its_planned_time(after, expected, monkeypatch):
    series = JobSeries(*SERIES_BY_KIND[SCHEDULED_JOBS])
    series.update(Key("default", "p-c"), (await begun()).job("c"))
    monkeypatch.setattr(time, "time", lambda: at("01:00") + after)
    assert [one.value for family in series.collect() for one in family.samples if "waiting" in one.name] == expected


async def test_the_wait_does_not_count_as_a_delay_of_the_start(monkeypatch):
    delays = []
    monkeypatch.setattr(Observer, "job_created", lambda _self, _key, delay: delays.append(delay))
    await (await begun()).finish_all()
    assert delays == [0, 0, 0]


async def test_a_running_pipeline_says_only_what_stays_true_and_commands_count_by_its_run():
    world = await begun()
    await world.finish("a")
    line = listed(world, PIPELINES, "p")
    assert world.status["lastRunTasks"] == "running"
    assert (line.waiting, line.message) == (1, f"{DUE}: 1/3 succeeded, 1 running, 1 waiting")
