"""What `why` and `list` make of an instance that is held up without having failed."""

from rondo.client.explain.health.summaries import summaries
from tests.unit.client.explain.pipelines import Pipeline, three_levels
from tests.unit.kinds.scheduledjob.steps.test_true_record import created_again
from tests.unit.kinds.scheduledjob.support import at
from tests.unit.workloads.instances.test_causes import meshed

HOURLY = "0 * * * *"


def commands(answer):
    return [each.line for each in answer.commands]


def test_a_wait_behind_a_blocked_upstream_leads_to_the_failure():
    answer = three_levels().run("07:00", ingest=["01:30"]).why("report")
    assert [(step.key.name, step.reason) for step in answer.steps[:2]] == [
        ("report", "UpstreamBlocked"),
        ("rollup", "UpstreamFailed"),
    ]
    assert "rondo rerun ingest 2026-03-03T01:30:00Z -n default" in commands(answer)


def test_a_wait_for_the_pod_of_a_deleted_job_says_how_to_find_it():
    pipeline = Pipeline().add("job", HOURLY, created="00:30")
    old = pipeline.jobs["job"]
    old.settle("01:00")
    old.add_pod("01:00", {"phase": "Running"})
    pipeline.jobs["job"], pipeline.now = created_again(old, "01:01"), "02:00"
    pipeline.jobs["job"].settle("02:00")
    answer = pipeline.why("job")
    assert [(step.state, step.reason, step.root) for step in answer.steps] == [("Queued", "PredecessorRunning", True)]
    assert commands(answer) == ["kubectl get jobs,pods -l rondo.dev/scheduled-job=job -n default"]


def test_a_container_that_outlives_another_is_named_and_is_trouble_only_after_an_hour():
    pipeline = Pipeline().add("job", "0 2 * * *", dueAfterSeconds=3600)
    job = pipeline.jobs["job"]
    job.settle("02:00")
    job.add_pod("02:00", meshed(0))

    def line_at(time):
        pipeline.now = time
        job.settle(time)
        (line,) = summaries(pipeline.catalog(), at(time))
        return line

    line = line_at("02:30")
    assert (line.state, line.trouble, "cannot end until proxy does" in line.message) == ("Running", False, True)
    assert commands(pipeline.why("job"))[-1] == "rondo mark-succeeded job 2026-03-03T02:00:00Z -n default"
    assert line_at("03:01").health.trouble.reason == "PartlyFinished"
