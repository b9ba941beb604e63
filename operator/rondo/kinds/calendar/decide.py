"""A Calendar's status. It only reports: the jobs that name it read its spec."""

from rondo.api.calendar import Calendar, CalendarStatus
from rondo.api.conditions import READY, Finding, condition
from rondo.api.reasons import Reason
from rondo.kinds.calendar.health import assess_calendar
from rondo.kinds.healthy import with_health


def decide(calendar: Calendar, now: float) -> tuple[CalendarStatus, float | None]:
    """Also returns when its health changes next."""
    generation = calendar.metadata.generation
    ready = condition(calendar.status.conditions, READY, True, Finding(Reason.VALID), generation, now)
    status = CalendarStatus(observed_generation=generation, conditions=(ready,))
    return with_health(assess_calendar, calendar, status, now)
