"""Judges what is said about pods that were taken away, and counts the tries that they earn."""

from tests.simulation.evidence import Violation

FREE_REPEATS = 10


def check_cause(run, entry):
    """`entry` is the record of the run's failure."""
    if entry["reason"] == "Evicted" and not run.evicted:
        raise Violation("evicted", f"{run} is on record as evicted, and no pod of it was")
    # Of a pod that never started, and went unseen, no trace is left.
    is_plain = run.evicted and run.stopped_at_work and not run.deleted_by_hand and not run.made_again
    if is_plain and entry["reason"] != "Evicted":
        raise Violation("evicted", f"{run} was evicted, and is on record as {entry['reason']}")


def check_success(runs):
    if any(run.evicted for run in runs) and not any(run.succeeded for run in runs):
        raise Violation("evicted", f"{runs[-1]} counts as succeeded, though its pod was stopped half way")


def note_failure(run, before, entry, spec):
    """`before` is the try before it."""
    may_repeat = run.backoff_limit or spec.get("retry", {}).get("limit")
    is_counted = bool(entry["reason"] == "Evicted" and may_repeat)
    run.evictions = (before.evictions if before else 0) + is_counted
    run.is_free = entry["reason"] == "Evicted" and 0 < run.evictions <= FREE_REPEATS


def free_repeats(run):
    return min(run.evictions, FREE_REPEATS) if run else 0
