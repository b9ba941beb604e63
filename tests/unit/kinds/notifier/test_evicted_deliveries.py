"""A notice has not arrived if its pod was taken away first, whatever its exit code."""

import pytest

from rondo.api.base import format_instant
from rondo.api.resources import PODS
from tests.unit.kinds.notifier.world import World


def delivering():
    world = World().notifier()
    world.job().ends("Failed")
    world.settle(60)
    world.pod(world.running[0], {"running": {}})
    return world


def pod_of(world):
    (pod,) = world.objects[PODS].values()
    return pod


def evict(world):
    pod, deletion = pod_of(world), {"deletionTimestamp": format_instant(world.now + 30)}
    world.touch(PODS, pod | {"metadata": pod["metadata"] | deletion | {"deletionGracePeriodSeconds": 30}})


def exit_with_0(world):
    state = {"terminated": {"exitCode": 0, "finishedAt": format_instant(world.now)}}
    status = {"phase": "Succeeded", "containerStatuses": [{"name": "send", "state": state}]}
    world.touch(PODS, pod_of(world) | {"status": status})


@pytest.mark.parametrize(
    ("steps", "again"), [((evict, exit_with_0), [("Failed", "report", 1)]), ((exit_with_0, evict), [])]
)
def test_a_notice_is_sent_again_only_if_the_eviction_came_first(steps, again):
    world = delivering()
    for step in steps:
        step(world)
    world.remove(PODS, pod_of(world))
    world.finish()
    world.settle()
    assert any("was taken away" in message for _, message in world.events) == bool(again)
    assert world.told(60) == again
