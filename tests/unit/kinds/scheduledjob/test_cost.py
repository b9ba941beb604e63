"""What one costly job may take from the others, counted in work and on a made-up clock."""

import asyncio
import random
from itertools import count, pairwise

import pytest

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import SCHEDULED_JOBS
from rondo.controllers.context import Context, Item
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.observer import Observer
from rondo.kinds.scheduledjob.dependencies import backlog
from rondo.kinds.scheduledjob.dependencies.graph import DependencyGraph
from rondo.kinds.scheduledjob.dependencies.verdicts import judge
from rondo.runtime.cache import Cache
from tests.unit.kinds.pipeline.support import World, task
from tests.unit.kinds.scheduledjob.support import TEMPLATE, Paper, at


@pytest.mark.parametrize(("days", "shown"), [(1, 5), (150, 1)])
def test_fewer_waits_are_spelled_out_when_each_picks_very_many(days, shown):
    window = {"rule": "Window", "onMissing": "Wait", "window": {"unit": "Day", "count": days}}
    job = Paper("0 * * * *", on=(Paper("* * * * *", name="up"), window))
    job.settle("06:00")
    assert (job.status.waiting_count, len(job.status.unstarted)) == (7, shown)


def test_a_backfill_that_follows_its_upstreams_does_not_judge_its_backlog_again_for_each_instance(monkeypatch):
    up = Paper("* * * * *", name="up", suspend=True)
    down, judged = Paper("* * * * *", on=up, suspend=True), []
    monkeypatch.setattr(backlog, "judge", lambda *given: judged.append(given[3]) or judge(*given))
    up.backfill("03-01 00:00", "03-02 00:00")
    down.backfill("03-01 00:00", "03-02 00:00")
    assert len(set(judged)) >= 1440
    judged.clear()
    for time in ("03-01 00:00", "03-01 00:01", "03-01 00:02"):
        up.finish(time)
        assert down.settle() == [time]
        down.finish(time)
    assert len(judged) < 50


@pytest.mark.parametrize(("seconds", "rests"), [(0.01, False), (1, True)])
async def test_a_job_that_is_slow_to_decide_rests_however_often_it_is_woken(seconds, rests):
    idle, cache, ticks = Paper("0 12 * * *"), Cache(), count()
    cache.put(SCHEDULED_JOBS, idle.body)
    context = Context(None, cache, lambda: idle.now + next(ticks) * seconds / 2, None, Observer())
    reconciler = Dispatcher(context, lambda _: None)._all.scheduled

    async def next_pass_at():
        return await reconciler.reconcile(Key("default", "job"), idle.now)

    assert await next_pass_at() == idle.wake_at
    assert (await next_pass_at() < idle.now + 10) == rests
    idle.now += 10
    assert await next_pass_at() == idle.wake_at


async def test_only_so_many_passes_that_start_nothing_wait_to_save(monkeypatch):
    monkeypatch.setattr("rondo.controllers.scheduledjob._MOST_IDLE_RECORDS", 2)
    world, cache, turn, passes = World(task("a")), Cache(), asyncio.Event(), []
    reconciler = Dispatcher(Context(world.server, cache, lambda: world.now, turn.wait, Observer()), lambda _: None)

    def begin(name):
        passes.append(asyncio.create_task(reconciler.reconcile(Item(SCHEDULED_JOBS, Key("default", name)))))
        return asyncio.sleep(0)

    for name in ("first", "second", "starter"):
        spec = {"schedule": "0 * * * *", "jobTemplate": TEMPLATE}
        body = world.create(SCHEDULED_JOBS, {"metadata": {"namespace": "default", "name": name}, "spec": spec})
        cache.put(SCHEDULED_JOBS, body)
        await begin(name)
    world.now += 3600
    await begin("starter")

    def saved():
        return [name for verb, _, name in world.writes if verb == "status"]

    assert (saved(), len(world.started)) == (["starter"], 1)
    turn.set()
    await asyncio.gather(*passes)
    assert saved() == ["starter", "first", "second", "starter"]


@pytest.mark.parametrize(
    ("most", "hours", "budget", "keeping"),
    [(1, 1, backlog.BUDGET, 1), (0, 3, backlog.BUDGET, 0), (0, 30, backlog.BUDGET, 2), (0, 3, 1, 2)],
    ids=["one", "none", "both are long", "both take several passes"],
)
async def test_beyond_a_limit_only_a_costly_backlog_keeps_its_verdicts(monkeypatch, most, hours, budget, keeping):
    monkeypatch.setattr(backlog, "BUDGET", budget)
    monkeypatch.setattr("rondo.controllers.scheduledjob._MOST_MEMORIES", most)
    start = format_instant(at("00:30") - 3600 * hours)
    world = World(task("a", external=True), task("b", "a"), task("c", "a"), catchUp=True, startAt=start)
    await world.settle()
    assert [world.job(name)["status"]["waitingCount"] for name in "bc"] == [hours, hours]
    assert len({"p-b", "p-c"} & {key.name for key in world.dispatcher._all.scheduled._memories}) == keeping


def test_a_chain_of_two_thousand_is_found_to_be_a_cycle_only_while_it_is_closed():
    keys, graph = [Key("default", f"job-{index}") for index in range(2000)], DependencyGraph()
    for upstream, dependent in pairwise(keys):
        graph.update(dependent, [upstream])
    assert graph.refresh() == set()
    graph.update(keys[0], [keys[-1]])
    assert graph.refresh() == graph.cycle(keys[1000]) == set(keys)
    graph.update(keys[1000], [])
    assert (graph.refresh(), graph.cycle(keys[0])) == (set(keys), frozenset())


def test_a_chain_that_arrives_in_any_order_is_not_walked_for_each_link(monkeypatch):
    keys, graph, steps = [Key("default", f"job-{index}") for index in range(2000)], DependencyGraph(), count()
    monkeypatch.setattr("rondo.kinds.scheduledjob.dependencies.graph.permits", lambda *_: next(steps) >= 0)
    for upstream, dependent in random.Random(0).sample(list(pairwise(keys)), 1999):
        graph.update(dependent, [upstream])
        assert graph.refresh() == set()
    assert len(keys) // 4 < next(steps) < 20 * len(keys)


def test_a_new_pipeline_does_not_have_all_the_others_searched_again(monkeypatch):
    graph, steps = DependencyGraph(), count()
    monkeypatch.setattr("rondo.kinds.scheduledjob.dependencies.graph.permits", lambda *_: next(steps) >= 0)
    for number in range(200):
        keys = [Key("default", f"flow-{number}-{index}") for index in range(10)]
        for upstream, dependent in random.Random(number).sample(list(pairwise(keys)), 9):
            graph.update(dependent, [upstream])
        assert graph.refresh() == set()
    assert 200 < next(steps) < 200 * 100


def test_a_listing_of_interwoven_jobs_is_searched_once_and_not_for_each_job(monkeypatch):
    keys, graph, steps = [Key("default", f"job-{index}") for index in range(2000)], DependencyGraph(), count()
    monkeypatch.setattr("rondo.kinds.scheduledjob.dependencies.graph.permits", lambda *_: next(steps) >= 0)
    rng = random.Random(0)
    for index in rng.sample(range(50, 2000), 1950):
        graph.update(keys[index], rng.sample(keys[index - 50 : index], 3))
    assert graph.refresh() == set()
    assert len(keys) < next(steps) < 10 * len(keys)
