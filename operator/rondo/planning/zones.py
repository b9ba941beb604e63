"""Time zones as stretches of constant offset, so that almost all date arithmetic is one addition.

A *wall* time is what the zone's clocks read, counted in seconds as if that were UTC. A *day* is a wall time divided by
86,400. Rules come from the tzdata package and never from the host, so that the operator and every laptop agree.
"""

from bisect import bisect_left
from datetime import date, datetime, timedelta
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo

from rondo.api.reasons import Reason
from rondo.planning.errors import ScheduleError

MINUTE = 60
HOUR = 3600
DAY = 86400

_FIRST_ORDINAL = date(1970, 1, 1).toordinal()
_ONE_MINUTE = timedelta(minutes=1)
# ZoneInfo does not list its changes, so they are found by probing. No offset has ever lasted less than a probe's step.
_PROBE = 3 * DAY
_BLOCK = 128 * _PROBE


def date_of(day: int) -> date:
    return date.fromordinal(day + _FIRST_ORDINAL)


def day_number(of: date) -> int:
    return of.toordinal() - _FIRST_ORDINAL


class Stretch(NamedTuple):
    """The instants [start, end), all with one offset. Neighbours may share the offset."""

    start: int
    end: int
    offset: int
    reached: int
    """How far the wall clock had come before `start`: beyond `start + offset` if it went back, short of it in a gap."""


class Clock:
    """The wall clock of one zone."""

    def __init__(self, zone: ZoneInfo) -> None:
        self.zone = zone

    def stretch_at(self, instant: int) -> Stretch:
        for stretch in _stretches(self.zone, instant // _BLOCK):
            if instant < stretch.end:
                return stretch
        raise AssertionError("the stretches of a block cover it")

    def instant_of(self, wall: int) -> int:
        """When the clock first reaches `wall`: the first pass of a repeated time, or the end of a gap."""
        start, end, offset, _ = self.stretch_at(wall - DAY)
        while end + offset <= wall:
            start, end, offset, _ = self.stretch_at(end)
        return max(wall - offset, start)

    def day_of(self, instant: int) -> int:
        # Where clocks go back across midnight, the new day has begun all the same.
        return self.wall_reached(instant) // DAY

    def wall_reached(self, instant: int) -> int:
        """The latest time that the clock has shown by then."""
        _, _, offset, reached = self.stretch_at(instant)
        return max(instant + offset, reached - 1)

    def day_bounds(self, day: int) -> tuple[int, int]:
        return self.instant_of(day * DAY), self.instant_of((day + 1) * DAY)

    def hour_start(self, instant: int, hours_back: int = 0) -> int:
        """The start of a clock hour. A change of offset also starts one, so a repeated hour counts twice."""
        while True:
            start, _, offset, _ = self.stretch_at(instant)
            hour = instant - (instant + offset) % HOUR
            if hour < start:
                hour = start if self.stretch_at(start - 1).offset != offset else self.hour_start(start - 1)
            elif hour - hours_back * HOUR >= start:
                return hour - hours_back * HOUR
            else:
                whole_hours = (hour - start) // HOUR
                hour, hours_back = hour - whole_hours * HOUR, hours_back - whole_hours
            if hours_back == 0:
                return hour
            instant, hours_back = hour - 1, hours_back - 1

    def hour_end(self, instant: int) -> int:
        _, end, offset, _ = self.stretch_at(instant)
        hour = instant - (instant + offset) % HOUR + HOUR
        if hour <= end:
            return hour
        return end if self.stretch_at(end).offset != offset else self.hour_end(end)


def clock_for(name: str, field: str = "spec.timeZone") -> Clock:
    if name not in _zone_names():
        message = f"{name[:64]!r} is not an IANA time zone: {_zone_cure(name)}"
        raise ScheduleError(Reason.INVALID_TIME_ZONE, field, message)
    return _load_clock(name)


@cache
def _zone_names() -> frozenset[str]:
    return frozenset(files("tzdata").joinpath("zones").read_text(encoding="ascii").split())


@cache
def _load_clock(name: str) -> Clock:
    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as data:
        return Clock(ZoneInfo.from_file(data, key=name))


@lru_cache(maxsize=256)
def _zone_cure(name: str) -> str:
    names = sorted(_zone_names())
    spellings = {known.rpartition("/")[2].lower(): known for known in names} | {known.lower(): known for known in names}
    close = get_close_matches(name[:64].strip().lower().replace(" ", "_"), spellings, n=1, cutoff=0.85)
    return f"did you mean {spellings[close[0]]}?" if close else "write a name such as UTC or Europe/Berlin"


def _offset_at(zone: ZoneInfo, instant: int) -> int:
    # Whole minutes, even for the mean times of long ago, so that every planned time falls on a minute.
    return (datetime.fromtimestamp(instant, zone).utcoffset() or timedelta()) // _ONE_MINUTE * MINUTE


@lru_cache(maxsize=8192)
def _stretches(zone: ZoneInfo, block: int) -> tuple[Stretch, ...]:
    first, last = block * _BLOCK, (block + 1) * _BLOCK
    # Starting early finds a repeated hour that straddles the block's edge.
    start = first - _PROBE
    offset = _offset_at(zone, start)
    reached = start + offset
    found = []
    for probe in () if zone.utcoffset(None) is not None else range(first, last + 1, _PROBE):
        while _offset_at(zone, probe) != offset:
            change = _next_change(zone, max(start, probe - _PROBE), probe)
            found.append(Stretch(start, change, offset, reached))
            start, offset, reached = change, _offset_at(zone, change), max(reached, change + offset)
    found.append(Stretch(start, last, offset, reached))
    return tuple(
        each if each.start >= first else each._replace(start=first, reached=max(each.reached, first + each.offset))
        for each in found
        if max(each.start, first) < each.end
    )


def _next_change(zone: ZoneInfo, low: int, high: int) -> int:
    """The first whole minute in (low, high] with another offset than `low` has."""
    offset, minutes = _offset_at(zone, low), range(low, high + 1, MINUTE)
    return minutes[bisect_left(minutes, True, key=lambda minute: _offset_at(zone, minute) != offset)]
