"""Judges a downstream rerun: once the command has ended, nothing that it connects is left on old data.

The promise holds until somebody changes one of the jobs concerned, asks something of it or gives it another Backfill.
"""

from rondo.api.base import format_instant
from rondo.api.names import REQUEST_ANNOTATION
from rondo.api.resources import BACKFILLS, CALENDARS, SCHEDULED_JOBS
from tests.simulation import wholes
from tests.simulation.cluster import USER, deleting
from tests.simulation.evidence import Violation
from tests.simulation.scenario import DAY
from tests.simulation.views import rule_on, upstream_of

_FURTHEST_AHEAD = 32 * DAY  # that an instance can read
_WITHOUT_EFFECT = {"suspend": None}  # on which instances are connected


class Freshness:
    def __init__(self, world, evidence):
        self._world, self._cluster, self._evidence = world, world.cluster, evidence
        self._root = self._asked_at = None
        self._disturbed = set()
        self._edges = []  # a dependent's instance, its dependency, and an upstream instance that it reads

    def asked(self, key, planned):
        self._root, self._asked_at, self._edges = (key, planned), self._cluster.version, []
        backfills = self._cluster.objects[BACKFILLS].values()
        shares = map(wholes.share_of, backfills)
        self._disturbed = {wholes.job_of(one) for one in shares if one["status"].get("phase") not in wholes.ENDED}
        for job in self._world.users.jobs:
            view = self._evidence.view(job)
            ready = view and view.observed and view.condition("Ready")["status"] == "True"
            if not ready or view.request != view.status.get("lastHandledRequest") or any(view.owed.values()):
                self._disturbed.add(job)

    def note(self, write):
        if write.by != USER:
            return
        if write.resource == BACKFILLS:
            body = write.new or write.old
            self._disturbed.update(self._world.users.jobs if wholes.is_whole(body) else [wholes.job_of(body)])
        elif write.resource == CALENDARS:
            self._disturbed.update(self._world.users.jobs)
        elif write.resource == SCHEDULED_JOBS and _essence(write.old) != _essence(write.new):
            self._disturbed.add(write.key)

    def promised(self):
        """Works out what is connected. Jobs depend only on those before them, unless they are mistaken."""
        (root, planned), now = self._root, self._world.now()
        connected = {root: {planned}}
        for key in self._world.users.jobs:
            view = self._evidence.view(key)
            if key == root or key in self._disturbed or view.condition("Ready")["status"] != "True":
                continue
            times = {*view.outcomes, *view.claimed, *view.unfinished(now)}
            for dependency in view.spec["dependsOn"]:
                theirs = upstream_of(dependency)
                for time in sorted(times) if connected.get(theirs) else ():
                    if planned - _FURTHEST_AHEAD <= time <= now:
                        ruling = rule_on(view, time, dependency, self._evidence.view(theirs), backfill=True)
                        for read in sorted(connected[theirs].intersection(ruling.reads)):
                            connected.setdefault(key, set()).add(time)
                            self._edges.append((key, time, dependency, read))
        self._world.figures["reruns"] += 1
        self._world.figures["instances that reruns connected"] += len({edge[:2] for edge in self._edges})
        self.check()

    def check(self):
        concerned = {key for edge in self._edges for key in (edge[0], upstream_of(edge[2]))}
        if concerned & self._disturbed:
            self._edges = []
        for key, planned, dependency, read in self._edges:
            view, upstream = self._evidence.view(key), self._evidence.view(upstream_of(dependency))
            ours, theirs = self._last_run(view, planned), self._last_run(upstream, read)
            if ours is None or _is_owed(view, planned) or view.standing(planned) in ("Cancelled", "Skipped"):
                continue  # it has read nothing, will run again, or does not pass for done
            if dependency["require"] == "Any" and ours.trigger == "schedule" and ours.created_at > self._asked_at:
                continue  # a first run keeps its usual rule, which is content with another upstream instance
            ended_later = theirs and (theirs.concluded_at or 2**62) > ours.created_at
            if _is_owed(upstream, read) or ended_later:
                which = f"{upstream.key} at {format_instant(read)}"
                raise Violation("stale", f"{ours} is the last of its instance, and started before {which} had ended")

    def _last_run(self, view, planned):
        runs = self._evidence.runs_of[view.uid, planned]
        return next((run for run in reversed(runs) if run.trigger != "manual" and not run.never_known), None)


def _is_owed(view, planned):
    return any(planned in owed for owed in view.owed.values())


def _essence(body):
    if body is None or deleting(body):
        return None
    return body["spec"] | _WITHOUT_EFFECT, body["metadata"].get("annotations", {}).get(REQUEST_ANNOTATION)
