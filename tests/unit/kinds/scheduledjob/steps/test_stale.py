"""Which instances are stale, and what follows from it."""

import json
import random

import pytest

from rondo.api.limits import MAX_STATUS_BYTES
from rondo.history.outcomes import Outcome, Staleness
from rondo.history.revisions import Revision, RevisionKind, appended, unread
from rondo.kinds.scheduledjob.history import outcomes_of
from tests.unit.kinds.scheduledjob.support import Paper, at, short

HOURLY = "0 * * * *"


def stale(job, *levels):
    return [short(time) for time in outcomes_of(job.status.history).stale_times(*levels)]


def health(job):
    return job.condition("Healthy").reason


def drain(*jobs, time=None):
    return [job.drain(time) for job in jobs]


def rerun(job, start, end=None, ok=True, finish=True):
    job.backfill(start, end or f"{start}:01", name=f"again-{job.writes}", reprocess="All")
    if finish:
        job.drain(failing=() if ok else [start])
        job.backfills.clear()
        job.settle()


def chain(*fields, until="03:00"):
    jobs = [Paper(HOURLY, name="j0", created="00:30")]
    for each in fields:
        jobs.append(Paper(HOURLY, name=f"j{len(jobs)}", created="00:30", on=(jobs[-1], each)))
    drain(*jobs, time=until)
    return jobs


@pytest.mark.parametrize(
    ("schedule", "fields", "time", "expected"),
    [
        (HOURLY, {}, "02:00", ["02:00"]),
        ("0 */3 * * *", {}, "02:00", ["03:00"]),
        ("0 */3 * * *", {"require": "Any"}, "02:00", ["03:00"]),
        ("0 */3 * * *", {"require": "Last"}, "02:00", []),
        ("0 */3 * * *", {"require": "Last"}, "03:00", ["03:00"]),
        ("*/30 * * * *", {"rule": "Nearest"}, "02:00", ["02:00", "02:30"]),
        (HOURLY, {"rule": "Window", "window": {"unit": "Hour", "offset": -1, "count": 2}}, "02:00", ["03:00", "04:00"]),
        (HOURLY, {"rule": "Window", "window": {"unit": "Hour", "timeZone": "Asia/Kolkata"}}, "02:00", ["02:00"]),
    ],
)
def test_exactly_the_readers_of_a_rerun_are_stale(schedule, fields, time, expected):
    source = Paper(HOURLY, name="source", created="03-02 20:30")
    reader = Paper(schedule, created="00:10", on=(source, fields))
    drain(source, reader, time="06:00")
    assert (source.status.history.revisions, reader.status.stale) == (None, None)
    rerun(source, time)
    assert reader.settle() == []
    assert stale(reader) == expected
    assert health(reader) == ("Stale" if expected else "Healthy")


def test_one_that_was_running_is_stale_and_one_that_started_afterwards_is_not():
    source, reader = chain({}, until="00:45")
    source.drain("02:00")
    assert reader.settle("02:00") == ["01:00"]
    rerun(source, "01:00", "03:00")
    assert reader.drain() == ["02:00"]
    assert stale(reader) == ["01:00"]


def test_a_crash_after_a_start_does_not_make_it_stale():
    source, reader = chain({}, until="00:45")
    source.drain("01:00")
    rerun(source, "01:00")
    reader.now = source.now
    while not reader.decide().starts:
        reader.step()
    reader.step(crash_before_status=True)
    reader.drain()
    assert (reader.outcome("01:00"), stale(reader)) == (Outcome.SUCCEEDED, [])


def test_a_failed_rerun_leaves_nothing_stale_but_the_mark_that_repairs_it_does():
    source, reader = chain({})
    rerun(source, "02:00", ok=False)
    reader.settle()
    assert stale(reader) == []
    source.request("MarkSucceeded", "02:00")
    reader.settle()
    assert stale(reader) == ["02:00"]


@pytest.mark.parametrize(
    ("fault", "cure"),
    [({"calendar": {"name": "gone"}}, {"calendar": None}), ({"timeZone": "Mars/Olympus"}, {"timeZone": None})],
)
@pytest.mark.parametrize(("order", "expected"), [((0, 1), []), ((1, 0), ["02:00"])])
def test_marks_keep_their_order_while_the_upstream_has_a_fault(fault, cure, order, expected):
    source, reader = jobs = chain({})
    source.request("MarkFailed", "02:00")
    source.edit(**fault)
    reader.settle()
    assert reader.condition("Ready").reason in ("UpstreamUnplanned", "UpstreamInvalid")
    for index in order:
        assert jobs[index].request("MarkSucceeded", "02:00", force=True).accepted
        reader.settle()
    source.edit(**cure)
    reader.settle()
    assert stale(reader) == expected


def test_it_is_passed_on_and_lasts_until_each_runs_again_or_is_accepted():
    source, first, second, third = chain({}, {}, {})
    rerun(source, "02:00")
    drain(first, second, third)
    assert [*map(stale, (first, second, third))] == [["02:00"]] * 3
    rerun(second, "02:00")
    third.request("MarkSucceeded", "02:00")
    assert [*map(stale, (first, second, third))] == [["02:00"], ["02:00"], []]
    first.request("MarkSucceeded", "01:00", to=at("04:00"))
    rerun(second, "02:00")
    third.settle()
    assert [*map(stale, (first, second, third))] == [[], [], ["02:00"]]


def test_it_is_trouble_for_a_day_unless_a_repair_covers_it():
    source, reader = chain({})
    reader.backfill("02:00", "02:01", reprocess="All", suspend=True)
    rerun(source, "02:00")
    reader.settle()
    assert (stale(reader), health(reader)) == (["02:00"], "Healthy")
    reader.backfills.clear()
    reader.settle()
    span = "--from 2026-03-03T02:00:00Z --to 2026-03-03T02:01:00Z"
    assert f"rondo backfill sj/j1 {span} --reprocess Stale --downstream" in reader.condition("Healthy").message
    drain(source, reader, time="03-04 02:59")
    assert health(reader) == "Stale"
    drain(source, reader, time="03-04 03:00")
    assert (stale(reader), health(reader)) == (["02:00"], "Healthy")


def test_a_backfill_of_the_stale_ones_runs_no_other_and_waits_for_stale_upstreams():
    source, first, second = chain({}, {})
    rerun(source, "01:00")
    rerun(source, "03:00")
    drain(first, second)
    assert second.backfill("00:00", "04:00", reprocess="Stale") == []
    assert second.status.backfills[0].reason == "UpstreamStale"
    first.backfill("00:00", "04:00", reprocess="Stale")
    drain(first, second)
    assert (first.started[3:], second.started[3:]) == (["01:00", "03:00"],) * 2
    assert (first.status.stale, second.status.stale) == (None, None)


def test_ignore_does_nothing_there_or_further_down():
    source, first, second = chain({"onRerun": "Ignore"}, {"onRerun": "Rerun"})
    rerun(source, "02:00")
    assert drain(first, second) == [[], []]
    assert [(stale(each, Staleness.IGNORE), health(each)) for each in (first, second)] == [(["02:00"], "Healthy")] * 2
    assert first.backfill("00:00", "04:00", reprocess="Stale") == []


def test_rerun_obeys_suspend_keeps_the_values_and_is_reported_once_it_is_cancelled():
    source = Paper(HOURLY, name="source", created="00:30")
    reader = Paper(
        HOURLY, created="00:30", on=(source, {"onRerun": "Rerun"}), parameters=[{"name": "M", "default": "a"}]
    )
    drain(source, reader, time="02:00")
    reader.backfill("01:00", "01:01", reprocess="All", parameters={"M": "b"})
    reader.drain()
    reader.edit(suspend=True)
    rerun(source, "01:00", "03:00")
    assert (reader.settle(), health(reader)) == ([], "Healthy")
    assert reader.edit(suspend=False) == ["01:00"]
    assert reader.variables("01:00")["M"] == "b"
    reader.request("Cancel", "02:00")
    assert (reader.drain(), stale(reader), health(reader)) == ([], ["02:00"], "Stale")


def test_depends_on_previous_passes_it_on_to_all_that_follow():
    job = Paper(HOURLY, created="00:30", dependsOnPrevious=True)
    job.drain("04:00")
    rerun(job, "02:00")
    job.drain("05:00")
    assert stale(job) == ["03:00", "04:00", "05:00"]
    job.backfill("00:00", "06:00", reprocess="Stale")
    job.drain()
    assert (job.started[-3:], stale(job)) == (["03:00", "04:00", "05:00"], [])


def test_require_any_does_not_start_during_a_repair():
    source = Paper(HOURLY, name="source", created="00:30")
    reader = Paper("0 */3 * * *", created="00:30", on=(source, {"require": "Any"}))
    source.drain("03:00")
    rerun(source, "02:00", finish=False)
    assert reader.settle("03:00") == []
    source.drain()
    assert (reader.drain(), stale(reader)) == (["03:00"], [])


def test_a_new_dependency_starts_from_now_and_a_stranger_learns_nothing():
    source, _ = chain({})
    late, stranger = Paper(HOURLY, created="00:30"), Paper(HOURLY, namespace="other", created="00:30")
    rerun(source, "02:00")
    for job in (late, stranger):
        job.drain("03:00")
        job.upstreams = [source]
        job.edit(dependsOn=[{"name": "j0", "namespace": "default"}])
    rerun(source, "01:00")
    drain(late, stranger)
    assert (stale(late), stale(stranger), stranger.status.history.revisions_read) == (["01:00"], [], None)


def test_a_month_of_a_job_that_runs_every_minute_fits():
    month = {"created": "02-01 00:00", "external": True, "jobTemplate": {}}
    source = Paper("* * * * *", name="source", **month)
    reader = Paper("* * * * *", created="02-01 00:00", suspend=True, on=source)
    for job, action in ((source, "MarkFailed"), (reader, "MarkSucceeded"), (source, "MarkSucceeded")):
        job.now = at("00:00")
        job.request(action, "02-01 00:00", to=at("00:00"))
    reader.settle()
    assert reader.status.stale.count == 30 * 1440
    assert max(len(json.dumps(each.stored)) for each in (source, reader)) < MAX_STATUS_BYTES / 4


@pytest.mark.parametrize("seed", range(3))
def test_the_log_stays_small_and_loses_no_entry(seed):
    chance, log, entries = random.Random(seed), None, []
    for _ in range(20):
        news = [
            Revision(chance.randrange(10**6) * 60, chance.choice([*RevisionKind]))
            for _ in range(chance.choice([1, 400]))
        ]
        log, entries = appended(log, news, room=0), entries + news
        assert len(log.model_dump_json()) < 2500
        kept, dropped = unread(log, read := chance.randrange(len(entries)))
        assert kept == entries[len(entries) - len(kept) :]
        assert len(kept) <= len(entries) - read
        assert all(any(one.first <= each.planned <= one.last for one in dropped) for each in entries[read : -len(kept)])


def test_a_rerun_that_a_failure_blocks_is_reported_and_follows_the_repair():
    source = Paper(HOURLY, name="source", created="00:30")
    reader = Paper("0 */3 * * *", created="00:30", on=(source, {"onRerun": "Rerun"}))
    drain(source, reader, time="03:00")
    rerun(source, "01:00", "03:00", ok=False)
    assert (reader.drain(), reader.outcome("03:00"), health(reader)) == ([], Outcome.SUCCEEDED, "Stale")
    rerun(source, "01:00")
    assert (reader.drain(), stale(reader)) == (["03:00"], [])


def test_a_rerun_that_outlives_its_backfill_counts():
    source, reader = chain({})
    rerun(source, "02:00", finish=False)
    source.backfills.clear()
    drain(source, reader)
    assert stale(reader) == ["02:00"]
