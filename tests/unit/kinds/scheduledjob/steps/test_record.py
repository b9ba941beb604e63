"""Parameters, and the record of runs and people."""

import json

import pytest

from rondo.api.names import SUSPEND_DETAILS_ANNOTATION
from rondo.kinds.backfill.decide import decide_backfill
from rondo.kinds.scheduledjob.reading import read_job
from tests.unit.kinds.scheduledjob.support import Paper, at

DAILY = "0 2 * * *"
DECLARED = [{"name": "MODE", "default": "delta", "allowed": ["delta", "full"]}, {"name": "TABLE", "default": "$(X)"}]


def test_values_are_text_and_an_override_holds_for_one_run():
    job = Paper(DAILY, parameters=DECLARED)
    job.run_now("1", parameters={"MODE": "full"})
    assert {"MODE": "full", "TABLE": "$$(X)"}.items() <= job.variables("00:00").items()
    job.drain("00:30")
    job.run_now("2")
    assert job.variables("00:30")["MODE"] == "delta"
    job.drain()
    assert [run.parameters for run in job.runs] == [None, {"MODE": "full"}]


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"MOOD": "full"}, "no parameter 'MOOD'"),
        ({"MODE": "half"}, "use one of 'delta', 'full'"),
        ({"TABLE": "x" * 257}, "at most 256 characters"),
        ({"TABLE": "\0"}, "NUL"),
    ],
)
def test_a_run_now_with_bad_values_runs_nothing(parameters, words):
    job = Paper(DAILY, parameters=DECLARED)
    assert job.run_now("1", parameters=parameters) == []
    (refused,) = job.status.recent
    assert (refused.reason, words in refused.message, job.status.last_handled_run_now) == (
        "RunNowRefused" if "256" in words else "InvalidParameters",
        True,
        "1",
    )


def test_a_backfill_with_bad_values_runs_nothing():
    job = Paper(DAILY, parameters=DECLARED)
    assert job.backfill("03-01 00:00", "00:00", parameters={"MODE": "half"}) == []
    status = decide_backfill(job.backfills[0], read_job(job.body), job.now).status
    assert (status.phase, "MODE cannot be 'half'" in status.message) == ("Failed", True)


@pytest.mark.parametrize(
    ("declared", "field"),
    [
        ([DECLARED[0], DECLARED[0]], "spec.parameters[1].name"),
        ([{**DECLARED[0], "default": "half"}], "spec.parameters[0].default"),
    ],
)
def test_a_bad_declaration_stalls(declared, field):
    assert Paper(DAILY, parameters=declared).condition("Stalled").message.startswith(field)


def test_repairs_add_to_the_record_and_erase_nothing():
    job = Paper(DAILY, parameters=DECLARED)
    job.settle("02:00")
    job.now += 90
    job.exit("02:00", 7)
    job.request("MarkSucceeded", "02:00", by="ana", note="loaded by hand")
    job.backfill(
        "02:00", "02:01", reprocess="All", parameters={"MODE": "full"}, details={"action": "Rerun", "by": "bo"}
    )
    job.drain()
    assert not job.request("Cancel", "02:00", by="nobody").accepted
    job.metadata["annotations"][SUSPEND_DETAILS_ANNOTATION] = json.dumps({"id": "1", "by": "cy", "note": "audit"})
    job.edit(suspend=True)
    job.edit(suspend=False)
    assert [(each.action, each.by, each.note) for each in job.actions] == [
        ("Resume", None, None),
        ("Suspend", "cy", "audit"),
        ("Rerun", "bo", None),
        ("MarkSucceeded", "ana", "loaded by hand"),
    ]
    rerun, failed = job.runs
    assert (rerun.trigger, rerun.parameters, rerun.number) == ("backfill", {"MODE": "full"}, 2)
    assert (failed.started_at, failed.finished_at, failed.exit_code) == (at("02:00"), at("02:01:30"), 7)


def test_runs_never_push_out_actions():
    job = Paper("* * * * *", maxConcurrent=50)
    job.run_now("1", by="ana")
    job.settle("02:00")
    while job.unfinished():
        for each in job.jobs:
            each["status"].setdefault("conditions", [{"type": "Complete", "status": "True"}])
        job.settle()
    assert (len(job.runs), job.runs[0].number, [each.by for each in job.actions]) == (100, 122, ["ana"])


def test_a_job_without_a_schedule_is_no_upstream_and_can_be_given_one():
    job = Paper(None)
    assert (job.settle("05:00"), job.wake_at, job.status.summary) == ([], None, "runs only when asked")
    assert "has no planned times" in Paper(DAILY, name="report", on=job).condition("Ready").message
    assert (job.edit(schedule="0 * * * *"), job.settle("06:00")) == ([], ["06:00"])
