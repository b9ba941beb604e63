"""The parts that need real pods, and so a second cluster, which has a node."""

import asyncio
import dataclasses
import statistics
from collections.abc import Collection

from benchmarks import continuous_handover, run_cost, takeover
from benchmarks.client import Client, Sightings
from benchmarks.process import Operator
from benchmarks.proxy import Proxy
from benchmarks.stage import Stage, minute_after, sleep_until
from benchmarks.workloads import install, job
from rondo.api.base import format_instant
from rondo.api.resources import JOBS
from tests.cluster import start_cluster
from tests.cluster.image import build_image
from tests.cluster.install import install_crds

NAMES = ("calls", "run-cost", "handover", "takeover")


async def measure(stage: Stage, names: Collection[str]) -> None:
    with await asyncio.to_thread(start_cluster) as cluster:
        await asyncio.to_thread(install_crds, cluster)
        stage = dataclasses.replace(stage, cluster=cluster, client=Client(cluster.api))
        async with stage.client.session, asyncio.TaskGroup() as group:
            if "calls" in names:
                group.create_task(_calls(stage))  # one pod a minute disturbs nothing
            if "run-cost" in names:
                await run_cost.measure(stage)
            if "handover" in names:
                await _handover(stage)
            if "takeover" in names:
                await _takeover(stage)


async def _calls(stage: Stage) -> None:
    """All that the operator sends for an instance whose pod runs and succeeds, and whose Job is then deleted."""
    proxy, deleted = Proxy(stage.client), Sightings()
    async with (
        stage.namespace("calls") as namespace,
        proxy.serving(stage.cluster),
        Operator(stage.cluster, [namespace], proxy.kubeconfig) as operator,
        stage.client.watching(JOBS, namespace, lambda type_, job: deleted(type_, job) if type_ == "DELETED" else None),
    ):
        first = minute_after(5)
        spec = {"startAt": format_instant(first), "successfulJobsHistoryLimit": 0}
        await install(stage.client, namespace, [job("ordinary", "* * * * *", script="sleep 5", **spec)])
        for number in range(stage.rounds):
            await sleep_until(first + 60 * number - 1)
            proxy.calls.clear()
            await deleted.reach(number + 1)
            await asyncio.sleep(3)  # for whatever the pod's going may bring
            await operator.settle()
            stage.figures.add("an instance: writes", proxy.calls.total() - proxy.calls["GET"])
            stage.figures.add("an instance: reads", proxy.calls["GET"])


async def _handover(stage: Stage) -> None:
    for name, gaps in (await asyncio.to_thread(continuous_handover.measure, stage.cluster)).items():
        stage.figures.add(f"{name}: next pod after a pod's end, median s", statistics.median(gaps.from_pod_end))
        stage.figures.add(f"{name}: next pod after a pod's end, worst s", max(gaps.from_pod_end))
        stage.figures.add(f"{name}: next pod after a container's exit, median s", statistics.median(gaps.from_exit))


async def _takeover(stage: Stage) -> None:
    image = await asyncio.to_thread(build_image)
    await asyncio.to_thread(stage.cluster.load_image, image.archive)
    result = await asyncio.to_thread(takeover.measure, stage.cluster, image, stage.rounds)
    for name, rounds in zip(("rolling restart", "kill -9"), result, strict=True):
        for seconds in rounds:
            stage.figures.add(f"takeover: {name}, s", seconds)
