"""From an upstream Job's completion to its dependents' Jobs."""

import asyncio
import time

from benchmarks.client import Sightings
from benchmarks.figures import percentile
from benchmarks.process import Operator
from benchmarks.stage import Stage
from benchmarks.workloads import complete, install, overdue, owner_name
from rondo.api.resources import JOBS

_HANDOVERS = 100


async def chain(stage: Stage) -> None:
    """Each job depends on the one before it. The clock starts before the completion is sent."""
    client, count, created, delays = stage.client, stage.size(_HANDOVERS), Sightings(), []
    jobs = [overdue("link-0", 1)]
    jobs += [overdue(f"link-{number + 1}", 1, dependsOn=[{"name": f"link-{number}"}]) for number in range(count)]
    async with (
        stage.namespace("chain") as namespace,
        Operator(stage.cluster, [namespace]) as operator,
        client.watching(JOBS, namespace, created),
    ):
        await install(client, namespace, jobs)
        await created.reach(1)
        await operator.settle()
        for number in range(count):
            began = time.time()
            await complete(client, namespace, list(created.times)[number])
            delays.append((await created.reach(number + 2))[-1] - began)
            await asyncio.sleep(0.02)
    stage.figures.add("one dependent: p99 s", percentile(delays, 99))


async def fan_out(stage: Stage) -> None:
    client, count = stage.client, stage.size(1000)
    upstream = Sightings(lambda child: owner_name(child) == "upstream")
    created = Sightings(lambda child: owner_name(child) != "upstream")
    jobs = [overdue(f"job-{number:05}", 1, dependsOn=[{"name": "upstream"}]) for number in range(count)]
    async with stage.namespace("fan-out") as namespace, Operator(stage.cluster, [namespace]) as operator:
        async with client.watching(JOBS, namespace, upstream):
            await install(client, namespace, [overdue("upstream", 1)])
            await upstream.reach(1)
        await install(client, namespace, jobs)
        await operator.settle()
        async with client.watching(JOBS, namespace, created):
            began = time.time()
            await complete(client, namespace, next(iter(upstream.times)))
            stage.figures.add_delays("1,000 dependents: p99 s", (seen - began for seen in await created.reach(count)))
