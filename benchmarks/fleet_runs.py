"""The Runs that the fleet's Pipelines keep, written as the operator writes them."""

import asyncio
import random
from collections.abc import Iterable, Iterator

import orjson

from benchmarks import fleet_objects as objects
from benchmarks.client import CONNECTIONS, Client
from benchmarks.stage import Stage
from rondo.api.base import ObjectMeta
from rondo.api.conditions import Finding
from rondo.api.names import FENCE_LABEL
from rondo.api.pipeline import Pipeline
from rondo.api.reasons import Reason
from rondo.api.resources import PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.api.run import Run, RunStatus, RunTask
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import State, Trigger
from rondo.kinds.run.objects import creation_of, planned_run
from rondo.kinds.run.status import counted, in_words, with_phase
from rondo.kube.client import path_of
from rondo.kube.lease import TERM_ANNOTATION
from rondo.planning.timeline import timeline_for
from rondo.planning.zones import DAY

_AS_RONDO = "?fieldManager=rondo"


async def add_runs(stage: Stage, namespaces: Iterable[str]) -> None:
    """As many succeeded ones as each Pipeline keeps, up to where its jobs' past ends. No operator may run meanwhile."""

    async def work(remaining: Iterator[tuple[Run, ObjectMeta]]) -> None:
        for run, stamped in remaining:
            await _write(stage.client, run, stamped)

    for namespace in namespaces:
        pipelines = map(Pipeline.model_validate, (await stage.client.list(PIPELINES, namespace))["items"])
        stamped = ScheduledJob.model_validate(
            (await stage.client.list(SCHEDULED_JOBS, namespace, "limit=1"))["items"][0]
        )
        remaining = ((run, stamped.metadata) for pipeline in pipelines for run in _runs(pipeline))
        await asyncio.gather(*(work(remaining) for _ in range(CONNECTIONS)))


async def _write(client: Client, run: Run, stamped: ObjectMeta) -> None:
    """`stamped` is of an object that the operator has created, and so has the marks of its fence."""
    body, key = creation_of(run), run.metadata.key
    body["metadata"]["labels"][FENCE_LABEL] = stamped.labels[FENCE_LABEL]
    body["metadata"]["annotations"][TERM_ANNOTATION] = stamped.annotations[TERM_ANNOTATION]
    created = orjson.loads(await client.send("POST", path_of(RUNS, key.namespace) + _AS_RONDO, body))
    metadata = {**key._asdict(), "resourceVersion": created["metadata"]["resourceVersion"]}
    ended = body | {"metadata": metadata, "status": run.status.to_json()}
    await client.send("PUT", f"{path_of(RUNS, *key)}/status{_AS_RONDO}", ended)


def _runs(pipeline: Pipeline) -> Iterator[Run]:
    kept, end = pipeline.spec.runs_history_limit, (pipeline.status.created_at or 0) - 3600
    rng = random.Random(pipeline.metadata.name)
    for planned in timeline_for(pipeline.status.schedules).times(end - (kept + 1) * DAY, end)[-kept:]:
        began = finished = planned + rng.randrange(60)
        tasks = []
        for number in range(objects.TASKS):
            task = {"name": f"step{number}", "state": State.SUCCEEDED, "reason": Reason.COMPLETED, "try": 1}
            times = {"startedAt": finished, "finishedAt": (finished := finished + rng.randrange(200))}
            tasks.append(RunTask.model_validate(task | times))
        counts, run = counted(task.state for task in tasks), planned_run(pipeline.metadata, planned, Trigger.SCHEDULE)
        status = RunStatus(tasks=tuple(tasks), counts=counts, progress=in_words(counts), started_at=began)
        status = with_phase(
            run.model_copy(update={"status": status}), State.SUCCEEDED, Finding(Reason.COMPLETED), finished
        )
        yield run.model_copy(update={"status": status})
