"""Backfills, and requests to cancel or mark an instance."""

import pytest

from rondo.api.names import REQUEST_ANNOTATION
from rondo.history.outcomes import Outcome
from rondo.kinds.backfill.decide import decide_backfill
from rondo.kinds.scheduledjob.reading import read_job
from tests.unit.kinds.scheduledjob.support import Paper, at

HOURLY = "0 * * * *"


def mixed(**spec):
    """00:00 lies before its lifetime, 01:00 succeeded, 02:00 failed, 03:00 was cancelled."""
    job = Paper(HOURLY, created="00:30", **spec)
    job.drain("02:30", failing=["02:00"])
    job.request("Cancel", "03:00")
    job.settle("03:30")
    job.started.clear()
    return job


def report(job, index=-1):
    return decide_backfill(job.backfills[index], read_job(job.body), job.now).status


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, ["00:00"]),
        ({"reprocess": "Failed"}, ["00:00", "02:00", "03:00"]),
        ({"reprocess": "All"}, ["00:00", "01:00", "02:00", "03:00"]),
        ({"reprocess": "All", "order": "NewestFirst"}, ["03:00", "02:00", "01:00", "00:00"]),
    ],
)
def test_what_a_backfill_runs(spec, expected):
    job = mixed()
    job.backfill("00:00", "04:00", **spec)
    job.drain()
    assert job.started == expected
    assert (report(job).phase, report(job).progress) == ("Complete", f"{len(expected)}/{len(expected)}")
    assert {job.outcome(time) for time in expected} == {Outcome.SUCCEEDED}


def test_a_failed_instance_fails_the_backfill_and_replaces_the_old_outcome():
    job = mixed()
    job.backfill("00:00", "02:00", reprocess="All")
    job.drain(failing=["01:00"])
    assert (report(job).phase, report(job).failed, job.outcome("01:00")) == ("Failed", 1, Outcome.FAILED)


def test_instances_count_as_unfinished_from_acceptance_until_deletion():
    job = mixed()
    assert job.backfill("00:00", "03:00", reprocess="All") == ["00:00"]
    assert job.outcome("01:00") == Outcome.NONE
    job.backfills.clear()
    job.settle()
    assert (job.outcome("00:00"), job.outcome("01:00")) == (Outcome.NONE, Outcome.SUCCEEDED)
    assert (job.finish("00:00"), job.outcome("00:00"), job.stopped) == ([], Outcome.SUCCEEDED, [])


def test_backfills_run_beside_live_work_and_each_other_whatever_the_policy():
    job = mixed(concurrencyPolicy="Replace", startingDeadlineSeconds=10_000)
    assert job.backfill("03-01 00:00", "03-02 00:00", maxConcurrent=2) == ["03-01 00:00", "03-01 01:00"]
    assert job.backfill("02:00", "02:01", name="other", reprocess="All") == ["02:00"]
    assert (job.settle("04:00"), job.stopped) == (["04:00"], [])


@pytest.mark.parametrize(("reprocess", "runs"), [("All", 2), ("Failed", 1)])
def test_two_backfills_never_run_one_instance_at_once(reprocess, runs):
    job = mixed()
    job.backfill("02:00", "02:01", reprocess=reprocess)
    assert job.backfill("02:00", "02:01", name="second", reprocess=reprocess) == []
    job.drain()
    assert (job.started, report(job, 0).phase, report(job, 1).phase) == (["02:00"] * runs, "Complete", "Complete")


def test_an_instance_still_to_come_runs_once_and_not_early():
    job = mixed()
    assert job.backfill("04:00", "05:00") == []
    assert "has not come yet" in report(job).message
    assert job.drain("04:30") == ["04:00"]


def test_a_backfill_waits_for_a_missing_upstream_instance():
    upstream = Paper(HOURLY, name="up", created="00:30")
    job = Paper(HOURLY, created="00:30", on=upstream)
    assert job.backfill("00:00", "00:01") == []
    assert "default/up at 2026-03-03T00:00:00Z" in report(job).message
    assert job.backfill("03-02 23:00", "03-02 23:01", name="forced", ignoreDependencies=True) == ["03-02 23:00"]
    upstream.backfill("00:00", "00:01")
    upstream.drain()
    assert job.settle() == ["00:00"]


def test_a_crash_before_any_record_repeats_no_instance():
    job = mixed()
    job.backfill("03-02 00:00", "03-02 05:00", suspend=True)
    job.backfills[0] = job.backfills[0].model_copy(
        update={"spec": job.backfills[0].spec.model_copy(update={"suspend": False})}
    )
    for _ in range(5):
        job.step(crash_before_status=True)
        job.job(job.started[-1])["status"]["conditions"] = [{"type": "Complete", "status": "True"}]
    job.settle()
    assert (job.started, report(job).progress) == ([f"03-02 0{hour}:00" for hour in range(5)], "5/5")


@pytest.mark.parametrize(
    ("job_spec", "start", "spec", "reason"),
    [
        ({"dependsOnPrevious": True}, "00:00", {"order": "NewestFirst"}, "InvalidOrder"),
        ({}, "1970-01-01 00:00", {}, "RangeTooLarge"),
    ],
)
def test_a_backfill_that_cannot_be_is_refused(job_spec, start, spec, reason):
    job = Paper(HOURLY, created="00:30", **job_spec)
    assert job.backfill(start, "00:30", **spec) == []
    assert (report(job).phase, report(job).conditions[0].reason) == ("Failed", reason)


@pytest.mark.parametrize(
    ("action", "time", "accepted", "outcome"),
    [
        ("MarkSucceeded", "02:00", True, Outcome.SUCCEEDED),
        ("MarkSucceeded", "00:00", True, Outcome.SUCCEEDED),
        ("Cancel", "04:00", True, Outcome.CANCELLED),
        ("Cancel", "01:00", False, Outcome.SUCCEEDED),
        ("Cancel", "00:00", False, Outcome.OUTSIDE),
        ("MarkSucceeded", "04:30", False, Outcome.NONE),
        ("MarkSucceeded", "2030-01-01 00:00", False, Outcome.NONE),
    ],
)
def test_requests(action, time, accepted, outcome):
    job = mixed()
    assert (job.request(action, time).accepted, job.outcome(time)) == (accepted, outcome)


@pytest.mark.parametrize(("action", "outcome"), [("Cancel", Outcome.CANCELLED), ("MarkSucceeded", Outcome.SUCCEEDED)])
def test_a_request_stops_a_running_job_and_its_verdict_stands(action, outcome):
    job = mixed()
    job.settle("04:00")
    job.request(action, "04:00")
    assert (job.settle("05:00"), job.stopped) == ([], ["04:00"])
    assert (job.remove("04:00"), job.outcome("04:00")) == (["05:00"], outcome)


def test_a_garbled_request_is_answered_once():
    job = mixed()
    job.metadata["annotations"][REQUEST_ANNOTATION] = "cancel please"
    job.settle()
    job.settle()
    assert (job.status.last_handled_request, job.reasons().count("RequestRefused")) == ("cancel please", 1)
    assert job.status.next_schedule_time == at("04:00")
