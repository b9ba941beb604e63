"""Retries: never lost, repeated or early, and no outcome until the last."""

import random

import pytest

from rondo.api.limits import MAX_RUNNING
from rondo.api.scheduledjob import Retry
from rondo.history.outcomes import Outcome
from tests.unit.kinds.scheduledjob.support import TEMPLATE, Paper, at
from tests.unit.workloads.instances.test_jobs import BAD_IMAGE

TWICE = {"limit": 2, "initialSeconds": 600}
DAILY = "0 2 * * *"


def in_backoff(schedule=DAILY, **spec):
    job = Paper(schedule, created="01:30", **{"retry": TWICE, **spec})
    job.settle("02:00")
    job.exit("02:00", 3)
    return job


def record(job):
    return [(run.try_number, run.state, run.exit_code, run.retried) for run in reversed(job.runs)]


@pytest.mark.parametrize(
    ("retry", "delays"),
    [
        ({}, [60, 120, 240, 3600]),
        ({"initialSeconds": 300, "factor": 1}, [300, 300, 300, 300]),
        ({"initialSeconds": 7200}, [7200, 7200, 7200, 7200]),
        ({"initialSeconds": 0}, [0, 0, 0, 0]),
        ({"factor": 100, "maxSeconds": 9000}, [60, 6000, 9000, 9000]),
    ],
)
def test_delays(retry, delays):
    assert [Retry(limit=1000, **retry).delay(number) for number in (1, 2, 3, 1000)] == delays


def test_a_dependent_starts_only_after_the_try_that_succeeds():
    job = in_backoff()
    dependent = Paper(DAILY, name="report", on=(job, {"onFailure": "Cancel"}))
    (queued,) = job.status.active
    assert (queued.state, queued.reason, queued.try_number, job.wake_at) == ("Queued", "RetryBackoff", 2, at("02:10"))
    assert queued.message == "try 1 of 3 failed with exit code 3, and the next is due at 2026-03-03T02:10:00Z"
    assert (job.outcome("02:00"), job.condition("Healthy").status, job.status.queued_count) == (Outcome.NONE, "True", 1)
    assert (job.settle("02:09:59"), job.settle("02:10")) == ([], ["02:00"])
    assert (job.variables("02:00")["RONDO_TRY"], job.job("02:00")["spec"]["backoffLimit"]) == ("2", 0)
    job.exit("02:00", 4)
    assert (job.settle("02:29:59"), job.settle("02:30"), dependent.settle("02:30")) == ([], ["02:00"], [])
    job.finish("02:00")
    assert dependent.settle() == ["02:00"]
    assert record(job) == [(1, "Failed", 3, True), (2, "Failed", 4, True), (3, "Succeeded", 0, False)]
    assert job.reasons() == ["TryFailed", "TryFailed", "InstanceSucceeded"]


def test_the_last_try_is_the_outcome():
    job = in_backoff(retry={"limit": 1})
    job.settle("02:01")
    job.exit("02:00", 5)
    assert (job.outcome("02:00"), job.condition("Healthy").reason, job.settle("23:00")) == (
        Outcome.FAILED,
        "Failed",
        [],
    )
    assert record(job) == [(1, "Failed", 3, True), (2, "Failed", 5, False)]


def test_the_delay_counts_from_the_failure_and_not_from_when_it_was_seen():
    job = Paper(DAILY, retry=TWICE)
    job.settle("02:00")
    job.exit("02:00", 1, settle=False)
    assert job.settle("02:10") == ["02:00"]


def test_a_templates_own_backoff_limit_stays():
    job = Paper(DAILY, retry=TWICE, jobTemplate={"spec": {**TEMPLATE["spec"], "backoffLimit": 4}})
    job.settle("02:00")
    assert job.job("02:00")["spec"]["backoffLimit"] == 4


@pytest.mark.parametrize(
    ("end", "outcome"),
    [
        (lambda job: job.remove("02:00"), Outcome.FAILED),
        (lambda job: job.exit("02:00", 1, "PodFailurePolicy"), Outcome.FAILED),
        (lambda job: (job.request("Cancel", "02:00"), job.remove("02:00")), Outcome.CANCELLED),
    ],
)
def test_what_is_not_retried(end, outcome):
    job = Paper(DAILY, retry=TWICE)
    job.settle("02:00")
    end(job)
    assert (job.settle("05:00"), job.outcome("02:00")) == ([], outcome)


def test_a_pod_that_never_starts_is_retried_once_it_has_gone():
    job = Paper(DAILY, retry={"limit": 1, "initialSeconds": 0})
    job.settle("02:00")
    job.add_pod("02:00", BAD_IMAGE)
    assert (job.settle("02:20"), job.stopped, job.outcome("02:00")) == ([], ["02:00"], Outcome.NONE)
    job.pods.clear()
    assert job.remove("02:00") == ["02:00"]
    assert [(run.reason, run.retried) for run in job.runs] == [("PendingTimeout", True)]


def test_backoff_holds_no_slot_and_a_due_retry_takes_its_turn():
    job = in_backoff("*/5 2 * * *", startingDeadlineSeconds=400)
    assert (job.settle("02:05"), job.settle("02:10")) == (["02:05"], [])
    assert (job.status.active[0].reason, [each.planned_time for each in job.status.unstarted]) == (
        "ConcurrencyLimit",
        [at("02:10")],
    )
    assert job.finish("02:05") == ["02:00"]


def test_a_retry_waits_for_suspension_and_for_an_upstream_that_is_rerun():
    upstream = Paper(DAILY, name="up")
    upstream.drain("02:00")
    job = in_backoff(on=upstream)
    job.edit(suspend=True)
    assert (job.settle("02:10"), job.status.active[0].reason) == ([], "Suspended")
    upstream.backfill("02:00", "02:01", reprocess="All")
    assert (job.edit(suspend=False), job.status.active[0].reason) == ([], "UpstreamUnfinished")
    upstream.drain()
    assert job.settle() == ["02:00"]


@pytest.mark.parametrize("policy", ["Forbid", "Replace"])
def test_a_retry_that_a_policy_drops_leaves_the_instance_failed(policy):
    job = in_backoff("*/10 2 * * *", concurrencyPolicy=policy)
    assert (job.settle("02:10"), job.outcome("02:00")) == (["02:10"], Outcome.FAILED)
    assert "exited with code 3 (Error); it is not tried again" in job.condition("Healthy").message
    assert record(job) == [(1, "Failed", 3, True), (1, "Failed", 3, False)]


def test_an_edit_of_retry_applies_to_the_one_that_waits():
    job = in_backoff()
    job.edit(retry={"limit": 2, "initialSeconds": 60})
    assert job.wake_at == at("02:01")
    assert (job.edit(retry=None), job.outcome("02:00")) == ([], Outcome.FAILED)


@pytest.mark.parametrize(("action", "outcome"), [("Cancel", Outcome.CANCELLED), ("MarkSucceeded", Outcome.SUCCEEDED)])
def test_a_request_ends_the_backoff(action, outcome):
    job = in_backoff()
    assert job.request(action, "02:00").accepted
    assert (job.settle("05:00"), job.outcome("02:00"), job.status.active) == ([], outcome, ())


def test_a_rerun_tries_at_once_and_a_wider_backfill_waits():
    job = in_backoff()
    assert job.backfill("03-02 00:00", "03:00", "wide", reprocess="Failed", order="NewestFirst") == ["03-02 02:00"]
    assert job.backfill("02:00", "02:01", reprocess="All") == ["02:00"]
    assert job.variables("02:00")["RONDO_TRY"] == "2"
    assert (job.drain(), job.drain("05:00"), job.outcome("02:00")) == ([], [], Outcome.SUCCEEDED)


@pytest.mark.parametrize("passes_saved", [0, 1])
def test_a_crash_does_not_stop_the_backfill_that_follows_the_last_try(passes_saved):
    job = in_backoff(retry={"limit": 1, "initialSeconds": 600})
    job.settle("02:10")
    assert job.backfill("02:00", "03-04 03:00", "wide", reprocess="All") == []
    job.exit("02:00", 3, settle=False)
    for _ in range(passes_saved):
        job.step()
    job.step(crash_before_status=True)
    job.settle()
    assert (job.started, job.stopped) == (["02:00"] * 3, [])
    assert [(each.trigger, each.state) for each in job.status.active] == [("backfill", "Running")]


def test_a_backfill_retries_with_its_parameters_and_goes_on_meanwhile():
    job = Paper(DAILY, retry=TWICE, parameters=[{"name": "MODE", "default": "delta"}])
    job.backfill("03-01 00:00", "00:00", parameters={"MODE": "full"})
    assert job.exit("03-01 02:00", 3) == ["03-02 02:00"]
    job.finish("03-02 02:00")
    (ledger,) = job.status.backfills
    assert (ledger.progress.finished, ledger.reason) == (1, "RetryBackoff")
    assert (job.settle("00:10"), job.variables("03-01 02:00")["MODE"]) == (["03-01 02:00"], "full")
    job.exit("03-01 02:00", 3)
    job.backfills.clear()
    assert (job.settle("01:00"), job.outcome("03-01 02:00")) == ([], Outcome.FAILED)


def test_a_manual_run_keeps_its_parameters_through_a_retry_and_ignores_suspension():
    job = Paper(None, retry={"limit": 1}, suspend=True, parameters=[{"name": "MODE", "default": "delta"}])
    job.run_now("1", parameters={"MODE": "full"})
    job.exit("00:00", 3)
    assert job.condition("Healthy").status == "True"
    assert (job.settle("00:01"), job.variables("00:00")["MODE"]) == (["00:00"], "full")
    job.exit("00:00", 3)
    job.settle("03-20 00:00")
    assert job.condition("Healthy").reason == "Failed"


def test_first_tries_wait_while_too_many_are_between_tries():
    job = Paper("* * * * *", created="00:00:01", retry={"limit": 1, "initialSeconds": 7200})
    job.settle("01:00")
    while job.status.running_count:
        job.exit(job.started[-1], 1)
    assert (len(job.started), job.status.unstarted[0].reason) == (MAX_RUNNING, "TooManyRetries")
    assert job.settle("03:00") == ["00:01"]


@pytest.mark.parametrize("seed", range(8))
def test_no_crash_loses_repeats_or_hurries_a_try(seed):
    rng = random.Random(seed)
    delay = rng.choice([0, 90])
    retry = {"limit": 2, "initialSeconds": delay, "factor": 1}
    job = Paper("0-2 0 * * *", retry=retry, maxConcurrent=2, failedJobsHistoryLimit=rng.choice([0, 9]))
    job.backfill("03-02 00:00", "03-02 00:02")
    while len(job.runs) < 15:
        assert job.now < at("03:00")
        job.now += rng.choice([0, 0, 30])
        job.step(crash_before_status=rng.random() < 0.4)
        for time in job.unfinished():
            if rng.random() < 0.3:
                job.exit(time, 1, settle=False)
    assert (job.settle("04:00"), job.stopped) == ([], [])
    assert sorted(job.started) == sorted(["00:00", "00:01", "00:02", "03-02 00:00", "03-02 00:01"] * 3)
    runs = {(run.planned_time, run.try_number): run for run in job.runs}
    assert all(run.started_at >= runs[t, n - 1].finished_at + delay for (t, n), run in runs.items() if n > 1)
