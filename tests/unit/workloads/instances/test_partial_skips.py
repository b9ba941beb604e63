"""A skip beside other containers, other indexes and other days."""

import pytest

from rondo.history.outcomes import Outcome
from tests.unit.kinds.scheduledjob.support import Paper
from tests.unit.workloads.instances.pods import TIME, add_pod, ends, report, started, take_away

TWO = {"containers": [{"name": "c0"}, {"name": "c1"}]}
SIDECAR = {"initContainers": [{"name": "init", "restartPolicy": "Always"}]}
INDEXED = {"completionMode": "Indexed", "completions": 3, "backoffLimit": 0}


def rules(job):
    listed = job.job(TIME)["spec"]["podFailurePolicy"]["rules"]
    return [(rule["action"], rule["onExitCodes"]["containerName"]) for rule in listed]


@pytest.mark.parametrize(
    ("codes", "init", "spec", "state", "code"),
    [
        ((99, 99), None, {}, "Skipped", 99),
        ((99, 0), None, {}, "Succeeded", 0),
        ((99, 1), None, {}, "Failed", 1),
        ((1, 99), None, {}, "Failed", 1),
        ((), 99, {}, "Skipped", 99),
        ((1, 0), 99, SIDECAR, "Failed", 1),
        ((99, 99), 143, SIDECAR, "Skipped", 99),
    ],
)
def test_containers(codes, init, spec, state, code):
    job = started(pod_spec=TWO, skipExitCode=99, retry={"limit": 1})
    add_pod(job, *codes, init=init, **spec)
    report(job, "Failed", failed=1)
    assert [(run.state, run.exit_code, run.retried) for run in job.runs] == [(state, code, state == "Failed")]


@pytest.mark.parametrize(
    ("codes", "state", "code"),
    [
        ((99, 99, 99), "Skipped", 99),
        ((99, 0, 0), "Succeeded", 0),
        ((1, 0, 99), "Failed", 1),
        ((99, 1, 99), "Failed", 1),
    ],
)
def test_indexes(codes, state, code):
    job = started(INDEXED, skipExitCode=99)
    for index, each in enumerate(codes):
        report(job, active=1, succeeded=codes[:index].count(0), failed=index - codes[:index].count(0))
        assert (job.runs, job.stopped) == ([], [])
        add_pod(job, each, index=index)
    report(job, "Failed", "FailedIndexes", succeeded=codes.count(0), failed=3 - codes.count(0))
    assert [(run.state, run.exit_code) for run in job.runs] == [(state, code)]


def test_an_index_that_answers_an_eviction_with_the_code_has_not_skipped():
    job = started(INDEXED, skipExitCode=99, retry={"limit": 1})
    add_pod(job, 99, index=0), add_pod(job, 0, index=1), take_away(job, add_pod(job, 99, index=2))
    report(job, "Failed", "FailedIndexes", succeeded=1, failed=2)
    assert ends(job) == [("Failed", "Evicted", True)]


@pytest.mark.parametrize(("codes", "is_stopped"), [((99, 99), False), ((1, 99), False), ((1, 1), True)])
def test_only_failures_count_against_max_failed_indexes(codes, is_stopped):
    job = started(INDEXED | {"backoffLimitPerIndex": 0, "maxFailedIndexes": 1}, skipExitCode=99)
    for index, code in enumerate(codes):
        add_pod(job, code, index=index)
    report(job, failed=2, active=1)
    assert ends(job) == [("Failed", "MaxFailedIndexesExceeded", False)] * is_stopped


def test_kubernetes_is_told_that_a_failure_wins_and_that_sidecars_do_not_count():
    inits = {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}, {"name": "init"}]}
    job = started(pod_spec=TWO | inits | {"restartPolicy": "OnFailure"}, skipExitCode=99)
    assert rules(job) == [("Count", "c0"), ("Count", "c1"), ("FailJob", "init"), ("FailJob", "c0"), ("FailJob", "c1")]


@pytest.mark.parametrize(
    "given", [INDEXED, {"completions": 3, "backoffLimit": 0}, {"parallelism": 3, "backoffLimit": 0}]
)
def test_a_skip_ends_one_index_only(given):
    job = started(given, skipExitCode=99)
    spec = job.job(TIME)["spec"]
    assert (rules(job), spec["completions"], spec["backoffLimitPerIndex"]) == ([("FailIndex", "c0")], 3, 0)
    assert (spec["completionMode"], "backoffLimit" in spec) == ("Indexed", False)


def test_the_previous_instance_is_the_last_one_that_had_work():
    job = Paper("0 * * * *", created="00:30", skipExitCode=99, dependsOnPrevious=True)
    job.drain("01:00")
    for time in ("02:00", "03:00"):
        assert job.settle(time) == [time]
        job.exit(time, 99)
    job.request("MarkFailed", "01:00")
    assert (job.outcome("03:00"), job.settle("04:00")) == (Outcome.NO_WORK, [])
    assert (job.status.unstarted[0].reason, "T01:00" in job.status.unstarted[0].message) == ("PreviousFailed", True)
    job.request("MarkSucceeded", "01:00")
    assert job.started[-1] == "04:00"


@pytest.mark.parametrize(("has_no_work", "starts"), [(True, ["02:00"]), (False, [])])
def test_a_task_looks_past_an_upstreams_lack_of_work_but_not_past_its_missed_deadline(has_no_work, starts):
    first = Paper("0 * * * *", name="first", created="00:30", skipExitCode=99, startingDeadlineSeconds=60)
    task = {"pipeline": "sales", "name": "second"}
    second = Paper("0 * * * *", created="00:30", on=(first, {"rule": "SameTime"}), task=task, dependsOnPrevious=True)
    if has_no_work:
        first.settle("01:00")
        first.exit("01:00", 99)
    first.drain("02:00")
    assert (second.settle("02:00"), second.outcome("01:00")) == (
        starts,
        Outcome.NO_WORK if has_no_work else Outcome.MISSING,
    )
