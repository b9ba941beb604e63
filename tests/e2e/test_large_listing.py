"""`rondo list` gives the same lines when it takes a large cluster's shortcuts."""

import json

from typer.testing import CliRunner

from rondo.cli.main import app
from rondo.client.cluster import listing
from rondo.client.explain.health.calm import is_row_over
from rondo.kube import client
from tests.e2e.support import eventually, scheduled_job
from tests.e2e.support.instances import NEVER_SOON


def manifest(kind, name, **spec):
    return {"apiVersion": "rondo.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def test_trouble_is_found_in_the_server_s_cache_and_the_rest_is_skipped(kube, monkeypatch):
    calm, over = [f"calm-{number}" for number in range(4)], [f"over-{number}" for number in range(4)]
    kube.apply(*(scheduled_job(name, NEVER_SOON) for name in calm))
    kube.apply(scheduled_job("blocked", NEVER_SOON, dependsOn=[{"name": "absent"}]))
    kube.apply(manifest("Pipeline", "p", tasks=[{"name": "a", "external": True}]))
    kube.apply(*(manifest("Run", name, pipeline="p", cancel=True) for name in over))
    kube.apply(manifest("Run", "failed", pipeline="p", parameters={"UNKNOWN": "1"}))
    eventually(lambda: all(kube.condition("sj", name, "Healthy") for name in (*calm, "blocked", "p-a")))
    eventually(lambda: all(kube.status("run", name).get("finishedAt") for name in (*over, "failed")))
    eventually(lambda: kube.status("pipeline", "p").get("failedRun"))

    def troubles():
        words = ["list", "--trouble", "-o", "json", "-n", kube.namespace, "--kubeconfig", str(kube.cluster.kubeconfig)]
        return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)

    in_full, skipped, is_at_rest = troubles(), set(), listing.is_at_rest
    assert [each["name"] for each in in_full] == ["blocked", "p", "failed"]

    def noting(metadata, is_skipped):
        skipped.update([metadata["name"]] if is_skipped else [])
        return is_skipped

    monkeypatch.setattr(client, "OBJECTS_FOR_A_WAIT", 1)
    monkeypatch.setattr(listing, "_RUNS_FOR_A_LOOK_UP", 1)
    monkeypatch.setattr(listing, "is_at_rest", lambda body, now: noting(body["metadata"], is_at_rest(body, now)))
    monkeypatch.setattr(listing, "is_row_over", lambda metadata, cells: noting(metadata, is_row_over(metadata, cells)))
    assert troubles() == in_full
    assert skipped == {*calm, "p-a", *over}
