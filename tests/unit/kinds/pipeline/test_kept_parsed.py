"""Only so many Pipelines keep their jobs parsed between passes, and the others run just the same."""

from copy import deepcopy

import pytest

from rondo.api.names import Key
from rondo.api.resources import PIPELINES
from rondo.controllers import pipeline
from rondo.controllers.context import Item
from tests.unit.kinds.pipeline.support import World, manifest, task

TASKS = (task("a"), task("b", "a"))


@pytest.mark.parametrize("most", [0, 1, 3])
async def test_pipelines_beyond_the_limit_keep_nothing_parsed(monkeypatch, most):
    monkeypatch.setattr(pipeline, "_MOST_KEPT_PARSED", most)
    world = World(*TASKS)
    for name in ("q", "r"):
        world.create(PIPELINES, manifest(*TASKS, name=name))
    known = world.dispatcher._all.pipelines._known

    await world.until("01:01")
    assert sum(bool(each.jobs) for each in known.values()) == most

    await world.finish_all()
    await world.settle(60)
    assert [run["status"]["phase"] for run in world.runs()] == ["Succeeded"] * 3
    assert len(world.started) == 6
    assert not any(each.jobs for each in known.values())


async def test_nor_do_those_that_have_just_written_their_jobs(monkeypatch):
    monkeypatch.setattr(pipeline, "_MOST_KEPT_PARSED", 0)
    world = await World(*TASKS).settle()
    world.edit(*TASKS, task("c", "b"))
    key = Key("default", "p")
    world.cache.put(PIPELINES, deepcopy(world.objects[PIPELINES, key]))

    await world.dispatcher.reconcile(Item(PIPELINES, key))

    assert world.job("c")
    assert not world.dispatcher._all.pipelines._known[key].jobs
