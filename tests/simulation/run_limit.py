"""Judges `maxActiveRuns` by the Jobs of a Pipeline's tasks.

A run is under way while it has a Job or a pod. It is so between two of its Jobs too, unless it may have given up its
turn there, and that shows only when the second comes. So each start is judged again as more becomes known.
"""

import json
from collections import defaultdict
from typing import NamedTuple

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import REQUEST_ANNOTATION
from rondo.api.resources import BACKFILLS, PIPELINES, RUNS, SCHEDULED_JOBS
from tests.simulation.cluster import USER
from tests.simulation.evidence import Violation

_WITHOUT_EFFECT = {"maxActiveRuns": None}  # on a run that has its turn


def id_of(job):
    """Of its run: the planned time, or how the attempt of each task begins in a manual one."""
    return job.origin.partition("-")[0] if job.trigger == "manual" else job.planned


def is_manual(run):
    """Users here give no Run a planned time."""
    return "plannedTime" not in run["spec"] or "-manual-" in run["metadata"]["name"]


def id_in(run):
    """None for a manual Run that has no status yet."""
    return run["status"].get("attempt") if is_manual(run) else parse_instant(run["spec"]["plannedTime"])


def named(id_):
    return f"the run of {format_instant(id_)}" if isinstance(id_, int) else f"the manual run {id_}"


def _span(backfill):
    return range(*(parse_instant(backfill["spec"][field]) for field in ("from", "to")))


class _Start(NamedTuple):
    job: object
    watched: int
    under_way: dict  # each run, with how far the watches had come when it got its turn


class RunLimit:
    def __init__(self, world, evidence):
        self._world, self._evidence = world, evidence
        self._limits = []  # each with its resource version
        self._starts, self._alive = [], []
        self._latest = {}  # by run: the place of its last start
        self._turns, self._holders = {}, set()
        self._upset = defaultdict(int)  # by run, or None for all: the version of the last change from outside it

    def note(self, write, old):
        """`old` is the View of a ScheduledJob before the write."""
        if write.resource == PIPELINES:
            spec = write.new["spec"]
            self._limits.append((write.version, spec.get("maxActiveRuns", spec["maxConcurrent"])))
            if write.old and write.old["spec"] | _WITHOUT_EFFECT != spec | _WITHOUT_EFFECT:
                self._upset[None] = write.version
        elif write.resource == RUNS:
            self._note_run(write)
        elif write.resource == BACKFILLS and write.by == USER:
            self._upset |= dict.fromkeys(self._covered(write.new or write.old), write.version)
        elif write.resource == SCHEDULED_JOBS and old and write.new:
            self._note_job(old, self._evidence.view(write.key), write.version)

    def _note_run(self, write):
        body = write.new or write.old
        id_, status = id_in(body), body["status"]
        answers = [each and each["status"].get("lastHandledRequest") for each in (write.old, write.new)]
        if write.by == USER or answers[0] != answers[1]:
            self._upset[id_] = write.version
        elif write.new and not (status.get("hasTurn") or not status):
            self._holders.discard(id_)
        if write.new and write.by not in (USER, None) and (status.get("hasTurn") or not status):
            if id_ not in self._holders:
                self._turns[id_] = write.by.watched
            self._holders.add(id_)

    def _note_job(self, old, new, version):
        if old.spec != new.spec:
            self._upset[None] = version
        for uid in new.owed.keys() - old.owed.keys():
            self._upset |= dict.fromkeys(new.owed[uid], version)
        if old.status.get("lastHandledRequest") != new.status.get("lastHandledRequest"):
            request = json.loads(new.body["metadata"]["annotations"][REQUEST_ANNOTATION])
            planned = parse_instant(request["plannedTime"])
            is_approval = new.spec.get("external") and planned not in old.outcomes and "outputs" not in request
            is_approval = is_approval and request["action"] == "MarkSucceeded" and not request.get("force")
            if not is_approval:
                self._upset[None if request["manual"] else planned] = version

    def _covered(self, backfill):
        span = _span(backfill)
        return [each for each in self._turns if isinstance(each, int) and each in span]

    def check_start(self, job, by, may_have_waited):
        """`may_have_waited` if this task, or one before it, depends on something outside the run."""
        id_ = id_of(job)
        turn = self._turns.get(id_, by.watched)
        before, self._latest[id_] = self._latest.get(id_), len(self._starts)
        is_upset = before is None or max(self._upset[None], self._upset[id_]) > self._starts[before].watched
        if not (is_upset or may_have_waited):
            self._world.figures["steps in which a run kept its turn"] += 1
            for start in self._starts[before + 1 :]:
                start.under_way.setdefault(id_, self._starts[before].under_way[id_])
                self._check(start)
        self._alive = [each for each in (*self._alive, job) if each.alive]
        alive = set(map(id_of, self._alive))
        self._starts.append(_Start(job, by.watched, {each: self._turns.get(each, 0) for each in alive} | {id_: turn}))
        self._check(self._starts[-1])

    def _check(self, start):
        """A lower limit stops no run that has its turn, so the limit that counts is that of the last to get one."""
        runs, limit = start.under_way, 0
        for version, allowed in reversed(self._limits):
            limit = max(limit, allowed)
            if version <= max(runs.values()):
                break
        wide = [width for each in runs if isinstance(each, int) and (width := self._width(each)) > 1]
        if len(runs) > limit + max(min(len(wide), max(wide, default=0)) - 1, 0):
            which = ", ".join(map(named, runs))
            raise Violation("active runs", f"{start.job} started with {which} under way, and the limit is {limit}")
        self._world.figures["starts at the limit of active runs"] += len(runs) >= limit

    def _width(self, id_):
        wide = (each for each in self._evidence.backfills.values() if each["spec"].get("maxConcurrent", 1) > 1)
        return max((each["spec"]["maxConcurrent"] for each in wide if id_ in _span(each)), default=1)
