"""Judges retries: a try that is owed is made, once and after its delay, and only the last is an outcome."""

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import digest
from tests.simulation.evictions import check_cause, free_repeats, note_failure
from tests.simulation.evidence import Violation

_VERDICTS = {"Cancelled", "Skipped", "Missing"}


def delay_after(before, spec):
    if before.is_free:
        return 0
    retry = spec["retry"]
    longest = max(retry["maxSeconds"], retry["initialSeconds"])
    return min(retry["initialSeconds"] * retry["factor"] ** (before.number - free_repeats(before) - 1), longest)


def allows(view, number, before):
    return number <= view.spec.get("retry", {}).get("limit", 0) + 1 + free_repeats(before)


def try_before(evidence, owner, planned, origin, number):
    """A rerun goes on counting the tries of the instance that it takes over."""
    failed = [run for run in evidence.runs_of[owner, planned] if run.number == number - 1 and run.retried]
    own = [run for run in failed if run.origin == origin]
    return next(reversed(own or [run for run in failed if run.trigger != "manual"]), None)


def check_retry(evidence, run, view):
    """Call for each Job but an instance's first, as it is created."""
    before = try_before(evidence, run.owner, run.planned, run.origin, run.number)
    if before is None or view.entry(run).get("state") != "Queued" or not allows(view, run.number, before):
        raise Violation("tries", f"nothing asks for {run}")
    if before.alive:
        raise Violation("tries", f"{run} runs at the same time as {before}")
    due = before.retried[0] + delay_after(before, view.spec)
    if before.origin == run.origin and evidence.now() < due:
        raise Violation("tries", f"{run} was created {due - evidence.now():.1f} s early")


def overdue_tries(evidence, view, now):
    """The planned time and attempt of each retry whose delay is certainly over."""
    for (planned, origin), number in view.next_tries.items():
        before = try_before(evidence, view.uid, planned, origin, number)
        delay = delay_after(before, view.spec) if allows(view, number, before) and before.origin == origin else 0
        if view.active[planned, origin]["state"] == "Queued" and before.retried[1] + delay < now:
            yield planned, origin


class Tries:
    def __init__(self, evidence, has_failed, is_displaced):
        self._evidence, self._has_failed, self._is_displaced = evidence, has_failed, is_displaced

    def check(self, old, new, request, by):
        """Returns the planned times of the retries that this status gives up, each for a good cause."""
        owed = {(*run, number) for run, number in old.next_tries.items()} | self._newly_owed(old, new, by)
        kept = {(*run, number) for run, number in new.next_tries.items()}
        for planned, _, number in kept - owed:
            if not any(self._is_handed_over(new, *one) for one in owed - kept if one[::2] == (planned, number)):
                raise Violation("tries", f"{new.key} plans try {number} of {format_instant(planned)} for no cause")
        # One pass may learn both how a run ended and that the next Backfill's first try has failed.
        ended = {parse_instant(one["plannedTime"]) for one in new.ended_since(old) if "retried" not in one}
        for planned in new.retrying - ended:
            if new.outcomes.get(planned, "Unknown") not in (old.outcomes.get(planned), "Unknown"):
                raise Violation("tries", f"{new.key} at {format_instant(planned)} has an outcome before its last try")
        dropped = set()
        for planned, origin, number in owed - kept:
            made = any((run.origin, run.number) == (origin, number) for run in self._runs(new, planned))
            if self._may_drop(old, new, planned, origin, number, request, by):
                dropped |= set() if self._trigger(origin) == "manual" else {planned}
            elif not made and not self._is_handed_over(new, planned, origin, number):
                raise Violation("tries", f"{new.key} has lost try {number} of {format_instant(planned)}")
        return dropped

    def _runs(self, view, planned):
        return self._evidence.runs_of[view.uid, planned]

    def _trigger(self, origin):
        return "schedule" if origin is None else "backfill" if origin in self._evidence.backfills else "manual"

    def _newly_owed(self, old, new, by):
        owed = set()
        for entry in new.ended_since(old):
            planned, origin = parse_instant(entry["plannedTime"]), entry.get("attempt")
            number = entry.get("tryNumber", 1)
            runs = [run for run in self._runs(new, planned) if (run.origin, run.number) == (origin, number)]
            if entry["state"] != "Failed" or all(run.concluded_at for run in runs):
                continue
            check_cause(runs[-1], entry)
            for run in runs:
                note_failure(run, try_before(self._evidence, new.uid, planned, origin, number), entry, new.spec)
            is_final = all(run.given_up for run in runs)
            if entry.get("retried"):
                if is_final or not any(self._has_failed(new, run) for run in runs):
                    raise Violation("tries", f"{runs[-1]} is to be retried for no cause")
                for run in runs:
                    run.retried = min(int(by.started), *(one.failed or 2**40 for one in runs)), self._evidence.now()
            if entry.get("retried") or not any(run.given_up or run.deleted_by_hand for run in runs):
                owed.add((planned, origin, number + 1))
        return owed

    def _is_handed_over(self, new, planned, origin, number):
        reruns = (digest(uid) for uid, one in new.ledgers.items() if one["progress"]["total"] == 1)
        taken = any(new.next_tries.get((planned, rerun)) == number for rerun in reruns)
        return taken and self._trigger(origin) != "manual"

    def _may_drop(self, old, new, planned, origin, number, request, by):
        trigger = self._trigger(origin)
        asked = request and (request["plannedTime"], request["manual"]) == (planned, trigger == "manual")
        own = [run for run in self._runs(new, planned) if (run.origin, run.number) == (origin, number - 1)]
        before = own[-1] if own else try_before(self._evidence, new.uid, planned, origin, number)
        if asked or not allows(new, number, before):
            return True
        if trigger == "manual":
            return new.policy == "Replace"
        if trigger == "backfill" and origin not in map(digest, new.ledgers):
            return True
        rulings = self._evidence.rulings(new, planned, by.version, trigger == "backfill")
        yields = trigger == "schedule" and new.policy in ("Forbid", "Replace")
        return any(words & _VERDICTS for words in rulings) or (yields and self._is_displaced(old, new, planned, by))
