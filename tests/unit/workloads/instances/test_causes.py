"""The cause that a running or failed instance gives is the real one."""

import pytest

from rondo.api.base import format_instant
from rondo.api.conditions import find_condition
from rondo.workloads.instances.questions import Topic
from rondo.workloads.refusals import pod_refusal
from tests.unit.kinds.scheduledjob.support import at
from tests.unit.workloads.instances.test_jobs import BAD_IMAGE, running

RUNS = {"state": {"running": {}}}
WAITS = {"state": {"waiting": {"reason": "PodInitializing"}}}
CRASHED = {"lastState": {"terminated": {"exitCode": 7}}}
BACKS_OFF = {"state": {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 10s"}}, **CRASHED}
NATIVE = {"nodeName": "n", "initContainers": [{"name": "proxy", "restartPolicy": "Always"}]}
QUOTA = 'Error creating: pods "x" is forbidden: exceeded quota: team, requested: pods=1'
UNSCHEDULABLE = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient cpu"}


def proxied(proxy, main=WAITS, phase="Pending", **status):
    containers = {
        "initContainerStatuses": [{"name": "proxy", **proxy}],
        "containerStatuses": [{"name": "main", **main}],
    }
    return {"phase": phase, "startTime": at("02:00"), **containers, **status}


def meshed(code=0):
    main = {"name": "main", "state": {"terminated": {"exitCode": code, "finishedAt": at("02:00")}}}
    return {"phase": "Running", "containerStatuses": [main, {"name": "proxy", **RUNS}]}


def give_up(job, type_="Failed", **counts):
    condition = {"type": type_, "status": "True", "reason": "DeadlineExceeded", "message": "too long"}
    job.jobs[0]["status"] = {"startTime": format_instant(at("02:00")), "conditions": [condition], **counts}
    job.settle()


@pytest.mark.parametrize("code", [0, 3])
def test_a_plain_sidecar_that_outlives_the_work_is_named_after_a_moment(code):
    job = running()
    job.add_pod("02:00", meshed(code))
    assert (job.status.active[0].reason, job.wake_at) == ("Started", at("02:00:10"))
    job.settle("05:00")
    (instance,) = job.status.active
    assert (instance.state, instance.reason) == ("Running", "PartlyFinished")
    assert instance.message.startswith(f"container main exited with code {code}, but the pod cannot end until proxy")
    assert "restartPolicy: Always" in instance.message


@pytest.mark.parametrize(("fields", "until"), [({}, "03:00"), ({"dueAfterSeconds": 7200}, "04:00")])
def test_a_container_that_outlives_another_is_trouble_only_after_a_long_time(fields, until):
    job = running(**fields)
    job.add_pod("02:00", meshed())
    job.settle("02:59")
    assert find_condition(job.status.conditions, "Healthy").status == "True"
    assert job.wake_at <= at(until)
    job.settle(until)
    healthy = find_condition(job.status.conditions, "Healthy")
    assert (healthy.reason, "until proxy does" in healthy.message) == ("PartlyFinished", True)


@pytest.mark.parametrize("proxy", [BACKS_OFF, RUNS | CRASHED, {"state": CRASHED["lastState"]}])
def test_a_crashing_native_sidecar_is_the_cause_at_every_point_of_its_loop(proxy):
    job = running()
    job.add_pod("02:00", proxied(proxy), **NATIVE)
    assert job.status.active[0].reason == "SidecarCrashing"
    job.settle("02:15")
    assert job.status.recent[0].message.endswith("SidecarCrashing: sidecar proxy exited with code 7 (Error)")


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (proxied(BACKS_OFF, RUNS, "Running"), "SidecarCrashing"),
        (proxied(RUNS | CRASHED, RUNS, "Running"), "Started"),
        (proxied(RUNS), "Started"),
        (proxied(RUNS | CRASHED, BAD_IMAGE["containerStatuses"][0]), "ErrImagePull"),
        (proxied(RUNS | CRASHED, conditions=[{"type": "Initialized", "status": "True"}]), "Started"),
        (proxied({"state": {"terminated": {"exitCode": 143}}}, {"state": {"terminated": {}}}, "Running"), "Started"),
    ],
)
def test_a_native_sidecar_is_blamed_only_while_it_is_at_fault(status, reason):
    job = running()
    job.add_pod("02:00", status, **NATIVE)
    assert job.status.active[0].reason == reason


@pytest.mark.parametrize(
    ("status", "spec", "words"),
    [
        (proxied(RUNS), NATIVE, "sidecar proxy runs"),
        ({}, {}, "schedulerName"),
        ({}, {"nodeName": "n"}, "node n has not taken it up"),
        (proxied(WAITS, conditions=[{"type": "PodReadyToStartContainers", "status": "True"}]), NATIVE, "image pull"),
        (proxied(WAITS), NATIVE, "volume"),
    ],
)
def test_a_volume_is_blamed_only_when_that_may_be_true(status, spec, words):
    job = running()
    job.add_pod("02:00", status, **spec)
    job.settle("02:15")
    message = job.status.recent[0].message
    assert (words in message, "volume" in message) == (True, words == "volume"), message


@pytest.mark.parametrize("pods", [0, 1], ids=["no pod", "a late pod"])
@pytest.mark.parametrize(("seen", "events"), [(True, True), (True, False), (False, True)])
def test_a_deadline_names_the_quota_from_what_was_seen_or_from_events(seen, events, pods):
    job = running()
    if seen:
        job.answers[Topic.POD_REFUSAL] = pod_refusal(QUOTA)
        job.jobs[0]["status"]["startTime"] = format_instant(at("02:00"))
        job.settle("02:01")
    job.answers[Topic.POD_REFUSAL] = pod_refusal(QUOTA) if events else None
    give_up(job, failed=pods)
    failure = job.status.recent[0]
    assert (failure.reason, "exceeded quota: team" in failure.message) == ("DeadlineExceeded", True)
    assert ("before a pod could be created" in failure.message) == (not pods)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (BAD_IMAGE, "ErrImagePull: container main: not found"),
        ({"conditions": [UNSCHEDULABLE]}, "Unschedulable: Insufficient cpu"),
        (meshed(), "until proxy does"),
        (proxied(BACKS_OFF), "sidecar proxy exited with code 7"),
        (proxied(RUNS, BACKS_OFF, "Running"), "container main exited with code 7"),
        (proxied(RUNS, RUNS, "Running"), "too long"),
    ],
)
def test_the_cause_outlives_the_pod_that_a_deadline_deletes(status, words):
    job = running()
    job.jobs[0]["status"]["active"] = 1
    pod = job.add_pod("02:00", status, **NATIVE)
    job.settle("02:01")
    pod["metadata"]["deletionTimestamp"] = at("02:01")
    job.settle()
    give_up(job, "FailureTarget", failed=1)
    killed = {"name": "main", "state": {"terminated": {"exitCode": 137}}}
    pod["status"] = {"phase": "Failed", "containerStatuses": [killed]}
    give_up(job, failed=1)
    assert words in job.status.recent[0].message


def test_a_pods_own_deadline_is_the_cause_and_not_the_kill():
    job = running()
    killed = {"name": "main", "state": {"terminated": {"exitCode": 137}}}
    status = {"phase": "Failed", "reason": "DeadlineExceeded", "message": "past it", "containerStatuses": [killed]}
    job.add_pod("02:00", status)
    job.finish("02:00", ok=False)
    assert job.status.recent[0].message == "past it"
