"""Which events become notices, and what those say."""

import json

import pytest

from rondo.api.base import format_instant
from rondo.api.resources import CONTINUOUS_JOBS, NOTIFIERS, SCHEDULED_JOBS
from rondo.api.selectors import Selector
from rondo.controllers import job_facts
from tests.unit.kinds.notifier.world import START, World, variables

ALL = ["Failed", "Late", "Unhealthy", "Recovered", "Succeeded"]
FAILED, RECOVERED = ("Failed", "report", 1), ("Recovered", "report", 1)


def test_a_failure_is_told_once_with_its_cause_its_exit_code_and_the_command():
    world = World().notifier()
    job, words = world.job(), "\"a\" 'b'\n$(TOKEN) $$ `id`"
    planned = job.ends("Failed", exit_code=3, retried=True)
    assert world.told() == []
    job.ends("Failed", planned, exit_code=7, try_number=2, message=words + "\0")
    assert (world.told(), world.told(3600)) == ([FAILED], [])

    (delivery,) = world.created
    given = variables(delivery)
    assert given["RONDO_MESSAGE"] == (
        "ScheduledJob team/report: the instance of 2026-03-02T00:01:00Z failed on try 2 with exit code 7 "
        f"(BackoffLimitExceeded): {words}\ufffd\n"
        "To read its output: rondo logs sj/report 2026-03-02T00:01:00Z -n team\n"
        "To run it again: rondo rerun sj/report 2026-03-02T00:01:00Z -n team"
    )
    assert [given[f"RONDO_{name}"] for name in ("EVENT", "JOB", "TITLE")] == ["Failed", "report", "team/report failed"]
    assert json.loads(given["RONDO_NOTICE"]) == {
        "specversion": "1.0",
        "id": delivery["metadata"]["name"].removeprefix("on-call-"),
        "source": "/apis/rondo.dev/v1alpha1/namespaces/team/notifiers/on-call",
        "type": "dev.rondo.notice.Failed",
        "subject": "report",
        "time": "2026-03-02T00:00:01Z",
        "datacontenttype": "application/json",
        "data": {
            **{"namespace": "team", "kind": "ScheduledJob", "job": "report", "event": "Failed", "count": 1},
            **{"title": given["RONDO_TITLE"], "message": given["RONDO_MESSAGE"], "reason": "BackoffLimitExceeded"},
            **{"plannedTime": "2026-03-02T00:01:00Z", "exitCode": 7},
        },
    }
    assert delivery["metadata"]["labels"] == {"rondo.dev/notifier": "on-call", "rondo.dev/managed": "true"}


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({"trigger": "manual"}, "00:01:00Z -n team\nTo run it again: rondo run-now sj/report -n team"),
        ({"trigger": "manual", "parameters": {"A": "x y", "B": "z" * 99}}, "sj/report -p 'A=x y' -p B -n team"),
        ({"trigger": "backfill", "parameters": {"A": "1"}}, "rerun sj/report 2026-03-02T00:01:00Z -n team"),
        ({"reason": "MarkedFailed"}, "was marked failed. To see by whom and why: rondo history sj/report -n team"),
    ],
)
def test_the_command_fits_the_failure(fields, ending):
    world = World().notifier()
    world.job().ends("Failed", **fields)
    assert world.settle()[0]["message"].endswith(ending)


def test_the_failed_manual_run_of_a_task_leads_to_the_whole_pipeline():
    world = World().notifier()
    world.job("p-a", **{"rondo.dev/pipeline": "p"}).ends("Failed", trigger="manual", parameters={"A": "1"})
    assert world.settle()[0]["message"].endswith("rondo run-now pipeline/p -p A=1 -n team")


def test_an_old_failure_does_not_hide_that_the_job_is_blocked():
    world = World().notifier(groupSeconds=0)
    job = world.job()
    job.ends("Failed")
    job.ends("Succeeded")
    assert [event for event, *_ in world.told()] == ["Failed", "Recovered"]
    job.health("Failed", "an instance failed", blocker="other/ingest")
    (notice,) = world.settle(3600) + world.settle(10)
    assert (notice["event"], "cannot start" in notice["message"]) == ("Unhealthy", True)


def test_nothing_from_before_the_notifier_or_before_an_event_was_added_is_told():
    world = World()
    failed, late, broken = world.job(), world.job("late"), world.job("broken")
    world.now += 100
    failed.ends("Failed")
    late.late()
    broken.health("NotReady")
    assert world.notifier().told(1000) == []
    failed.ends("Succeeded")
    late.late(False)
    broken.health()
    assert (world.told(10), "cursors" in world.status) == ([], False)
    world.edit(events=ALL)
    assert world.told() == []
    world.now += 1
    failed.ends("Succeeded")
    assert world.told() == [("Succeeded", "report", 1)]


def marked(job, planned):
    mark = {"plannedTime": format_instant(planned), "state": "Succeeded", "reason": "MarkedSucceeded"}
    job.write(recent=[mark | {"finishedAt": format_instant(START + 100)}])


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        (lambda job, planned: job.ends("Succeeded", planned), [RECOVERED]),
        (lambda job, planned: job.ends("Succeeded"), [RECOVERED]),
        (marked, [RECOVERED]),
        (lambda job, planned: job.health(), []),  # a rerun has only been accepted, or a day has passed
        (lambda job, planned: job.ends("Succeeded", planned - 600), []),
        (lambda job, planned: job.ends("Succeeded", trigger="manual"), []),
        (lambda job, planned: job.ends("Failed", planned), [FAILED]),
    ],
    ids=["rerun", "next instance", "mark", "healthy only", "older instance", "manual run", "rerun fails"],
)
def test_what_counts_as_recovery_from_a_failure(then, expected):
    world = World().notifier(groupSeconds=0)
    job = world.job()
    planned = job.ends("Failed")
    assert world.told() == [FAILED]
    then(job, planned)
    assert (world.told(), world.told(86400)) == (expected, [])


def test_further_events_become_one_notice_even_if_the_record_has_moved_on():
    world = World().notifier()
    job = world.job()
    job.ends("Failed")
    assert world.told() == [FAILED]
    for state in ["Failed"] * 3 + ["Succeeded"] * 101:
        job.ends(state)
        assert world.told(1) == []
    job.health()
    assert (world.told(195), world.told(1)) == ([], [("Failed", "report", 3)])
    assert "This notice stands for 3 events: 3 Failed." in variables(world.created[-1])["RONDO_MESSAGE"]
    assert (world.told(299), world.told(1), world.told(301)) == ([], [RECOVERED], [])
    job.write(recent=[])
    assert (world.told(7 * 86400), "cursors" in world.status) == ([], False)


@pytest.mark.parametrize("has_failed_before", [False, True])
@pytest.mark.parametrize(("failures", "successes"), [(1, 150), (150, 0), (130, 130)])
def test_more_runs_than_the_record_holds_between_two_looks_are_all_told(has_failed_before, failures, successes):
    world = World().notifier(events=["Failed", "Succeeded"])
    job = world.job()
    if has_failed_before:
        job.ends("Failed")
        assert world.told() == [FAILED]
    for state in ["Failed"] * failures + ["Succeeded"] * successes:
        job.ends(state)
    world.restart()
    assert world.told(300) == [("Failed", "report", failures + successes)]
    assert not successes or f"{failures} Failed, {successes} Succeeded" in variables(world.created[-1])["RONDO_MESSAGE"]
    world.restart()
    assert (world.told(300), world.told(30 * 86400)) == ([], [])
    world.restart()
    assert world.told() == []


def test_a_failure_is_told_even_if_its_job_is_deleted_before_the_next_look():
    world = World().notifier()
    job = world.job()
    job.ends("Failed", exit_code=3)
    world.remove(SCHEDULED_JOBS, job.body)
    assert (world.settle()[0]["exitCode"], world.told(86400)) == (3, [])


def test_another_notifier_is_told_of_after_a_minute_and_the_notifier_itself_never():
    world = World().notifier()
    other = world.job("chat", NOTIFIERS)
    other.health("Failed", "it has not arrived")
    assert (world.told(59), world.told(1)) == ([], [("Unhealthy", "chat", 1)])


def test_an_event_that_an_edit_removes_is_not_sent_even_if_it_waits():
    world = World().notifier()
    job = world.job()
    for expected in ([FAILED], []):
        job.ends("Failed")
        assert world.told() == expected
    world.edit(events=["Late"])
    job.ends("Succeeded")
    assert (world.told(600), world.status["waitingCount"]) == ([], 0)


def test_without_grouping_each_kind_of_event_has_its_own_notice_in_order():
    world = World().notifier(groupSeconds=0, events=ALL)
    job = world.job()
    job.ends("Failed")
    job.ends("Succeeded")
    assert [each["event"] for each in world.settle()] == ["Failed"]
    assert world.told() == [RECOVERED, ("Succeeded", "report", 1)]


def test_each_late_instance_is_told_and_one_that_then_fails_has_not_recovered():
    world = World().notifier(groupSeconds=0, events=["Late", "Recovered"])
    job = world.job()
    for _ in range(2):
        world.now += 60
        job.late()
        assert (world.told(), world.told(5)) == ([("Late", "report", 1)], [])
    job.late(False)
    planned = job.ends("Failed")
    assert world.told() == []
    job.ends("Succeeded", planned)
    assert world.told() == [RECOVERED]


def test_a_continuous_job_is_told_of_once_for_each_stretch_of_trouble():
    world = World().notifier(groupSeconds=0)
    job = world.job("stream", CONTINUOUS_JOBS)
    for _ in range(2):
        job.health("Crashing", "exit code 9. Run: rondo why conj/stream")
        (notice,) = world.settle()
        assert notice["message"] == "ContinuousJob team/stream: exit code 9. Run: rondo why conj/stream"
        job.health("PodNotReady")
        assert world.told(10) == []
        job.health()
        assert world.told(10) == [("Recovered", "stream", 1)]


def test_a_job_is_not_told_of_again_after_leaving_the_selection_but_a_namesake_is_new():
    world = World().notifier(groupSeconds=0, selector={"matchLabels": {"team": "sales"}})
    job = world.job(team="sales")
    job.ends("Failed")
    assert world.told() == [FAILED]
    for team, count in (("other", 0), ("sales", 1)):
        job.body["metadata"]["labels"]["team"] = team
        job.write()
        assert (world.told(10), world.status["jobCount"]) == ([], count)
    world.remove(SCHEDULED_JOBS, job.body)
    world.job(team="sales").ends("Failed")
    assert world.told() == [FAILED]


def test_a_damaged_record_is_not_taken_for_an_empty_one_and_disturbs_no_other_job():
    world = World().notifier(groupSeconds=0)
    job = world.job()
    job.ends("Failed")
    assert world.told() == [FAILED]
    whole = job.body["status"]["record"]
    job.write(record={"runs": "?", "runCount": "many"})
    world.job("other").ends("Failed")
    assert world.told() == [("Failed", "other", 1)]
    job.write(record=whole)
    assert world.told() == []


def test_a_change_of_one_job_reads_one_record_and_a_success_costs_no_write(monkeypatch):
    world = World().notifier()
    jobs = [world.job(f"job-{index}") for index in range(250)]
    world.settle()
    read, facts_of, writes = [], job_facts.facts_of, world.writes
    monkeypatch.setattr(job_facts, "facts_of", lambda *given: read.append(given) or facts_of(*given))
    jobs[7].ends("Succeeded")
    assert (world.told(), len(read), world.writes, world.wake_at) == ([], 1, writes, None)
    jobs[7].write(runningCount=1)
    assert not any(item.resource.kind == "Notifier" for item in world.woken)


@pytest.mark.parametrize(
    ("operator", "values", "expected"),
    [("In", ["a"], "a"), ("NotIn", ["a"], "b-"), ("Exists", [], "ab"), ("DoesNotExist", [], "-")],
)
def test_selectors_mean_what_they_do_in_kubernetes(operator, values, expected):
    selector = Selector(match_expressions=[{"key": "team", "operator": operator, "values": values}])
    candidates = {"a": {"team": "a"}, "b": {"team": "b"}, "-": {}}
    assert "".join(name for name, labels in candidates.items() if selector.matches(labels)) == expected
