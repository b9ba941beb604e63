"""The operator's memory with 30 kept Runs for each of 1,000 Pipelines, against none, on a control plane of their own.

The Runs list ten tasks, as the fleet's do. The Pipelines have one, since their jobs would be the same on both sides.
"""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import replace

from benchmarks import fleet_objects as objects
from benchmarks.client import Client, Sightings
from benchmarks.process import Operator
from benchmarks.stage import DEFAULT_CONTROLLER, Stage
from benchmarks.workloads import LONG_AGO
from rondo.api.base import Json, ObjectMeta
from rondo.api.conditions import Finding
from rondo.api.reasons import Reason
from rondo.api.resources import NOTIFIERS, PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.api.run import RunStatus, RunTask
from rondo.api.scheduledjob_status import State, Trigger
from rondo.kinds.run.objects import creation_of, planned_run
from rondo.kinds.run.status import counted, in_words, with_phase
from rondo.planning.zones import DAY
from tests.cluster import HarnessError, Options, start_cluster
from tests.cluster.install import install_crds

_KEPT = 30  # the default of runsHistoryLimit
_CRD = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{RUNS.plural}.rondo.dev"


async def measure(shared: Stage) -> None:
    options = Options(node=False, controller_flags=DEFAULT_CONTROLLER)
    with await asyncio.to_thread(start_cluster, options, provider="native") as cluster:
        install_crds(cluster)
        stage = replace(shared, cluster=cluster, client=Client(cluster.api))
        async with stage.client.session, stage.namespace("kept-runs", tidy=False) as namespace:
            await _compare(stage, namespace)


async def _compare(stage: Stage, namespace: str) -> None:
    client, count = stage.client, stage.size(1000)
    await _set_status_subresource(stage, None)
    recorded = Sightings(lambda body: body.get("status", {}).get("history"))
    async with Operator(stage.cluster, [namespace]) as operator, client.watching(SCHEDULED_JOBS, namespace, recorded):
        await client.create(PIPELINES, namespace, map(_pipeline, range(count)))
        await client.create(NOTIFIERS, namespace, [objects.notifier()])
        await recorded.reach(count)
        await operator.settle()
    await _restart(stage, namespace, "no Runs")
    pipelines = [
        ObjectMeta.model_validate(each["metadata"]) for each in (await client.list(PIPELINES, namespace))["items"]
    ]
    await client.create(RUNS, namespace, (run for pipeline in pipelines for run in _runs(pipeline)))
    await _set_status_subresource(stage, {"status": {}})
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
        stage.figures.add(f"1,000 Pipelines, {case}: MiB", operator.resident_mib)
        stage.figures.add(f"1,000 Pipelines, {case}: peak MiB", operator.peak_mib)


async def _set_status_subresource(stage: Stage, subresources: Json | None) -> None:
    """Without it, one call creates a Run with its status, which halves the time of the set-up."""
    (version,) = (await asyncio.to_thread(stage.cluster.api.request, "GET", _CRD))["spec"]["versions"]
    await stage.client.send("PATCH", _CRD, {"spec": {"versions": [version | {"subresources": subresources}]}})


def _pipeline(number: int) -> Json:
    manifest = objects.pipeline(number)
    return manifest | {"spec": manifest["spec"] | {"schedule": "0 0 29 2 *", "tasks": manifest["spec"]["tasks"][:1]}}


def _runs(pipeline: ObjectMeta) -> Iterator[Json]:
    for planned in range(LONG_AGO, LONG_AGO + _KEPT * DAY, DAY):
        began = planned + hash(pipeline.name) % 3600
        ended = {"state": State.SUCCEEDED, "reason": Reason.COMPLETED, "try": 1}
        tasks = tuple(
            RunTask.model_validate(
                ended | {"name": f"step{n}", "startedAt": began + 67 * n, "finishedAt": began + 67 * (n + 1)}
            )
            for n in range(objects.TASKS)
        )
        counts, run = counted(task.state for task in tasks), planned_run(pipeline, planned, Trigger.SCHEDULE)
        status = RunStatus(tasks=tasks, counts=counts, progress=in_words(counts), started_at=began)
        stored = run.model_copy(
            update={"status": status, "metadata": run.metadata.model_copy(update={"generation": 1})}
        )
        status = with_phase(stored, State.SUCCEEDED, Finding(Reason.COMPLETED), began + 67 * objects.TASKS)
        yield creation_of(run) | {"status": status.to_json()}
