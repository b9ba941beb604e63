"""A Calendar's status. It only reports: the jobs that name it read its spec."""

from rondo.api.calendar import Calendar, CalendarStatus
from rondo.kinds.calendar.health import assess_calendar
from rondo.kinds.healthy import with_health
from rondo.kinds.readiness import readiness


def decide(calendar: Calendar, now: float) -> tuple[CalendarStatus, float | None]:
    """Also returns when its health changes next."""
    status = CalendarStatus(observed_generation=calendar.metadata.generation, conditions=readiness(calendar, now)[0])
    return with_health(assess_calendar, calendar, status, now)
