"""What a Pipeline's tasks need of a job: `after`, one instant for an edit, marks, ranges and renames."""

import pytest

from rondo.api.base import format_instant
from rondo.history.outcomes import Outcome
from tests.unit.kinds.scheduledjob.support import Paper, at

DAILY, HOURLY = "0 2 * * *", "0 * * * *"
CONTINUE = {"onFailure": "Continue", "onMissing": "Ignore"}


def epoch(schedule, period, after=None):
    return {"schedule": schedule, "timeZone": "UTC", "period": period, "after": after and format_instant(at(after))}


def task(name, after=None, schedule=DAILY, edge=None, **spec):
    on = after and (after, {"rule": "SameTime", **(edge or {})})
    return Paper(schedule, name=name, on=on, task={"pipeline": "sales", "name": name}, **spec)


@pytest.mark.parametrize(
    ("code", "edge", "outcome"),
    [
        (1, {}, Outcome.NONE),
        (99, {}, Outcome.NO_WORK),
        (1, CONTINUE, Outcome.SUCCEEDED),
        (99, CONTINUE, Outcome.SUCCEEDED),
    ],
)
def test_after_follows_a_skip_and_waits_through_a_failure(code, edge, outcome):
    first = task("extract", skipExitCode=99)
    second = task("load", first, edge=edge)
    assert (first.settle("02:00"), second.settle("02:00")) == (["02:00"], [])
    assert {"RONDO_PIPELINE": "sales", "RONDO_TASK": "extract"}.items() <= first.variables("02:00").items()
    first.exit("02:00", code)
    second.drain()
    assert second.outcome("02:00") == outcome


def test_a_rerun_follows_a_skip_too():
    first = task("extract", skipExitCode=99)
    second = task("load", first)
    first.backfill("03-01 00:00", "03-02 00:00")
    second.backfill("03-01 00:00", "03-02 00:00")
    first.exit("03-01 02:00", 99)
    assert (second.settle(), second.status.backfills[0].progress.skipped) == ([], 1)


def test_a_time_from_before_a_task_was_added_is_not_waited_for_unless_it_is_backfilled():
    added = task("check", schedule=HOURLY, created="01:30")
    added.backfill("01:00", "01:01")
    last = task("load", added, HOURLY, {"optionalBefore": format_instant(at("01:30"))})
    last.drain("02:00")
    assert (last.started, last.status.waiting_count) == (["00:00"], 2)


def test_an_edge_that_only_holds_before_an_instant():
    first = task("extract", schedule=HOURLY)
    last = task("load", first, HOURLY, {"onlyBefore": format_instant(at("00:30"))})
    assert last.drain("01:00") == ["01:00"]


def test_an_edit_holds_from_the_pipelines_instant_however_late_a_task_hears_of_it():
    first = task("extract")
    second = task("load", first)
    for job in (first, second):
        job.edit(suspend=True)  # stands in for the Pipeline's hold
    assert first.settle("03:00") == []
    schedules = [epoch(DAILY, "Day"), epoch("30 1 * * *", "Day", "01:00")]
    second.settle("03:00")
    assert second.edit(schedule="30 1 * * *", task={**second.spec["task"], "schedules": schedules}, suspend=False) == []
    assert first.edit(schedule="30 1 * * *", task={**first.spec["task"], "schedules": schedules}, suspend=False) == [
        "01:30"
    ]
    assert (first.drain(), second.drain()) == ([], ["01:30"])


def test_same_time_is_refused_outside_a_pipeline():
    job = Paper(DAILY, on=(Paper(DAILY, name="up"), {"rule": "SameTime"}))
    assert "SameTime is for the tasks of a Pipeline" in job.condition("Stalled").message


@pytest.mark.parametrize(("action", "healthy"), [("MarkSucceeded", "True"), ("MarkFailed", "False")])
def test_an_external_instance_waits_for_its_mark(action, healthy):
    upstream = Paper(DAILY, name="load")
    job = Paper(DAILY, on=upstream, external=True, jobTemplate={})
    job.settle("02:00")
    assert job.status.unstarted[0].reason == "UpstreamUnfinished"
    upstream.drain("02:00")
    job.run_now("1", plannedTime="2026-03-03T01:00:00Z")
    waiting = [(each.state, each.reason) for each in (*job.status.unstarted, *job.status.active)]
    assert waiting == [("Waiting", "AwaitingMark")] * 2
    assert (job.status.waiting_count, job.status.queued_count, job.condition("Healthy").status) == (2, 0, "True")
    assert job.request("MarkSucceeded", "01:00", manual=True).accepted
    assert job.request(action, "02:00").accepted
    assert (job.started, job.status.waiting_count, job.condition("Healthy").status) == ([], 0, healthy)
    assert [run.reason for run in job.runs] == ([] if healthy == "True" else ["MarkedFailed"])


@pytest.mark.parametrize(
    ("action", "outcomes", "count"),
    [("Cancel", "SFCCC", 3), ("MarkSucceeded", "SSSSS", 4), ("MarkFailed", "SFFFF", 3)],
)
def test_a_request_over_a_range_leaves_successes_alone(action, outcomes, count):
    job = Paper(HOURLY)
    job.drain("01:00", failing=["01:00"])
    job.settle("03:00")
    assert job.request(action, "00:00", to=at("05:00")).accepted
    assert "".join(job.outcome(f"0{hour}:00").name[0] for hour in range(6)) == outcomes + "N"
    assert (job.stopped, job.actions[0].count, job.actions[0].last) == (["02:00"], count, at("04:00"))


@pytest.mark.parametrize("to", ["00:00", "2028-01-01 00:00", "12-01 00:00"])
def test_a_range_that_is_empty_or_too_large_is_refused(to):
    assert not Paper("* * * * *").request("Cancel", "00:00", to=at(to)).accepted


def test_a_renamed_job_goes_on_where_the_old_one_stopped():
    old = Paper(HOURLY, name="old")
    old.drain("01:00", failing=["01:00"])
    old.settle("02:00")
    new = Paper(HOURLY, name="new", created="02:30", historyFrom="old")

    def obstacle():
        assert new.settle("04:00") == []
        assert (new.condition("Ready").reason, new.condition("Stalled")) == ("HistoryNotCopied", None)
        return new.condition("Ready").message

    assert "there is no ScheduledJob old" in obstacle()
    new.source = old
    assert "rondo suspend old" in obstacle()
    old.edit(suspend=True)
    assert "still runs an instance" in obstacle()
    old.finish("02:00")
    assert (new.drain(), new.outcome("01:00")) == (["03:00", "04:00"], Outcome.FAILED)
    new.source = None
    assert new.settle("05:00") == ["05:00"]


def test_a_rename_keeps_the_count_and_the_delay_of_a_retry():
    retry = {"limit": 2, "initialSeconds": 1800}
    old = Paper(DAILY, name="old", retry=retry)
    old.settle("02:00")
    old.exit("02:00", 1)
    old.edit(suspend=True)
    new = Paper(DAILY, name="new", created="02:10", historyFrom="old", retry=retry)
    new.source = old
    assert new.settle("02:29") == []
    assert new.settle("02:30") == ["02:00"]
    assert new.variables("02:00")["RONDO_TRY"] == "2"


def test_a_rename_waits_for_a_manual_run_that_is_between_two_tries():
    old = Paper(DAILY, name="old", retry={"limit": 1, "initialSeconds": 600}, suspend=True)
    old.settle("01:00")
    old.run_now("once")
    old.exit("01:00", 1)
    new = Paper(DAILY, name="new", created="01:05", historyFrom="old")
    new.source = old
    new.settle("01:05")
    assert "old has yet to start a manual run" in new.condition("Ready").message
    old.drain("01:10")
    assert new.settle("02:00") == ["02:00"]
