"""Counts what was in play, in the same way whatever the scenario is."""

from rondo.api.names import REQUEST_ANNOTATION
from rondo.api.resources import BACKFILLS, PODS, RUNS, SCHEDULED_JOBS
from tests.simulation.cluster import COMMAND, USER, condition_of
from tests.simulation.staleness import answered

# For each column of a year's line, the figure that it shows.
IN_PLAY = {
    "instances": "instances",
    "Runs": "Runs",
    "repairs": "repairs asked for",
    "values": "values read",
    "items": "items",
    "evictions": "evictions",
    "takeovers": "takeovers",
    "fenced": "creates that the fence refused",
    "Calendar edits": "Calendar edits",
    "marks": "marks accepted",
}


def count(figures, write, old, new):
    """`old` and `new` are the Views of a ScheduledJob."""
    if write.new is None:
        return
    if write.resource == SCHEDULED_JOBS and old:
        ended = [one for one in new.status.get("recent", ()) if one not in old.status.get("recent", ())]
        figures["instances"] += len(new.outcomes.keys() - old.outcomes.keys())
        figures["instances"] += sum(one["trigger"] == "manual" for one in ended)
        figures["approvals withdrawn"] += sum(one["reason"] == "ApprovalWithdrawn" for one in ended)
        if (request := answered(old, new)) and request["action"] != "Cancel":
            answer = new.status["requests"][0]
            figures["marks accepted"] += answer["accepted"]
            figures["approvals refused"] += bool(answer.get("needsForce"))
            figures["approvals forced"] += bool(
                answer["accepted"] and request.get("force") and new.spec.get("external")
            )
    elif write.resource == RUNS:
        figures["Runs"] += write.old is None
        figures["repairs asked for"] += bool(write.old) and _request(write.old) != _request(write.new)
    elif write.resource == BACKFILLS:
        figures["repairs asked for"] += write.old is None and write.by in (USER, COMMAND)
    elif write.resource == PODS and write.old:
        was, now = (bool(condition_of(each, "DisruptionTarget")) for each in (write.old, write.new))
        figures["evictions"] += now and not was


def _request(body):
    return body["metadata"].get("annotations", {}).get(REQUEST_ANNOTATION)
