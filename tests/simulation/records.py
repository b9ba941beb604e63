"""Judges each status that a ScheduledJob is given: whatever it newly says must have a cause that the cluster saw."""

import json
from collections import defaultdict

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import RUN_NOW_ANNOTATION, digest
from tests.simulation.evictions import check_success
from tests.simulation.evidence import Violation
from tests.simulation.requests import check_accepted, check_refusal
from tests.simulation.schedule_edits import check_edit
from tests.simulation.tries import Tries
from tests.simulation.views import OWN, RERUN_BY, picks_of, upstream_of

COUNTS = ("total", "succeeded", "failed", "skipped")

_KEPT_SECONDS = 35 * 86400
_ASKED = {"Cancel": "Cancelled", "MarkSucceeded": "Succeeded", "MarkFailed": "Failed"}


def _check_not_overtaken(run, view, by):
    """Cancelling cannot be undone, so a watch that is behind is no excuse for cancelling what has ended."""
    cancelled = any(one.get("job") == run.name and one["state"] == "Cancelled" for one in view.status["recent"])
    if cancelled and run.ended_at and run.ended_at <= by.version and not (run.deleted_by_hand or run.retried):
        raise Violation("outcome", f"{run} had ended before the pass that records it as cancelled")


def _check_memory(old, new):
    """What a job has known of an upstream's life outlasts that upstream."""
    for key in map(upstream_of, new.spec["dependsOn"]):
        was, now = old.memory_of(key), new.memory_of(key)
        if was and not (now and now[2:] == (was[2:] if now[0] == was[0] else [min(was[1:])])):
            raise Violation("outcome", f"{new.key} knew the lives of {key} as {was}, and now as {now}")


class Records:
    def __init__(self, evidence):
        self._evidence = evidence
        self._tries = Tries(evidence, self._has_failed, self._displaced)
        self._dropped = set()  # the planned times whose retries the status in hand gives up
        self._seen_waiting = defaultdict(set)
        self._run_nows = set()
        self._requests = set()
        self.final_counts = defaultdict(set)  # by Backfill; its job may be deleted and created again

    def check(self, old, new, by):
        if not new.history:
            if old.history:
                raise Violation("outcome", f"{new.key} lost its history")
            return
        self._check_schedules(old, new, by)
        _check_memory(old, new)
        check_refusal(self._evidence, old, new, by)
        request = self._answered(old, new)
        if request:
            check_accepted(self._evidence, old, new, request, by)
        self._check_manual(old, new, request)
        concluded = self._follow_runs(old, new)
        self._dropped = self._tries.check(old, new, request, by)
        struck = self._check_ledgers(old, new)
        changed = {planned for planned, _ in old.outcomes.items() ^ new.outcomes.items()}
        changed |= ({run.planned for run in concluded if run.trigger != "manual"} | struck) - new.retrying
        if request and not request["manual"]:
            changed.add(request["plannedTime"])
        for planned in sorted(changed):
            self._check_outcome(old, new, planned, request, planned in struck, by)
        for run in concluded:
            _check_not_overtaken(run, new, by)
            run.concluded_at = run.concluded_at or int(new.body["metadata"]["resourceVersion"])
        self._note_waiting(new)

    def _check_schedules(self, old, new, by):
        if old.history and old.history["schedules"] != new.history["schedules"]:
            check_edit(self._evidence, old, new, by)
        taken_in = all(new.history["schedules"][-1][field] == new.spec[field] for field in ("schedule", "timeZone"))
        if not taken_in and new.condition("Ready")["status"] == "True":
            raise Violation("lost", f"{new.key} is Ready, but plans by an older schedule")

    def _answered(self, old, new):
        if old.status.get("lastHandledRequest") == new.status.get("lastHandledRequest"):
            return None
        request = json.loads(new.request)
        request["plannedTime"] = parse_instant(request["plannedTime"])
        accepted = new.status["requests"][0]["accepted"]
        if accepted and (new.uid, new.request) in self._requests:
            raise Violation("twice", f"{new.key} carried out a request that it had answered before")
        self._requests.add((new.uid, new.request))
        return request if accepted else None

    def _check_manual(self, old, new, request):
        """Each run-now value adds one instance, and that runs unless the policy, the deadline or a request ends it."""
        added = [run for run, one in new.active.items() if one["state"] == "Queued" and run not in old.active]
        added = [run for run in added if run not in new.next_tries]
        if added:
            asked = new.uid, digest(new.body["metadata"]["annotations"][RUN_NOW_ANNOTATION])
            if len(added) > 1 or asked in self._run_nows:
                raise Violation("twice", f"one run-now of {new.key} added a second instance")
            self._run_nows.add(asked)
        may_drop = new.policy == "Replace" or "startingDeadlineSeconds" in new.spec or request
        if not added and not may_drop and old.status.get("lastHandledRunNow") != new.status.get("lastHandledRunNow"):
            raise Violation("lost", f"a run-now of {new.key} was echoed and added no instance")
        for planned, origin in old.active.keys() - new.active.keys():
            ran = any(run.origin == origin for run in self._evidence.runs_of[new.uid, planned])
            if not ran and not may_drop and (planned, origin) not in old.next_tries:
                raise Violation("lost", f"the manual instance {format_instant(planned)} of {new.key} never ran")

    def _follow_runs(self, old, new):
        """The Jobs on which this status is the first to give a verdict."""
        fresh = [one for one in new.status["recent"] if one not in old.status.get("recent", ()) and "startedAt" in one]
        running = [one for one in (*old.active.values(), *new.active.values()) if one["state"] == "Running"]
        retried = [one | {"try": one.get("tryNumber", 1)} for one in new.ended_since(old) if one.get("retried")]
        named = {(one["plannedTime"], one.get("attempt", ""), one.get("try", 1)) for one in running + fresh + retried}
        concluded = []
        for planned, origin, number in sorted(named):
            runs = self._evidence.runs_of[new.uid, parse_instant(planned)]
            runs = [run for run in runs if (run.origin or "", run.number) == (origin, number)]
            if not runs:
                raise Violation("outcome", f"{new.key} records a Job for {planned} that never was")
            for run in runs:
                run.recorded = run.recorded or int(new.body["metadata"]["resourceVersion"])
                if new.entry(run).get("state") != "Running":
                    concluded.append(run)
        return concluded

    def _check_ledgers(self, old, new):
        """Returns the planned times that Backfills have newly finished with."""
        struck = set()
        for uid, ledger in new.ledgers.items():
            total, *finished = counts = tuple(ledger["progress"][name] for name in COUNTS)
            if total != len(new.owed[uid]) + sum(finished):
                raise Violation("counts", f"Backfill {ledger['name']} owes {len(new.owed[uid])}: {ledger['progress']}")
            if not new.owed[uid]:
                self.final_counts[uid].add(counts)
            if uid not in old.ledgers:
                self._check_taken(old, new, uid)
                continue
            gone = {planned for planned in old.owed[uid] - new.owed[uid] if new.timeline.contains(planned)}
            gained = ledger["progress"]["succeeded"] - old.ledgers[uid]["progress"]["succeeded"]
            # One can succeed in the very pass in which an edit makes the job forget the schedule that planned it.
            left = old.owed[uid] - new.owed[uid]
            most = sum(new.outcome(planned) == "Succeeded" or self._has_succeeded(new, planned) for planned in left)
            if new.owed[uid] - old.owed[uid] or not 0 <= gained <= most:
                raise Violation("counts", f"Backfill {ledger['name']} grew, or counts successes that never were")
            struck |= gone
        return struck

    def _check_taken(self, old, new, uid):
        if uid.startswith(OWN):
            owed = set().union(*(times for other, times in old.owed.items() if other.startswith(OWN)))
            for planned in sorted(new.owed[uid] - owed):
                if planned not in new.stale and not (new.spec.get("external") and new.outcome(planned) == "Cancelled"):
                    raise Violation("twice", f"{new.key} reruns {format_instant(planned)} unasked, which is not stale")
            return
        backfill = self._evidence.backfills[digest(uid)]
        spec = backfill["spec"]
        spans = ((parse_instant(each["from"]), parse_instant(each["to"])) for each in spec.get("ranges", [spec]))
        times = [planned for span in spans for planned in new.timeline.times(*span)]
        wanted = {planned for planned in times if new.outcome(planned) in RERUN_BY[spec["reprocess"]]}
        # The same pass may already have given some an outcome, which can even be the one that they had.
        settled = sum(new.ledgers[uid]["progress"][name] for name in COUNTS[1:])
        all_along = {planned for planned in wanted if old.outcomes.get(planned, "None") in RERUN_BY[spec["reprocess"]]}
        if new.owed[uid] - wanted or len(all_along - new.owed[uid]) > settled:
            raise Violation("counts", f"Backfill {new.ledgers[uid]['name']} took on the wrong instances")

    def _open_runs(self, view, planned):
        return [
            run for run in self._evidence.runs_of[view.uid, planned] if run.trigger != "manual" and not run.concluded_at
        ]

    def _has_succeeded(self, view, planned):
        return any(run.succeeded for run in self._open_runs(view, planned))

    def _check_outcome(self, old, new, planned, request, backfilled, by):
        evidence, outcome = self._evidence, new.outcome(planned)
        if request and not request["manual"] and request["plannedTime"] == planned:
            self._check_request(old, new, planned, request["action"])
            return
        runs, now = self._open_runs(new, planned), evidence.now()
        first = planned not in old.outcomes
        backfilled = backfilled or bool(new.ledgers.keys() - old.ledgers.keys())
        # What cannot be undone must rest on a live read, so the watches are no excuse here.
        rulings = evidence.rulings(new, planned, by.version, backfilled and outcome != "Missing")
        ruled = (first or backfilled) and planned <= now and any(outcome in words for words in rulings)
        match outcome:
            case "Succeeded":
                check_success(runs)
                right = any(run.succeeded for run in runs)
            case "Failed":
                right = planned in self._dropped or any(self._has_failed(new, run) for run in runs)
                happened = min([int(by.started), *(run.failed for run in runs if run.failed)])
                evidence.failures[new.uid][planned] = happened, now
            case "Cancelled" if new.spec.get("external") and old.outcome(planned) == "Succeeded" and not ruled:
                right = self._may_be_withdrawn(new, planned)
            case "Cancelled":
                right = ruled or (bool(runs) and new.policy == "Replace" and self._displaced(old, new, planned, by))
            case "Skipped":
                expired = planned + new.spec.get("startingDeadlineSeconds", 2**40) < now
                right = ruled or (first and (expired or self._superseded(old, new, planned, by)))
            case "Missing":
                right = (ruled and first) or any(new.spec.get("skipExitCode") in run.exit_codes for run in runs)
            case _:
                right = outcome == "Unknown" and planned < now - _KEPT_SECONDS
        if not right:
            was = old.outcomes.get(planned, "None")
            raise Violation(
                "outcome", f"{new.key} at {format_instant(planned)} went from {was} to {outcome} for no cause"
            )
        for run in runs:
            if not run.recorded and not run.deleted_by_hand and not ruled and outcome == "Skipped":
                raise Violation("outcome", f"{run} exists, but its instance is recorded as skipped")

    def _may_be_withdrawn(self, view, planned):
        upstreams = ((one, self._evidence.view(upstream_of(one))) for one in view.spec["dependsOn"])
        read = [(job, time) for one, job in upstreams if job for time in picks_of(view, planned, one, job)]
        reruns = (run.trigger == "backfill" for job, time in read for run in self._evidence.runs_of[job.uid, time])
        return planned in view.claimed and (planned in view.stale or any(reruns))

    def _check_request(self, old, new, planned, action):
        """An accepted request holds. Cancelling a rerun that has not started leaves the outcome that there was."""
        allowed, runs = {_ASKED[action]}, self._open_runs(new, planned)
        if action == "Cancel" and any(planned in owed for owed in old.owed.values()):
            earlier = {old.outcome(planned)} - {"None", "Outside"}
            # With a Job, it depends on whether this pass found that running, ended or not at all.
            ended = {"Succeeded" for run in runs if run.succeeded}
            ended |= {"Failed" for run in runs if self._has_failed(new, run)}
            ended |= {"Missing" for run in runs if new.spec.get("skipExitCode") in run.exit_codes}
            allowed = allowed | earlier | ended if runs or planned in old.retrying else earlier or allowed
        if (runs or action == "MarkFailed") and new.outcome(planned) == "Failed":
            self._evidence.failures[new.uid][planned] = 0, self._evidence.now()
        if (outcome := new.outcome(planned)) not in allowed:
            raise Violation("outcome", f"{new.key} at {format_instant(planned)} is {outcome} after {action}")

    def _has_failed(self, view, run):
        timed_out = run.pending_seconds(self._evidence.now()) >= view.spec["pendingTimeoutSeconds"] - 1
        return run.failed or run.evicted or run.deleted_by_hand or timed_out or self._evidence.denied(run)

    def _superseded(self, old, new, planned, by):
        if new.policy == "Queue" or new.spec.get("suspend") or not self._evidence.released(new, planned, by.watched):
            return False
        if new.policy == "Allow" and planned in self._seen_waiting[new.uid]:
            return False  # under Allow, all that dependencies release do start
        return self._displaced(old, new, planned, by)

    def _displaced(self, old, new, planned, by):
        """Whether a later instance was ready."""
        manual = any(one["trigger"] == "manual" and run[0] >= planned for run, one in (old.active | new.active).items())
        later = new.timeline.times(planned + 1, min(int(self._evidence.now()) + 1, new.lifetime[1]))
        ready = (time not in old.outcomes and self._evidence.released(new, time, by.watched) for time in later)
        return (manual and new.policy == "Replace") or any(ready)

    def _note_waiting(self, view):
        if view.policy != "Allow":
            self._seen_waiting.pop(view.uid, None)
        elif not view.spec.get("suspend") and view.condition("Ready")["status"] == "True":
            self._seen_waiting[view.uid] |= {
                parse_instant(one["plannedTime"])
                for one in view.status["unstarted"]
                if one["state"] == "Waiting" and one["reason"] != "UpstreamUpdating"
            }
