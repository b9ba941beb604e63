"""What a ScheduledJob and a Backfill say in situations that seldom arise."""

import pytest

from rondo.api.backfill import Progress
from rondo.api.conditions import find_condition
from rondo.kinds.backfill.decide import decide_backfill
from rondo.kinds.scheduledjob import retention
from rondo.kinds.scheduledjob.reading import Unreadable, read_job
from tests.unit.kinds.scheduledjob.support import Paper, at

DAILY = "0 1 * * *"


@pytest.mark.parametrize(("suspend", "reason"), [(True, "JobSuspended"), (False, "Started")])
def test_a_running_instance_says_when_its_job_is_suspended(suspend, reason):
    job = Paper(DAILY)
    job.settle("01:00")
    job.job("01:00")["spec"] = job.job("01:00")["spec"] | {"suspend": suspend}
    job.settle()
    assert [(each.state, each.reason) for each in job.status.active] == [("Running", reason)]


def test_a_job_that_appears_after_its_instance_has_ended_is_stopped():
    job = Paper(DAILY)
    job.settle("01:00")
    late = job.job("01:00")
    job.remove("01:00")
    job.settle("02:00")
    assert job.status.recent[0].reason == "JobLost"
    job.jobs.append(late)
    job.settle()
    assert (job.stopped, job.reasons().count("StrayJob")) == (["01:00"], 1)


@pytest.mark.parametrize(("field", "value"), [("concurrencyPolicy", "Sometimes"), ("startAt", "soon")])
def test_a_spec_that_cannot_be_read_names_its_field(field, value):
    body = Paper(DAILY).body
    with pytest.raises(Unreadable) as raised:
        read_job(body | {"spec": body["spec"] | {field: value}})
    assert raised.value.finding.reason == "InvalidSpec"
    assert raised.value.finding.message.startswith(f"spec.{field}: ")


@pytest.mark.parametrize(("budget", "warnings"), [(0, 1), (retention.HISTORY_BYTES, 0)])
def test_a_full_history_warns_when_it_drops_instances_that_have_not_started(monkeypatch, budget, warnings):
    job = Paper(DAILY, suspend=True)
    job.settle("03-05 02:00")
    assert job.request("Cancel", "03-04 01:00").accepted
    monkeypatch.setattr(retention, "HISTORY_BYTES", budget)
    job.now = at("03-20 02:00")
    assert (job.decide().wake_at == job.now) == bool(warnings)
    job.settle()
    assert job.reasons().count("InstancesForgotten") == warnings


@pytest.mark.parametrize("phase", ["Complete", "Failed"])
def test_an_ended_backfill_that_has_lost_its_conditions_gives_its_phase_as_the_reason(phase):
    job = Paper(DAILY)
    job.backfill("03-01 00:00", "03-02 00:00")
    backfill = job.backfills[0]
    counts = Progress(total=1).to_json()
    ended = type(backfill).model_validate(backfill.to_json() | {"status": {"phase": phase} | counts})
    status = decide_backfill(ended, read_job(job.body), at("02:00")).status
    assert (status.phase, find_condition(status.conditions, phase).reason) == (phase, phase)
