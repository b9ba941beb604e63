"""The checker of `make chaos` passes a sound record, and names each way of spoiling it."""

import json
from collections import Counter
from itertools import pairwise
from unittest.mock import MagicMock

import pytest

from tests.chaos.checker import SAME_JOB, Claims, Line, Violation, check, is_by_kubernetes, parse_notice
from tests.chaos.pods import DAY, Expected
from tests.chaos.run import KINDS, in_seeded_order, long_plan
from tests.chaos.working_days import WorkingDays
from tests.e2e.support import rfc3339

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


def notice(job, notice_id="n1", count=1, job_uid="u1"):
    return parse_notice(f"{job_uid} {json.dumps({'id': notice_id, 'data': {'job': job, 'count': count}})}")


def broken(log=SOUND, notices=None, **changes):
    """Unless they are given, the notices are right for the log."""
    if notices is None:
        notices = [notice("clean", line) for line in log if line.startswith("fail clean")]
    claims = CLAIMS._replace(**{field: getattr(CLAIMS, field) | change for field, change in changes.items()})
    return {violation.promise for violation in check(EXPECTED, [Line.parse(text) for text in log], claims, notices)}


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


@pytest.mark.parametrize(
    "notices",
    [
        pytest.param([], id="lost"),
        pytest.param([notice("clean"), notice("clean", job_uid="u2")], id="delivered by two Jobs"),
        pytest.param([notice("clean"), notice("clean", "n2")], id="written twice"),
        pytest.param([notice("clean", count=2)], id="counted twice"),
        pytest.param([notice("archive")], id="about another job"),
    ],
)
def test_a_wrong_notice_is_named(notices):
    assert broken(notices=notices) == {"notice"}


@pytest.mark.parametrize(
    ("promise", "uid", "cause", "is_excused"),
    [
        (SAME_JOB, "u1", 'Post "/pods": connection reset by peer', True),
        (SAME_JOB, "u2", 'Post "/pods": connection reset by peer', False),
        (SAME_JOB, "u1", "pods is forbidden: exceeded quota", False),
        ("twice", "u1", 'Post "/pods": connection reset by peer', False),
    ],
)
def test_a_second_pod_is_excused_only_by_a_lost_reply_to_the_job_controller(promise, uid, cause, is_excused):
    event = {"reason": "FailedCreate", "message": f"Error creating: {cause}", "involvedObject": {"uid": uid}}
    assert is_by_kubernetes(Violation(promise, "ran in a, b, all under the one Job u1"), [event]) == is_excused


def test_a_notice_that_one_job_delivered_twice_is_told_apart():
    assert broken(notices=[notice("clean")] * 2) == {SAME_JOB}


@pytest.mark.parametrize(
    ("pod", "job_uid", "promises"),
    [
        pytest.param("z", "u1", {SAME_JOB}, id="a second pod of the Job"),
        pytest.param("a", "u1", {SAME_JOB}, id="the same pod again"),
        pytest.param("z", "u2", {"twice", "limit"}, id="a second Job"),
    ],
)
def test_a_repeat_under_one_job_is_told_apart_from_a_second_job(pod, job_uid, promises):
    first = [f"{line} 1 u1" for line in SOUND[1:3]]
    second = [f"{line} 1 {job_uid}".replace(" a ", f" {pod} ") for line in SOUND[1:3]]
    assert broken([SOUND[0], first[0], second[0], first[1], second[1], *SOUND[3:]]) == promises


RETRYING = {
    "clean": Expected(1, {0: []}, tries={0: 2}, delay=8, is_pooled=True),
    "archive": Expected(2, {0: [], 60: []}, is_pooled=True),
    "report": Expected(1, {0: [("clean", 0)]}),
}
RETRIED = [
    "start clean 1970-01-01T00:00:00Z a 100 1",
    "start archive 1970-01-01T00:00:00Z b 100 1",
    "fail clean 1970-01-01T00:00:00Z a 101 1",
    "start archive 1970-01-01T00:01:00Z c 102 1",
    "end archive 1970-01-01T00:00:00Z b 103 1",
    "end archive 1970-01-01T00:01:00Z c 103 1",
    "start clean 1970-01-01T00:00:00Z d 109 2",
    "end clean 1970-01-01T00:00:00Z d 110 2",
    "start report 1970-01-01T00:00:00Z e 111 1",
    "end report 1970-01-01T00:00:00Z e 112 1",
]


def in_order(*places):
    return [RETRIED[place] for place in places]


@pytest.mark.parametrize(
    ("log", "notices", "promises"),
    [
        pytest.param(RETRIED, [], set(), id="sound"),
        pytest.param(RETRIED, [notice("clean")], {"notice"}, id="a try is told as a failure"),
        pytest.param(RETRIED[:6], [notice("clean")], {"lost", "status"}, id="a try is lost"),
        pytest.param(RETRIED + [one.replace(" d ", " z ") for one in RETRIED[6:8]], [], {"twice"}, id="a try again"),
        pytest.param([line.replace("d 109", "d 108") for line in RETRIED], [], {"try"}, id="within the delay"),
        pytest.param(in_order(0, 6, 2, 7, 1, 3, 4, 5, 8, 9), [], {"try", "limit"}, id="beside the try before"),
        pytest.param(in_order(0, 1, 2, 3, 4, 5, 8, 9, 6, 7), [], {"early"}, id="a dependent between two tries"),
        pytest.param(in_order(0, 1, 3, 2, 4, 5, 6, 7, 8, 9), [], {"pool"}, id="three in two slots"),
    ],
)
def test_what_goes_wrong_with_tries_and_slots_is_named(log, notices, promises):
    claims = Claims(
        outcomes={(name, planned): "SUCCEEDED" for name, job in RETRYING.items() for planned in job.instances},
        unfinished=dict.fromkeys(RETRYING, 0),
        backfill={"phase": "Complete", "total": 2, "succeeded": 2, "failed": 0},
        stream={"phase": "Suspended", "run": 0, "recentRuns": []},
    )
    assert {one.promise for one in check(RETRYING, [Line.parse(text) for text in log], claims, notices)} == promises


def working_days(count):
    days = WorkingDays(MagicMock(), MagicMock())
    days.release(count)
    return days.expected()


def ran(job, day):
    return [f"{what} {job} 2018-01-{day:02}T06:00:00Z {job}-{day} 1600000000" for what in ("start", "end")]


def test_the_working_days_have_a_holiday_an_extra_day_and_a_moved_run():
    days = {job: [rfc3339(t)[8:10] for t in one.instances] for job, one in working_days(14).items()}
    assert days["sales-publish"] == ["01", "05", "06", "08", "10", "12"]
    assert days["payroll"] == ["05", "10"]


EXTRACT, LOAD, APPROVE, PUBLISH = (ran(f"sales-{task}", 1) for task in ("extract", "load", "approve", "publish"))
RUN = EXTRACT + LOAD + APPROVE + PUBLISH
MONDAY = Line.parse(RUN[0]).planned
DONE = {MONDAY: "Succeeded"}


@pytest.mark.parametrize(
    ("log", "runs", "promises"),
    [
        pytest.param(RUN, DONE, set(), id="sound"),
        pytest.param(RUN[:-2], DONE, {"lost", "status"}, id="a task is lost"),
        pytest.param(RUN + [one.replace("load-1", "z") for one in LOAD], DONE, {"twice"}, id="a task again"),
        pytest.param(LOAD + EXTRACT + APPROVE + PUBLISH, DONE, {"early"}, id="before the task that it comes after"),
        pytest.param(EXTRACT + LOAD + PUBLISH + APPROVE, DONE, {"early"}, id="before the approval"),
        pytest.param(EXTRACT + APPROVE + LOAD + PUBLISH, DONE, {"early"}, id="the approval is asked for too soon"),
        pytest.param(RUN + ran("sales-extract", 2), DONE, {"closed", "unasked"}, id="on a day of the week that is off"),
        pytest.param(RUN + ran("payroll", 3), DONE, {"closed", "unasked"}, id="on a holiday"),
        pytest.param(RUN, {MONDAY: "Running"}, {"status"}, id="an ended run is said to go on"),
        pytest.param(RUN, {}, {"status"}, id="the run is not listed"),
        pytest.param(RUN, DONE | {MONDAY + DAY: "Waiting"}, {"status"}, id="a run is listed on a closed day"),
    ],
)
def test_what_goes_wrong_with_a_pipeline_and_its_calendar_is_named(log, runs, promises):
    expected = working_days(4)
    claims = Claims(
        outcomes={(name, planned): "SUCCEEDED" for name, job in expected.items() for planned in job.instances},
        unfinished=dict.fromkeys(expected, 0),
        backfill={"phase": "Complete", "total": 0, "succeeded": 0, "failed": 0},
        stream={"phase": "Suspended", "run": 0, "recentRuns": []},
        pipeline_runs=runs,
    )
    assert {one.promise for one in check(expected, [Line.parse(text) for text in log], claims, [])} == promises


NEXT_RUN = [line for task in ("extract", "load", "approve", "publish") for line in ran(f"sales-{task}", 5)]


@pytest.mark.parametrize(
    ("lines_before", "upgraded_at", "is_named"),
    [
        pytest.param(len(RUN), 0, False, id="one after the other"),
        pytest.param(len(RUN) - 1, 0, True, id="beside the last pod"),
        pytest.param(len(EXTRACT + LOAD), 0, True, id="during the wait for an approval"),
        pytest.param(len(EXTRACT + LOAD), 1, False, id="beside a run of the release before"),
    ],
)
def test_two_runs_of_the_pipeline_at_a_time_are_named(lines_before, upgraded_at, is_named):
    log = [*RUN[:lines_before], *NEXT_RUN[:2], *RUN[lines_before:], *NEXT_RUN[2:], *ran("payroll", 5)]
    expected, lines = working_days(5), [Line.parse(text) for text in log]
    expected["sales-load"] = expected["sales-load"]._replace(tries={})
    claims = Claims(
        outcomes={(line.job, line.planned): "SUCCEEDED" for line in lines},
        unfinished=dict.fromkeys(expected, 0),
        backfill={"phase": "Complete", "total": 0, "succeeded": 0, "failed": 0},
        stream={"phase": "Suspended", "run": 0, "recentRuns": []},
        pipeline_runs={MONDAY + 4 * DAY: "Succeeded"},
    )
    assert [one.promise for one in check(expected, lines, claims, [], upgraded_at)] == ["runs"] * is_named


@pytest.mark.parametrize("count", [25, 68, 200, 300, 1000])
def test_a_long_run_has_every_kind_of_fault(count):
    faults = Counter(long_plan(count).faults)
    assert faults.total() == count
    assert faults["silence_watch"] >= count // 150
    assert min(faults[kind] for kind in KINDS) >= max(count // 80, 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_seed_orders_all_the_faults_and_spreads_each_kind(seed):
    faults = long_plan(300).faults
    order = in_seeded_order(faults, seed)
    assert Counter(order) == Counter(faults)
    assert order == in_seeded_order(faults, seed) != in_seeded_order(faults, seed + 1)
    assert all(set(order[first : first + 100]) >= set(KINDS) for first in (0, 100, 200))
    places = [place for place, kind in enumerate(order) if kind == "restart_api_server"]
    assert min(later - earlier for earlier, later in pairwise(places)) > 40
