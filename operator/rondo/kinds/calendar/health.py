"""When a Calendar needs a person."""

from rondo.api.base import parse_instant
from rondo.api.calendar import Calendar
from rondo.api.reasons import Reason
from rondo.kinds.trouble import Assessment, trouble

NOTICE_DAYS = 30
_DAY = 86400


def assess_calendar(calendar: Calendar, now: float) -> Assessment:
    """Days are those of UTC, since a Calendar has no zone."""
    last = calendar.spec.valid_through
    midnight = parse_instant(f"{last}T00:00:00Z")
    expiring_at, expired_at = midnight - (NOTICE_DAYS - 1) * _DAY, midnight + _DAY
    if now < expiring_at:
        return Assessment(None, expiring_at)
    if now < expired_at:
        cause, changes_at = f"it is valid only through {last}, and the jobs that use it will stop then", expired_at
    else:
        cause, changes_at = (
            f"it was valid only through {last}, and the jobs that use it no longer start on schedule",
            None,
        )
    cause += ": add the coming holidays, and move spec.validThrough"
    edit = "kubectl", "edit", f"calendar/{calendar.metadata.name}"
    return Assessment(trouble(Reason.EXPIRING, cause, calendar.metadata, *edit), changes_at)
