"""The record stays true through deletions, saved manifests, a full history and times at the ends of the calendar."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import REQUEST_ANNOTATION
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.reading import read_job
from tests.unit.kinds.scheduledjob.support import Paper, at
from tests.unit.kinds.scheduledjob.test_status import DAY, ENDINGS, stored, with_past

HOURLY = "0 * * * *"


def created_again(job, when, **spec):
    again = Paper(job.spec["schedule"], name=job.key.name, created=when, uid=f"after-{job.metadata['uid']}", **spec)
    again.jobs, again.pods = job.jobs, job.pods
    return again


def send(job, **request):
    job.metadata["annotations"][REQUEST_ANNOTATION] = json.dumps(request)
    job.settle()
    return job.status.requests[0]


@pytest.mark.parametrize("on_missing", ["Skip", "Ignore"])
@pytest.mark.parametrize("sees_it_absent", [False, True])
def test_the_past_of_an_upstream_that_is_created_again_is_unknown(on_missing, sees_it_absent):
    upstream = Paper(HOURLY, name="up", created="00:30")
    job = Paper(HOURLY, created="00:30", on=(upstream, {"onMissing": on_missing}), dueAfterSeconds=60)
    upstream.drain("01:10", failing=["01:00"])
    job.settle("01:10")
    if sees_it_absent:
        job.upstreams = []
        job.settle()
    for when in ("01:20", "01:30"):
        upstream = created_again(upstream, when)
        job.upstreams = [upstream]
        assert job.settle(when) == []
        assert (job.status.unstarted[0].reason, job.condition("Late").status) == ("UpstreamUnknown", "True")
    upstream.request("MarkSucceeded", "01:00")
    assert job.settle() == ["01:00"]


def test_times_before_any_life_of_an_upstream_are_still_missing():
    upstream = Paper(HOURLY, name="up", created="01:30")
    job = Paper(HOURLY, created="00:30", on=upstream, suspend=True)
    job.settle("02:30")
    job.upstreams = [created_again(upstream, "02:30")]
    job.edit(suspend=False)
    assert (job.outcome("01:00"), job.outcome("02:00")) == (Outcome.MISSING, Outcome.NONE)


def test_a_catch_up_is_announced_before_its_first_start():
    job = Paper(HOURLY, created="03:30")
    job.spec |= {"catchUp": True, "startAt": format_instant(at("01:00"))}
    for _ in ("an edit", "a creation"):
        job.events.clear()
        assert job.step().starts == []
        assert "3 past instances" in job.events[0].message
        assert (job.settle(), job.reasons().count("CatchingUp")) == (["01:00"], 1)
        job.stored, job.jobs = {}, []


def test_a_job_that_is_created_again_waits_for_the_old_pods():
    old = Paper(HOURLY, created="00:30")
    old.settle("01:00")
    pod = old.add_pod("01:00", {"phase": "Running"})
    job = created_again(old, "01:01")
    assert job.edit(catchUp=True, startAt=format_instant(at("01:00"))) == []
    job.jobs = []
    assert job.backfill("00:00", "00:01") + job.run_now("1") == []
    assert (job.status.unstarted[0].reason, job.wake_at) == ("PredecessorRunning", at("01:16"))
    job.settle("01:16")
    assert job.condition("Healthy").reason == "Blocked"
    pod["status"]["phase"] = "Failed"
    assert sorted(job.settle()) == ["00:00", "01:00"]


@pytest.mark.parametrize(("failing", "earlier"), [([], Outcome.SUCCEEDED), (["01:00"], Outcome.FAILED)])
def test_cancelling_a_rerun_that_has_not_started_keeps_the_earlier_outcome(failing, earlier):
    job = Paper(HOURLY, created="00:30")
    job.drain("01:30", failing=failing)
    job.backfill("01:00", "01:01", reprocess="All", suspend=True)
    answer = job.request("Cancel", "01:00")
    assert (answer.accepted, job.outcome("01:00"), job.status.backfills[0].pending) == (True, earlier, "")
    assert "keeps its earlier outcome" in answer.message


@pytest.mark.parametrize(("issued", "others"), [({}, 1), ({}, 30), ({"issuedAt": "2026-03-03T01:00:00Z"}, 120)])
def test_a_request_that_a_saved_manifest_brings_back_does_not_act_again(issued, others):
    job = Paper(HOURLY, created="00:30")
    job.settle("01:00")
    cancel = {"id": "saved", "action": "Cancel", "plannedTime": "2026-03-03T01:00:00Z", **issued}
    assert send(job, **cancel).accepted
    job.remove("01:00")
    job.settle("01:30")
    for _ in range(others):
        job.request("MarkSucceeded", "00:00")
    assert job.backfill("01:00", "01:01", reprocess="Failed") == ["01:00"]
    assert (send(job, **cancel).accepted, job.status.running_count) == (False, 1)


def test_a_request_in_the_manifest_of_a_new_job_is_left_over_from_the_old_one():
    job = Paper(HOURLY, created="00:30")
    job.stored = {}
    when = {"plannedTime": "2026-03-03T01:00:00Z", "issuedAt": "2026-03-03T00:29:00Z"}
    assert (send(job, id="saved", action="Cancel", **when).accepted, job.outcome("01:00")) == (False, Outcome.NONE)


def test_a_full_history_keeps_an_old_mark_and_what_never_ran_stays_so():
    job, past = with_past(60, ENDINGS, suspend=True)
    job.settle()
    forgotten, long_ago, never = min(past) + 600, at("2025-06-03 00:00"), at("2025-09-03 00:00")
    assert stored(job, [forgotten]) == [Outcome.UNKNOWN]
    for time in (forgotten, long_ago):
        assert job.request("MarkSucceeded", format_instant(time)[:16]).accepted
    job.edit(suspend=False, concurrencyPolicy="Forbid")
    job.drain("03-06 00:00")
    assert stored(job, [long_ago, never, forgotten]) == [Outcome.SUCCEEDED, Outcome.OUTSIDE, Outcome.SUCCEEDED]
    recent = [time for time in past if time >= job.now - 35 * DAY]
    assert stored(job, recent) == [past[time] for time in recent]


def test_when_old_marks_give_way_at_last_the_months_between_are_still_never_run():
    job, _ = with_past(60, ENDINGS, suspend=True)
    job.settle()
    marked = [at("2023-01-03 00:00") + week * 7 * DAY for week in range(110)]
    for time in marked:
        assert job.request("MarkSucceeded", format_instant(time)[:16]).accepted
        assert stored(job, [time]) == [Outcome.SUCCEEDED]
    assert stored(job, [marked[0], at("2025-09-03 00:00")]) == [Outcome.UNKNOWN, Outcome.OUTSIDE]


@pytest.mark.parametrize("time", [1798304280000, -1e18, 2**63, "0001-01-01T00:00:00Z", "9999-01-01T00:00:00Z"])
def test_a_request_for_a_time_out_of_range_is_refused(time):
    job = Paper(HOURLY, created="00:30")
    answer = send(job, id="x", action="Cancel", plannedTime=time)
    assert (answer.accepted, "plannedTime" in answer.message, job.settle("01:00")) == (False, True, ["01:00"])


@pytest.mark.parametrize("end", ["9999-12-31T00:00:00Z", "9999-12-31T23:59:59-12:00"])
def test_a_far_end_is_no_end(end):
    job = Paper(HOURLY, created="00:30", endAt=end)
    assert (job.settle("01:00"), job.condition("Ready").status) == (["01:00"], "True")


def test_a_dependency_on_a_continuous_job_says_so():
    job = Paper(HOURLY, dependsOn=[{"name": "stream"}])
    job.continuous = frozenset({job.key._replace(name="stream")})
    job.settle()
    assert "default/stream is a ContinuousJob" in job.condition("Ready").message


EDGES = [
    parse_instant(f"{day}T00:00:00Z") for day in ("1900-01-01", "1970-01-01", "2026-03-01", "8999-12-31", "9000-12-31")
]
TIMES = st.sampled_from(EDGES).map(format_instant)
SCHEDULES = st.sampled_from(["0 0 29 2 *", "0 0 1 1 *"])
SECONDS = st.sampled_from([1, 316_224_000])


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    schedules=st.tuples(SCHEDULES, SCHEDULES),
    spec=st.fixed_dictionaries(
        {"startAt": TIMES, "timeZone": st.sampled_from(["UTC", "Pacific/Kiritimati", "Etc/GMT+12"])},
        optional={
            "catchUp": st.booleans(),
            "endAt": st.just("9999-12-31T23:59:59Z"),
            "dueAfterSeconds": SECONDS,
            "startingDeadlineSeconds": SECONDS | st.just(2**63 - 1),
        },
    ),
    rule=st.sampled_from([{"rule": "Nearest"}, {"rule": "Window", "window": {"unit": "Month", "offset": -30}}]),
    request=st.fixed_dictionaries(
        {
            "id": st.text(max_size=70),
            "action": st.sampled_from(["Cancel", "MarkSucceeded"]),
            "plannedTime": TIMES | st.integers() | st.floats(),
        }
    ),
    run_now=st.text(),
)
def test_every_status_that_is_written_can_be_read_back(schedules, spec, rule, request, run_now):
    upstream = Paper(schedules[0], name="up")
    job = Paper(schedules[1], on=(upstream, rule | {"onMissing": "Wait"}), **spec)
    send(job, **request)
    job.run_now(run_now)
    job.backfill("1900-01-01 00:00", "1905-01-01 00:00")
    status = job.decide().status
    assert read_job(job.body | {"status": json.loads(status.model_dump_json(by_alias=True))}).status == status
