"""What safety from late creates costs in a burst of 1,000: the fence, a start in two steps, and neither, in turns."""

import time
from contextlib import AsyncExitStack

import aiohttp

from benchmarks.client import Sightings
from benchmarks.process import Operator
from benchmarks.stage import Stage, minute_after, sleep_until
from benchmarks.workloads import install, job
from rondo.api.base import Json, format_instant
from rondo.api.names import PLANNED_TIME_ANNOTATION
from rondo.api.resources import JOBS
from tests.cluster import HarnessError

_FENCE = "the fence"
# With each, the flags and the series that show that it is what is measured.
_WAYS = {
    "neither": (("--no-two-step-start",), ("rondo_fence_holds 0", "rondo_two_step_start 0")),
    _FENCE: ((), ("rondo_fence_holds 1", "rondo_two_step_start 0")),
    "two steps": ((), ("rondo_fence_holds 0", "rondo_two_step_start 1")),
}
_SET_UP_SECONDS_A_JOB = 0.06


async def measure(stage: Stage) -> None:
    count = stage.size(1000)
    first, ways = minute_after(30 + count * _SET_UP_SECONDS_A_JOB), list(_WAYS)
    # Each round begins with another, so that none always follows the same.
    turns = [ways[(number + place) % len(ways)] for number in range(stage.rounds) for place in range(len(ways))]
    times = dict(zip(range(first, first + 60 * len(turns), 60), turns, strict=True))
    async with AsyncExitStack() as stack:
        fleets = {}
        for way, (flags, _) in _WAYS.items():
            namespace = await stack.enter_async_context(stage.namespace("fence"))
            operator = Operator(stage.cluster, [namespace], flags=flags, is_fenced=way == _FENCE)
            fleets[way] = namespace, await stack.enter_async_context(operator)
            minutes = ",".join(str(time.gmtime(due).tm_min) for due in times if times[due] == way)
            spec = {"startAt": format_instant(first), "concurrencyPolicy": "Allow"}
            jobs = [job(f"job-{number:05}", f"{minutes} * * * *", **spec) for number in range(count)]
            await install(stage.client, namespace, jobs)
        for due, way in times.items():
            await _burst(stage, way, *fleets[way], due, count)


async def _burst(stage: Stage, way: str, namespace: str, operator: Operator, due: int, count: int) -> None:
    def can_run(child: Json) -> bool:
        is_due = child["metadata"]["annotations"][PLANNED_TIME_ANNOTATION] == format_instant(due)
        return is_due and not child["spec"].get("suspend")

    cpu, runnable = operator.cpu_seconds, Sightings(can_run)
    async with stage.client.watching(JOBS, namespace, runnable):
        await sleep_until(due)
        delays = [seen - due for seen in await runnable.reach(count)]
    await operator.settle()
    stage.figures.add_delays(f"1,000 until a Job can run, {way}: p99 s", delays)
    stage.figures.add(f"1,000 until a Job can run, {way}: CPU s", operator.cpu_seconds - cpu)
    async with aiohttp.request("GET", f"http://127.0.0.1:{operator.port}/metrics") as response:
        metrics = await response.text()
    if not all(series in metrics for series in _WAYS[way][1]):
        raise HarnessError(f"the operator did not start its Jobs with {way}")
