"""Which changes of a Job or pod cannot wait for a pass."""

import pytest

from rondo.workloads.instances.urgency import of_job_change, of_pod_change


def body(spec=None, deleting=False, **status):
    return {"metadata": {"deletionTimestamp": "now"} if deleting else {}, "spec": spec or {}, "status": status}


def condition(type_, status="True"):
    return [{"type": type_, "status": status}]


def containers(**state):
    return [{"name": "main", "state": state}]


@pytest.mark.parametrize(
    ("before", "job", "urgency"),
    [
        (None, body(active=1), "NOW"),  # it may have been created late, and have to be stopped
        (body(), body(startTime="now", active=1), "SOON"),
        (body(active=1), body(active=1), "NEVER"),
        (body(active=1), body(active=1) | {"metadata": {"ownerReferences": []}}, "SOON"),
        (body(active=1), body(succeeded=1), "SOON"),
        (body(active=1), body(failed=1), "NOW"),
        (body(active=1), body(conditions=condition("Complete")), "NOW"),
        (body(active=1), body(active=1, conditions=condition("FailureTarget")), "NOW"),
        (body({"suspend": True}), body({"suspend": True}), "NOW"),  # a held Job is resumed under its latest version
        (body({"suspend": True}), body(conditions=condition("Suspended", "False")), "SOON"),
        (body(active=1), body(active=1, deleting=True), "NOW"),
        (body(active=1), None, "NOW"),
    ],
)
def test_a_job(before, job, urgency):
    assert of_job_change(before, job).name == urgency


@pytest.mark.parametrize(
    ("before", "pod", "urgency"),
    [
        (None, body(phase="Pending"), "SOON"),
        (None, body(phase="Pending", containerStatuses=containers(waiting={"reason": "ContainerCreating"})), "SOON"),
        (None, body(phase="Running", containerStatuses=containers(running={})), "SOON"),
        (body(phase="Running"), body(phase="Succeeded"), "SOON"),
        (body(phase="Succeeded"), body(phase="Succeeded", deleting=True), "NEVER"),
        (body(phase="Succeeded"), None, "NEVER"),
        (body(phase="Running"), None, "NOW"),
        (body(phase="Running"), body(phase="Succeeded", deleting=True), "NOW"),
        (body(phase="Running"), body(phase="Failed"), "NOW"),
        (None, body(phase="Pending", conditions=condition("PodScheduled", "False")), "NOW"),
        (None, body(phase="Pending", initContainerStatuses=containers(waiting={"reason": "ErrImagePull"})), "NOW"),
        (None, body(phase="Running", containerStatuses=containers(terminated={"exitCode": 3})), "NOW"),
        (None, body(phase="Running", containerStatuses=[{"lastState": {"terminated": {"exitCode": 1}}}]), "NOW"),
    ],
)
def test_a_pod(before, pod, urgency):
    assert of_pod_change(before, pod).name == urgency
