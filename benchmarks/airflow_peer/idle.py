"""The memory and CPU of each with 1,000 pipelines of ten tasks, none of them due. Both are read in the same minutes."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from benchmarks.airflow_peer import shapes, usage
from benchmarks.airflow_peer.deployment import Airflow, Programs, deploy
from benchmarks.airflow_peer.names import CPU, MEMORY, figure
from benchmarks.airflow_peer.settings import TUNED
from benchmarks.client import PATIENCE_SECONDS, Client, Sightings
from benchmarks.process import Operator
from benchmarks.stage import DEFAULT_CONTROLLER, Stage
from benchmarks.workloads import job
from rondo.api.resources import JOBS, PIPELINES, SCHEDULED_JOBS
from tests.cluster import Cluster, HarnessError, Options, start_cluster
from tests.cluster.install import install_crds

_PIPELINES = 1000
_TASKS = shapes.graph(10, waits_for=2)
_WINDOW_SECONDS = 60  # Airflow's scheduler has chores that come once a minute.
_QUIET_SECONDS = 3
_NAMESPACE = "default"

Processes = Mapping[str, int]


async def measure(stage: Stage, programs: Programs) -> None:
    """The control plane is a new one, since one that has held other objects need not grow to hold these."""
    count = stage.size(_PIPELINES)
    options = Options(node=False, controller_flags=DEFAULT_CONTROLLER)
    with await asyncio.to_thread(start_cluster, options, provider="native") as cluster:
        install_crds(cluster)
        store = {name: usage.component(cluster, name) for name in ("kube-apiserver", "etcd")}
        async with _airflow(programs, count) as (deployment, airflow), Operator(cluster, [_NAMESPACE]) as operator:
            await operator.settle()
            empty = _resident(store)
            async with _pipelines(cluster, count) as client:
                await deployment.wait_for_dags(count)
                await operator.settle()
                own, rondo = replace(stage, cluster=cluster, client=client), usage.operator_pid(operator)
                for _ in range(stage.rounds):
                    await _one_round(own, airflow, rondo, store, empty)


async def _one_round(
    stage: Stage, airflow: Processes, rondo: int, store: Processes, empty: Mapping[str, float]
) -> None:
    processes, add = {**airflow, "Rondo": rondo}, stage.figures.add
    cpu = await _idle_cpu(stage.client, {**processes, **store}, stage.size(_WINDOW_SECONDS))
    memory = {name: usage.memory_mib(pid) for name, pid in processes.items()}
    for what, values in ((MEMORY, memory), (CPU, cpu)):
        add(figure("Airflow", what), sum(values[name] for name in airflow))
        for name, value in values.items():
            add(figure(name, what), value)
    growth = {name: mib - empty[name] for name, mib in _resident(store).items()}
    for name, mib in growth.items():
        add(figure(name, "MiB more for Rondo"), mib)
    add(figure("Rondo with that growth", MEMORY), memory["Rondo"] + sum(growth.values()))


@asynccontextmanager
async def _airflow(programs: Programs, count: int) -> AsyncIterator[tuple[Airflow, Processes]]:
    """Yields while it still parses. It has no triggerer and no worker, which it needs only to run tasks."""
    async with deploy(programs, TUNED, shapes.dag_files("idle", count, _TASKS)) as airflow, AsyncExitStack() as stack:
        services = {
            "PostgreSQL": airflow.database.service,
            "dag-processor": await stack.enter_async_context(airflow.component("dag-processor")),
            "scheduler": await stack.enter_async_context(airflow.scheduler()),
            "api-server": await stack.enter_async_context(airflow.api_server()),
        }
        yield airflow, {f"its {name}": service.process.pid for name, service in services.items()}
        airflow.check()
        if await airflow.database.count("dag_run"):
            raise HarnessError("Airflow was not idle: it started a run")


@asynccontextmanager
async def _pipelines(cluster: Cluster, count: int) -> AsyncIterator[Client]:
    """Yields once the operator has written and checked the job of every task."""
    client, schedule = Client(cluster.api), shapes.distant_schedule()
    recorded = Sightings(lambda body: body.get("status", {}).get("history"))
    async with client.session:
        async with client.watching(SCHEDULED_JOBS, _NAMESPACE, recorded):
            bodies = (shapes.pipeline(job(name, schedule), _TASKS) for name in shapes.names("idle", count))
            await client.create(PIPELINES, _NAMESPACE, bodies)
            await recorded.reach(count * len(_TASKS))
        yield client
        if (await client.list(JOBS, _NAMESPACE, "limit=1"))["items"]:
            raise HarnessError("Rondo was not idle: it created a Job")


async def _idle_cpu(client: Client, processes: Processes, seconds: float) -> dict[str, float]:
    """Statuses are still written after the set-up, and an operator that waits for a slow server looks settled."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            written = (await client.calls())["PUT"]
            await asyncio.sleep(_QUIET_SECONDS)
            if (await client.calls())["PUT"] > written:
                continue
            cpu = await _cpu_percent(processes, seconds)
            if (await client.calls())["PUT"] == written:
                return cpu


async def _cpu_percent(processes: Processes, seconds: float) -> dict[str, float]:
    before, began = {name: usage.cpu_seconds(pid) for name, pid in processes.items()}, time.monotonic()
    await asyncio.sleep(seconds)
    elapsed = time.monotonic() - began
    return {name: 100 * (usage.cpu_seconds(pid) - before[name]) / elapsed for name, pid in processes.items()}


def _resident(processes: Processes) -> dict[str, float]:
    """Not PSS, which would change whenever another cluster starts or stops using the same programs."""
    return {name: usage.memory_mib(pid, "Rss") for name, pid in processes.items()}
