from collections import Counter

import pytest

from rondo.api.base import format_instant
from rondo.planning.zones import DAY, HOUR
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.timeline import timeline
from tests.unit.kinds.scheduledjob.support import at, short
from tests.unit.ui.crowds import seasoned
from tests.unit.ui.warehouse import NOW, catalog_of


def selecting(inputs, job, time, **more):
    return timeline(inputs, Query({"job": job, "at": format_instant(at(time)), **more}))


def between(inputs, start, end, **more):
    return timeline(inputs, Query({"from": format_instant(start), "to": format_instant(end), **more}))


def lines(selected, side):
    return {link["name"]: [short(each["time"]) for each in link["instances"]] for link in selected[side]}


def test_discrete_hours_and_the_nearest_instance(morning):
    selected = selecting(morning, "warehouse/stock-levels", "08:00")["selected"]
    assert lines(selected, "upstream") == {
        "clean-orders": ["02:05", "03:05", "04:05", "05:05", "06:05", "07:05"],
        "snapshot-customers": ["03-02 23:30"],
    }
    assert lines(selected, "downstream") == {"catalog-feed": ["09:30", "11:30"]}
    assert selected["upstream"][0]["counts"] == {"Succeeded": 5, "Failed": 1}


def test_every_line_is_also_drawn_from_its_other_end(morning):
    start, end = at("03-02 22:00"), at("03:00")
    ends = {"upstream": set(), "downstream": set()}
    for row in between(morning, start, end)["rows"]:
        for mark in row["marks"]:
            here = row["name"], mark["time"]
            selected = selecting(morning, f"warehouse/{row['name']}", short(mark["time"]), q="none")["selected"]
            for side, found in ends.items():
                others = ((link["name"], each["time"]) for link in selected[side] for each in link["instances"])
                found |= {frozenset({here, other}) for other in others if start <= other[1] < end}
    assert ends["upstream"] == ends["downstream"]
    assert len(ends["upstream"]) > 40


def test_rows_come_upstream_first_and_lines_have_rows_whatever_the_search(morning):
    data = selecting(morning, "warehouse/daily-sales", "01:00", q="sales")
    rows = [row["name"] for row in data["rows"]]
    assert rows == [
        "clean-orders",
        "snapshot-customers",
        "fetch-rates",
        "daily-sales",
        "monthly-close",
        "morning-report",
    ]
    assert data["from"] <= data["selected"]["upstream"][0]["first"] < at("06:00") < data["to"] <= data["from"] + 2 * DAY


def test_focus_keeps_what_leads_to_a_job_and_from_it(morning):
    rows = timeline(morning, Query({"focus": "warehouse/fetch-rates"}))["rows"]
    assert [row["name"] for row in rows] == ["fetch-rates", "daily-sales", "monthly-close", "morning-report"]


@pytest.fixture(scope="module")
def month():
    ticks = seasoned("ticks", "* * * * *", now=NOW, days=35, failed=[at("02-14 13:37")])
    window = {"name": "ticks", "rule": "Window", "window": {"unit": "Month", "offset": -1}}
    return ViewInputs(catalog_of(ticks, seasoned("close", "0 6 1 * *", window, now=NOW, timeZone="UTC")), NOW)


@pytest.mark.parametrize("columns", [20, 251, 2000])
def test_a_month_of_minutes_fits_the_columns_and_loses_no_instance(month, columns):
    marks = between(month, NOW - 31 * DAY, NOW, columns=str(columns))["rows"][0]["marks"]
    assert len(marks) <= columns + 1
    counts = sum((Counter(mark.get("counts") or [mark["state"]]) for mark in marks), Counter())
    assert counts == {"Succeeded": 31 * 1440 - 1, "Failed": 1}
    (failed,) = (mark for mark in marks if mark["state"] == "Failed")
    assert failed["time"] <= at("02-14 13:37") <= failed["last"]


def test_a_great_pick_is_a_range_and_a_tally(month):
    (link,) = selecting(month, "default/close", "03-01 06:00")["selected"]["upstream"]
    assert (link["first"], link["last"], link["instances"]) == (at("02-01 00:00"), at("02-28 23:59"), [])
    assert link["counts"] == {"Succeeded": 28 * 1440 - 1, "Failed": 1}


def test_a_row_past_the_limit_asks_for_a_shorter_range(month):
    ticks, close = between(month, NOW - 400 * DAY, NOW)["rows"]
    assert (ticks["marks"], ticks["note"]) == ([], "more than 100,000 instances: zoom in")
    assert len(close["marks"]) == 14


@pytest.mark.parametrize(("schedule", "span"), [("* * * * *", HOUR), ("@hourly", 6 * HOUR), ("@weekly", DAY)])
def test_the_first_range_suits_the_schedules(schedule, span):
    data = timeline(ViewInputs(catalog_of(seasoned("a", schedule, now=NOW)), NOW), Query({}))
    assert (data["to"] - data["from"], data["from"] < NOW < data["to"]) == (span, True)


def test_the_axis_takes_the_zone_of_the_selected_job_or_that_which_all_share():
    jobs = [seasoned(zone.lower(), "@hourly", now=NOW, timeZone=f"Asia/{zone}") for zone in ("Tokyo", "Dubai")]
    inputs = ViewInputs(catalog_of(*jobs), NOW)
    assert timeline(inputs, Query({}))["zone"] is None
    assert timeline(inputs, Query({"q": "tokyo"}))["zone"] == "Asia/Tokyo"
    assert selecting(inputs, "default/dubai", "08:00")["zone"] == "Asia/Dubai"


def test_a_job_past_its_end_has_no_next_time():
    ended = seasoned("ended", "0 2 1 * *", now=NOW, endAt="2026-03-02T00:00:00Z")
    (row,) = timeline(ViewInputs(catalog_of(ended), NOW), Query({}))["rows"]
    assert (row["marks"], row["next"]) == ([], None)
