"""Pipelines like users' own, with a past: what they leave in a cluster after 35 days."""

import asyncio
import random
import time

from benchmarks.client import CONNECTIONS, Client
from benchmarks.stand_ins import add_ended
from benchmarks.workloads import job
from rondo.api.base import Json, format_instant
from rondo.api.reasons import Reason
from rondo.api.resources import JOBS, NOTIFIERS, PIPELINES, POOLS, SCHEDULED_JOBS, Resource
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Instance, State, StoredRecord, Trigger
from rondo.history.outcomes import Outcome, Outcomes
from rondo.history.record import KEPT_ACTIONS, KEPT_RUNS, ActionEntry, RecordedTry, packed
from rondo.kinds.scheduledjob.retention import MAX_RECENT
from rondo.kube.client import path_of
from rondo.planning.timeline import timeline_for
from rondo.planning.zones import DAY
from rondo.workloads.instances.building import build_job
from rondo.workloads.instances.children import Try, job_name

TASKS = 10
POOL = "warehouse"
HISTORY_SECONDS = 35 * DAY

_KEPT_JOBS = 3
_VARIABLES = 32  # which make a template of 3 kB
_FAILURE_RATE = 0.01


def pipeline(number: int) -> Json:
    """Of a hundred, one runs every five minutes, four every fifteen, fifteen hourly, and the rest daily."""
    rng, place = random.Random(number), number % 100
    minute, hour = rng.randrange(60), rng.randrange(24)
    shares = (
        (1, f"{minute % 5}-59/5 *"),
        (5, f"{minute % 15}-59/15 *"),
        (20, f"{minute} *"),
        (100, f"{minute} {hour}"),
    )
    schedule = next(when for below, when in shares if place < below) + " * * *"
    manifest = _large_job(f"flow-{number:04}", schedule, rng, retry={"limit": 2, "initialSeconds": 300})
    tasks: list[Json] = [
        {"name": f"step{task}", "after": _two_before(task), "args": [str(task)]} for task in range(TASKS)
    ]
    tasks[-1]["pool"] = POOL
    return {**manifest, "kind": PIPELINES.kind, "spec": {**manifest["spec"], "tasks": tasks}}


def plain_chain(number: int) -> list[Json]:
    """Such a Pipeline as plain jobs, every minute from a day that is still far off."""
    jobs = []
    for task in range(TASKS):
        upstreams = [{"name": f"flow-{number}-{name}"} for name in _two_before(task)]
        spec = {"dependsOn": upstreams, "startAt": format_instant(int(time.time()) + DAY)}
        jobs.append(_large_job(f"flow-{number}-step{task}", "* * * * *", random.Random(number), **spec))
    return jobs


def _two_before(task: int) -> list[str]:
    return [f"step{each}" for each in range(max(task - 2, 0), task)]


def _large_job(name: str, schedule: str, rng: random.Random, **spec: object) -> Json:
    manifest = job(name, schedule, timeZone="Europe/Berlin", **spec)
    container = manifest["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]
    container["env"] = [
        {"name": f"WAREHOUSE_SETTING_{index}", "value": f"s3://warehouse/{rng.getrandbits(96):024x}/part"}
        for index in range(_VARIABLES)
    ]
    container["resources"] = {"requests": {"cpu": "500m", "memory": "1Gi"}, "limits": {"memory": "2Gi"}}
    return manifest


def pool() -> Json:
    return _object(POOLS, POOL, {"slots": 4})


def notifier() -> Json:
    return _object(NOTIFIERS, "chat", {"selector": {}, "jobTemplate": job("", "")["spec"]["jobTemplate"]})


async def add_pasts(client: Client, namespace: str) -> None:
    """No operator may run meanwhile: it would stop the Jobs of the past before they have ended."""
    remaining = iter((await client.list(SCHEDULED_JOBS, namespace))["items"])

    async def work() -> None:
        for owner in map(ScheduledJob.model_validate, remaining):
            patch, kept = _with_a_past(owner)
            await client.send("PATCH", path_of(SCHEDULED_JOBS, *owner.metadata.key) + "/status", patch)
            for child in kept:
                await add_ended(client, child)

    await asyncio.gather(*(work() for _ in range(CONNECTIONS)))


def _with_a_past(owner: ScheduledJob) -> tuple[Json, list[Json]]:
    """A patch that gives a new job its outcomes and a full record, and the Jobs that it would have kept."""
    history, rng = owner.status.history, random.Random(owner.metadata.name)
    assert history and history.created_at
    timeline, end = timeline_for(history.schedules), history.created_at - 3600
    times = timeline.times(end - HISTORY_SECONDS, end)
    outcomes = {each: Outcome.FAILED if rng.random() < _FAILURE_RATE else Outcome.SUCCEEDED for each in times}
    outcomes |= dict.fromkeys(timeline.times(end - 2 * DAY, end), Outcome.SUCCEEDED)
    runs, recent = list[RecordedTry](), list[Json]()
    # A daily job has fewer instances in 35 days than the record has runs.
    for number, planned in enumerate(timeline.times(end - KEPT_RUNS * DAY, end)[-KEPT_RUNS:], start=1):
        began = planned + rng.randrange(60)
        run = {"planned_time": planned, "started_at": began, "finished_at": began + rng.randrange(200), "exit_code": 0}
        run |= {"state": State.SUCCEEDED, "reason": Reason.COMPLETED}
        runs.insert(0, RecordedTry.model_validate(run | {"number": number}))
        recent.insert(0, run | {"job": job_name(owner.metadata, Try(planned))})
    actions = [
        ActionEntry(at=planned, action="Rerun", by="on-call", note=f"Incident {rng.randrange(10_000)}", first=planned)
        for planned in reversed(times[-KEPT_ACTIONS:])
    ]
    record = StoredRecord(runs=packed(runs), actions=packed(actions), run_count=len(runs))
    status = {
        "history": {"weeks": dict(Outcomes(history.weeks).recording(outcomes).weeks)},
        "record": record.to_json(),
        "recent": [Instance.model_validate(each).to_json() for each in recent[:MAX_RECENT]],
    }
    kept = [build_job(owner, timeline, Try(planned), Trigger.SCHEDULE) for planned in times[-_KEPT_JOBS:]]
    return {"status": status}, [{"apiVersion": JOBS.api_version, "kind": JOBS.kind, **each} for each in kept]


def _object(resource: Resource, name: str, spec: Json) -> Json:
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": name}, "spec": spec}
