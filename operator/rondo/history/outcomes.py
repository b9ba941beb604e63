"""The outcome of every instance, as one page per UTC week with one byte per minute.

A slot follows from the instant alone, so no edit of a schedule and no new zone data can shift what is recorded. Pages
are compressed one by one, so recording an outcome costs the same however long the history is. The low four bits
of a byte are the outcome, and the next two say whether it is stale.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import accumulate, chain, compress
from typing import Self

from rondo.history.packing import DamagedHistory, pack, unpack

WEEK = 7 * 86400
_SLOTS = WEEK // 60
_FIRST_MONDAY = 4 * 86400
_EPOCH = date(1970, 1, 1)
_PAGE_OVERHEAD = len('"2026-03-02":"",')
_MOST_GAPS = 6


class Outcome(IntEnum):
    """Stored: the numbers never change."""

    NONE = 0
    SUCCEEDED = 1
    FAILED = 2
    CANCELLED = 3
    SKIPPED = 4
    MISSING = 5  # skipped for a gap upstream, which its own dependents inherit. Up to format 2, also for no work
    UNKNOWN = 6  # forgotten
    OUTSIDE = 7  # never stored: outside the lifetime and not backfilled
    NO_WORK = 8  # skipped by its skipExitCode or an upstream's: missing for dependents too, but it leaves no gap


class Staleness(IntEnum):
    """Stored. A stale instance has the `onRerun` that applies to it, and of several the highest."""

    FRESH = 0
    IGNORE = 1
    REPORT = 2
    RERUN = 3


ABSENT = (Outcome.MISSING, Outcome.NO_WORK)
"""The skips that dependents treat as they do an instance that was never scheduled."""

WORKED = (Outcome.SUCCEEDED, Outcome.FAILED, Outcome.NO_WORK)
"""The outcomes that come of what an instance found upstream, and so can be stale."""

_STORED = bytes(level << 4 | code for code in Outcome if code != Outcome.OUTSIDE for level in Staleness)
_OUTCOME_BITS = bytes(byte & 15 for byte in range(256))
_STALENESS_BITS = bytes(byte >> 4 for byte in range(256))
_IS_NONE = bytes([1] + [0] * 255)
_BLURRED = bytes([Outcome.NONE] + [Outcome.UNKNOWN] * 255)


def week_of(instant: int) -> int:
    return instant - (instant - _FIRST_MONDAY) % WEEK


@lru_cache(maxsize=4096)
def _name(week: int) -> str:
    return (_EPOCH + timedelta(seconds=week)).isoformat()


@lru_cache(maxsize=4096)
def _week_named(name: str) -> int:
    return (date.fromisoformat(name) - _EPOCH).days * 86400


def _bytes(page: str | None) -> bytes:
    return bytes(_SLOTS) if page is None else unpack(page, _SLOTS)


@lru_cache(maxsize=256)
def _slots(page: str | None) -> bytes:
    return _bytes(page).translate(_OUTCOME_BITS)


@lru_cache(maxsize=64)
def _levels(page: str) -> bytes:
    return _bytes(page).translate(_STALENESS_BITS)


@lru_cache(maxsize=2048)
def _check_page(page: str) -> bool:
    """Returns whether it has a stale instance."""
    slots = _bytes(page)
    if len(slots) != _SLOTS or slots.translate(None, _STORED):
        raise DamagedHistory("is not a week of outcomes")
    return slots != slots.translate(_OUTCOME_BITS)


def relabel(codes: bytearray, times: Sequence[int], start: int, end: int, label: Outcome) -> None:
    """Give `label` to the times in [start, end) that have no outcome."""
    low, high = bisect_left(times, start), bisect_left(times, end)
    if low < high:
        codes[low:high] = codes[low:high].replace(bytes([Outcome.NONE]), bytes([label]))


@dataclass(frozen=True)
class Outcomes:
    weeks: Mapping[str, str] = field(default_factory=dict)
    forgotten: tuple[int, int] | None = None
    never_recorded: tuple[tuple[int, int], ...] = ()
    """Gaps in `forgotten`, in ascending order."""

    @property
    def lost(self) -> list[tuple[int, int]]:
        """The ranges in which an empty slot is Unknown."""
        if self.forgotten is None:
            return []
        ends = [self.forgotten[0], *chain.from_iterable(self.never_recorded), self.forgotten[1]]
        return list(zip(ends[::2], ends[1::2], strict=True))

    def check(self) -> None:
        for name, page in self.weeks.items():
            try:
                if _name(week_of(_week_named(name))) != name:
                    raise DamagedHistory("is not a Monday")
                _check_page(page)
            except ValueError as error:
                raise DamagedHistory(f"weeks[{name[:20]}] {error}") from None

    @property
    def size(self) -> int:
        """Bytes that the pages take in a status."""
        return sum(map(len, self.weeks.values())) + _PAGE_OVERHEAD * len(self.weeks)

    def recorded_range(self) -> tuple[int, int] | None:
        """The weeks from the first page to the last."""
        return (_week_named(min(self.weeks)), _week_named(max(self.weeks)) + WEEK) if self.weeks else None

    def page(self, week: int) -> str | None:
        return self.weeks.get(_name(week))

    def at(self, instant: int) -> Outcome:
        return Outcome(self.codes([instant])[0])

    def codes(self, times: Sequence[int]) -> bytearray:
        """The Outcome of each of some ascending instants."""
        codes = bytearray()
        for week, run in _by_week(times):
            page = self.page(week)
            codes += bytes(len(run)) if page is None else slots_at(page, week, run)
        for start, end in self.lost:
            relabel(codes, times, start, end, Outcome.UNKNOWN)
        return codes

    def lacking(self, times: Sequence[int]) -> list[int]:
        """Those of some ascending instants that have no outcome."""
        return list(compress(times, self.codes(times).translate(_IS_NONE)))

    def earliest(self) -> int | None:
        """The first time that has, or has had, an outcome."""
        firsts = list(self.forgotten[:1]) if self.forgotten else []
        if self.weeks:
            name = min(self.weeks)
            firsts.append(_week_named(name) + (_SLOTS - len(_slots(self.weeks[name]).lstrip(b"\0"))) * 60)
        return min(firsts, default=None)

    def backwards(self, start: int, end: int, wanted: Outcome | None = None) -> Iterator[int]:
        """The times in [start, end) that have this outcome, or any, newest first."""
        for name in sorted(self.weeks, reverse=True):
            week = _week_named(name)
            if week + WEEK <= start:
                return
            low, high = max(-((week - start) // 60), 0), min(-((week - end) // 60), _SLOTS)
            while low < high:
                slots = _slots(self.weeks[name])
                high = len(slots[:high].rstrip(b"\0")) - 1 if wanted is None else slots.rfind(wanted, low, high)
                if high >= low:
                    yield week + high * 60

    def staleness(self, times: Sequence[int]) -> bytes:
        """The Staleness of each of some ascending instants."""
        pages = self._stale_pages
        if not pages:
            return bytes(len(times))
        return b"".join(
            _among(_levels(pages[week]), week, run) if week in pages else bytes(len(run))
            for week, run in _by_week(times)
        )

    def stale_times(self, *levels: Staleness) -> list[int]:
        """Ascending: those of these levels, or of any."""
        wanted = bytes(level in levels if levels else level > 0 for level in range(256)) if self._stale_pages else b""
        return [
            week + 60 * found.start()
            for week, page in sorted(self._stale_pages.items())
            for found in re.finditer(b"\1", _levels(page).translate(wanted))
        ]

    @property
    def has_stale(self) -> bool:
        return bool(self._stale_pages)

    @cached_property
    def _stale_pages(self) -> dict[int, str]:
        return {_week_named(name): page for name, page in self.weeks.items() if _check_page(page)}

    def recording(self, outcomes: Mapping[int, Outcome]) -> Self:
        return self._writing(outcomes, shift=0)

    def marking(self, levels: Mapping[int, Staleness]) -> Self:
        return self._writing(levels, shift=4)

    def _writing(self, values: Mapping[int, int], shift: int) -> Self:
        weeks, other_half = dict(self.weeks), 0xF0 >> shift
        for week, run in _by_week(sorted(values)):
            slots = bytearray(_bytes(self.page(week)))
            for instant in run:
                index = (instant - week) // 60
                slots[index] = slots[index] & other_half | values[instant] << shift
            weeks[_name(week)] = pack(bytes(slots))
        return replace(self, weeks=weeks)

    def forgetting(self, *ranges: tuple[int, int]) -> Self:
        """Count whatever has no outcome in these ranges as Unknown. Only the widest gaps between them are kept."""
        (low, high), *rest = sorted([*self.lost, *ranges])
        gaps = []
        for start, end in rest:
            if start > high:
                gaps.append((high, start))
            high = max(high, end)
        widest = sorted(gaps, key=lambda gap: gap[0] - gap[1])[:_MOST_GAPS]
        return replace(self, forgotten=(low, high), never_recorded=tuple(sorted(widest)))

    def within(
        self, budget: int, unsettled_from: int, promised_from: int, spared: Sequence[int] = (), reserve: int = 0
    ) -> Self:
        """Forget the oldest weeks until the pages fit. As many of the `spared` weeks as fit in `reserve` go last.

        From `unsettled_from` on there are instances still to run, so there a week keeps which of its instances have
        ended and forgets only how. If even that is too much, weeks go whole, with their unstarted instances. Neither
        touches the weeks from `promised_from` on, nor the newest half of the budget, while any other week is left.
        """
        if (excess := self.size - budget) <= 0:
            return self
        weeks = dict(self.weeks)
        newest = sorted(weeks, reverse=True)
        sizes = list(accumulate(len(weeks[name]) + _PAGE_OVERHEAD for name in newest))
        dropped, last = [], set(newest[: bisect_right(sizes, budget // 2)])
        last.update(name for name in weeks if _week_named(name) + WEEK > promised_from)
        for name in map(_name, spared):
            if name in weeks and name not in last and (size := len(weeks[name]) + _PAGE_OVERHEAD) <= reserve:
                last.add(name)
                reserve -= size
        for keep_unsettled in (True, False):
            for name in sorted(weeks.keys() - last) + ([] if keep_unsettled else sorted(last)):
                if excess <= 0:
                    break
                before = len(weeks[name])
                if keep_unsettled and _week_named(name) + WEEK > unsettled_from:
                    weeks[name] = pack(_slots(weeks[name]).translate(_BLURRED))
                    excess -= before - len(weeks[name])
                else:
                    del weeks[name]
                    dropped.append(_week_named(name))
                    excess -= before + _PAGE_OVERHEAD
        kept = replace(self, weeks=weeks)
        return kept.forgetting(*((week, week + WEEK) for week in dropped)) if dropped else kept

    def differences(self, other: Self) -> Iterator[tuple[int, int]]:
        """Ranges of time that cover every slot in which two histories differ."""
        for name in {name for name, _ in self.weeks.items() ^ other.weeks.items()}:
            ours, theirs = (int.from_bytes(_bytes(side.weeks.get(name)), "little") for side in (self, other))
            if changed := ours ^ theirs:
                first, last = ((changed & -changed).bit_length() - 1) // 8, (changed.bit_length() - 1) // 8
                yield _week_named(name) + first * 60, _week_named(name) + (last + 1) * 60


def slots_at(page: str, week: int, times: Sequence[int]) -> bytes:
    return _among(_slots(page), week, times)


def _among(slots: bytes, week: int, times: Sequence[int]) -> bytes:
    first, last = (times[0] - week) // 60, (times[-1] - week) // 60
    if last - first + 1 == len(times):
        return slots[first : last + 1]
    return bytes([slots[(instant - week) // 60] for instant in times])


def _by_week(times: Sequence[int]) -> Iterator[tuple[int, Sequence[int]]]:
    low = 0
    while low < len(times):
        week = week_of(times[low])
        high = bisect_left(times, week + WEEK, low)
        yield week, times[low:high]
        low = high
