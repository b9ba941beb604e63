"""Sidecars, and deadlines that a wait uses up: real pods get their real cause."""

from tests.e2e.support import container, continuous_job, eventually, pod_template
from tests.e2e.support.instances import first, past_day

NOON = "0 12 * * *"
NO_PODS = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}, "spec": {"hard": {"pods": "0"}}}
NEVER_READY = {"startupProbe": {"exec": {"command": ["false"]}, "failureThreshold": 100}}
# Each keeps a pod from starting, and the words are in both its status and its Events.
WAITS = {
    "image": (pod_template(container(image="absent:1", imagePullPolicy="Never")), "ErrImageNeverPull"),
    "node": (pod_template(container(), nodeSelector={"no": "such"}), "Unschedulable"),
    "account": (pod_template(container(), serviceAccountName="absent"), "serviceaccount"),
}


def with_sidecar(script, **fields):
    return pod_template(container(), initContainers=[container(script, "proxy", restartPolicy="Always", **fields)])


def failure(kube, name, reason):
    eventually(lambda: first(kube, name, "recent"), equals=("Failed", reason), timeout=120)
    return kube.status("sj", name)["recent"][0]["message"]


def test_sidecars_are_named_and_a_native_one_is_the_cure(kube, volume):
    crashing = with_sidecar("exit 7", **NEVER_READY)
    plain = pod_template(container(), container("sleep 3600", "proxy"))
    kube.apply(
        past_day("plain", NOON, volume, template=plain),
        past_day("crashing", NOON, volume, template=crashing),
        past_day("native", NOON, volume, template=with_sidecar("sleep 3600")),
        continuous_job("stream", template=crashing),
    )
    crash = "sidecar proxy exited with code 7"
    eventually(lambda: crash in kube.status("conj", "stream")["message"], timeout=120)
    eventually(lambda: first(kube, "crashing", "active"), equals=("Running", "SidecarCrashing"))
    kube.patch("sj", "crashing", {"spec": {"pendingTimeoutSeconds": 1}})
    assert crash in failure(kube, "crashing", "PendingTimeout")
    eventually(lambda: first(kube, "native", "recent"), equals=("Succeeded", "Completed"))
    eventually(lambda: first(kube, "plain", "active"), equals=("Running", "PartlyFinished"))
    assert "cannot end until proxy does" in kube.status("sj", "plain")["active"][0]["message"]
    assert kube.status("sj", "plain")["active"][0]["partlyFinishedAt"]
    assert kube.condition("sj", "plain", "Healthy")["status"] == "True"
    kube.patch("jobs", kube.jobs("plain")[0]["metadata"]["name"], {"spec": {"activeDeadlineSeconds": 1}})
    assert "cannot end until proxy does" in failure(kube, "plain", "DeadlineExceeded")


def test_a_deadline_names_the_wait_that_used_it_up(kube, volume):
    kube.apply(*(past_day(name, NOON, volume, template=template) for name, (template, _) in WAITS.items()))
    for name, (_, words) in WAITS.items():
        eventually(lambda name=name, words=words: words in str(kube.status("sj", name)["active"]), timeout=120)
        kube.patch("jobs", kube.jobs(name)[0]["metadata"]["name"], {"spec": {"activeDeadlineSeconds": 1}})
    for name, (_, words) in WAITS.items():
        assert words in failure(kube, name, "DeadlineExceeded")


def test_the_events_of_a_deleted_pod_tell_what_the_operator_missed(kube, volume, operator):
    held = {"suspend": True}
    kube.apply(*(past_day(name, NOON, volume, template=template, job=held) for name, (template, _) in WAITS.items()))
    eventually(lambda: [first(kube, name, "active")[1] for name in WAITS], equals=["JobSuspended"] * len(WAITS))
    operator.stop()
    jobs = [job["metadata"]["name"] for job in kube.list("jobs")]
    for job in jobs:
        kube.patch("jobs", job, {"spec": {"suspend": False}})
    warnings = {"ErrImageNeverPull", "FailedScheduling", "FailedCreate"}
    eventually(lambda: warnings <= {event["reason"] for event in kube.list("events")}, timeout=120)
    for job in jobs:
        kube.patch("jobs", job, {"spec": {"activeDeadlineSeconds": 1}})
    eventually(lambda: all(kube.condition("jobs", job, "Failed") for job in jobs) and not kube.list("pods"))
    operator.start()
    for name, (_, words) in WAITS.items():
        assert words in failure(kube, name, "DeadlineExceeded")


def test_a_deadline_names_the_quota_even_if_the_operator_was_down(kube, volume, operator):
    kube.apply(NO_PODS)
    eventually(lambda: kube.status("resourcequotas", "team")["used"])
    deadline = {"activeDeadlineSeconds": 5}
    kube.apply(
        past_day("up", NOON, volume, job=deadline), past_day("down", NOON, volume, job=deadline | {"suspend": True})
    )
    assert "exceeded quota: team" in failure(kube, "up", "DeadlineExceeded")
    eventually(lambda: first(kube, "down", "active"), equals=("Running", "JobSuspended"))
    operator.stop()
    job = kube.jobs("down")[0]["metadata"]["name"]
    kube.patch("jobs", job, {"spec": {"suspend": False}})
    eventually(lambda: kube.condition("jobs", job, "Failed"))
    operator.start()
    assert "exceeded quota: team" in failure(kube, "down", "DeadlineExceeded")
