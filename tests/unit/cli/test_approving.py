"""`mark-succeeded` on a Pipeline that has approvals."""

from functools import partial

import pytest

from tests.unit.cli.paper_cluster import Interrupted, PaperCluster
from tests.unit.kinds.pipeline.support import task

TWO_APPROVALS = (
    task("a"),
    task("ok", "a", external=True),
    task("b", "ok"),
    task("sure", "b", external=True),
    task("final", "sure", external=True),
    task("z", "final"),
)
HOURS = "--from 2026-03-03T01:00:00Z --to 2026-03-03T04:00:00Z"


@pytest.fixture
def cluster(monkeypatch):
    return partial(PaperCluster, monkeypatch, *TWO_APPROVALS)


@pytest.mark.parametrize("times", ["last", "last --dry-run", HOURS])
def test_an_early_approval_takes_force(cluster, times):
    rondo = cluster()
    rondo.until("01:00:05")
    assert "default/p-a at 2026-03-03T01:00:00Z: not finished yet" in rondo(f"mark-succeeded p-ok {times}", 1)
    assert rondo.new_starts() == ["a 01:00"]
    rondo(f"mark-succeeded p-ok {times} --force")
    assert rondo.new_starts() == ([] if "dry" in times else ["b 01:00"])


@pytest.mark.parametrize("writes", range(1, 7))
def test_a_whole_pipeline_needs_no_force_and_starts_nothing_wherever_it_is_interrupted(cluster, writes):
    rondo = cluster()
    rondo.until("01:00:05")
    rondo.writes_left = writes
    with pytest.raises(Interrupted):
        rondo(f"mark-succeeded pipeline/p {HOURS}")
    rondo(f"mark-succeeded pipeline/p {HOURS}")
    assert (rondo.new_starts(), set(rondo.states().split())) == (["a 01:00"], {"Succeeded"})


@pytest.mark.parametrize("spec", [{}, {"schedule": None}])
def test_a_manual_run_is_approved_only_in_its_turn(cluster, spec):
    rondo = cluster(**spec)
    rondo("run-now pipeline/p")
    assert "task a of this run: not finished yet" in rondo("mark-succeeded p-ok last --manual", 1)
    rondo.finish()
    rondo("mark-failed p-a last --manual")
    assert "task a of this run: did not succeed" in rondo("mark-succeeded p-ok last --manual", 1)
    assert len(rondo.new_starts()) == 1
    rondo("mark-succeeded p-a last --manual")
    rondo("mark-succeeded p-ok last --manual")
    assert len(rondo.new_starts()) == 1


@pytest.mark.parametrize("manual", ["", "--manual"])
def test_an_edit_that_puts_a_task_before_an_approval_holds_it_at_once(monkeypatch, manual):
    rondo = PaperCluster(monkeypatch, task("a"), task("ok", external=True), task("z", "ok"))
    rondo("run-now pipeline/p") if manual else rondo.until("01:00:05")
    rondo.world.edit(task("a"), task("ok", "a", external=True), task("z", "ok"))
    assert "dependencies are not met" in rondo(f"mark-succeeded p-ok last {manual}", 1)
    rondo.finish()
    assert "marked succeeded" in rondo(f"mark-succeeded p-ok last {manual}")
