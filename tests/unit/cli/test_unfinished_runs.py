"""A run that has not done its work never looks as if it had."""

import re

from tests.unit.cli.paper_cluster import PaperCluster
from tests.unit.cli.test_runs import CHAIN, started


def test_a_backfilled_run_that_loses_its_backfills_is_cancelled_and_can_be_finished(monkeypatch):
    rondo = PaperCluster(monkeypatch, *CHAIN, schedule="0 1 * * *")
    repair = re.search(r"repair/\w+", rondo("backfill pipeline/p --from 2026-03-01 --to 2026-03-02"))[0]
    rondo.settle()
    rondo(f"cancel {repair}")
    rondo.finish()
    status = rondo.world.run("03-01 01:00")["status"]
    assert (started(rondo), status["phase"], status["progress"]) == (["a"], "Cancelled", "1/3 succeeded, 2 cancelled")
    assert "its Backfill was deleted" in rondo("why pipeline/p 2026-03-01")
    rondo("rerun pipeline/p 2026-03-01 --reprocess Failed")
    rondo.finish()
    assert (started(rondo), rondo.world.phase("03-01 01:00")) == (["b", "c"], "Succeeded")


def test_the_last_failed_run_stays_although_none_is_to_be_kept(monkeypatch):
    rondo = PaperCluster(monkeypatch, *CHAIN, schedule="0 1 * * *", runsHistoryLimit=0)
    for _ in range(2):
        rondo("run-now pipeline/p")
        rondo.settle()
        rondo.finish("a", failed=True)
    rondo.until("00:35")
    (run,) = rondo.world.runs()
    assert rondo.world.condition("Healthy")[:2] == ("False", "Failed")
    rondo(f"rerun run/{run['metadata']['name']} --reprocess Failed")
    rondo.finish()
    assert (rondo.world.runs(), rondo.world.condition("Healthy")[0]) == ([], "True")


def test_a_failed_run_that_was_given_up_stays_so_after_later_runs(monkeypatch):
    rondo = PaperCluster(monkeypatch, *CHAIN, runsHistoryLimit=1)
    rondo.until("01:00:05")
    rondo.finish("a", failed=True)
    rondo("cancel pipeline/p 2026-03-03T01:00:00Z")
    for hour in (2, 3):
        rondo.until(f"0{hour}:00:05")
        rondo.finish()
    rondo.until("03:05")
    assert (rondo.world.condition("Healthy")[0], len(rondo.world.runs())) == ("True", 2)
