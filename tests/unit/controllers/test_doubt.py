"""What is read live after a pass that failed."""

from unittest.mock import AsyncMock

import pytest

from rondo.kube.api import Listing
from rondo.kube.errors import ApiError, Conflict, Unreachable
from tests.unit.controllers.one_job import DUE, Rig


@pytest.mark.parametrize(
    ("error", "listed"),
    [(Conflict(409, "edited"), ["scheduledjobs"]), (Unreachable("reset"), ["scheduledjobs", "jobs"])],
)
async def test_jobs_are_listed_only_if_a_write_may_have_gone_unseen(monkeypatch, error, listed):
    rig = Rig(monkeypatch)
    with monkeypatch.context() as failing:
        failing.setattr(rig, "put_status", AsyncMock(side_effect=error))
        with pytest.raises(ApiError):
            await rig.pass_at(DUE - 60)
    rig.list = AsyncMock(return_value=Listing([], "0"))
    await rig.pass_at(DUE - 59)
    assert [call.args[0].plural for call in rig.list.await_args_list] == listed


async def test_a_status_that_the_cache_shows_to_be_outdated_is_neither_sent_nor_read_again(monkeypatch):
    rig = Rig(monkeypatch)
    rig.list, rig.put_status = AsyncMock(), AsyncMock(wraps=rig.put_status)
    rig.on_defer = lambda: rig.edit(suspend=True)
    with pytest.raises(Conflict):
        await rig.pass_at(DUE - 60)
    rig.on_defer = lambda: None
    await rig.pass_at(DUE - 59)
    assert (rig.put_status.await_count, rig.list.await_count, rig.body["status"]["summary"]) == (1, 0, "suspended")
