"""The objects that are measured, and the stand-in for the Job controller."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from benchmarks.client import PATIENCE_SECONDS, Client, Sightings
from rondo.api.base import Json, format_instant
from rondo.api.names import RUN_NOW_ANNOTATION, SCHEDULED_JOB_LABEL
from rondo.api.resources import JOBS, SCHEDULED_JOBS
from rondo.kube.client import path_of
from tests.e2e.support import scheduled_job

LONG_AGO = 1_735_689_600  # 2025-01-01


def job(name: str, schedule: str, **spec: Any) -> Json:
    manifest: Json = scheduled_job(name, schedule, **spec)
    return manifest


def overdue(name: str, instances: int, first: int = LONG_AGO, **spec: Any) -> Json:
    """A per-minute job whose whole lifetime has passed, so that its instances are due at once."""
    lifetime = {"startAt": format_instant(first), "endAt": format_instant(first + 60 * instances)}
    return job(name, "* * * * *", catchUp=True, **lifetime, **spec)


def owner_name(child: Json) -> str:
    return str(child["metadata"]["labels"][SCHEDULED_JOB_LABEL])


async def install(client: Client, namespace: str, jobs: Sequence[Json]) -> None:
    """Returns once the operator has checked each and written its status."""
    recorded = Sightings(lambda body: body.get("status", {}).get("history"))
    async with client.watching(SCHEDULED_JOBS, namespace, recorded):
        await client.create(SCHEDULED_JOBS, namespace, jobs)
        await recorded.reach(len(jobs))


def completion() -> Json:
    now = format_instant(int(time.time()))
    conditions = [
        {"type": name, "status": "True", "lastTransitionTime": now} for name in ("SuccessCriteriaMet", "Complete")
    ]
    return {"status": {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}}


async def complete(client: Client, namespace: str, name: str, **status: object) -> None:
    await client.send("PATCH", path_of(JOBS, namespace, name) + "/status", {"status": completion()["status"] | status})


@asynccontextmanager
async def completing(client: Client, namespace: str, owners: str) -> AsyncIterator[Sightings]:
    """Completes, as soon as it exists, each Job of the jobs whose names begin with `owners`."""
    created = Sightings(lambda child: owner_name(child).startswith(owners))
    async with asyncio.TaskGroup() as group:

        def on_job(type_: str, child: Json) -> None:
            if type_ == "ADDED" and owner_name(child).startswith(owners):
                created(type_, child)
                group.create_task(complete(client, namespace, child["metadata"]["name"]))

        async with client.watching(JOBS, namespace, on_job):
            yield created


class Probe:
    """A job that can be made due at any moment, by run-now. That costs a watch event and a status write more."""

    def __init__(self, client: Client, namespace: str) -> None:
        self._client = client
        self._namespace = namespace

    async def install(self) -> None:
        await install(self._client, self._namespace, [job("probe", "@yearly", suspend=True)])

    async def delays(self, count: int, pause: float, until: asyncio.Future[Any] | None = None) -> list[float]:
        """Seconds from sending each request until its Job is seen."""
        delays: list[float] = []
        path = path_of(SCHEDULED_JOBS, self._namespace, "probe")
        async with completing(self._client, self._namespace, "probe") as created:
            while len(delays) < count and not (delays and until and until.done()):
                began = time.time()
                await self._client.send("PATCH", path, {"metadata": {"annotations": {RUN_NOW_ANNOTATION: str(began)}}})
                delays.append((await created.reach(len(delays) + 1))[-1] - began)
                await asyncio.sleep(pause)
        return delays

    async def delays_during(self, work: asyncio.Future[Any]) -> list[float]:
        return await self.delays(PATIENCE_SECONDS, 0.5, work)
