"""The cost of a pass over the heaviest status that is promised, from the cache to the cache, with no server."""

import asyncio
import random
import statistics
import time
from typing import cast

import orjson

from benchmarks.stage import Stage
from benchmarks.workloads import job
from rondo.api.base import Json, format_instant, parse_instant
from rondo.api.names import Key
from rondo.api.resources import SCHEDULED_JOBS, Resource
from rondo.controllers.context import Context, Item
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.observer import Observer
from rondo.history.outcomes import WEEK, Outcome, Outcomes
from rondo.kube.api import Api
from rondo.runtime.cache import Cache
from tests.cluster import HarnessError

_NOW = parse_instant("2026-04-01T00:00:00Z")
_WAITING_FROM = _NOW - WEEK
_CREATED = _WAITING_FROM - 5 * WEEK
_MINUTES = 60
_MIXED = (Outcome.SUCCEEDED, Outcome.FAILED, Outcome.CANCELLED, Outcome.SKIPPED)
_LAST_MONTH = {"name": "minutely", "rule": "Window", "window": {"unit": "Month", "offset": -1}}


class _World:
    """Takes the place of the API server, which need only accept a status and a dry run."""

    def __init__(self) -> None:
        self.now = _CREATED - 1
        self.cache = Cache()
        context = Context(cast(Api, self), self.cache, lambda: self.now, lambda: asyncio.sleep(0), Observer())
        self._dispatcher = Dispatcher(context, lambda _: None)
        self.cache.listeners.append(self._dispatcher.changed)
        self._version = 0

    async def create(self, _resource: Resource, body: Json, *, dry_run: bool = False) -> Json:
        if not dry_run:
            raise HarnessError(f"{body['metadata']['name']} was started, but everything should be waiting")
        return body

    async def put_status(self, resource: Resource, key: Key, _version: str, status: Json, _metadata: Json) -> Json:
        return self._stamped(self.stored(key.name) | {"status": orjson.loads(orjson.dumps(status))})

    def stored(self, name: str) -> Json:
        return cast(Json, self.cache.get(SCHEDULED_JOBS, Key("default", name)))

    async def add(self, manifest: Json, outcomes: Outcomes) -> None:
        name = manifest["metadata"]["name"]
        manifest["metadata"] |= {"namespace": "default", "uid": name, "creationTimestamp": format_instant(_CREATED)}
        self.cache.put(SCHEDULED_JOBS, self._stamped(manifest))
        await self.passes(name)
        body = self.stored(name)
        body["status"]["history"]["weeks"] = outcomes.weeks
        self.cache.put(SCHEDULED_JOBS, self._stamped(body))

    async def passes(self, name: str) -> list[float]:
        """The milliseconds of each, until the job asks for no more at this time."""
        costs = []
        while True:
            began = time.process_time()
            wake_at = await self._dispatcher.reconcile(Item(SCHEDULED_JOBS, Key("default", name)))
            costs.append(1000 * (time.process_time() - began))
            if wake_at is None or wake_at > self.now:
                return costs

    def _stamped(self, body: Json) -> Json:
        self._version += 1
        body["metadata"]["resourceVersion"] = str(self._version)
        return body


async def measure(stage: Stage) -> None:
    """Timed are all passes after a restart, when nothing is remembered, and those of the hour that follows."""
    world, past, rng = _World(), range(_CREATED, _WAITING_FROM, 60), random.Random(0)
    await world.add(
        job("stuck", "* * * * *", suspend=True), Outcomes().recording(dict.fromkeys(past, Outcome.SUCCEEDED))
    )
    mixed = Outcomes().recording({planned: rng.choice(_MIXED) for planned in past})
    await world.add(job("minutely", "* * * * *", dependsOn=[{"name": "stuck"}]), mixed)
    await world.add(job("monthly", "@monthly", dependsOn=[_LAST_MONTH], startAt=format_instant(_NOW)), Outcomes())
    costs: dict[str, list[float]] = {"minutely": [], "monthly": []}
    for minute in range(_MINUTES):
        world.now = _NOW + 60 * minute
        await world.passes("stuck")
        for name, its_costs in costs.items():
            its_costs += await world.passes(name)
    status = world.stored("minutely")["status"]
    if (status["waitingCount"], world.stored("monthly")["status"]["waitingCount"]) != (WEEK // 60 + _MINUTES, 1):
        raise HarnessError(f"the wrong instances are waiting: {status['summary']}")
    for name, its_costs in costs.items():
        stage.figures.add(f"{name} pass: median ms", statistics.median(its_costs))
        stage.figures.add(f"{name} pass: worst ms", max(its_costs))
    stage.figures.add("minutely status: KiB", len(orjson.dumps(status)) / 1024)
