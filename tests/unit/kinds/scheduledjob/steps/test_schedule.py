"""Lifetimes, edits, suspension, deadlines and lateness of a job that depends on nothing."""

import pytest

from rondo.api.limits import MAX_SCHEDULE_EDITS
from rondo.history.outcomes import Outcome
from tests.unit.kinds.scheduledjob.support import Paper, at

HOURLY = "0 * * * *"


def test_an_instance_starts_at_its_time_and_not_before():
    job = Paper("0 2 * * *")
    assert job.wake_at == at("02:00") == job.status.next_schedule_time
    assert job.settle("01:59:59") == []
    assert job.settle("02:00") == ["02:00"]
    assert job.settle("02:00:01") == []


def test_an_ordinary_instance_costs_two_status_writes_and_one_event():
    job = Paper("0 2 * * *")
    writes = job.writes
    job.settle("02:00")
    job.add_pod("02:00", {"phase": "Pending"})["status"] = {"phase": "Running"}
    job.settle("02:01")
    job.finish("02:00")
    job.settle("23:00")
    assert (job.writes - writes, job.reasons()) == (2, ["InstanceSucceeded"])


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, ["03:00", "04:00", "05:00"]),
        ({"startAt": at("01:00")}, ["03:00", "04:00", "05:00"]),
        ({"startAt": at("01:00"), "catchUp": True}, ["01:00", "02:00", "03:00", "04:00", "05:00"]),
        ({"startAt": at("04:00")}, ["04:00", "05:00"]),
        ({"endAt": at("05:00")}, ["03:00", "04:00"]),
    ],
)
def test_the_lifetime(spec, expected):
    job = Paper(HOURLY, created="02:30", **spec)
    job.drain("05:30")
    assert job.started == expected


def test_moving_the_start_back_runs_only_what_has_not_run():
    job = Paper(HOURLY, created="02:30")
    job.drain("04:30")
    job.edit(startAt=at("01:00"), catchUp=True)
    job.drain()
    assert job.started == ["03:00", "04:00", "01:00", "02:00"]


def test_a_restored_job_goes_on_from_its_first_creation():
    job = Paper(HOURLY, created="00:30")
    job.drain("01:30")
    job.metadata |= {"uid": "restored", "creationTimestamp": "2026-03-03T03:30:00Z"}
    assert job.drain("03:30") == ["02:00", "03:00"]


def test_a_fridays_change_to_wednesdays_and_sundays_runs_nothing_until_sunday():
    job = Paper("0 9 * * MON", created="03-02 10:00")
    job.settle("03-06 12:00")
    assert job.edit(schedule="0 9 * * WED,SUN") == []
    assert job.wake_at == at("03-08 09:00")
    assert job.settle("03-08 09:00") == ["03-08 09:00"]


def test_an_edit_keeps_what_was_planned_before_it():
    job = Paper(HOURLY, created="00:30", suspend=True)
    job.settle("02:30")
    job.edit(schedule="45 * * * *", suspend=False)
    job.drain("03:00")
    assert job.started == ["01:00", "02:00", "02:45"]


def test_an_edit_that_gives_a_date_two_runs_warns():
    job = Paper("0 2 * * *")
    job.drain("03:00")
    job.edit(schedule="0 4 * * *")
    assert (job.events[-1].reason, job.events[-1].warning) == ("ScheduleChanged", True)


def test_endless_edits_lose_no_unfinished_instance():
    job = Paper("0 1 * * *", suspend=True)
    for edit in range(MAX_SCHEDULE_EDITS + 1):
        job.now = at("02:00") + edit
        job.edit(schedule=f"{edit} 20 * * *")
    assert job.condition("Ready").reason == "TooManyEdits"
    assert job.edit(suspend=False) == ["01:00"]
    job.finish("01:00")
    assert job.condition("Ready").status == "True"
    assert job.status.next_schedule_time == at(f"20:{MAX_SCHEDULE_EDITS}")


@pytest.mark.parametrize(
    ("spec", "reason", "field"),
    [
        ({"schedule": "61 * * * *"}, "InvalidSchedule", "spec.schedule"),
        ({"schedule": "0 0 31 2 *"}, "NeverFires", "spec.schedule"),
        ({"timeZone": "Mars/Olympus"}, "InvalidTimeZone", "spec.timeZone"),
        ({"schedule": "* * * * *", "startAt": 0, "catchUp": True}, "CatchUpTooLong", "spec.startAt"),
        ({"jobTemplate": {"spec": {"template": []}}}, "InvalidTemplate", "spec.jobTemplate.spec.template"),
    ],
)
def test_a_mistake_stalls_the_job_with_one_event(spec, reason, field):
    job = Paper(**{"schedule": HOURLY} | spec)
    assert job.settle("02:30") == []
    assert (job.condition("Stalled").reason, job.condition("Ready").status) == (reason, "False")
    assert job.condition("Stalled").message.startswith(field)
    assert job.reasons() == [reason]


def test_mending_a_schedule_that_was_never_valid_fires_nothing():
    job = Paper("61 * * * *")
    job.settle("05:30")
    assert job.edit(schedule=HOURLY) == []
    assert job.condition("Stalled") is None
    assert job.settle("06:00") == ["06:00"]


def test_a_typo_loses_neither_an_outcome_nor_an_instance():
    job = Paper(HOURLY, created="00:30")
    job.settle("01:00")
    job.edit(schedule="oops")
    job.now = at("02:30")
    assert job.finish("01:00") == []
    assert job.edit(schedule=HOURLY) == ["02:00"]
    assert job.outcome("01:00") == Outcome.SUCCEEDED


def test_the_starting_deadline_counts_time_in_the_queue():
    job = Paper(HOURLY, created="00:30", startingDeadlineSeconds=600)
    job.settle("01:00")
    job.settle("02:00")
    assert job.wake_at == at("02:10:01")
    job.settle("02:10:01")
    assert (job.outcome("02:00"), job.status.recent[0].reason) == (Outcome.SKIPPED, "DeadlineExceeded")
    assert job.finish("01:00") == []


def test_lateness_raises_a_condition_and_one_event_and_stops_nothing():
    job = Paper("0 2 * * *", dueAfterSeconds=600)
    job.settle("02:00")
    assert (job.condition("Late").status, job.wake_at) == ("False", at("02:10"))
    job.settle("02:10")
    job.settle("02:20")
    assert (job.condition("Late").status, job.status.late_count, job.stopped) == ("True", 1, [])
    job.finish("02:00")
    assert (job.condition("Late").status, job.reasons()) == ("False", ["InstanceLate", "InstanceSucceeded"])
