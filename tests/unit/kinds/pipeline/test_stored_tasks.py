"""What a Pipeline's tasks cost the API server: how their jobs are stored, and how often they are written."""

import base64
import zlib
from collections import Counter

import pytest

from rondo.api.packed_template import unpacked, with_packed_template
from rondo.api.resources import JOBS, PIPELINES, SCHEDULED_JOBS
from rondo.kube.errors import ApiError
from tests.unit.kinds.pipeline.support import World, task
from tests.unit.kinds.scheduledjob.support import TEMPLATE

TASKS = (task("a", args=["first"]), task("b", "a"), task("c", "a", "b"), task("d", "b", "c"))
FOREIGN = with_packed_template({"jobTemplate": TEMPLATE | {"metadata": {"labels": {"from": "elsewhere"}}}})[
    "jobTemplate"
]


def packed(data):
    return base64.b64encode(zlib.compress(data)).decode()


def arguments(world):
    return [job["spec"]["template"]["spec"]["containers"][0]["args"] for job in world.running()]


def ready(job):
    return next((each["reason"], each["message"]) for each in job["status"]["conditions"] if each["type"] == "Ready")


async def orphans():
    world = await World(*TASKS).settle()
    for name in "abcd":
        world.patch(SCHEDULED_JOBS, f"p-{name}", {"metadata": {"ownerReferences": None}})
    world.remove(*next(item for item in world.objects if item[0] == PIPELINES))
    return await world.settle()


@pytest.mark.parametrize("seed", range(10))
async def test_a_new_task_is_written_twice_in_whatever_order_the_passes_come(seed):
    world = await World(*TASKS, seed=seed).settle()
    writes = Counter((verb, name) for verb, kind, name in world.writes if kind == "ScheduledJob")
    assert writes == {(verb, f"p-{name}"): 1 for verb in ("create", "status") for name in "abcd"}


async def test_the_template_is_one_string_before_and_after_an_edit():
    world = await World(*TASKS).settle()
    assert list(world.job("a")["spec"]["jobTemplate"]) == ["packed"]
    world.edit(task("a", args=["second"]), *TASKS[1:])
    await world.until("01:00")
    assert list(world.job("a")["spec"]["jobTemplate"]) == ["packed"]
    assert arguments(world) == [["second"]]


async def test_a_template_that_is_written_out_is_no_edit():
    world = await World(*TASKS).settle()
    plain = unpacked(world.job("a")["spec"]["jobTemplate"])
    world.patch(SCHEDULED_JOBS, "p-a", {"spec": {"jobTemplate": plain | {"packed": None}}})
    world.restart()
    world.writes.clear()
    await world.until("01:00")
    assert (world.job_writes(), arguments(world)) == ([], [["first"]])


@pytest.mark.parametrize("change", [{"packed": "damaged"}, FOREIGN, TEMPLATE])
async def test_the_pipeline_puts_a_template_back(change):
    world = await World(*TASKS).settle()
    stored = world.job("a")["spec"]["jobTemplate"]
    world.patch(SCHEDULED_JOBS, "p-a", {"spec": {"jobTemplate": change}})
    await world.until("01:00")
    assert (world.job("a")["spec"]["jobTemplate"], arguments(world)) == (stored, [["first"]])


async def test_an_orphan_goes_on_by_its_own_template():
    world = await orphans()
    world.patch(SCHEDULED_JOBS, "p-a", {"spec": {"skipExitCode": 3}})
    world.restart()
    await world.until("01:00")
    assert arguments(world) == [["first"]]


async def test_an_orphan_goes_on_after_a_dry_run_that_was_refused_for_a_while():
    def refuse(resource, _):
        if resource == JOBS:
            raise ApiError(500, "failed calling webhook")

    world = await orphans()
    world.admit = refuse
    world.patch(SCHEDULED_JOBS, "p-a", {"spec": {"skipExitCode": 3}})
    await world.settle(5)
    assert "failed calling webhook" in ready(world.job("a"))[1]
    world.admit = lambda *_: None
    await world.until("01:00")
    assert arguments(world) == [["first"]]


@pytest.mark.parametrize(
    ("change", "reason", "words"),
    [
        ({"packed": "damaged"}, "InvalidSpec", "spec.jobTemplate: the packed template is damaged"),
        ({"packed": 7}, "InvalidSpec", "is damaged"),
        ({"packed": packed(b"[" * 5000 + b"]" * 5000)}, "InvalidSpec", "is damaged"),
        ({"packed": packed(b'{"spec": "' + b" " * 5_000_000 + b'"}')}, "InvalidSpec", "is damaged"),
        ({"packed": packed(b"[1]")}, "InvalidSpec", "is damaged"),
        (FOREIGN, "InvalidSpec", "spec.jobTemplate.packed: no Pipeline has given this job that template"),
        (TEMPLATE, "InvalidTemplate", "spec.jobTemplate.packed"),
    ],
)
async def test_an_orphan_with_a_bad_template_says_so_and_starts_nothing(change, reason, words):
    world = await orphans()
    world.patch(SCHEDULED_JOBS, "p-a", {"spec": {"jobTemplate": change}})
    await world.until("01:00")
    assert (ready(world.job("a"))[0], world.started) == (reason, [])
    assert words in ready(world.job("a"))[1]


async def test_a_copy_of_a_task_s_job_runs_only_with_its_template_written_out():
    world = await World(task("a", args=["first"], suspend=True)).settle()
    metadata, spec = world.job("a")["metadata"], world.job("a")["spec"]
    copy = {"name": "p-copy", "namespace": "default", "labels": metadata["labels"]}
    world.create(SCHEDULED_JOBS, {"metadata": copy, "spec": {name: spec[name] for name in ("schedule", "jobTemplate")}})
    await world.until("01:00")
    assert world.started == []
    world.create(
        SCHEDULED_JOBS, {"metadata": copy | {"name": "p-own", "labels": {}}, "spec": spec | {"suspend": False}}
    )
    await world.until("02:00")
    assert (ready(world.job("own"))[0], world.started) == ("InvalidSpec", [])
    world.patch(SCHEDULED_JOBS, "p-own", {"spec": {"jobTemplate": unpacked(spec["jobTemplate"]) | {"packed": None}}})
    await world.settle()
    assert arguments(world) == [["first"]]


async def test_a_removed_task_is_not_put_back_and_runs_no_foreign_template():
    world = await World(task("a"), task("b", "a")).until("01:00")
    world.edit(task("a"))
    await world.settle()
    world.patch(SCHEDULED_JOBS, "p-b", {"spec": {"jobTemplate": FOREIGN}})
    await world.finish("a")
    assert (ready(world.job("b"))[0], world.started) == ("InvalidSpec", ["a 01:00"])


@pytest.mark.parametrize("writes", range(1, 7))
async def test_a_removed_task_finishes_whenever_the_operator_died_in_the_edit_before(writes):
    world = await World(task("a"), task("b", "a"), seed=writes).until("01:00")
    world.edit(task("a"), task("b", "a", args=["new"]))
    world.server.writes_left, restart = writes, world.restart
    world.restart = lambda: (world.edit(task("a")), restart())
    await world.settle()
    await world.finish_all()
    assert world.succeeded == ["a 01:00", "b 01:00"]


async def test_a_pipeline_takes_no_packed_template():
    world = await World(task("a"), jobTemplate=FOREIGN).until("01:00")
    assert (world.condition("Stalled")[1], world.job("a"), world.status.get("templateSeals")) == (
        "InvalidTemplate",
        None,
        None,
    )
