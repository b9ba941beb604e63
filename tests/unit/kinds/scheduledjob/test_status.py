"""The status as a database: its size, what it forgets, and what happens when it cannot be read."""

import json
import random

import pytest

from rondo.api.limits import MAX_OPEN_BACKFILLS, MAX_RUNNING, MAX_STATUS_BYTES
from rondo.history.outcomes import Outcome, Outcomes
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.reading import Unreadable, read_job
from tests.unit.kinds.scheduledjob.support import Paper, at, short
from tests.unit.workloads.instances.test_jobs import BAD_IMAGE

DAY = 86400
ENDINGS = [Outcome.SUCCEEDED, Outcome.FAILED, Outcome.CANCELLED, Outcome.SKIPPED, Outcome.MISSING, Outcome.NO_WORK]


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
    return list(History.of(read_job(job.body)).stored(times))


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
        (lambda status: status["history"].update(version=99, weeks=["anything"]), "StatusTooNew"),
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


def noise(rng, length):
    return rng.randbytes(length).hex()[:length]


def test_outcomes_and_the_record_share_the_status_while_instances_end():
    """The worst case of both: 35 days of random outcomes, and runs with 20 long values that do not compress."""
    rng, names = random.Random(2), [f"{index:P>63}" for index in range(20)]
    job, past = with_past(60, ENDINGS, parameters=[{"name": name, "default": ""} for name in names], suspend=True)
    for index in range(101):
        job.now += 1
        values = {name: noise(rng, 256) for name in names}
        job.run_now(str(index), parameters=values, by=noise(rng, 200), note=noise(rng, 200))
        job.exit(job.started[-1], 1)
        job.pods.clear()
        assert size(job) <= MAX_STATUS_BYTES
    recent = [time for time in past if time >= job.now - 35 * DAY]
    assert stored(job, recent) == [past[time] for time in recent]
    assert (len(job.runs), len(job.actions)) == (100, 30)
    assert (job.runs[0].parameters, set(job.runs[1].parameters.values())) == (values, {"..."})


def test_the_limits_hold_while_as_many_instances_as_there_can_be_fail_and_are_retried():
    job, past = with_past(60, ENDINGS, name="n" * 63, maxConcurrent=MAX_RUNNING, retry={"limit": 1})
    job.settle("01:00")
    for index in range(MAX_OPEN_BACKFILLS):
        job.backfill(f"03-02 {index:02}:00", f"03-02 {index:02}:04", f"{index:b>63}", reprocess="All", maxConcurrent=9)
    rng, most = random.Random(3), 0
    for _ in range(8):
        for time in rng.sample(job.unfinished(), len(job.unfinished()) * 3 // 4):
            job.exit(time, 1, settle=False)
        job.now += 25
        job.step()
        live = [each for each in job.status.active if each.trigger == "schedule"]
        assert (size(job) <= MAX_STATUS_BYTES, len(live) <= MAX_RUNNING) == (True, True)
        most = max(most, sum(each.reason == "RetryBackoff" for each in job.status.active))
    assert (most > MAX_RUNNING, job.status.last_result) == (True, "Failed")
    untouched = [time for time in past if job.now - 35 * DAY <= time < at("03-02 00:00")]
    assert stored(job, untouched) == [past[time] for time in untouched]
