"""The status as a database: its size, what it forgets, and what happens when it cannot be read."""

import json
import random

import pytest

from rondo.api.limits import MAX_OPEN_BACKFILLS, MAX_RUNNING, MAX_STATUS_BYTES
from rondo.history.outcomes import Outcome, Outcomes
from rondo.scheduled.reading import Unreadable, read_job
from rondo.scheduled.record import Record
from tests.unit.scheduled.support import Paper, at, short
from tests.unit.scheduled.test_jobs import BAD_IMAGE

DAY = 86400
ENDINGS = [Outcome.SUCCEEDED, Outcome.FAILED, Outcome.CANCELLED, Outcome.SKIPPED, Outcome.MISSING]


def size(job):
    return len(json.dumps(job.stored, separators=(",", ":")))


def with_past(days, choices, **spec):
    """A per-minute job whose past is drawn at random."""
    rng, now = random.Random(1), at("00:00")
    job = Paper("* * * * *", created=short(now - days * DAY), **spec)
    past = {time: rng.choice(choices) for time in range(now - days * DAY, now + 1, 60)}
    job.stored["history"]["weeks"] = Outcomes().recording(past).weeks
    job.stored["active"], job.jobs, job.now = [], [], now
    return job, past


def stored(job, times):
    return list(Record.of(read_job(job.body)).stored(times))


def test_35_days_of_any_outcomes_are_kept_beside_all_the_detail_that_there_can_be():
    job, past = with_past(60, ENDINGS, name="n" * 63, maxConcurrent=MAX_RUNNING)
    job.settle("01:00")
    for index in range(MAX_OPEN_BACKFILLS):
        job.backfill(f"03-02 {index:02}:00", f"03-02 {index:02}:30", f"{index:b>63}", reprocess="All", maxConcurrent=9)
    wordy = json.loads(json.dumps(BAD_IMAGE).replace("not found", "x" * 5000))
    for instance in job.status.active:
        job.add_pod(short(instance.planned_time), wordy, settle=False)
    job.settle()
    assert job.status.running_count > 2 * MAX_RUNNING
    assert size(job) <= MAX_STATUS_BYTES
    recent = [time for time in past if time >= job.now - 35 * DAY]
    assert stored(job, recent) == [past[time] for time in recent]
    assert stored(job, [min(past)]) == [Outcome.UNKNOWN]


def test_forgetting_never_runs_an_instance_again_nor_loses_a_waiting_one():
    job, past = with_past(60, ENDINGS, suspend=True)
    waiting = min(past) + 600
    job.stored["history"]["weeks"] = Outcomes(job.stored["history"]["weeks"]).recording({waiting: Outcome.NONE}).weeks
    job.settle()
    assert (size(job) <= MAX_STATUS_BYTES, stored(job, [waiting + 60])) == (True, [Outcome.UNKNOWN])
    job.started.clear()
    job.edit(suspend=False)
    job.drain()
    assert job.started == [short(waiting)]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda status: status["history"].update(version=2, weeks=["anything"]), "StatusTooNew"),
        (lambda status: status.pop("history"), "StatusDamaged"),
        (lambda status: status["history"].pop("schedules"), "StatusDamaged"),
        (lambda status: status["history"]["schedules"][0].update(schedule="x"), "StatusDamaged"),
        (lambda status: status["history"]["weeks"].update({"2026-03-02": "AAAA"}), "StatusDamaged"),
        (lambda status: status["history"]["weeks"].update({"monday": ""}), "StatusDamaged"),
        (lambda status: status["recent"][0].update(state="Exploded"), "StatusDamaged"),
    ],
)
def test_a_status_that_cannot_be_read_is_never_taken_for_an_empty_one(damage, reason):
    job = Paper("0 2 * * *")
    job.drain("03:00")
    damage(job.stored)
    with pytest.raises(Unreadable) as raised:
        read_job(job.body)
    assert raised.value.finding.reason == reason
