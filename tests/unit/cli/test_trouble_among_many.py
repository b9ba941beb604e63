"""`list --trouble` skips what is at rest without parsing it, and must still find all that `list` shows."""

import random

import pytest

from rondo.api.names import Key
from rondo.api.resources import SCHEDULED_JOBS
from rondo.client.cluster import listing
from rondo.client.explain.health.calm import is_at_rest, is_row_over
from rondo.client.leaders import Leader
from rondo.kube.client import Kube
from rondo.kube.errors import ApiError
from tests.unit.cli.paper_cluster import PaperCluster
from tests.unit.kinds.pipeline.support import task
from tests.unit.kinds.scheduledjob.support import TEMPLATE

BY_RONDO = {"generation": 1, "managedFields": [{"manager": "rondo", "subresource": "status"}]}
RESTORED = {"managedFields": [{"manager": "kubectl-replace", "subresource": "status"}]}
SUCCEEDED = {"Phase": "Succeeded", "Healthy": "True"}


def troubles(rondo):
    found = rondo.json("list --trouble")
    assert found == [each for each in rondo.json("list") if each["trouble"]]
    return {each["name"]: each["troubleReason"] for each in found}


def damage(world):
    world.patch(SCHEDULED_JOBS, "p-a", {"status": {"history": {"weeks": {"2026-03-02": "damaged"}}}})
    world.job("a")["metadata"] |= RESTORED


def add(world):
    metadata = {"namespace": "default", "name": "p-new"}
    world.create(SCHEDULED_JOBS, {"metadata": metadata, "spec": {"jobTemplate": TEMPLATE}})


def with_status(**status):
    return lambda world: world.patch(SCHEDULED_JOBS, "p-a", {"status": status})


REFUSAL = {"reason": "CreateRefused", "message": "no", "since": "2026-01-01T00:00:00Z"}


@pytest.mark.parametrize(
    ("change", "seconds", "name", "reason"),
    [
        (lambda world: None, 3600, "p-a", "OperatorBehind"),
        (lambda world: world.patch(SCHEDULED_JOBS, "p-a", {"spec": {"priority": 1}}), 60, "p-a", "OperatorBehind"),
        (lambda world: world.annotate(SCHEDULED_JOBS, "p-a", run_now="1"), 60, "p-a", "OperatorBehind"),
        (lambda world: world.annotate(SCHEDULED_JOBS, "p-a", request="{}"), 60, "p-a", "OperatorBehind"),
        (add, 60, "p-new", "OperatorBehind"),
        (damage, 0, "p-a", "Unreadable"),
        (with_status(history={"version": 99}), 0, "p-a", "Unreadable"),
        (with_status(refusal=REFUSAL), 0, "p-a", "Refused"),
    ],
)
def test_trouble_that_a_stopped_operator_has_not_written(monkeypatch, change, seconds, name, reason):
    rondo = PaperCluster(monkeypatch, task("a"), task("b", "a"))
    assert is_at_rest(rondo.world.job("a"), rondo.world.now)
    assert troubles(rondo) == {}
    change(rondo.world)
    rondo.world.now += seconds
    assert troubles(rondo)[name] == reason


def test_an_expired_lease_is_trouble_for_jobs_at_rest(monkeypatch):
    rondo = PaperCluster(monkeypatch, task("a"))

    async def expired(api, now):
        return [Leader(Key("rondo-system", "rondo"), None, int(now) - 60)]

    monkeypatch.setattr(listing, "fetch_leaders", expired)
    monkeypatch.setattr("rondo.client.cluster.fetch.fetch_leaders", expired)
    assert troubles(rondo) == {"p": "OperatorBehind", "p-a": "OperatorBehind"}


@pytest.mark.parametrize("seed", range(4))
def test_the_same_lines_wherever_the_operator_stops(monkeypatch, seed):
    rng, seen = random.Random(seed), set()
    rondo = PaperCluster(
        monkeypatch, task("a"), task("b", "a"), task("c"), retry={"limit": seed % 2}, dueAfterSeconds=900
    )
    for hour in ("01", "02"):
        rondo.until(f"{hour}:00")
        for _ in range(3):
            now = rondo.world.now
            for seconds in (0, 100, 1000):
                rondo.world.now = now + seconds
                seen.update(troubles(rondo))
            rondo.world.now = now
            rondo.finish(rng.choice("abc"), failed=rng.random() < 0.5)
    assert {"p", "p-a", "p-b"} <= seen


@pytest.mark.parametrize(
    ("metadata", "cells", "expected"),
    [
        ({}, {}, True),
        ({}, {"Phase": "Failed"}, False),
        ({}, {"Phase": None, "Healthy": None}, False),
        ({}, {"Healthy": "False"}, False),
        ({"generation": 2}, {}, False),
        ({"annotations": {"rondo.dev/request": "{}"}}, {}, False),
        (RESTORED, {}, False),
    ],
)
def test_a_run_s_row(metadata, cells, expected):
    assert is_row_over(BY_RONDO | metadata, SUCCEEDED | cells) == expected


@pytest.mark.parametrize(
    ("others", "failures", "is_answered", "calls"),
    [(1999, [], False, 0), (9999, [504], True, 2), (29_999, [504] * 9, False, 4), (9999, [0], False, 1)],
)
async def test_the_cache_is_awaited_for_as_long_as_it_could_save(others, failures, is_answered, calls):
    asked = []

    class Connection:
        async def call(self, method, path, query, headers=None):
            if "limit" in query:
                return b'{"metadata": {"resourceVersion": "7", "remainingItemCount": %d}}' % others
            asked.append(query)
            if len(asked) <= len(failures):
                raise ApiError(failures[len(asked) - 1], "no answer")
            return b'{"items": []}'

    assert (await Kube(Connection()).large_list(SCHEDULED_JOBS, None) is not None) == is_answered
    assert asked == [{"resourceVersion": "7", "resourceVersionMatch": "NotOlderThan"}] * calls
