"""Judges the stale marks that a manual Run keeps. They follow its tasks' statuses, so this is done at rest."""

from collections import defaultdict

from rondo.api.names import ATTEMPT_ANNOTATION
from rondo.api.resources import JOBS, RUNS, controller_of
from tests.simulation.authors import PIPELINE, job_of
from tests.simulation.cluster import deleting
from tests.simulation.evidence import Violation
from tests.simulation.staleness import Start, accepted_mark

_WRITE_SECONDS = 10  # a Run's status waits a moment for more news, by a timer, while the operator is at rest


def newly_ended(old, new):
    return [one for one in reversed(new.status.get("recent", ())) if one not in old.status.get("recent", ())]


def _part(origin, job):
    return origin.partition("-")[0], job


def _tasks(run):
    """By part: the attempt of the run, and the task's job."""
    is_judged = run and run["spec"]["pipeline"] == PIPELINE.name and run["status"].get("trigger") == "manual"
    return {(run["status"]["attempt"], job_of(one)): one for one in run["status"].get("tasks", ())} if is_judged else {}


class ManualStaleness:
    def __init__(self, world):
        self._world = world
        self._starts, self._ends = {}, {}  # by part: the last of each
        self._succeeded_again, self._was_stale = defaultdict(int), defaultdict(int)  # by part: a resource version
        self._reopened = defaultdict(int)  # by part: what the pass knew that last gave it a round for a rerun
        self._wrong_since = {}
        self._repeats = set()  # the setups whose present round only brings back what a teardown has removed

    def note(self, write):
        if write.resource == JOBS and write.old is None:
            if origin := write.new["metadata"].get("annotations", {}).get(ATTEMPT_ANNOTATION):
                job = write.key._replace(name=controller_of(write.new)["name"])
                self._starts[_part(origin, job)] = Start(write.by.watched, write.version)
        elif write.resource == RUNS:
            rounds = {part: task.get("round", 1) for part, task in _tasks(write.old).items()}
            for part, task in _tasks(write.new).items():
                may_be_repeat = task.get("repeated") or task["name"] in self._world.users.graph.teardowns
                if task.get("round", 1) > rounds.get(part, 1) and not may_be_repeat:
                    self._reopened[part] = write.by.watched
            for part, task in (*_tasks(write.old).items(), *_tasks(write.new).items()):
                self._was_stale[part] = write.version if task.get("stale") else self._was_stale[part]
                (self._repeats.add if task.get("repeated") else self._repeats.discard)(part)

    def note_status(self, old, new, write):
        for key, one in new.active.items() if "run" in new.spec.get("task", {}) else ():  # it has no Job
            was = old.active.get(key, {})
            if one["state"] == "Running" and (was.get("state"), was.get("try")) != ("Running", one.get("try")):
                self._starts[_part(one.get("attempt", ""), new.key)] = Start(write.by.watched, write.version)
        for one in (each for each in newly_ended(old, new) if each["trigger"] == "manual"):
            part, end = _part(one["attempt"], new.key), (one["attempt"], one["state"])
            is_again = self._ends.get(part, end) != end and part not in self._repeats
            if one["reason"] == "MarkedSucceeded":
                self._starts[part] = Start(write.by.watched, write.version, is_mark=True)
                is_again |= part in self._ends and "outputs" in (accepted_mark(old, new) or {})
            elif one["state"] == "Skipped" and "startedAt" not in one:  # it has read its upstreams, and has no Job
                self._starts[part] = Start(write.by.watched, write.version)
            if is_again and one["state"] == "Succeeded":
                self._succeeded_again[part] = write.version
            self._ends[part] = end

    def check_at_rest(self, always, ever, heeded):
        """Each has, by job, the jobs that it has followed: in every version of the Pipeline, and in any."""
        now = self._world.now()
        self._wrong_since = {each: self._wrong_since.get(each, now) for each in self._wrongs(always, ever, heeded)}
        for wrong, since in self._wrong_since.items():
            if now - since > _WRITE_SECONDS:
                raise Violation(*wrong)

    def _wrongs(self, always, ever, heeded):
        for key, run in self._world.cluster.objects[RUNS].items():
            tasks = {} if deleting(run) else _tasks(run)
            stale = {part for part, task in tasks.items() if task.get("stale")}
            for (attempt, job), task in tasks.items():
                which, start = f"task {task['name']} of Run {key}", self._starts.get((attempt, job))
                for read in heeded(job) if start and task["state"] == "Succeeded" else ():
                    if self._reopened[attempt, read] >= start.at:
                        yield "withdrawn", f"{which} stays approved, and {read} has rerun"
                if task.get("stale"):
                    self._world.figures["stale tasks seen in manual runs"] += 1
                    read = [(attempt, each) for each in ever[job]]
                    changed = max((max(self._succeeded_again[each], self._was_stale[each]) for each in read), default=0)
                    if not (start and (changed > start.knew or stale.intersection(read))):
                        yield "fresh", f"{which} is stale, and nothing it read has changed"
                elif start and task["state"] in ("Running", "Succeeded", "Failed"):
                    for read in ((attempt, each) for each in sorted(always.get(job, ()))):
                        if self._succeeded_again[read] > start.at or (read in stale and not start.is_mark):
                            yield "old data", f"{which} rests on an older {read[1]}, unmarked"
