"""Which days are worked, and on which of them the runs of a schedule fall."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from rondo.api.calendar import CalendarSpec, IfClosed, Weekday
from rondo.planning.cron import Cron, month_of, month_start
from rondo.planning.zones import day_number

_WEEKDAYS = tuple(Weekday)


class WorkingDays(NamedTuple):
    week: frozenset[Weekday]
    exceptions: frozenset[int] = frozenset()
    """The days that are otherwise than their day of the week."""

    @classmethod
    def of(cls, spec: CalendarSpec) -> Self:
        usual, holidays = cls(frozenset(spec.workdays)), set(spec.holidays)
        listed = {day_number(of): of not in holidays for of in (*holidays, *spec.extra_workdays)}
        last = day_number(spec.valid_through)
        unusual = (day for day, is_worked in listed.items() if day <= last and is_worked != usual.is_worked(day))
        return cls(usual.week, frozenset(unusual))

    def is_worked(self, day: int) -> bool:
        return (_WEEKDAYS[(day + 3) % 7] in self.week) != (day in self.exceptions)  # day 0 was a Thursday

    def nearest(self, day: int, step: int) -> int:
        """This day if it is worked, or else the first that is, going forward (1) or back (-1)."""
        while not self.is_worked(day):
            day += step
        return day

    def among(self, days: Iterable[int]) -> list[int]:
        return list(filter(self.is_worked, days))


class Placement(NamedTuple):
    """How a job puts its runs on working days. A day's runs are *written* for the day that the schedule names."""

    cron: Cron
    if_closed: IfClosed
    business_day: int | None

    def moves(self, worked: WorkingDays, low: int, high: int) -> Iterator[tuple[int, int]]:
        """Each written day whose runs fall in [low, high), and the day on which they do.

        Under `businessDay`, a month's runs count as written for its first day.
        """
        if self.business_day is not None:
            for month in range(month_of(low)[0], month_of(high - 1)[0] + 1):
                first, beyond, nth = month_start(month), month_start(month + 1), self.business_day
                days = worked.among(range(first, beyond)) if self.cron.names(first) else []
                if abs(nth) <= len(days) and low <= (day := days[nth - (nth > 0)]) < high:
                    yield first, day
            return
        step = {IfClosed.SKIP: 0, IfClosed.NEXT: -1, IfClosed.PREVIOUS: 1}[self.if_closed]
        for day in worked.among(range(low, high)):
            other_end = worked.nearest(day + step, step) if step else day + 1
            yield from ((written, day) for written in range(day, other_end, step or 1) if self.cron.names(written))

    def reach(self, written: int, furthest: int) -> range:
        """The days on which the runs that are written for a day can fall, nearest first."""
        if self.business_day is not None:
            return range(written, written + month_of(written)[2])
        if self.if_closed == IfClosed.PREVIOUS:
            return range(written, written - furthest, -1)
        return range(written, written + (furthest if self.if_closed == IfClosed.NEXT else 1))
