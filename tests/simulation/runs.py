"""Judges the runs of a Pipeline by its tasks' Jobs and by what people asked, with none of the operator's rules."""

from collections import defaultdict

import orjson

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import REQUEST_ANNOTATION
from rondo.api.resources import BACKFILLS, JOBS, PIPELINES, RUNS, SCHEDULED_JOBS
from tests.simulation.authors import job_of
from tests.simulation.cluster import uid_of
from tests.simulation.evidence import Violation
from tests.simulation.manual_staleness import newly_ended
from tests.simulation.oracle import Oracle
from tests.simulation.run_graphs import waits_outside
from tests.simulation.run_limit import RunLimit, id_in, id_of, named
from tests.simulation.scenario import SKIP_CODE
from tests.simulation.staleness import accepted_mark
from tests.simulation.task_staleness import TaskStaleness
from tests.simulation.values import ValueChecks

_ENDED = ("Succeeded", "Failed", "Cancelled", "Skipped")


class RunOracle(Oracle):
    """It stands in for the checks of single jobs, and keeps those of silence, late creates and failed passes."""

    def __init__(self, world):
        super().__init__(world)
        self._limit = RunLimit(world, self._evidence)
        self._jobs = defaultdict(lambda: defaultdict(list))  # by run and task
        self._marked = {}  # by run and task: the version at which that was accepted
        self._cancelled = {}  # by run: the version since which its Run says so
        self._repaired = set()  # the manual runs whose repair was asked for
        self._manual_ids = {}  # by the name of a Run
        self._removed = set()
        self._values = ValueChecks(world, self._jobs)
        self._staleness = TaskStaleness(world, self._evidence)

    @property
    def _graph(self):
        return self._world.users.graph

    def finished(self, item, refusal):
        """Nothing here depends on how a pass ended."""

    def _task_of(self, key):
        return next((name for name, task in self._graph.tasks.items() if job_of(task) == key), None)

    def _note(self, write, old):
        self.idleness.note(write)
        self._limit.note(write, old)
        self._values.note(write, old)
        self._staleness.note(write, old)
        if write.resource == PIPELINES:
            self._removed = self._graph.tasks.keys() - {task["name"] for task in write.new["spec"]["tasks"]}
        elif write.resource == RUNS:
            id_ = id_in(body := write.new or write.old)
            self._manual_ids[write.key.name] = id_
            if write.new and body["spec"].get("cancel"):
                self._cancelled.setdefault(id_, write.version)
            else:
                self._cancelled.pop(id_, None)
            if body["metadata"].get("annotations", {}).get(REQUEST_ANNOTATION):
                self._repaired.add(id_)
        elif write.resource == SCHEDULED_JOBS and write.new and old:
            self._note_mark(old, self.view(write.key), write.version)

    def _note_mark(self, old, new, version):
        if request := accepted_mark(old, new):
            id_ = self._run_of(request)
            self._marked[id_, self._task_of(new.key)] = version
            self._values.note_mark(id_, request, version)
            self._repaired |= {id_} if "outputs" in request else set()  # a setup may then be repeated

    def _run_of(self, request):
        return self._manual_ids[request["run"]] if request["manual"] else parse_instant(request["plannedTime"])

    def _judge(self, write, old):
        if write.resource == JOBS and write.old is None:
            job = self._evidence.runs[uid_of(write.new)]
            self._pools.check_start(job, write.by)
            self._days.check_start(job, write.by)
            if task := self._task_of(job.key):
                self._values.check_start(write, task, id_of(job), self._may_be_skipped)
                self._judge_start(job, task, write.by)
        elif write.new and len(orjson.dumps(write.new["status"])) >= 64 * 1024:
            raise Violation("size", f"the status of {write.key} is too large")
        elif write.resource == SCHEDULED_JOBS and write.new and old:
            self._staleness.check_status(old, self.view(write.key), write)
            self._judge_approval(old, self.view(write.key), write.by)

    def _judge_approval(self, old, new, by):
        request = new.spec.get("external") and accepted_mark(old, new)
        if request and not request.get("force") and any(one["state"] == "Succeeded" for one in newly_ended(old, new)):
            self._check_after("approval", f"{new.key} was approved", self._task_of(new.key), self._run_of(request), by)

    def _judge_start(self, job, task, by):
        graph, id_ = self._graph, id_of(job)
        self._world.figures["Jobs of tasks"] += 1
        self._check_once(job, self._jobs[id_][task])
        if task in graph.teardowns:
            self._check_teardown(job, task, id_)
        else:
            self._check_work(job, task, id_, by)
        self._jobs[id_][task].append(job)
        outside = any(waits_outside(graph.tasks[name]) for name in (task, *graph.before(task)))
        self._limit.check_start(job, by, outside and job.trigger != "manual")

    def _check_once(self, job, earlier):
        is_asked = job.trigger == "backfill" or id_of(job) in self._repaired
        for other in earlier:
            is_same = other.origin == job.origin and (other.number >= job.number or other.succeeded)
            if other.alive or is_same or (other.origin != job.origin and not is_asked):
                raise Violation("tasks", f"{job} repeats {other}")

    def _check_work(self, job, task, id_, by):
        if self._cancelled.get(id_, 2**62) <= by.watched:
            raise Violation("tasks", f"{job} started in a run that had been cancelled")
        self._check_after("tasks", f"{job} started", task, id_, by)
        self._check_setups(job, task, id_)

    def _check_after(self, invariant, deed, task, id_, by):
        rules, jobs = self._graph.tasks[task], self._jobs[id_]
        goes_past_failures = rules.get("onFailure") == "Continue"
        goes_past_skips = rules.get("onSkip", "Continue" if goes_past_failures else "Skip") != "Skip"
        for name in rules["after"]:
            # One that runs again may have been started by a pass beside this one.
            if running := next((each for each in jobs[name] if each.alive and not each.succeeded), None):
                is_overruled = self._marked.get((id_, name), 0) > running.created_at and not goes_past_failures
                if not is_overruled and (running is jobs[name][0] or running.created_at <= by.version):
                    raise Violation(invariant, f"{deed} beside {running}, which it comes after")
            is_excused = goes_past_failures or (goes_past_skips and self._may_be_skipped(id_, name))
            if not (self._has_succeeded(id_, name) or is_excused or name in self._removed):
                raise Violation(invariant, f"{deed} before {name} had succeeded")
            if "external" in (before := self._graph.tasks[name]) and isinstance(id_, int):
                views = self._evidence.versions(SCHEDULED_JOBS, job_of(before), by.watched)
                is_given = any(view and view.standing(id_) == "Succeeded" for view in views)
                if not (is_given or is_excused or name in self._removed):
                    raise Violation("withdrawn", f"{deed}, though {name} was no longer approved")

    def _check_setups(self, job, task, id_):
        graph, jobs = self._graph, self._jobs[id_]
        for teardown in (each for each in graph.teardowns if task in graph.users(each) and jobs[each]):
            setup, undone = graph.tasks[teardown]["teardownOf"], jobs[teardown][-1]
            if undone.alive:
                raise Violation("teardown", f"{job} started beside {undone}, which tears down what it uses")
            made = max([self._marked.get((id_, setup), 0), *(each.created_at for each in jobs[setup])])
            is_done = any(each.succeeded or SKIP_CODE in each.exit_codes for each in jobs[setup][-1:])
            if task != setup and is_done and made < undone.created_at:
                raise Violation("teardown", f"{job} started after {undone}, and {setup} has not run again")

    def _has_succeeded(self, id_, task):
        return (id_, task) in self._marked or any(each.succeeded for each in self._jobs[id_][task])

    def _may_be_skipped(self, id_, task):
        by_itself = any(SKIP_CODE in each.exit_codes for each in self._jobs[id_][task])
        view = self.view(job_of(self._graph.tasks[task]))
        is_given_up = view and view.outcomes.get(id_) in ("Skipped", "Missing")
        return (
            by_itself
            or is_given_up
            or "onlyIf" in self._graph.tasks[task]
            or (task in self._graph.teardowns and not self._jobs[id_][self._graph.tasks[task]["teardownOf"]])
            or any(self._may_be_skipped(id_, name) for name in self._graph.before(task))
        )

    def _check_teardown(self, job, task, id_):
        jobs, setup = self._jobs[id_], self._graph.tasks[task]["teardownOf"]
        self._world.figures["teardowns"] += 1
        if not (jobs[setup] or (id_, setup) in self._marked):
            raise Violation("teardown", f"{job} started, though {setup} never has")
        for running in (each for name in sorted(self._graph.users(task)) for each in jobs[name] if each.alive):
            raise Violation("teardown", f"{job} started beside {running}, which uses what it tears down")

    def check_at_rest(self):
        self._world.figures["checks at rest"] += 1
        self._late.check_at_rest()
        self._days.check_at_rest()
        self._staleness.check_all_at_rest()

    def check_when_only_repairs_are_left(self):
        """Nothing runs, is suspended or waits for an approval."""
        for key, run in self._cluster.objects[RUNS].items():
            if run["status"].get("phase") in (None, "Queued", "Running"):
                raise Violation("deadlock", f"nothing runs, and Run {key} is left as {run['status']}")
        for key, job in self._cluster.objects[SCHEDULED_JOBS].items():
            for one in (one for part in ("active", "unstarted", "backfills") for one in job["status"].get(part, ())):
                if one.get("reason") in ("EarlierRun", "PoolFull"):
                    raise Violation("deadlock", f"nothing runs, and {key} waits for its turn: {one}")
        for id_, jobs in self._jobs.items():
            for teardown in self._graph.teardowns:
                setup = self._graph.tasks[teardown]["teardownOf"]
                used = [each for name in self._graph.users(teardown) for each in jobs[name]] if jobs[setup] else []
                undone = max([self._marked.get((id_, teardown), 0), *(each.created_at for each in jobs[teardown])])
                if left := [each for each in used if each.created_at > undone]:
                    raise Violation("teardown", f"in {named(id_)}, {teardown} has not run since {left[0]}")

    def check_at_the_end(self):
        self.check_when_only_repairs_are_left()
        self._staleness.check_all_at_rest()
        for key, run in self._cluster.objects[RUNS].items():
            status = run["status"]
            if status["phase"] not in _ENDED or status["phase"] == "Failed":
                raise Violation("deadlock", f"all is repaired, and Run {key} is {status['phase']}: {status['message']}")
            # Nobody can mark a removed task that was cancelled, since its job has gone.
            listed = (
                one
                for one in status.get("tasks", ())
                if one["state"] != "Cancelled" or one["name"] not in self._removed
            )
            for task in (task["name"] for task in listed if status["phase"] == "Succeeded"):
                if not (self._has_succeeded(id_in(run), task) or self._may_be_skipped(id_in(run), task)):
                    raise Violation("outcome", f"Run {key} has succeeded, and its task {task} has not")
        for view in map(self.view, self._cluster.objects[SCHEDULED_JOBS]):
            for planned in sorted({*view.unfinished(self._world.now()), *view.claimed}):
                raise Violation("deadlock", f"all is repaired, and {view.key} at {format_instant(planned)} is left")
        for key, backfill in self._cluster.objects[BACKFILLS].items():
            if backfill["status"]["phase"] not in ("Complete", "Failed"):
                raise Violation("deadlock", f"all is repaired, and Backfill {key} has not ended")
        if left := [name for name in self._removed if self.view(job_of(self._graph.tasks[name]))]:
            raise Violation("tasks", f"no run needs the removed task {left[0]}, and its job is still there")
