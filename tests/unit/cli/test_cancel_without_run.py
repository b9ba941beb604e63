"""Giving up a failed run clears the Pipeline's health, whether or not the run has a Run."""

import pytest

from rondo.api.resources import RUNS, key_of
from tests.unit.cli.paper_cluster import PaperCluster
from tests.unit.kinds.pipeline.support import task

TIME = "2026-03-03T01:00:00Z"


def give_up(rondo, which):
    rondo.until("01:12")
    assert rondo.world.condition("Healthy")[0] == "False"
    rondo(f"cancel pipeline/p {which}")
    rondo.until("01:14")
    assert (rondo.world.condition("Healthy")[0], rondo.world.phase("01:00")) == ("True", "Cancelled")


def test_after_a_rejected_first_approval(monkeypatch):
    rondo = PaperCluster(monkeypatch, task("ok", external=True), task("b", "ok"))
    rondo.until("01:10")
    rondo(f"mark-failed pipeline/p/ok {TIME}")
    give_up(rondo, TIME)
    assert rondo.new_starts() == []


@pytest.mark.parametrize("which", [TIME, "--from 2026-03-03T00:00:00Z --to 2026-03-03T01:30:00Z"])
@pytest.mark.parametrize("tasks", [[task("a")], [task("a"), task("b", "a")]])
def test_after_its_run_was_deleted(monkeypatch, tasks, which):
    rondo = PaperCluster(monkeypatch, *tasks)
    rondo.until("01:01")
    rondo.finish("a", failed=True)
    rondo.world.remove(RUNS, key_of(rondo.world.run("01:00")))
    rondo.settle()
    rondo(f"cancel pipeline/p {which} --dry-run")
    assert rondo.world.runs() == []
    give_up(rondo, which)
    assert rondo.new_starts() == ["a 01:00"]
