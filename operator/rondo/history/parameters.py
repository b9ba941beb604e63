"""The parameter values that instances were last given, for as long as there is room, and where they have been dropped.

The record of runs is too short for this: a Backfill of a month can fail more often than it has entries.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import orjson

from rondo.api.limits import MAX_INSTANCES, MAX_OVERRIDE_BYTES
from rondo.api.scheduledjob_status import GivenValues, StoredParameters, TimeRange
from rondo.history.packing import DamagedHistory, pack_times, unpack_times
from rondo.history.ranges import joined

Values = Mapping[str, str]

_ENTRY_BYTES = 100
_BUDGET = MAX_OVERRIDE_BYTES + 500


def values_at(stored: StoredParameters | None, times: Sequence[int]) -> dict[int, Values | None]:
    """For those of some ascending times that had overrides. None stands for values that are no longer known."""
    if stored is None:
        return {}
    found: dict[int, Values | None] = {}
    for span in stored.forgotten:
        found |= dict.fromkeys(_between(times, span.start, span.end - 1))
    for entry in stored.given:
        if near := _between(times, entry.first, entry.last):
            try:
                own = _between(unpack_times(entry.times), near[0], near[-1])
                found |= dict.fromkeys(set(near).intersection(own), entry.values)
            except DamagedHistory:
                found = dict.fromkeys(near) | found
    return {time: values for time, values in found.items() if values != {}}


def with_values(
    stored: StoredParameters, news: Mapping[int, Values], may_be_repaired: Callable[[Sequence[int]], bool]
) -> StoredParameters:
    """If room runs out, the values of instances that need no repair go first, and then the least recently given."""
    known = values_at(stored, sorted(news))
    changed = {time: values for time, values in news.items() if known.get(time, {}) != values}
    if not changed:
        return stored
    groups: dict[frozenset[tuple[str, str]], list[int]] = {}
    for time, values in changed.items():
        # Only in a forgotten range does it need saying that an instance had the defaults.
        if values or any(span.start <= time < span.end for span in stored.forgotten):
            groups.setdefault(frozenset(values.items()), []).append(time)
    kept, dropped, touched = list[GivenValues](), list[GivenValues](), sorted(changed)
    for entry in stored.given:
        added = groups.get(frozenset(entry.values.items()))
        if not (added or _between(touched, entry.first, entry.last)):
            kept.append(entry)
            continue
        try:
            rest = [time for time in unpack_times(entry.times) if time not in changed]
        except DamagedHistory:
            dropped.append(entry)
            continue
        if added:
            added += rest
        elif rest:
            kept.append(_entry(entry.values, rest))
    for pairs, times in groups.items():
        times.sort()
        kept += (
            _entry(dict(sorted(pairs)), times[low : low + MAX_INSTANCES]) for low in range(0, len(times), MAX_INSTANCES)
        )
    dropped += (entry for entry in kept if _size(entry) > _BUDGET)
    kept = [entry for entry in kept if _size(entry) <= _BUDGET]
    if (excess := sum(map(_size, kept)) - _BUDGET) > 0:
        for entry in sorted(kept, key=lambda entry: _is_needed(entry, may_be_repaired)):
            if excess > 0:
                kept.remove(entry)
                dropped.append(entry)
                excess -= _size(entry)
    return forgetting(stored.model_copy(update={"given": tuple(kept)}), [(one.first, one.last) for one in dropped])


def forgetting(stored: StoredParameters, spans: Sequence[tuple[int, int]]) -> StoredParameters:
    """Each span includes both ends."""
    ranges = joined([*((one.start, one.end) for one in stored.forgotten), *((low, high + 1) for low, high in spans)])
    return stored.model_copy(update={"forgotten": tuple(TimeRange(start=low, end=high) for low, high in ranges)})


def _is_needed(entry: GivenValues, may_be_repaired: Callable[[Sequence[int]], bool]) -> bool:
    with suppress(DamagedHistory):
        return may_be_repaired(unpack_times(entry.times))
    return False


def _between(times: Sequence[int], first: int, last: int) -> Sequence[int]:
    return times[bisect_left(times, first) : bisect_right(times, last)]


def _entry(values: Values, times: Sequence[int]) -> GivenValues:
    return GivenValues(values=dict(values), first=times[0], last=times[-1], times=pack_times(times))


def _size(entry: GivenValues) -> int:
    return len(orjson.dumps(entry.values)) + len(entry.times) + _ENTRY_BYTES
