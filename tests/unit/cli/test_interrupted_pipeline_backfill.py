"""However far a backfill of a Pipeline has come when it is interrupted, its runs do not overlap."""

import pytest

from rondo.api.resources import BACKFILLS
from rondo.kube.errors import Forbidden
from tests.unit.cli.paper_cluster import Interrupted, PaperCluster, _Client
from tests.unit.kinds.pipeline.support import task

RANGE = "--from 2026-03-02T01:00:00Z --to 2026-03-02T03:00:00Z"
IN_ORDER = [f"{name} 03-02 0{hour}:00" for hour in (1, 2) for name in "ab"]


@pytest.mark.parametrize("what", ["pipeline/p", "p-a --downstream"])
@pytest.mark.parametrize("writes", [1, 2, 3])
def test_nothing_starts_until_the_same_command_has_finished_it(monkeypatch, what, writes):
    rondo = PaperCluster(monkeypatch, task("a"), task("b", "a"))
    rondo.writes_left = writes
    with pytest.raises(Interrupted):
        rondo(f"backfill {what} {RANGE}")
    rondo.finish()
    assert rondo.new_starts() == []
    assert "interrupted before" in rondo(f"backfill {what} {RANGE}")
    rondo.finish()
    assert rondo.new_starts() == IN_ORDER


def test_a_user_who_could_not_resume_them_gets_no_suspended_backfills(monkeypatch):
    async def refuse(_client, resource, _key, _patch):
        assert resource == BACKFILLS
        raise Forbidden(403, "forbidden")

    rondo = PaperCluster(monkeypatch, task("a"), task("b", "a"))
    monkeypatch.setattr(_Client, "patch", refuse)
    rondo(f"backfill pipeline/p {RANGE}")
    rondo.finish()
    assert rondo.new_starts() == IN_ORDER
