"""What the operator makes of the fence, against a policy whose copy of the Lease may be behind or missing."""

import asyncio

import pytest

from rondo.api.names import FENCE_LABEL, Key
from rondo.api.resources import BACKFILLS, JOBS, LEASES, PODS, RUNS, SCHEDULED_JOBS
from rondo.kube.errors import ApiError, Forbidden, Unreachable
from rondo.kube.fence import Fence
from rondo.kube.lease import TERM_ANNOTATION
from tests.unit.kube.virtual_time import on_virtual_time


class Server:
    key = Key("system", "rondo")

    def __init__(self, has_policy=True, lag=0.01, seen=("former/0", 1)):
        self.has_policy, self.lag, self.seen = has_policy, lag, seen
        self.version, self.created, self.errors = 1, [], {}

    async def begin_term(self):
        self.version += 1
        asyncio.get_running_loop().call_later(self.lag, setattr, self, "seen", (f"me/{self.version}", self.version))
        metadata = {"resourceVersion": str(self.version), "annotations": {TERM_ANNOTATION: str(self.version)}}
        return {"metadata": metadata, "spec": {"holderIdentity": "me"}}

    async def create(self, resource, body, dry_run=False):
        metadata = body["metadata"]
        await asyncio.sleep(1 if metadata["name"] == "slow" else 0.001)
        if error := self.errors.get(metadata["name"]):
            raise error
        if self.has_policy and FENCE_LABEL in metadata.get("labels", {}):
            name, version = metadata["annotations"][TERM_ANNOTATION].split("@")
            if self.seen is None or (name != self.seen[0] and int(version) <= self.seen[1]):
                raise Forbidden(403, "late")
        self.created += [metadata["name"]] if resource != LEASES else []
        return body


async def fence_of(server, setting=None):
    fence = Fence(server, server, server, setting)
    await fence.begin_term()
    return fence


def create(fence, name):
    return fence.create(JOBS, {"metadata": {"name": name}})


@pytest.mark.parametrize(
    ("server", "holds"),
    [
        ({}, True),
        ({"lag": 0.5}, True),
        ({"has_policy": False}, False),
        ({"lag": 1e6}, False),
        ({"lag": 1e6, "seen": None}, False),
    ],
)
@pytest.mark.parametrize("setting", [None, True, False])
@on_virtual_time
async def test_the_leader_can_create_whatever_the_policy_sees(server, holds, setting, caplog):
    fence = await fence_of(server := Server(**server), setting)
    await create(fence, "job")
    assert (server.created, fence.holds) == (["job"], holds)
    assert fence.starts_in_two_steps() == (not holds if setting is None else setting)
    assert ("A late create can run" in caplog.text) == (setting is False and not holds)


@on_virtual_time
async def test_a_policy_that_comes_or_goes_is_noticed_within_a_minute():
    fence = await fence_of(server := Server(has_policy=False))
    looking = asyncio.create_task(fence.keep_looking())
    for server.has_policy in (False, True, False):
        await asyncio.sleep(61)
        assert fence.holds == server.has_policy
        await asyncio.sleep(3600)
    looking.cancel()


@pytest.mark.parametrize(
    ("error", "new_terms"),
    [(Unreachable("no answer"), 1), (ApiError(504, ""), 1), (ApiError(500, "webhook"), 0), (Forbidden(403, ""), 0)],
)
@on_virtual_time
async def test_unanswered_creates_end_their_term_once_and_fail_no_other_create(error, new_terms):
    fence = await fence_of(server := Server())
    server.errors["lost"], before = error, server.version
    results = await asyncio.gather(*(create(fence, name) for name in ("lost", "lost", "slow")), return_exceptions=True)
    assert (results[:2], server.created, server.version - before) == ([error, error], ["slow"], new_terms)


@pytest.mark.parametrize("resource", [JOBS, PODS, SCHEDULED_JOBS, RUNS, BACKFILLS], ids=lambda each: each.kind)
@on_virtual_time
async def test_a_former_leader_can_create_nothing_that_leads_to_a_pod(resource):
    former = await fence_of(server := Server())
    await fence_of(server)
    with pytest.raises(Forbidden):
        await former.create(resource, {"metadata": {"name": "late"}})
