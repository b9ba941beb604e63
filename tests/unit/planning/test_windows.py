"""Consecutive windows share out the upstream's instances, whatever the clocks do."""

from importlib.resources import files
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rondo.api.limits import MAX_SHIFT_MINUTES
from rondo.planning.zones import DAY, HOUR, clock_for
from tests.unit.planning.support import at, changes, quick, schedules, show, timeline
from tests.unit.planning.test_rules import picked, window

SANTIAGO = "America/Santiago"
REACH = {"Hour": 5 * HOUR, "Day": 3 * DAY, "Week": 15 * DAY, "Month": 63 * DAY}


def windows(zone, moment, upstream, unit, shift, offset=-1):
    """The picks of each unit around a moment."""
    clock, own = clock_for(zone), timeline("@hourly", zone)
    start, end = moment - REACH[unit], moment + REACH[unit]
    if unit == "Hour":
        times = sorted({clock.hour_start(t) for t in range(start, end, 60)})
    else:
        days = range(clock.day_of(start), clock.day_of(end), 7 if unit == "Week" else 1)
        times = [clock.day_bounds(day)[0] for day in days]
    if unit == "Month":
        times = list(dict(zip(show(times, zone, "%Y-%m"), times, strict=True)).values())
    return [picked(own, t, upstream, window(unit, offset=offset, shiftMinutes=shift)) for t in times]


def assert_partition(picks, upstream):
    taken = [time for each in picks for time in each]
    assert taken == (upstream.times(taken[0], taken[-1] + 1) if taken else [])


@pytest.mark.parametrize(
    ("schedule", "zone", "shift", "last"),
    [
        ("0 0 * * *", SANTIAGO, 1, "09-06 01:00"),
        ("0 0 * * *", SANTIAGO, 60, "09-06 01:00"),
        ("0 0 * * *", SANTIAGO, 0, "09-05 00:00"),
        ("30 0 * * *", SANTIAGO, 1, "09-05 00:30"),
        ("30 0 * * *", SANTIAGO, 31, "09-06 01:00"),
        ("0 1 * * *", SANTIAGO, 1, "09-05 01:00"),
        ("0 * * * *", SANTIAGO, 1, "09-06 01:00"),
        ("0 * * * *", SANTIAGO, 60, "09-05 23:00"),
        ("0 * * * *", "UTC", 1, "09-06 01:00"),
    ],
)
def test_the_run_at_the_end_of_a_gap_is_on_the_side_of_the_time_that_it_stands_for(schedule, zone, shift, last):
    report, yesterday = timeline("0 6 * * *", SANTIAGO), window("Day", offset=-1, shiftMinutes=shift)
    picks = picked(report, at("2026-09-06 06:00", SANTIAGO), timeline(schedule, zone), yesterday)
    assert show(picks[-1:], SANTIAGO) == [last]


@quick
@given(
    changes.filter(lambda change: change[0] != "Pacific/Apia"),  # no instance owns the window of a date that never was
    schedules,
    st.booleans(),
    st.sampled_from(list(REACH)),
    st.sampled_from([0, 1, 60, 121, 180]) | st.integers(-MAX_SHIFT_MINUTES, MAX_SHIFT_MINUTES),
    st.integers(-1, 0),
)
def test_windows_partition_any_schedule(change, schedule, same_zone, unit, shift, offset):
    zone, moment = change
    upstream = timeline(schedule, zone if same_zone else "UTC")
    assert_partition(windows(zone, moment, upstream, unit, shift, offset), upstream)


@pytest.mark.long
def test_in_every_zone_windows_partition_and_each_day_has_its_one_daily_run():
    random, checked = Random(1), set()
    for zone in files("tzdata").joinpath("zones").read_text().split():
        moment = at("2026-01-01")
        while moment < at("2027-01-01"):
            _, moment, offset, _ = clock_for(zone).stretch_at(moment)
            after = clock_for(zone).stretch_at(moment).offset
            if after == offset or (moment, offset, after) in checked:
                continue
            checked.add((moment, offset, after))
            edge = (moment + min(offset, after)) % DAY // 60
            for written in (edge, edge + 30, edge + 60):
                upstream = timeline(f"{written % 60} {written // 60 % 24} * * *", zone)
                for shift in (0, 1, edge, edge + 1, edge + 31, edge + 60, random.randint(-1440, 1440)):
                    for unit in REACH:
                        picks = windows(zone, moment, upstream, unit, shift)
                        assert_partition(picks, upstream)
                        assert unit != "Day" or {len(each) for each in picks} == {1}, (zone, written, shift)
    assert len(checked) > 40
