"""What the parts share: one control plane, the figures, and the clock."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.client import Client
from benchmarks.figures import Figures
from rondo.api.resources import CRON_JOBS, EVENTS, JOBS, PIPELINES, PODS, POOLS, RUNS, SCHEDULED_JOBS
from tests.cluster import Cluster, HarnessError

# No Job controller, and so no pods: the benchmarks end Jobs themselves.
DEFAULT_CONTROLLER = ("--controllers=cronjob",)
TUNED_CONTROLLER = (
    *DEFAULT_CONTROLLER,
    *("--kube-api-qps=5000", "--kube-api-burst=5000", "--concurrent-cron-job-syncs=32"),
)

OUTAGE_INSTANCES = 5  # that each job of the fleet has to catch up

Part = Callable[["Stage"], Awaitable[None]]


class Errand(NamedTuple):
    """One round of a part that needs no particular second, and how long to allow for it."""

    run: Part
    seconds: float


@dataclass
class Stage:
    cluster: Cluster
    client: Client
    figures: Figures
    rounds: int
    shrink: int
    outage: int = OUTAGE_INSTANCES
    errands: list[Errand] = field(default_factory=list)

    def size(self, count: int) -> int:
        return max(count // self.shrink, 1)

    @asynccontextmanager
    async def namespace(self, purpose: str, *, tidy: bool = True) -> AsyncIterator[str]:
        name = f"{purpose}-{secrets.token_hex(3)}"
        await self.client.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        try:
            yield name
        finally:
            if tidy:
                await self.client.empty(name, PIPELINES, RUNS, POOLS, SCHEDULED_JOBS, CRON_JOBS, JOBS, PODS, EVENTS)

    async def run_errands(self, until: float) -> None:
        """Schedules fire on whole minutes, and the waits between are long enough for other measurements."""
        while errand := next((each for each in self.errands if time.time() + each.seconds < until), None):
            self.errands.remove(errand)
            await errand.run(self)


def minute_after(seconds: float) -> int:
    """The first whole minute that is at least this far off."""
    return -int(-(time.time() + seconds) // 60) * 60


async def sleep_until(moment: float) -> None:
    if moment < time.time():
        raise HarnessError("the set-up was not done in time: is the machine busy?")
    await asyncio.sleep(moment - time.time())
