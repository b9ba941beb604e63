"""A request that is delivered late starts no pod, of any kind: behind the fence, and with a bare `rondo operator`."""

import json

import pytest

from rondo.api.names import FENCE_LABEL, HELD_ANNOTATION, Key
from rondo.kube.lease import TERM_ANNOTATION
from tests.chaos.pods import manifest
from tests.chaos.proxy import Proxy
from tests.cluster import ApiError
from tests.cluster.fence import set_fence
from tests.e2e.support import container, continuous_job, eventually, pod_template
from tests.e2e.support.instances import outcome, past_day, started
from tests.e2e.support.operator_process import OperatorProcess
from tests.e2e.support.release import Release, series

KINDS = ["ContinuousJob", "Notifier", "Pipeline", "ScheduledJob"]


def owners(volume):
    """One of each kind that creates something which leads to a pod."""

    def template(name):
        return {"spec": {"template": pod_template(container(f"echo {name} >> /shared/others"), volume=volume)}}

    notifier = manifest("Notifier", "on-call", events=["Failed"], jobTemplate=template("notice"))
    notifier["metadata"]["annotations"] = {"rondo.dev/send-test": "1"}
    return (
        past_day("report", "0 2 * * *", volume, successfulJobsHistoryLimit=0),
        continuous_job("stream", "echo stream >> /shared/others; sleep 3600", volume=volume),
        notifier,
        manifest("Pipeline", "sales", schedule="0 0 29 2 *", jobTemplate=template("task"), tasks=[{"name": "load"}]),
    )


def wait_until_each_has_run(team, volume):
    eventually(lambda: outcome(team, "report", "02:00") == "Succeeded" and not team.jobs("report"))
    eventually(lambda: sorted(volume.lines("others")), equals=["notice", "stream"])
    eventually(lambda: team.status("notifier", "on-call")["deliveredCount"], equals=1)
    eventually(lambda: team.condition("pipeline", "sales", "Ready")["status"], equals="True")


@pytest.mark.parametrize("is_fenced", [True, False], ids=["fenced", "bare"])
def test_no_create_that_has_timed_out_runs_anything(request, cluster, new_namespace, volume, is_fenced):
    team, late = new_namespace(), {}
    if is_fenced:
        set_fence(cluster, lease := Key(team.namespace, "rondo"), is_wanted=True)
        request.addfinalizer(lambda: set_fence(cluster, lease, is_wanted=False))

    def is_the_first_of_its_kind(call):
        body = json.loads(call.body)
        owner = body["metadata"].get("ownerReferences")
        return owner and late.setdefault(owner[0]["kind"], body) is body

    with Proxy(cluster.api) as proxy:
        proxy.hold_up = is_the_first_of_its_kind
        operator = OperatorProcess(request, proxy.admit()[1], team)
        operator.wait_until_ready()
        assert operator.series("rondo_fence_holds") == [is_fenced] != operator.series("rondo_two_step_start")
        assert ("the fence holds" if is_fenced else "Work starts in two steps") in operator.logs()
        team.apply(*owners(volume))
        wait_until_each_has_run(team, volume)
        assert sorted(late) == KINDS

        # Their names become free, and nobody wants them any more.
        team.patch("conj", "stream", {"spec": {"suspend": True, "suspendPolicy": "Stop"}})
        team.patch("pipeline", "sales", {"spec": {"tasks": [{"name": "other"}]}})
        team.delete("job", late["Notifier"]["metadata"]["name"])

        def remaining():
            return [kind for kind, body in late.items() if team.find(body["kind"].lower(), body["metadata"]["name"])]

        eventually(remaining, equals=[])
        proxy.refuse = lambda call: 500 if call.method == "DELETE" else None  # so that each has time to run
        for body in late.values():
            if is_fenced:
                with pytest.raises(ApiError, match="comes late"):
                    team.create(body)
            else:
                team.create(body)
        if not is_fenced:
            for name in (late[kind]["metadata"]["name"] for kind in ("Notifier", "ScheduledJob")):
                eventually(lambda name=name: team.condition("job", name, "Suspended")["status"], equals="True")
            assert team.condition("pod", late["ContinuousJob"]["metadata"]["name"], "PodScheduled")["status"] == "False"
            eventually(lambda: team.get("sj", "sales-load")["metadata"]["annotations"][HELD_ANNOTATION] == "withdrawn")
            assert "history" not in team.status("sj", "sales-load")
        proxy.refuse = lambda call: None
        eventually(remaining, equals=[])
        assert (started(volume, "report"), sorted(volume.lines("others"))) == (["02:00"], ["notice", "stream"])
        operator.process.kill()


@pytest.mark.exclusive
def test_the_charts_defaults_fence_off_a_former_leader_and_nobody_else(request, image, new_namespace, volume):
    team, release = new_namespace(), Release(new_namespace("system"), image)
    request.addfinalizer(release.uninstall)

    def standing():
        metrics = release.http(release.leader(), "/metrics")
        return series(metrics, "rondo_fence_holds") + series(metrics, "rondo_two_step_start")

    def is_admitted(body, user):
        try:
            team.api.request("POST", team.path("jobs", dryRun="All"), body, {"Impersonate-User": user} if user else {})
        except ApiError as error:
            if "ValidatingAdmissionPolicy" not in error.message:
                raise
            return False
        return True

    release.install(crds={"enabled": False})
    release.settle()
    eventually(standing, equals=[1, 0])
    team.apply(*owners(volume))
    wait_until_each_has_run(team, volume)
    (job,), (pod,) = team.list("jobs"), team.pods("stream")
    assert all(FENCE_LABEL in each["metadata"]["labels"] for each in (job, pod, team.get("sj", "sales-load")))
    assert job["metadata"]["generation"] == 1  # it was never resumed
    stamp = {field: job["metadata"][field] for field in ("labels", "annotations")}
    again = {"metadata": {"name": "again", **stamp}, "spec": {"template": pod_template(container())}}
    assert is_admitted(again, release.account)

    release.home.delete("lease", release.name)
    eventually(lambda: release.home.find("lease", release.name) and is_admitted(again, release.account))

    # An upgrade replaces the leader.
    release.install(crds={"enabled": False}, logLevel="debug")
    release.settle()
    assert standing() == [1, 0]
    assert (is_admitted(again, release.account), is_admitted(again, None)) == (False, True)
    team.run_now("sj", "report")
    eventually(lambda: len(started(volume, "report")), equals=2)

    # Another release has another label.
    again["metadata"]["labels"][FENCE_LABEL] = "another"
    assert TERM_ANNOTATION in again["metadata"]["annotations"]
    assert is_admitted(again, release.account)
