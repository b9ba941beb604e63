"""The quick set of the simulation, and the proof that it can fail. `make soak` runs the long set."""

import pytest

from tests.simulation import idleness
from tests.simulation.oracle import INVARIANTS
from tests.simulation.planted import BUGS
from tests.simulation.scenario import CALL_FAULTS, TIMED_FAULTS
from tests.simulation.small_scenarios import QUIET
from tests.simulation.world import replay_command, simulate

_MOST_SEEDS = 40
_MUST_HAPPEN = (
    "evicted tries",
    *("retries", "Jobs that filled a pool", "notices", "Jobs of tasks", "ContinuousJob pods", "reruns"),
    *("Jobs started in two steps", "starts decided ahead"),
)
_MUST_HAPPEN_TO_RUNS = (
    *("teardowns", "approvals asked for", "repairs of planned runs"),
    *("starts at the limit of active runs", "steps in which a run kept its turn", "runs decided ahead"),
)


def _run_until_all_has_happened(expected, ticks, least_seeds, **fixed):
    """Any change to the code changes what a seed meets, so none is counted on."""
    missing, option = set(expected), " --pipelines" * bool(fixed)
    for seed in range(1, _MOST_SEEDS):
        report = simulate(seed, ticks, **fixed)
        assert report.violation is None, replay_command(seed, ticks) + option
        missing -= (report.faults + report.figures).keys()
        if seed >= least_seeds and not missing:
            return
    pytest.fail(f"no run met {missing}")


def test_every_invariant_holds_under_every_kind_of_fault():
    _run_until_all_has_happened((*CALL_FAULTS, *TIMED_FAULTS, *_MUST_HAPPEN), ticks=8, least_seeds=8)


def test_the_runs_of_a_pipeline_keep_their_promises_whatever_people_do():
    _run_until_all_has_happened(_MUST_HAPPEN_TO_RUNS, ticks=4, least_seeds=4, has_pipeline=True)


def test_a_run_that_needs_too_many_passes_to_settle_is_reported(monkeypatch):
    monkeypatch.setattr(idleness, "_MOST_PASSES_TO_SETTLE", 0)
    monkeypatch.setattr(idleness, "_MORE_FOR_A_PASS_UNDER_FAULTS", 0)
    assert simulate(1, 1, **QUIET).violation.invariant == "settles"


def test_a_seed_decides_everything():
    first, again, other = (simulate(seed, ticks=3).fingerprint for seed in (1, 1, 4))
    assert first == again != other


def test_every_invariant_has_a_planted_bug():
    assert {bug.invariant for bug in BUGS.values()} == INVARIANTS.keys()


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_is_caught(name):
    bug = BUGS[name]
    for seed in range(_MOST_SEEDS):
        report = bug.simulate(seed)
        if report.violation and report.violation.invariant == bug.invariant:
            without_it = simulate(seed, bug.ticks, until=report.ended_at + 1, **bug.fixed)
            assert without_it.violation is None, "the run fails without the bug too"
            return
    pytest.fail(f"no run broke '{bug.invariant}'")
