"""The wall times that a cron expression names. It knows nothing of zones, and holds a few hundred bytes."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from datetime import date
from functools import lru_cache
from itertools import pairwise

from rondo.planning.zones import DAY, HOUR, MINUTE, date_of, day_number

LAST_DAY = 0
"""Stands for `L` among the days of the month."""
LAST_WEEK = 0
"""Stands for the `L` of `5L`, where `5#1` to `5#5` have their number."""


def month_start(month: int) -> int:
    """The first day of a month, with months counted as year * 12 + 0..11."""
    return day_number(date(month // 12, month % 12 + 1, 1))


@lru_cache(maxsize=4096)
def month_of(day: int) -> tuple[int, int, int]:
    """A day's month, that month's first day, and its length."""
    today = date_of(day)
    month, first = today.year * 12 + today.month - 1, day - today.day + 1
    return month, first, month_start(month + 1) - first


def _bits(positions: Collection[int]) -> int:
    return sum(1 << position for position in positions)


class Cron:
    """Ranges are [low, high) in wall time. The days of a month are a bit mask, so sparse schedules skip by months."""

    def __init__(
        self,
        minutes: Collection[int],
        hours: Collection[int],
        days: Collection[int],
        months: Collection[int],
        weekdays: Collection[int],
        either: bool,
        nths: Collection[tuple[int, int]] = (),
    ) -> None:
        """With `either`, a date needs only one of its day of the month and its day of the week to match.

        `nths` are further days of the week, each with which of its kind in the month it must be.
        """
        self._minutes, self._hours = bytes(sorted(minutes)), bytes(sorted(hours))
        self._days, self._months = _bits(days), _bits(months)
        self._weekdays = _bits([week * 7 + weekday for week in range(6) for weekday in weekdays])
        self._either, self._nths = either, tuple(nths)
        self._per_day = len(minutes) * len(hours)
        every_date, every_weekday = self._days >> 1 == 2**31 - 1, len(weekdays) == 7
        self._every_day = len(months) == 12 and (any if either else all)((every_date, every_weekday))
        steps = {later - earlier for earlier, later in pairwise(self._minutes)}
        if minutes:
            around = self._minutes[0] - self._minutes[-1]
            steps |= {(later - earlier) * 60 + around for earlier, later in pairwise(self._hours)}
        self._step = steps.pop() * MINUTE if len(steps) == 1 else None

    def most_days_in_a_month(self) -> int:
        return max(mask.bit_count() for mask in self._every_month())

    def ever_fires(self) -> bool:
        return self._per_day > 0 and any(self._every_month())

    def _every_month(self) -> Iterator[int]:
        """The masks of all months there are: every one begins on every weekday in some year."""
        lengths = (*enumerate((31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)), (1, 28))
        return (self._mask(month, first, length) for month, length in lengths for first in range(7))

    def names(self, day: int) -> bool:
        if self._every_day:
            return True
        month, first, length = month_of(day)
        return bool(self._mask(month, first, length) >> (day - first) & 1)

    def minutes_of_day(self) -> int:
        """Bit n is set if the schedule fires n minutes after midnight, on the days that it names."""
        minutes = _bits(self._minutes)
        return sum(minutes << hour * 60 for hour in self._hours)

    def first(self, low: int, high: int) -> int | None:
        day, second = divmod(low, DAY)
        rank = self._rank(second)
        if rank == self._per_day:
            day, rank = day + 1, 0
        while not self._every_day and day * DAY < high:
            month, first, length = month_of(day)
            ahead = self._mask(month, first, length) >> (day - first)
            if ahead & 1:
                break
            day, rank = day + (ahead & -ahead).bit_length() - 1 if ahead else first + length, 0
        wall = day * DAY + self._nth(rank)
        return wall if wall < high else None

    def last(self, low: int, high: int) -> int | None:
        day, second = divmod(high, DAY)
        rank = self._rank(second)
        if rank == 0:
            day, rank = day - 1, self._per_day
        while not self._every_day and (day + 1) * DAY > low:
            month, first, length = month_of(day)
            behind = self._mask(month, first, length) & ((2 << (day - first)) - 1)
            latest = first + behind.bit_length() - 1
            if latest == day:
                break
            day, rank = latest, self._per_day
        wall = day * DAY + self._nth(rank - 1)
        return wall if wall >= low else None

    def count(self, low: int, high: int) -> int:
        if low >= high:
            return 0
        (low_day, low_second), (high_day, high_second) = divmod(low, DAY), divmod(high, DAY)
        return (
            self._count_days(low_day, high_day) * self._per_day
            - self._count_days(low_day, low_day + 1) * self._rank(low_second)
            + self._count_days(high_day, high_day + 1) * self._rank(high_second)
        )

    def by_day(self, low: int, high: int, offset: int) -> Iterator[range | list[int]]:
        """The times of each day in turn, less `offset`."""
        while (wall := self.first(low, high)) is not None:
            midnight = wall - wall % DAY
            low = midnight + DAY
            if self._per_day == 1:
                yield [wall - offset]
            elif self._step:
                yield range(wall - offset, min(high, midnight + self._nth(self._per_day - 1) + 1) - offset, self._step)
            else:
                minutes = [midnight - offset + minute * MINUTE for minute in self._minutes]
                times = [hour * HOUR + minute for hour in self._hours for minute in minutes]
                yield times[self._rank(wall - midnight) : self._rank(min(high, low) - midnight)]

    def _rank(self, second: int) -> int:
        """How many of a day's times come before this second of it."""
        hour, minute = divmod((second + MINUTE - 1) // MINUTE, 60)
        earlier = bisect_left(self._hours, hour) * len(self._minutes)
        return earlier + bisect_left(self._minutes, minute) if hour in self._hours else earlier

    def _nth(self, rank: int) -> int:
        hour, minute = divmod(rank, len(self._minutes))
        return self._hours[hour] * HOUR + self._minutes[minute] * MINUTE

    def _mask(self, month: int, first: int, length: int) -> int:
        """Bit n is set if the schedule fires on day `first + n`."""
        if not self._months >> (month % 12 + 1) & 1:
            return 0
        by_date = self._days >> 1 | (self._days >> LAST_DAY & 1) << (length - 1)
        by_weekday = self._weekdays >> (first + 4) % 7  # day 0 was a Thursday
        for weekday, nth in self._nths:
            earliest = (weekday - first - 4) % 7
            by_weekday |= 1 << earliest + 7 * ((length - 1 - earliest) // 7 if nth == LAST_WEEK else nth - 1)
        return (by_date | by_weekday if self._either else by_date & by_weekday) & ((1 << length) - 1)

    def _count_days(self, day: int, end: int) -> int:
        if self._every_day:
            return end - day
        total = 0
        while day < end:
            month, first, length = month_of(day)
            ahead = self._mask(month, first, length) >> (day - first)
            total += (ahead & ((1 << min(end - day, length)) - 1)).bit_count()
            day = first + length
        return total
