"""`maxActiveRuns`, `concurrencyPolicy` and `startingDeadlineSeconds` on the paper cluster."""

import json
from collections import Counter

import pytest

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, JOBS, PIPELINES, POOLS, RUNS, SCHEDULED_JOBS, key_of
from rondo.kube.errors import Forbidden
from tests.unit.kinds.pipeline.support import TEMPLATE, World, manifest, task
from tests.unit.kinds.run.support import ask, names, running
from tests.unit.kinds.scheduledjob.support import at

PAIR = task("a"), task("b", "a")
FROM_MIDNIGHT = {"catchUp": True, "startAt": "2026-03-02T22:00:00Z"}
in_any_order = pytest.mark.parametrize("seed", range(4))


def outside(world, name, **spec):
    spec = {"schedule": "0 * * * *", "jobTemplate": TEMPLATE, **spec}
    world.create(SCHEDULED_JOBS, {"metadata": {"namespace": "default", "name": name}, "spec": spec})


def clocks(world):
    return " ".join(f"{each.split()[0]}{each[-5:-3]}" for each in world.started)


@in_any_order
async def test_runs_take_turns_oldest_first(seed):
    world = await World(*PAIR, seed=seed, **FROM_MIDNIGHT).settle(8)
    assert (world.job("a")["status"]["unstarted"][0]["reason"], world.status["queuedRuns"]) == ("EarlierRun", 2)
    assert len(world.runs()) == 1
    await world.finish_all()
    assert clocks(world) == "a22 b22 a23 b23 a00 b00"


async def test_the_limit_defaults_to_max_concurrent_and_follows_an_edit():
    world = await World(*PAIR, maxConcurrent=2, **FROM_MIDNIGHT).settle()
    assert clocks(world) == "a22 a23"
    world.edit(maxActiveRuns=1)
    await world.finish("a")
    await world.finish("b")
    assert sorted(clocks(world).split()[2:]) == ["a00", "b22", "b23"]


@in_any_order
async def test_live_runs_and_repairs_come_before_backfills(seed):
    world = await World(*PAIR, seed=seed).until("01:01")
    await world.finish("a", failed=True)
    world.backfill("ab", "03-01 10:00", "03-01 12:00")
    await world.until("02:01")
    world.backfill("a", "01:00", reprocess="Failed")
    await world.finish_all()
    assert clocks(world) == "a01 a10 b10 a01 b01 a02 b02 a11 b11"


async def test_a_wide_backfill_has_that_many_runs_and_none_beside_a_live_one():
    world = await World(*PAIR).settle()
    world.backfill("ab", "03-01 10:00", "03-01 15:00", maxConcurrent=3)
    await world.until("01:01")
    assert clocks(world) == "a10 a11 a12"
    await world.finish("a")
    await world.finish("b")
    assert running(world) == ["a 01:00"]
    await world.finish_all()
    assert len(world.started) == 12


async def test_a_backfill_may_go_newest_first_or_against_the_order():
    world = await World(*PAIR).settle()
    world.backfill("ab", "03-01 10:00", "03-01 12:00", order="NewestFirst")
    await world.finish_all()
    world.backfill("a", "03-01 05:00")
    await world.settle()
    await world.finish("a", failed=True)
    world.backfill("b", "03-01 05:00", ignoreDependencies=True)
    await world.finish_all()
    assert clocks(world) == "a11 b11 a10 b10 a05 b05"


async def test_a_run_keeps_its_turn_through_a_retry_an_approval_and_a_wait_for_another_job():
    tasks = task("a"), task("ok", "a", external=True), task("b", "ok", dependsOn=[{"name": "feed"}])
    world = World(*tasks, retry={"limit": 1, "initialSeconds": 3600})
    outside(world, "feed", maxConcurrent=5)
    await world.until("01:01")
    await world.finish("a", failed=True)
    await world.until("02:10")
    await world.finish("a")
    await world.until("02:20")
    await ask(world, "01:00", "ok", "MarkSucceeded")
    await world.until("02:30")
    assert (world.phase("01:00"), world.run("01:00")["status"]["reason"]) == ("Waiting", "UpstreamUnfinished")
    assert [each for each in world.started if "feed" not in each] == ["a 01:00"] * 2
    await world.finish("feed", failed=True)
    assert (running(world), world.run("01:00")["status"].get("hasTurn")) == (["a 02:00"], None)


async def test_an_instance_without_its_turn_takes_no_place_in_a_pool():
    world = World(*PAIR, pool="one", maxConcurrent=3, maxActiveRuns=1, **FROM_MIDNIGHT)
    world.create(POOLS, {"metadata": {"namespace": "default", "name": "one"}, "spec": {"slots": 1}})
    await world.finish_all()
    assert clocks(world) == "a22 b22 a23 b23 a00 b00"


async def test_a_run_yields_to_an_older_one_that_it_waits_for():
    world = World(task("a", dependsOn=[{"name": "feed"}]), task("b", "a", dependsOnPrevious=True))
    outside(world, "feed", external=True, jobTemplate=None)
    world.patch(SCHEDULED_JOBS, "feed", {"spec": {"jobTemplate": None}})
    await world.until("02:01")
    for clock in ("02:00", "01:00"):
        request = {"id": clock, "action": "MarkSucceeded", "plannedTime": format_instant(at(clock))}
        world.annotate(SCHEDULED_JOBS, "feed", request=json.dumps(request))
        await world.finish_all()
    assert clocks(world) == "a02 a01 b01 b02"


@in_any_order
async def test_a_run_yields_to_a_newer_one_if_its_wait_leads_back(seed):
    whole_day = {"rule": "Window", "window": {"unit": "Day"}, "onMissing": "Ignore"}
    tasks = task("a"), task("b", "a", dependsOn=[{"name": "sum", **whole_day}])
    world = World(*tasks, schedule="0 1,2,3 * * *", seed=seed)
    outside(world, "sum", schedule="30 3 * * *", dependsOn=[{"name": "p-a", **whole_day}])
    await world.until("03:31")
    await world.finish_all()
    assert clocks(world) == "a01 a02 a03 sum03 b03 b01 b02"


@in_any_order
async def test_a_wait_that_leaves_the_pipeline_and_comes_back_to_the_same_run_keeps_the_turn(seed):
    world = World(task("a"), task("b", "a", dependsOn=[{"name": "mid"}]), seed=seed)
    outside(world, "mid", dependsOn=[{"name": "p-a"}])
    await world.until("02:01")
    await world.finish_all()
    assert clocks(world) == "a01 mid01 b01 a02 mid02 b02"


@in_any_order
async def test_two_pipelines_that_wait_for_each_others_turn_go_on(seed):
    world = World(task("a"), task("b", "a", dependsOn=[{"name": "q-x"}]), seed=seed, suspend=True)
    world.create(PIPELINES, manifest(task("x"), task("y", "x", dependsOn=[{"name": "p-a"}]), name="q", suspend=True))
    await world.settle()
    for index, clock in enumerate(("03-01 10:00", "03-01 11:00")):
        for job in ("p-a", "p-b", "q-x", "q-y")[2 * index :] + ("p-a", "p-b")[: 2 * index]:
            span = {"from": format_instant(at(clock)), "to": format_instant(at(clock) + 60)}
            spec = {"scheduledJob": job, **span, "suspend": job.startswith("pq"[1 - index])}
            world.create(BACKFILLS, {"metadata": {"namespace": "default", "name": f"{job}-{index}"}, "spec": spec})
    await world.settle()
    for name in ("q-x-0", "q-y-0", "p-a-1", "p-b-1"):
        world.patch(BACKFILLS, name, {"spec": {"suspend": False}})
    await world.finish_all()
    assert len(world.started) == 8


@pytest.mark.parametrize("suspended", ["pipeline", "backfill"])
async def test_a_suspended_run_makes_way(suspended):
    world = await World(*PAIR).settle()
    world.backfill("ab", "03-01 10:00") if suspended == "backfill" else await world.until("01:00")
    await world.settle()
    for resource, key in [each for each in world.objects if each[0].kind.lower() == suspended]:
        world.patch(resource, key.name, {"spec": {"suspend": True}})
    await world.finish("a")
    world.create_run("mine")
    await world.finish_all()
    assert (names(world), world.phase("mine")) == ("a a b", "Succeeded")


@in_any_order
async def test_forbid_runs_only_the_newest_of_those_that_wait(seed):
    world = await World(*PAIR, task("c", "b", onFailure="Continue"), concurrencyPolicy="Forbid", seed=seed).until(
        "04:01"
    )
    await world.finish_all()
    assert clocks(world) == "a01 b01 c01 a04 b04 c04"
    assert [each["state"] for each in world.status["runs"][:4]] == ["Succeeded", "Skipped", "Skipped", "Succeeded"]
    assert (world.status.get("supersededTimes"), world.condition("Healthy")[0]) == (None, "True")
    world.edit(suspend=True)
    await world.until("08:01")
    world.edit(suspend=False)
    await world.finish_all()
    assert clocks(world).endswith("c04 a08 b08 c08")


@in_any_order
async def test_the_starting_deadline_is_about_the_first_task_of_a_scheduled_run(seed):
    tasks = *PAIR, task("c", "b", onFailure="Continue")
    world = await World(*tasks, startingDeadlineSeconds=20, seed=seed).until("02:30")
    world.create_run("mine")
    await world.settle(60)
    world.restart()
    await world.finish_all()
    assert (names(world), world.phase("01:00"), world.phase("mine"), world.run("02:00")) == (
        "a b c a b c",
        "Succeeded",
        "Succeeded",
        None,
    )
    assert {each["reason"] for name in "abc" for each in world.job(name)["status"]["recent"]} == {
        "Completed",
        "DeadlineExceeded",
    }


async def test_a_run_that_a_pool_keeps_from_starting_in_time_is_skipped_whole():
    world = World(*PAIR, startingDeadlineSeconds=20, pool="one")
    world.create(POOLS, {"metadata": {"namespace": "default", "name": "one"}, "spec": {"slots": 1}})
    outside(world, "hog", schedule="50 0 * * *", pool="one")
    await world.until("01:01")
    await world.finish_all()
    assert (names(world), world.phase("01:00")) == ("hog", "Skipped")


async def test_a_task_that_misses_its_own_deadline_cuts_the_run_short():
    world = await World(task("a"), task("b", "a", startingDeadlineSeconds=20)).until("01:01")
    await world.finish_all()
    assert (world.phase("01:00"), world.condition("Healthy")[:2]) == ("Failed", ("False", "Failed"))


async def test_a_run_that_cannot_be_created_starts_nothing_and_says_so():
    def admit(resource, body):
        if resource == RUNS:
            raise Forbidden(403, "exceeded quota")

    world = await World(*PAIR).settle()
    world.admit = admit
    await world.until("01:01")
    assert (world.started, world.condition("Ready")[:2]) == ([], ("False", "QuotaExceeded"))
    world.admit = lambda resource, body: None
    await world.finish_all()
    assert (names(world), world.condition("Ready")[0]) == ("a b", "True")


async def test_scheduled_runs_under_way_at_the_upgrade_go_on_as_runs():
    world = await World(*PAIR, maxConcurrent=2, **FROM_MIDNIGHT).settle()
    for body in world.runs():
        world.remove(RUNS, key_of(body))
    world.edit(maxActiveRuns=1)
    world.restart()
    await world.settle(5)
    assert [each["status"]["phase"] for each in world.runs()] == ["Running"] * 2
    await world.finish_all()
    assert clocks(world) == "a22 a23 b22 b23 a00 b00"


async def test_a_run_that_waits_at_an_approval_at_the_upgrade_keeps_its_turn():
    world = await World(task("a"), task("ok", "a", external=True), task("b", "ok"), **FROM_MIDNIGHT).settle()
    await world.finish("a")
    world.remove(RUNS, key_of(world.run("03-02 22:00")))
    world.restart()
    await world.settle(5)
    assert (clocks(world), world.run("03-02 22:00")["status"]["reason"]) == ("a22", "AwaitingMark")


async def test_a_task_costs_few_writes():
    chain = [task("t0"), *(task(f"t{number}", f"t{number - 1}") for number in range(1, 10))]
    world = await World(*chain).until("00:59")
    world.writes.clear()
    await world.until("01:00")
    for each in chain:
        await world.settle(60)
        await world.finish(each["name"])
    writes = Counter(kind for _, kind, _ in world.writes)
    assert writes == {"Job": 10, "ScheduledJob": 20, "Run": 12, "Pipeline": 3}


@pytest.mark.parametrize("seed", range(30))
async def test_the_limit_holds_and_everything_ends_through_kills_edits_failures_and_a_lagging_cache(seed):
    """A run is under way from its setup's start until its teardown's end."""
    tasks = (
        task("a"),
        task("b", "a", dependsOnPrevious=seed % 3 == 0),
        task("c", "a", retry={"limit": 1, "initialSeconds": 5}),
        task("z", "b", "c", teardownOf="a"),
    )
    limit = 1 + seed % 2
    world = await World(*tasks, maxActiveRuns=limit, maxConcurrent=2, seed=seed).settle()
    dice, rented = world.random, set()

    def check(name, planned):
        at_work = {world._instance(each)[1] for each in world.running()} | {planned}
        assert len(at_work) <= limit
        assert name == "a" or planned in rented
        assert name != "z" or not any(world._instance(each)[1] == planned for each in world.running())
        rented.add(planned) if name == "a" else rented.discard(planned) if name == "z" else None
        assert seed % 3 == 0 or len(rented) <= limit

    world.on_start = check
    for step in range(30):
        world.server.writes_left = dice.choice([None, None, dice.randint(1, 10)])
        deed = dice.choice(
            ["wait", "manual", "backfill", "edit", "fail", "cancel", "delete", "finish", "finish", "finish"]
        )
        open_runs = [each for each in world.runs() if "finishedAt" not in each["status"]]
        if deed == "wait":
            await world.settle(3600)
        elif deed == "manual":
            world.create_run(f"run-{step}")
        elif deed == "backfill" and seed % 3:
            world.backfill("abcz", f"03-0{1 + step // 20} {step % 20:02}:00")
        elif deed == "edit":
            world.edit(dueAfterSeconds=10**6 + step)
        elif deed == "cancel" and open_runs:
            world.patch(RUNS, dice.choice(open_runs)["metadata"]["name"], {"spec": {"cancel": True}})
        elif deed == "delete" and (manual := [each for each in open_runs if each["status"].get("trigger") == "manual"]):
            world.remove(RUNS, key_of(dice.choice(manual)))
        elif deed in ("fail", "finish"):
            await world.finish(*dice.sample("abc" if deed == "fail" else "abcz", 2), failed=deed == "fail")
        # The watch of one kind falls behind, until after the next few passes.
        world.lagging = dice.choice([JOBS, RUNS, SCHEDULED_JOBS, None])
        await world.settle()
        world.lagging = None
    for _ in range(40):
        await world.settle(20)
        await world.finish_all()
    assert not rented
    assert {each["status"]["phase"] for each in world.runs()} <= {"Succeeded", "Failed", "Cancelled"} | (
        {"Waiting"} if seed % 3 == 0 else set()
    )
    assert not world.objects[PIPELINES, Key("default", "p")]["status"].get("queuedRuns")


@pytest.mark.parametrize("seed", range(8))
async def test_a_queued_repair_goes_on_after_a_restart(seed):
    """Until its job has had a pass, a new leader takes the teardown's kept Job for one that may have just run."""
    tasks = task("rent"), task("load", "rent"), task("free", "load", teardownOf="rent")
    world = World(*tasks, seed=seed, schedule="0 * * * *")
    await world.until("01:00")
    await world.finish_all()
    await world.until("02:00")
    world.backfill(["rent", "load", "free"], "01:00", reprocess="All")
    await world.settle()
    world.restart()
    await world.finish_all()
    assert names(world) == " ".join(["rent load free"] * 3)
