"""An edit of a job's `calendar` moves a run, and neither repeats nor loses it.

In March 2026 the 3rd working day is the 4th, the 10th is the 13th, and the 15th is the 20th. There are 22.
"""

import random
from datetime import date, timedelta

import pytest

from rondo.api.calendar import CalendarUse
from rondo.api.limits import MAX_SCHEDULE_EDITS
from rondo.planning.handover import without_one
from rondo.planning.replanning import replan
from rondo.planning.timeline import timeline_for, written_epoch
from rondo.planning.zoned_schedule import BEGINNING
from tests.unit.planning.support import at, show
from tests.unit.planning.test_working_days import NEXT, PREVIOUS, calendar

DAILY = "0 9 * * *", None


def nth(day, schedule="0 9 * * *"):
    return schedule, {"businessDay": day}


def on(day, use=None):
    return f"0 9 {day} * *", use


def edited(epochs, spec, known, now, earliest=BEGINNING, zone="UTC"):
    schedule, use = spec
    epoch = written_epoch(schedule, zone, None, None if use is None else CalendarUse(name="c", **use), now)
    epochs = (*epochs, epoch)
    epochs = without_one(epochs)[0] if len(epochs) > MAX_SCHEDULE_EDITS + 1 else epochs
    return replan(epochs, None if use is None else known, now or BEGINNING, earliest)


def days(epochs, start="2026-03-01", end="2026-05-01"):
    return " ".join(show(timeline_for(epochs).times(at(start), at(end)), "UTC", "%m-%d"))


@pytest.mark.parametrize(
    ("first", "edits", "expected", "told"),
    [
        # Before the month's run, with the new day ahead and past.
        (nth(15), {"03-10": nth(10)}, "03-13 04-14", None),
        (nth(10), {"03-10": nth(15)}, "03-20 04-21", None),
        (nth(15), {"03-10": nth(3)}, "03-20 04-03", "stays on 2026-03-20"),
        # After it.
        (nth(3), {"03-10": nth(15)}, "03-04 04-21", "is not repeated"),
        (nth(3), {"03-10": nth(1)}, "03-04 04-01", None),
        (nth(3), {"03-04": nth(3, "0 17 * * *")}, "03-04 04-03", "is not repeated"),
        # A day that the month lacks, and a month that is no longer asked for.
        (nth(15), {"03-10": nth(23)}, "03-20", "has no place"),
        (nth(15), {"03-10": nth(10, "0 9 * 4 *")}, "04-14", None),
        # The calendar is removed, or added.
        (nth(3), {"03-10": on(25)}, "03-04 04-25", "is not repeated"),
        (nth(-1), {"03-10": on(25)}, "03-25 04-25", None),
        (nth(-1), {"03-10": on(5)}, "03-31 04-05", "stays on 2026-03-31"),
        (on(15, PREVIOUS), {"03-14": on(15)}, "03-13 04-15", "is not repeated"),
        (on(14, NEXT), {"03-15": on(14)}, "03-16 04-14", "stays on 2026-03-16"),
        (on(5), {"03-10": nth(-1)}, "03-05 04-30", "is not repeated"),
        (on(15), {"03-14": on(15, PREVIOUS)}, "03-15 04-15", "stays on 2026-03-15"),
        (on(14), {"03-15": on(14, NEXT)}, "03-14 04-14", "is not repeated"),
        # March's run was in February.
        (on(1, PREVIOUS), {"02-28": nth(10)}, "04-14", "is not repeated"),
        # Several edits.
        (nth(15), {"03-09": nth(3), "03-10": nth(10)}, "03-13 04-14", None),
        (nth(3), {"03-09": nth(15), "03-10": nth(10), "03-23": nth(-1)}, "03-04 04-30", "is not repeated"),
        (nth(3), {"03-09": on(25), "03-26": on(28)}, "03-04 04-28", "is not repeated"),
        (nth(3), {"03-09": DAILY, "03-09 12:05": on(25)}, "03-04 04-25", "is not repeated"),
        (nth(-1), {"03-09": DAILY, "03-09 12:05": on(5)}, "03-31 04-05", "stays on 2026-03-31"),
        (on(5), {"03-09": DAILY, "03-09 12:05": nth(-1)}, "03-05 04-30", "is not repeated"),
    ],
)
def test_the_months_run_moves(first, edits, expected, told):
    result = edited((), first, calendar(), None)
    for when, spec in edits.items():
        result = edited(result.epochs, spec, calendar(), at(f"2026-{when}" + ("" if ":" in when else " 12:00")))
    assert days(result.epochs) == expected
    assert [told in event.message for event in result.events] == ([True] if told else [])


@pytest.mark.parametrize(
    ("schedule", "use", "when", "expected"),
    [
        ("0 9 * * 5", PREVIOUS, "03-12 12:00", "03-12 03-20"),
        ("0 9 * * 5", PREVIOUS, "03-12 08:00", "03-13 03-20"),
        ("0 9 * * 5", NEXT, "03-14 12:00", "03-16 03-20"),
        ("0 9 12-15 * *", NEXT, "03-13 12:00", "03-12 03-14 03-15"),
        ("0 9 12-15 * *", {}, "03-13 12:00", "03-12 03-14 03-15"),
    ],
)
def test_removing_the_calendar_of_a_job_that_runs_more_often(schedule, use, when, expected):
    epochs = edited((), (schedule, use), calendar("03-13"), None).epochs
    assert (
        days(edited(epochs, (schedule, None), None, at(f"2026-{when}")).epochs, "2026-03-10", "2026-03-21") == expected
    )


def test_a_day_before_the_job_began_is_no_run():
    epochs = edited((), nth(3), calendar(), None).epochs
    result = edited(epochs, nth(15), calendar(), at("2026-03-10 12:00"), earliest=at("2026-03-09"))
    assert days(result.epochs) == "03-20 04-21"


@pytest.mark.parametrize(("first", "new", "expected"), [(3, 15, "03-04 04-21"), (15, 3, "03-20 04-03")])
def test_the_new_days_calendar_comes_later(first, new, expected):
    epochs = edited(edited((), nth(first), calendar(), None).epochs, nth(new), None, at("2026-03-10")).epochs
    assert days(replan(epochs, calendar(), at("2026-03-25")).epochs) == expected


@pytest.mark.parametrize(
    ("first", "new", "expected"),
    [(nth(-1), on(5), "03-05 04-05"), (nth(3), on(5), "03-04 04-05"), (on(7, {}), on(7), "04-07")],
)
def test_the_calendar_had_gone_when_it_was_removed_from_the_job(first, new, expected):
    epochs = replan(edited((), first, calendar(), None).epochs, None, at("2026-03-09")).epochs
    assert days(edited(epochs, new, None, at("2026-03-10")).epochs) == expected


def test_more_edits_than_the_record_holds():
    epochs = edited((), nth(3), calendar(), None).epochs
    for number in range(2 * MAX_SCHEDULE_EDITS + 1):
        epochs = edited(epochs, nth([15, 1][number % 2]), calendar(), at("2026-03-10") + number).epochs
    assert (days(epochs), len(epochs)) == ("03-04 04-21", MAX_SCHEDULE_EDITS + 1)


@pytest.mark.parametrize("seed", range(30))
def test_through_any_edits_the_past_stands_and_each_month_has_one_run(seed):
    rng, zone = random.Random(seed), "America/New_York"

    def any_spec(with_calendar):
        time = f"0 {rng.choice([0, 9, 23])}"
        if with_calendar and rng.random() < 0.7:
            return nth(rng.choice([1, 2, 5, 10, 14, -1, -2, -8]), f"{time} * * *")
        return f"{time} {rng.randrange(9, 22)} * *", rng.choice([NEXT, PREVIOUS]) if with_calendar else None

    def any_calendar():
        return calendar(*(date(2026, 1, 1) + timedelta(days) for days in range(0, 200, rng.randrange(6, 12))))

    start, end, known = at("2026-01-01", zone), at("2026-08-01", zone), any_calendar()
    epochs, is_missing = edited((), any_spec(True), known, None, zone=zone).epochs, False
    for now in sorted(rng.sample(range(start, at("2026-06-01"), 3600), 24)):
        line = timeline_for(epochs)
        past, has_calendar = line.times(start, now + 1), epochs[-1].calendar is not None
        if has_calendar and rng.random() < 0.4:
            is_missing, known = rng.random() < 0.3, any_calendar()
            epochs = replan(epochs, None if is_missing else known, now).epochs
        else:
            spec = any_spec(is_missing or not has_calendar or rng.random() < 0.7)
            epochs = edited(epochs, spec, None if is_missing else known, now, zone=zone).epochs
        after = timeline_for(epochs).times(start, now + 1)
        assert (after if line.known_before > now else after[: len(past)]) == past
    epochs = replan(epochs, known, at("2026-06-02")).epochs if is_missing else epochs
    assert show(timeline_for(epochs).times(start, end), zone, "%m") == [f"{month:02}" for month in range(1, 8)]
