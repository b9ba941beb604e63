"""Jobs on paper that share a pool, through the operator's own books."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.pool import Pool
from rondo.api.resources import JOBS, PODS, POOLS
from rondo.controllers.slots import Slots
from rondo.kinds.pool.decide import decide_pool
from rondo.runtime.cache import Cache
from tests.unit.kinds.scheduledjob.support import Paper, at

DAILY, DB = "0 2 * * *", Key("default", "db")


class Member(Paper):
    def __init__(self, site, name, schedule=DAILY, **spec):
        self.site = site
        site.jobs[name] = self
        super().__init__(schedule, name=name, **{"pool": "db", **spec})

    def snapshot(self, refusal):
        return replace(super().snapshot(refusal), offer=self.site.slots.offer(self.key, self.spec.get("pool")))

    def step(self, **options):
        decision = super().step(**options)
        bodies = [start.body for start in decision.starts]
        self.site.slots.decided(self.key, self.spec.get("pool"), decision.claims, bodies)
        self.site.started += [self.key.name] * len(bodies)
        if not self.site.loses_replies:
            for body in bodies:
                self.site.put(JOBS, body)
            self.site.slots.created(self.key)
        return decision


class Site:
    def __init__(self, slots):
        self.jobs, self.woken, self.started, self.loses_replies = {}, [], [], False
        self.cache, self.version, self.unseen_pods = Cache(), 0, []
        self.slots = Slots(SimpleNamespace(refresh_children=self.list_pods), self.wake)
        self.cache.listeners.append(
            lambda change: (self.slots.pool_changed if change.resource == POOLS else self.slots.child_changed)(change)
        )
        self.resize(slots)

    def wake(self, item):
        self.woken += [item.key.name] if item.resource != POOLS and item.key.name not in self.woken else []

    async def list_pods(self, *_):
        for pod in self.unseen_pods:
            self.put(PODS, pod)

    def put(self, resource, body):
        self.version += 1
        self.cache.put(resource, body | {"metadata": body["metadata"] | {"resourceVersion": str(self.version)}})

    def resize(self, slots):
        if slots is not None:
            self.put(POOLS, {"metadata": DB._asdict(), "spec": {"slots": slots}})

    def run(self, time=None):
        """In turns, as the work queue does. Returns the jobs that started a Job."""
        before = len(self.started)
        for job in self.jobs.values() if time else ():
            job.now = at(time)
            self.woken += [job.key.name] if job.key.name not in self.woken else []
        while self.woken:
            job = self.jobs[self.woken.pop(0)]
            asyncio.run(self.slots.look_for_pods(job.key))
            if (job.step().wake_at or float("inf")) <= job.now and job.key.name not in self.woken:
                self.woken.append(job.key.name)
        return self.started[before:]

    def finish(self, name, ending="Complete"):
        body = next(each for each in self.jobs[name].jobs if not each["status"])
        body["status"]["conditions"] = [{"type": ending, "status": "True"}]
        self.woken.append(name)
        self.put(JOBS, body)
        return self.run()

    def pod(self, name, phase):
        job = self.jobs[name].jobs[-1]["metadata"]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": job["name"], "uid": "u", "controller": True}
        return {"metadata": job | {"name": f"{name}-pod", "ownerReferences": [owner]}, "status": {"phase": phase}}

    @property
    def status(self):
        book = self.slots.book(DB)
        pool = Pool.model_validate(self.cache.get(POOLS, DB))
        return decide_pool(pool, book, 0)


def site_of(slots, *names):
    site = Site(slots)
    for name in names:
        Member(site, name)
    return site


def test_slots_go_by_priority_then_to_live_work_then_to_the_oldest():
    site = Site(0)
    Member(site, "filled", "0 9 * * *").backfill("03-01 00:00", "03-02 00:00")
    for name, schedule, priority in (("late", DAILY, 0), ("early", "0 1 * * *", 0), ("urgent", DAILY, 5)):
        Member(site, name, schedule, priority=priority)
    assert (site.run("02:00"), site.status.summary) == ([], "paused by slots: 0; 4 queued, and urgent is next")
    assert site.jobs["filled"].status.backfills[0].reason == site.jobs["late"].status.unstarted[0].reason == "PoolFull"
    site.resize(1)
    assert (site.run(), site.status.summary) == (["urgent"], "1 of 1 slots held by urgent; 3 queued, and early is next")
    assert [site.finish(name) for name in ("urgent", "early", "late")] == [["early"], ["late"], ["filled"]]


def test_jobs_that_are_due_together_start_by_priority_and_a_freed_slot_wakes_only_the_next():
    site = Site(2)
    for number in range(8):
        Member(site, f"job-{number}", priority=number)
    assert site.run("02:00") == ["job-6", "job-7"]
    passes = {name: job.passes for name, job in site.jobs.items()}
    assert site.finish("job-7") == ["job-5"]
    assert {name for name, job in site.jobs.items() if job.passes > passes[name]} == {"job-7", "job-5"}


def test_one_job_takes_no_more_than_there_is_across_its_lanes():
    site = Site(3)
    job = Member(site, "job", "0 * * * *", created="00:30", maxConcurrent=2)
    job.now = at("02:00")
    job.backfill("03-02 00:00", "03-02 09:00", maxConcurrent=5)
    assert (job.started, site.status.used) == (["01:00", "02:00", "03-02 00:00"], 3)


@pytest.mark.parametrize("held", [{"suspend": True}, {"dependsOn": [{"name": "absent"}]}])
def test_a_job_that_cannot_start_does_not_hold_up_the_queue(held):
    site = site_of(0, "a", "b")
    site.run("02:00")
    site.jobs["a"].edit(**held)
    site.resize(1)
    assert site.run() == ["b"]


def test_a_job_whose_pass_fails_steps_aside():
    site = site_of(0, "a", "b")
    site.run("02:00")
    site.resize(1)
    site.woken.remove("a")
    site.slots.step_aside(site.jobs["a"].key)
    assert site.run() == ["b"]


def test_a_create_without_a_reply_holds_its_slot():
    site = site_of(1, "a", "b")
    site.loses_replies = True
    assert (site.run("02:00"), site.status.used) == (["a"], 1)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_pod_that_the_watch_has_not_delivered_holds_the_slot_of_its_job(is_deleted):
    site = site_of(1, "a", "b")
    site.run("02:00")
    site.unseen_pods = [site.pod("a", "Running")]
    if is_deleted:
        site.cache.remove(JOBS, Key("default", site.jobs["a"].jobs[0]["metadata"]["name"]), site.version)
    assert (site.run() if is_deleted else site.finish("a", "Failed")) == []
    site.put(PODS, site.pod("a", "Failed"))
    assert site.run() == ["b"]


def test_a_job_that_moves_leaves_its_slot_with_its_running_job():
    site = site_of(1, "a", "b")
    site.run("02:00")
    site.jobs["a"].edit(pool=None)
    assert (site.run(), site.finish("a"), site.finish("b"), site.status.used) == ([], ["b"], [], 0)


def test_lowering_slots_stops_nothing():
    site = site_of(2, "a", "b", "c")
    site.run("02:00")
    site.resize(1)
    assert (site.finish("a"), site.jobs["b"].stopped, site.finish("b")) == ([], [], ["c"])


def test_an_absent_pool_is_not_ready_until_it_is_created():
    site = site_of(None, "a")
    assert (site.run("02:00"), site.jobs["a"].condition("Ready").reason) == ([], "PoolNotFound")
    site.resize(1)
    assert (site.run(), site.jobs["a"].condition("Ready").status) == (["a"], "True")


def test_a_refusal_keeps_its_beginning_from_one_attempt_to_the_next():
    site = Site(1)
    job, quota = Member(site, "load"), Finding("QuotaExceeded", "exceeded quota: count/jobs")
    job.now = at("02:00")
    job.step(refusal=quota)
    job.now = at("02:01")
    origin = job.decide()
    assert len(origin.starts) == 1, "it tries again in this very pass"
    job.step(refusal=quota)
    assert job.status.refusal.since == at("02:00")


def test_a_refused_create_does_not_wake_its_own_job_for_the_slot_that_it_gives_back():
    site = Site(1)
    job = Member(site, "job", "0 * * * *", created="00:30", maxConcurrent=2)
    job.now, site.loses_replies = at("02:00"), True
    job.step()
    assert len(job.step(crash_before_status=True).starts) == 1
    job.jobs.clear()
    site.woken.clear()
    job.step(refusal=Finding("QuotaExceeded", "exceeded quota"))
    assert (site.woken, site.status.used) == ([], 0)
