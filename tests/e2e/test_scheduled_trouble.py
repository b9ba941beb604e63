"""Bad manifests, refusals and damage: each is explained, disturbs no other job, and can be mended."""

import pytest

from tests.e2e.support import consistently, container, continuous_job, eventually, pod_template
from tests.e2e.support.instances import SCRIPT, first, outcome, past_day, started

NOON = "0 12 * * *"


def test_mistakes_are_named_and_mending_them_is_enough(kube, volume):
    misspelt = pod_template(container(SCRIPT, comand=["true"]), volume=volume)
    restarting = pod_template(container(SCRIPT), volume=volume, restartPolicy="Always")
    mistakes = {
        "cron": ({"schedule": "0 25 * * *"}, "InvalidSchedule", "spec.schedule"),
        "never": ({"schedule": "0 0 31 2 *"}, "NeverFires", "spec.schedule"),
        "zone": ({"timeZone": "Europe/Berlim"}, "InvalidTimeZone", "spec.timeZone"),
        "field": ({"template": misspelt}, "InvalidTemplate", "comand"),
        "policy": ({"template": restarting}, "InvalidTemplate", "restartPolicy"),
        "name": ({"dependsOn": [{"name": "god"}]}, "UpstreamNotFound", "god"),
        "ancient": ({"schedule": "* * * * *", "startAt": "1970-01-01T00:00:00Z"}, "CatchUpTooLong", "spec.startAt"),
    }
    for name, (fields, _, _) in mistakes.items():
        kube.apply(past_day(name, volume=volume, **{"schedule": NOON} | fields))
    kube.apply(past_day("good", NOON, volume))
    eventually(lambda: outcome(kube, "good", "12:00"), equals="Succeeded")
    for name, (_, reason, word) in mistakes.items():
        eventually(lambda name=name, reason=reason: len(kube.events("sj", name, reason)), equals=1)
        ready = kube.condition("sj", name, "Ready")
        assert (ready["status"], ready["reason"], word in ready["message"]) == ("False", reason, True), ready
        assert bool(kube.condition("sj", name, "Stalled")) == (name != "name")
    assert len(kube.list("jobs")) == 1

    for name in mistakes:
        kube.apply(past_day(name, NOON, volume))
    mended = [name for name in mistakes if name != "ancient"]
    eventually(lambda: [started(volume, name) for name in mended], equals=[["12:00"]] * len(mended), timeout=150)


def test_quota_and_queueing_systems_wait_while_a_bad_image_times_out(kube, other, volume):
    impatient = {"pendingTimeoutSeconds": 4}
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "1"}}}
    other.apply(quota)
    eventually(lambda: other.status("resourcequotas", "q")["used"])
    volume.write("hold-holder")
    other.apply(past_day("holder", NOON, volume))
    eventually(volume.lines)
    other.apply(past_day("second", NOON, volume, **impatient))
    absent = pod_template(container(image="absent:1", imagePullPolicy="Never"))
    kube.apply(
        past_day("held", NOON, volume, job={"suspend": True}, **impatient),
        past_day("image", NOON, volume, template=absent, pendingTimeoutSeconds=15),
        past_day("account", NOON, volume, template=pod_template(container(), serviceAccountName="absent"), **impatient),
    )
    eventually(lambda: first(other, "second", "active"), equals=("Running", "QuotaExceeded"))
    for name, cause in (("image", "ErrImageNeverPull"), ("account", "serviceaccount")):
        eventually(lambda name=name: first(kube, name, "recent"), equals=("Failed", "PendingTimeout"))
        assert cause in kube.status("sj", name)["recent"][0]["message"]
    assert first(other, "second", "active") == ("Running", "QuotaExceeded")
    assert first(kube, "held", "active") == ("Running", "JobSuspended")

    # What is under test is over, and a loaded machine may need more than four seconds to start a pod.
    for where, name in ((kube, "held"), (other, "second")):
        where.patch("sj", name, {"spec": {"pendingTimeoutSeconds": 900}})
    kube.patch("jobs", kube.jobs("held")[0]["metadata"]["name"], {"spec": {"suspend": False}})
    volume.remove("hold-holder")
    eventually(lambda: outcome(kube, "held", "12:00"), equals="Succeeded")
    eventually(lambda: outcome(other, "second", "12:00"), equals="Succeeded", timeout=150)


def test_the_exit_code_is_known_although_kubernetes_deletes_a_pod_that_restarts_in_place(kube, volume):
    template = pod_template(container("sleep 2; exit 3"), restartPolicy="OnFailure")
    kube.apply(past_day("job", NOON, volume, template=template))
    eventually(lambda: first(kube, "job", "recent"), equals=("Failed", "BackoffLimitExceeded"))
    assert kube.status("sj", "job")["recent"][0]["message"] == "container main exited with code 3 (Error)"


def test_a_quota_on_jobs_queues_the_instance(kube, volume):
    hard = {"count/jobs.batch": "0"}
    kube.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": hard}})
    eventually(lambda: kube.status("resourcequotas", "q")["used"])
    kube.apply(past_day("job", NOON, volume))
    eventually(lambda: first(kube, "job", "unstarted"), equals=("Queued", "QuotaExceeded"))
    kube.delete("resourcequotas", "q")
    eventually(lambda: outcome(kube, "job", "12:00"), equals="Succeeded")


def test_awkward_names_run_and_the_template_reaches_the_pod(kube, volume):
    names = ["n" * 62 + "a", "n" * 62 + "b", "etl.v2.daily"]
    for name in names:
        template = pod_template(
            container(SCRIPT, resources={"limits": {"cpu": 1}, "requests": {"cpu": 0}}), volume=volume
        )
        template["metadata"] = {"labels": {"team": "data"}, "annotations": {"note": "é"}}
        manifest = past_day(name, NOON, volume, template=template)
        manifest["metadata"]["labels"] = {"app.kubernetes.io/instance": "argo"}
        kube.apply(manifest)
    eventually(lambda: [outcome(kube, name, "12:00") for name in names], equals=["Succeeded"] * 3)
    (pod,) = kube.list("pods", f"rondo.dev/scheduled-job={names[2]}")
    assert (pod["metadata"]["labels"]["team"], pod["metadata"]["annotations"]["note"]) == ("data", "é")
    assert pod["metadata"]["annotations"]["rondo.dev/planned-time"] == "2026-03-03T12:00:00Z"
    assert pod["spec"]["containers"][0]["resources"]["limits"]["cpu"] == "1"
    assert not any("app.kubernetes.io/instance" in one["metadata"]["labels"] for one in (pod, *kube.list("jobs")))


def test_an_unrecorded_job_is_adopted_and_a_deleted_one_is_lost(kube, volume, operator):
    for name in ("adopted", "lost"):
        volume.write(f"hold-{name}")
        kube.apply(past_day(name, NOON, volume))
    eventually(lambda: len(volume.lines()), equals=2)
    eventually(lambda: [kube.status("sj", name)["runningCount"] for name in ("adopted", "lost")], equals=[1, 1])
    operator.stop()
    # As if the status write after the create had failed.
    kube.patch("sj", "adopted", {"status": {"active": [], "runningCount": 0}}, subresource="status")
    kube.delete("jobs", kube.jobs("lost")[0]["metadata"]["name"])
    operator.start()
    eventually(lambda: first(kube, "lost", "recent"), equals=("Failed", "JobLost"))
    eventually(lambda: kube.status("sj", "adopted")["runningCount"], equals=1)
    volume.remove("hold-adopted")
    eventually(lambda: outcome(kube, "adopted", "12:00"), equals="Succeeded")
    assert (started(volume, "adopted"), started(volume, "lost"), kube.jobs("lost")) == (["12:00"], ["12:00"], [])


def test_a_status_that_cannot_be_read_is_reported_and_kept(kube, volume):
    kube.apply(past_day("job", NOON, volume))
    eventually(lambda: outcome(kube, "job", "12:00"), equals="Succeeded")
    good = kube.status("sj", "job")["history"]
    for change, reason in (
        ({"weeks": {"2026-03-02": "AAAA"}}, "StatusDamaged"),
        ({"version": 99, "x": 1}, "StatusTooNew"),
    ):
        kube.patch("sj", "job", {"status": {"history": good | change}}, subresource="status")
        eventually(lambda: kube.condition("sj", "job", "Stalled")["reason"], equals=reason)
        assert kube.status("sj", "job")["history"] == good | change
    kube.patch("sj", "job", {"status": {"history": good | {"x": None}}}, subresource="status")
    eventually(lambda: kube.condition("sj", "job", "Ready")["status"], equals="True")
    consistently(lambda: started(volume, "job"), equals=["12:00"], seconds=1)


@pytest.mark.parametrize("operator_is", ["up", "down"])
def test_the_deletion_of_a_namespace_finishes(other, volume, operator, operator_is):
    volume.write("hold-job")
    other.apply(past_day("job", "0 * * * *", volume), continuous_job("stream"))
    eventually(lambda: volume.lines() and other.pods("stream"))
    if operator_is == "down":
        operator.stop()
    other.delete("namespaces", other.namespace)
    eventually(lambda: other.find("namespaces", other.namespace) is None, timeout=150)
