"""A is the downstream job and B the upstream one. Unless a case says otherwise it is Tuesday, 3 March 2026, in UTC."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rondo.api.dependency import Dependency
from rondo.api.scheduledjob_status import Period
from rondo.planning.errors import ScheduleError
from rondo.planning.rules import check_dependency, check_pair, describe_pick, pick
from rondo.planning.zones import DAY
from tests.unit.planning.support import at, changes, edited, quick, schedules, show, timeline

THRICE = "0 2,5,15 * * *"
NEW_YORK = "America/New_York"


def on(**fields):
    return Dependency.model_validate({"name": "b", **fields})


def window(unit, require="All", **fields):
    return on(rule="Window", window={"unit": unit, **fields}, require=require)


NATURAL, NEAREST, TRADITIONAL = on(), on(rule="Nearest"), on(rule="Traditional")


def picked(a, t, b, dependency=NATURAL):
    return b.times(*pick(a, t, b, dependency))


def check(a, b, expected, dependency=NATURAL, day="2026-03-03", zone="UTC"):
    """`expected` maps A's times to B's; those of another day than A's carry their date."""
    a, b = (timeline(each, zone) if isinstance(each, str) else each for each in (a, b))
    actual = {}
    for time in expected:
        t = at(f"{day} {time}", zone)
        assert a.contains(t)
        actual[time] = ", ".join(text.removeprefix(f"{day[5:]} ") for text in show(picked(a, t, b, dependency), zone))
    assert actual == expected


@pytest.mark.parametrize(
    ("coarse", "day"), [("0 12 * * *", "2026-03-03"), ("0 12 * * MON", "2026-03-02"), ("0 12 3 * *", "2026-03-03")]
)
def test_natural_takes_the_whole_day_when_either_is_daily_or_slower(coarse, day):
    check(THRICE, coarse, dict.fromkeys(["02:00", "05:00", "15:00"], "12:00"), day=day)
    check(coarse, THRICE, {"12:00": "02:00, 05:00, 15:00"}, day=day)


@pytest.mark.parametrize(("coarse", "day"), [("0 12 * * MON", "2026-03-03"), ("0 12 3 * *", "2026-03-04")])
def test_natural_takes_nothing_on_a_day_without_the_upstream(coarse, day):
    check(THRICE, coarse, dict.fromkeys(["02:00", "05:00", "15:00"], ""), day=day)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        pytest.param(
            "0 3,6,8 * * *", "0 */8 * * *", {"03:00": "00:00", "06:00": "08:00", "08:00": "16:00"}, id="by position"
        ),
        pytest.param(
            THRICE,
            "0 */2 * * *",
            {"02:00": "00:00, 02:00", "05:00": "04:00", "15:00": "06:00, 08:00, 10:00, 12:00, 14:00"},
            id="more upstream times than its own",
        ),
        pytest.param(
            "0 2,5,15,20 * * *",
            "0 3,12 * * *",
            {"02:00": "03:00", "05:00": "03:00", "15:00": "12:00", "20:00": "12:00"},
            id="fewer upstream times than its own",
        ),
        pytest.param(THRICE, "0 3,12 * * MON", {"05:00": ""}, id="discrete hours never leave the day"),
        pytest.param("*/15 * * * *", "*/10 * * * *", {"02:15": "02:10", "02:30": "02:20, 02:30"}, id="minutes"),
        pytest.param("5 * * * *", "12 * * * *", {"04:05": "04:12"}, id="later in the same hour"),
        pytest.param("5 */3 * * *", "12 * * * *", {"06:05": "04:12, 05:12, 06:12"}, id="longer step"),
        pytest.param("5 * * * *", "12 */3 * * *", {"03:05": "03:12", "05:05": "03:12"}, id="shorter step"),
        pytest.param(
            "*/10 * * * *",
            "16 * * * *",
            {"00:10": "03-02 23:16", "00:20": "00:16", "00:30": "00:16"},
            id="minutes on hours",
        ),
    ],
)
def test_natural_between_sub_daily_jobs(a, b, expected):
    check(a, b, expected)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("0 8 * * *", "15 * * * *", {"08:00": "07:15"}),
        ("10 22 * * *", "*/30 * * * *", {"22:10": "22:00"}),
        ("30 0 * * *", "40 * * * *", {"00:30": ""}),
        ("15 * * * *", "*/15 1-23 * * *", {"00:15": "03-02 23:45", "01:15": "01:15"}),
        ("0 8 * * *", "0 9 20 * *", {"08:00": "02-20 09:00"}),
    ],
)
def test_nearest(a, b, expected):
    check(a, b, expected, NEAREST)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("0 9 * * *", "0 10 * * *", {"09:00": "08-01 10:00"}),
        ("0 2 * * *", "0 */10 * * *", {"02:00": "08-01 00:00, 08-01 10:00, 08-01 20:00"}),
        ("0 2 * * *", "0,30 5 * * *", {"02:00": "08-01 05:00, 08-01 05:30"}),
        ("40 * * * *", "*/30 * * * *", {"00:40": "08-01 23:00, 08-01 23:30"}),
        ("0 * * * *", "0 */2 * * *", {"02:00": "02:00", "03:00": ""}),
        ("*/20 * * * *", "*/10 * * * *", {"02:20": "02:10, 02:20"}),
        ("0 6 2 * *", "0 1 * * *", {"06:00": ", ".join(f"07-{day:02} 01:00" for day in range(1, 32))}),
    ],
)
def test_traditional(a, b, expected):
    check(a, b, expected, TRADITIONAL, day="2026-08-02")


def test_traditional_refuses_every_other_pair_and_points_to_window():
    defined = set()
    for a in Period:
        for b in Period:
            try:
                check_pair(a, b, TRADITIONAL)
                defined.add(f"{a}/{b}")
            except ScheduleError as error:
                assert "Window" in str(error)
    assert defined == {"Minute/Minute", "Hour/Hour", "Day/Day", "Hour/Minute", "Day/Minute", "Day/Hour", "Month/Day"}
    with pytest.raises(ScheduleError, match=r"runs hourly .*period Hour.* runs daily .*period Day"):
        pick(timeline("@hourly"), 0, timeline("@daily"), TRADITIONAL)


@pytest.mark.parametrize(
    ("b", "dependency", "expected"),
    [
        ("0 * * * *", window("Day", offset=-1, require="Last"), "03-02 23:00"),
        ("0 */8 * * *", window("Day", offset=-1, shiftMinutes=1), "03-02 08:00, 03-02 16:00, 00:00"),
        ("0 */8 * * *", window("Day", timeZone="Asia/Tokyo"), "03-02 16:00, 00:00, 08:00"),
        ("0 1 * * *", window("Day", offset=-1, count=3), "02-28 01:00, 03-01 01:00, 03-02 01:00"),
        ("30 * * * *", window("Hour", count=2), "01:30, 02:30"),
        ("30 * * * *", window("Hour", offset=-3, shiftMinutes=-60), "03-02 22:30"),
        ("0 1 * * SUN,MON", window("Week"), "03-02 01:00, 03-08 01:00"),
        ("0 1 L * *", window("Month", offset=-2, count=2), "12-31 01:00, 01-31 01:00"),
    ],
)
def test_window(b, dependency, expected):
    check("0 2 * * *", b, {"02:00": expected}, dependency)


def test_a_monday_report_on_last_weeks_working_days():
    expected = ", ".join(f"02-{day} 01:00" for day in range(23, 28))
    check("0 6 * * MON", "0 1 * * 1-5", {"06:00": expected}, window("Week", offset=-1), day="2026-03-02")


@pytest.mark.parametrize(("day", "hours"), [("2026-03-07", 24), ("2026-03-08", 23), ("2026-11-01", 25)])
def test_a_day_has_as_many_hourly_instances_as_hours(day, hours):
    daily, hourly, noon = timeline("0 12 * * *", NEW_YORK), timeline("@hourly", NEW_YORK), at(f"{day} 12:00", NEW_YORK)
    assert len(picked(daily, noon, hourly)) == hours
    assert picked(daily, daily.after(noon), hourly, TRADITIONAL) == picked(daily, noon, hourly)


def test_an_upstream_time_in_the_gap_is_picked_where_it_runs():
    check("0 12 * * *", "30 2 * * *", {"12:00": "03:00"}, day="2026-03-08", zone=NEW_YORK)


def test_each_pass_of_a_repeated_hour_waits_for_its_own():
    a, b = timeline("5 * * * *", NEW_YORK), timeline("12 * * * *", NEW_YORK)
    for offset in ("-04:00", "-05:00"):
        assert picked(a, at(f"2026-11-01 01:05{offset}"), b) == [at(f"2026-11-01 01:12{offset}")]


def test_a_shifted_window_keeps_its_wall_time_when_clocks_change():
    business_day = window("Day", offset=-1, shiftMinutes=361)
    check("0 7 * * *", "0 6 * * *", {"07:00": "06:00"}, business_day, day="2026-11-01", zone=NEW_YORK)


def test_the_day_is_the_downstream_jobs():
    check("0 8 * * *", timeline("0 20 * * *"), {"08:00": "04:00"}, zone="Asia/Shanghai")


def test_positions_do_not_pair_on_the_day_of_an_edit():
    a, b, noon = timeline("0 3,6,8 * * *"), timeline("0 */8 * * *"), at("2026-03-03 12:00")
    for pair in [(a, edited(b, noon, "0 0,8,17 * * *")), (edited(a, noon, "0 3,6,8 * * 0-6"), b)]:
        check(*pair, {"08:00": "08:00"})
        check(*pair, {"08:00": "16:00"}, day="2026-03-02")


def test_dependents_see_the_past_as_it_was_planned():
    b = edited(timeline("0 1 * * *"), at("2026-03-02 12:00"), "0 */8 * * *")
    check("0 2 * * *", b, {"02:00": "03-01 01:00, 03-02 01:00, 03-02 16:00"}, window("Day", offset=-1, count=2))


@pytest.mark.parametrize(
    ("dependency", "field", "words"),
    [
        (on(rule="Window"), "window", "needs a window"),
        (on(window={"unit": "Day"}), "window", "needs rule: Window"),
        (window("Day", timeZone="Mars/Base"), "window.timeZone", "not an IANA time zone"),
        (window("Month", offset=-1, count=37), "window", "limit is 1100"),
        (window("Day", offset=-600, count=600), "window", "limit is 1100"),
    ],
)
def test_a_bad_window_is_refused(dependency, field, words):
    with pytest.raises(ScheduleError, match=words) as caught:
        check_dependency(dependency, 2)
    assert caught.value.field == f"spec.dependsOn[2].{field}"


def test_a_window_of_three_years_is_allowed():
    three_years = window("Month", offset=-1, count=36)
    check_dependency(three_years, 0)
    assert len(picked(timeline("@monthly"), at("2026-03-01"), timeline("@monthly"), three_years)) == 36


@pytest.mark.parametrize(
    ("dependency", "words"),
    [
        (NATURAL, "Natural: all of the same day"),
        (NEAREST, "Nearest: the same day's latest instance at or before this time"),
        (on(rule="Traditional", require="Any"), "Traditional: all of the day before; one success is enough"),
        (window("Day", offset=-1, count=7), "Window: all of the 7 days before this one"),
        (window("Week", offset=-1, shiftMinutes=1), "Window: all of the week before, moved 1 min later"),
    ],
)
def test_a_pick_is_put_in_words(dependency, words):
    assert describe_pick(timeline("@daily"), 0, timeline("@hourly"), dependency) == words


@quick
@given(schedules, schedules, changes, st.sampled_from([NATURAL, NEAREST, window("Hour", offset=-2, count=30)]))
def test_a_span_is_tight_and_last_is_its_end(a, b, change, dependency):
    zone, moment = change
    a, b = timeline(a, zone), timeline(b, zone)
    for t in a.times(moment - 3600, moment + 40 * DAY, limit=3):
        span, times = pick(a, t, b, dependency), picked(a, t, b, dependency)
        assert span == ((times[0], times[-1] + 1) if times else (span.start, span.start))
        assert picked(a, t, b, on(**dependency.to_json() | {"require": "Last"})) == times[-1:]


@quick
@given(changes, st.sampled_from([("0 12 * * *", "Day"), ("*/60 12 * * SUN", "Week")]), st.integers(-200, 200))
def test_consecutive_windows_take_every_upstream_time_once(change, own, shift):
    zone, moment = change
    a, b = timeline(own[0], zone), timeline("*/20 * * * *", zone)
    assume(zone != "Pacific/Apia")  # no instance owns the window of a date that never was
    times = a.times(moment - 15 * DAY, moment + 15 * DAY)
    picks = [time for t in times for time in picked(a, t, b, window(own[1], shiftMinutes=shift))]
    assert picks == b.times(picks[0], picks[-1] + 1)


@quick
@given(changes, st.integers(-30, 0), st.integers(-12, 12))
def test_an_hour_window_counts_back_hour_by_hour(change, offset, quarters):
    zone, moment = change
    line, t = timeline("* * * * *", zone), moment + quarters * 900
    expected = pick(line, t, line, window("Hour"))
    for _ in range(-offset):
        earlier = pick(line, expected.start - 60, line, window("Hour"))
        assert earlier.end + 59 == expected.start
        expected = earlier
    assert pick(line, t, line, window("Hour", offset=offset)) == expected
