"""The pod that is created, what happens when it is refused, and what is kept of it."""

import pytest

from rondo.api.base import ObjectMeta
from rondo.kube.errors import ApiError, Forbidden, Invalid
from rondo.workloads.continuous.child import pod_name
from tests.unit.kinds.continuousjob.world import World, running, template

QUOTA = Forbidden(403, "exceeded quota: team, requested: pods=1, used: pods=1, limited: pods=1")
INVALID = Invalid(422, "spec.containers[0].image: Required value")
WEBHOOK_DOWN = ApiError(500, "failed calling webhook")


def test_the_template_cannot_move_the_pod_or_give_it_another_owner():
    metadata = {
        "name": "mine",
        "namespace": "kube-system",
        "ownerReferences": [{"uid": "other", "controller": True}],
        "labels": {"app": "stream", "rondo.dev/continuous-job": "other"},
        "annotations": {"note": "kept", "rondo.dev/one-off": "true"},
    }
    world = World(template={"metadata": metadata, **template(restartPolicy="Always")})
    metadata = world.pod["metadata"]
    assert (metadata["namespace"], metadata["name"][:7]) == ("team", "stream-")
    assert [owner["uid"] for owner in metadata["ownerReferences"]] == [world.job["metadata"]["uid"]]
    assert metadata["labels"] == {"app": "stream", "rondo.dev/continuous-job": "stream", "rondo.dev/managed": "true"}
    assert (metadata["annotations"]["note"], "rondo.dev/one-off" in metadata["annotations"]) == ("kept", False)
    assert world.pod["spec"]["restartPolicy"] == "Never"


def test_every_container_is_told_its_job_run_and_attempt():
    world = World(template=template("a", "b", initContainers=[{"name": "init"}]))
    world.crash()
    world.wait_for_pod()
    for container in world.pod["spec"]["containers"] + world.pod["spec"]["initContainers"]:
        variables = {each["name"]: each["value"] for each in container["env"]}
        assert variables == {"RONDO_JOB": "stream", "RONDO_RUN": "1", "RONDO_ATTEMPT": "2"}


@pytest.mark.parametrize(("given", "used"), [(0, 1), (1, 1), (300, 300)])
def test_a_deletion_is_never_a_forced_one(given, used):
    world = World(template=template(terminationGracePeriodSeconds=given))
    assert world.pod["spec"]["terminationGracePeriodSeconds"] == used


def test_long_names_that_differ_at_the_end_give_different_pods():
    owners = [ObjectMeta(name="a." * 31 + last, uid=f"uid-{last}") for last in "xy"]
    names = {pod_name(owner, number) for owner in owners for number in (1, 11, 10**9)}
    assert len(names) == 6
    assert all(len(name) <= 63 and "." not in name for name in names)


def test_the_last_three_pods_and_the_last_failed_one_are_kept():
    world = World()
    world.crash()
    for _ in range(6):
        world.wait_for_pod()
        world.start()
        world.exit(0)
    assert [name.rpartition("-")[2] for name in world.pods] == ["1", "5", "6", "7"]


def test_an_idle_job_costs_no_call_and_sets_no_alarm():
    world = running()
    world.set_ready(True)
    world.server.calls.clear()
    world.wait(10_000)
    world.resume_operator()
    assert (world.server.calls, world.wake_at) == ([], None)


@pytest.mark.parametrize("call", ["dry run", "create"])
def test_an_invalid_template_stalls_until_the_spec_changes(call):
    world = World(paused=True)
    world.server.refuse[call] = INVALID
    world.resume_operator()
    assert (world.condition("Ready").status, world.condition("Stalled").message) == ("False", INVALID.message)
    world.server.refuse.clear()
    world.server.calls.clear()
    world.wait(1000)
    world.resume_operator()
    assert (world.server.calls, world.events("InvalidTemplate")) == ([], [INVALID.message])
    world.edit(template=template(image="v2"))
    assert (world.position, world.condition("Stalled")) == (("Starting", 1, 1), None)


def test_a_misshapen_template_names_its_field():
    world = World(template={"spec": {"containers": "main"}})
    assert "spec.template.spec.containers must be a list" in world.condition("Stalled").message


def test_a_running_pod_is_not_stopped_for_an_invalid_template():
    world = running(updatePolicy="Restart")
    world.server.refuse["dry run"] = INVALID
    world.edit(template=template(image=""))
    world.run_now()
    assert (world.terminating, world.status.last_handled_run_now) == (False, "1")
    assert len(world.events("RunNowIgnored")) == 1
    world.edit(suspend=True)
    assert world.terminating


def test_a_restart_waits_until_the_template_can_be_tried():
    world = running(updatePolicy="Restart")
    world.server.refuse["dry run"] = WEBHOOK_DOWN
    world.edit(template=template(image="v2"))
    world.wait(100)
    assert (world.terminating, world.condition("Stalled")) == (False, None)
    world.server.refuse.clear()
    world.wait(30)
    assert world.terminating


def test_a_restart_goes_ahead_when_the_old_pod_is_what_fills_the_quota():
    world = running(updatePolicy="Restart")
    world.server.refuse["dry run"] = QUOTA
    world.edit(template=template(image="v2"))
    assert world.terminating


@pytest.mark.parametrize("error", [QUOTA, WEBHOOK_DOWN])
def test_a_passing_refusal_is_retried_with_backoff_and_costs_no_attempt(error):
    world = running(pendingTimeoutSeconds=10)
    world.server.refuse["create"] = error
    world.exit(0)
    world.server.calls.clear()
    world.wait(122)
    assert world.server.calls.count("create") == len([1, 2, 4, 8, 16, 32, 62, 92, 122])
    assert "status" not in world.server.calls
    assert error.message in world.condition("Blocked").message
    assert len(world.events("PodRefused")) == 1
    world.server.refuse.clear()
    assert world.wait_for_pod() == 30
    assert (world.position, world.status.last_failure, world.condition("Blocked")) == (("Starting", 2, 1), None, None)


def test_an_ended_pod_gives_way_to_a_quota_that_counts_it():
    world = running()
    world.server.refuse["create"] = Forbidden(403, "exceeded quota: team, requested: count/pods=1")
    world.exit(0)
    assert not world.pods


def test_a_failed_pod_that_may_not_be_edited_is_deleted():
    world = running(template=template("load", "serve"))
    world.server.refuse["patch"] = Forbidden(403, "admission webhook denied the request")
    world.exit(1, "load")
    world.exit(143)
    assert (world.position, world.pods) == (("Backoff", 1, 1), {})


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        ({"version": 2}, "NewerStatus"),
        ({"version": 2, "phase": "Draining"}, "NewerStatus"),
        ({"podCounter": -1}, "DamagedStatus"),
        ({"recentRuns": [{"run": 1}]}, "DamagedStatus"),
    ],
)
def test_an_unreadable_status_is_reported_and_kept(damage, reason):
    world = running()
    world.job["status"] |= damage
    before = {key: value for key, value in world.job["status"].items() if key != "conditions"}
    world.save_job()
    world.exit(1)
    world.wait(100)
    assert before.items() <= world.job["status"].items()
    assert (len(world.events(reason)), world.unended) == (1, [])
