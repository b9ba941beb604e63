"""A standby follows every change for days without a pass. It must hold no more than a listing would give it."""

import gc
from types import SimpleNamespace

import pytest

from rondo.api.names import Key
from rondo.api.resources import NOTIFIERS, PIPELINES, RUNS, SCHEDULED_JOBS, key_of
from rondo.controllers.context import Change, Context, Item
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.observer import Observer
from rondo.controllers.two_steps import TwoSteps
from rondo.runtime.cache import Cache
from rondo.runtime.first_passes import FirstPasses
from rondo.runtime.metrics import Metrics
from tests.simulation.world import World, simulate
from tests.unit.runtime.test_metrics import REPORT, put, scrape
from tests.unit.runtime.test_run_series import FAILED


class Follower:
    def __init__(self):
        self.cache, self.queued, self.first = Cache(), [], FirstPasses()
        api = TwoSteps(None, self.cache, lambda: 0, lambda: True)
        self.dispatcher = Dispatcher(Context(api, self.cache, lambda: 0, None, Observer()), self.queued.append)
        self.dispatcher.stand_by()
        self.cache.listeners += [self.dispatcher.changed, self.first.changed]
        self.cache.on_unreleased = self.dispatcher.unreleased

    def entries(self, *but):
        """How many entries all the containers of the listeners have."""
        self.dispatcher.tidy()
        seen = {id(each) for each in (self.cache, *but)}
        left, count = [self.dispatcher, self.first, *self.cache._unreleased.values()], 0
        while left:
            one = left.pop()
            is_container = isinstance(one, dict | set | list | tuple)
            if id(one) not in seen and (is_container or "rondo." in type(one).__module__):
                seen.add(id(one))
                left += gc.get_referents(one)
                count += len(one) if isinstance(one, dict | set | list) else 0
        return count


@pytest.mark.parametrize(
    "fixed",
    [
        {"has_pipeline": False, "has_pools": True, "has_notifier": True, "failure_rate": 0.4},
        {"has_pipeline": True, "has_notifier": True, "has_items": False, "steers_runs": True},
    ],
    ids=["jobs", "runs"],
)
def test_it_queues_nothing_and_keeps_nothing_of_what_has_gone(monkeypatch, fixed):
    standby, writes, real = Follower(), [], World._written
    monkeypatch.setattr(World, "_written", lambda world, write: writes.append(write) or real(world, write))
    assert simulate(1, 3, two_step_start=True, has_standby=False, **fixed).violation is None
    existing = {}
    for write in writes:
        existing[write.resource, write.key] = write.new
        if write.new:
            standby.cache.put(write.resource, write.new)
        else:
            standby.cache.remove(write.resource, write.key, write.version)
    listed = Follower()
    for (resource, _), body in existing.items():
        if body:
            listed.cache.put(resource, body)
    assert standby.queued == []
    # Only a watch tells of a pod that was taken from a Job, and the marks depend on the order of a listing.
    counts = [
        each.entries(each.dispatcher._all.removed_pods, each.dispatcher._wakeups._upstream_marks)
        for each in (standby, listed)
    ]
    assert counts[0] == counts[1]
    for each in (standby, listed):
        each.dispatcher.take_over()
        each.dispatcher.stand_by()
    assert set(standby.queued) >= set(listed.queued) != set()

    for (resource, _), body in existing.items():
        if body:
            standby.cache.remove(resource, key_of(body), writes[-1].version + 1)
    assert standby.entries() == Follower().entries()


def test_the_first_passes_follow_the_latest_state_of_each_object():
    first = FirstPasses()

    def write(resource, name, owner=None, **status):
        body = {"metadata": {"annotations": {}}, "status": status}
        first.changed(Change(resource, Key("team", name), body, owner and Item(PIPELINES, Key("team", owner)), False))

    for name, phases in (("running", ["Failed", "Running"]), ("done", ["Running", "Succeeded"])):
        write(PIPELINES, name)
        for phase in phases:
            write(RUNS, f"{name}-1", name, phase=phase)
    for name, days in (("due", "31"), ("resting", "13")):
        for day in days:
            write(SCHEDULED_JOBS, name, nextScheduleTime=f"1970-01-0{day}T00:00:00Z")
    write(NOTIFIERS, "silent")
    write(NOTIFIERS, "sending", outbox=[{}])
    assert [item.key.name for item in first.put_off(86400)] == ["silent", "resting", "done"]


def test_it_serves_no_series_of_objects_and_counts_no_run_that_the_leader_has_counted():
    metrics = Metrics(SimpleNamespace(depth=0), SimpleNamespace(leading=False))
    metrics.stands_by = True
    put(metrics, PIPELINES, queuedRuns=3)
    for status in ({"phase": "Running"}, FAILED):
        put(metrics, RUNS, {"pipeline": REPORT.name}, Key(REPORT.namespace, "ticket"), **status)
    assert scrape(metrics, "rondo_pipeline_") == {}
    metrics.stands_by = False
    shown = {name: value for name, value in scrape(metrics, "rondo_pipeline_").items() if value}
    assert shown == {"queued_runs": 3, "unhealthy_runs": 1}
