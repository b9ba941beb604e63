"""Listing instances, and the spellings of TIME."""

from itertools import islice

import pytest

from rondo.api.base import format_instant
from rondo.client.explain.health.liveness import neglect
from rondo.client.explain.instances import Status
from rondo.client.explain.times import find_instance, local, parse_duration, span
from rondo.errors import InputError
from rondo.planning.zoned_schedule import BEGINNING, END
from tests.unit.client.explain.pipelines import Pipeline
from tests.unit.kinds.scheduledjob.support import Paper, at, short


@pytest.fixture(scope="module")
def mixed():
    pipeline = Pipeline().add("up", "0 * * * *").add("job", "0 * * * *", "up").run("02:00", up=["01:00"], job=["02:00"])
    pipeline.run("03:00").jobs["up"].drain("06:00")
    job = pipeline.jobs["job"]
    job.request("Cancel", "08:00")
    job.settle("05:30")
    job.run_now("1")
    pipeline.now = "05:40"
    return pipeline.instances("job")


@pytest.mark.parametrize(
    ("states", "start", "end", "expected"),
    [
        (
            (),
            BEGINNING,
            at("06:01"),
            "00:00 Succeeded, 01:00 Waiting, 02:00 Failed, 03:00 Succeeded, 04:00 Running, 05:00 Queued, 05:30 Queued, "
            "06:00 Planned",
        ),
        ((), at("02:00"), at("03:00"), "02:00 Failed"),
        (["Failed", "Cancelled"], BEGINNING, END, "02:00 Failed, 08:00 Cancelled"),
        (["Waiting"], BEGINNING, END, "01:00 Waiting"),
        (["NotScheduled"], at("03-02 23:00"), at("02:00"), "03-02 23:00 NotScheduled"),
        (["Skipped"], BEGINNING, END, ""),
    ],
)
def test_filters_by_state_and_time(mixed, states, start, end, expected):
    wanted = set(map(Status, states))
    found = list(mixed.between(start, end, wanted))
    assert ", ".join(f"{short(each.planned)} {each.state}" for each in found) == expected
    assert list(mixed.between(start, end, wanted, newest_first=True)) == found[::-1]


def test_an_endless_future_is_worked_out_only_as_far_as_it_is_read(mixed):
    assert [short(each.planned) for each in islice(mixed.between(BEGINNING, END, {Status.PLANNED}), 3)] == [
        "06:00",
        "07:00",
        "09:00",
    ]


def berlin(schedule, now="03-05 12:00"):
    pipeline = Pipeline().add("job", schedule, timeZone="Europe/Berlin", suspend=True)
    pipeline.now = now
    return pipeline.instances("job")


@pytest.mark.parametrize(
    ("schedule", "text", "expected"),
    [
        ("30 6 * * *", "2026-03-04T05:30:00Z", "03-04T05:30"),
        ("30 6 * * *", "2026-03-04t13:30:00+08:00", "03-04T05:30"),
        ("30 6 * * *", "2026-03-04T06:30", "03-04T05:30"),
        ("30 6 * * *", "2026-03-04 06:30:00", "03-04T05:30"),
        ("30 6 * * *", "2026-03-04", "03-04T05:30"),
        ("30 0 * * *", "2026-03-04", "03-03T23:30"),
        ("30 6 * * *", "6:30", "03-05T05:30"),
        ("30 18 * * *", "18:30", "03-04T17:30"),
        ("30 6 * * *", "last", "03-05T05:30"),
        ("30 2 * * *", "2026-03-29 02:30", "03-29T01:00"),
        ("30 2 * * *", "2026-10-25 02:30", "10-25T00:30"),
        ("30 * * * *", "2026-10-25 02:30+0100", "10-25T01:30"),
    ],
)
def test_time_names_an_instance(schedule, text, expected):
    assert format_instant(find_instance(berlin(schedule), text).planned) == f"2026-{expected}:00Z"


@pytest.mark.parametrize(
    ("schedule", "text", "words"),
    [
        ("30 6 * * *", "2026-03-04 06:00", "the nearest are '2026-03-03 06:30' and '2026-03-04 06:30' (Europe/Berlin)"),
        ("30 6 * * *", "2026-03-04T06:30:00Z", "the nearest are '2026-03-04 06:30' and '2026-03-05 06:30'"),
        ("0 6 * * 1", "2026-03-04", "the nearest are '2026-03-02 06:00' and '2026-03-09 06:00'"),
        ("0 6,18 * * *", "2026-03-04", "choose from '2026-03-04 06:00', '2026-03-04 18:00'"),
        ("* * * * *", "2026-03-04", "'2026-03-04 00:03', ..."),
        ("30 * * * *", "2026-10-25 02:30", "choose from '2026-10-25 02:30+0200', '2026-10-25 02:30+0100'"),
        ("0 0 1 1 *", "last", "has had no instance yet"),
        *(
            ("@daily", text, "is not a time")
            for text in ("", "soon", "2026-02-30", "0001-01-01", "9999-12-31", "25:00")
        ),
    ],
)
def test_any_other_time_is_refused_with_help(schedule, text, words):
    with pytest.raises(InputError) as raised:
        find_instance(berlin(schedule), text)
    assert words in str(raised.value)


def test_every_time_that_is_printed_reads_back_across_a_change_of_the_clocks():
    instances = berlin("*/30 * * * *")
    for day in ("03-28 22:00", "10-24 22:00"):
        for planned in range(at(day), at(day) + 6 * 3600, 1800):
            assert find_instance(instances, local(planned, instances.zone)).planned == planned


def test_a_manual_run_is_found_but_is_no_planned_time(mixed):
    assert find_instance(mixed, "last").trigger == find_instance(mixed, "05:30").trigger == "manual"
    assert short(find_instance(mixed, "last", manual=False).planned) == "05:00"
    with pytest.raises(InputError, match="use rondo run-now"):
        find_instance(mixed, "05:30", manual=False)


@pytest.mark.parametrize(("text", "seconds"), [("45s", 45), ("1h30m", 5400), ("7d", 604800), ("1m1s", 61)])
def test_lengths_of_time(text, seconds):
    assert (parse_duration(text), span(seconds)) == (seconds, text)


@pytest.mark.parametrize(
    ("now", "sign"),
    [("01:59", None), ("02:00:30", None), ("02:05", "job: the operator has not acted on its planned time for 5m")],
)
def test_a_missed_planned_time_is_a_sign_of_a_stopped_operator(now, sign):
    assert neglect(Paper("0 2 * * *").body, at(now), patience=30) == sign
