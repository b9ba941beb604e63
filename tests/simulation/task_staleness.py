"""Judges the stale marks of a Pipeline's tasks. What each waits for is read from the Pipeline, and not from its job."""

from collections import defaultdict
from functools import lru_cache

from rondo.api.base import parse_instant
from rondo.api.dependency import Dependency
from rondo.api.names import digest
from rondo.api.resources import BACKFILLS, PIPELINES, SCHEDULED_JOBS, controller_of
from tests.simulation.authors import job_of
from tests.simulation.cluster import Pass, deleting, uid_of
from tests.simulation.manual_staleness import ManualStaleness, newly_ended
from tests.simulation.run_graphs import follows
from tests.simulation.staleness import Staleness, Start
from tests.simulation.views import upstream_of


@lru_cache(maxsize=32)
def _stated(view):
    """A Pipeline leaves the defaults out of its jobs."""
    given = ({"namespace": view.key.namespace} | each for each in view.spec.get("dependsOn", ()))
    return [Dependency.model_validate(each).model_dump(mode="json", by_alias=True, exclude_none=True) for each in given]


class TaskStaleness(Staleness):
    def __init__(self, world, evidence):
        super().__init__(world, evidence)
        self._always = {}  # by a task's job: the jobs that it has followed in every version of the Pipeline
        self._ever = defaultdict(set)  # and in any
        self._setups = set()
        self._repeats = set()  # the attempts in which a setup is made again for a rerun of a task that uses it
        self._manual = ManualStaleness(world)

    def note(self, write, old):
        super().note(write, old)
        self._manual.note(write)
        if write.resource == PIPELINES:
            self._note_tasks(write.new["spec"]["tasks"])
        elif write.resource == BACKFILLS and write.old is None and isinstance(write.by, Pass):
            is_of_a_repair = (controller_of(write.new) or {}).get("kind") == BACKFILLS.kind
            if not is_of_a_repair and write.new["spec"].get("scheduledJob") in self._setups:
                self._repeats.add(digest(uid_of(write.new)))

    def _note_tasks(self, tasks):
        edges = {job_of(task): {job_of({"name": name}) for name in follows(task)} for task in tasks}
        self._always = {key: self._always.get(key, before) & before for key, before in edges.items()}
        self._setups |= {job_of({"name": task["teardownOf"]}).name for task in tasks if "teardownOf" in task}
        for key, before in edges.items():
            self._ever[key] |= before

    def check_status(self, old, new, write):
        running = [one for one in new.active.values() if one["state"] == "Running"]
        for one in (*running, *new.ended_since(old)):
            planned, origin = parse_instant(one["plannedTime"]), one.get("attempt")
            number = one.get("try", one.get("tryNumber", 1))
            for run in self._evidence.runs_of[new.uid, planned]:
                if (run.origin, run.number) == (origin, number):
                    run.recorded = run.recorded or write.version
        for one in running if "run" in new.spec.get("task", {}) else ():  # it has no Job
            planned = parse_instant(one["plannedTime"])
            was = old.active.get((planned, one.get("attempt")), {})
            if one["trigger"] != "manual" and (was.get("state"), was.get("try")) != ("Running", one.get("try")):
                self._starts[new.uid, planned].append((Start(write.by.watched, write.version), None))
        super().check_status(old, new, write)
        self._manual.note_status(old, new, write)

    def check_all_at_rest(self):
        for key, body in self._world.cluster.objects[SCHEDULED_JOBS].items():
            if (view := self._evidence.view(key)) and view.history and not deleting(body):
                self.check_at_rest(view)
        self._manual.check_at_rest(self._always, self._ever, self._heeded)

    def _is_repeat(self, origin):
        """A repeated setup corrects nothing. If it counted, two of its users would make each other stale for ever."""
        return origin in self._repeats

    def _marks(self, old, new):
        """A task with `run` is also marked when its Run is repaired."""
        marked = (
            one for one in newly_ended(old, new) if one["reason"] == "MarkedSucceeded" and one["trigger"] != "manual"
        )
        return {parse_instant(one["plannedTime"]): False for one in marked} | super()._marks(old, new)

    def _dependencies(self, view):
        return [each for each in _stated(view) if each["rule"] != "SameTime"]

    def _may_have_read(self, view, planned, by):
        """The other Pipeline's tasks are taken at their word."""
        stated = {upstream_of(each) for each in _stated(view) if each["rule"] == "SameTime"}
        before = self._ever.get(view.key, stated)
        return [*super()._may_have_read(view, planned, by), *((key, planned) for key in before)]

    def _approved(self, view, planned, mark):
        return self._at(planned, self._heeded(view.key))

    def _at(self, planned, keys):
        return ((view, planned) for view in map(self._evidence.view, keys) if not view.lacks_calendar)

    def _heeded(self, key):
        """For an approval: all the tasks before it, however far back."""
        task = next((each for each in self._world.users.graph.tasks.values() if job_of(each) == key), {})
        found = [key] if task.get("external") and task.get("onRerun") != "Ignore" else []
        for each in found:
            found += sorted(self._always.get(each, set()).difference(found))
        return found[1:]

    def _read_by(self, view, planned, start):
        yield from super()._read_by(view, planned, start)
        yield from self._at(planned, sorted(self._always.get(view.key, ())))
