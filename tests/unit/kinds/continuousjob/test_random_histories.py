"""Seeded histories of everything that can happen to a job, with crashes between writes and a cache that lags."""

import itertools
import random

import pytest

from rondo.api.resources import PODS
from rondo.kube.errors import Forbidden
from tests.unit.kinds.continuousjob.world import World, template

CAP = 40
STEPS = 120


def kubelet(world, chance):
    if not world.unended:
        return
    pod = world.pod
    if "deletionTimestamp" in pod["metadata"] or "activeDeadlineSeconds" in pod["spec"]:
        world.exit(chance.choice([0, 143]))
    elif pod["status"]["phase"] == "Pending":
        chance.choice([world.start, world.start, world.start, world.fail_to_pull])()
    else:
        world.exit(chance.choice([0, 1, 1, 1]), *chance.choice([(), (), ("a",), ("b",)]))


def disturb(world, chance):
    server, spec = world.server, world.job["spec"]
    match chance.randrange(11):
        case 0:
            world.edit(suspend=chance.random() < 0.4, suspendPolicy=chance.choice(["Stop", "Finish"]))
        case 1:
            policy = chance.choice(["NextPod", "Restart"])
            world.edit(template=template("a", "b", image=f"v{chance.randrange(3)}"), updatePolicy=policy)
        case 2:
            world.run_now(str(chance.random()))
        case 3 if world.unended:
            world.delete_pod()
        case 4 if world.pods:
            server.delete_pod(chance.choice(list(world.pods)))
        case 5 if world.unended:
            world.exit(137)
        case 6:
            world.delete_job(orphan=chance.random() < 0.3)
            world.create_job(**spec)
        case 7:
            world.restart_operator()
        case 8:
            server.refuse = {"create": Forbidden(403, "exceeded quota")}
        case 9:
            world.job["status"] = {}
            world.save_job()
        case 10 if world.unended:
            server.erase(PODS, world.pod["metadata"]["name"])


def check(world):
    status = world.status
    assert len(world.unended) <= 1
    assert status.backoff_seconds <= CAP
    assert (status.next_start_time or 0) <= world.now + CAP + 1
    if world.unended:
        return
    assert status.pod_name is None
    if status.phase == "Suspended":
        assert world.job["spec"]["suspend"]
    else:
        assert world.wake_at is not None
        assert status.next_start_time == world.wake_at or world.condition("Blocked").reason == "PodRefused"


@pytest.mark.parametrize("seed", range(16))
def test_never_two_pods_never_stuck_and_never_above_the_cap(seed):
    chance = random.Random(seed)
    world = World(
        template=template("a", "b"),
        taskRetry={"limit": chance.choice([0, 1, 8])},
        backoff={"factor": chance.choice([1, 1.5, 2, 10]), "maxSeconds": CAP, "healthyAfterSeconds": 50},
        pendingTimeoutSeconds=20,
    )
    for _ in range(STEPS):
        if chance.random() < 0.2:
            world.server.crash_in = chance.randint(1, 4)
        if chance.random() < 0.2:
            world.server.refuse = {}
        # Several things happen while the operator sees only some of them.
        world.paused = True
        for _ in range(chance.choice([1, 1, 2, 4])):
            chance.choice([kubelet, kubelet, kubelet, disturb])(world, chance)
            if chance.random() < 0.4:
                world.deliver(chance.randint(1, 2))
                world.one_pass()
        world.paused = False
        world.wait(chance.choice([0, 0.3, 2, 15, 60]))
        check(world)

    # Whatever came before, a job that is left in peace gets a pod of its own, and records it.
    world.server.refuse = {}
    world.edit(suspend=False)
    if world.unended:
        world.exit(0)
    assert world.wait_for_pod() <= CAP + 1
    assert world.status.pod_name == world.pod["metadata"]["name"]
    assert len(world.server.created) > 10


@pytest.mark.parametrize("seed", range(3))
def test_crashes_of_the_operator_change_no_pod_and_no_time(seed):
    def history(crashes):
        chance, faults = random.Random(seed), random.Random(-seed)
        world = World(template=template("a", "b"), taskRetry={"limit": 1}, pendingTimeoutSeconds=20)
        for _ in range(STEPS):
            world.server.crash_in = faults.randint(1, 3) if crashes else None
            kubelet(world, chance)
            world.wait(chance.choice([0, 2, 30]))
        return world.server.created, world.status.recent_runs

    created, runs = history(crashes=True)
    assert (created, runs) == history(crashes=False)
    firsts = [at for at, pod in created if pod["metadata"]["annotations"]["rondo.dev/attempt"] == "1"]
    assert min(later - earlier for earlier, later in itertools.pairwise(firsts)) >= 1
