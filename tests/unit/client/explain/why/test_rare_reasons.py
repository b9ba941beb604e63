"""What the commands say where the operator's status gives no reason."""

import pytest

from rondo.api.resources import SCHEDULED_JOBS
from rondo.client.catalog import Catalog
from rondo.client.explain.instances import Instances
from rondo.client.explain.why import root_causes
from rondo.kinds.scheduledjob import retention
from tests.unit.client.explain.pipelines import Pipeline, key, three_levels
from tests.unit.kinds.scheduledjob.support import Paper, at

DAILY = "0 1 * * *"


def test_an_instance_of_a_suspended_backfill():
    pipeline = Pipeline().add("job", DAILY)
    pipeline.jobs["job"].backfill("03-01 00:00", "03-02 00:00", suspend=True)
    instance = pipeline.instances("job").at(at("03-01 01:00"))
    assert (instance.state, instance.reason) == ("Queued", "BackfillSuspended")


def test_an_instance_whose_outcome_is_no_longer_on_record(monkeypatch):
    pipeline = Pipeline().add("job", DAILY).run("03-20 02:00")
    monkeypatch.setattr(retention, "HISTORY_BYTES", 0)
    instance = pipeline.run("03-21 02:00").instances("job").at(at("01:00"))
    assert (instance.state, instance.reason) == ("Unknown", "Forgotten")


def test_a_job_without_any_instance():
    answer = Pipeline().add("job", DAILY, endAt="2026-03-03T00:30:00Z").run("03:00").why("job")
    assert [(step.state, step.reason) for step in answer.steps] == [("Idle", "NoInstances")]


@pytest.mark.parametrize(("time", "reason"), [("02:00", "UpstreamUnfinished"), ("03-12 02:00", "UpstreamHidden")])
def test_behind_a_hidden_upstream_only_the_instances_in_the_status_have_a_known_cause(time, reason):
    up = Paper(DAILY, name="up", namespace="theirs", allowDependentsFrom=["*"], suspend=True)
    down = Paper("0 2 * * *", name="down", on=up)
    down.settle("03-12 03:00")
    catalog = Catalog()
    catalog.put(SCHEDULED_JOBS, down.body)
    instance = Instances(catalog, key("down"), down.now).at(at(time))
    assert (instance.state, instance.reason) == ("Waiting", reason)


def test_an_explanation_that_is_too_long_says_where_it_stops(monkeypatch):
    monkeypatch.setattr(root_causes, "MAX_STEPS", 2)
    answer = three_levels().run("07:00", ingest=["00:15"]).why("report", "06:00")
    assert [step.reason for step in answer.steps[2:]] == ["NotExamined"]
