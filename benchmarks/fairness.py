"""How Rondo behaves under pressure: from one job's backlog, from a deep chain, and from a server that answers 429."""

import asyncio
import random
import time
from collections.abc import Awaitable

from benchmarks.client import Sightings
from benchmarks.process import Operator
from benchmarks.proxy import Proxy
from benchmarks.stage import Stage
from benchmarks.workloads import Probe, completing, install, overdue
from rondo.api.limits import MAX_INSTANCES, MAX_RUNNING
from rondo.api.resources import EVENTS, JOBS, SCHEDULED_JOBS
from rondo.kube.client import path_of
from tests.cluster import HarnessError

_SEATS = 4


async def backlog(stage: Stage) -> None:
    """The largest backlog that a job may have runs flat out, and a dependent waits for it, in the probe's namespace."""
    client = stage.client
    jobs = [
        overdue("backlog", MAX_INSTANCES, maxConcurrent=MAX_RUNNING),
        overdue("backlog-dependent", MAX_INSTANCES, maxConcurrent=MAX_RUNNING, dependsOn=[{"name": "backlog"}]),
    ]
    async with stage.namespace("backlog") as namespace, Operator(stage.cluster, [namespace]):
        probe = Probe(client, namespace)
        await probe.install()
        async with completing(client, namespace, "backlog") as created:
            await client.create(SCHEDULED_JOBS, namespace, jobs)
            delays = await probe.delays(10, 0.3)
            await created.reach(2 * MAX_RUNNING)
        stage.figures.add("beside a backlog: run-now, worst s", max(delays))


async def deep_chain(stage: Stage) -> None:
    """A chain is created in random order and then closed to a cycle, while another namespace asks for runs."""
    client, count = stage.client, stage.size(2000)
    jobs = [overdue(f"link-{number}", 1, dependsOn=[{"name": f"link-{number - 1}"}]) for number in range(1, count)]
    random.Random(0).shuffle(jobs)
    async with (
        stage.namespace("deep") as namespace,
        stage.namespace("neighbour") as neighbour,
        Operator(stage.cluster, [namespace, neighbour]) as operator,
    ):
        probe = Probe(client, neighbour)
        await probe.install()
        await install(client, namespace, [overdue("link-0", 1, suspend=True)])

        async def until_all_say(reason: str, change: Awaitable[object]) -> None:
            saying = Sightings(lambda body: reason in str(body.get("status", {}).get("unstarted")))
            async with client.watching(SCHEDULED_JOBS, namespace, saying):
                began, cpu = time.time(), operator.cpu_seconds
                await change
                stage.figures.add(f"deep chain: all {reason}, s", (await saying.reach(len(jobs)))[-1] - began)
                stage.figures.add(f"deep chain: CPU until all {reason}, s", operator.cpu_seconds - cpu)

        async def create_as_kubectl_does() -> None:
            for each in jobs:
                await client.create(SCHEDULED_JOBS, namespace, [each])

        async def build_and_close() -> None:
            await until_all_say("UpstreamUnfinished", create_as_kubectl_does())
            closing = {"spec": {"dependsOn": [{"name": f"link-{count - 1}"}]}}
            path = path_of(SCHEDULED_JOBS, namespace, "link-0")
            await until_all_say("DependencyCycle", client.send("PATCH", path, closing))

        work = asyncio.create_task(build_and_close())
        stage.figures.add("beside a deep chain: run-now, worst s", max(await probe.delays_during(work)))
        await work


async def throttled(stage: Stage) -> None:
    """Jobs are resumed behind a proxy with few seats. Each must still get its Job, status, Event and clean-up."""
    client, count, proxy = stage.client, stage.size(100), Proxy(stage.client)
    names = [f"job-{number}" for number in range(count)]
    told, deleted = Sightings(), Sightings()
    async with (
        stage.namespace("throttled") as namespace,
        proxy.serving(stage.cluster),
        Operator(stage.cluster, [namespace], proxy.kubeconfig) as operator,
    ):
        await install(client, namespace, [overdue(n, 1, suspend=True, successfulJobsHistoryLimit=0) for n in names])
        await operator.settle()
        proxy.seats, began = _SEATS, time.time()
        async with (
            completing(client, namespace, "job") as created,
            client.watching(EVENTS, namespace, told),
            client.watching(JOBS, namespace, lambda type_, job: deleted(type_, job) if type_ == "DELETED" else None),
        ):
            resume = {"spec": {"suspend": False}}
            await client.send_all("PATCH", ((path_of(SCHEDULED_JOBS, namespace, name), resume) for name in names))
            stage.figures.add("429: last Job s", (await created.reach(count))[-1] - began)
            stage.figures.add("429: last clean-up s", (await deleted.reach(count))[-1] - began)
            await asyncio.sleep(0.2)
        if len(created.times) != count:
            raise HarnessError(f"{count} instances got {len(created.times)} Jobs")
    stage.figures.add("429: Events lost", count - len(told.times))
    stage.figures.add("429: refusals", proxy.refused)
    stage.figures.add("429: calls before Retry-After was over", proxy.too_early)
