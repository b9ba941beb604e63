"""When a Calendar needs a person."""

from rondo.api.base import parse_instant
from rondo.api.calendar import Calendar
from rondo.api.commands import kubectl
from rondo.api.reasons import Reason
from rondo.kinds.trouble import Assessment, trouble
from rondo.planning.zones import DAY

NOTICE_DAYS = 30


def assess_calendar(calendar: Calendar, now: float) -> Assessment:
    """Days are those of UTC, since a Calendar has no zone."""
    last = calendar.spec.valid_through
    midnight = parse_instant(f"{last}T00:00:00Z")
    expiring_at, expired_at = midnight - (NOTICE_DAYS - 1) * DAY, midnight + DAY
    if now < expiring_at:
        return Assessment(None, expiring_at)
    cause = f"it is valid only through {last}, and the jobs that use it will stop then"
    if now >= expired_at:
        cause = f"it was valid only through {last}, and the jobs that use it no longer start on schedule"
    cause += ": add the coming holidays, and move spec.validThrough"
    edit = kubectl("Extend it", calendar.metadata.namespace, "edit", f"calendar/{calendar.metadata.name}")
    return Assessment(trouble(Reason.EXPIRING, cause, edit), expired_at if now < expired_at else None)
