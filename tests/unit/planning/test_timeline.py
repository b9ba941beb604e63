import pytest
from hypothesis import given
from hypothesis import strategies as st

from rondo.api.scheduledjob_status import ScheduleEpoch
from rondo.planning.errors import ScheduleError
from rondo.planning.timeline import Timeline, edit_warning, timeline_for
from rondo.planning.zones import DAY
from tests.unit.planning.support import at, changes, edited, quick, schedules, show, timeline

FRIDAY = at("2026-03-06 10:00")


def test_an_edit_fires_nothing_and_leaves_the_past():
    line = edited(timeline("0 9 * * *"), FRIDAY, "0 9 * * WED,SUN")
    assert show(line.times(FRIDAY - 2 * DAY, FRIDAY + 6 * DAY)) == [
        "03-05 09:00",
        "03-06 09:00",
        "03-08 09:00",
        "03-11 09:00",
    ]
    assert line.before(at("2026-03-08 09:00")) == at("2026-03-06 09:00")


def test_the_moment_of_an_edit_belongs_to_the_old_schedule():
    assert edited(timeline("0 10 * * *"), FRIDAY, "0 11 * * *").contains(FRIDAY)
    line = edited(timeline("0 11 * * *"), FRIDAY, "0 10 * * *")
    assert not line.contains(FRIDAY)
    assert [line.schedule_at(t).expression for t in (FRIDAY, FRIDAY + 1)] == ["0 11 * * *", "0 10 * * *"]


def test_an_edit_from_a_clock_that_ran_behind_does_not_rewrite_the_past():
    line = edited(edited(timeline("@hourly"), FRIDAY, "@daily"), FRIDAY - 7200, "30 * * * *")
    assert show(line.times(FRIDAY - 3600, FRIDAY + 3600)) == ["03-06 09:00", "03-06 10:00", "03-06 10:30"]


@pytest.mark.parametrize("epochs", [(), timeline("@daily").epochs * 2])
def test_a_damaged_record_is_an_error(epochs):
    with pytest.raises(ScheduleError, match="record of schedules"):
        timeline_for(epochs)


@pytest.mark.parametrize(
    ("old", "new", "zone", "words"),
    [
        ("0 2 * * *", "0 14 * * *", "UTC", "2026-03-06 two runs"),
        ("0 14 * * *", "0 2 * * *", "UTC", "2026-03-06 no run"),
        ("0 9 * * *", "0 9 * * *", "America/New_York", "2026-03-06 two runs"),
        ("0 12 * * *", "0 12 * * *", "Asia/Tokyo", "2026-03-06 no run"),
        ("0 2 * * *", "0 3 * * *", "UTC", None),
        ("0 14 * * *", "0 15 * * *", "UTC", None),
        ("0 14 * * *", "0 14 * * WED,SUN", "UTC", None),
        ("0 * * * *", "30 * * * *", "UTC", "the hour from 2026-03-06T10:00:00Z two runs"),
        ("30 * * * *", "0 * * * *", "UTC", "the hour from 2026-03-06T10:00:00Z no run"),
        ("15 * * * *", "30 * * * *", "UTC", None),
        ("*/5 * * * *", "*/10 * * * *", "UTC", None),
        ("0 9 5 * *", "0 9 8 * *", "UTC", "the month 2026-03 two runs"),
        ("0 9 8 * *", "0 9 5 * *", "UTC", "the month 2026-03 no run"),
        ("0 9 25 * *", "0 9 28 * *", "UTC", None),
        ("0 9 * * TUE", "0 9 * * SAT", "UTC", "the week of 2026-03-02 two runs"),
        ("0 9 * * SAT", "0 9 * * TUE", "UTC", "the week of 2026-03-02 no run"),
        ("0 9 * * TUE", "0 9 * * WED", "UTC", None),
    ],
)
def test_an_edit_warns_of_a_period_with_two_runs_or_none(old, new, zone, words):
    warning = edit_warning(timeline(old), edited(timeline(old), FRIDAY, new, zone), FRIDAY)
    assert warning is None if words is None else words in warning


@quick
@given(schedules, schedules, changes, st.integers(-DAY, DAY), st.integers(-DAY, DAY))
def test_an_edited_timeline_is_the_old_one_and_then_the_new(old, new, change, edit, probe):
    zone, moment = change
    start, end, edit, probe = moment - 2 * DAY, moment + 2 * DAY, moment + edit, moment + probe
    line = edited(timeline(old), edit, new, zone)
    expected = timeline(old).times(start, edit + 1) + timeline(new, zone).times(edit + 1, end)
    assert line.times(start, end) == expected
    assert line.times(start, end, limit=50) == expected[:50]
    assert line.count(start, end) == len(expected)
    assert line.first(probe, end) == min((time for time in expected if time >= probe), default=None)
    assert line.last(start, probe) == max((time for time in expected if time < probe), default=None)


@pytest.mark.parametrize("schedules", [0, 2], ids=["no schedule", "an edit without its time"])
def test_an_incomplete_record_of_schedules_is_refused(schedules):
    with pytest.raises(ScheduleError) as raised:
        Timeline((ScheduleEpoch(schedule="0 1 * * *", time_zone="UTC", period="Day"),) * schedules)
    assert (raised.value.reason, raised.value.field) == ("InvalidHistory", "status.history.schedules")
