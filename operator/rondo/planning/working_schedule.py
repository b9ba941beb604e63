"""The wall times of a schedule on working days, as a job keeps them in its history.

A job keeps the times that were planned, not the Calendars that planned them, so edits do not pile up: an ordinary
working week gives the usual times, and only the dates that differ are stored. A day's times are a bit mask of its
minutes, since an edit at noon divides a day.
"""

import base64
import re
import zlib
from calendar import isleap
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, pairwise

from rondo.api.calendar import Weekday
from rondo.api.reasons import Reason
from rondo.planning.cron import month_of, month_start
from rondo.planning.errors import ScheduleError
from rondo.planning.working_days import Placement, WorkingDays
from rondo.planning.zones import DAY, MINUTE

_MOST_BYTES = 2**20
_ENTRY = re.compile(r"(?P<gap>-?[0-9]{1,5})(:(?P<minutes>[0-9a-f]{1,360}))?")


def minutes_before(second: int) -> int:
    """The mask of a day's minutes that begin before this second of it, which may lie outside the day."""
    return (1 << (min(max(second, 0), DAY) + MINUTE - 1) // MINUTE) - 1


class WorkingSchedule:
    """Stands in for a Cron. Ranges are [low, high) in wall time."""

    def __init__(self, placement: Placement, week: frozenset[Weekday], exceptions: Mapping[int, int]) -> None:
        """`exceptions` gives, by day, the minutes that differ from those of an ordinary week."""
        self.placement, self.week, self.exceptions = placement, week, exceptions
        self.times = placement.cron.minutes_of_day()
        self._usual = _usual_months(placement, week)
        self._odd_days: dict[int, set[int]] = {}
        for day in exceptions:
            self._odd_days.setdefault(month_of(day)[0], set()).add(day)

    def on(self, day: int) -> int:
        return self.usually_on(day) ^ self.exceptions.get(day, 0)

    def usually_on(self, day: int) -> int:
        month, first, _ = month_of(day)
        return self.times if day - first in self._usual_in(month, first) else 0

    def first(self, low: int, high: int) -> int | None:
        firsts = (midnight + ((mask & -mask).bit_length() - 1) * MINUTE for midnight, mask in self._days(low, high))
        return next(firsts, None)

    def last(self, low: int, high: int) -> int | None:
        return next((midnight + (mask.bit_length() - 1) * MINUTE for midnight, mask in self._days(low, high, -1)), None)

    def count(self, low: int, high: int) -> int:
        return sum(mask.bit_count() for _, mask in self._days(low, high))

    def by_day(self, low: int, high: int, offset: int) -> Iterator[list[int]]:
        for midnight, mask in self._days(low, high):
            yield [midnight - offset + second for second in _seconds(mask)]

    def _days(self, low: int, high: int, step: int = 1) -> Iterator[tuple[int, int]]:
        """The midnight and the minutes of each day that has any in the range."""
        if low >= high:
            return
        lowest, highest = low // DAY, (high - 1) // DAY
        for month in range(month_of(lowest)[0], month_of(highest)[0] + 1)[::step]:
            first = month_start(month)
            days = {first + day for day in self._usual_in(month, first)}.union(self._odd_days.get(month, ()))
            for day in sorted((day for day in days if lowest <= day <= highest), reverse=step < 0):
                midnight = day * DAY
                if mask := self.on(day) & minutes_before(high - midnight) & ~minutes_before(low - midnight):
                    yield midnight, mask

    def _usual_in(self, month: int, first: int) -> frozenset[int]:
        """Counted from the first day. Months have only 168 shapes, so even a search of centuries is quick."""
        shape = month % 12, first % 7, isleap(month // 12)
        if shape not in self._usual:
            moves = self.placement.moves(WorkingDays(self.week), first, month_start(month + 1))
            self._usual[shape] = frozenset(day - first for _, day in moves)
        return self._usual[shape]

    def packed(self) -> str | None:
        days = sorted(self.exceptions)
        entries = (
            str(day - before) + ("" if self.exceptions[day] == self.times else f":{self.exceptions[day]:x}")
            for before, day in pairwise([0, *days])
        )
        return base64.b64encode(zlib.compress(" ".join(entries).encode(), 9)).decode() if days else None


def unpack_exceptions(text: str | None, times: int) -> dict[int, int]:
    if not text:
        return {}
    inflater = zlib.decompressobj()
    try:
        words = inflater.decompress(base64.b64decode(text, validate=True), _MOST_BYTES).decode().split()
    except (ValueError, zlib.error):
        words = []
    entries = list(filter(None, map(_ENTRY.fullmatch, words)))
    days = list(accumulate(int(entry["gap"]) for entry in entries))
    if not (inflater.eof and days and len(entries) == len(words) and max(map(abs, days)) < 100_000):
        raise damaged_days()
    masks = (int(entry["minutes"], 16) & times if entry["minutes"] else times for entry in entries)
    return dict(zip(days, masks, strict=True))


def damaged_days() -> ScheduleError:
    message = "the record of working days cannot be read: restore the status from a backup"
    return ScheduleError(Reason.INVALID_HISTORY, "status.history.schedules", message)


@lru_cache(maxsize=128)
def _usual_months(_placement: Placement, _week: frozenset[Weekday]) -> dict[tuple[int, int, bool], frozenset[int]]:
    """Filled as it is read, and shared by the schedules that differ only in their exceptions."""
    return {}


@lru_cache(maxsize=256)
def _seconds(mask: int) -> tuple[int, ...]:
    return tuple(minute * MINUTE for minute in range(mask.bit_length()) if mask >> minute & 1)
