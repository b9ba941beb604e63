"""The checker of `make chaos` passes a sound record, and names each way of spoiling it."""

import pytest

from tests.chaos.checker import Claims, Line, check
from tests.chaos.workload import Expected

EXPECTED = {"clean": Expected(1, {0: [], 60: []}), "archive": Expected(2, {0: [("clean", 0)]})}
SOUND = [
    "start stream - s1 100",
    "start clean 1970-01-01T00:00:00Z a 100",
    "end clean 1970-01-01T00:00:00Z a 101",
    "start clean 1970-01-01T00:01:00Z b 102",
    "start archive 1970-01-01T00:00:00Z c 102",
    "fail clean 1970-01-01T00:01:00Z b 103",
    "end archive 1970-01-01T00:00:00Z c 103",
    "end stream - s1 104",
    "start stream - s2 105",
    "end stream - s2 106",
]
CLAIMS = Claims(
    outcomes={("clean", 0): "SUCCEEDED", ("clean", 60): "FAILED", ("archive", 0): "SUCCEEDED"},
    unfinished={"clean": 0, "archive": 0},
    backfill={"phase": "Complete", "total": 1, "succeeded": 1, "failed": 0},
    stream={"phase": "Suspended", "run": 2, "recentRuns": [{"podName": "s1", "outcome": "Succeeded"}]},
)


def broken(log=SOUND, **changes):
    claims = CLAIMS._replace(**{field: getattr(CLAIMS, field) | change for field, change in changes.items()})
    return {violation.promise for violation in check(EXPECTED, [Line.parse(text) for text in log], claims)}


def moved(source, target):
    log = list(SOUND)
    log.insert(target, log.pop(source))
    return log


def test_a_sound_record_passes():
    assert broken() == set()


@pytest.mark.parametrize(
    ("log", "promises"),
    [
        pytest.param([line for line in SOUND if " b " not in line], {"lost", "status"}, id="never started"),
        pytest.param(SOUND[:5] + SOUND[6:], {"lost", "status"}, id="never ended"),
        pytest.param(SOUND + [line.replace(" a ", " z ") for line in SOUND[1:3]], {"twice"}, id="in another pod"),
        pytest.param(SOUND + SOUND[-2:], {"twice"}, id="a stream's pod again"),
        pytest.param([*SOUND, "start decoy 1970-01-01T00:00:00Z d 200"], {"unasked"}, id="no instance"),
        pytest.param(moved(4, 2), {"early"}, id="before its upstream ended"),
        pytest.param([line.replace("b 102", "b 59") for line in SOUND], {"early"}, id="before its time"),
        pytest.param([line.replace("end clean", "fail clean") for line in SOUND], {"early", "status"}, id="on failure"),
        pytest.param(moved(3, 2), {"limit"}, id="two instances at once"),
        pytest.param(moved(8, 7), {"limit"}, id="two pods of the stream"),
        pytest.param(SOUND[:-1], {"status"}, id="a pod outlives the suspension"),
    ],
)
def test_what_the_pods_did_wrong_is_named(log, promises):
    assert broken(log) == promises


@pytest.mark.parametrize(
    "claim",
    [
        {"outcomes": {("clean", 60): "SUCCEEDED"}},
        {"outcomes": {("clean", 0): "NONE"}},
        {"unfinished": {"clean": 1}},
        {"backfill": {"succeeded": 2}},
        {"backfill": {"phase": "Running"}},
        {"stream": {"run": 1}},
        {"stream": {"phase": "Running"}},
        {"stream": {"recentRuns": [{"podName": "s1", "outcome": "Failed"}]}},
        {"stream": {"recentRuns": [{"podName": "s9", "outcome": "Succeeded"}]}},
    ],
    ids=str,
)
def test_a_status_that_the_pods_contradict_is_named(claim):
    assert broken(**claim) == {"status"}
