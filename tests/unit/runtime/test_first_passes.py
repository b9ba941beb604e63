import pytest

from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS
from rondo.controllers.context import Item
from rondo.runtime.cache import Cache
from rondo.runtime.first_passes import FirstPasses
from rondo.runtime.queue import WorkQueue
from tests.unit.kinds.scheduledjob.support import Paper, at
from tests.unit.runtime.test_queue import item, work


def listed(*jobs, backfills=()):
    cache, first = Cache(), FirstPasses()
    cache.listeners.append(first.changed)
    for job in jobs:
        cache.put(SCHEDULED_JOBS, job.body)
    for body in backfills:
        cache.put(BACKFILLS, body)
    return first


@pytest.mark.parametrize(
    ("change", "is_urgent"),
    [
        (lambda job: None, False),
        (lambda job: job.run_now("1") and job.drain(), False),
        (lambda job: job.settle("12:00"), True),
        (lambda job: job.stored.clear(), True),
        (lambda job: job.stored.update(nextScheduleTime="soon"), True),
        (lambda job: job.metadata.update(generation=2), True),
        (lambda job: job.metadata["annotations"].update({"rondo.dev/run-now": "1"}), True),
    ],
)
def test_only_a_job_at_rest_can_wait(change, is_urgent):
    job = Paper("0 12 * * *")
    change(job)
    assert list(listed(job).put_off(job.now)) == [Item(SCHEDULED_JOBS, job.key)] * (not is_urgent)


def test_a_job_with_a_new_backfill_cannot_wait():
    job = Paper("0 12 * * *")
    metadata = {"namespace": "default", "name": "march", "resourceVersion": "9"}
    assert listed(job, backfills=[{"metadata": metadata, "spec": {"scheduledJob": "job"}}]).put_off(job.now) == {}


def test_jobs_at_rest_take_turns_but_none_waits_past_its_planned_time():
    jobs = [Paper("1 0 * * *", name=f"job-{number}") for number in range(300)] + [Paper(None, name="unplanned")]
    times = sorted(listed(*jobs).put_off(at("00:00:59")).values())
    assert (times[24], times[-2], times[-1]) == tuple(at("00:00:59") + each for each in (0.5, 1, 6.02))


async def test_what_is_put_off_runs_at_its_time_or_when_it_changes_or_else_once_nothing_waits():
    clock, log = [0], []
    queue = WorkQueue(1, now=lambda: clock[0])
    for path in ("a/idle", "a/later", "b/changed", "a/urgent"):
        queue.add(item(path))
    queue.put_off({item("a/idle"): 99, item("a/later"): 5, item("b/changed"): 9})

    async def reconcile(one):
        log.append((one.key.name, clock[0]))
        if one.key.name == "urgent":
            queue.add(item("b/changed"))
        else:
            clock[0] = 5

    assert await work(queue, [], reconcile, log, 4) == [("urgent", 0), ("changed", 0), ("later", 5), ("idle", 5)]
