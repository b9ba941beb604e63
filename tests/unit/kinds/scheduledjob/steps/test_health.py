"""When a ScheduledJob is Healthy=False, and that it stops being so once it is mended."""

import pytest

from rondo.api.base import format_instant
from rondo.api.conditions import Finding
from tests.unit.kinds.scheduledjob.support import Paper, at, short

HOURLY, DAILY = "0 * * * *", "0 2 * * *"


def trouble(job):
    healthy = job.condition("Healthy")
    return healthy.reason if healthy.status == "False" else None


def follow_timers(job, until):
    """Only the wake-ups that the job asks for. Returns when its trouble changed."""
    was = trouble(job)
    while job.wake_at is not None and job.wake_at <= at(until) and trouble(job) == was:
        job.drain(short(int(job.wake_at)))
    return short(int(job.now))


def test_an_older_run_that_ends_later_hides_no_failure():
    job = Paper(HOURLY, created="00:30", maxConcurrent=2)
    job.settle("02:00")
    job.finish("02:00", ok=False)
    job.finish("01:00")
    assert (job.status.last_result, job.status.newest_result, trouble(job)) == ("Succeeded", "Failed", "Failed")
    assert job.condition("Healthy").message.endswith("Run: rondo why sj/job 2026-03-03T02:00:00Z -n default")


def test_a_mark_made_ahead_ends_an_old_failure_at_its_time_though_the_lifetime_is_over():
    job = Paper("0 2 * * 2,6")
    job.drain("02:00", failing=["02:00"])
    job.request("MarkSucceeded", "03-07 02:00")
    job.edit(endAt=format_instant(at("03-05 00:00")))
    assert (follow_timers(job, "03-20 00:00"), trouble(job)) == ("03-07 02:00", None)


def test_a_repaired_old_run_is_not_the_newest():
    job = Paper(HOURLY, created="00:30")
    job.drain("02:00", failing=["01:00", "02:00"])
    job.request("MarkSucceeded", "01:00")
    assert (job.status.newest_result, job.status.newest_result_time) == ("Failed", at("02:00"))


@pytest.mark.parametrize(
    "mend",
    [
        pytest.param(lambda job: job.request("MarkSucceeded", "01:00"), id="mark"),
        pytest.param(lambda job: job.backfill("01:00", "01:01", reprocess="Failed"), id="rerun"),
    ],
)
@pytest.mark.parametrize("until", ["01:00", "20:00"])
def test_a_failure_is_trouble_until_it_is_rerun_or_marked(mend, until):
    job = Paper(HOURLY, created="00:30")
    job.drain(until, failing=["01:00"])
    assert trouble(job) == "Failed"
    mend(job)
    assert trouble(job) is None
    job.drain()
    assert trouble(job) is None


def test_a_rerun_that_fails_or_is_withdrawn_brings_the_trouble_back():
    job = Paper(HOURLY, created="00:30")
    job.drain("02:00", failing=["01:00"])
    job.backfill("01:00", "01:01", reprocess="Failed", suspend=True)
    job.backfills.clear()
    job.settle()
    assert trouble(job) == "Failed"
    job.backfill("01:00", "01:01", name="again", reprocess="Failed")
    job.drain(failing=["01:00"])
    assert trouble(job) == "Failed"


def test_an_older_failure_is_trouble_for_24_hours_and_the_newest_for_good():
    job = Paper("0 1,2 3 3 *", created="00:30")
    job.drain("02:00", failing=["01:00"])
    assert (follow_timers(job, "03-09 00:00"), trouble(job)) == ("03-04 02:00", None)
    job = Paper("0 1,2 3 3 *", created="00:30")
    job.drain("02:00", failing=["02:00"])
    job.settle("09-01 00:00")
    assert trouble(job) == "Failed"


def test_of_more_failures_than_status_spells_out_the_last_one_left_still_shows():
    times = [short(at("00:00") + 1800 * index) for index in range(1, 41)]
    job = Paper("*/30 * * * *", created="00:10")
    job.drain("20:30", failing=times)
    for time in reversed(times):
        assert (trouble(job), job.status.unrepaired.planned_time) == ("Failed", at(time))
        job.request("MarkSucceeded", time)
    assert (trouble(job), job.status.history.recent_failures) == (None, None)


def test_a_cancel_ahead_of_time_and_a_manual_success_hide_no_failure():
    job = Paper("0 2 * * 2")
    job.drain("02:00", failing=["02:00"])
    job.request("Cancel", "03-10 02:00")
    job.settle("03-06 00:00")
    job.run_now("1")
    job.drain()
    assert trouble(job) == "Failed"


@pytest.mark.parametrize(
    "mend",
    [
        pytest.param(lambda job: job.request("MarkSucceeded", "00:30", manual=True), id="mark"),
        pytest.param(lambda job: (job.run_now("2"), job.drain()), id="run again"),
        pytest.param(lambda job: follow_timers(job, "03-04 15:00"), id="a day later"),
    ],
)
def test_a_failed_manual_run_is_trouble_whatever_succeeds_on_schedule(mend):
    job = Paper(HOURLY, created="00:30")
    job.run_now("1")
    job.drain("15:00", failing=["00:30"])
    assert trouble(job) == "Failed"
    mend(job)
    assert trouble(job) is None


@pytest.mark.parametrize(("reason", "patience"), [("CreateRefused", 60), ("QuotaExceeded", 900)])
def test_refused_jobs_are_trouble_after_a_while(reason, patience):
    job, refusal = Paper(DAILY), Finding(reason, "no, thank you")
    job.now = at("02:00")
    assert job.step(refusal=refusal).wake_at == at("02:00") + patience
    job.now += patience - 1
    job.step(refusal=refusal)
    assert trouble(job) is None
    job.now += 1
    job.step(refusal=refusal)
    assert (trouble(job), "no, thank you" in job.condition("Healthy").message) == ("Refused", True)
    assert (job.settle(), trouble(job)) == (["02:00"], None)


def test_a_failure_blocks_its_dependents_at_every_level_until_it_is_mended():
    first = Paper(DAILY, name="first")
    second = Paper(DAILY, name="second", on=first)
    third = Paper(DAILY, name="third", on=second)
    for job in (first, second, third):
        job.settle("02:00")
    assert [trouble(job) for job in (first, second, third)] == [None] * 3
    first.finish("02:00", ok=False)
    second.settle(), third.settle()
    assert [trouble(job) for job in (first, second, third)] == ["Failed", "Blocked", "Blocked"]
    first.request("MarkSucceeded", "02:00")
    second.settle(), third.settle()
    assert [trouble(job) for job in (first, second, third)] == [None] * 3


def test_a_blocked_instance_shows_behind_more_that_only_wait():
    upstream = Paper(HOURLY, name="up", created="00:30", maxConcurrent=20)
    job = Paper(HOURLY, created="00:30", on=upstream)
    upstream.settle("09:00")
    upstream.finish("09:00", ok=False)
    job.settle("09:00")
    assert (trouble(job), job.status.blocked.planned_time) == ("Blocked", at("09:00"))


@pytest.mark.parametrize(
    "mistake",
    [
        {"schedule": "0 25 * * *"},
        {"timeZone": "Berlin"},
        {"catchUp": True, "startAt": "1990-01-01T00:00:00Z"},
        {"dependsOn": [{"name": "up", "rule": "Window", "window": {"unit": "Day", "timeZone": "Nowhere"}}]},
    ],
)
def test_a_stalled_job_still_counts_its_instances_and_reports_them_late(mistake):
    upstream = Paper(HOURLY, name="up", created="00:30")
    job = Paper(HOURLY, created="00:30", on=upstream, dueAfterSeconds=600)
    job.settle("01:20")
    assert trouble(job) == "Late"
    before = {name: job.spec.get(name) for name in mistake}
    job.edit(**mistake)
    follow_timers(job, "03:20")
    status = job.status
    assert (trouble(job), status.observed_generation, status.next_schedule_time) == ("NotReady", 2, None)
    assert (status.waiting_count, status.late_count, job.condition("Late").status) == (3, 3, "True")
    upstream.drain("03:20")
    assert job.settle() == []
    job.edit(**before)
    job.drain()
    assert (job.started, trouble(job)) == (["01:00", "02:00", "03:00"], None)


def test_a_job_that_was_never_valid_is_not_healthy():
    job = Paper("0 25 * * *")
    assert (trouble(job), job.status.observed_generation) == ("NotReady", 1)
    assert format_instant(job.condition("Healthy").last_transition_time) == "2026-03-03T00:00:00Z"
