"""Keeps a list of ranges of time short enough for a status."""

from collections.abc import Iterable

_MOST_RANGES = 12


def joined(ranges: Iterable[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Joins those that overlap, and then the closest, which may take in more instances but never loses one.

    Each is its start, its end and any further numbers, of which a joined range gets the greater.
    """
    kept = sorted(ranges)
    while len(kept) > 1:
        gap, index = min((kept[index + 1][0] - kept[index][1], index) for index in range(len(kept) - 1))
        if gap > 0 and len(kept) <= _MOST_RANGES:
            break
        (start, *one), (_, *other) = kept[index : index + 2]
        kept[index : index + 2] = [(start, *map(max, one, other))]
    return kept
