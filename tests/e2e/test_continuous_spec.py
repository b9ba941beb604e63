"""What a ContinuousJob makes of its spec: suspension, templates, refusals and nonsense."""

from pathlib import Path

import pytest

from tests.e2e.support import ApiError, consistently, container, continuous_job, eventually, pod_template
from tests.e2e.support.manifests import own_labels

EXAMPLE = Path(__file__).parents[2] / "examples" / "stream-consumer.yaml"
UNTIL_TOLD = "echo $RONDO_RUN $VERSION >> /shared/log; until rm /shared/finish 2>/dev/null; do sleep 0.2; done"


def versioned_job(volume, version, **spec):
    task = container(UNTIL_TOLD, env=[{"name": "VERSION", "value": version}])
    return continuous_job("stream", template=pod_template(task, volume=volume), **spec)


def status(kube):
    return kube.status("conj", "stream")


def test_run_now_while_suspended_gives_one_run_and_leaves_it_suspended(kube, volume):
    kube.apply(versioned_job(volume, "v1", suspend=True))
    eventually(lambda: status(kube)["phase"], equals="Suspended")
    assert not kube.pods("stream")
    kube.run_now("conj", "stream", "once")
    eventually(volume.lines, equals=["1 v1"])
    volume.write("finish")
    eventually(lambda: status(kube)["recentRuns"][0]["outcome"], equals="Succeeded")
    consistently(lambda: (status(kube)["phase"], len(kube.pods("stream"))), equals=("Suspended", 1))
    assert status(kube)["lastHandledRunNow"] == "once"


def test_a_new_template_waits_for_the_next_pod_and_finish_lets_a_run_end(kube, volume):
    kube.apply(versioned_job(volume, "v1"))
    eventually(lambda: status(kube)["phase"], equals="Running")
    kube.apply(versioned_job(volume, "v2"))
    eventually(lambda: kube.condition("conj", "stream", "UpToDate")["status"], equals="False")
    volume.write("finish")
    eventually(volume.lines, equals=["1 v1", "2 v2"])

    generation = kube.apply(versioned_job(volume, "v2", suspend=True, suspendPolicy="Finish"))["metadata"]["generation"]
    eventually(lambda: status(kube)["observedGeneration"], equals=generation)
    volume.write("finish")
    eventually(lambda: status(kube)["phase"], equals="Suspended")
    assert [run["outcome"] for run in status(kube)["recentRuns"]] == ["Succeeded", "Succeeded"]


def test_a_mistake_in_the_template_stalls_the_job_and_spares_its_pod(kube):
    kube.apply(continuous_job("stream", updatePolicy="Restart"))
    name = eventually(lambda: status(kube)["podName"])
    kube.apply(continuous_job("stream", template=pod_template(container(comand=["x"])), updatePolicy="Restart"))
    eventually(lambda: "comand" in kube.condition("conj", "stream", "Stalled")["message"])
    assert kube.condition("conj", "stream", "Ready")["status"] == "False"
    assert (status(kube)["podName"], status(kube).get("stopping")) == (name, None)

    kube.apply(continuous_job("stream", "sleep 3601", updatePolicy="Restart"))
    eventually(lambda: status(kube)["run"], equals=2)
    assert not kube.condition("conj", "stream", "Stalled")


def test_the_pod_takes_the_templates_labels_but_not_its_namespace_or_owner(kube, other):
    name = "a." * 31 + "z"
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "other", "uid": "1", "controller": True}
    metadata = {"namespace": other.namespace, "ownerReferences": [owner], "labels": {"app": "stream"}}
    template = {"metadata": metadata, **pod_template(container("sleep 3600"), restartPolicy="Always")}
    job = continuous_job(name, template=template)
    job["metadata"]["labels"] = {"app.kubernetes.io/instance": "tracked"}
    uid = kube.apply(job)["metadata"]["uid"]
    eventually(lambda: kube.status("conj", name)["phase"], equals="Running")
    [pod] = kube.pods(name)
    assert own_labels(pod["metadata"]) == {
        "app": "stream",
        "rondo.dev/continuous-job": name,
        "rondo.dev/managed": "true",
    }
    assert [each["uid"] for each in pod["metadata"]["ownerReferences"]] == [uid]
    assert (pod["spec"]["restartPolicy"], other.list("pods")) == ("Never", [])


@pytest.mark.parametrize("resource", ["pods", "count/pods"])
def test_a_full_quota_costs_no_attempt_and_room_for_one_pod_is_enough(kube, volume, resource):
    def allow(count):
        spec = {"hard": {resource: count}}
        kube.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "room"}, "spec": spec})
        eventually(lambda: kube.status("resourcequota", "room")["hard"], equals=spec["hard"])

    allow("0")
    kube.apply(versioned_job(volume, "v1"))
    eventually(lambda: "exceeded quota" in kube.condition("conj", "stream", "Blocked")["message"])
    allow("1")
    eventually(volume.lines, equals=["1 v1"])
    volume.write("finish")
    eventually(volume.lines, equals=["1 v1", "2 v1"])
    assert "lastFailure" not in status(kube)


def test_a_status_of_a_newer_version_is_kept_and_without_any_the_pod_is_found_again(kube):
    kube.apply(continuous_job("stream"))
    eventually(lambda: status(kube)["phase"], equals="Running")
    name = status(kube)["podName"]
    kube.patch("conj", "stream", {"status": {"version": 2, "novelty": "kept"}}, subresource="status")
    eventually(lambda: kube.events("conj", "stream", "NewerStatus"))
    assert (status(kube)["version"], status(kube)["novelty"], status(kube)["podName"]) == (2, "kept", name)

    kube.patch("conj", "stream", [{"op": "remove", "path": "/status"}], subresource="status", type="json")
    eventually(lambda: (status(kube)["phase"], status(kube)["podName"]), equals=("Running", name))
    assert len(kube.pods("stream")) == 1


def test_nonsense_is_refused_at_apply_even_without_strict_validation(kube):
    for spec, message in [
        ({"backoff": {"factor": 0.5}}, "spec.backoff.factor in body should be greater than or equal to 1"),
        ({"backoff": {"maxSeconds": 5}}, "maxSeconds, the cap, is below initialSeconds"),
        ({"taskRetry": {"initialSeconds": 601}}, "is below taskRetry.initialSeconds"),
        ({"taskRetry": {"limit": -1}}, "spec.taskRetry.limit"),
        ({"dependsOn": [{"name": "ingest"}]}, "takes no dependsOn"),
        ({"retryPolicy": {"limit": 3}}, "takes no retryPolicy"),
        ({"podFailurePolicy": {"rules": []}}, "takes no podFailurePolicy"),
        ({"backoffLimit": 3}, "takes no backoffLimit"),
    ]:
        with pytest.raises(ApiError, match=message):
            kube.api.request("POST", kube.path("conj", fieldValidation="Ignore"), continuous_job("stream", **spec))


def test_the_example_runs(kube):
    kube.kubectl("apply", "-f", EXAMPLE)
    pod = eventually(lambda: kube.status("conj", "stream-consumer")["podName"])
    eventually(lambda: kube.logs(pod).startswith("stream-consumer: run 1, attempt 1\nconsumed up to offset 100\n"))
