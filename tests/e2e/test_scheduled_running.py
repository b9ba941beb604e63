"""The clock, run-now, the policies and restarts."""

import time

import pytest

from rondo.api.base import parse_instant
from tests.e2e.support import consistently, container, eventually, pod_template, rfc3339, scheduled_job
from tests.e2e.support.instances import NEVER_SOON, SCRIPT, first, outcome, past_day, started

HOURLY = "0 * * * *"


def test_a_per_minute_job_fires_on_the_real_clock(kube, volume):
    kube.apply(scheduled_job("tick", "* * * * *", "echo $RONDO_PLANNED_TIME >> /shared/log", volume=volume))
    created = parse_instant(kube.get("sj", "tick")["metadata"]["creationTimestamp"])
    due = -(-created // 60) * 60
    assert eventually(volume.lines, timeout=150)[0] == rfc3339(due)
    assert parse_instant(kube.jobs("tick")[0]["metadata"]["creationTimestamp"]) >= due


def test_run_now_acts_once_a_value_even_across_a_restart(kube, volume, operator):
    kube.apply(scheduled_job("job", NEVER_SOON, "echo $RONDO_TRIGGER >> /shared/log", volume=volume, suspend=True))
    kube.kubectl("annotate", "--overwrite", "sj/job", "rondo.dev/run-now=one")
    eventually(lambda: kube.status("sj", "job")["lastResult"], equals="Succeeded")
    operator.restart()
    kube.run_now("sj", "job", "two")
    eventually(lambda: len(kube.status("sj", "job")["recent"]), equals=2)
    status = kube.status("sj", "job")
    assert (volume.lines(), status["lastHandledRunNow"], status["active"]) == (["manual"] * 2, "two", [])


def test_a_killed_operator_neither_repeats_nor_loses_an_instance_whatever_the_ttl(kube, volume, operator):
    volume.write("hold-job")
    kube.apply(past_day("job", HOURLY, volume, end="04:00", job={"ttlSecondsAfterFinished": 0}))
    eventually(lambda: started(volume, "job"), equals=["00:00"])
    operator.kill()
    volume.remove("hold-job")
    eventually(lambda: kube.jobs("job")[0]["status"]["succeeded"])
    operator.start()
    eventually(lambda: len(started(volume, "job")) > 1)
    operator.restart()
    eventually(lambda: outcome(kube, "job", "03:00"), equals="Succeeded", timeout=150)
    assert started(volume, "job") == ["00:00", "01:00", "02:00", "03:00"]
    assert outcome(kube, "job", "00:00") == "Succeeded"
    eventually(lambda: kube.jobs("job"), equals=[])


def test_after_twelve_missed_hours_queue_goes_in_order_and_the_others_run_one(kube, volume):
    for policy in ("Queue", "Allow", "Forbid", "Replace"):
        kube.apply(past_day(policy.lower(), "* * * * *", volume, end="12:00", concurrencyPolicy=policy))
    eventually(lambda: started(volume, "queue")[:3], equals=["00:00", "00:01", "00:02"], timeout=150)
    for name in ("allow", "forbid", "replace"):
        eventually(lambda name=name: outcome(kube, name, "11:59"), equals="Succeeded")
        assert (started(volume, name), outcome(kube, name, "00:00")) == (["11:59"], "Skipped")


def test_run_now_during_a_run_obeys_the_policy(kube, volume):
    names = ("queue", "forbid", "allow")
    for name in names:
        volume.write(f"hold-{name}")
        kube.apply(past_day(name, "0 12 * * *", volume, concurrencyPolicy=name.title()))
    eventually(lambda: len(volume.lines()), equals=3)
    for name in names:
        kube.run_now("sj", name)
    eventually(lambda: len(started(volume, "allow")), equals=2)
    for name in ("queue", "forbid"):
        eventually(lambda name=name: kube.status("sj", name)["queuedCount"], equals=1)
        assert len(kube.jobs(name)) == 1
        volume.remove(f"hold-{name}")
    eventually(lambda: [len(started(volume, name)) for name in names], equals=[2, 2, 2])


def test_replace_waits_until_the_old_pods_have_gone(kube, volume):
    script = """
    trap 'sleep 4; echo "stop $RONDO_TRIGGER" >> /shared/log; exit 1' TERM
    echo "start $RONDO_TRIGGER" >> /shared/log
    [ $RONDO_TRIGGER = manual ] || while true; do sleep 0.5; done
    """
    template = pod_template(container(script), volume=volume, terminationGracePeriodSeconds=60)
    kube.apply(past_day("job", "0 12 * * *", volume, template=template, concurrencyPolicy="Replace"))
    eventually(volume.lines)
    kube.run_now("sj", "job")
    eventually(volume.lines, equals=["start schedule", "stop schedule", "start manual"])
    assert outcome(kube, "job", "12:00") == "Cancelled"


def test_suspension_the_starting_deadline_and_lateness(kube, volume):
    volume.write("hold-late")
    kube.apply(
        past_day("late", "0 12 * * *", volume, suspend=True, dueAfterSeconds=60),
        past_day("expired", "0 12 * * *", volume, startingDeadlineSeconds=60),
    )
    eventually(lambda: first(kube, "expired", "recent"), equals=("Skipped", "DeadlineExceeded"))
    eventually(lambda: first(kube, "late", "unstarted"), equals=("Queued", "Suspended"))
    assert (kube.condition("sj", "late", "Late")["status"], kube.list("jobs")) == ("True", [])
    kube.patch("sj", "late", {"spec": {"suspend": False}})
    eventually(volume.lines, equals=["start late 12:00"])
    volume.remove("hold-late")
    eventually(lambda: kube.condition("sj", "late", "Late")["status"], equals="False")
    assert len(kube.events("sj", "late", "InstanceLate")) == 1


def test_an_edit_fires_nothing_and_is_recorded(kube, volume):
    # An hour that passed today, within the lifetime, and that the first schedule did not plan.
    now = int(time.time())
    kube.apply(scheduled_job("job", NEVER_SOON, SCRIPT, volume=volume, catchUp=True, startAt=rfc3339(now - 86400)))
    eventually(lambda: kube.status("sj", "job")["history"])
    kube.patch("sj", "job", {"spec": {"schedule": f"0 {time.gmtime(now - 7200).tm_hour} * * *"}})
    eventually(lambda: kube.events("sj", "job", "ScheduleChanged"))
    assert now < parse_instant(kube.status("sj", "job")["nextScheduleTime"]) < now + 86400
    consistently(lambda: kube.jobs("job"), equals=[], seconds=2)


@pytest.mark.parametrize("operator_is", ["up", "down"])
def test_foreground_deletion_of_an_owner_finishes(kube, volume, operator, operator_is):
    volume.write("hold-job")
    kube.apply(past_day("job", HOURLY, volume))
    eventually(volume.lines)
    if operator_is == "down":
        operator.stop()
    kube.delete("sj", "job", cascade="Foreground")
    eventually(lambda: kube.list("sj") + kube.list("jobs") + kube.list("pods"), equals=[], timeout=150)
    assert volume.lines() == ["start job 00:00"]
