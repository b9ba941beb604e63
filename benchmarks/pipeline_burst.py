"""A thousand Pipelines of ten tasks that fall due in the same second, in turns with the limit for their first Jobs."""

import time
from collections.abc import Sequence

import orjson

from benchmarks.client import Client, Sightings
from benchmarks.fleet_objects import TASKS, pipeline, pool
from benchmarks.process import Operator
from benchmarks.rivals import limit
from benchmarks.stage import Stage, minute_after, sleep_until
from rondo.api.base import Json, format_instant
from rondo.api.resources import JOBS, PIPELINES, POOLS, RUNS, SCHEDULED_JOBS
from rondo.kube.client import path_of

_TITLE = "1,000 Pipelines"
_SET_UP_SECONDS_A_PIPELINE = 0.15
_ROUND_SECONDS = 120


async def measure(stage: Stage) -> None:
    client, count = stage.client, stage.size(1000)
    first = minute_after(30 + count * _SET_UP_SECONDS_A_PIPELINE)
    times = range(first, first + stage.rounds * _ROUND_SECONDS, _ROUND_SECONDS)
    async with stage.namespace("pipelines") as namespace, Operator(stage.cluster, [namespace]) as operator:
        recorded = Sightings(lambda body: body.get("status", {}).get("history"))
        async with client.watching(SCHEDULED_JOBS, namespace, recorded):
            await client.create(POOLS, namespace, [pool()])
            await client.create(PIPELINES, namespace, (_due_at(pipeline(number), times) for number in range(count)))
            await recorded.reach(count * TASKS)
        paths = (path_of(SCHEDULED_JOBS, namespace, name) for name in recorded.times if name.endswith("-step0"))
        first_tasks = [orjson.loads(await client.send("GET", path)) for path in paths]
        for due in times:
            await operator.settle()
            await _burst(stage, operator, namespace, due, count)
            await limit(stage, f"{_TITLE}, limit: p99 s", first_tasks)
            if due != times[-1]:
                await _cancel_runs(client, namespace)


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


def _due_at(manifest: Json, times: Sequence[int]) -> Json:
    minutes = ",".join(str(time.gmtime(due).tm_min) for due in times)
    return manifest | {
        "spec": manifest["spec"] | {"schedule": f"{minutes} * * * *", "startAt": format_instant(times[0])}
    }
