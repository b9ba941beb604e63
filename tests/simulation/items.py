"""Two tasks that fan out in one Pool: their nodes, the people who repair them, and what must hold for their items."""

import json
from collections import defaultdict

import orjson

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import (
    ATTEMPT_ANNOTATION,
    ITEM_ANNOTATION,
    ITEM_INDEX_LABEL,
    PLANNED_TIME_ANNOTATION,
    REQUEST_ANNOTATION,
    SCHEDULED_JOB_LABEL,
    TRIGGER_ANNOTATION,
    Key,
)
from rondo.api.resources import JOBS, PIPELINES, PODS, POOLS, RUNS, SCHEDULED_JOBS, controller_of, key_of
from tests.simulation.authors import PIPELINE, job_of
from tests.simulation.cluster import deleting, ended, exit_code_of, is_expired, is_gated, is_taken, result_of
from tests.simulation.evidence import Violation
from tests.simulation.indexed_job import IndexedJob
from tests.simulation.nodes import Nodes
from tests.simulation.oracle import Oracle
from tests.simulation.repair import come_to_rest
from tests.simulation.scenario import SKIP_CODE
from tests.simulation.users import Users

POOL = Key(PIPELINE.namespace, "database")
_TEXTS = ("orders", "$(HOME)", "", 'a "b"\n', "orders", "заказы")
_PENDING_TIMEOUT = 60


class ItemNodes(Nodes):
    """A pod writes its own name as its output."""

    def __init__(self, cluster, scenario):
        super().__init__(cluster, scenario)
        self._books = {}

    def _written(self, write):
        if write.resource == PODS and write.new is None and not ended(write.old):
            self._later(1, self._count, controller_of(write.old)["uid"], write.old)
        super()._written(write)

    def _take_up(self, uid):
        if job := self._cluster.by_uid(uid):
            self._books[uid] = IndexedJob(job, self._cluster.stamp())
            self._sync(uid)

    def _count(self, uid, pod):
        self._books[uid].count(pod, exit_code_of(pod) if ended(pod) else 137)
        self._sync(uid)

    def _sync(self, uid):
        if (job := self._cluster.by_uid(uid)) and not (deleting(job) or result_of(job) or is_expired(job)):
            for pod in self._books[uid].new_pods():
                self._cluster.create(PODS, pod)
            self._cluster.update(JOBS, key_of(job), status=self._books[uid].status(self._cluster.stamp()))

    def _report(self, uid, phase, first, others=None):
        if phase == "Succeeded" and (pod := self._cluster.by_uid(uid)):
            first = {"terminated": first["terminated"] | {"message": json.dumps({"BY": pod["metadata"]["name"]})}}
        super()._report(uid, phase, first, others)


class Repairers(Users):
    def __init__(self, world):
        super().__init__(world)
        self.jobs, self.streams = [PIPELINE], []
        self._habits = [self._start_by_hand, *[self._repair, self._tidy] * 2]

    def create_missing(self):
        rng, spec = self._rng, self._scenario.pipeline(self._world.now())
        tasks = [
            {
                "name": name,
                "forEach": {
                    "items": _TEXTS[: rng.randint(1, self._scenario.most_items)],
                    "parallelism": rng.randint(1, 4),
                },
            }
            for name in ("copy", "count")
        ]
        tasks[1]["outputs"] = ["BY"]
        spec["jobTemplate"]["spec"]["template"]["spec"]["restartPolicy"] = "Never"
        shared = {
            "pendingTimeoutSeconds": _PENDING_TIMEOUT,
            "skipExitCode": SKIP_CODE,
        }
        shared["runsHistoryLimit"] = self._scenario.most_ended
        pool = POOL.name if self._scenario.has_pools else None
        self.create(PIPELINES, PIPELINE, spec | shared | {"tasks": json.loads(json.dumps(tasks)), "pool": pool})
        if pool:
            self.create(POOLS, POOL, self._scenario.pool())

    def act(self, _=None):
        self._rng.choice(self._habits)()

    def act_between_leaders(self):
        if self._world.stormy:
            self._tidy()

    async def repair(self):
        self.edit(PIPELINES, PIPELINE, endAt=format_instant(int(self._world.now())))
        version = None
        while version != self._cluster.version:
            await come_to_rest(self._world)
            version = self._cluster.version
            self._repair()

    def catch_up(self):
        self._repair()

    def _start_by_hand(self):
        self._run_now(PIPELINE, PIPELINES)

    def _tidy(self):
        """As when a node is scaled away."""
        for key in [key for key, pod in self._cluster.objects[PODS].items() if ended(pod) and self._rng.random() < 0.7]:
            self.delete(PODS, key)

    def _repair(self):
        for key, run in [*self._cluster.objects[RUNS].items()]:
            status = run["status"]
            if status.get("phase") == "Failed" and status["trigger"] == "manual":
                self._annotate(
                    RUNS, key, REQUEST_ANNOTATION, json.dumps({"id": str(next(self._serial)), "action": "Rerun"})
                )
            elif status.get("phase") == "Failed":
                span = {"from": status["plannedTime"], "to": format_instant(parse_instant(status["plannedTime"]) + 60)}
                for job in (job_of(task) for task in status["tasks"] if task["state"] == "Failed"):
                    self.create_backfill(job, {"scheduledJob": job.name, "reprocess": "Failed", **span})


def _instance_of(pod):
    metadata, annotations = pod["metadata"], pod["metadata"]["annotations"]
    manual = annotations[ATTEMPT_ANNOTATION].split("-")[0] if annotations[TRIGGER_ANNOTATION] == "manual" else None
    return metadata["labels"][SCHEDULED_JOB_LABEL], annotations[PLANNED_TIME_ANNOTATION], manual


class ItemOracle(Oracle):
    """It goes by the pods alone, and keeps the checks of silence and of failed passes."""

    def __init__(self, world):
        super().__init__(world)
        self._running = {}  # by pod: its instance and item, and since when it may start
        self._done = defaultdict(dict)  # by instance and item: what its pod wrote, which is nothing if it skipped
        self._excused = set()  # items that may run again though they have succeeded

    def finished(self, item, refusal):
        """Nothing here depends on how a pass ended."""

    def _note(self, write, old):
        self.idleness.note(write)
        if write.resource != PODS:
            return
        pod, known = write.new or write.old, self._running.get(write.key)
        if known and (write.new is None or ended(pod)):
            instance, number, since = self._running.pop(write.key)
            if ended(pod) and not is_taken(pod) and exit_code_of(pod) in (0, SKIP_CODE):
                self._done[instance][number] = "" if exit_code_of(pod) else write.key.name
                if self._world.now() >= since + _PENDING_TIMEOUT and self._started_late(pod, since):
                    self._excused.add((instance, number))
        elif write.new is None and ITEM_INDEX_LABEL in pod["metadata"]["labels"]:
            # What a pod wrote, and that it skipped, goes with it. The operator may not have seen either.
            instance, number = _instance_of(pod), int(pod["metadata"]["labels"][ITEM_INDEX_LABEL])
            if instance[0].endswith("count") or self._done[instance].get(number) == "":
                self._excused.add((instance, number))

    def _started_late(self, pod, since):
        ready = next(each for each in pod["status"]["conditions"] if each["type"] == "Ready")
        return parse_instant(ready["lastTransitionTime"]) >= since + _PENDING_TIMEOUT - 1

    def _judge(self, write, old):
        if write.resource == PODS and write.new and is_gated(write.old) and not is_gated(write.new):
            self._judge_start(write.key, write.new)
        elif write.resource == RUNS and write.new:
            self._judge_run(write.new["status"], write.old and write.old["status"])
        elif write.resource == SCHEDULED_JOBS and write.new and len(orjson.dumps(write.new["status"])) >= 64 * 1024:
            raise Violation("size", f"the status of {write.key} is too large")

    def _judge_start(self, key, pod):
        instance, number = _instance_of(pod), int(pod["metadata"]["labels"][ITEM_INDEX_LABEL])
        others, pool = [each[:2] for each in self._running.values()], self._pool()
        if pod["metadata"]["annotations"][ITEM_ANNOTATION] != _TEXTS[number]:
            raise Violation("items", f"pod {key} has been given another text than that of item {number}")
        if (instance, number) in others:
            raise Violation("items", f"pod {key} runs item {number} beside another")
        if number in self._done[instance] and (instance, number) not in self._excused:
            raise Violation("items", f"pod {key} runs item {number}, which has succeeded")
        if pool and len(others) >= pool["spec"]["slots"]:
            raise Violation("pool", f"pod {key} starts beside {others}")
        self._running[key] = instance, number, self._world.now()
        self._world.figures["items"] += 1
        self._world.figures["items of repairs"] += pod["metadata"]["annotations"][TRIGGER_ANNOTATION] == "backfill"

    def _judge_run(self, status, before):
        ended_before = {task["name"] for task in (before or {}).get("tasks", ()) if task["state"] == "Succeeded"}
        for task in status.get("tasks", ()):
            if task["state"] != "Succeeded" or task["name"] in ended_before:
                continue
            done = self._done[job_of(task).name, status["plannedTime"], status.get("attempt")]
            if sorted(done) != list(range(task["items"]["total"])):
                raise Violation("items", f"{task['name']} of {status['plannedTime']} has succeeded with only {done}")
            written = [done[number] for number in sorted(done)]
            if task["name"] == "count" and json.loads(task["outputs"]["BY"]) != written:
                raise Violation("items", f"the outputs are {task['outputs']}, and its items last wrote {written}")

    def _pool(self):
        return self._cluster.get(POOLS, POOL)

    def check_at_rest(self):
        self._world.figures["checks at rest"] += 1
        pool, pods = self._pool(), self._cluster.objects[PODS]
        starting = sum(not job["status"] for job in self._cluster.objects[JOBS].values())
        if pool and pool["status"].get("used", 0) != len(self._running) + starting:
            raise Violation("slots", f"{len(self._running)} items run, and the Pool says {pool['status']}")
        for key, pod in pods.items():
            job = self._cluster.by_uid(controller_of(pod)["uid"])
            has_room = pool is None or pool["status"].get("used", 0) < pool["spec"]["slots"]
            if is_gated(pod) and has_room and job and not (deleting(job) or is_expired(job)):
                raise Violation("lost", f"pod {key} is left at its gate")

    def check_at_the_end(self):
        for key, run in self._cluster.objects[RUNS].items():
            if run["status"]["phase"] not in ("Succeeded", "Skipped"):
                raise Violation("lost", f"all is repaired, and Run {key} is {run['status']['phase']}")
