"""The CPU that an instance costs with its pod's events: in release 0.2.0, today, and with a start in two steps.

All run side by side, each on its own copy of a small fleet, which is of plain jobs or of Pipelines.
"""

import asyncio
import tempfile
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks import fleet_objects as objects
from benchmarks.client import Sightings
from benchmarks.process import Operator
from benchmarks.stage import Stage, minute_after, sleep_until
from benchmarks.stand_ins import run_step_by_step, running_jobs
from benchmarks.workloads import install
from rondo.api.base import Json, format_instant, parse_instant
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS, Resource
from rondo.kube.client import path_of
from rondo.planning.zones import DAY
from tests.e2e.support.releases import released_program

_CHAINS = 10


async def measure(stage: Stage) -> None:
    async with AsyncExitStack() as stack:
        released = released_program(Path(stack.enter_context(tempfile.TemporaryDirectory())), "0.2.0")
        contenders = {
            "0.2.0": (released, (), SCHEDULED_JOBS),
            "today": (None, (), SCHEDULED_JOBS),
            "two steps": (None, ("--two-step-start",), SCHEDULED_JOBS),
            "a task, 0.2.0": (released, (), PIPELINES),
            "a task, today": (None, (), PIPELINES),
        }
        operators, kinds = {}, {}
        for title, (program, flags, kind) in contenders.items():
            namespace = await stack.enter_async_context(stage.namespace("cost"))
            operator = Operator(stage.cluster, [namespace], program=program, flags=flags)
            operators[title] = namespace, await stack.enter_async_context(operator)
            kinds[namespace] = kind
        await asyncio.gather(*(_populate(stage, *each, kinds[each[0]]) for each in operators.values()))
        # The first minute fills the caches, and is not counted.
        times = range(first := minute_after(15), first + 60 * (stage.rounds + 1), 60)
        for namespace, _ in operators.values():
            await stack.enter_async_context(running_jobs(stage.client, namespace, run_step_by_step))
            await _set_lifetime(stage, namespace, times, kinds[namespace])
        for due in times:
            await sleep_until(due - 0.5)
            costs = await asyncio.gather(*(_minute(stage, *each, due) for each in operators.values()))
            for title, cost in zip(operators, costs, strict=True) if due != first else ():
                stage.figures.add(f"an instance with its pod, {title}: CPU ms", cost)


async def _populate(stage: Stage, namespace: str, operator: Operator, kind: Resource = SCHEDULED_JOBS) -> None:
    await stage.client.send(
        "POST", f"/api/v1/namespaces/{namespace}/serviceaccounts", {"metadata": {"name": "default"}}
    )
    numbers = range(stage.size(_CHAINS))
    if kind == PIPELINES:
        recorded = Sightings(lambda body: body.get("status", {}).get("history"))
        async with stage.client.watching(SCHEDULED_JOBS, namespace, recorded):
            await stage.client.create(PIPELINES, namespace, map(_pipeline, numbers))
            await recorded.reach(len(numbers) * objects.TASKS)
        await operator.settle()
    else:
        await install(stage.client, namespace, [each for number in numbers for each in objects.plain_chain(number)])
    await operator.stop()
    await objects.add_pasts(stage.client, namespace)
    await operator.start()


def _pipeline(number: int) -> Json:
    """The same work as `plain_chain`."""
    manifest = objects.pipeline(number)
    del manifest["spec"]["tasks"][-1]["pool"]
    manifest["spec"] |= {"schedule": "* * * * *", "startAt": format_instant(int(time.time()) + DAY)}
    return manifest


async def _set_lifetime(stage: Stage, namespace: str, times: Sequence[int], kind: Resource = SCHEDULED_JOBS) -> None:
    lifetime = {"spec": {"startAt": format_instant(times[0]), "endAt": format_instant(times[-1] + 1)}}
    names = [each["metadata"]["name"] for each in (await stage.client.list(kind, namespace))["items"]]
    await stage.client.send_all("PATCH", ((path_of(kind, namespace, name), lifetime) for name in names))


async def _minute(stage: Stage, namespace: str, operator: Operator, due: int) -> float:
    count, cpu = stage.size(_CHAINS) * objects.TASKS, operator.cpu_seconds
    succeeded = Sightings(lambda body: parse_instant(body["status"].get("lastSuccessfulTime", format_instant(0))) > due)
    async with stage.client.watching(SCHEDULED_JOBS, namespace, succeeded):
        await succeeded.reach(count)
    await operator.settle()
    return 1000 * (operator.cpu_seconds - cpu) / count
