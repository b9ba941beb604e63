"""A ContinuousJob never has two pods, judged by what its containers write down."""

import time

import pytest

from tests.e2e.support import consistently, container, continuous_job, eventually, pod_template, rfc3339
from tests.e2e.support.manifests import own_labels

SLOW_TO_STOP = """
trap 'echo stopping $HOSTNAME >> /shared/log; sleep 10; echo end $HOSTNAME >> /shared/log; exit 0' TERM
echo start $HOSTNAME >> /shared/log
sleep 3600 & wait
"""


def slow_job(volume, version="1"):
    task = container(SLOW_TO_STOP, env=[{"name": "VERSION", "value": version}])
    template = pod_template(task, volume=volume, terminationGracePeriodSeconds=90)
    return continuous_job("stream", template=template, updatePolicy="Restart")


def delete(kube, volume, pod):
    kube.delete("pod", pod)


def evict(kube, volume, pod):
    kube.evict(pod)


def run_now(kube, volume, pod):
    kube.run_now("conj", "stream")


def change_template(kube, volume, pod):
    kube.apply(slow_job(volume, version="2"))


def suspend_then_resume(kube, volume, pod):
    kube.patch("conj", "stream", {"spec": {"suspend": True}})
    eventually(lambda: f"stopping {pod}" in volume.lines())
    kube.patch("conj", "stream", {"spec": {"suspend": False}})


def recreate(kube, volume, pod):
    kube.delete("conj", "stream")
    kube.apply(slow_job(volume))


@pytest.mark.parametrize(
    ("replace", "reasons"),
    [
        (delete, ["PodDeleted"]),
        (evict, ["Evicted"]),
        (run_now, ["RunNow"]),
        (change_template, ["TemplateChanged"]),
        (suspend_then_resume, ["Suspended"]),
        (recreate, []),
    ],
    ids=lambda value: getattr(value, "__name__", "cancelled"),
)
def test_a_pod_that_is_slow_to_stop_never_overlaps_its_successor(kube, volume, replace, reasons):
    kube.apply(slow_job(volume))
    first = eventually(volume.lines)[0].split()[1]
    replace(kube, volume, first)

    eventually(lambda: sum(line.startswith("start") for line in volume.lines()) == 2)
    second = eventually(lambda: {kube.status("conj", "stream")["podName"]} - {first}).pop()
    assert volume.lines() == [f"start {first}", f"stopping {first}", f"end {first}", f"start {second}"]
    status = kube.status("conj", "stream")
    assert [(run["outcome"], run["reason"]) for run in status["recentRuns"]] == [("Cancelled", r) for r in reasons]
    assert (status["consecutiveFailures"], status["attempt"]) == (0, 1)


def test_a_stray_pod_is_stopped_and_a_strangers_is_only_waited_for(kube):
    kube.apply(continuous_job("stream"))
    name = eventually(lambda: kube.status("conj", "stream")["podName"])
    metadata = kube.get("pod", name)["metadata"]
    pod = {"apiVersion": "v1", "kind": "Pod", **pod_template(container("sleep 3600"))}
    kube.create(pod | {"metadata": {"name": "stranger", "labels": {"rondo.dev/continuous-job": "stream"}}})
    kube.create(pod | {"metadata": {"name": "stray", **{key: metadata[key] for key in ("labels", "ownerReferences")}}})
    eventually(lambda: not kube.find("pod", "stray"))
    assert "deletionTimestamp" not in kube.get("pod", name)["metadata"]

    kube.patch("pod", name, {"metadata": {"labels": None}})
    eventually(lambda: kube.get("pod", name)["metadata"]["labels"], equals=own_labels(metadata))
    assert kube.status("conj", "stream")["podName"] == name

    kube.delete("pod", name)
    eventually(lambda: "Pod stranger carries" in kube.condition("conj", "stream", "Blocked")["message"])
    assert {each["metadata"]["name"] for each in kube.pods("stream")} <= {"stranger", name}
    assert not kube.get("pod", "stranger")["metadata"].keys() & {"deletionTimestamp", "ownerReferences"}
    kube.patch("pod", "stranger", {"metadata": {"labels": None}})
    eventually(lambda: kube.status("conj", "stream")["run"], equals=2)


@pytest.fixture
def silent_node(kube):
    """A Node that reports once that it is ready, and has no kubelet to do so again."""
    name = f"silent-{kube.namespace}"
    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": rfc3339(time.time())}
    node = {"metadata": {"name": name}, "spec": {"unschedulable": True}, "status": {"conditions": [ready]}}
    kube.create({"apiVersion": "v1", "kind": "Node", **node})
    yield name
    kube.delete("node", name)


def test_a_pod_on_a_silent_node_is_not_replaced_and_status_says_what_to_do(kube, silent_node):
    template = pod_template(container("sleep 3600"), nodeName=silent_node)
    kube.apply(continuous_job("running", template=template))
    kube.apply(continuous_job("unstarted", template=template, pendingTimeoutSeconds=1))
    pods = {job: eventually(lambda job=job: kube.status("conj", job)["podName"]) for job in ("running", "unstarted")}
    last_words = {
        "phase": "Running",
        "startTime": rfc3339(time.time()),
        "conditions": [{"type": type_, "status": "True"} for type_ in ("Ready", "ContainersReady")],
    }
    kube.patch("pod", pods["running"], {"status": last_words}, subresource="status")

    for job, sign in [("unstarted", "has not confirmed"), ("running", "unreachable")]:
        eventually(lambda job=job: kube.condition("conj", job, "Blocked")["reason"], equals="NodeSilent", timeout=120)
        message = kube.status("conj", job)["message"]
        assert sign in message
        assert f"kubectl delete node {silent_node}" in message
        assert f"delete pod {pods[job]} --force" in message
        eventually(lambda job=job: kube.events("conj", job, "NodeSilent"))

    kube.apply(continuous_job("running"))
    kube.run_now("conj", "running")
    eventually(lambda: kube.status("conj", "running")["phase"], equals="Stopping")
    consistently(lambda: {pod["metadata"]["name"] for pod in kube.list("pods")}, equals=set(pods.values()))

    kube.delete("pod", pods["running"], grace_seconds=0)
    eventually(lambda: kube.status("conj", "running")["phase"], equals="Running")
    assert not kube.condition("conj", "running", "Blocked")


def test_foreground_deletion_finishes_and_gets_no_new_pod(kube, volume):
    kube.apply(continuous_job("stream", "echo start >> /shared/log; sleep 3600", volume=volume))
    eventually(volume.lines)
    kube.delete("conj", "stream", cascade="Foreground")
    eventually(lambda: not kube.find("conj", "stream"))
    assert (kube.pods("stream"), volume.lines()) == ([], ["start"])
