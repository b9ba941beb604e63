"""The CPU that an instance costs with its pod's events: in the last release, today, and with a start in two steps.

The three run side by side, each on its own copy of a fleet that the last release can run too.
"""

import asyncio
import tempfile
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks import fleet_objects as objects
from benchmarks.client import Sightings
from benchmarks.process import Operator
from benchmarks.stage import Stage, minute_after, sleep_until
from benchmarks.stand_ins import run_step_by_step, running_jobs
from benchmarks.workloads import install
from rondo.api.base import format_instant, parse_instant
from rondo.api.resources import SCHEDULED_JOBS
from rondo.kube.client import path_of
from tests.e2e.support.releases import released_program

_CHAINS = 10


async def measure(stage: Stage) -> None:
    async with AsyncExitStack() as stack:
        released = released_program(Path(stack.enter_context(tempfile.TemporaryDirectory())), "0.1.0")
        contenders = {"0.1.0": (released, ()), "today": (None, ()), "two steps": (None, ("--two-step-start",))}
        operators = {}
        for title, (program, flags) in contenders.items():
            namespace = await stack.enter_async_context(stage.namespace("cost"))
            operator = Operator(stage.cluster, [namespace], program=program, flags=flags)
            operators[title] = namespace, await stack.enter_async_context(operator)
        await asyncio.gather(*(_populate(stage, *each) for each in operators.values()))
        # The first minute fills the caches, and is not counted.
        times = range(first := minute_after(8), first + 60 * (stage.rounds + 1), 60)
        for namespace, _ in operators.values():
            await stack.enter_async_context(running_jobs(stage.client, namespace, run_step_by_step))
            await _set_lifetime(stage, namespace, times)
        for due in times:
            await sleep_until(due - 0.5)
            costs = await asyncio.gather(*(_minute(stage, *each, due) for each in operators.values()))
            for title, cost in zip(operators, costs, strict=True) if due != first else ():
                stage.figures.add(f"an instance with its pod, {title}: CPU ms", cost)


async def _populate(stage: Stage, namespace: str, operator: Operator) -> None:
    await stage.client.send(
        "POST", f"/api/v1/namespaces/{namespace}/serviceaccounts", {"metadata": {"name": "default"}}
    )
    jobs = [each for number in range(stage.size(_CHAINS)) for each in objects.plain_chain(number)]
    await install(stage.client, namespace, jobs)
    await operator.stop()
    await objects.add_pasts(stage.client, namespace)
    await operator.start()


async def _set_lifetime(stage: Stage, namespace: str, times: Sequence[int]) -> None:
    lifetime = {"spec": {"startAt": format_instant(times[0]), "endAt": format_instant(times[-1] + 1)}}
    names = [each["metadata"]["name"] for each in (await stage.client.list(SCHEDULED_JOBS, namespace))["items"]]
    await stage.client.send_all("PATCH", ((path_of(SCHEDULED_JOBS, namespace, name), lifetime) for name in names))


async def _minute(stage: Stage, namespace: str, operator: Operator, due: int) -> float:
    count, cpu = stage.size(_CHAINS) * objects.TASKS, operator.cpu_seconds
    succeeded = Sightings(lambda body: parse_instant(body["status"].get("lastSuccessfulTime", format_instant(0))) > due)
    async with stage.client.watching(SCHEDULED_JOBS, namespace, succeeded):
        await succeeded.reach(count)
    await operator.settle()
    return 1000 * (operator.cpu_seconds - cpu) / count
