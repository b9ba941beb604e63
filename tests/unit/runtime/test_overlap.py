"""When the changes of another release's claim amount to an overlap."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from rondo.api.names import Key
from rondo.kube.api import EventType, WatchEvent
from rondo.runtime import overlap
from rondo.runtime.overlap import OverlapCheck, Rivals
from tests.unit.kube.virtual_time import on_virtual_time

CLAIM = Key("team", "rondo-claim.system.other")


@pytest.mark.parametrize(
    ("heard_at", "expected"),
    [
        pytest.param([0], [], id="a claim that was left behind"),
        pytest.param([0, 5, 10, 15, 20, 25], [], id="rollouts that overlap while a namespace is handed over"),
        pytest.param([0, 10, 100, 110], [], id="handed over and back"),
        pytest.param([0, 10, 20, 30, 40], [(30, "began"), (86, "ended")], id="an overlap that is mended"),
        pytest.param([0, 10, 20, 30, 65, 70], [(30, "began"), (116, "ended")], id="the other's takeover"),
    ],
)
def test_only_a_claim_that_keeps_changing_is_reported_and_only_once(heard_at, expected):
    rivals, told = Rivals(lease_seconds=15), []
    for second in range(200):
        if second in heard_at:
            rivals.heard(CLAIM, second)
        told += [(second, "began" if begun else "ended") for claim, begun in rivals.review(second) if claim == CLAIM]
        assert rivals.shared_namespaces == len(told) % 2
    assert told == expected


@on_virtual_time
async def test_an_overlap_is_one_warning_that_names_both_releases(monkeypatch):
    async def renewals(*_):
        for second in range(0, 100, 5):
            metadata = {"namespace": CLAIM.namespace, "name": CLAIM.name, "uid": "u"}
            claim = {"metadata": metadata, "spec": {"holderIdentity": "system/other", "renewTime": str(second)}}
            yield WatchEvent(EventType.CHANGED, [claim])
            await asyncio.sleep(5)

    monkeypatch.setattr(overlap, "watch", renewals)
    monkeypatch.setattr(overlap, "time", SimpleNamespace(monotonic=asyncio.get_running_loop().time))
    context = AsyncMock()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(OverlapCheck(AsyncMock(), context, Key("system", "ours"), ["team"], 15).run(), 90)
    [event] = [event for call in context.emit.await_args_list for event in call.args[2]]
    assert (event.reason, event.warning) == ("WatchOverlap", True)
    assert "system/ours and system/other both watch the namespace team" in event.message
