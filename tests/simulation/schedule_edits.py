"""An edit of a schedule holds from when it was saved, and changes nothing that has started or ended."""

from rondo.api.base import format_instant, parse_instant
from tests.simulation.evidence import Violation

_COMPARED_SECONDS = 7 * 86400


def check_edit(evidence, old, new, by):
    """`new` is the status that takes the edit in."""
    seen, written = int(by.started), _last_writes(old)
    reported = written["rondo"]
    started = (run.planned for run in evidence.runs.values() if run.owner == new.uid and _is_binding(run, by))
    # A later one was marked ahead of its time, and moves with the edit.
    ended = (planned for planned in old.outcomes if planned <= reported)
    fixed = max([evidence.timing_saved[new.uid], *started, *ended])
    start, end = max(seen - _COMPARED_SECONDS, new.forgotten.stop), min(fixed, seen) + 1
    end = min(end, old.timeline.known_before)  # what a Calendar had left open may be planned late
    if old.timeline.times(start, end) != new.timeline.times(start, end):
        raise Violation("early", f"an edit of {new.key} changed planned times up to {format_instant(end - 1)}")

    # Kubernetes keeps only the time of the spec's last write, which says nothing once a status has followed it.
    was, now = old.history["schedules"][-1], new.history["schedules"][-1]
    if any(was[field] != now[field] for field in ("schedule", "timeZone")) and written["author"] > reported:
        created = (planned for (owner, planned), runs in evidence.runs_of.items() if owner == new.uid and runs)
        if parse_instant(now["after"]) > max([written["author"], *created]):
            raise Violation("lost", f"an edit of {new.key} holds only from {now['after']}, after it was saved")


def _is_binding(run, by):
    return run.trigger != "manual" and not run.never_known and run.created_at <= by.version


def _last_writes(view):
    return {one["manager"]: parse_instant(one["time"]) for one in view.body["metadata"]["managedFields"]}
