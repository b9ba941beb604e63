"""Judges the stale marks by the order in which the cluster saw Jobs and statuses, with none of the operator's logs.

A pass reads from a cache, so what it can have missed lies between two resource versions. Each rule takes the end of
that stretch which leaves no doubt.
"""

import json
from collections import defaultdict
from typing import NamedTuple

from rondo.api.base import format_instant, parse_instant
from rondo.api.resources import JOBS, SCHEDULED_JOBS
from tests.simulation.cluster import Pass, uid_of
from tests.simulation.evidence import Violation
from tests.simulation.views import picks_of, rule_on, upstream_of

_DECIDE_PICKS = ("schedule", "timeZone", "period", "startAt", "endAt", "catchUp", "dependsOn", "allowDependentsFrom")


class Start(NamedTuple):
    """An instance's last Job, or the mark that has taken its place."""

    knew: int = 0  # at least this resource version
    at: int = 0
    is_mark: bool = False


class Staleness:
    def __init__(self, world, evidence):
        self._world, self._evidence = world, evidence
        self._starts = defaultdict(list)  # by job UID and planned time, each with its Job
        self._succeeded_again = {}  # by job UID and planned time: the version that says so
        self._began_again = {}  # likewise, with the time
        self._changed = defaultdict(int)  # by job name and planned time: when it was last stale or may have changed
        self._fresh = {}  # by job UID and planned time: the start found to be so, since the last change of any data
        self._steady_since = {}  # by job UID: when it was first seen at rest with its present rules

    def note(self, write, old):
        if write.resource == JOBS and write.old is None and (run := self._evidence.runs.get(uid_of(write.new))):
            knew = write.by.watched if isinstance(write.by, Pass) else 0
            self._starts[run.owner, run.planned] += [(Start(knew, write.version), run)] * (run.trigger != "manual")
        elif write.resource == SCHEDULED_JOBS and write.new and old:
            new = self._evidence.view(write.key)
            if _rules(old) != _rules(new):
                self._steady_since.pop(new.uid, None)
            if old.stale != new.stale or old.lacks_calendar != new.lacks_calendar:
                self._fresh.clear()

    def check_status(self, old, new, write):
        """Call once the Jobs that this status concludes are known."""
        if not old.history:
            return
        ended = (each for each in new.ended_since(old) if each.get("trigger") != "manual")
        ended = (each for each in ended if not self._is_repeat(each.get("attempt")))
        # One pass can find an instance stale and skip its rerun, so that no status shows the mark that it passes on.
        for one in (each for each in new.status.get("recent", ()) if each not in old.status.get("recent", ())):
            planned, is_skipped = parse_instant(one["plannedTime"]), one["state"] == "Skipped"
            had_result = one["trigger"] == "backfill" and old.outcome(planned) in ("Succeeded", "Failed")
            if is_skipped and had_result and self._has_cause(new, planned, write.by):
                self._changed[new.key, planned] = write.version
        succeeded = {parse_instant(each["plannedTime"]) for each in ended if each["state"] == "Succeeded"}
        marks = self._marks(old, new)
        for marked, gives_values in marks.items():
            is_news = gives_values or old.standing(marked) != "Succeeded"
            if is_news or marked in old.stale:
                self._starts[new.uid, marked].append((Start(write.by.watched, write.version, is_mark=True), None))
            succeeded |= {marked} if is_news else set()
        for planned in succeeded:
            had_ended = old.outcome(planned) not in ("None", "Outside")
            if had_ended:
                self._succeeded_again[new.uid, planned] = write.version
                self._fresh.clear()
            if had_ended or self._starts[new.uid, planned][1:]:
                self._changed[new.key, planned] = write.version
        for planned in old.stale.keys() | new.stale.keys():
            self._changed[new.key, planned] = write.version
        restarted = {run[0] for run, one in new.active.items() if one["state"] == "Running" and run not in old.active}
        for (planned, origin), one in new.active.items():
            is_new = one["state"] == "Running" and old.active.get((planned, origin), {}).get("state") != "Running"
            if is_new and one["trigger"] == "backfill" and planned in old.outcomes and not self._is_repeat(origin):
                self._began_again[new.uid, planned] = write.version, self._world.now()
        for planned in sorted(new.stale.keys() - (old.stale.keys() - restarted - marks.keys())):
            self._check_cause(new, planned, write.by)

    def _is_repeat(self, origin):
        return False

    def _marks(self, old, new):
        """The planned times that are marked succeeded, each with whether it is given outputs."""
        request = accepted_mark(old, new)
        return (
            {parse_instant(request["plannedTime"]): "outputs" in request} if request and not request["manual"] else {}
        )

    def _dependencies(self, view):
        return view.spec["dependsOn"]

    def _check_cause(self, view, planned, by):
        if not self._has_cause(view, planned, by):
            raise Violation(
                "fresh", f"{view.key} at {format_instant(planned)} is stale, and nothing it read has changed"
            )
        self._world.figures["instances that became stale"] += 1

    def _has_cause(self, view, planned, by):
        # A start that this pass has only now learnt of, or never will, does not count.
        starts = [start for start, run in self._starts[view.uid, planned] if not run or run.recorded]
        sources = self._may_have_read(view, planned, by)
        since = starts[-1].knew if starts else 0
        is_stale = (time in upstream.stale for key, time in sources if (upstream := self._evidence.view(key)))
        return any(self._changed[source] > since for source in sources) or any(is_stale)

    def _may_have_read(self, view, planned, by):
        sources = [(view.key, time) for time in view.outcomes if time < planned and view.spec.get("dependsOnPrevious")]
        for dependency in self._dependencies(view):
            for upstream in filter(None, self._evidence.versions(SCHEDULED_JOBS, upstream_of(dependency), by.watched)):
                sources += [(upstream.key, time) for time in picks_of(view, planned, dependency, upstream)]
        return sources

    def check_at_rest(self, view):
        self._steady_since.setdefault(view.uid, self._world.cluster.version)
        if view.spec.get("external"):
            self._check_approvals(view)
        for planned in sorted({*view.outcomes, *view.claimed} - view.stale.keys()):
            start, run = next(reversed(self._starts[view.uid, planned]), (None, None))
            if self._fresh.get((view.uid, planned)) == start:
                continue
            is_at_work = run and view.entry(run).get("state") == "Running"
            has_result = view.outcome(planned) in ("Succeeded", "Failed") and planned not in view.claimed
            if start and (is_at_work or has_result) and (not run or run.recorded) and planned <= self._world.now():
                for upstream, time in self._read_by(view, planned, start):
                    is_inherited = time in upstream.stale and not start.is_mark
                    if is_inherited or self._succeeded_again.get((upstream.uid, time), 0) > start.at:
                        which, other = f"{view.key} at {format_instant(planned)}", format_instant(time)
                        raise Violation("old data", f"{which} rests on an older {upstream.key} at {other}, unmarked")
                self._fresh[view.uid, planned] = start

    def _check_approvals(self, view):
        for planned in (each for each in view.outcomes if view.standing(each) == "Succeeded"):
            for mark, _ in self._starts[view.uid, planned][-1:]:
                for upstream, time in self._approved(view, planned, mark):
                    version, when = self._began_again.get((upstream.uid, time), (0, 0))
                    if version > mark.at and planned <= when:
                        which, other = f"{view.key} at {format_instant(planned)}", format_instant(time)
                        raise Violation("withdrawn", f"{which} stays approved, and {upstream.key} at {other} has rerun")

    def _approved(self, view, planned, mark):
        ignored = [upstream_of(each) for each in self._dependencies(view) if each["onRerun"] == "Ignore"]
        return (read for read in self._read_by(view, planned, mark) if read[0].key not in ignored)

    def _read_by(self, view, planned, start):
        """As far as the rules of both jobs have not been edited since it started."""

        def is_steady(job):
            return job and self._steady_since.get(job.uid, 2**62) < start.knew

        for dependency in self._dependencies(view) if is_steady(view) else ():
            if is_steady(upstream := self._evidence.view(upstream_of(dependency))):
                yield from ((upstream, time) for time in rule_on(view, planned, dependency, upstream, True).reads)
        if is_steady(view) and view.spec.get("dependsOnPrevious"):
            yield view, view.timeline.before(planned)


def _rules(view):
    fields = [view.spec.get(field) for field in (*_DECIDE_PICKS, "dependsOnPrevious")]
    return fields, bool(view.condition("Stalled")), "calendar" in view.spec and view.history.get("schedules")


def answered(old, new):
    is_same = old.status.get("lastHandledRequest") == new.status.get("lastHandledRequest")
    return None if is_same else json.loads(new.request)


def accepted_mark(old, new):
    request = answered(old, new)
    return (
        request if request and new.status["requests"][0]["accepted"] and request["action"] == "MarkSucceeded" else None
    )
