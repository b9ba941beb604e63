from datetime import UTC, date, datetime, timedelta
from itertools import islice

import pytest
from cronsim import CronSim
from hypothesis import given
from hypothesis import strategies as st

from rondo.api.scheduledjob_status import Period
from rondo.planning.errors import ScheduleError
from rondo.planning.zoned_schedule import END, schedule_for
from rondo.planning.zones import _BLOCK, DAY, HOUR, clock_for
from tests.unit.planning.support import at, changes, quick, schedules, show, timeline, zone_of


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("@hourly", "03-02 01:00, 03-02 02:00"),
        ("@daily", "03-03 00:00, 03-04 00:00"),
        ("@midnight", "03-03 00:00, 03-04 00:00"),
        ("@weekly", "03-08 00:00, 03-15 00:00"),
        ("@monthly", "04-01 00:00, 05-01 00:00"),
        ("@yearly", "01-01 00:00, 01-01 00:00"),
        ("  5\t4 ? * ?  ", "03-02 04:05, 03-03 04:05"),
        ("0 0 * apr-May fri", "04-03 00:00, 04-10 00:00"),
        ("50/5 0 * * *", "03-02 00:50, 03-02 00:55, 03-03 00:50"),
        ("*/90 3 * * *", "03-02 03:00, 03-03 03:00"),
        ("01,,+2, 0 * * *", "03-02 00:01, 03-02 00:02, 03-03 00:01"),
        ("0 0 L * *", "03-31 00:00, 04-30 00:00"),
        ("0 0 15,l 2 *", "02-15 00:00, 02-28 00:00"),
        # Both day fields restricted: either will do. A step makes a star a restriction, unless it is 1.
        ("0 0 */2 * 3", "03-03 00:00, 03-04 00:00, 03-05 00:00, 03-07 00:00"),
        ("0 0 */1 * 3", "03-04 00:00, 03-11 00:00"),
        ("0 0 5,* * 3", "03-04 00:00, 03-11 00:00"),
        ("0 0 1-31 * 3", "03-03 00:00, 03-04 00:00"),
        ("0 0 31 2 MON", "02-01 00:00, 02-08 00:00"),
        # The week ends on Saturday, so a step from Monday does not reach Sunday.
        ("0 0 * * 1/2", "03-04 00:00, 03-06 00:00, 03-09 00:00"),
        # Unless it is written as 7, which Kubernetes does not take.
        ("0 0 * * 1-7/2", "03-04 00:00, 03-06 00:00, 03-08 00:00, 03-09 00:00"),
        ("0 0 * * 7", "03-08 00:00, 03-15 00:00"),
        ("0 0 * * 7-7", "03-08 00:00, 03-15 00:00"),
        ("0 0 * * 0,7", "03-08 00:00, 03-15 00:00"),
        ("0 0 * * SAT-7", "03-07 00:00, 03-08 00:00, 03-14 00:00"),
        ("0 0 * * 2-7/3", "03-03 00:00, 03-06 00:00, 03-10 00:00"),
        ("0 0 * * 7-1", "03-08 00:00, 03-09 00:00, 03-15 00:00"),
        ("0 0 * * 7/3", "03-04 00:00, 03-07 00:00, 03-08 00:00"),
    ],
)
def test_spellings_mean_what_they_do_in_a_cronjob(schedule, expected):
    times = timeline(schedule).times(at("2026-03-02 00:00") + 1, END, limit=expected.count(",") + 1)
    assert ", ".join(show(times)) == expected


@pytest.mark.parametrize(
    ("schedule", "reason", "words"),
    [
        (" ", "InvalidSchedule", "found 0 fields"),
        ("0 0 0 * * *", "InvalidSchedule", "found 6 fields"),
        ("60 * * * *", "InvalidSchedule", "'60' is not a valid minute: use 0 to 59"),
        ("0 24 * * *", "InvalidSchedule", "not a valid hour"),
        ("0 0 0 * *", "InvalidSchedule", "not a valid day of the month"),
        ("0 0 * * 8", "InvalidSchedule", "use 0 to 7"),
        ("0 0 * * MONDAY", "InvalidSchedule", "SUN to SAT"),
        ("0 0 LW * *", "InvalidSchedule", "not a valid day of the month"),
        ("0 22-2 * * *", "InvalidSchedule", "like 22-23,0-2"),
        ("*/0 * * * *", "InvalidSchedule", "step of 0"),
        ("1-2-3 * * * *", "InvalidSchedule", "not a valid minute"),
        (", * * * *", "InvalidSchedule", "not a valid minute"),
        ("\u0663 * * * *", "InvalidSchedule", "not a valid minute"),
        ("@every 5m", "InvalidSchedule", "write a cron expression"),
        ("@reboot", "InvalidSchedule", "@daily"),
        ("CRON_TZ=UTC 0 0 * * *", "InvalidSchedule", "set timeZone"),
        ("1," * 300 + " * * * *", "InvalidSchedule", "400 characters"),
        ("0 0 31 2 *", "NeverFires", "never fires"),
        ("0 0 31 4,6,9,11 ?", "NeverFires", "write L"),
    ],
)
def test_a_bad_schedule_is_refused_with_the_cure(schedule, reason, words):
    with pytest.raises(ScheduleError) as caught:
        schedule_for(schedule, "UTC")
    assert (caught.value.reason, caught.value.field) == (reason, "spec.schedule")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("zone", "words"),
    [
        ("Local", "such as UTC"),
        ("", "such as UTC"),
        ("/etc/localtime", "such as UTC"),
        ("../zones", "such as UTC"),
        ("Europe", "such as UTC"),
        ("europe/berlin", "did you mean Europe/Berlin?"),
        ("New York", "did you mean America/New_York?"),
    ],
)
def test_a_bad_zone_is_refused_with_the_cure(zone, words):
    with pytest.raises(ScheduleError) as caught:
        schedule_for("@daily", zone)
    assert (caught.value.reason, caught.value.field) == ("InvalidTimeZone", "spec.timeZone")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("period", "examples"),
    [
        (Period.MINUTE, ["* * * * *", "*/15 1-23 * * *", "0,30 4 1 * *"]),
        (Period.DISCRETE_HOURS, ["0 3,6,8 * * *", "0 1-3,7 * * MON"]),
        (Period.HOUR, ["0 */8 * * *", "5 9-17 * * 1-5", "@hourly"]),
        (Period.MONTH, ["0 0 3 * *", "0 0 L * *", "0 0 */2 * 1", "@yearly"]),
        (Period.WEEK, ["0 0 * * 1-5", "@weekly"]),
        (Period.DAY, ["0 4,4 * * *", "0 0 ? 6 *", "0 0 * * 0-6", "@daily"]),
    ],
)
def test_the_period_is_inferred_unless_given(period, examples):
    assert {schedule_for(schedule, "UTC").period for schedule in examples} == {period}
    assert schedule_for("7 7 * * *", "UTC", period).period == period


@pytest.mark.parametrize(
    ("zone", "day", "schedule", "expected"),
    [
        ("America/New_York", "2026-03-08", "30 2 * * *", ["03:00-0400"]),
        ("America/New_York", "2026-03-08", "0,30 2,3 * * *", ["03:00-0400", "03:30-0400"]),
        ("America/New_York", "2026-03-08", "*/30 2 * * *", []),
        ("America/New_York", "2026-11-01", "30 1 * * *", ["01:30-0400"]),
        ("America/New_York", "2026-11-01", "*/60 1 * * *", ["01:00-0400", "01:00-0500"]),
        ("Australia/Lord_Howe", "2026-10-04", "15 2 * * *", ["02:30+1100"]),
        ("Australia/Lord_Howe", "2026-04-05", "45 1 * * *", ["01:45+1100"]),
        ("America/Santiago", "2025-09-07", "@daily", ["01:00-0300"]),
        ("Pacific/Apia", "2011-12-31", "0 9 * * *", ["00:00+1400", "09:00+1400"]),
    ],
)
def test_daylight_saving(zone, day, schedule, expected):
    clock = clock_for(zone)
    bounds = clock.day_bounds(clock.day_of(at(f"{day} 12:00", zone)))
    assert show(timeline(schedule, zone).times(*bounds), zone, "%H:%M%z") == expected


def test_a_leap_day_schedule_crosses_a_century_without_one():
    leap = timeline("0 0 29 2 *", "Europe/Paris")
    last, following = at("2096-02-29", "Europe/Paris"), at("2104-02-29", "Europe/Paris")
    assert (leap.after(last), leap.before(following)) == (following, last)


def test_counting_from_1970_and_open_ranges():
    every_minute = timeline("* * * * *", "Europe/London")
    assert every_minute.count(0, at("2026-01-01")) == at("2026-01-01") // 60
    assert every_minute.times(0, 2**62, limit=3) == [0, 60, 120]
    assert every_minute.times(0, 2**62, limit=0) == []
    assert every_minute.after(2**62) is None
    assert every_minute.before(-(2**62)) is None


def test_planned_times_fall_on_minutes_even_where_the_offset_did_not():
    assert [time % 60 for time in timeline("@daily", "Africa/Monrovia").times(0, 2 * DAY)] == [0, 0]


def test_a_clock_hour_is_not_cut_where_the_zone_cache_is():
    clock, edge = clock_for("Asia/Kolkata"), 54 * _BLOCK
    assert clock.hour_start(edge + 60) == edge - 1800
    assert clock.hour_end(edge - 60) == edge + 1800
    assert clock.hour_start(edge + 5 * HOUR, 9) == edge - 4 * HOUR - 1800


def by_watching_the_clock(schedule, zone, start, end):
    """The daylight-saving rule, applied minute by minute."""
    minute, hour, *_ = schedule.split()
    origin = datetime(1970, 1, 1, tzinfo=UTC)
    written = set(timeline(schedule).times(start - 2 * DAY, end + 2 * DAY))
    found, reached = [], None
    for instant in range(start - 3 * HOUR, end, 60):
        wall = (datetime.fromtimestamp(instant, zone_of(zone)).replace(tzinfo=UTC) - origin) // timedelta(seconds=1)
        passed = [wall] if reached is None or "*" in minute[0] + hour[0] else range(reached + 60, wall + 1, 60)
        reached = wall if reached is None else max(reached, wall)
        if instant >= start and not written.isdisjoint(passed):
            found.append(instant)
    return found


@quick
@given(schedules, changes, st.integers(-3 * HOUR, 3 * HOUR), st.integers(0, 5 * HOUR))
def test_every_query_agrees_with_watching_the_clock(schedule, change, shift, length):
    zone, moment = change
    line = timeline(schedule, zone)
    expected = by_watching_the_clock(schedule, zone, moment - 8 * HOUR, moment + 8 * HOUR)
    assert line.times(moment - 8 * HOUR, moment + 8 * HOUR) == expected
    assert line.count(moment - 8 * HOUR, moment + 8 * HOUR) == len(expected)
    for start in (moment + shift, moment + shift // 1800 * 1800):
        inside = [time for time in expected if start <= time < start + length]
        assert line.times(start, start + length) == inside
        assert line.times(start, start + length, limit=2) == inside[:2]
        assert line.count(start, start + length) == len(inside)
        assert line.contains(start) == (start in expected)
        assert line.first(start, start + length) == (inside[0] if inside else None)
        assert line.last(start, start + length) == (inside[-1] if inside else None)


def field(low, high):
    values = st.integers(low, high)
    ranges = st.tuples(values, values, st.integers(1, 9)).map(lambda r: f"{min(r[:2])}-{max(r[:2])}/{r[2]}")
    return st.just("*") | st.lists(values.map(str) | ranges, min_size=1, max_size=3).map(",".join)


@quick
@given(
    st.tuples(field(0, 59), field(0, 23), field(1, 29) | st.just("L"), field(1, 12), field(0, 6)).map(" ".join),
    st.dates(date(1970, 1, 1), date(2200, 1, 1)),
)
def test_agrees_with_an_independent_cron_library(schedule, day):
    moment = datetime(day.year, day.month, day.day, 11, 30, tzinfo=UTC)
    line, now = timeline(schedule), int(moment.timestamp())
    expected = [int(time.timestamp()) for time in islice(CronSim(schedule, moment), 12)]
    assert line.times(now + 1, END, limit=12) == expected
    assert line.count(now + 1, expected[-1]) == 11
    assert line.after(now) == expected[0]
    assert line.before(now) == next(CronSim(schedule, moment, reverse=True)).timestamp()


@quick
@given(st.lists(st.text("0123456789*?/-,L+#@ MON\u0663", min_size=1, max_size=3), min_size=1, max_size=5))
def test_any_text_is_refused_or_fires(fields):
    try:
        line = timeline(" ".join(fields + ["*"] * (5 - len(fields))))
    except ScheduleError as error:
        assert error.field == "spec.schedule"
    else:
        assert line.after(0) is not None
