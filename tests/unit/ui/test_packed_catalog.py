"""A dashboard holds its jobs and Runs compressed, which no page may notice."""

import asyncio
import gc
from collections import deque
from copy import deepcopy
from types import SimpleNamespace

import pytest

from rondo.api.names import Key
from rondo.api.resources import OWN_KINDS, PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.client.explain.health.summaries import summary
from rondo.client.explain.record.lost_output import fate_of_pods
from rondo.client.job_view import JobView
from rondo.client.packing import Packer, is_packed
from rondo.ui.sources import ClusterSource, Source
from tests.unit.ui.clients import unlocked
from tests.unit.ui.shop import catalog_in, shop

TIME = "2026-03-03T02:00:00Z"
PAGES = ["", "timeline", "graph", "graph?open=default/sales", "backfills", "approvals", "failure?direction=earlier"]
PAGES += "pipelines/default/sales", f"pipelines/default/sales/{TIME}", "jobs/default/payroll-pay"
PAGES += [f"jobs/default/sales-revenue/{TIME}"]


@pytest.fixture(scope="module")
def world():
    return shop()


def watched(world):
    source = ClusterSource(SimpleNamespace(connection=SimpleNamespace(server="")), None, ())
    for kind in OWN_KINDS:
        bodies = (body for (each, _), body in world.objects.items() if each == kind)
        source.catalog.replace(kind, None, [source._trimmed(kind, body) for body in bodies])
    return source


@pytest.mark.parametrize("seconds_later", [0, 86400], ids=["with an operator", "without one"])
def test_every_page_is_the_same(world, seconds_later):
    async def pages(catalog):
        paths = [*PAGES, *(f"runs/{key}" for key in catalog.keys(RUNS))]
        async with unlocked(Source(catalog, ""), clock=lambda: world.now + seconds_later) as client:
            return [await (await client.get(f"/api/{path}", raise_for_status=True)).json() for path in paths]

    packed = watched(world).catalog
    assert all(is_packed(packed.body(kind, key)) for kind in (SCHEDULED_JOBS, RUNS) for key in packed.keys(kind))
    assert asyncio.run(pages(packed)) == asyncio.run(pages(catalog_in(world)))


def test_a_new_listing_holds_no_second_copy(world):
    source, key = watched(world), Key("default", "sales-revenue")
    assert source._trimmed(SCHEDULED_JOBS, world.objects[SCHEDULED_JOBS, key]) is source.catalog.body(
        SCHEDULED_JOBS, key
    )


def test_only_the_latest_runs_stay_parsed(world, monkeypatch):
    monkeypatch.setattr("rondo.client.catalog._SPARED_RUNS", deque(maxlen=2))
    monkeypatch.setattr("rondo.client.catalog._SPARED_SIBLINGS", deque(maxlen=0))
    catalog = watched(world).catalog
    assert catalog.siblings(Key("default", "sales")) and len(catalog.runs(Key("default", "sales"))) > 2
    gc.collect()
    assert len(catalog._parsed_runs) == 2


def test_a_pipelines_line_has_the_counts_of_its_packed_run(world):
    catalog, key = watched(world).catalog, Key("default", "sales")
    pipeline = deepcopy(world.objects[PIPELINES, key])
    line = pipeline["status"]["runs"][0]
    run = deepcopy(world.objects[RUNS, key._replace(name=line["name"])])
    line["state"], run["status"]["counts"] = "Running", {"running": 77}
    for body in (pipeline, run):
        body["metadata"]["resourceVersion"] += "0"
    catalog.put(PIPELINES, pipeline)
    catalog.put(RUNS, Packer().pack(run))
    assert summary(catalog, PIPELINES, key, world.now).running >= 77


def test_a_packed_job_still_tells_why_a_failed_try_has_no_pod(world):
    body = deepcopy(world.objects[SCHEDULED_JOBS, Key("default", "sales-revenue")])
    body["spec"]["jobTemplate"] = {"spec": {"template": {"spec": {"restartPolicy": "OnFailure", "containers": []}}}}
    failed = SimpleNamespace(state="Failed", reason="BackoffLimitExceeded")
    assert "restartPolicy: OnFailure" in fate_of_pods(JobView.of(Packer().pack(body)), failed, has_job=True)
