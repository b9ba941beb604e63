"""The operator's restart with 30 kept Runs for each of 1,000 Pipelines, against none, on a control plane of their own.

The Runs list ten tasks, as the fleet's do. The Pipelines have one, since their jobs would be the same on both sides.
"""

import asyncio
import time
from dataclasses import replace

from benchmarks import fleet_objects as objects
from benchmarks.airflow_peer.shapes import distant_schedule
from benchmarks.client import Client, Sightings
from benchmarks.fleet_runs import add_runs
from benchmarks.process import Operator
from benchmarks.stage import DEFAULT_CONTROLLER, Stage
from rondo.api.base import Json
from rondo.api.resources import NOTIFIERS, PIPELINES, RUNS, SCHEDULED_JOBS
from tests.cluster import HarnessError, Options, start_cluster
from tests.cluster.install import install_crds


async def measure(shared: Stage) -> None:
    options = Options(node=False, controller_flags=DEFAULT_CONTROLLER)
    with await asyncio.to_thread(start_cluster, options, provider="native") as cluster:
        install_crds(cluster)
        stage = replace(shared, cluster=cluster, client=Client(cluster.api))
        async with stage.client.session, stage.namespace("kept-runs", tidy=False) as namespace:
            await _compare(stage, namespace)


async def _compare(stage: Stage, namespace: str) -> None:
    client, count = stage.client, stage.size(1000)
    recorded = Sightings(lambda body: body.get("status", {}).get("history"))
    async with Operator(stage.cluster, [namespace]) as operator, client.watching(SCHEDULED_JOBS, namespace, recorded):
        await client.create(PIPELINES, namespace, map(_pipeline, range(count)))
        await client.create(NOTIFIERS, namespace, [objects.notifier()])
        await recorded.reach(count)
        await operator.settle()
    await _restart(stage, namespace, "no Runs")
    await add_runs(stage, [namespace])
    touched = Sightings()
    async with client.watching(RUNS, namespace, touched):
        await _restart(stage, namespace, "30 Runs each")
    if touched.times:
        raise HarnessError(f"the operator did not take {len(touched.times)} Runs for ended and kept")


async def _restart(stage: Stage, namespace: str, case: str) -> None:
    began = time.time()
    async with Operator(stage.cluster, [namespace]) as operator:
        stage.figures.add(f"1,000 Pipelines, {case}: restart, s", time.time() - began)
        await operator.settle()
        stage.figures.add(f"1,000 Pipelines, {case}: CPU s", operator.cpu_seconds)
        stage.figures.add(f"1,000 Pipelines, {case}: MiB", operator.resident_mib)
        stage.figures.add(f"1,000 Pipelines, {case}: peak MiB", operator.peak_mib)


def _pipeline(number: int) -> Json:
    manifest = objects.pipeline(number)
    return manifest | {
        "spec": manifest["spec"] | {"schedule": distant_schedule(), "tasks": manifest["spec"]["tasks"][:1]}
    }
