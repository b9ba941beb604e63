"""The steps of a run that goes well share passes, or need none. Anything else gets its pass at once."""

from collections import Counter
from math import inf

import pytest

from rondo.api.resources import JOBS, PODS
from rondo.controllers import pipeline, scheduledjob
from rondo.controllers.dispatch import Dispatcher
from tests.unit.kinds.pipeline import support
from tests.unit.kinds.pipeline.support import World, task

RUNNING = {"running": {"startedAt": "2026-03-03T01:00:00Z"}}
CREATING = {"waiting": {"reason": "ContainerCreating"}}


class Counted(World):
    """A pass that can wait comes two seconds later, as in the operator."""

    def __init__(self, monkeypatch, *tasks, **spec):
        self.decisions = Counter()
        monkeypatch.setattr(support, "Dispatcher", lambda context, add: Dispatcher(context, add, self._soon))
        for module, kind in ((scheduledjob, "job"), (pipeline, "pipeline")):
            monkeypatch.setattr(module, "decide", self._counting(module.decide, kind))
        super().__init__(*tasks, schedule="0 1 * * *", **spec)

    def _soon(self, item):
        self.timers[item] = min(self.timers.get(item, inf), self.now + 2)

    def _counting(self, decide, kind):
        def counted(snapshot, now):
            self.decisions[getattr(snapshot, kind).metadata.name] += 1
            return decide(snapshot, now)

        return counted

    async def begin(self):
        await self.until("01:01")
        self.decisions.clear()
        return self

    async def end(self, name, kind="Complete"):
        """Without letting any time pass."""
        job = next(each for each in self.running() if self._instance(each)[0] == name)
        ended = {"type": kind, "status": "True", "reason": "Ended", "lastTransitionTime": "2026-03-03T01:01:00Z"}
        self.store(JOBS, job | {"status": {"conditions": [ended]}})
        await self.settle(0)

    async def pod(self, phase, *states, seconds=3):
        job = self.running()[0]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "controller": True}
        owner |= {field: job["metadata"][field] for field in ("name", "uid")}
        metadata = {"namespace": "default", "name": "pod", "uid": "pod", "generation": 1, "ownerReferences": [owner]}
        metadata |= job["spec"]["template"]["metadata"] | {"creationTimestamp": "2026-03-03T01:01:00Z"}
        containers = [{"name": f"c{index}", "state": state} for index, state in enumerate(states)]
        spec = {"containers": [{"name": each["name"]} for each in containers]}
        status = {"phase": phase, "startTime": "2026-03-03T01:01:00Z", "containerStatuses": containers}
        self.store(PODS, {"metadata": metadata, "spec": spec, "status": status})
        await self.settle(seconds)


async def test_a_step_costs_three_decisions_and_its_run_shows_it_in_two_seconds(monkeypatch):
    world = await Counted(monkeypatch, task("a"), task("b", "a"), task("c", "a", "b")).begin()
    await world.end("a")
    assert world.started[-1] == "b 01:00"
    await world.settle(2)
    assert world.run("01:00")["status"]["message"] == "running b"
    assert world.decisions == {"p-a": 1, "p-b": 1, "p": 1}


@pytest.mark.parametrize(
    ("tasks", "kind", "phase"),
    [
        ((task("a"), task("b", "a")), "Failed", "Failed"),
        ((task("a"),), "Complete", "Succeeded"),
        ((task("a"), task("b", "a", teardownOf="a")), "Complete", "Succeeded"),
    ],
)
async def test_the_end_of_a_run_is_not_put_off(monkeypatch, tasks, kind, phase):
    world = await Counted(monkeypatch, *tasks).begin()
    while world.running():
        await world.end(world._instance(world.running()[0])[0], kind)
    assert world.phase("01:00") == phase


@pytest.mark.parametrize("order", ["ab", "ba"])
async def test_a_join_is_decided_only_after_its_last_task(monkeypatch, order):
    world = await Counted(monkeypatch, task("a"), task("b"), task("c", "a", "b")).begin()
    for name in order:
        await world.end(name)
    assert (world.started[-1], world.decisions["p-c"]) == ("c 01:00", 1)


async def test_a_join_hears_of_a_failure_at_once(monkeypatch):
    world = await Counted(monkeypatch, task("a"), task("b"), task("c", "a", "b")).begin()
    await world.end("a", "Failed")
    assert world.job("c")["status"]["blocked"]["reason"] == "UpstreamFailed"


async def test_a_pod_that_starts_needs_no_decision_and_its_timers_stay(monkeypatch):
    world = await Counted(monkeypatch, task("a", dueAfterSeconds=600)).begin()
    await world.pod("Pending", CREATING, seconds=1)
    await world.pod("Running", RUNNING)
    assert not world.decisions
    await world.until("01:10")
    assert world.job("a")["status"]["lateCount"] == 1


async def test_a_pod_that_does_not_start_still_times_out(monkeypatch):
    world = await Counted(monkeypatch, task("a", pendingTimeoutSeconds=60)).begin()
    await world.pod("Pending", CREATING, seconds=61)
    assert world.job("a")["status"]["recent"][0]["reason"] == "PendingTimeout"


async def test_a_pod_that_starts_after_trouble_clears_it(monkeypatch):
    world = await Counted(monkeypatch, task("a")).begin()
    await world.pod("Pending", {"waiting": {"reason": "ErrImagePull", "message": "no such image"}})
    assert world.job("a")["status"]["active"][0]["reason"] == "ErrImagePull"
    await world.pod("Running", RUNNING)
    assert world.job("a")["status"]["active"][0]["reason"] == "Started"


async def test_a_container_that_exits_beside_another_is_seen(monkeypatch):
    world = await Counted(monkeypatch, task("a")).begin()
    await world.pod("Running", RUNNING, RUNNING)
    await world.pod(
        "Running", {"terminated": {"exitCode": 0, "finishedAt": "2026-03-03T01:01:03Z"}}, RUNNING, seconds=20
    )
    assert world.job("a")["status"]["active"][0]["reason"] == "PartlyFinished"
