"""A run keeps a task whose job the API server refuses to create for now."""

import pytest

from rondo.api.resources import SCHEDULED_JOBS, key_of
from rondo.kube.errors import Forbidden
from tests.unit.kinds.pipeline.support import task
from tests.unit.kinds.run.support import begin, names

CHAIN = task("a"), task("b", "a"), task("c", "b")


def rename(world):
    world.edit(CHAIN[0], task("new", "a", historyFrom="b"), task("c", "new"))


def delete(world):
    world.remove(SCHEDULED_JOBS, key_of(world.job("b")))


def add(world):
    world.edit(*CHAIN, task("new"))


@pytest.mark.parametrize(
    ("trigger", "change", "started"),
    [
        ("manual", rename, "a new c"),
        ("schedule", rename, "a new c"),
        ("manual", delete, "a b c"),
        ("manual", add, "a b c"),
    ],
)
async def test_no_task_starts_past_it(trigger, change, started):
    world, run = await begin(trigger, *CHAIN)
    admit = world.admit

    def full_quota(resource, body):
        if resource == SCHEDULED_JOBS and (resource, key_of(body)) not in world.objects:
            raise Forbidden(403, "exceeded quota")

    world.admit = full_quota
    change(world)
    await world.settle(5)
    await world.finish_all()
    assert names(world) == (started if change is add else "a")
    world.admit = admit
    await world.settle(120)
    await world.finish_all()
    assert (names(world), world.phase(run)) == (started, "Succeeded")
