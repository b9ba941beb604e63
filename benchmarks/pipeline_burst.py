"""A thousand Pipelines of ten tasks that fall due in the same second, between two rounds of the limit for their Jobs.

There is one burst whatever `--rounds` says, since ending its runs would take as long as setting them up.
"""

import time

import orjson

from benchmarks.client import Client, Sightings
from benchmarks.fleet_objects import TASKS, pipeline, pool
from benchmarks.process import Operator
from benchmarks.rivals import limit
from benchmarks.stage import Stage, minute_after, sleep_until
from rondo.api.base import format_instant
from rondo.api.resources import JOBS, PIPELINES, POOLS, SCHEDULED_JOBS
from rondo.kube.client import path_of
from rondo.planning.zones import DAY

_TITLE = "1,000 Pipelines"
_TRIAL = 25
_MARGIN_SECONDS = 60  # for the limit, and for the operator to decide ahead


async def measure(stage: Stage) -> None:
    client, count = stage.client, stage.size(1000)
    async with stage.namespace("pipelines") as namespace, Operator(stage.cluster, [namespace]) as operator:
        await client.create(POOLS, namespace, [pool()])
        # The time is in the specs, so a few that do not run today have to show how long the others will take.
        began = time.time()
        await _install(client, namespace, range(count, count + _TRIAL), minute_after(DAY))
        await operator.settle()
        due = minute_after(_MARGIN_SECONDS + (time.time() - began) / _TRIAL * count)
        names = await _install(client, namespace, range(count), due)
        paths = (path_of(SCHEDULED_JOBS, namespace, name) for name in names if name.endswith("-step0"))
        first_tasks = [orjson.loads(await client.send("GET", path)) for path in paths]
        await operator.settle()
        await limit(stage, f"{_TITLE}, limit: p99 s", first_tasks)
        await _burst(stage, operator, namespace, due, count)
        await limit(stage, f"{_TITLE}, limit: p99 s", first_tasks)


async def _install(client: Client, namespace: str, numbers: range, due: int) -> list[str]:
    """Returns the names of their jobs, once each has its status."""
    spec = {"schedule": f"{time.gmtime(due).tm_min} * * * *", "startAt": format_instant(due)}
    manifests = {each["metadata"]["name"]: each | {"spec": each["spec"] | spec} for each in map(pipeline, numbers)}
    recorded = Sightings(
        lambda body: body["spec"]["task"]["pipeline"] in manifests and body.get("status", {}).get("history")
    )
    async with client.watching(SCHEDULED_JOBS, namespace, recorded):
        await client.create(PIPELINES, namespace, manifests.values())
        await recorded.reach(len(numbers) * TASKS)
    return list(recorded.times)


async def _burst(stage: Stage, operator: Operator, namespace: str, due: int, count: int) -> None:
    can_run = Sightings(lambda child: not child["spec"].get("suspend"))
    async with stage.client.watching(JOBS, namespace, can_run):
        await sleep_until(due - 0.1)
        cpu = operator.cpu_seconds
        stage.figures.add_delays(f"{_TITLE}: p99 s", [seen - due for seen in await can_run.reach(count)])
        stage.figures.add(f"{_TITLE}: CPU until the last Job, ms each", 1000 * (operator.cpu_seconds - cpu) / count)
    await operator.settle()
    stage.figures.add(f"{_TITLE}: CPU until at rest, ms each", 1000 * (operator.cpu_seconds - cpu) / count)
