"""Judges a Pipeline by the Jobs that its tasks get, and by its spec alone: what it writes into its jobs is not read."""

import json
from collections import defaultdict

from rondo.api.base import format_instant, parse_instant
from rondo.api.limits import MAX_SCHEDULE_EDITS
from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, echo
from rondo.api.resources import JOBS, PIPELINES, RUNS, SCHEDULED_JOBS
from tests.simulation.authors import PIPELINE, TYPO, job_of
from tests.simulation.cluster import condition_of, uid_of
from tests.simulation.evictions import check_cause, free_repeats, note_failure
from tests.simulation.evidence import Violation
from tests.simulation.oracle import Oracle
from tests.simulation.run_limit import RunLimit, id_in
from tests.simulation.tries import delay_after
from tests.simulation.views import timeline_of

_PENDING_TIMEOUT = 899  # a try that is given up for this has failed before its Job does


def _work(task):
    return task["args"][0]


def _has_typo(pipeline):
    return TYPO in pipeline["spec"]["tasks"]


def _is_in_step(pipeline):
    is_observed = pipeline["status"].get("observedGeneration") == pipeline["metadata"]["generation"]
    return is_observed and condition_of(pipeline, "Ready")["status"] == "True"


class PipelineOracle(Oracle):
    """It stands in for the checks of single jobs, and keeps those of silence and of failed passes."""

    def __init__(self, world):
        super().__init__(world)
        self._versions = []  # each with its resource version
        self._works = {}  # by the key of a task's job
        self._added_at = {}  # by work
        self._since = {}  # by work: no earlier time is its own
        self._runs = defaultdict(list)  # by work, planned time and whether it is manual
        self._marked = set()
        self._manual = {}  # by planned time: the works that the run is for
        self._opened = {}  # by planned time and whether it is manual: the version at which its Run began
        self._limit = RunLimit(world, self._evidence)
        self._saved_at = None  # of the edit that the operator has seen last, if the object told
        self._schedules = []  # all that it has had, of which status keeps only the latest

    def finished(self, item, refusal):
        """Nothing here depends on how a pass ended."""

    def _note(self, write, old):
        self.idleness.note(write)
        self._limit.note(write, old)
        if write.resource == RUNS and write.new:
            self._note_run(write.new, write.by)
        elif write.resource == PIPELINES:
            self._note_edit_time(write)
            self._note_pipeline(write.new, write.version)
        elif write.resource == SCHEDULED_JOBS and write.new:
            self._note_failures(self.view(write.key), old)
            request = json.loads(write.new["metadata"].get("annotations", {}).get(REQUEST_ANNOTATION, "{}"))
            if request.get("action") == "MarkSucceeded":
                self._marked.add((self._works[write.key], parse_instant(request["plannedTime"]), False))

    def _note_failures(self, view, old):
        for entry in view.ended_since(old) if old and old.history else ():
            tries = self._runs[
                self._works[view.key], parse_instant(entry["plannedTime"]), entry.get("trigger") == "manual"
            ]
            if entry["state"] == "Failed" and len(tries) == entry.get("tryNumber", 1):
                check_cause(tries[-1], entry)
                note_failure(tries[-1], tries[-2] if tries[1:] else None, entry, view.spec)

    def _note_edit_time(self, write):
        """Kubernetes keeps whole seconds, so an edit in the second of a status write has no time of its own."""
        if write.old and write.old["status"].get("observedGeneration") != write.new["status"].get("observedGeneration"):
            times = {
                one["manager"]: parse_instant(one["time"]) for one in write.old["metadata"].get("managedFields", ())
            }
            is_dated = "rondo" in times and times.get("author", 0) > times["rondo"] and not _has_typo(write.new)
            self._saved_at = times["author"] if is_dated else None

    def _note_pipeline(self, pipeline, version):
        self._versions.append((version, pipeline))
        kept = pipeline["status"].get("schedules", [])
        earlier = [one for one in self._schedules if kept[1:] and one.get("after", "") < kept[1]["after"]]
        self._schedules = [*earlier, *kept[1:]] if len(kept) > MAX_SCHEDULE_EDITS else kept
        tasks, now = {task["name"]: _work(task) for task in pipeline["spec"]["tasks"]}, self._world.now()
        for task in pipeline["spec"]["tasks"]:
            self._works[job_of(task)] = _work(task)
            self._added_at.setdefault(_work(task), now)
        for record in pipeline["status"].get("tasks", ()):
            if (work := tasks.get(record["name"])) and work not in self._since:
                since = self._since[work] = parse_instant(record["since"]) if "since" in record else 0
                if since and not int(self._added_at[work]) < since <= now + 1:
                    self._world.fail(Violation("tasks", f"{work} begins at {format_instant(since)}, not when added"))
                replaces = record.get("historyFrom") or len(pipeline["status"]["tasks"]) > len(tasks)
                if since and self._saved_at and not replaces and since != self._saved_at + 1:
                    self._world.fail(Violation("edits", f"{work} begins at {format_instant(since)}, after its edit"))

    def _note_run(self, run, by):
        planned, status = parse_instant(run["spec"]["plannedTime"]), run["status"]
        is_manual = isinstance(id_in(run), str | None)
        if (planned, is_manual) in self._opened or (is_manual and not status.get("tasks")):
            return
        self._opened[planned, is_manual] = by.watched
        if is_manual:
            self._manual[planned] = works = {self._works[job_of(task)] for task in status["tasks"]}
            if all(works != set(map(_work, tasks.values())) for tasks, _ in self._in_force(by.watched)):
                self._world.fail(Violation("edits", f"a manual run begins with {sorted(works)}, by no spec in force"))

    def _judge(self, write, old):
        if write.resource == JOBS and write.old is None:
            self._judge_start(write)

    def _judge_start(self, write):
        run = self._evidence.runs[uid_of(write.new)]
        instance = self._works[run.key], run.planned, run.trigger == "manual"
        self._world.figures["Jobs of tasks"] += 1
        self._check_once(run)
        self._runs[instance].append(run)
        self._check_spec(run, instance, write)
        self._limit.check_start(run, write.by, may_have_waited=False)

    def _check_spec(self, run, instance, write):
        """One spec that the pass can have taken for the latest must allow the Job, and describe it."""
        args, specs = (
            write.new["spec"]["template"]["spec"]["containers"][0]["args"],
            list(self._in_force(write.by.watched)),
        )
        for tasks, is_suspended in specs:
            if instance[0] not in map(_work, tasks.values()):
                is_paused = is_suspended and run.trigger == "schedule"
                if not is_paused and self._finishes_its_run(instance, args, tasks):
                    return
                continue
            is_in_order = (run.trigger == "manual" and run.number > 1) or self._is_released(instance, tasks)
            is_described = any(task["args"] == args for task in tasks.values())
            if is_in_order and is_described and not (is_suspended and run.trigger == "schedule"):
                return
        raise Violation("edits", f"{run} started with {args}, against each of {specs}")

    def _check_once(self, run):
        earlier = self._runs[self._works[run.key], run.planned, run.trigger == "manual"]
        if run.number != len(earlier) + 1 or any(other.succeeded or other.alive for other in earlier):
            raise Violation("tasks", f"{run} repeats {', '.join(map(str, earlier))}")
        if run.number > 1 and earlier[-1].failed and earlier[-1].longest_pending < _PENDING_TIMEOUT:
            due = earlier[-1].failed + delay_after(earlier[-1], self._versions[-1][1]["spec"])
            if self._world.now() < due:
                raise Violation("tasks", f"{run} was created before its delay was over")

    def _finishes_its_run(self, instance, args, staying):
        """A removed task runs in the runs that began with it, after those of its upstreams that are still there."""
        work, planned, is_manual = instance
        kept, since = {work, *map(_work, staying.values())}, self._opened.get((planned, is_manual), 2**62)
        self._world.figures["Jobs of removed tasks"] += 1
        for tasks, _ in self._in_force(since):
            for task in (task for task in tasks.values() if task["args"] == args):
                above = [(_work(tasks[name]), planned, is_manual) for name in task["after"]]
                owed = [one for one in above if self._is_due(*one) and (one[0] in kept or self._runs[one])]
                if all(map(self._has_succeeded, owed)):
                    return True
        return False

    def _in_force(self, watched):
        """The tasks and `suspend` of each version from where a pass's watches stood."""
        for index in reversed(range(len(self._versions))):
            version, pipeline = self._versions[index]
            for valid in self._last_valid(index) if _has_typo(pipeline) else [pipeline]:
                yield {task["name"]: task for task in valid["spec"]["tasks"]}, pipeline["spec"].get("suspend")
            if version <= watched:
                return

    def _last_valid(self, index):
        """The operator may never have seen those since the last that it took in."""
        for _, pipeline in reversed(self._versions[:index]):
            if not _has_typo(pipeline):
                yield pipeline
                if _is_in_step(pipeline):
                    return

    def _is_released(self, instance, tasks):
        work, planned, is_manual = instance

        def holds(task):
            above = [tasks[name] for name in task["after"]]
            return all(
                self._has_succeeded((_work(one), planned, is_manual))
                if self._is_due(_work(one), planned, is_manual)
                else holds(one)
                for one in above
            )

        return any(holds(task) for task in tasks.values() if _work(task) == work)

    def _is_due(self, work, planned, is_manual):
        return work in self._manual[planned] if is_manual else planned >= self._since.get(work, self._added_at[work])

    def _has_succeeded(self, instance):
        return instance in self._marked or any(run.succeeded for run in self._runs[instance])

    def _has_used_up_its_tries(self, instance):
        limit = self._versions[-1][1]["spec"]["retry"]["limit"]
        return any(run.number > limit + free_repeats(run) for run in self._runs[instance])

    def check_at_rest(self):
        self._world.figures["checks at rest"] += 1
        pipeline = self._cluster.get(PIPELINES, PIPELINE)
        if pipeline["status"].get("observedGeneration") != pipeline["metadata"]["generation"]:
            raise Violation("lost", "the latest spec of the Pipeline was never taken in")

    def check_at_the_end(self):
        pipeline = self._cluster.get(PIPELINES, PIPELINE)
        spec, status = pipeline["spec"], pipeline["status"]
        jobs_agree = set(self._cluster.objects[SCHEDULED_JOBS]) == set(map(job_of, spec["tasks"]))
        asked = pipeline["metadata"].get("annotations", {}).get(RUN_NOW_ANNOTATION)
        is_answered = (asked and echo(asked)) == status.get("lastHandledRunNow")
        plans_by_spec = all(status["schedules"][-1][field] == spec[field] for field in ("schedule", "timeZone"))
        if not (_is_in_step(pipeline) and jobs_agree and is_answered and plans_by_spec):
            raise Violation("tasks", f"the Pipeline has not done all that it was asked: {status['conditions']}")
        timeline = timeline_of(self._schedules)
        for (_, planned, is_manual), runs in self._runs.items():
            if runs and not is_manual and not timeline.contains(planned):
                raise Violation("tasks", f"{runs[0]} is for a time that the other tasks do not have")
        works = set(map(_work, spec["tasks"]))
        times = timeline.times(parse_instant(spec["startAt"]), parse_instant(spec["endAt"]))
        owed = [(work, planned, False) for work in works for planned in times if self._is_due(work, planned, False)]
        for planned, theirs in self._manual.items():
            ran = [(work, planned, True) for work in theirs]
            # A manual run stops below a failed task.
            if not any(self._has_used_up_its_tries(one) and not self._has_succeeded(one) for one in ran):
                owed += [(work, planned, True) for work in theirs & works]
        for instance in sorted(owed):
            ran = any(run.succeeded for run in self._runs[instance]) or self._has_used_up_its_tries(instance)
            if not ran:
                work, planned, is_manual = instance
                raise Violation("tasks", f"{work} never ran {'by hand ' * is_manual}for {format_instant(planned)}")
