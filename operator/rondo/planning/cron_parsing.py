"""Cron expressions as Kubernetes reads them, plus `L`, `MON#1`, `5L`, and 7 for Sunday.

General cron libraries differ from Kubernetes in when the two day fields combine with "or", in `?`, and in where a
step through the weekdays ends, and each difference would move a migrated job's runs.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from rondo.api.limits import MAX_SCHEDULE_LENGTH
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import Period
from rondo.planning.cron import LAST_DAY, LAST_WEEK, Cron
from rondo.planning.errors import ScheduleError

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_TERM = re.compile(r"(?P<low>[^-/]+)(-(?P<high>[^-/]+))?(/(?P<step>\+?[0-9]+))?")
_NTH = re.compile(r"(?P<weekday>\w+)(#(?P<nth>.*)|L)", re.IGNORECASE)


class _Field(NamedTuple):
    name: str
    low: int
    high: int
    words: tuple[str, ...] = ()


_DAY = _Field("day of the month", 1, 31)
_WEEKDAY = _Field("day of the week", 0, 6, ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"))
_DAY_NAMES = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_LATE_SUNDAY = 7
_MONTH = _Field("month", 1, 12, ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"))
_FIELDS = (_Field("minute", 0, 59), _Field("hour", 0, 23), _DAY, _MONTH, _WEEKDAY)


class _Values(NamedTuple):
    values: set[int]
    is_wildcard: bool
    """To Kubernetes `*/2` is none, and `1-31` is none either."""
    nths: set[tuple[int, int]]


class Expression(NamedTuple):
    cron: Cron
    period: Period
    follows_real_clock: bool
    """Whether a repeated wall time fires twice and a missing one not at all, rather than each once."""


@lru_cache(maxsize=16384)
def parse_schedule(schedule: str) -> Expression:
    try:
        texts = fields_of(schedule)
        (minutes, *_), (hours, *_), (days, any_day, _), (months, *_), (weekdays, any_weekday, nths) = (
            _parse_field(text, field) for text, field in zip(texts, _FIELDS, strict=True)
        )
    except ValueError as error:
        raise ScheduleError(Reason.INVALID_SCHEDULE, "spec.schedule", f"{schedule[:80]!r}: {error}") from None
    cron = Cron(minutes, hours, days, months, weekdays, either=not (any_day or any_weekday), nths=nths)
    if not cron.ever_fires():
        message = f"{schedule[:80]!r} never fires: none of its months has such a day. For a month's last day, write L"
        raise ScheduleError(Reason.NEVER_FIRES, "spec.schedule", message)

    if len(minutes) > 1:
        period = Period.MINUTE
    elif len(hours) > 1:
        period = Period.DISCRETE_HOURS if "," in texts[1] else Period.HOUR
    elif len(days - {LAST_DAY}) < 31 or (any_day and not weekdays):
        period = Period.MONTH
    else:
        period = Period.WEEK if 0 < len(weekdays) < 7 else Period.DAY
    return Expression(cron, period, follows_real_clock=texts[0][0] in "*?" or texts[1][0] in "*?")


def check_business_day(schedule: str) -> None:
    """Raises ScheduleError unless a valid schedule leaves the choice of the day to `businessDay`."""
    _, _, days, _, weekdays = fields_of(schedule)
    if not {days, weekdays} <= {"*", "?"}:
        message = f"{schedule[:80]!r}: with calendar.businessDay, write * for both the day of the month and of the week"
        raise ScheduleError(Reason.INVALID_SCHEDULE, "spec.schedule", message)


def either_day_warning(schedule: str) -> str | None:
    """For a valid schedule that restricts both day fields, which people take to mean that both must match."""
    texts = fields_of(schedule)
    days, weekdays = _parse_field(texts[2], _DAY), _parse_field(texts[4], _WEEKDAY)
    if days.is_wildcard or weekdays.is_wildcard:
        return None
    weekday, first = min(weekdays.values, default=1), min(days.values - {LAST_DAY}, default=31)
    word = _WEEKDAY.words[weekday]
    which, term = "last", f"{word}L"
    if first <= 22:  # a range that begins later, such as 24-31, is an attempt at the last one
        week = (first - 1) // 7
        which, term = ("first", "second", "third", "fourth")[week], f"{word}#{week + 1}"
    return (
        f"{schedule[:80]!r} runs on every date that matches either the day of the month or the day of the week. "
        f"For the {which} {_DAY_NAMES[weekday]} of the month, write '{texts[0]} {texts[1]} * {texts[3]} {term}'"
    )


def fields_of(schedule: str) -> list[str]:
    text = schedule.strip()
    if len(schedule) > MAX_SCHEDULE_LENGTH:
        raise ValueError(f"a schedule may have {MAX_SCHEDULE_LENGTH} characters: use ranges and steps")
    if "TZ=" in text:
        raise ValueError("a schedule takes no TZ= or CRON_TZ= prefix: set timeZone instead")
    if text.startswith("@every"):
        raise ValueError(
            "@every is not supported, because it names no fixed times: write a cron expression, such as '*/15 * * * *'"
        )
    if text.startswith("@") and text not in _MACROS:
        raise ValueError(f"no such macro: use one of {', '.join(_MACROS)}")
    texts = _MACROS.get(text, text).split()
    if len(texts) != len(_FIELDS):
        raise ValueError(
            f"found {len(texts)} fields: write five (minute, hour, day of the month, month, day of the week), "
            "such as '30 2 * * *'"
        )
    return texts


def _parse_field(text: str, field: _Field) -> _Values:
    values, wildcard, nths = set[int](), False, set[tuple[int, int]]()
    for term in [term for term in text.split(",") if term] or [text]:
        if field is _DAY and term.upper() == "L":
            values.add(LAST_DAY)
            continue
        if field is _WEEKDAY and (parts := _NTH.fullmatch(term)):
            if parts["nth"] not in (None, *"12345"):
                raise ValueError(f"{term[:20]!r}: write 1 to 5 after the #, or {parts['weekday'][:9]}L for the last")
            nths.add((_parse_value(parts["weekday"], field) % 7, int(parts["nth"] or LAST_WEEK)))
            continue
        parts = _TERM.fullmatch(term)
        if parts is None:
            raise ValueError(
                f"{term[:20]!r} is not a valid {field.name}: write a value, a range like 1-5, or a step like */2"
            )
        step = int(parts["step"] or 1)
        if step == 0:
            raise ValueError(f"the {field.name} has a step of 0: use 1 or more")
        if parts["low"] in ("*", "?"):
            low, high = field.low, field.high
            wildcard |= step == 1
        else:
            low = _parse_value(parts["low"], field)
            last = _parse_value(parts["high"], field) if parts["high"] else None
            if field is _WEEKDAY and low == _LATE_SUNDAY != last:
                low = 0
            # An open step still ends on Saturday, as in Kubernetes: only a 7 that is written adds Sunday.
            high = last if last is not None else field.high if parts["step"] else low
        if low > high:
            cure = f"{low}-{field.high},{field.low}-{high}"
            raise ValueError(f"the {field.name} range {term[:20]} runs backwards: split it in two, like {cure}")
        values.update(range(low, high + 1, step))
    return _Values({value % 7 for value in values} if field is _WEEKDAY else values, wildcard, nths)


def _parse_value(text: str, field: _Field) -> int:
    if text.upper() in field.words:
        return field.low + field.words.index(text.upper())
    high = _LATE_SUNDAY if field is _WEEKDAY else field.high
    if re.fullmatch(r"\+?[0-9]+", text) and field.low <= int(text) <= high:
        return int(text)
    cure = f"use {field.low} to {high}"
    if field.words:
        cure += f", or {field.words[0]} to {field.words[-1]}"
    if field is _WEEKDAY and ("#" in text or "L" in text.upper()):
        cure += ". # and L follow a single day, as in MON#1 or 5L"
    raise ValueError(f"{text[:20]!r} is not a valid {field.name}: {cure}")
