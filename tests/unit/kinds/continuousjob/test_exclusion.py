"""Never two pods: predecessors, strangers, silent nodes, crashes and a cache that lags."""

import copy

import pytest

from rondo.api.base import ObjectMeta
from rondo.api.names import CONTINUOUS_JOB_LABEL, MANAGED_LABEL
from rondo.api.resources import CONTINUOUS_JOBS, PODS
from rondo.workloads.continuous.child import pod_name
from tests.unit.kinds.continuousjob.world import KEY, World, in_backoff, running, template


def stranger(name="stranger", **labels):
    return {"metadata": {"namespace": KEY.namespace, "name": name, "labels": labels}, "spec": template()["spec"]}


def blocked(world):
    condition = world.condition("Blocked")
    return condition and condition.reason


@pytest.mark.parametrize("orphan", [False, True])
def test_a_deleted_predecessors_pod_is_waited_for_and_not_adopted(orphan):
    world = running()
    old = world.pod["metadata"]["name"]
    world.delete_job(orphan)
    world.create_job()
    world.wait(20)
    assert (blocked(world), world.status.pod_name, world.terminating) == ("WaitingForPod", None, not orphan)
    assert old in world.status.message
    world.exit(143)
    assert (blocked(world), world.position) == (None, ("Starting", 1, 1))


def test_a_labelled_pod_that_no_watch_shows_is_waited_for():
    world = World(suspend=True)
    world.server.add_pod(stranger(**{CONTINUOUS_JOB_LABEL: KEY.name}))
    world.edit(suspend=False)
    assert blocked(world) == "WaitingForPod"
    world.delete_pod()
    assert world.wait_for_pod() == 5


def test_a_copied_label_makes_no_child():
    world = running()
    ours = world.pod
    world.server.add_pod(stranger(**{CONTINUOUS_JOB_LABEL: KEY.name, MANAGED_LABEL: "true"}))
    world.report(world.pods["stranger"], phase="Running")
    world.report(world.pods["stranger"], phase="Failed")
    assert (world.position, world.status.pod_name) == (("Running", 1, 1), ours["metadata"]["name"])
    for _ in range(8):
        world.crash()
    assert "deletionTimestamp" not in world.pods["stranger"]["metadata"]


def test_a_name_that_a_stranger_holds_is_passed_over():
    world = World(suspend=True)
    owner = ObjectMeta.model_validate(world.job["metadata"])
    world.server.add_pod(stranger(pod_name(owner, 1)))
    world.edit(suspend=False)
    assert (world.status.pod_name, world.position) == (pod_name(owner, 2), ("Starting", 1, 1))
    assert pod_name(owner, 1) in world.pods


@pytest.mark.parametrize("suffix", ["-copy", "7"])
def test_a_second_pod_that_the_job_owns_is_stopped_on_sight(suffix):
    world = running()
    first, stray = world.status.pod_name, copy.deepcopy(world.pod)
    stray["metadata"]["name"] += suffix
    world.server.add_pod(stray)
    world.settle()
    assert {name: "deletionTimestamp" in pod["metadata"] for name, pod in world.pods.items()} == {
        first: False,
        first + suffix: True,
    }
    world.report(world.pods[first], phase="Succeeded")
    assert blocked(world) == "WaitingForPod"
    world.report(phase="Failed")
    assert world.position == ("Starting", 2, 1)


@pytest.mark.parametrize("label", [CONTINUOUS_JOB_LABEL, MANAGED_LABEL])
def test_a_pod_that_loses_a_label_gets_it_back_and_is_not_replaced(label):
    world = running()
    pod = world.pod
    del pod["metadata"]["labels"][label]
    world.report(pod)
    assert (len(world.pods), world.position) == (1, ("Running", 1, 1))
    assert label in world.pod["metadata"]["labels"]


@pytest.mark.parametrize("last_run", [False, True])
def test_absence_from_the_cache_is_no_proof(last_run):
    world = running(suspendPolicy="Finish")
    world.edit(suspend=last_run)
    world.cache.remove(PODS, KEY._replace(name=world.status.pod_name), world.server.version)
    world.one_pass()
    assert (len(world.pods), world.position) == (1, ("Running", 1, 1))


def test_a_job_that_the_cache_has_not_seen_go_gets_no_pod():
    world = in_backoff()
    world.server.erase(CONTINUOUS_JOBS, KEY.name)
    world.now += 10
    world.one_pass()
    assert not world.unended


def test_a_job_that_is_being_deleted_gets_no_pod():
    world = running()
    world.job["metadata"]["deletionTimestamp"] = world.timestamp
    world.save_job()
    world.delete_pod()
    world.exit(143)
    world.wait(100)
    assert not world.pods


@pytest.mark.parametrize("writes", [1, 2, 3])
def test_a_crash_after_any_write_of_a_handover_changes_nothing(writes):
    world = running(taskRetry={"limit": 0})
    world.server.crash_in = writes
    world.exit(1)
    assert world.server.crash_in is None
    assert (world.position, world.status.consecutive_failures) == (("Starting", 2, 1), 1)
    assert len(world.server.created) == 2


@pytest.mark.parametrize("writes", [1, 2])
def test_our_own_stop_never_looks_like_a_users(writes):
    world = World(pendingTimeoutSeconds=60)
    world.server.crash_in = writes
    world.wait(60)
    assert (world.position, world.status.last_failure.reason) == (("Backoff", 1, 1), "PendingTimeout")


@pytest.mark.parametrize("writes", [1, 2, 3])
def test_run_now_on_a_suspended_job_gives_one_run_across_a_crash(writes):
    world = World(suspend=True)
    world.server.crash_in = writes
    world.run_now()
    world.start()
    world.exit(0)
    world.wait(100)
    assert (world.position, len(world.server.created)) == (("Suspended", 1, 1), 1)


def test_the_backoff_carries_on_after_a_restart():
    world = in_backoff()
    world.wait(4)
    world.resume_operator()
    assert [world.crash(), world.crash()] == [6, 20]


def test_without_its_status_the_job_finds_its_pod_again():
    world = World()
    for _ in range(5):
        world.crash()
    world.wait_for_pod()
    world.start()
    name = world.status.pod_name
    world.job["status"] = {}
    world.save_job()
    assert (world.status.pod_name, world.position, world.status.pod_counter) == (name, ("Running", 2, 2), 6)


def test_a_status_restored_into_a_new_object_carries_on():
    world = in_backoff()
    world.wait_for_pod()
    world.start()
    world.wait(5)
    restored = World(paused=True, status=world.job["status"], taskRetry={"limit": 0})
    restored.job["metadata"]["uid"] = "restored"
    restored.now = world.now
    restored.resume_operator()
    assert (restored.position, restored.status.consecutive_failures) == (("Starting", 4, 1), 2)


class TestSilentNode:
    def check_waits_and_says_why(self, world):
        name = world.status.pod_name
        assert blocked(world) == "NodeSilent"
        assert "kubectl delete node node-1" in world.status.message
        world.wait(10**6)
        assert (list(world.pods), len(world.events("NodeSilent"))) == ([name], 1)
        world.server.erase(PODS, name)
        world.settle()
        world.wait_for_pod()
        assert blocked(world) is None

    def test_marked_by_the_node_controller(self):
        world = running()
        world.report(conditions=[{"type": "Ready", "status": "False"}, {"type": "ContainersReady", "status": "True"}])
        self.check_waits_and_says_why(world)

    def test_that_never_takes_the_pod_up(self):
        world = World(template=template(nodeName="node-1"))
        world.wait(59)
        assert blocked(world) is None
        world.wait(1)
        self.check_waits_and_says_why(world)

    @pytest.mark.parametrize("stop", [World.delete_pod, lambda world: world.exit(1, "load")])
    def test_that_never_confirms_a_stop(self, stop):
        world = running(template=template("load", "serve"))
        stop(world)
        world.wait(59)
        assert blocked(world) is None
        world.wait(1)
        self.check_waits_and_says_why(world)

    @pytest.mark.parametrize(
        ("reason", "containers_ready"), [("ContainersNotReady", "False"), ("ReadinessGatesNotReady", "True")]
    )
    def test_is_not_a_pod_that_is_merely_unready(self, reason, containers_ready):
        world = running()
        ready = {"type": "Ready", "status": "False", "reason": reason}
        world.report(conditions=[ready, {"type": "ContainersReady", "status": containers_ready}])
        assert blocked(world) is None
