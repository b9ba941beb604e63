"""Holds late creations to what docs/guarantees.md says of them, and Jobs that start in two steps to their promise."""

from rondo.api.names import HELD_ANNOTATION
from rondo.api.resources import JOBS, SCHEDULED_JOBS, controller_of
from tests.simulation.cluster import deleting, uid_of
from tests.simulation.evidence import Violation

# It was right when it was sent, so it cannot be early. It can only meet what has started or ended since.
_MAY_BREAK = ("twice", "concurrency", "pool", "two pods")


def is_held(job):
    return HELD_ANNOTATION in job["metadata"].get("annotations", {})


class LateCreates:
    def __init__(self, world, evidence):
        self._world, self._cluster, self._evidence = world, world.cluster, evidence
        self._resumed = set()

    def excuse(self, violation, write):
        """Its child must then be adopted or stopped, and leave the outcomes alone. Other checks see to that."""
        if not write.by.late or violation.invariant not in _MAY_BREAK:
            raise violation
        what = "held Jobs" if write.resource == JOBS and is_held(write.new) else write.resource.plural
        self._world.figures[f"late {what} that broke '{violation.invariant}'"] += 1

    def check(self, write):
        """Call for each of the operator's writes to a Job."""
        if not write.new or controller_of(write.new)["kind"] != SCHEDULED_JOBS.kind:
            return
        run = self._evidence.runs[uid_of(write.new)]
        if write.old is None and is_held(write.new) != self._world.scenario.two_step_start:
            raise Violation("held", f"{run} was not created as the operator's setting says")
        if write.old and is_held(write.old) and not is_held(write.new):
            self._check_resumption(run, write.by)
            self._resumed.add(run)
            self._world.figures["Jobs started in two steps"] += 1

    def _check_resumption(self, run, by):
        views = self._evidence.versions(SCHEDULED_JOBS, run.key, by.watched)
        if not any(view and view.uid == run.owner and view.entry(run).get("state") == "Running" for view in views):
            raise Violation("held", f"{run} was resumed before it was on record")
        for other in self._resumed.intersection(self._evidence.runs_of[run.owner, run.planned]):
            if other.name == run.name and run.late and other.deleted_by_hand:
                self._world.figures["late Jobs that took the place of one deleted by hand"] += 1
            elif other.attempt == run.attempt and other.number >= run.number:
                raise Violation("held", f"{run} was resumed, and {other} has run before")
            elif other.alive and "manual" not in (run.trigger, other.trigger):
                raise Violation("held", f"{run} was resumed while {other} runs")

    def check_at_rest(self):
        for key, job in self._cluster.objects[JOBS].items():
            owner = self._cluster.by_uid(controller_of(job)["uid"])
            if is_held(job) and not deleting(job) and owner and not deleting(owner):
                raise Violation("held", f"Job {key} is neither resumed nor being deleted")
