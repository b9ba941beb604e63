from types import SimpleNamespace

from rondo.api.names import Key
from rondo.api.resources import PIPELINES, RUNS
from rondo.controllers.context import Change
from rondo.runtime.metrics import Metrics
from tests.unit.runtime.test_metrics import REPORT, put, scrape

FAILED = {"phase": "Failed", "trigger": "manual", "conditions": [{"type": "Healthy", "status": "False"}]}
FAILED |= {"startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:00:42Z"}


def test_runs_are_counted_under_their_pipelines_name_and_each_end_once():
    metrics = Metrics(SimpleNamespace(depth=0), SimpleNamespace(leading=True))

    def run(name, **status):
        put(metrics, RUNS, {"pipeline": REPORT.name}, Key(REPORT.namespace, name), **status)

    def shown():
        return {
            name: value for name, value in scrape(metrics, "rondo_pipeline_").items() if value and "bucket" not in name
        }

    put(metrics, PIPELINES, queuedRuns=3)
    run("from-before-the-takeover", **FAILED)
    run("ticket", phase="Running", hasTurn=True)
    assert shown() == {"active_runs": 1, "queued_runs": 3, "unhealthy_runs": 1}
    run("ticket", **FAILED)
    run("ticket", **FAILED)
    durations = {"run_duration_seconds_count Failed": 1, "run_duration_seconds_sum Failed": 42}
    ended = {"runs_total Failed manual": 1, "last_run_duration_seconds": 42}
    assert shown() == {"queued_runs": 3, "unhealthy_runs": 2} | ended | durations
    assert b"ticket" not in metrics.render()

    metrics.changed(Change(PIPELINES, REPORT, None, None, False))
    metrics.changed(Change(RUNS, Key(REPORT.namespace, "ticket"), None, None, False))
    assert shown() == {"unhealthy_runs": 1} | durations
