"""What an instance of a Backfill costs when a month of minutes is still to come, against when a hundred are."""

import asyncio

from benchmarks.client import Sightings
from benchmarks.process import Operator
from benchmarks.stage import Stage
from benchmarks.workloads import LONG_AGO, complete, install, job
from rondo.api.base import Json, format_instant
from rondo.api.resources import BACKFILLS, JOBS

_SIZES = (100, 44_640)
_MEASURED = 50
# Long enough for the operator to come to rest between two ends, as it would with real pods.
_RUN_SECONDS = 0.08


async def measure(stage: Stage) -> None:
    """`load` has the dependent `report`. Either it alone is backfilled, or both are, and those of `report` wait."""
    for title, backfilled in (("running", ["load"]), ("waiting", ["load", "report"])):
        for size in _SIZES:
            stage.figures.add(
                f"a Backfill of {size:,}, {title}: CPU ms an instance", await _cost(stage, size, backfilled)
            )


async def _cost(stage: Stage, size: int, backfilled: list[str]) -> float:
    client, count, created = stage.client, stage.size(_MEASURED) * len(backfilled), Sightings()
    jobs = [
        job("load", "* * * * *", suspend=True),
        job("report", "* * * * *", suspend=True, dependsOn=[{"name": "load"}]),
    ]
    async with (
        stage.namespace("backfill") as namespace,
        Operator(stage.cluster, [namespace]) as operator,
        client.watching(JOBS, namespace, created),
    ):
        await install(client, namespace, jobs)
        await client.create(BACKFILLS, namespace, [_backfill(name, size) for name in backfilled])
        await created.reach(1)
        await operator.settle()
        cpu = operator.cpu_seconds
        for number in range(count):
            await created.reach(number + 1)
            await asyncio.sleep(_RUN_SECONDS)
            await complete(client, namespace, list(created.times)[number])
        await operator.settle()
        return 1000 * (operator.cpu_seconds - cpu) / count


def _backfill(name: str, size: int) -> Json:
    spec = {"scheduledJob": name, "from": format_instant(LONG_AGO), "to": format_instant(LONG_AGO + 60 * size)}
    return {"apiVersion": BACKFILLS.api_version, "kind": BACKFILLS.kind, "metadata": {"name": name}, "spec": spec}
