"""One cluster-wide release, from its install to its removal. A Job and a pod run through all of it undisturbed."""

import json
import shutil
import signal

import pytest

from tests.cluster.install import CHART, wait_for_crds
from tests.e2e.support import ApiError, condition, continuous_job, eventually, scheduled_job
from tests.e2e.support.release import Release, may, series

pytestmark = pytest.mark.exclusive

KINDS = (
    "scheduledjobs.rondo.dev",
    "continuousjobs.rondo.dev",
    "backfills.rondo.dev",
    "notifiers.rondo.dev",
    "pipelines.rondo.dev",
    "pools.rondo.dev",
    "calendars.rondo.dev",
    "runs.rondo.dev",
)
DATES = ["2026-03-01", "2026-03-02"]
LIFETIME = {"catchUp": True, "startAt": "2026-03-01T00:00:00Z", "endAt": "2026-03-03T00:00:00Z"}
HELD = "echo $RONDO_DATE >> /shared/log; until [ -e /shared/go ]; do sleep 0.5; done"
LEASE_SECONDS = 9


def test_install_upgrade_takeovers_and_uninstall(without_crds, cluster, image, new_namespace, volume, tmp_path):
    home, team = new_namespace("system"), new_namespace()
    home.patch(
        "namespace", home.namespace, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    )
    release = Release(home, image)
    try:
        install_an_older_chart(release, tmp_path)
        team.apply(
            scheduled_job("report", "@daily", HELD, volume=volume, **LIFETIME),
            continuous_job("stream", "echo started >> /shared/stream; sleep 3600", volume=volume),
        )
        eventually(lambda: volume.lines() + volume.lines("stream"), equals=[DATES[0], "started"])
        running = running_pods(team)

        one_replica_leads_and_both_are_ready(release)
        built_in_roles_cover_the_kinds(team)
        an_upgrade_brings_new_crds_and_hands_the_lease_over(release, team)
        a_killed_leader_is_replaced(release, team)
        a_frozen_leader_is_replaced_and_exits_when_it_wakes(release, team)

        release.uninstall()
        eventually(release.pods, equals=[])
        assert running_pods(team) == running
        assert not may(team, release.account, "create", "jobs.batch")
        volume.write("go")
        eventually(lambda: condition(team.jobs("report")[0], "Complete"))

        release.install(replicaCount=1, leaseSeconds=LEASE_SECONDS)
        eventually(lambda: [each["state"] for each in team.status("sj", "report")["recent"]], equals=["Succeeded"] * 2)
        assert (volume.lines(), volume.lines("stream")) == (DATES, ["started"])
        assert team.status("conj", "stream")["phase"] == "Running"
    except BaseException:
        print(release.logs())
        raise
    finally:
        release.uninstall()


def install_an_older_chart(release, directory):
    """Its CRD lacks a field. Its Lease outlasts the test, so that nothing but a release can pass it on."""
    chart = shutil.copytree(CHART, directory / "rondo")
    crds = chart / "templates" / "crds.yaml"
    crds.write_text(crds.read_text().replace(" dueAfterSeconds:\n", " somethingElse:\n"))
    image = {"repository": release.image.repository, "tag": release.image.tag, "pullPolicy": "Never"}
    values = json.dumps({"image": image, "leaseSeconds": 3600, "networkPolicy": {"enabled": True}})
    cluster = release.home.cluster
    cluster.helm("install", release.name, chart, "--namespace", release.home.namespace, "--values=-", stdin=values)
    release.settle()
    wait_for_crds(cluster)


def running_pods(team):
    return eventually(
        lambda: (
            len(pods := team.list("pods", fields="status.phase=Running")) == 2
            and {(pod["metadata"]["uid"], pod["metadata"].get("deletionTimestamp")) for pod in pods}
        )
    )


def the_leader_acts(team):
    limit = team.get("sj", "report")["spec"]["failedJobsHistoryLimit"] + 1
    generation = team.patch("sj", "report", {"spec": {"failedJobsHistoryLimit": limit}})["metadata"]["generation"]
    eventually(lambda: team.status("sj", "report")["observedGeneration"], equals=generation)


def one_replica_leads_and_both_are_ready(release):
    leader = release.leader()["metadata"]["name"]
    assert len(release.pods()) == 2
    for pod in release.pods():
        leads = pod["metadata"]["name"] == leader
        metrics = release.http(pod, "/metrics")
        assert (release.http(pod, "/healthz"), release.http(pod, "/readyz")) == ("ok\n", "ok\n")
        assert series(metrics, "rondo_leader") == [leads]
        assert len(series(metrics, "rondo_scheduledjob_running_instances")) == leads
        assert {json.loads(line)["level"] for line in release.home.logs(pod["metadata"]["name"]).splitlines()} >= {
            "info"
        }
    eventually(lambda: release.home.get("pdb", release.name)["status"]["disruptionsAllowed"], equals=1)


def built_in_roles_cover_the_kinds(team):
    for role in ("view", "edit", "admin"):
        team.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}")
        eventually(lambda role=role: may(team, role, "watch", KINDS[0]))
        for kind in KINDS:
            assert all(may(team, role, verb, kind) for verb in ("get", "list", "watch"))
            assert {may(team, role, verb, kind) for verb in ("create", "update", "patch", "delete")} == {role != "view"}
            assert not any(may(team, role, verb, f"{kind}/status") for verb in ("update", "patch"))
            assert not may(team.within("default"), role, "get", kind)


def an_upgrade_brings_new_crds_and_hands_the_lease_over(release, team):
    newer = scheduled_job("newer", "@daily", suspend=True, dueAfterSeconds=60)
    with pytest.raises(ApiError, match="dueAfterSeconds"):
        team.create(newer)
    old = {pod["metadata"]["name"] for pod in release.pods()}
    release.home.kubectl("scale", f"deployment/{release.name}", "--replicas=1")
    release.install("--wait", "--server-side=true", "--force-conflicts", leaseSeconds=LEASE_SECONDS)
    release.settle()
    assert len(release.pods()) == 2
    assert release.leader()["metadata"]["name"] not in old
    assert eventually(lambda: team.create(newer))["spec"]["dueAfterSeconds"] == 60
    the_leader_acts(team)


def a_killed_leader_is_replaced(release, team):
    holder = release.holder()
    release.signal(release.leader(), signal.SIGKILL)
    the_leader_acts(team)
    assert release.holder() != holder
    eventually(lambda: sum(restarts(pod) for pod in release.pods()))
    release.settle()


def a_frozen_leader_is_replaced_and_exits_when_it_wakes(release, team):
    frozen = release.leader()
    name = frozen["metadata"]["name"]
    release.signal(frozen, signal.SIGSTOP)
    the_leader_acts(team)
    successor = release.holder()
    assert not successor.startswith(name)
    release.signal(frozen, signal.SIGCONT)

    def its_end():
        pod = release.home.get("pod", name)
        container = pod["status"]["containerStatuses"][0]
        ended = container["state"].get("terminated") or container["lastState"]["terminated"]
        assert ended["containerID"] == frozen["status"]["containerStatuses"][0]["containerID"]
        return ended

    ended = eventually(its_end)
    assert (ended["exitCode"], "lost the Lease" in ended["message"]) == (1, True)
    assert release.holder() == successor


def restarts(pod):
    return pod["status"]["containerStatuses"][0]["restartCount"]
