"""When a Backfill needs a person."""

from functools import partial

from rondo.api.backfill import ACCEPTED, Backfill, Phase
from rondo.api.base import format_instant
from rondo.api.commands import ask_why, kubectl, see_events
from rondo.api.conditions import find_condition
from rondo.api.reasons import Reason
from rondo.kinds.trouble import Assessment, trouble

PENDING_SECONDS = 10
"""Every Backfill is Pending for a moment, until its job's next pass."""


def assess_backfill(backfill: Backfill, now: float) -> Assessment:
    key, status = backfill.metadata.key, backfill.status
    why = partial(ask_why, key._replace(name=backfill.spec.scheduled_job), "sj/")
    if number := status.unrepaired:
        which = "an instance failed and has" if number == 1 else f"{number:,} instances failed and have"
        cause = f"{which} not been repaired"
        if status.oldest_unrepaired_time is None:
            cause += ", and the job's history cannot be read. If the job is gone for good, delete this Backfill"
            return Assessment(trouble(Reason.FAILED, cause, see_events(key, "backfill/")))
        when = format_instant(status.oldest_unrepaired_time)
        cause += f" ({when} and later)" if number > 1 else f" ({when})"
        return Assessment(trouble(Reason.FAILED, cause, why(when)))
    if status.blocked_reason:
        return Assessment(trouble(Reason.BLOCKED, status.message or status.blocked_reason, why()))
    if status.phase == Phase.PENDING and (accepted := find_condition(status.conditions, ACCEPTED)):
        if now < accepted.last_transition_time + PENDING_SECONDS:
            return Assessment(None, accepted.last_transition_time + PENDING_SECONDS)
        others = kubectl("See the other Backfills", key.namespace, "get", "backfills")
        return Assessment(trouble(Reason.BLOCKED, accepted.message, others))
    return Assessment()
