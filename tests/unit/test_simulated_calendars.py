"""Seeds of the simulation with Calendars and approvals, and what its soak prints."""

from collections import Counter

import pytest

from tests.simulation.__main__ import report
from tests.simulation.scenario import YEAR, Scenario
from tests.simulation.small_scenarios import ON_WORKING_DAYS, QUIET
from tests.simulation.world import simulate

_EXPECTED = {
    *("Calendar edits", "Jobs on working days", "checks that met a missing Calendar"),
    *("marks accepted", "approvals refused", "approvals forced"),
}


def test_calendars_and_approvals_keep_their_promises():
    missing = set(_EXPECTED)
    for seed in range(40):
        result = simulate(seed, 8, **QUIET | ON_WORKING_DAYS | {"has_approval": True, "habits": ["approve"]})
        assert result.violation is None, seed
        if not (missing := missing - (+result.figures).keys()):
            return
    pytest.fail(f"no run met {missing}")


def test_any_ten_years_in_a_row_have_every_subject():
    years = [Scenario(seed, YEAR) for seed in range(1007, 1037, 3)]
    assert Counter(each.subject for each in years) == {"jobs": 4, "runs": 4, "items": 1, "edits": 1}
    assert {each.subject for each in years if each.has_calendar} == {"jobs", "runs"}


def test_the_soak_tells_what_each_year_had_in_play_and_which_failed(capsys):
    results = [(None, Counter(instances=1200), Counter()), ("lost: one", Counter(instances=34, Runs=5), Counter())]
    assert report([(1010, YEAR), (1013, YEAR)], results, "") == 1
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[1].startswith("1010 runs 1,200 0 ")
    assert lines[3:5] == [
        "seed 1013 FAILED lost: one",
        "to replay it: python -m tests.simulation --replay 1013 --ticks 366",
    ]
    assert lines[5].startswith("all years 1,234 5 ")
