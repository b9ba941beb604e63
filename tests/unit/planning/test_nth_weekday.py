"""`MON#1` and `5L`, and the warning for those who try to say them with both day fields."""

import json
import random
from datetime import UTC, datetime
from itertools import islice

import pytest
from cronsim import CronSim

from rondo.planning.cron_parsing import either_day_warning
from rondo.planning.errors import ScheduleError
from rondo.planning.zoned_schedule import END, schedule_for
from tests.unit.cli.test_file_commands import rondo
from tests.unit.manifests.builders import job
from tests.unit.planning.support import at, show, timeline


@pytest.mark.parametrize(
    ("days", "expected", "period"),
    [
        ("* * MON#1", "03-02 04-06 05-04", "Month"),
        ("? * fril", "03-27 04-24 05-29", "Month"),
        ("* * 7#1,0L", "03-01 03-29 04-05", "Month"),
        ("* * MON#5", "03-30 06-29 08-31", "Month"),
        ("* * MON#1,FRI", "03-02 03-06 03-13", "Week"),
        ("15 * 5L", "03-15 03-27 04-15", "Month"),
        ("1-31 * 5L", "03-01 03-02 03-03", "Day"),
    ],
)
def test_the_days_and_the_period(days, expected, period):
    times = timeline(f"0 10 {days}").times(at("2026-03-01"), END, limit=3)
    assert (" ".join(show(times, layout="%m-%d")), schedule_for(f"0 10 {days}", "UTC").period) == (expected, period)


@pytest.mark.parametrize("seed", range(40))
def test_cronsim_agrees(seed):
    rng = random.Random(seed)
    terms = (
        f"{rng.randrange(8)}{rng.choice(['L', '#1', '#2', '#3', '#4', '#5'])}" for _ in range(rng.choice([1, 1, 3]))
    )
    schedule = f"30 6 {rng.choice(['*', '*', '13'])} {rng.choice(['*', '2', '*/3'])} {','.join(terms)}"
    start = datetime(rng.randrange(1990, 2110), 1, 1, tzinfo=UTC)
    expected = [int(time.timestamp()) for time in islice(CronSim(schedule, start), 12)]
    line, low, high = timeline(schedule), int(start.timestamp()), expected[-1]
    assert (line.times(low, high + 1), line.count(low, high), line.before(high)) == (expected, 11, expected[-2])


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("MON#6", "1 to 5 after the #, or MONL"),
        ("MON#", "1 to 5"),
        ("8L", "use 0 to 7"),
        ("L", "as in MON#1 or 5L"),
        ("MON-FRI#1", "follow a single day"),
    ],
)
def test_mistakes(term, words):
    with pytest.raises(ScheduleError, match=words):
        schedule_for(f"0 0 * * {term}", "UTC")


@pytest.mark.parametrize(
    ("days", "advice"),
    [
        ("1-7 * MON", "first Monday of the month, write '0 10 * * MON#1'"),
        ("8-14 3 2", "second Tuesday of the month, write '0 10 * 3 TUE#2'"),
        ("25-31 * 5", "last Friday of the month, write '0 10 * * FRIL'"),
        ("L * 7", "last Sunday of the month, write '0 10 * * SUNL'"),
        ("1-7 * *", None),
        ("? * MON#1", None),
        ("*/1 * MON", None),
    ],
)
def test_the_warning_names_what_was_meant(days, advice):
    warning = either_day_warning(f"0 10 {days}")
    assert (warning and warning.partition("For the ")[2]) == advice


def test_following_the_warning_gives_one_run_a_month():
    march = "-f", "-", "--from", "2026-03-01", "--to", "2026-04-01", "-o", "json"
    wrong, right = [job("j", "0 10 1-7 * MON")], [job("j", "0 10 * * MON#1")]
    checked, planned = rondo("validate", "--strict", "-f", "-", given=wrong), rondo("plan", *march, given=wrong)
    assert (checked.exit_code, "MON#1" in checked.output, "MON#1" in planned.stderr) == (1, True, True)
    assert rondo("validate", "--strict", "-f", "-", given=right).exit_code == 0
    assert [each["plannedTime"][:10] for each in json.loads(rondo("plan", *march, given=right).stdout)] == [
        "2026-03-02"
    ]
    cron_job = right[0] | {"apiVersion": "batch/v1", "kind": "CronJob"}
    assert "MON#1" in rondo("migrate", "-f", "-", given=[cron_job]).stdout
