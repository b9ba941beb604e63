"""Schedules on working days: in tables, against numpy's business days, and through edits of the Calendar."""

import random
from datetime import date, timedelta

import numpy as np
import pytest

from rondo.api.calendar import CalendarSpec, CalendarUse, Weekday
from rondo.planning.errors import ScheduleError
from rondo.planning.replanning import MOST_BYTES, known_calendar, replan, shortened
from rondo.planning.timeline import timeline_for, written_epoch
from rondo.planning.zoned_schedule import BEGINNING
from tests.unit.planning.support import at, show, timeline

NEXT, PREVIOUS, LAST = {"ifClosed": "Next"}, {"ifClosed": "Previous"}, {"businessDay": -1}
DAY = 86400


def calendar(*holidays, through="2027-12-31", **spec):
    dates = [f"2026-{each}" if len(str(each)) == 5 else each for each in holidays]
    return known_calendar(CalendarSpec(holidays=dates, validThrough=through, **spec))


def begun(schedule, use, known, zone="UTC"):
    return replan((written_epoch(schedule, zone, None, CalendarUse(name="c", **use)),), known, BEGINNING).epochs


def planned(epochs, start, end, zone="UTC"):
    return show(timeline_for(epochs).times(at(start, zone), at(end, zone)), zone)


@pytest.mark.parametrize(
    ("schedule", "use", "known", "start", "end", "expected"),
    [
        ("0 9 * * *", LAST, calendar("03-31"), "2026-03-01", "2026-06-01", ["03-30", "04-30", "05-29"]),
        ("0 9 L * *", NEXT, calendar("12-31", "2027-01-01"), "2026-12-02", "2027-01-09", ["01-04"]),
        ("0 9 1 * *", PREVIOUS, calendar("2027-01-01"), "2026-12-02", "2027-01-09", ["12-31"]),
        ("0 9 * * 6,0", NEXT, calendar(), "2026-03-03", "2026-03-15", ["03-09"]),
        (
            "0 9 * * *",
            {},
            calendar("03-06", extraWorkdays=["2026-03-07"]),
            "2026-03-05",
            "2026-03-10",
            ["03-05", "03-07", "03-09"],
        ),
        ("0 9 * * *", {"businessDay": 21}, calendar(), "2026-01-01", "2026-04-01", ["01-29", "03-30"]),
        ("0 9 * 3,6 *", {"businessDay": 1}, calendar(), "2026-01-01", "2027-01-01", ["03-02", "06-01"]),
    ],
)
def test_the_days_that_are_planned(schedule, use, known, start, end, expected):
    assert planned(begun(schedule, use, known), start, end) == [f"{day} 09:00" for day in expected]


@pytest.mark.parametrize(("day", "expected"), [("03-28", "03-29 03:00"), ("10-24", "10-25 02:30")])
def test_a_run_that_moves_onto_a_change_of_the_clocks_runs_once(day, expected):
    month, number = day.split("-")
    epochs = begun(f"30 2 {number} {month} *", NEXT, calendar(day, workdays=list(Weekday)), "Europe/Berlin")
    assert planned(epochs, "2026-01-01", "2027-01-01", "Europe/Berlin") == [expected]


def random_spec(rng):
    days = [date(2026, 1, 1) + timedelta(number) for number in range(365)]
    closure = rng.randrange(340)
    holidays = {*rng.sample(days, rng.choice([0, 10, 120])), *days[closure : closure + rng.choice([0, 25])]}
    week = rng.sample(list(Weekday), rng.choice([1, 5, 5, 6]))
    return CalendarSpec(workdays=week, holidays=holidays, extraWorkdays=rng.sample(days, 6), validThrough="2028-12-31")


def by_numpy(schedule, use, spec):
    """The instants at which a UTC job runs in 2025 to 2027."""
    days = np.arange("2024-06-01", "2028-06-01", dtype="datetime64[D]")
    worked = np.is_busday(days, " ".join(spec.workdays)) | np.isin(days, np.array(spec.extra_workdays, days.dtype))
    rules = np.busdaycalendar("1111111", [*days[~worked], *spec.holidays])
    written = np.array(timeline(schedule).times(at("2024-09-01"), at("2028-03-01")))
    dates, seconds = (written // DAY).astype("datetime64[D]"), written % DAY
    if nth := use.get("businessDay"):
        month = dates.astype("datetime64[M]")
        origin = (month + (nth < 0)).astype(dates.dtype)
        moved = np.busday_offset(origin, nth - (nth > 0), "forward", busdaycal=rules)
        stays = moved.astype(month.dtype) == month
    else:
        moved = np.busday_offset(dates, 0, "backward" if use == PREVIOUS else "forward", busdaycal=rules)
        stays = (moved == dates) | bool(use)
    times = (moved.astype(int) * DAY + seconds)[stays]
    return sorted({int(time) for time in times if at("2025-01-01") <= time < at("2028-01-01")})


@pytest.mark.parametrize("seed", range(40))
def test_numpy_agrees(seed):
    rng = random.Random(seed)
    use = [{}, NEXT, PREVIOUS, {"businessDay": rng.choice([1, 3, 20, -1, -2, -21])}][seed % 4]
    days = "* * *" if "businessDay" in use else rng.choice(["* * *", "L * *", "1,15 * *", "* * 6", "29 2,3 1"])
    schedule, spec = f"{rng.choice(['0 0', '59 23', '0,30 9,17'])} {days}", random_spec(rng)
    line, expected = timeline_for(begun(schedule, use, known_calendar(spec))), by_numpy(schedule, use, spec)
    assert line.times(at("2025-01-01"), at("2028-01-01")) == expected
    for _ in range(20):
        start, end = sorted(rng.randrange(at("2025-01-01"), at("2028-01-01")) for _ in range(2))
        inside = [time for time in expected if start <= time < end]
        found = line.count(start, end), line.first(start, end), line.last(start, end)
        assert found == (len(inside), min(inside, default=None), max(inside, default=None))


@pytest.mark.parametrize(
    ("schedule", "use", "before", "when", "after", "expected", "kept"),
    [
        # Withdrawn after its run was moved and made, and before.
        ("0 9 25 * *", PREVIOUS, ["03-25"], "03-24 12:00", [], ["03-24 09:00"], 0),
        ("0 9 25 * *", PREVIOUS, ["03-25"], "03-24 08:00", [], ["03-25 09:00"], 0),
        ("0 9 * * *", LAST, ["03-31"], "03-30 12:00", [], ["03-30 09:00"], 0),
        # Announced after its run was made.
        ("0 9 25 * *", NEXT, [], "03-25 09:00", ["03-25"], ["03-25 09:00"], 0),
        ("0 9,17 25 * *", NEXT, [], "03-25 12:00", ["03-25"], ["03-25 09:00", "03-26 17:00"], 0),
        # The new place has passed.
        ("0 9 25 * *", PREVIOUS, [], "03-24 12:00", ["03-25"], ["03-25 09:00"], 1),
        ("0 9 * * *", LAST, [], "03-30 12:00", ["03-31"], ["03-31 09:00"], 1),
        ("0 9 25 * *", NEXT, ["03-25"], "03-25 12:00", [], ["03-26 09:00"], 1),
        # A day with a run of its own.
        ("0 9 24,25 * *", PREVIOUS, [], "03-24 12:00", ["03-25"], ["03-24 09:00"], 0),
        ("0 9 24,25 * *", PREVIOUS, ["03-25"], "03-24 12:00", [], ["03-24 09:00", "03-25 09:00"], 0),
        ("0 9,17 25 * *", {}, ["03-25"], "03-25 12:00", [], ["03-25 17:00"], 0),
    ],
)
def test_an_edit(schedule, use, before, when, after, expected, kept):
    edited = replan(begun(schedule, use, calendar(*before)), calendar(*after), at(f"2026-{when}"))
    assert (planned(edited.epochs, "2026-03-10", "2026-04-10"), len(edited.events)) == (expected, kept)
    again = replan(edited.epochs, calendar(*after, "08-03"), at(f"2026-{when}") + 60)
    assert planned(again.epochs, "2026-03-10", "2026-04-10") == expected


@pytest.mark.parametrize("seed", range(6))
def test_through_any_edits_the_past_stands_and_each_month_has_one_run(seed):
    rng = random.Random(seed)
    schedule, use = [("0 9,17 15 * *", NEXT), ("0 9,17 15 * *", PREVIOUS), ("0 9,17 * * *", LAST)][seed % 3]
    zone, start, end = "America/New_York", at("2026-01-02"), at("2026-07-02")
    epochs = begun(schedule, use, calendar(), zone)
    for month in range(1, 7):
        focus = date(2026, month, 28 if use == LAST else 15)
        for hour in sorted(rng.sample(range(-100, 100), 8)):
            now = at(str(focus), zone) + hour * 3600
            holidays = [focus + timedelta(days) for days in range(-4, 4) if rng.random() < 0.4]
            past = timeline_for(epochs).times(start, now + 1)
            week = rng.choice([list(Weekday)[:5], list(Weekday)[:6]])
            epochs = replan(epochs, calendar(*holidays, workdays=week) if rng.random() < 0.9 else None, now).epochs
            assert timeline_for(epochs).times(start, now + 1)[: len(past)] == past
        epochs = replan(epochs, calendar(), now + 1).epochs
    runs = show(timeline_for(epochs).times(start, end), zone, "%m %H")
    assert sorted(runs) == [f"{month:02} {hour}" for month in range(1, 7) for hour in ("09", "17")]
    assert len(epochs) == 1


def test_an_edit_that_changes_no_planned_time_leaves_nothing_behind():
    epochs = begun("0 9 * * *", LAST, calendar("03-31"))
    for year in range(2028, 2034):
        epochs = replan(epochs, calendar("03-31", "06-10", through=f"{year}-12-31"), at("2026-02-03") + year).epochs
    assert epochs == begun("0 9 * * *", LAST, calendar("03-31", "06-10", through="2033-12-31"))


@pytest.mark.parametrize(
    ("schedule", "use", "through", "known_before"),
    [
        ("0 9 * * *", {}, "2026-03-18", "2026-03-19"),
        ("0 9 * * *", {"businessDay": 2}, "2026-03-18", "2026-03-19"),
        ("0 9 * * *", LAST, "2026-03-31", "2026-04-01"),
        ("0 9 * * *", {"businessDay": -2}, "2026-03-18", "2026-03-17"),
        ("0 9 1 * *", PREVIOUS, "2026-12-31", "2026-12-31"),
        ("0 9 15 * *", PREVIOUS, "2026-12-31", "2027-01-01"),
        ("0 9 * * *", PREVIOUS, "2026-12-31", "2027-01-01"),
    ],
)
def test_nothing_is_planned_on_a_guess(schedule, use, through, known_before):
    line = timeline_for(begun(schedule, use, calendar(through=through)))
    assert (line.known_before, line.after(at(known_before))) == (at(known_before), None)


def test_the_largest_calendar_fits_and_older_exceptions_make_room():
    rng, days = random.Random(0), [date(2026, 1, 1) + timedelta(number) for number in range(27_000)]
    largest = calendar(*rng.sample(days, 1000), extraWorkdays=rng.sample(days, 300), through="2099-12-31")
    epochs = begun("0 9 * * 2,4,6", NEXT, largest)
    assert shortened(epochs, at("2026-01-01")) == (epochs, None)
    epochs = begun("0 9 * * *", {}, calendar())
    for first in range(0, 27_000, 2250):
        crowded = calendar(*rng.sample(days[first : first + 2250], 1000), through="2099-12-31")
        epochs = replan(epochs, crowded, at(str(days[first]))).epochs
    short, through = shortened(epochs, at("2099-01-01"))
    assert len(short[0].calendar.exceptions) <= MOST_BYTES < len(epochs[0].calendar.exceptions)
    assert timeline_for(short).times(through, at("2100-01-01")) == timeline_for(epochs).times(through, at("2100-01-01"))


def test_a_damaged_record_is_refused():
    (epoch,) = begun("0 9 * * *", {}, calendar("03-31"))
    damaged = epoch.calendar.model_copy(update={"exceptions": epoch.calendar.exceptions[4:]})
    with pytest.raises(ScheduleError, match="working days cannot be read"):
        timeline_for((epoch.model_copy(update={"calendar": damaged}),))
