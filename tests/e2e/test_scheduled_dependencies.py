"""Instances wait for the right instances of other jobs, as their pods bear witness."""

from pathlib import Path

import yaml

from tests.e2e.support import consistently, eventually
from tests.e2e.support.instances import first, outcome, past_day, time_of

THRICE = "0 2,5,15 * * *"
NOON = "0 12 * * *"


def test_three_a_day_wait_for_noon_and_noon_waits_for_all_three(kube, volume):
    volume.write("hold-ingest")
    kube.apply(
        past_day("digest", NOON, volume, dependsOn=[{"name": "report"}]),
        past_day("report", THRICE, volume, dependsOn=[{"name": "ingest"}]),
        past_day("ingest", NOON, volume),
    )
    eventually(volume.lines, equals=["start ingest 12:00"])
    blocker = {"job": f"{kube.namespace}/ingest", "plannedTimes": [time_of("12:00")], "count": 1}
    eventually(lambda: [one["waitingFor"] for one in kube.status("sj", "report")["unstarted"]], equals=[[blocker]] * 3)
    eventually(lambda: kube.status("sj", "digest")["unstarted"][0]["waitingFor"][0]["count"], equals=3)
    header, row = kube.kubectl("get", "sj", "report").splitlines()
    assert header.split()[:8] == ["NAME", "SCHEDULE", "ZONE", "PERIOD", "SUSPEND", "LAST", "WAITING", "QUEUED"]
    assert row.split()[6:13] == ["UTC", "DiscreteHours", "false", "3", "0", "0", "True"]

    volume.remove("hold-ingest")
    eventually(lambda: outcome(kube, "digest", "12:00"), equals="Succeeded", timeout=150)
    order = ["ingest 12:00", "report 02:00", "report 05:00", "report 15:00", "digest 12:00"]
    assert volume.lines() == [f"{what} {instance}" for instance in order for what in ("start", "end")]


def test_a_failed_upstream_gives_each_on_failure_result(kube, volume):
    volume.write("fail-up")
    kube.apply(past_day("up", NOON, volume))
    for policy in ("Wait", "Continue", "Cancel"):
        kube.apply(past_day(policy.lower(), NOON, volume, dependsOn=[{"name": "up", "onFailure": policy}]))
    eventually(lambda: first(kube, "cancel", "recent"), equals=("Cancelled", "UpstreamFailed"))
    eventually(lambda: first(kube, "wait", "unstarted"), equals=("Waiting", "UpstreamFailed"))
    eventually(lambda: outcome(kube, "continue", "12:00"), equals="Succeeded")
    assert "exited with code 3" in kube.status("sj", "up")["recent"][0]["message"]
    assert kube.jobs("wait") == kube.jobs("cancel") == []
    assert [event["type"] for event in kube.events("sj", "up", "InstanceFailed")] == ["Warning"]


def test_a_day_before_the_upstreams_lifetime_gives_each_on_missing_result(kube, volume):
    kube.apply(past_day("up", NOON, volume, start="13:00"))
    for policy in ("Skip", "Wait", "Ignore"):
        kube.apply(past_day(policy.lower(), NOON, volume, dependsOn=[{"name": "up", "onMissing": policy}]))
    eventually(lambda: first(kube, "skip", "recent"), equals=("Skipped", "UpstreamNotScheduled"))
    eventually(lambda: first(kube, "wait", "unstarted"), equals=("Waiting", "UpstreamMissing"))
    eventually(volume.lines, equals=["start ignore 12:00", "end ignore 12:00"])


def test_a_cycle_and_a_foreign_upstream_hold_until_they_are_mended(kube, other, volume):
    other.apply(past_day("source", NOON, volume))
    kube.apply(
        past_day("a", NOON, volume, dependsOn=[{"name": "b"}]),
        past_day("b", NOON, volume, dependsOn=[{"name": "a"}]),
    )
    eventually(lambda: {kube.condition("sj", name, "Ready")["reason"] for name in "ab"}, equals={"DependencyCycle"})
    kube.patch("sj", "b", {"spec": {"dependsOn": [{"name": "source", "namespace": other.namespace}]}})
    eventually(lambda: kube.condition("sj", "a", "Ready")["status"], equals="True")
    eventually(lambda: outcome(other, "source", "12:00"), equals="Succeeded")
    consistently(lambda: kube.condition("sj", "b", "Ready")["reason"], equals="UpstreamNotFound", seconds=1)
    other.patch("sj", "source", {"spec": {"allowDependentsFrom": [kube.namespace]}})
    eventually(lambda: volume.lines()[::2], equals=["start source 12:00", "start b 12:00", "start a 12:00"])


def test_the_warehouse_example_is_accepted_whole(kube):
    folder = Path(__file__).parents[2] / "examples" / "warehouse"
    documents = [one for file in sorted(folder.glob("*.yaml")) for one in yaml.safe_load_all(file.read_text()) if one]
    names = [one["metadata"]["name"] for one in documents if one["kind"] == "ScheduledJob"]
    kube.kubectl("apply", "-f", str(folder))
    assert len(names) > 3
    eventually(lambda: {kube.condition("sj", name, "Ready")["status"] for name in names}, equals={"True"})
    for name in names:
        kube.run_now("sj", name)
    eventually(lambda: all(kube.status("sj", name)["lastSuccessfulTime"] for name in names), timeout=150)
