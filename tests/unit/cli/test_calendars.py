"""`rondo calendar`, and Calendars in `validate` and `plan`."""

import pytest
import yaml

from tests.unit.cli.test_file_commands import rondo
from tests.unit.manifests.builders import job

BANK = {"name": "bank"}


def calendar(**spec):
    spec = {"holidays": ["2026-03-04"], "validThrough": "2026-03-09", **spec}
    return {"apiVersion": "rondo.dev/v1alpha1", "kind": "Calendar", "metadata": BANK, "spec": spec}


@pytest.mark.parametrize(
    ("whose", "field", "has", "lacks"),
    [
        ("--country DE --subdivision BY", "holidays", "2025-01-06", "2025-10-31"),
        ("--market NYSE", "holidays", "2025-04-18", "2025-10-13"),
        ("--country CN", "extraWorkdays", "2025-01-26", "2025-01-25"),
        ("--country SA", "workdays", "Sun", "Fri"),
    ],
)
def test_a_printed_calendar_is_valid(whose, field, has, lacks):
    printed = yaml.safe_load(rondo("calendar", "bank", "--years", "2025,2026", *whose.split()).stdout)
    assert (has in printed["spec"][field], lacks in printed["spec"][field]) == (True, False)
    assert (printed["spec"]["validFrom"], printed["spec"]["validThrough"]) == ("2025-01-01", "2026-12-31")
    assert rondo("validate", "--strict", "-f", "-", given=[printed]).exit_code == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("bank --years 2026", "add --country"),
        ("bank --years 2026,2028 --country DE", "2027 is left out"),
        ("bank --years soon --country DE", "not a list of years"),
        ("bank --years 1975 --country DE --nationwide", "known only for"),
        ("bank --years 2026 --country XX", "no country"),
        ("bank --years 2026 --country DE --subdivision XX", "use one of"),
        ("bank --years 2026 --market XX", "no market"),
        ("Bank --years 2026 --country SE", "not a valid name"),
    ],
)
def test_bad_flags(line, words):
    result = rondo("calendar", *line.split())
    assert (result.exit_code != 0, result.stdout, words in result.stderr) == (True, "", True), result.output


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([calendar(workdays=[])], "spec.workdays: must not be empty"),
        ([calendar(holidays=["2026-02-30"])], "spec.holidays[0]: there is no date"),
        ([calendar(validThrough="next year")], "write it like 2026-04-03"),
        ([job(calendar=BANK)], "spec.calendar.name: no Calendar default/bank"),
        ([calendar(), job("a", None, calendar=BANK)], "only together with a schedule"),
        ([calendar(), job(calendar=BANK | {"businessDay": 0})], "businessDay cannot be 0"),
        ([calendar(), job("a", "0 9 L * *", calendar=BANK | {"businessDay": 1})], "write * for both"),
        ([calendar(), job("a", "0 9 * * 0", calendar=BANK)], "would never run"),
    ],
)
def test_mistakes(given, words):
    result = rondo("validate", "--strict", "-f", "-", given=given)
    assert (result.exit_code, words in result.output) == (1, True), result.output


def test_plan_shows_the_picks_both_ways_and_warns_of_empty_ones_and_of_the_calendars_end():
    given = calendar(), job("raw"), job("books", "@daily", "raw", calendar=BANK), job("report", "@daily", "books")
    span = "--from", "2026-03-03", "--to", "2026-03-11"
    result = rondo("plan", "-f", "-", *span, "-o", "yaml", given=given)
    picks = {(each["job"], each["plannedTime"][8:10]): len(each["dependsOn"]) for each in yaml.safe_load(result.stdout)}
    assert {day: count for (name, day), count in picks.items() if name == "books"} == dict.fromkeys(
        ["03", "05", "06", "09"], 1
    )
    assert [count for (name, _), count in picks.items() if name == "report"] == [1, 0, 1, 1, 0, 0, 1, 0]
    assert "on 2026-03-04, 2026-03-07, 2026-03-08, and then starts without waiting" in result.stderr
    assert "does not reach far enough to plan books from 2026-03-10 00:00 on" in result.stderr
    assert "the Calendar of books does not reach this far" in rondo("plan", "-f", "-", *span, given=given).stdout
    assert rondo("graph", "-f", "-", given=given).exit_code == 0
