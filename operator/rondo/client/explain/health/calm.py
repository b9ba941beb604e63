"""Tells without parsing that an object needs no person. Most do not, and parsing them all takes longer than listing.

Each test may say no of a healthy object, which is then judged in full. It must never say yes of one in trouble, so a
new duty in `liveness.py`, or a check in which time alone brings trouble, needs a line here.
"""

from rondo.api.base import Json, format_instant
from rondo.api.conditions import HEALTHY, finding_in_json
from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, echo
from rondo.api.scheduledjob_status import HISTORY_VERSION, State

_OPERATOR = "rondo"  # its User-Agent
_ANSWERS = {RUN_NOW_ANNOTATION: "lastHandledRunNow", REQUEST_ANNOTATION: "lastHandledRequest"}
_DONE = (State.SUCCEEDED, State.SKIPPED, State.CANCELLED)


def is_over(run: Json) -> bool:
    status = run.get("status", {})
    return _is_processed(run) and status.get("phase") in _DONE and "staleUntil" not in status


def is_row_over(metadata: Json, cells: Json) -> bool:
    """The same for a Run's row in the table of `kubectl get`, which has no status but its columns."""
    is_untouched = metadata["generation"] == 1 and REQUEST_ANNOTATION not in metadata.get("annotations", ())
    return is_untouched and _has_operators_status(metadata) and cells["Phase"] in _DONE and cells[HEALTHY] == "True"


def is_at_rest(job: Json, now: float) -> bool:
    """Of a ScheduledJob whose operator holds its Lease. A Pipeline's line also counts its tasks' stale instances."""
    status = job.get("status", {})
    if not (_has_operators_status(job["metadata"]) and _is_processed(job) and finding_in_json(job, HEALTHY, "True")):
        return False
    is_due = "nextScheduleTime" in status and status["nextScheduleTime"] <= format_instant(int(now))
    has_work = is_due or any(map(status.get, ("active", "unstarted", "refusal", "stale")))
    return not has_work and status.get("history", {}).get("version") == HISTORY_VERSION


def _is_processed(body: Json) -> bool:
    metadata, status = body["metadata"], body.get("status", {})
    asked = ((metadata.get("annotations", {}).get(name), answer) for name, answer in _ANSWERS.items())
    is_answered = all(not value or echo(value) == status.get(answer) for value, answer in asked)
    return is_answered and status.get("observedGeneration") == metadata.get("generation")


def _has_operators_status(metadata: Json) -> bool:
    """So it can be read, and agrees with its own Healthy. One that was restored or edited may not."""
    return {each.get("manager") for each in metadata.get("managedFields", ()) if each.get("subresource")} == {_OPERATOR}
