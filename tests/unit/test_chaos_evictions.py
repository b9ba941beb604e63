"""The chaos run's checker sees what goes wrong around an eviction."""

import pytest

from tests.chaos.checker import Claims, Line, check
from tests.chaos.pods import Expected

BEGAN, EVICTED = Line("start", "spot", 0, "a", 1), Line("evicted", "spot", 0, "a", 3)
AGAIN, ENDED = Line("start", "spot", 0, "b", 3, 2), Line("end", "spot", 0, "b", 4, 2)


@pytest.mark.parametrize(
    ("lines", "broken"),
    [
        ([BEGAN, EVICTED, AGAIN, ENDED], set()),
        ([BEGAN, EVICTED], {"lost", "status"}),
        ([BEGAN, AGAIN, EVICTED, ENDED], {"limit", "try"}),
    ],
    ids=["repeated", "counted as a success", "overlapped"],
)
def test_an_evicted_pod_must_be_followed_by_another(lines, broken):
    backfill = {"phase": "Complete", "total": 0, "succeeded": 0, "failed": 0}
    stream = {"run": 0, "phase": "Suspended", "recentRuns": []}
    claims = Claims({("spot", 0): "SUCCEEDED"}, {"spot": 0}, backfill, stream)
    assert {each.promise for each in check({"spot": Expected(1, {0: []}, {0: 2})}, lines, claims, [])} == broken
