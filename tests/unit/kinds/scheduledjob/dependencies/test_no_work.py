"""`dependsOnPrevious` looks past a lack of work, and past nothing else."""

import pytest

from rondo.history.outcomes import Outcome
from tests.unit.kinds.scheduledjob.support import Paper

HOURLY = "0 * * * *"


@pytest.mark.parametrize(
    ("has_no_work", "outcome", "starts"), [(True, Outcome.NO_WORK, ["02:00"]), (False, Outcome.MISSING, [])]
)
def test_why_an_instance_was_skipped_is_handed_down_a_chain(has_no_work, outcome, starts):
    first = Paper(HOURLY, name="first", created="00:30" if has_no_work else "01:30", skipExitCode=99)
    second = Paper(HOURLY, name="second", created="00:30", on=(first, {"onMissing": "Skip"}))
    third = Paper(HOURLY, created="00:30", on=(second, {"onMissing": "Skip"}), dependsOnPrevious=True)
    if has_no_work:
        first.settle("01:00")
        first.exit("01:00", 99)
    first.drain("02:00")
    second.drain("02:00")
    assert (third.settle("02:00"), third.outcome("01:00")) == (starts, outcome)


def test_a_gap_stays_one_when_its_upstream_is_filled_in_later():
    first = Paper(HOURLY, name="first", created="00:30", startingDeadlineSeconds=60)
    task = {"pipeline": "sales", "name": "second"}
    second = Paper(
        HOURLY, created="00:30", on=(first, {"rule": "SameTime"}), task=task, dependsOnPrevious=True, skipExitCode=99
    )
    first.settle("01:30")
    second.settle("01:30")
    first.request("MarkSucceeded", "01:00")
    first.drain("02:00")
    assert (first.outcome("01:00"), second.settle("02:00")) == (Outcome.SUCCEEDED, [])
    assert second.status.unstarted[0].reason == "PreviousFailed"
