"""A term is on the Lease before `begin_term` returns, and no renewal or deletion brings an earlier one back."""

import asyncio

import pytest

from rondo.kube.errors import ApiError, NotLeader
from rondo.kube.lease import TERM_ANNOTATION
from tests.unit.kube.test_lease import Replica, Server
from tests.unit.kube.virtual_time import on_virtual_time


def term_on(lease):
    return lease["metadata"]["annotations"][TERM_ANNOTATION]


@pytest.mark.parametrize("pause", [0, 1.98, 1.995, 2.005, 2.015])
@on_virtual_time
async def test_a_term_outlasts_a_renewal_that_crosses_it_and_the_leases_deletion(pause):
    replica = Replica(server := Server(), "a")
    keeping = await replica.lead()
    await asyncio.sleep(pause)
    assert term_on(await replica.lease.begin_term()) == term_on(server.lease) == "1"
    await asyncio.sleep(5)
    assert term_on(server.lease) == "1"
    server.lease = None
    await asyncio.sleep(5)
    assert (term_on(server.lease), keeping.done()) == ("1", False)


@on_virtual_time
async def test_no_term_begins_without_the_lease():
    replica = Replica(server := Server(), "a")
    await replica.lead()
    replica.write_error = ApiError(500, "down")
    with pytest.raises(NotLeader):
        await replica.lease.begin_term()
    assert term_on(server.lease) == "0"
