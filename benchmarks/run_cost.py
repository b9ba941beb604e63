"""The writes for a Pipeline's task, and the time of a step to the next: in release 0.2.0, without Runs, and today.

Both run one scheduled run of each of their Pipelines at once, with real pods.
"""

import asyncio
import statistics
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from itertools import pairwise
from pathlib import Path

from benchmarks import fleet_objects as objects
from benchmarks.client import Sightings
from benchmarks.process import Operator
from benchmarks.stage import Stage, minute_after, sleep_until
from benchmarks.workloads import job, owner_name
from rondo.api.base import Json, format_instant
from rondo.api.resources import JOBS, PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.workloads.jobs import Job
from tests.e2e.support.releases import released_program

_PIPELINES = 3
# Longer than the operator puts off a Run's progress. Shorter tasks would share writes, as real ones do not.
_TASK_SECONDS = 6
_KINDS = (SCHEDULED_JOBS, PIPELINES, RUNS)


class _Watcher:
    def __init__(self) -> None:
        self.writes = Counter[str]()
        self.created = Sightings()
        self.completed = Sightings(lambda child: Job(child).succeeded)
        self.jobs: dict[str, str] = {}  # the name of each task's Job

    def on_write(self, _type: str, body: Json) -> None:
        self.writes[body["kind"]] += 1

    def on_job(self, type_: str, child: Json) -> None:
        self.jobs[owner_name(child)] = child["metadata"]["name"]
        self.created(type_, child)
        self.completed(type_, child)

    def steps(self, count: int) -> list[float]:
        runs = ([self.jobs[f"flow-{number:04}-step{task}"] for task in range(objects.TASKS)] for number in range(count))
        return [self.created.times[then] - self.completed.times[first] for run in runs for first, then in pairwise(run)]


async def measure(stage: Stage) -> None:
    client, count, due = stage.client, stage.size(_PIPELINES), minute_after(40)
    async with AsyncExitStack() as stack:
        released = released_program(Path(stack.enter_context(tempfile.TemporaryDirectory())), "0.2.0")
        # Each new Run of a Pipeline that has run for a while makes an old one go. Here it goes itself.
        contenders: dict[str, tuple[Path | None, Json]] = {
            "0.2.0": (released, {}),
            "today": (None, {"runsHistoryLimit": 0}),
        }
        watchers, namespaces = {title: _Watcher() for title in contenders}, {}
        for place, (title, (program, spec)) in enumerate(contenders.items()):
            namespace = namespaces[title] = await stack.enter_async_context(stage.namespace("run-cost"))
            await stack.enter_async_context(Operator(stage.cluster, [namespace], program=program))
            pipelines = (_pipeline(number, due, (2 * number + place) / (2 * count), spec) for number in range(count))
            await client.create(PIPELINES, namespace, pipelines)
        await sleep_until(due - 1)
        for title, watcher in watchers.items():
            for resource in _KINDS:
                await stack.enter_async_context(client.watching(resource, namespaces[title], watcher.on_write))
            await stack.enter_async_context(client.watching(JOBS, namespaces[title], watcher.on_job))
        for watcher in watchers.values():
            await watcher.completed.reach(count * objects.TASKS)
        await asyncio.sleep(_TASK_SECONDS)
    for title, watcher in watchers.items():
        for kind, writes in sorted(watcher.writes.items()):
            stage.figures.add(f"a task of ten, {title}: writes to its {kind}", writes / count / objects.TASKS)
        stage.figures.add(f"a task of ten, {title}: writes", watcher.writes.total() / count / objects.TASKS)
        stage.figures.add(f"a task of ten, {title}: a step, median s", statistics.median(watcher.steps(count)))


def _pipeline(number: int, due: int, offset: float, more: Json) -> Json:
    """Its first task takes longer by that part of a task, so that the Pipelines take their steps in turn."""
    manifest = objects.pipeline(number)
    del manifest["spec"]["tasks"][-1]["pool"]
    for index, task in enumerate(manifest["spec"]["tasks"]):
        task["args"] = [str(_TASK_SECONDS * (1 if index else 1 + offset))]
    once = {"schedule": f"{time.gmtime(due).tm_min} * * * *", "timeZone": "UTC", "startAt": format_instant(due)}
    sleeper = {"jobTemplate": job("", "", script="sleep $0")["spec"]["jobTemplate"]}
    return manifest | {"spec": manifest["spec"] | once | sleeper | more}
