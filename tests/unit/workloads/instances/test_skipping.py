"""skipExitCode."""

import pytest

from rondo.history.outcomes import Outcome
from tests.unit.kinds.scheduledjob.support import Paper

DAILY = "0 2 * * *"
RULE = {"action": "FailJob", "onExitCodes": {"containerName": "main", "operator": "In", "values": [99]}}
EXITED = {"terminated": {"exitCode": 99}}


def running(restart="Never", **job_spec):
    pod = {"restartPolicy": restart, "containers": [{"name": "main", "image": "busybox"}]}
    template = {"spec": {"template": {"spec": pod}, **job_spec}}
    job = Paper(DAILY, skipExitCode=99, retry={"limit": 3}, jobTemplate=template)
    job.settle("02:00")
    return job


@pytest.mark.parametrize(
    ("given", "rules"),
    [
        ({}, [RULE]),
        ({"podFailurePolicy": {"rules": [{"action": "Ignore"}]}}, [RULE, {"action": "Ignore"}]),
        ({"restart": "OnFailure"}, None),
        ({"podReplacementPolicy": "TerminatingOrFailed"}, None),
    ],
)
def test_the_job_gives_up_at_that_code_where_kubernetes_allows_it(given, rules):
    assert running(**given).job("02:00")["spec"].get("podFailurePolicy", {}).get("rules") == rules


@pytest.mark.parametrize(("on_missing", "outcome"), [("Skip", Outcome.NO_WORK), ("Ignore", Outcome.SUCCEEDED)])
def test_a_skip_is_not_retried_and_spreads_unless_it_is_ignored(on_missing, outcome):
    job = running()
    job.exit("02:00", 99, "PodFailurePolicy")
    assert [(run.state, run.reason, run.exit_code) for run in job.runs] == [("Skipped", "SkippedByJob", 99)]
    assert (job.settle("03:00"), job.stopped, job.condition("Healthy").status) == ([], [], "True")
    dependent = Paper(DAILY, name="report", on=(job, {"onMissing": on_missing}))
    dependent.drain("03:00")
    assert dependent.outcome("02:00") == outcome


@pytest.mark.parametrize(
    ("restart", "containers", "is_stopped"),
    [
        ("Never", [{"name": "main", "state": EXITED}], False),
        ("OnFailure", [{"name": "main", "state": {"waiting": {}}, "lastState": EXITED}], True),
        ("OnFailure", [{"name": "main", "state": EXITED}, {"name": "other", "state": {"running": {}}}], False),
    ],
)
def test_a_job_that_would_go_on_is_stopped_once_all_its_containers_have_skipped(restart, containers, is_stopped):
    job = running(restart)
    job.add_pod("02:00", {"phase": "Running", "containerStatuses": containers})
    assert (bool(job.stopped), job.outcome("02:00") == Outcome.NO_WORK) == (is_stopped, is_stopped)


def test_the_jobs_own_message_tells_once_its_pod_has_gone():
    job = running()
    job.exit("02:00", 99, "PodFailurePolicy", settle=False)
    job.pods.clear()
    message = "Container main for pod default/p failed with exit code 99 matching FailJob rule at index 0"
    job.job("02:00")["status"]["conditions"][0]["message"] = message
    job.settle()
    assert job.outcome("02:00") == Outcome.NO_WORK


def test_another_code_is_a_failure():
    job = running()
    job.exit("02:00", 9)
    assert job.status.active[0].reason == "RetryBackoff"
