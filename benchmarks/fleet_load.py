"""The fleet under a backlog, as after an outage: how fast it works that off, and what its memory does meanwhile."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence

import orjson

from benchmarks import fleet_objects as objects
from benchmarks.client import CONNECTIONS, PATIENCE_SECONDS, Client, Sightings
from benchmarks.process import Operator
from benchmarks.stage import Stage
from benchmarks.stand_ins import add_ended, remove_pod
from benchmarks.workloads import owner_name
from rondo.api.base import Json, format_instant, parse_instant
from rondo.api.names import PLANNED_TIME_ANNOTATION, Key
from rondo.api.resources import EVENTS, JOBS, PIPELINES, SCHEDULED_JOBS, key_of
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Trigger
from rondo.history.outcomes import Outcomes
from rondo.kinds.scheduledjob.history import History
from rondo.kube.client import path_of
from rondo.workloads.instances.building import build_job
from rondo.workloads.instances.children import Try

BARE_NAMESPACE = "bare"

_DEPTH = 5  # instances of each task
_PIPELINES_A_ROUND = 20


async def sustained(stage: Stage, operator: Operator, pipelines: Sequence[Key]) -> None:
    chosen = pipelines[-stage.size(_PIPELINES_A_ROUND) :]
    count, created = len(chosen) * objects.TASKS * _DEPTH, Sightings(_is_backlog)
    async with stage.client.watching(JOBS, None, created):
        await _add_backlog(stage.client, chosen, _DEPTH)
        first, cpu = (await created.reach(1))[0], operator.cpu_seconds
        last = (await created.reach(count))[-1]
    stage.figures.add("fleet: instances a minute", 60 * count / (last - first))
    stage.figures.add("fleet: CPU ms an instance", 1000 * (operator.cpu_seconds - cpu) / count)


async def bare_client(stage: Stage, pipelines: Sequence[Key]) -> None:
    """An instance's five writes, and its pod's, on copies of jobs of the fleet. No operator may run meanwhile."""
    client, chosen = stage.client, pipelines[-stage.size(_PIPELINES_A_ROUND) :]
    names = (Key(key.namespace, f"{key.name}-step{task}") for key in chosen for task in range(objects.TASKS))
    remaining = iter([await _copy(client, key) for key in names])

    async def work() -> None:
        for body, jobs in remaining:
            for child in jobs:
                body = await _instance(client, body, child)

    began = time.time()
    await asyncio.gather(*(work() for _ in range(CONNECTIONS)))
    count = len(chosen) * objects.TASKS * _DEPTH
    stage.figures.add("fleet: a bare client's instances a minute", 60 * count / (time.time() - began))
    await client.empty(BARE_NAMESPACE, SCHEDULED_JOBS, EVENTS)


async def outage(stage: Stage, operator: Operator, pipelines: Sequence[Key]) -> None:
    """Every task gets some instances to catch up, all at once."""
    total, created = len(pipelines) * objects.TASKS * stage.outage, Sightings(_is_backlog)
    # The operator serves namespaces in turn, so one stands for all, and the watches add little to the load.
    saves, sample = _Saves(), pipelines[len(pipelines) // 2].namespace
    async with (
        stage.client.watching(JOBS, None, created),
        stage.client.watching(JOBS, sample, saves.on_job),
        stage.client.watching(SCHEDULED_JOBS, sample, saves.on_owner),
    ):
        await _add_backlog(stage.client, pipelines, stage.outage)
        for tenth in range(1, 11):
            await created.reach(total * tenth // 10)
            stage.figures.add("fleet: MiB at each tenth of the outage", operator.resident_mib)
        await saves.all_saved()
    stage.figures.add("fleet: instances of the outage", total)
    stage.figures.add("fleet: outage, peak MiB", operator.peak_mib)
    stage.figures.add_delays("fleet: outage, an outcome is saved, p99 s", saves.delays)


class _Saves:
    """The time from the end of each Job to the status that has its outcome."""

    def __init__(self) -> None:
        self.delays: list[float] = []
        self._unsaved = defaultdict[str, dict[int, float]](dict)  # by job and planned time, when the Job ended
        self._ended = set[str]()
        self._latest: dict[str, Outcomes] = {}

    def on_job(self, type_: str, child: Json) -> None:
        metadata = child["metadata"]
        planned = metadata.get("annotations", {}).get(PLANNED_TIME_ANNOTATION)
        if planned and type_ == "MODIFIED" and child["status"].get("succeeded") and metadata["uid"] not in self._ended:
            self._ended.add(metadata["uid"])
            self._unsaved[owner_name(child)][parse_instant(planned)] = time.time()
            self._note_saved(owner_name(child))  # the two watches can overtake each other

    def on_owner(self, _type: str, body: Json) -> None:
        name = body["metadata"]["name"]
        self._latest[name] = Outcomes(body["status"]["history"].get("weeks", {}))
        self._note_saved(name)

    async def all_saved(self) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while any(self._unsaved.values()):  # noqa: ASYNC110
                await asyncio.sleep(0.1)

    def _note_saved(self, name: str) -> None:
        outcomes, unsaved = self._latest.get(name), self._unsaved[name]
        for planned in [each for each in unsaved if outcomes and outcomes.at(each)]:
            self.delays.append(time.time() - unsaved.pop(planned))


def _is_backlog(child: Json) -> bool:
    """Those that are planned before any outcome, and were created a moment ago."""
    metadata, long_ago = child["metadata"], format_instant(int(time.time()) - objects.HISTORY_SECONDS)
    planned = metadata.get("annotations", {}).get(PLANNED_TIME_ANNOTATION, long_ago)
    return bool(planned < long_ago and not child["status"].get("conditions"))


async def _add_backlog(client: Client, pipelines: Sequence[Key], depth: int) -> None:
    """Moves each one's start to so many planned times before its first outcome."""
    patches = []
    for key in pipelines:
        first_task = orjson.loads(await client.send("GET", path_of(SCHEDULED_JOBS, key.namespace, f"{key.name}-step0")))
        record = History.of(ScheduledJob.model_validate(first_task))
        assert record
        start = record.outcomes.earliest() or 0
        for _ in range(depth):
            start = record.timeline.before(start) or start
        patches.append((path_of(PIPELINES, *key), {"spec": {"catchUp": True, "startAt": format_instant(start)}}))
    await client.send_all("PATCH", patches)


async def _copy(client: Client, key: Key) -> tuple[Json, list[Json]]:
    original = orjson.loads(await client.send("GET", path_of(SCHEDULED_JOBS, *key)))
    body = original | {"metadata": {"name": key.name, "labels": original["metadata"]["labels"]}}
    body = orjson.loads(await client.send("POST", path_of(SCHEDULED_JOBS, BARE_NAMESPACE), body))
    owner = ScheduledJob.model_validate(body := body | {"status": original["status"]})
    record = History.of(owner)
    assert record
    return body, [build_job(owner, record.timeline, Try(60 * each), Trigger.SCHEDULE) for each in range(_DEPTH)]


async def _instance(client: Client, body: Json, child: Json) -> Json:
    async def record(body: Json, summary: str) -> Json:
        body = body | {"status": body["status"] | {"summary": summary}, "spec": {}}
        saved: Json = orjson.loads(await client.send("PUT", path_of(SCHEDULED_JOBS, *key_of(body)) + "/status", body))
        return saved

    body = await record(body, "running")
    ended = await add_ended(client, child)
    body = await record(body, "succeeded")
    about = {"kind": SCHEDULED_JOBS.kind, "namespace": BARE_NAMESPACE, "name": body["metadata"]["name"]}
    event = {"metadata": {"generateName": "ended-"}, "involvedObject": about, "reason": "InstanceSucceeded"}
    await client.send("POST", path_of(EVENTS, BARE_NAMESPACE), event)
    await client.send("DELETE", path_of(JOBS, *key_of(ended)) + "?propagationPolicy=Background")
    await remove_pod(client, ended)
    return body
