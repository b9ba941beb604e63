"""What `rondo calendar` counts as closed, and how far it vouches for that."""

from datetime import date

import pytest
import yaml

from rondo.manifests.public_holidays import Place, holiday_calendar
from tests.unit.cli.test_file_commands import rondo


def printed(line, years="2025"):
    result = rondo("calendar", "bank", "--years", years, *line.split())
    assert result.exit_code == 0, result.output
    return yaml.safe_load(result.stdout)["spec"], result.stderr


@pytest.mark.parametrize(
    ("line", "day", "is_closed"),
    [
        *((f"--country {country}", "2025-12-31", True) for country in ("SE", "JP", "AT")),
        ("--country AT --category public", "2025-12-31", False),
        # Banks close early on these, and still pay.
        ("--country SE", "2025-04-30", False),
        ("--country LU", "2025-12-24", False),
        ("--country IS --category public --category half_day", "2025-12-31", True),
        ("--country GB --subdivision ENG", "2025-08-25", True),
        ("--country GB --nationwide", "2025-08-25", False),
        ("--country FR", "2025-07-14", True),
    ],
)
def test_closed_days(line, day, is_closed):
    spec, remarks = printed(line)
    assert (day in spec["holidays"], spec["validThrough"], remarks) == (is_closed, "2025-12-31", "")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--country GB", "use one of ENG, NIR, SCT, WLS"),
        ("--country GB --subdivision ENG --nationwide", "either"),
        ("--country JP --category banks", "use bank, public"),
    ],
)
def test_refusals(line, words):
    result = rondo("calendar", "bank", "--years", "2025", *line.split())
    assert (result.exit_code != 0, result.stdout, words in result.stderr) == (True, "", True), result.output


@pytest.mark.parametrize(
    ("place", "valid_through", "why"),
    [
        (Place("SA", None, None), "2040-10-03", "only the expected date"),
        (Place(None, None, "XSAU"), "2040-10-04", "only the expected date"),
        (Place("CN", None, None), "2039-12-31", "moved to weekends in 2040"),
        (Place(None, None, "XSHG"), "2039-12-31", "moved to weekends in 2040"),
        (Place("IN", None, None), "2039-12-31", "lacks some of 2040"),
    ],
)
def test_valid_through_stops_before_what_is_not_known(place, valid_through, why):
    manifest, doubt = holiday_calendar("bank", [2040], place, (), date(2040, 1, 1))
    assert (manifest["spec"]["validThrough"], why in doubt) == (valid_through, True), doubt
    assert max(manifest["spec"]["holidays"]) > valid_through


def test_the_command_says_why():
    spec, remarks = printed("--country HU", "2025,2026,2027,2028,2029,2030,2031,2032")
    assert (spec["validThrough"] < "2032", f"validThrough is {spec['validThrough']}, because" in remarks) == (
        True,
        True,
    )


def test_the_days_until_the_first_year_have_their_holidays():
    manifest, _ = holiday_calendar("bank", [2027], Place("SE", None, None), (), date(2026, 12, 1))
    assert "2026-12-25" in manifest["spec"]["holidays"]
