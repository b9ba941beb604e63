"""A Job that is created suspended runs only once the stored status names it. A late one never runs beside another."""

from copy import deepcopy

import pytest

from rondo.api.names import HELD_ANNOTATION
from tests.unit.scheduled.support import TEMPLATE, Paper, at


def due_in_two_steps(**spec):
    paper = Paper("0 2 * * *", **spec)
    paper.two_step_start, paper.now = True, at("02:00")
    return paper


def test_the_job_is_resumed_in_the_pass_after_its_record():
    paper = due_in_two_steps()
    assert paper.step().wake_at == paper.now
    assert paper.job("02:00")["spec"]["suspend"] is True
    paper.step()
    assert paper.job("02:00")["spec"]["suspend"] is False
    assert paper.status.active[0].reason == "Started"
    assert not paper.decide().resumes


@pytest.mark.parametrize("successor_has_the_setting", [True, False])
def test_after_a_crash_it_is_recorded_first(successor_has_the_setting):
    paper = due_in_two_steps()
    paper.step(crash_before_status=True)
    paper.two_step_start = successor_has_the_setting
    assert not paper.step(crash_before_status=True).resumes
    paper.settle()
    assert (paper.started, paper.job("02:00")["spec"]["suspend"]) == (["02:00"], False)


def test_one_that_is_cancelled_in_between_never_runs():
    paper = due_in_two_steps()
    paper.step()
    paper.request("Cancel", "02:00")
    assert (paper.stopped, paper.job("02:00")["spec"]["suspend"]) == (["02:00"], True)


def test_one_that_is_created_late_never_runs():
    paper = due_in_two_steps(successfulJobsHistoryLimit=0)
    paper.step()
    late = deepcopy(paper.job("02:00"))
    paper.settle()
    paper.finish("02:00")
    paper.jobs.append(late)
    paper.settle()
    assert (paper.stopped, late["spec"]["suspend"], paper.outcome("02:00").name) == (["02:00"], True, "SUCCEEDED")


@pytest.mark.parametrize(
    "template",
    [
        {"spec": TEMPLATE["spec"] | {"suspend": True}},
        TEMPLATE | {"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "batch"}}},
    ],
)
def test_a_job_that_another_is_to_resume_is_left_to_it(template):
    paper = due_in_two_steps(jobTemplate=template)
    paper.settle()
    assert HELD_ANNOTATION not in paper.job("02:00")["metadata"]["annotations"]
    assert paper.job("02:00")["spec"].get("suspend") == template["spec"].get("suspend")


def test_a_late_job_is_stopped_when_a_backfill_runs_its_instance():
    paper = Paper("0 2 * * *")
    paper.now = at("02:00")
    paper.step(crash_before_status=True)
    late = paper.jobs.pop()
    paper.backfill("02:00", "02:01")
    paper.jobs.append(late)
    paper.settle()
    assert [each.trigger for each in paper.status.active] == ["backfill"]
    assert "deletionTimestamp" in late["metadata"]
