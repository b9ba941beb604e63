import re

import pytest

from rondo.api.dependency import NAME_PATTERN
from rondo.api.names import Key
from rondo.api.pipeline import job_name
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from rondo.api.run import run_name
from tests.unit.kinds.pipeline.support import World, manifest, task
from tests.unit.kinds.scheduledjob.support import TEMPLATE

LONG = "nightly-warehouse-refresh-for-the-northern-sales-regions"


@pytest.mark.parametrize(
    ("pipeline", "name", "expected"),
    [
        ("sales", "load", "sales-load"),
        ("a.b", "c" * 59, "a.b-" + "c" * 59),
        (LONG, "load-orders", "nightly-warehouse-refresh-for-the-northern-load-orders-vomd4kfy"),
        (LONG, "x" * 63, "nightly-warehous-" + "x" * 37 + "-sjwaa3qc"),
    ],
)
def test_a_name_is_shortened_only_if_it_must_be_and_stays_the_same_in_every_release(pipeline, name, expected):
    assert job_name(pipeline, name) == expected


def test_shortened_names_are_valid_and_differ():
    pipelines = [f"{'p' * length}{joint}{'q' * (62 - length)}" for length in range(1, 62) for joint in "-."]
    tasks = [f"{'t' * length}-{end}" for length in (1, 30, 35, 36, 37, 61) for end in "ab"]
    names = [job_name(pipeline, name) for pipeline in pipelines for name in tasks]
    names += [run_name(pipeline, 1_772_503_200) for pipeline in pipelines]
    assert len(set(names)) == len(names)
    assert [name for name in names if len(name) > 63 or not re.fullmatch(NAME_PATTERN, name)] == []


def world_of(*tasks):
    world = World(task("idle"), schedule=None)
    world.create(PIPELINES, manifest(*tasks, name=LONG))
    return world


def jobs_of(world):
    return {key.name for kind, key in world.objects if kind == SCHEDULED_JOBS} - {"p-idle"}


async def test_such_tasks_run_in_order_and_can_be_renamed_and_removed():
    extract, load, store = (job_name(LONG, name) for name in ("extract-all", "load-all", "store-all"))
    world = await world_of(task("extract-all"), task("load-all", "extract-all")).until("01:01")
    await world.finish_all()
    renamed = [task("extract-all"), task("store-all", "extract-all", historyFrom="load-all")]
    world.patch(PIPELINES, LONG, {"spec": {"tasks": renamed}})
    await world.until("02:01")
    await world.finish_all()
    assert world.started == [f"{extract} 01:00", f"{load} 01:00", f"{extract} 02:00", f"{store} 02:00"]
    assert jobs_of(world) == {extract, store}
    world.patch(PIPELINES, LONG, {"spec": {"tasks": renamed[:1]}})
    assert jobs_of(await world.settle(30)) == {extract}


async def test_the_pipeline_hears_when_a_strangers_job_frees_a_shortened_name():
    world, key = world_of(task("extract-all")), Key("default", job_name(LONG, "extract-all"))
    world.create(SCHEDULED_JOBS, {"metadata": key._asdict(), "spec": {"jobTemplate": TEMPLATE}})
    await world.settle()
    assert "NameTaken" in {
        each["reason"] for each in world.objects[PIPELINES, Key("default", LONG)]["status"]["conditions"]
    }
    world.remove(SCHEDULED_JOBS, key)
    await world.settle()
    assert world.objects[SCHEDULED_JOBS, key]["spec"]["task"]["name"] == "extract-all"
