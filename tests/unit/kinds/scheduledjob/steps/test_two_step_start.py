"""A Job that is created suspended runs only once the stored status names it. A late one never runs beside another."""

from copy import deepcopy
from dataclasses import replace

import pytest

from rondo.api.names import HELD_ANNOTATION
from rondo.kinds.scheduledjob.decide import decide
from tests.unit.kinds.scheduledjob.support import TEMPLATE, Paper, at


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


def held_up(paper):
    """The Job of a create that has not arrived."""
    paper.step(crash_before_status=True)
    paper.now += 1
    return paper.jobs.pop()


@pytest.mark.parametrize("successor_has_the_setting", [True, False])
def test_after_a_crash_it_is_replaced_once_no_earlier_status_write_can_land(successor_has_the_setting):
    paper = due_in_two_steps()
    paper.jobs.append(first := held_up(paper))
    paper.two_step_start, before = successor_has_the_setting, paper.status
    decision = paper.step()
    assert (decision.starts, decision.resumes, paper.jobs) == ([], [], [])
    assert decision.status.discarded_jobs != before.discarded_jobs
    paper.settle()
    assert (first["spec"]["suspend"], bool(paper.job("02:00")["spec"].get("suspend"))) == (True, False)


def test_a_pass_that_decides_again_keeps_the_job_that_it_has_created():
    paper = due_in_two_steps()
    paper.jobs.append(job := held_up(paper))
    decision = decide(replace(paper.snapshot(None), created=[job["metadata"]["name"]]), paper.now)
    assert (decision.deletes, decision.resumes) == ([], [])
    assert [each.ticket for each in decision.status.active] == [job["metadata"]["annotations"][HELD_ANNOTATION]]


def test_a_late_job_does_not_run_against_a_suspension():
    paper = due_in_two_steps()
    late = held_up(paper)
    paper.edit(suspend=True)
    paper.jobs.append(late)
    paper.settle()
    assert (paper.jobs, paper.status.active, late["spec"]["suspend"]) == ([], (), True)


def test_a_late_job_does_not_run_against_a_limit():
    paper = due_in_two_steps()
    late = held_up(paper)
    paper.edit(suspend=True)
    paper.run_now("1")
    paper.edit(suspend=False)
    paper.jobs.append(late)
    paper.settle()
    assert ([each.trigger for each in paper.status.active], late["spec"]["suspend"]) == (["manual"], True)


def test_a_late_job_does_not_take_the_place_of_one_that_was_deleted_by_hand():
    paper = due_in_two_steps()
    late = held_up(paper)
    paper.settle()
    paper.jobs = [late]
    paper.settle()
    assert (paper.jobs, paper.status.recent[0].reason, late["spec"]["suspend"]) == ([], "JobLost", True)


def test_a_job_that_release_0_2_0_has_held_and_recorded_is_resumed():
    paper = due_in_two_steps()
    paper.step()
    paper.job("02:00")["metadata"]["annotations"][HELD_ANNOTATION] = "true"
    del paper.stored["active"][0]["ticket"]
    assert len(paper.step().resumes) == 1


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
    assert (paper.jobs, late["spec"]["suspend"], paper.outcome("02:00").name) == ([], True, "SUCCEEDED")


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
