import itertools

import pytest

from rondo.api.names import SCHEDULED_JOB_LABEL, Key
from rondo.api.resources import JOBS, SCHEDULED_JOBS
from rondo.controllers.context import Item
from rondo.runtime.cache import Cache

KEY = Key("ns", "child")
OWNER = Item(SCHEDULED_JOBS, Key("ns", "owner"))


def job(version, uid="old", owner="owner", namespace="ns"):
    metadata = {"namespace": namespace, "name": "child", "uid": uid, "resourceVersion": str(version)}
    return {"metadata": metadata | {"labels": {SCHEDULED_JOB_LABEL: owner}}}


@pytest.mark.parametrize("recreated", [False, True])
def test_messages_in_any_order_leave_the_newest_state(recreated):
    messages = [
        lambda cache: cache.put(JOBS, job(8)),
        lambda cache: cache.put(JOBS, job(9)),
        lambda cache: cache.remove(JOBS, KEY, 10),
        *([lambda cache: cache.put(JOBS, job(11, "new"))] if recreated else []),
    ]
    for order in itertools.permutations(messages):
        cache = Cache()
        for message in order:
            message(cache)
        assert [child["metadata"]["uid"] for child in cache.children(JOBS, OWNER)] == ["new"] * recreated


def test_a_listing_drops_ghosts_of_its_own_scope_for_good():
    cache, changes = Cache(), []
    cache.put(JOBS, job(5))
    cache.put(JOBS, job(5, namespace="elsewhere"))
    cache.listeners.append(changes.append)
    cache.listed(JOBS, "ns", [], 20)
    cache.put(JOBS, job(19))
    assert cache.keys(JOBS) == [Key("elsewhere", "child")]
    assert [(change.body, change.owner) for change in changes] == [(None, OWNER)]


def test_a_listing_keeps_what_was_created_after_it():
    cache = Cache()
    cache.put(JOBS, job(21))
    cache.listed(JOBS, None, [], 20)
    assert cache.version(JOBS, KEY) == 21


def test_the_echo_of_a_write_wakes_nobody_and_a_relabelling_wakes_both_owners():
    cache, changes = Cache(), []
    cache.put(JOBS, job(5), own=True)
    cache.listeners.append(changes.append)
    cache.put(JOBS, job(5))
    cache.put(JOBS, job(6, owner="thief"))
    assert [change.owner.key.name for change in changes] == ["owner", "thief"]
    assert cache.children(JOBS, OWNER) == []
