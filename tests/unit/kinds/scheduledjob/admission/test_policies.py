import pytest

from rondo.api.conditions import Finding
from rondo.api.limits import MAX_QUEUED_MANUAL
from rondo.history.outcomes import Outcome
from tests.unit.kinds.scheduledjob.support import Paper, at, short

HOURLY = "0 * * * *"
CRONJOB_POLICIES = ["Allow", "Forbid", "Replace"]


def hourly(policy, **spec):
    return Paper(HOURLY, created="00:30", concurrencyPolicy=policy, **spec)


def test_queue_catches_up_in_order_after_twelve_hours():
    job = Paper("* * * * *", created="00:00:30")
    assert job.drain("12:00") == [short(at("00:01") + 60 * minute) for minute in range(720)]


@pytest.mark.parametrize("policy", CRONJOB_POLICIES)
@pytest.mark.parametrize("cause", ["outage", "suspension"])
def test_the_other_policies_run_only_the_newest_missed_time(policy, cause):
    job = Paper("* * * * *", created="00:00:30", concurrencyPolicy=policy, suspend=cause == "suspension")
    job.settle("12:00")
    job.edit(suspend=False)
    assert job.started == ["12:00"]
    assert job.outcome("00:01") == job.outcome("11:59") == Outcome.SKIPPED
    assert job.reasons() == ["InstanceSkipped"]


@pytest.mark.parametrize("policy", CRONJOB_POLICIES)
def test_a_crash_at_any_pass_of_a_catch_up_still_runs_only_the_newest(policy):
    job = hourly(policy)
    job.now = at("05:00")
    for _ in range(3):
        job.step(crash_before_status=True)
        job.step()
    job.drain()
    assert job.started == ["05:00"]


def test_a_year_of_suspension_is_worked_off_in_a_few_passes():
    job = Paper("* * * * *", concurrencyPolicy="Forbid", created="2025-03-03 00:00:30")
    assert job.settle("12:00") == ["12:00"]
    assert job.passes < 12


def test_queue_runs_max_concurrent_at_a_time():
    job = hourly("Queue", maxConcurrent=2)
    assert job.settle("04:00") == ["01:00", "02:00"]
    assert (job.status.queued_count, job.status.unstarted[0].reason) == (2, "ConcurrencyLimit")
    assert job.finish("02:00") == ["03:00"]


def test_allow_overlaps():
    job = hourly("Allow")
    assert job.settle("01:00") + job.settle("02:00") == ["01:00", "02:00"]


def test_forbid_keeps_the_newest_for_when_the_run_ends():
    job = hourly("Forbid")
    assert job.settle("01:00") + job.settle("02:00") + job.settle("03:00") == ["01:00"]
    assert job.finish("01:00") == ["03:00"]
    assert job.outcome("02:00") == Outcome.SKIPPED


def test_replace_records_then_stops_then_waits_for_the_pods():
    job = hourly("Replace")
    job.settle("01:00")
    pod = job.add_pod("01:00", {"phase": "Running"})
    assert job.settle("02:00") == []
    assert (job.outcome("01:00"), job.stopped) == (Outcome.CANCELLED, ["01:00"])
    assert job.remove("01:00") == []
    job.pods.remove(pod)
    assert job.settle() == ["02:00"]
    assert job.outcome("01:00") == Outcome.CANCELLED


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("Allow", ["02:00", "05:00", "15:00"]), ("Forbid", ["15:00"]), ("Replace", ["15:00"]), ("Queue", ["02:00"])],
)
def test_what_a_dependency_releases_at_once(policy, expected):
    daily = Paper("0 12 * * *", name="daily")
    job = Paper("0 2,5,15 * * *", concurrencyPolicy=policy, on=daily)
    assert job.settle("16:00") == []
    daily.drain("16:00")
    assert job.settle() == expected


@pytest.mark.parametrize(
    ("schedule", "refusal"),
    [("0 2,5,15 * * *", Finding("QuotaExceeded", "exceeded quota: jobs")), ("* * * * *", None)],
    ids=["while Jobs are refused", "while the backlog is only partly judged"],
)
def test_under_allow_an_instance_that_was_seen_waiting_is_never_superseded(schedule, refusal):
    daily = Paper("0 12 * * *", name="daily")
    job = Paper(schedule, created="01:59:30", concurrencyPolicy="Allow", on=daily)
    job.now = at("16:00")
    job.step(refusal=refusal)
    assert job.status.unstarted[0].state == "Waiting"
    daily.drain("16:00")
    assert job.settle()[0] == "02:00"


@pytest.mark.parametrize("policy", ["Queue", *CRONJOB_POLICIES])
def test_a_waiting_instance_neither_blocks_nor_is_displaced(policy):
    upstream = Paper(HOURLY, name="upstream", created="00:30")
    upstream.drain("02:00", failing=["01:00"])
    job = hourly(policy, on=upstream)
    assert job.drain("02:00") == ["02:00"]
    upstream.request("MarkSucceeded", "01:00")
    assert job.settle() == ["01:00"]


def test_run_now_acts_once_a_value_and_ignores_suspension_and_dependencies():
    job = Paper("0 2 * * *", suspend=True, dependsOn=[{"name": "absent"}])
    job.settle("00:10")
    assert job.run_now("a") == ["00:10"]
    job.finish("00:10")
    assert (job.settle("00:20"), job.status.last_handled_run_now) == ([], "a")
    assert job.run_now("b") == ["00:20"]


def test_a_manual_run_counts_for_no_dependent():
    job = Paper("0 2 * * *", suspend=True)
    job.settle("02:00")
    job.run_now("a")
    job.finish("02:00")
    assert job.outcome("02:00") == Outcome.NONE


@pytest.mark.parametrize(
    ("policy", "starts", "stops"),
    [("Queue", [], []), ("Forbid", [], []), ("Allow", ["01:10"], []), ("Replace", [], ["01:00"])],
)
def test_run_now_during_a_run_obeys_the_policy(policy, starts, stops):
    job = hourly(policy)
    job.settle("01:00")
    job.settle("01:10")
    assert (job.run_now("a"), job.stopped) == (starts, stops)
    job.remove("01:00") if stops else job.finish("01:00")
    assert job.started == ["01:00", "01:10"]


def test_a_run_now_beyond_the_limit_waits_unhandled():
    job = hourly("Queue")
    job.settle("01:00")
    for value in range(MAX_QUEUED_MANUAL + 1):
        job.now += 60
        job.run_now(str(value))
    assert job.status.last_handled_run_now == str(MAX_QUEUED_MANUAL - 1)
    assert len(job.drain()) == MAX_QUEUED_MANUAL + 1


def test_a_huge_run_now_value_acts_once():
    job = hourly("Allow")
    assert len(job.run_now("x" * 200_000) + job.settle()) == 1
    assert job.status.last_handled_run_now.startswith("sha256:")


def test_a_refused_create_is_explained_once_and_costs_nothing():
    job = hourly("Queue")
    job.now = at("01:00")
    for _ in range(3):
        job.step(refusal=Finding("QuotaExceeded", "exceeded quota: jobs"))
    assert (job.status.unstarted[0].reason, job.reasons()) == ("QuotaExceeded", ["QuotaExceeded"])
    assert job.settle() == ["01:00"]
