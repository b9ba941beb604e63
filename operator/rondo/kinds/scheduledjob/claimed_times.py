"""The planned times that have begun or that a Backfill owes. A Backfill's may be 100,000, so they are never copied."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Self


@dataclass(frozen=True)
class ClaimedTimes:
    begun: frozenset[int] = frozenset()
    owed: tuple[Sequence[int], ...] = ()
    """By each Backfill, in ascending order."""

    def __bool__(self) -> bool:
        return bool(self.begun) or any(self.owed)

    def __contains__(self, planned: int) -> bool:
        return planned in self.begun or any(
            bisect_left(each, planned) < bisect_right(each, planned) for each in self.owed
        )

    def __iter__(self) -> Iterator[int]:
        return iter(self.begun.union(*self.owed))

    @property
    def first(self) -> int | None:
        return min(chain(self.begun, *(each[:1] for each in self.owed)), default=None)

    def among(self, times: Sequence[int]) -> set[int]:
        """Those of some ascending times that are claimed."""
        if not times:
            return set()
        near = (each[bisect_left(each, times[0]) : bisect_right(each, times[-1])] for each in self.owed)
        return set(chain(self.begun, *near)).intersection(times)

    def differences(self, other: Self) -> Iterator[tuple[int, int]]:
        """Ranges that cover every time that only one of the two has."""
        if moved := self.begun ^ other.begun:
            yield min(moved), max(moved) + 1
        for ours, theirs in zip_longest(self.owed, other.owed, fillvalue=()):
            if ours != theirs:
                yield _unlike(ours, theirs)


def _unlike(ours: Sequence[int], theirs: Sequence[int]) -> tuple[int, int]:
    """The range between what the two begin with alike, and what they end with alike."""
    shorter = min(len(ours), len(theirs))
    head = bisect_left(range(1, shorter + 1), True, key=lambda count: ours[:count] != theirs[:count])
    tail = bisect_left(range(1, shorter - head + 1), True, key=lambda count: ours[-count:] != theirs[-count:])
    middles = [each[head : len(each) - tail] for each in (ours, theirs)]
    ends = [end for each in middles if each for end in (each[0], each[-1])]
    return min(ends, default=0), max(ends, default=-1) + 1
