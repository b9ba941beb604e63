"""A chain and a burst, up to each task's hand-over. The two take turns, and the other's scheduler is off meanwhile."""

import statistics
import time
from collections.abc import Sequence
from itertools import pairwise

from benchmarks.airflow_peer import names, shapes
from benchmarks.airflow_peer.deployment import Airflow, Programs, deploy
from benchmarks.airflow_peer.settings import EAGER
from benchmarks.client import Sightings
from benchmarks.figures import percentile
from benchmarks.process import Operator
from benchmarks.stage import Stage, minute_after, sleep_until
from benchmarks.workloads import complete, completing, install, job, overdue
from rondo.api.base import format_instant
from rondo.api.resources import JOBS, PIPELINES

_CHAIN = 50
_BURST = 1000
_INSTALL_SECONDS = 30  # for Rondo to take in the jobs of a burst


async def measure(stage: Stage, programs: Programs) -> None:
    chain, count, add = shapes.graph(stage.size(_CHAIN), waits_for=1), stage.size(_BURST), stage.figures.add
    files = shapes.dag_files("chain", 1, chain) | shapes.dag_files("burst", count, shapes.graph(1, waits_for=0))
    async with deploy(programs, EAGER, files) as airflow:
        async with airflow.component("dag-processor"):
            await airflow.wait_for_dags(count + 1)
        for _ in range(stage.rounds):
            async with airflow.scheduler():
                add(names.AIRFLOW_STEP, _step(await _airflow_delays(airflow, "chain", len(chain))))
                alone = percentile(await _airflow_delays(airflow, "burst", count), 99)
                # Its docs advise more schedulers while there is CPU to spare, and there are two cores.
                async with airflow.scheduler():
                    paired = percentile(await _airflow_delays(airflow, "burst", count), 99)
            add(names.AIRFLOW_BURST_ONE, alone)
            add(names.AIRFLOW_BURST_TWO, paired)
            add(names.AIRFLOW_BURST, min(alone, paired))
            async with stage.namespace("beside") as namespace, Operator(stage.cluster, [namespace]) as operator:
                add(names.RONDO_STEP, _step(await _rondo_chain(stage, namespace, operator, chain)))
                add(names.RONDO_BURST, percentile(await _rondo_burst(stage, namespace, operator, count), 99))


def _step(handovers: Sequence[float]) -> float:
    return statistics.median(later - earlier for earlier, later in pairwise(handovers))


async def _airflow_delays(airflow: Airflow, prefix: str, tasks: int) -> list[float]:
    due = int(time.time()) + 3
    await airflow.make_due(prefix, due)
    await sleep_until(due)
    times = await airflow.handovers(tasks)
    await airflow.end_runs()
    return [handed - due for handed in times]


async def _rondo_chain(stage: Stage, namespace: str, operator: Operator, chain: shapes.Graph) -> list[float]:
    """The first Job is held until the whole Pipeline is set up, as Airflow's DAG is parsed beforehand."""
    client, first = stage.client, Sightings()
    async with client.watching(JOBS, namespace, first):
        await client.create(PIPELINES, namespace, [shapes.pipeline(overdue("chain", 1), chain)])
        await first.reach(1)
    await operator.settle()
    async with completing(client, namespace, "chain") as created:
        began = time.time()
        await complete(client, namespace, next(iter(first.times)))
        times = [began, *await created.reach(len(chain) - 1)]
    await operator.settle()
    return times


async def _rondo_burst(stage: Stage, namespace: str, operator: Operator, count: int) -> list[float]:
    client, created, due = stage.client, Sightings(), minute_after(_INSTALL_SECONDS)
    once = {"startAt": format_instant(due), "endAt": format_instant(due + 1)}
    await install(client, namespace, [job(name, "* * * * *", **once) for name in shapes.names("burst", count)])
    await operator.settle()
    async with client.watching(JOBS, namespace, created):
        await sleep_until(due)
        times = await created.reach(count)
    await operator.settle()
    return [seen - due for seen in times]
