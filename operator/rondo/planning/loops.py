"""Whether jobs that lead back to each other form a cycle, or a loop that only ever reaches earlier instances.

No edge tells that by itself: yesterday in one zone overlaps today in another, and a shift can move a window past the
instance. So the rules are followed over the planned times of sample days, which include each change of the clocks.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from pydantic import ValidationError

from rondo.api.base import Json
from rondo.api.dependency import Dependency, Rule, Unit
from rondo.api.names import Key
from rondo.api.scheduledjob_status import Period
from rondo.planning.cron_parsing import fields_of
from rondo.planning.errors import ScheduleError
from rondo.planning.rules import latest_within_reach
from rondo.planning.timeline import Timeline, epoch_for, timeline_for
from rondo.planning.zoned_schedule import BEGINNING, schedule_for
from rondo.planning.zones import DAY, MINUTE, clock_for, day_number

Edge = tuple[Key, Key]
"""A dependent and its upstream."""

# Any future day would do, since only the present rules of a zone reach that far.
_SAMPLE_DAY = day_number(date(2090, 1, 15)) * DAY
_CALENDAR_REPEATS = 28 * 366 * DAY
_MAX_PICKS = 100_000  # past which the loop counts as a cycle


class _Arrow(NamedTuple):
    dependent: Key
    upstream: Key
    rule: Dependency | None
    """None if it picks the same time. It bears no name, so that alike rules are worked out once."""


class Loop:
    """Jobs that all lead to each other, with the `spec` of each. An edge that `dependsOn` lacks picks the same time."""

    def __init__(self, upstreams: Mapping[Key, Sequence[Key]], specs: Mapping[Key, Json]) -> None:
        self._specs, self._picks = specs, 0
        self._reach = cache(latest_within_reach)
        self.cycle: list[Edge] = [(key, upstream) for key, ups in upstreams.items() for upstream in ups]
        """Edges among which an instance can come to wait for itself or a later one. Empty if none can."""
        self.lags: dict[Edge, int] = {}
        """If there is no cycle: how far back each edge picks, on a sample day."""
        try:
            self._arrows = [arrow for key, ups in upstreams.items() for arrow in _arrows(key, ups, specs[key])]
            self._judge()
        except (ScheduleError, ValidationError):
            pass  # an invalid job's picks are unknown, so nothing shows that they go back

    def _judge(self) -> None:
        # As if each ran every day. That takes few samples, and holds wherever a Calendar moves a run.
        daily = {key: _timeline(spec, every_day=True) for key, spec in self._specs.items()}
        lines = {key: _timeline(spec, every_day="calendar" in spec) for key, spec in self._specs.items()}
        cycle = next(filter(None, (self._follow(daily, *days) for days in self._sample_days())), [])
        if cycle and any(lines[key].epochs != daily[key].epochs for key in lines):
            cycle = self._follow(lines, _SAMPLE_DAY, _SAMPLE_DAY + _CALENDAR_REPEATS)
        for arrow in () if cycle else self._arrows:
            time = lines[arrow.dependent].last(BEGINNING, _SAMPLE_DAY) or _SAMPLE_DAY
            lag = time - self._latest(lines, arrow, time)
            self.lags[arrow[:2]] = min(lag, self.lags.get(arrow[:2], lag))
        self.cycle = cycle

    def _sample_days(self) -> Iterator[tuple[int, int]]:
        windows = [arrow.rule.window for arrow in self._arrows if arrow.rule and arrow.rule.window]
        margin = DAY + max((abs(window.shift_minutes) * MINUTE for window in windows), default=0)
        has_long_units = any(window.unit in (Unit.WEEK, Unit.MONTH) for window in windows)
        yield _SAMPLE_DAY - margin, _SAMPLE_DAY + margin + 62 * DAY * has_long_units
        zones = {spec.get("timeZone") or "UTC" for spec in self._specs.values()}
        for clock in map(clock_for, sorted(zones | {window.time_zone for window in windows if window.time_zone})):
            stretch = clock.stretch_at(_SAMPLE_DAY)
            while stretch.end < _SAMPLE_DAY + 366 * DAY:
                before, stretch = stretch, clock.stretch_at(stretch.end)
                if stretch.offset != before.offset:
                    yield stretch.start - margin, stretch.start + margin + DAY

    def _follow(self, lines: Mapping[Key, Timeline], start: int, end: int) -> list[Edge]:
        """Lowers each job's latest instance to the latest that a dependent can still reach. Only a cycle stops that."""
        latest = {key: line.last(BEGINNING, end) or end for key, line in lines.items()}
        into: dict[Key, list[_Arrow]] = {key: [] for key in latest}
        for arrow in self._arrows:
            into[arrow.upstream].append(arrow)
        cost = max(sum(arrow.rule is not None for arrow in self._arrows), len(self._arrows) // 20)
        while max(latest.values()) >= start:
            before, self._picks = dict(latest), self._picks + cost
            for key, arrows in into.items():
                latest[key] = min(latest[key], max(self._latest(lines, one, latest[one.dependent]) for one in arrows))
            if latest == before:
                reaches = ((one, self._latest(lines, one, latest[one.dependent])) for one in self._arrows)
                return [one[:2] for one, time in reaches if time >= latest[one.upstream]]
            if self._picks > _MAX_PICKS:
                return self.cycle
        return []

    def _latest(self, lines: Mapping[Key, Timeline], arrow: _Arrow, time: int) -> int:
        if arrow.rule is None or time == BEGINNING:
            return time
        return self._reach(lines[arrow.dependent], time, lines[arrow.upstream], arrow.rule)


def _arrows(key: Key, upstreams: Sequence[Key], spec: Json) -> Iterator[_Arrow]:
    unnamed = dict.fromkeys(upstreams, True)
    for entry in spec.get("dependsOn") or ():
        if (upstream := Key(entry.get("namespace") or key.namespace, entry["name"])) in unnamed:
            unnamed[upstream] = False
            rule = Dependency.model_validate(entry | {"name": "any"})
            yield _Arrow(key, upstream, None if rule.rule == Rule.SAME_TIME else rule)
    yield from (_Arrow(key, upstream, None) for upstream, is_unnamed in unnamed.items() if is_unnamed)


def _timeline(spec: Json, every_day: bool) -> Timeline:
    # A job without planned times cannot be waited for, which is reported apart from this.
    schedule, zone = spec.get("schedule") or "@daily", spec.get("timeZone") or "UTC"
    period = spec.get("period") or ("businessDay" in (spec.get("calendar") or ()) and Period.MONTH)
    zoned = schedule_for(schedule, zone, Period(period) if period else None)
    fields = fields_of(schedule)
    return timeline_for(
        (
            epoch_for(
                schedule_for(" ".join([*fields[:2], *(["*"] * 3 if every_day else fields[2:])]), zone, zoned.period)
            ),
        )
    )
