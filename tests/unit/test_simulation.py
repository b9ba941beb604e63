"""The quick set of the simulation, and the proof that it can fail. `make soak` runs the long set."""

from collections import Counter

import pytest

from tests.simulation.oracle import INVARIANTS
from tests.simulation.planted import BUGS
from tests.simulation.scenario import CALL_FAULTS, TIMED_FAULTS
from tests.simulation.world import replay_command, simulate

TICKS = 10
SEEDS = (1, 2, 6, 7, 8, 9)  # between them they meet every kind of fault and of object
RUN_TICKS, RUN_SEEDS = 6, (1, 28)
_SEEDS_TO_FIND_A_BUG = 60
_MUST_HAPPEN = (
    "evicted tries",
    *("retries", "Jobs that filled a pool", "notices", "Jobs of tasks", "ContinuousJob pods", "reruns"),
    *("Jobs started in two steps", "starts decided ahead"),
)
_MUST_HAPPEN_TO_RUNS = (
    *("teardowns", "approvals asked for", "repairs of planned runs"),
    *("starts at the limit of active runs", "steps in which a run kept its turn"),
)


def test_every_invariant_holds_under_every_kind_of_fault():
    faults, figures = Counter(), Counter()
    for seed in SEEDS:
        report = simulate(seed, TICKS)
        assert report.violation is None, replay_command(seed, TICKS)
        faults += report.faults
        figures += report.figures
    assert faults.keys() == {*CALL_FAULTS, *TIMED_FAULTS}
    assert figures.keys() >= set(_MUST_HAPPEN)


def test_the_runs_of_a_pipeline_keep_their_promises_whatever_people_do():
    figures = Counter()
    for seed in RUN_SEEDS:
        report = simulate(seed, RUN_TICKS, has_pipeline=True)
        assert report.violation is None, f"{replay_command(seed, RUN_TICKS)} --pipelines"
        figures += report.figures
    assert figures.keys() >= set(_MUST_HAPPEN_TO_RUNS)


def test_a_seed_decides_everything():
    first, again, other = (simulate(seed, ticks=3).fingerprint for seed in (1, 1, 4))
    assert first == again != other


def test_every_invariant_has_a_planted_bug():
    assert {bug.invariant for bug in BUGS.values()} == INVARIANTS.keys()


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_is_caught(name):
    bug = BUGS[name]
    for seed in range(bug.seed, bug.seed + _SEEDS_TO_FIND_A_BUG):
        report = bug.simulate(seed, TICKS)
        if report.violation and report.violation.invariant == bug.invariant:
            without_it = simulate(seed, TICKS, until=report.ended_at + 1, **bug.fixed)
            assert without_it.violation is None, "the run fails without the bug too"
            return
    pytest.fail(f"no run broke '{bug.invariant}'")
