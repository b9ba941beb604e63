"""Runs in which many writes time out, so that late creates are sure to arrive."""

import pytest

from tests.simulation.world import simulate


@pytest.mark.parametrize(
    ("is_bare", "fate"), [(False, "creates that the fence refused"), (True, "late creates that were held")]
)
def test_late_creates_arrive_and_run_nothing(is_bare, fate):
    for seed in (3, 12, 13, 4):
        report = simulate(seed, 10, two_step_start=is_bare, has_many_late_writes=True)
        assert report.violation is None, seed
        if report.figures[fate]:
            return
    pytest.fail("no create came late")
