"""A thousand Pipelines of ten tasks that fall due in the same second, in turns with the limit for their first Jobs."""

import math
import time
from collections.abc import Sequence

import orjson

from benchmarks.client import Client, Sightings
from benchmarks.fleet_objects import TASKS, pipeline, pool
from benchmarks.process import Operator
from benchmarks.rivals import limit
from benchmarks.stage import Stage, minute_after, sleep_until
from rondo.api.base import format_instant
from rondo.api.resources import JOBS, PIPELINES, POOLS, RUNS, SCHEDULED_JOBS
from rondo.kube.client import path_of
from rondo.planning.zones import DAY

_TITLE = "1,000 Pipelines"
_TRIAL = 25
_MOST_ROUNDS = 2  # for all of it to take under ten minutes
_MARGIN_SECONDS = 60  # in part for the operator to decide ahead


async def measure(stage: Stage) -> None:
    client, count = stage.client, stage.size(1000)
    async with stage.namespace("pipelines") as namespace, Operator(stage.cluster, [namespace]) as operator:
        await client.create(POOLS, namespace, [pool()])
        # The times are in the specs, so a few that do not run today have to show how long the others will take.
        began = time.time()
        await _install(client, namespace, range(count, count + _TRIAL), [minute_after(DAY)])
        await operator.settle()
        seconds = (time.time() - began) / _TRIAL * count
        first, apart = minute_after(_MARGIN_SECONDS + seconds), 60 * math.ceil((_MARGIN_SECONDS + 0.6 * seconds) / 60)
        times = [first + number * apart for number in range(min(stage.rounds, _MOST_ROUNDS))]
        names = await _install(client, namespace, range(count), times)
        paths = (path_of(SCHEDULED_JOBS, namespace, name) for name in names if name.endswith("-step0"))
        first_tasks = [orjson.loads(await client.send("GET", path)) for path in paths]
        for due in times:
            await operator.settle()
            await _burst(stage, operator, namespace, due, count)
            await limit(stage, f"{_TITLE}, limit: p99 s", first_tasks)
            if due != times[-1]:
                await _cancel_runs(client, namespace)


async def _install(client: Client, namespace: str, numbers: range, times: Sequence[int]) -> list[str]:
    """Returns the names of their jobs, once each has its status."""
    minutes = ",".join(str(time.gmtime(due).tm_min) for due in times)
    spec = {"schedule": f"{minutes} * * * *", "startAt": format_instant(times[0])}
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


async def _cancel_runs(client: Client, namespace: str) -> None:
    """That frees the turns for the next round, in less time than nine more tasks would take."""
    runs = [each for each in (await client.list(RUNS, namespace))["items"] if not each["spec"].get("cancel")]
    stopped = Sightings(lambda child: "deletionTimestamp" in child["metadata"])
    ended = Sightings(lambda run: run["status"].get("finishedAt"))
    async with client.watching(JOBS, namespace, stopped), client.watching(RUNS, namespace, ended):
        paths = (path_of(RUNS, namespace, each["metadata"]["name"]) for each in runs)
        await client.send_all("PATCH", ((path, {"spec": {"cancel": True}}) for path in paths))
        await stopped.reach(len(runs))
        # As the garbage collector would, which does not run here.
        paths = (path_of(JOBS, namespace, name) for name in list(stopped.times))
        await client.send_all("PATCH", ((path, {"metadata": {"finalizers": None}}) for path in paths))
        await ended.reach(len(runs))
