"""What Rondo is compared with: Kubernetes' CronJob controller, and a client that only creates the same Jobs."""

import asyncio
import time
from collections.abc import Sequence

from benchmarks.client import Sightings
from benchmarks.stage import DEFAULT_CONTROLLER, TUNED_CONTROLLER, Stage, minute_after, sleep_until
from benchmarks.workloads import LONG_AGO, job
from rondo.api.base import Json
from rondo.api.resources import CRON_JOBS, JOBS
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Trigger
from rondo.kinds.scheduledjob.state import first_history
from rondo.planning.timeline import timeline_for
from rondo.workloads.instances.building import build_job
from rondo.workloads.instances.children import Try

CRON_SETUP_SECONDS = 10


async def limit(stage: Stage, name: str, owners: Sequence[Json]) -> None:
    """It creates a Job for each of these jobs. Its connections are open and its Jobs built before the clock starts."""
    count, created = len(owners), Sightings()
    async with stage.namespace("limit") as namespace, stage.client.watching(JOBS, namespace, created):
        jobs = [_as_rondo_would(namespace, number, owner) for number, owner in enumerate(owners)]
        began = time.time()
        await stage.client.create(JOBS, namespace, jobs)
        stage.figures.add_delays(name, (seen - began for seen in await created.reach(count)))


async def cron_jobs(stage: Stage, name: str, due: int) -> None:
    """New CronJobs for each round, since the controller slows down as Jobs gather in a namespace."""
    count, created, at = stage.size(1000), Sightings(), time.gmtime(due)
    spec = job("", f"{at.tm_min} {at.tm_hour} * * *", timeZone="UTC")["spec"]
    async with stage.namespace("cron") as namespace, stage.client.watching(JOBS, namespace, created):
        bodies = ({"metadata": {"name": f"job-{number:05}"}, "spec": spec} for number in range(count))
        await stage.client.create(CRON_JOBS, namespace, bodies)
        await sleep_until(due)
        stage.figures.add_delays(name, (seen - due for seen in await created.reach(count)))


async def default_cron_jobs(stage: Stage) -> None:
    for _ in range(stage.rounds):
        # A new controller has no calls left over from the last round to spend its rate limit on.
        await asyncio.to_thread(stage.cluster.restart_controller_manager, DEFAULT_CONTROLLER)
        await cron_jobs(stage, "default CronJob: p99 s", minute_after(2 * CRON_SETUP_SECONDS))
    await asyncio.to_thread(stage.cluster.restart_controller_manager, TUNED_CONTROLLER)


def _as_rondo_would(namespace: str, number: int, manifest: Json) -> Json:
    metadata = manifest["metadata"] | {"namespace": namespace, "uid": f"00000000-0000-0000-0000-{number:012}"}
    owner = ScheduledJob.model_validate(manifest | {"metadata": metadata})
    return build_job(owner, timeline_for(first_history(owner, LONG_AGO).schedules), Try(LONG_AGO), Trigger.SCHEDULE)
