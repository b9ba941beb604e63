"""The Job of an instance: how it is built, followed, timed out and cleaned up."""

import copy

import pytest

from rondo.api.base import format_instant
from rondo.history.outcomes import Outcome
from rondo.workloads.instances.questions import Question, Topic
from rondo.workloads.refusals import pod_refusal
from tests.unit.kinds.scheduledjob.support import TEMPLATE, Paper, at

BAD_IMAGE = {
    "phase": "Pending",
    "containerStatuses": [{"name": "main", "state": {"waiting": {"reason": "ErrImagePull", "message": "not found"}}}],
}


def running(**spec):
    job = Paper("0 2 * * *", **spec)
    job.settle("02:00")
    return job


def test_variables_are_in_the_jobs_zone():
    job = Paper("0 2,5 * * *", timeZone="Asia/Shanghai")
    job.settle("18:00")
    (container,) = job.jobs[0]["spec"]["template"]["spec"]["containers"]
    assert {entry["name"]: entry["value"] for entry in container["env"]} == {
        "RONDO_JOB": "job",
        "RONDO_TRIGGER": "schedule",
        "RONDO_PLANNED_TIME": "2026-03-04T02:00:00+08:00",
        "RONDO_PREVIOUS_TIME": "2026-03-03T05:00:00+08:00",
        "RONDO_DATE": "2026-03-04",
        "RONDO_YESTERDAY": "2026-03-03",
        "RONDO_TRY": "1",
    }


def test_a_template_can_neither_move_nor_disguise_its_job():
    metadata = {"namespace": "other", "name": "x", "finalizers": ["x"], "labels": {"rondo.dev/continuous-job": "x"}}
    made = running(jobTemplate=TEMPLATE | {"metadata": metadata}).jobs[0]["metadata"]
    assert (made["namespace"], "finalizers" in made) == ("default", False)
    assert made["labels"] == {"rondo.dev/scheduled-job": "job", "rondo.dev/managed": "true"}


@pytest.mark.parametrize("change", [{"name": "a-copy"}, {"ownerReferences": []}])
def test_a_copy_of_a_job_is_no_child(change):
    job = running()
    forged = copy.deepcopy(job.jobs[0])
    forged["metadata"] |= change
    forged["status"] = {"conditions": [{"type": "Complete", "status": "True"}]}
    job.jobs.append(forged)
    job.settle()
    assert (job.outcome("02:00"), job.stopped) == (Outcome.NONE, [])


@pytest.mark.parametrize("spec", [{}, {"startingDeadlineSeconds": 5}, {"concurrencyPolicy": "Forbid"}])
def test_a_job_that_was_created_and_not_recorded_is_adopted(spec):
    job = Paper("0 2 * * *", **spec)
    job.now = at("02:00")
    job.step(crash_before_status=True)
    job.now = at("03:00")
    job.finish("02:00")
    assert (job.started, job.outcome("02:00")) == (["02:00"], Outcome.SUCCEEDED)


def test_a_job_that_vanishes_is_lost_after_a_live_read_and_not_run_again():
    job = running()
    assert job.remove("02:00") == []
    assert (job.status.recent[0].reason, job.outcome("02:00")) == ("JobLost", Outcome.FAILED)
    assert Question(Topic.CHILDREN) in job.asked


@pytest.mark.parametrize(
    ("reason", "message"), [("BackoffLimitExceeded", "container main exited with code 3 (Error)"), ("Other", None)]
)
def test_the_exit_code_outlives_a_pod_that_restarted_in_place(reason, message):
    job = running()
    container = {"name": "main", "lastState": {"terminated": {"exitCode": 3}}}
    job.add_pod("02:00", {"phase": "Running", "containerStatuses": [container]})
    container["lastState"] = {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}}
    job.settle()
    job.pods.clear()
    job.settle()
    job.jobs[0]["status"]["conditions"] = [{"type": "Failed", "status": "True", "reason": reason}]
    job.settle()
    assert (job.status.recent[0].reason, job.status.recent[0].message) == (reason, message)


def test_a_failure_gives_the_exit_code():
    job = running()
    state = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
    job.add_pod("02:00", {"phase": "Failed", "containerStatuses": [{"name": "main", "state": state}]})
    job.finish("02:00", ok=False)
    assert job.status.recent[0].message == "container main exited with code 137 (OOMKilled)"


def test_a_pod_that_never_starts_fails_with_its_cause():
    job = running()
    job.add_pod("02:00", BAD_IMAGE)
    assert (job.status.active[0].reason, job.wake_at) == ("ErrImagePull", at("02:15"))
    job.settle("02:15")
    assert (job.status.recent[0].reason, job.stopped) == ("PendingTimeout", ["02:00"])
    assert "not found" in job.status.recent[0].message


def test_a_long_init_container_is_no_pending_pod():
    job = running()
    job.add_pod("02:00", {"phase": "Pending", "initContainerStatuses": [{"name": "i", "state": {"running": {}}}]})
    job.settle("05:00")
    assert job.status.running_count == 1


def test_time_behind_a_scheduling_gate_does_not_count():
    job = running()
    pod = job.add_pod("02:00", BAD_IMAGE, schedulingGates=[{"name": "queue"}])
    job.settle("05:00")
    pod["spec"] = {}
    job.settle()
    assert (job.status.running_count, job.wake_at) == (1, at("05:15"))


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ('Error creating: pods "x" is forbidden: exceeded quota: q, requested: pods=1', "QuotaExceeded"),
        ('Error creating: Internal error occurred: failed calling webhook "w"', "PodDelayed"),
        ('Error creating: pods "x" is forbidden: serviceaccount "etl" not found', "PendingTimeout"),
    ],
)
def test_a_refused_pod_times_out_unless_the_refusal_may_pass(message, reason):
    job = running()
    job.answers[Topic.POD_REFUSAL] = pod_refusal(message)
    job.job("02:00")["status"]["startTime"] = format_instant(at("02:00"))
    job.settle("02:01")
    job.settle("05:00")
    assert job.status.active[0].reason == reason


@pytest.mark.parametrize("passing", ["exceeded quota: q", 'failed calling webhook "w"'])
def test_a_passing_refusal_that_turns_into_a_lasting_one_times_out_from_then(passing):
    job = running()
    job.answers[Topic.POD_REFUSAL] = pod_refusal(passing)
    job.job("02:00")["status"]["startTime"] = format_instant(at("02:00"))
    job.settle("02:01")
    job.settle("02:10")
    assert (job.wake_at, sum(one.topic == Topic.POD_REFUSAL for one in job.asked)) == (at("02:16"), 1)
    job.answers[Topic.POD_REFUSAL] = pod_refusal('admission webhook "w" denied the request')
    job.settle("02:16")
    assert (job.status.active[0].reason, job.wake_at) == ("PodRefused", at("02:31"))
    job.settle("02:31")
    assert (job.outcome("02:00"), job.status.recent[0].reason) == (Outcome.FAILED, "PendingTimeout")


@pytest.mark.parametrize(
    "end",
    [
        pytest.param(lambda job: job.request("Cancel", "02:00"), id="cancel"),
        pytest.param(lambda job: job.request("MarkSucceeded", "02:00"), id="mark"),
        pytest.param(lambda job: job.settle("03-04 02:00"), id="replace"),
        pytest.param(lambda job: (job.add_pod("02:00", BAD_IMAGE), job.settle("02:15")), id="time out"),
    ],
)
def test_no_job_is_given_a_verdict_on_the_word_of_the_cache(end):
    job = running(concurrencyPolicy="Replace")
    assert Question(Topic.CHILDREN) not in job.asked
    end(job)
    assert (job.stopped, Question(Topic.CHILDREN) in job.asked) == (["02:00"], True)


def test_the_history_limits_keep_the_newest_jobs_the_unrepaired_and_every_outcome():
    job = Paper("0 * * * *", created="00:30", successfulJobsHistoryLimit=2)
    job.drain("06:00", failing=["01:00", "02:00"])
    assert [one["metadata"]["annotations"]["rondo.dev/planned-time"][11:16] for one in job.jobs] == [
        "01:00",
        "02:00",
        "05:00",
        "06:00",
    ]
    assert (job.outcome("01:00"), job.outcome("03:00")) == (Outcome.FAILED, Outcome.SUCCEEDED)


def test_the_time_to_live_is_the_operators_to_apply():
    job = running(jobTemplate={"spec": TEMPLATE["spec"] | {"ttlSecondsAfterFinished": 60}})
    assert "ttlSecondsAfterFinished" not in job.jobs[0]["spec"]
    job.finish("02:00")
    assert (len(job.jobs), job.wake_at) == (1, at("02:01"))
    job.settle("02:01")
    assert (job.jobs, job.started) == ([], ["02:00"])
