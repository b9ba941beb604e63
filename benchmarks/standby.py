"""From a leader's stop to a due Job, when a standby is there to take over."""

import asyncio
import time

from benchmarks.client import Sightings
from benchmarks.process import Operator
from benchmarks.stage import Stage
from benchmarks.workloads import overdue, owner_name
from rondo.api.resources import JOBS, SCHEDULED_JOBS


async def take_over(stage: Stage, operator: Operator, namespace: str) -> None:
    """Afterwards `operator` is the new leader, and has worked off its first passes."""
    name = f"zz-{time.time_ns()}"
    created = Sightings(lambda child: owner_name(child) == name)
    standby = await operator.start_standby()
    stage.figures.add("fleet: a standby, MiB", standby.resident_mib)
    async with stage.client.watching(JOBS, namespace, created):
        began = time.time()
        stopping = asyncio.create_task(operator.hand_over(standby))
        await asyncio.sleep(0)  # the signal is sent, so the job below is not the old leader's to start
        await stage.client.create(SCHEDULED_JOBS, namespace, [overdue(name, 1)])
        await stopping
        seen = (await created.reach(1))[0]
    stage.figures.add("fleet: takeover with a standby, s", seen - began)
    await operator.settle()
