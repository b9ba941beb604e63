"""How much the API server and etcd grow for 1,000 idle Pipelines like the fleet's, in the last release and today.

Each round gives each release a new control plane with its own CRDs, since a used one need not grow to hold more.
"""

import asyncio
import tempfile
from pathlib import Path

from benchmarks import fleet_objects as objects
from benchmarks.airflow_peer import shapes, usage
from benchmarks.client import Client, Sightings
from benchmarks.process import Operator
from benchmarks.stage import DEFAULT_CONTROLLER, Stage
from rondo.api.base import Json
from rondo.api.conditions import READY, finding_in_json
from rondo.api.resources import JOBS, PIPELINES, POOLS, SCHEDULED_JOBS
from tests.cluster import Cluster, HarnessError, Options, start_cluster
from tests.cluster.install import CRDS
from tests.e2e.support.releases import apply_crds, released_program

_NAMESPACE = "default"
_LONG_LEASE = ("--lease-seconds=120",)


async def measure(stage: Stage) -> None:
    with tempfile.TemporaryDirectory() as name:
        contenders = {"0.2.0": (released_program(Path(name), "0.2.0"), Path(name) / "crds"), "today": (None, CRDS)}
        for _ in range(stage.rounds):
            for title, (program, crds) in contenders.items():
                options = Options(node=False, controller_flags=DEFAULT_CONTROLLER)
                with await asyncio.to_thread(start_cluster, options, provider="native") as cluster:
                    apply_crds(cluster, crds)
                    cluster.kubectl("wait", "--for=condition=Established", "crds", "--all")
                    for figure, value in (await _growth(cluster, program, stage.size(1000))).items():
                        stage.figures.add(f"1,000 idle Pipelines, {title}: {figure}", value)


async def _growth(cluster: Cluster, program: Path | None, count: int) -> dict[str, float]:
    client, store = Client(cluster.api), {name: usage.component(cluster, name) for name in ("kube-apiserver", "etcd")}
    recorded = Sightings(lambda body: body["status"].get("history"))
    ready = Sightings(lambda body: finding_in_json(body, READY, "True"))
    async with (
        client.session,
        Operator(cluster, [_NAMESPACE], program=program, flags=_LONG_LEASE) as operator,
        client.watching(SCHEDULED_JOBS, _NAMESPACE, recorded),
        client.watching(PIPELINES, _NAMESPACE, ready),
    ):
        await client.create(POOLS, _NAMESPACE, [objects.pool()])
        await operator.settle()
        costs, before = await _costs(client), _usage(store)
        await client.create(PIPELINES, _NAMESPACE, map(_idle, range(count)))
        await recorded.reach(count * objects.TASKS)
        await ready.reach(count)
        await operator.settle()
        if (await client.list(JOBS, _NAMESPACE, "limit=1"))["items"]:
            raise HarnessError("Rondo was not idle: it created a Job")
        after = _usage(store) | await _costs(client)
        return {figure: value - (before | costs)[figure] for figure, value in after.items()}


def _idle(number: int) -> Json:
    manifest = objects.pipeline(number)
    return manifest | {"spec": manifest["spec"] | {"schedule": shapes.distant_schedule()}}


def _usage(store: dict[str, int]) -> dict[str, float]:
    """Not PSS, which would change whenever another cluster starts or stops using the same programs."""
    each = {f"{name}, MiB more": usage.memory_mib(pid, "Rss") for name, pid in store.items()}
    return each | {"MiB more": sum(each.values()), "their CPU s": sum(map(usage.cpu_seconds, store.values()))}


async def _costs(client: Client) -> dict[str, float]:
    """What explains the growth. It has the API server collect its garbage, so it comes after `_usage`."""
    profile = await client.send("GET", "/debug/pprof/heap?gc=1&debug=1")
    heap = int(profile.rpartition(b"# HeapAlloc = ")[2].split()[0])
    revision = (await client.list(JOBS, _NAMESPACE, "limit=1"))["metadata"]["resourceVersion"]
    return {"live heap, MiB more": heap / 2**20, "writes": int(revision)}
