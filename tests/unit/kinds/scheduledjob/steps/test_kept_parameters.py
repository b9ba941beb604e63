"""A failed or cancelled instance runs again with the values of its last run, or not at all."""

import json
import random

import pytest

from rondo.api.scheduledjob_status import StoredParameters
from rondo.history.outcomes import Outcome
from rondo.history.parameters import values_at, with_values
from rondo.kinds.backfill.decide import decide_backfill
from rondo.kinds.scheduledjob.reading import read_job
from tests.unit.kinds.scheduledjob.support import Paper, at

DECLARED = [{"name": "TARGET", "default": "production"}, {"name": "MODE", "default": "append"}]
STAGING = {"TARGET": "staging"}
ONE = "01:00", "01:01"


def staged(schedule="0 * * * *", end="01:01", **spec):
    job = Paper(schedule, created="12:30", suspend=True, parameters=DECLARED, **spec)
    job.backfill("01:00", end, name="first", parameters=STAGING)
    return job


def values(job, time="01:00"):
    assert job.unfinished() == [time]
    return job.variables(time)["TARGET"], job.variables(time)["MODE"]


def status_of_last(job):
    return decide_backfill(job.backfills[-1], read_job(job.body), job.now).status


@pytest.mark.parametrize(
    ("ok", "spec", "wanted"),
    [
        (False, {}, ("staging", "append")),
        (False, {"parameters": {"MODE": "replace"}}, ("staging", "replace")),
        (False, {"parameters": {"TARGET": "production"}}, ("production", "append")),
        (False, {"defaultParameters": True}, ("production", "append")),
        (False, {"defaultParameters": True, "parameters": {"MODE": "replace"}}, ("production", "replace")),
        (True, {}, ("production", "append")),
    ],
)
def test_only_a_repair_keeps_values_and_the_next_repair_keeps_those(ok, spec, wanted):
    job = staged()
    job.finish("01:00", ok=ok)
    job.backfill(*ONE, reprocess="All", **spec)
    assert values(job) == wanted
    assert status_of_last(job).kept_parameters == (1 if wanted[0] == "staging" else None)
    job.finish("01:00", ok=False)
    job.backfill(*ONE, name="third", reprocess="Failed")
    assert values(job) == wanted


@pytest.mark.parametrize("action", ["Cancel", "MarkFailed"])
def test_an_instance_that_never_started_keeps_the_values_that_it_was_to_have(action):
    job = staged(end="02:01")
    assert job.request(action, "02:00").accepted
    job.finish("01:00")
    job.backfills.clear()
    job.backfill("01:00", "02:01", reprocess="Failed")
    assert values(job, "02:00") == ("staging", "append")


def test_one_that_its_upstream_cancels_keeps_them_although_an_earlier_run_had_none():
    upstream = Paper("0 * * * *", name="up")
    upstream.drain("01:00")
    job = Paper(
        "0 * * * *", created="00:30", on=(upstream, {"rule": "Nearest", "onFailure": "Cancel"}), parameters=DECLARED
    )
    job.drain("01:00")
    upstream.request("MarkFailed", "01:00")
    job.backfill(*ONE, name="first", reprocess="All", parameters=STAGING)
    assert job.outcome("01:00") == Outcome.CANCELLED
    job.backfill(*ONE, reprocess="Failed", ignoreDependencies=True)
    assert values(job) == ("staging", "append")


def test_a_success_that_is_marked_failed_keeps_them_under_a_new_name():
    old = staged()
    old.finish("01:00")
    old.request("MarkFailed", "01:00")
    job = Paper("0 * * * *", name="new", created="12:40", source=old, historyFrom="job", parameters=DECLARED)
    job.backfill(*ONE, reprocess="Failed")
    assert values(job) == ("staging", "append")


def test_a_rerun_that_takes_over_a_retry_keeps_them():
    job = staged(retry={"limit": 3})
    job.exit("01:00", 1)
    job.backfill(*ONE, reprocess="All")
    assert values(job) == ("staging", "append")


def test_the_values_of_a_job_whose_start_was_never_saved_are_kept():
    job = staged()
    job.finish("01:00", ok=False)
    job.backfill(*ONE, name="second", reprocess="Failed", parameters={"TARGET": "test"}, suspend=True)
    paused = job.backfills.pop()
    job.backfills.append(paused.model_copy(update={"spec": paused.spec.model_copy(update={"suspend": False})}))
    job.step(crash_before_status=True)
    job.finish("01:00", ok=False)
    job.backfill(*ONE, reprocess="Failed")
    assert values(job) == ("test", "append")


def after_a_failure_and_120_runs():
    job = staged("* * * * *", end="03:01")
    job.drain(failing=["01:00"])
    job.backfills.clear()
    assert at("01:00") not in {run.planned_time for run in job.runs}
    return job


def test_values_outlast_the_record_of_runs():
    job = after_a_failure_and_120_runs()
    job.backfill("01:00", "03:01", reprocess="Failed")
    assert values(job) == ("staging", "append")
    assert any("1 with the parameters of their last run" in each.message for each in status_of_last(job).conditions)


def test_after_an_upgrade_the_record_gives_the_values_and_an_older_failure_is_refused():
    job = after_a_failure_and_120_runs()
    job.request("MarkFailed", "01:01")
    job.backfill("03:00", "03:01", name="newest", reprocess="All", parameters={"TARGET": "test"})
    job.finish("03:00", ok=False)
    del job.stored["history"]["parameters"]
    assert job.backfill(*ONE, name="old", reprocess="Failed") == []
    assert (status_of_last(job).phase, status_of_last(job).conditions[0].reason) == ("Failed", "ParametersUnknown")
    assert job.backfill(*ONE, name="told", reprocess="Failed", defaultParameters=True) == ["01:00"]
    job.finish("01:00")
    job.backfill("03:00", "03:01", reprocess="Failed")
    assert values(job, "03:00") == ("test", "append")


def test_values_that_the_job_no_longer_allows_are_refused():
    job = staged()
    job.finish("01:00", ok=False)
    job.edit(parameters=[{"name": "DESTINATION", "default": "production"}])
    assert job.backfill(*ONE, reprocess="Failed") == []
    assert "no parameter 'TARGET'" in status_of_last(job).message


def test_values_that_are_dropped_while_the_repair_waits_fail_it_without_a_run():
    job = staged()
    job.finish("01:00", ok=False)
    job.backfill(*ONE, reprocess="Failed", suspend=True)
    job.stored["history"]["parameters"]["given"][0]["times"] = "damaged"
    paused = job.backfills.pop()
    job.backfills.append(paused.model_copy(update={"spec": paused.spec.model_copy(update={"suspend": False})}))
    assert job.settle() == []
    assert (job.status.recent[0].reason, status_of_last(job).phase) == ("ParametersUnknown", "Failed")


@pytest.mark.parametrize("seed", range(5))
def test_what_is_stored_stays_small_and_is_either_right_or_unknown(seed):
    rng, stored, truth = random.Random(seed), StoredParameters(), {}
    times = range(at("00:00"), at("12:00"), 60)
    for _ in range(150):
        given = rng.choice([{}, STAGING, {"TARGET": rng.randbytes(rng.choice((4, 128))).hex()}, {"A": "x" * 9000}])
        first = rng.randrange(len(times))
        news = dict.fromkeys(times[first : first + rng.choice((1, 1, 30))], given)
        stored = with_values(stored, news, lambda among: among[0] % 120 == 0)
        truth |= news
        found = values_at(stored, times)
        assert all(found.get(time, {}) in (None, truth.get(time, {})) for time in times)
        assert len(json.dumps(stored.to_json(), separators=(",", ":"))) < 8500
    assert None in found.values() and any(found.values())
