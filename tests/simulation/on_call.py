"""What people do to the runs of a Pipeline, at any moment, and how they bring them all to an end."""

import asyncio
import json
from collections import Counter

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import REQUEST_ANNOTATION
from rondo.api.resources import BACKFILLS, PIPELINES, POOLS, RUNS, SCHEDULED_JOBS
from tests.simulation import wholes
from tests.simulation.authors import PIPELINE, Authors, job_of
from tests.simulation.evidence import Violation
from tests.simulation.repair import come_to_rest
from tests.simulation.run_graphs import POOL, SIDE, Graph
from tests.simulation.values import lacking_values, output_of
from tests.simulation.views import UNSUCCESSFUL

_MOST_ROUNDS = 300  # of approvals and repairs
_LONGEST_TIMER = 30  # that the operator may have set when it seems to be at rest


class OnCall(Authors):
    """The tasks stay as they are, except that one may be removed."""

    def __init__(self, world):
        super().__init__(world)
        self.graph = Graph(world.scenario, world.now())
        self._asked = Counter()
        weights = {
            self._create_run: 3,
            self._start_by_hand: 1,
            self._cancel_run: 3,
            self._delete_run: 2,
            self._repair_run: 5,
            self._rerun_task: 2,
            self._backfill_all: 1,
            self._mark_failures: 1,
            self._pause: 1,
            self._remove_work: 0.5,
        }
        self._habits = {habit: weight for habit, weight in weights.items() if self._rng.random() < 0.7}
        if world.scenario.reruns_tasks_often:
            self._habits = {self._rerun_task: 8, self._create_run: 2, self._repair_run: 1, self._mark_failures: 1}
        self._habits |= {self._edit_limit: 1, self._approve_all: 8 * world.scenario.has_approval}
        self._habits[self._mark_out_of_turn] = 3 * world.scenario.has_approval

    def create_missing(self):
        self.create(PIPELINES, PIPELINE, self.graph.pipeline)
        if self._scenario.has_pools:
            self.create(POOLS, POOL, self._scenario.pool())
        if self.graph.side:
            self.create(SCHEDULED_JOBS, SIDE, self.graph.side)

    def act_between_leaders(self):
        if self._world.stormy and self._rng.random() < 0.5:
            self.act()

    async def repair(self):
        """First nothing but approvals, since neither a turn nor a teardown may wait for a repair."""
        end = format_instant(int(self._world.now()))
        self.edit(PIPELINES, PIPELINE, suspend=False, endAt=end, runTimeoutSeconds=None)
        self.edit(SCHEDULED_JOBS, SIDE, endAt=end)
        for _ in range(_MOST_ROUNDS):
            await self._come_to_a_stop()
            version = self._cluster.version
            self._approve_all()
            if version == self._cluster.version:
                self._give_values()
            if version == self._cluster.version:
                self._world.oracle.check_when_only_repairs_are_left()
                self._repair_all()
            if version == self._cluster.version:
                return
        raise Violation("deadlock", "approvals and repairs do not bring the runs to an end")

    def catch_up(self):
        self._approve_all()
        self._give_values()
        self._repair_all()

    async def _come_to_a_stop(self):
        version = None
        while version != self._cluster.version:
            await come_to_rest(self._world)
            version = self._cluster.version
            await asyncio.sleep(_LONGEST_TIMER)

    def _views(self):
        views = (self._world.oracle.view(key) for key in (*map(job_of, self.graph.tasks.values()), SIDE))
        return [view for view in views if view and view.history]

    def _some_run(self, *phases):
        runs = self._cluster.objects[RUNS]
        fitting = [key for key, run in runs.items() if not phases or run["status"].get("phase") in phases]
        return self._rng.choice(fitting[-4:]) if fitting else None

    def _create_run(self, _):
        self.create(RUNS, PIPELINE._replace(name=f"ticket-{next(self._serial)}"), {"pipeline": PIPELINE.name})

    def _cancel_run(self, _):
        self.edit(RUNS, self._some_run("Running", "Waiting") or self._some_run(), cancel=True)

    def _delete_run(self, _):
        self.delete(RUNS, self._some_run("Running", "Waiting") or self._some_run())

    def _repair_run(self, tasks):
        if key := self._some_run("Failed", "Cancelled") or self._some_run():
            self._run_again(key, tasks, self._rng.choice(("Failed", "Failed", "All")))

    def _rerun_task(self, tasks):
        if key := self._some_run("Succeeded", "Failed", "Running"):
            self._run_again(key, [self._rng.choice(tasks)], "All")

    def _run_again(self, key, tasks, reprocess):
        run = self._cluster.get(RUNS, key)
        if run["status"].get("trigger") == "manual":
            chosen = {"tasks": [tasks[0]["name"]]} if len(tasks) == 1 else {}
            request = {"id": str(next(self._serial)), "action": "Rerun", "reprocess": reprocess, **chosen}
            self._world.figures["repairs of manual runs"] += 1
            self.edit(RUNS, key, cancel=None)
            self._annotate(RUNS, key, REQUEST_ANNOTATION, json.dumps(request))
        elif run["status"]:
            planned = parse_instant(run["spec"]["plannedTime"])
            self._world.figures["repairs of planned runs"] += 1
            self._backfill_tasks(tasks, planned, planned + 1, reprocess=reprocess)

    def _backfill_all(self, tasks):
        rng, now, tick = self._rng, int(self._world.now()), self._scenario.tick
        start = now - rng.randint(2, 8) * tick
        options = {"reprocess": rng.choice(("Missing", "Failed", "All")), "maxConcurrent": rng.choice((1, 1, 1, 3))}
        in_order = any(task.get("dependsOnPrevious") for task in tasks)
        order = "OldestFirst" if in_order or rng.random() < 0.7 else "NewestFirst"
        self._backfill_tasks(tasks, start, min(start + rng.randint(1, 3) * tick, now), order=order, **options)

    def _backfill_tasks(self, tasks, start, end, **options):
        span = {"from": format_instant(start), "to": format_instant(end)}
        if len(tasks) > 1 and self._rng.random() < 0.7:
            self._world.figures["Backfills of the whole Pipeline"] += 1
            self.create_backfill(PIPELINE, {"pipeline": PIPELINE.name, **span, **options})
            return
        for key in map(job_of, tasks):
            self.create_backfill(key, {"scheduledJob": key.name, **span, **options})

    def _edit_limit(self, _):
        self.edit(PIPELINES, PIPELINE, maxActiveRuns=self._rng.choice((None, 1, 1, 2, 3)))

    def _remove_work(self, tasks):
        needed = {task.get("teardownOf") for task in tasks} | set(self.graph.teardowns)
        needed |= {task["name"] for task in tasks if "outputs" in task}
        read = [each["name"] for each in self.graph.side["dependsOn"]] if self.graph.side else []
        spare = [task for task in tasks if task["name"] not in needed and job_of(task).name not in read]
        if spare and len(tasks) == len(self.graph.tasks):
            self._without(self._rng.choice(spare), tasks)

    def _approve_all(self, _=None):
        """One for each approval, and those that were refused come last."""
        for view in (view for view in self._views() if view.spec.get("external")):
            shown = (one for part in ("active", "unstarted") for one in view.status.get(part, ()))
            waiting = [one for one in shown if one["reason"] == "AwaitingMark"]
            asks = [(parse_instant(one["plannedTime"]), None) for one in waiting if one["trigger"] != "manual"]
            attempts = {one["attempt"].partition("-")[0] for one in waiting if one["trigger"] == "manual"}
            for key, run in self._cluster.objects[RUNS].items():
                if run["status"].get("attempt") in attempts:
                    asks.append((parse_instant(run["status"]["plannedTime"]), key.name))
            # Status lists no instance that a Backfill owes.
            owed = (each for each in view.ledgers.values() if each.get("reason") == "AwaitingMark")
            asks += [(planned, None) for each in owed for planned in sorted(view.owed[each["uid"]])]
            if asks:
                planned, run = ask = min(asks, key=self._asked.__getitem__)
                self._asked[ask] += 1
                self._world.figures["approvals asked for"] += 1
                self.request(view.key, "MarkSucceeded", planned, bool(run), **({"run": run} if run else {}))

    def _mark_out_of_turn(self, _):
        """Approves or rejects, without a look at where the run stands."""
        key = self._some_run("Running", "Waiting", "Queued", "Failed")
        for view in (view for view in self._views() if key and view.spec.get("external")):
            status = self._cluster.get(RUNS, key)["status"]
            action, force = self._rng.choice(
                (*[("MarkSucceeded", False)] * 2, ("MarkSucceeded", True), ("MarkFailed", False))
            )
            run = {"manual": True, "run": key.name} if status["trigger"] == "manual" else {}
            self.request(view.key, action, parse_instant(status["plannedTime"]), force=force, **run)

    def _give_values(self):
        """For one of the tasks that lack an input."""
        if asks := lacking_values(self._cluster, self.graph, self._world.oracle.view):
            task, planned, run = ask = min(asks, key=self._asked.__getitem__)
            self._asked[ask] += 1
            self._world.figures["values given by hand"] += 1
            given = {"outputs": {output_of(task): f"mark-{next(self._serial)}"}} | ({"run": run} if run else {})
            self.request(job_of({"name": task}), "MarkSucceeded", planned, bool(run), force=True, **given)

    def _repair_all(self):
        for view in self._views():
            if wrong := [planned for planned, outcome in view.outcomes.items() if outcome in UNSUCCESSFUL]:
                self.request(view.key, "MarkSucceeded", min(wrong), force=True)
        for key, run in list(self._cluster.objects[RUNS].items()):
            if (run["status"].get("trigger"), run["status"].get("phase")) == ("manual", "Failed"):
                self._run_again(key, (), "Failed")
        for key, backfill in list(self._cluster.objects[BACKFILLS].items()):
            if (job := wholes.job_of(backfill)) and not self._cluster.get(SCHEDULED_JOBS, job):
                self.delete(BACKFILLS, key)
