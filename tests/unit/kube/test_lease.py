import asyncio
import copy
import logging
import random
import time
from unittest.mock import patch

import pytest

from rondo.api.names import Key
from rondo.kube.errors import AlreadyExists, ApiError, Conflict, Forbidden, NotFound, NotLeader
from rondo.kube.lease import Lease
from tests.unit.kube.virtual_time import on_virtual_time

HOUR = 3600


def now():
    return asyncio.get_running_loop().time()


class Server:
    def __init__(self):
        self.lease = None
        self.version = 0

    @property
    def spec(self):
        return self.lease["spec"]

    def store(self, body):
        self.version += 1
        self.lease = {"metadata": {**body["metadata"], "resourceVersion": self.version}, "spec": body["spec"]}
        return self.lease

    def create(self, body):
        if self.lease:
            raise AlreadyExists(409, "it exists")
        return self.store(body)

    def replace(self, body):
        if not self.lease:
            raise NotFound(404, "it is missing")
        if body["metadata"]["resourceVersion"] != self.version:
            raise Conflict(409, "it has changed")
        return self.store(body)


class Replica:
    """A Lease and its way to the server. A request that has been sent lands even if its sender has given up."""

    def __init__(self, server, name, duration=15, skew=0):
        self.server = server
        self.there = self.back = lambda: 0.01
        self.error = self.write_error = None
        self.lease = Lease(self, Key("system", "rondo"), name, duration, clock=lambda: now() + skew)

    async def lead(self):
        await self.lease.acquire()
        return asyncio.create_task(self.lease.keep())

    async def get(self, resource, key):
        return await self._call(lambda: self.server.lease, self.error)

    async def create(self, resource, body):
        return await self._call(lambda: self.server.create(body), self.error or self.write_error)

    async def replace(self, resource, body):
        return await self._call(lambda: self.server.replace(body), self.error or self.write_error)

    async def _call(self, act, error):
        async def travel():
            await asyncio.sleep(self.there())
            try:
                return error or copy.deepcopy(act())
            except ApiError as refusal:
                return refusal

        answer = await asyncio.shield(travel())
        await asyncio.sleep(self.back())
        if isinstance(answer, ApiError):
            raise answer
        return answer


async def pair(**leader_options):
    server = Server()
    leader, standby = Replica(server, "a", **leader_options), Replica(server, "b")
    keeping = await leader.lead()
    waiting = asyncio.create_task(standby.lease.acquire())
    await asyncio.sleep(5)
    return leader, keeping, standby, waiting


@on_virtual_time
async def test_a_missing_lease_is_created_at_once():
    replica = Replica(Server(), "a")
    with pytest.raises(NotLeader):
        replica.lease.check()
    await replica.lease.acquire()
    replica.lease.check()
    assert now() < 0.1
    assert replica.server.spec.items() >= {"holderIdentity": "a", "leaseDurationSeconds": 15}.items()


@on_virtual_time
async def test_one_of_many_wins_whatever_their_clocks_say():
    server = Server()
    replicas = [Replica(server, str(number), skew=number * HOUR) for number in range(4)]
    tasks = [asyncio.create_task(replica.lead()) for replica in replicas]
    await asyncio.sleep(120)
    assert sum(task.done() for task in tasks) == 1
    assert sorted((each.lease.leading, each.lease.standing_by) for each in replicas) == [
        *[(False, True)] * 3,
        (True, False),
    ]
    assert server.spec["leaseTransitions"] == 0


@on_virtual_time
async def test_a_release_stops_writes_before_it_is_sent_and_is_noticed_at_once():
    leader, keeping, standby, waiting = await pair()
    began = now()
    releasing = asyncio.create_task(leader.lease.release())
    await asyncio.sleep(0)
    assert leader.server.spec["holderIdentity"] == "a"
    with pytest.raises(NotLeader):
        leader.lease.check()
    await waiting
    assert now() - began < 0.5
    await asyncio.gather(releasing, keeping)
    assert (standby.server.spec["holderIdentity"], standby.server.spec["leaseTransitions"]) == ("b", 1)


@pytest.mark.parametrize("offset", [0.1, 0.3, 0.5, 0.7])
@on_virtual_time
async def test_a_renewal_on_its_way_does_not_undo_a_release(offset):
    leader = Replica(Server(), "a")
    keeping = await leader.lead()
    leader.there = lambda: 0.4
    await asyncio.sleep(1.4 + offset)
    await leader.lease.release()
    await keeping
    assert not leader.lease.leading
    assert leader.server.spec["holderIdentity"] == ""


@on_virtual_time
async def test_a_release_leaves_anothers_lease_alone_and_does_not_hang():
    leader, _, standby, waiting = await pair()
    waiting.cancel()
    await standby.lease.release()
    assert leader.server.spec["holderIdentity"] == "a"
    leader.there, began = lambda: HOUR, now()
    await leader.lease.release()
    assert now() - began < 3


@pytest.mark.parametrize("duration", [3, 15, 60])
@pytest.mark.parametrize("fault", ["hangs", "fails"])
@on_virtual_time
async def test_a_leader_that_is_cut_off_stops_well_before_the_lease_passes_on(duration, fault):
    leader, keeping, _, waiting = await pair(duration=duration)
    began = now()
    if fault == "hangs":
        leader.there = lambda: HOUR
    else:
        leader.error = ApiError(503, "down")
    await keeping
    stopped = now()
    assert not leader.lease.leading
    await waiting
    assert now() - stopped >= duration / 3
    assert now() - began < duration + 1


@on_virtual_time
async def test_the_right_to_write_counts_from_when_the_renewal_was_sent():
    replica = Replica(Server(), "a")
    replica.back = lambda: 3
    await replica.lease.acquire()
    await asyncio.sleep(6.9)
    replica.lease.check()
    await asyncio.sleep(0.2)
    with pytest.raises(NotLeader):
        replica.lease.check()


@on_virtual_time
async def test_a_leader_that_was_frozen_writes_nothing_when_it_wakes():
    leader = Replica(Server(), "a")
    keeping = await leader.lead()
    version = leader.server.version
    asyncio.get_running_loop().freeze(10)
    with pytest.raises(NotLeader):
        leader.lease.check()
    await keeping
    assert leader.server.version == version


@on_virtual_time
async def test_a_leader_whose_machine_slept_writes_nothing_although_its_monotonic_clock_stood_still():
    leader = Replica(Server(), "a")
    keeping = await leader.lead()
    version = leader.server.version
    with patch("time.time", return_value=time.time() + HOUR):
        with pytest.raises(NotLeader):
            leader.lease.check()
        await keeping
    assert leader.server.version == version


@on_virtual_time
async def test_a_leader_outlasts_an_outage_a_lost_answer_and_a_label():
    leader, keeping, _, waiting = await pair()
    leader.error = ApiError(500, "down")
    await asyncio.sleep(7)
    leader.error = None
    await asyncio.sleep(5)
    leader.back = lambda: HOUR
    await asyncio.sleep(2.1)
    leader.back = lambda: 0.01
    await asyncio.sleep(10)
    leader.server.store({"metadata": {"labels": {"team": "x"}}, "spec": leader.server.spec})
    await asyncio.sleep(30)
    assert (keeping.done(), waiting.done(), leader.lease.leading) == (False, False, True)
    assert leader.server.lease["metadata"]["labels"] == {"team": "x"}


@on_virtual_time
async def test_a_leader_that_finds_another_holder_stops_at_once():
    leader = Replica(Server(), "a")
    keeping = await leader.lead()
    leader.server.store({"metadata": {}, "spec": {"holderIdentity": "b"}})
    await asyncio.sleep(2.1)
    assert not leader.lease.leading
    await keeping


@on_virtual_time
async def test_deleting_the_lease_does_not_make_two_leaders():
    leader, keeping, _, waiting = await pair()
    leader.server.lease = None
    await asyncio.sleep(60)
    assert (keeping.done(), waiting.done(), leader.server.spec["holderIdentity"]) == (False, False, "a")
    keeping.cancel()
    leader.server.lease, began = None, now()
    await waiting
    assert 15 <= now() - began < 16


@pytest.mark.parametrize("refused", ["error", "write_error"])
@on_virtual_time
async def test_a_replica_without_rights_is_no_standby_says_so_once_and_recovers(refused, caplog):
    replica = Replica(Server(), "a")
    setattr(replica, refused, Forbidden(403, "no rights"))
    waiting = asyncio.create_task(replica.lease.acquire())
    await asyncio.sleep(60)
    assert not replica.lease.standing_by
    warnings = [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]
    assert warnings == ["cannot acquire the Lease: no rights"]
    setattr(replica, refused, None)
    await asyncio.wait_for(waiting, 1)


@on_virtual_time
async def test_a_standby_that_is_cut_off_stops_counting_as_one():
    _, _, standby, _ = await pair()
    assert standby.lease.standing_by
    standby.there = lambda: HOUR
    await asyncio.sleep(16)
    assert not standby.lease.standing_by


@pytest.mark.parametrize("seed", range(8))
@on_virtual_time
async def test_two_never_lead_on_a_bad_network(seed):
    chance, server, replicas = random.Random(seed), Server(), []

    async def run_one_process_after_another():
        while True:
            replica = Replica(server, str(len(replicas)), chance.choice([9, 15, 30]), chance.uniform(0, HOUR))
            replica.there = replica.back = lambda: chance.uniform(0, 20 if chance.random() < 0.1 else 0.3)
            replicas.append(replica)
            keeping = await replica.lead()
            await asyncio.wait([keeping], timeout=chance.uniform(1, 60))
            keeping.cancel()
            if chance.random() < 0.5:
                await replica.lease.release()

    tasks = [asyncio.create_task(run_one_process_after_another()) for _ in range(3)]
    while now() < 600:
        await asyncio.sleep(0.25)
        assert sum(replica.lease.leading for replica in replicas) <= 1
    assert server.spec["leaseTransitions"] > 5
    assert not any(task.done() for task in tasks)
