"""Judges that what people ask for does no more than they meant: approvals, repairs, and requests with a mistake."""

import json

from rondo.api.base import format_instant, parse_instant
from tests.simulation.evidence import Violation

PARAMETERS = [{"name": "TARGET", "default": "production"}]
TYPO = "manuel"


def check_accepted(evidence, old, new, request, by):
    if TYPO in request:
        raise Violation("meant", f"{new.key} carried out a request that has the key {TYPO}")
    planned = request["plannedTime"]
    is_approval = new.spec.get("external") and request["action"] == "MarkSucceeded" and not request.get("force")
    # An approval cannot be undone, so the watches are no excuse.
    if is_approval and old.outcome(planned) != "Succeeded" and not evidence.released(new, planned, by.version):
        raise Violation("approval", f"{new.key} at {format_instant(planned)} was approved before its turn")


def check_refusal(evidence, old, new, by):
    is_answered = old.status.get("lastHandledRequest") != new.status.get("lastHandledRequest")
    if is_answered and new.status["requests"][0].get("needsForce"):
        request = json.loads(new.request)
        rulings = evidence.rulings(new, parse_instant(request["plannedTime"]), by.watched, backfill=False)
        is_due = all(words == {"Start"} for words in rulings) and new.condition("Ready")["status"] == "True"
        if request.get("force") or is_due:
            raise Violation("refusal", f"{new.key} refused {new.request}: {new.status['requests'][0]['message']}")


def check_values(evidence, run, view, spec):
    """For a Backfill's Job. Which values a cancelled instance was to have is left to the table tests."""
    earlier = [one for one in evidence.runs_of[run.owner, run.planned] if one is not run and one.trigger != "manual"]
    if spec.get("parameters") or spec.get("defaultParameters") or not view.spec.get("parameters"):
        wanted = spec.get("parameters", {}).get("TARGET")
    elif any(one.never_known or view.entry(one).get("state") == "Running" for one in earlier):
        return  # the status in hand does not show how the last run ended
    elif earlier and (run.number > 1 or spec["reprocess"] == "Stale" or view.outcome(run.planned) == "Failed"):
        wanted = earlier[-1].target
    elif view.outcome(run.planned) == "Cancelled":
        return
    else:
        wanted = None
    if run.target != wanted:
        raise Violation("values", f"{run} has TARGET={run.target}, and should have {wanted}")
