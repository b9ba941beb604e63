"""10,000 jobs like users' own, on a control plane of their own. They go on running while they are measured."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import Path

import aiohttp

from benchmarks import fleet_load
from benchmarks import fleet_objects as objects
from benchmarks.client import Client, Sightings
from benchmarks.figures import percentile
from benchmarks.fleet_runs import add_runs
from benchmarks.process import Operator
from benchmarks.stage import DEFAULT_CONTROLLER, Stage
from benchmarks.stand_ins import run_at_once, running_jobs
from benchmarks.standby import take_over
from benchmarks.workloads import Probe, overdue, owner_name
from rondo.api.base import Json
from rondo.api.names import MANAGED_LABEL, Key
from rondo.api.resources import JOBS, NOTIFIERS, PIPELINES, PODS, POOLS, RUNS, SCHEDULED_JOBS, Resource
from rondo.kube.client import path_of
from tests.cluster import Options, start_cluster
from tests.cluster.install import install_crds

_TEAMS = [f"team-{number}" for number in range(10)]
_PROBES = 100
# Where the API server is so busy that a renewal could take longer than the usual Lease allows.
_LONG_LEASE = ("--lease-seconds=120",)
_RONDO = str(Path(sys.executable).with_name("rondo"))


async def measure(shared: Stage) -> None:
    options = Options(node=False, controller_flags=DEFAULT_CONTROLLER)
    with await asyncio.to_thread(start_cluster, options, provider="native") as cluster:
        install_crds(cluster)
        stage = replace(shared, cluster=cluster, client=Client(cluster.api))
        async with stage.client.session:
            await populate(stage)
            async with running(stage):
                for _ in range(stage.rounds):
                    await one_round(stage)
                await work_off_an_outage(stage)


def running(stage: Stage) -> AbstractAsyncContextManager[None]:
    def is_left_out(child: Json) -> bool:
        return child["metadata"]["namespace"] in ("probe", fleet_load.BARE_NAMESPACE)

    return running_jobs(stage.client, None, run_at_once, is_left_out)


def pipelines(stage: Stage) -> list[Key]:
    """The last has a namespace to itself."""
    count = stage.size(1000)
    homes = [_TEAMS[number * len(_TEAMS) // count] for number in range(count - 1)] + ["small"]
    return [Key(home, f"flow-{number:04}") for number, home in enumerate(homes)]


async def populate(stage: Stage) -> None:
    """The operator writes the Pipelines' jobs. Their past is added while it is stopped."""
    client, keys = stage.client, pipelines(stage)
    homes = sorted({key.namespace for key in keys})
    for name in {*_TEAMS, *homes, "probe", fleet_load.BARE_NAMESPACE}:
        await client.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        await client.send("POST", f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})
    recorded = Sightings(lambda body: body.get("status", {}).get("history"))
    async with (
        running(stage),
        Operator(stage.cluster, ["probe"], everywhere=True, flags=_LONG_LEASE) as operator,
        client.watching(SCHEDULED_JOBS, None, recorded),
    ):
        for name in homes:
            await client.create(POOLS, name, [objects.pool()])
        bodies = ((path_of(PIPELINES, key.namespace), objects.pipeline(number)) for number, key in enumerate(keys))
        await client.send_all("POST", bodies)
        await recorded.reach(len(keys) * objects.TASKS)
        await Probe(client, "probe").install()
        await operator.settle()
    for name in homes:
        await objects.add_pasts(client, name)
        await client.create(NOTIFIERS, name, [objects.notifier()])
    await add_runs(stage, homes)


async def work_off_an_outage(stage: Stage) -> None:
    async with Operator(stage.cluster, ["probe"], everywhere=True, flags=_LONG_LEASE) as operator:
        await fleet_load.outage(stage, operator, pipelines(stage))
        await operator.settle()


async def one_round(stage: Stage) -> None:
    client, add, name = stage.client, stage.figures.add, f"zz-{time.time_ns()}"
    probe = Probe(client, "probe")
    async with Operator(stage.cluster, ["probe"]) as operator:
        await operator.settle()
        add("fleet: a run-now with one job, p99 s", percentile(await probe.delays(_PROBES, 0.1), 99))
    await fleet_load.bare_client(stage, pipelines(stage))
    began = time.time()
    await asyncio.gather(*(_read_all(client, each) for each in (SCHEDULED_JOBS, PIPELINES, RUNS, JOBS, PODS)))
    add("fleet: a bare client's listing, s", time.time() - began)
    # The due job is the last of its namespace that the new process lists.
    await client.create(SCHEDULED_JOBS, _TEAMS[-1], [overdue(name, 1)])
    created, began = Sightings(lambda child: owner_name(child) == name), time.time()
    async with (
        client.watching(JOBS, _TEAMS[-1], created),
        Operator(stage.cluster, ["probe"], everywhere=True) as operator,
    ):
        add("fleet: restart, s", (await created.reach(1))[0] - began)
        await operator.settle()
        add("fleet: restart, peak MiB", operator.peak_mib)
        await take_over(stage, operator, _TEAMS[-1])
        add("fleet: a run-now, p99 s", percentile(await probe.delays(_PROBES, 0.1), 99))
        await fleet_load.sustained(stage, operator, pipelines(stage))
        async with aiohttp.request("GET", f"http://127.0.0.1:{operator.port}/metrics", raise_for_status=True) as scrape:
            await scrape.read()
        await _commands(stage)
        add("fleet: running and scraped, peak MiB", operator.peak_mib)


async def _commands(stage: Stage) -> None:
    last = f"flow-{stage.size(1000) - 1:04}-step{objects.TASKS - 1}"
    among_many = f"flow-{stage.size(1000) // len(_TEAMS) - 1:04}-step{objects.TASKS - 1}"
    commands: dict[str, Sequence[str]] = {
        "kubectl get sj -A -o json": ("kubectl", "get", "sj", "-A", "-o", "json"),
        "rondo list -A": (_RONDO, "list", "-A"),
        "rondo list -A --trouble": (_RONDO, "list", "-A", "--trouble"),
        "why in a namespace of 10": (_RONDO, "why", last, "-n", "small"),
        "why in a namespace of 1,000": (_RONDO, "why", among_many, "-n", _TEAMS[0]),
    }
    for title, command in commands.items():
        began, environment = time.time(), stage.cluster.environment
        await asyncio.to_thread(subprocess.run, command, env=environment, stdout=subprocess.DEVNULL, check=True)
        stage.figures.add(f"fleet: {title}, s", time.time() - began)


async def _read_all(client: Client, resource: Resource) -> None:
    """In pages of kubectl's size, and parsed."""
    query = "limit=500" + (f"&labelSelector={MANAGED_LABEL}=true" if resource in (JOBS, PODS) else "")
    page = await client.list(resource, None, query)
    while token := page["metadata"].get("continue"):
        page = await client.list(resource, None, f"{query}&continue={token}")
