"""An annotation that is not understood in full starts and marks nothing."""

import pytest

from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_DETAILS_ANNOTATION
from rondo.history.outcomes import Outcome
from tests.unit.kinds.scheduledjob.support import Paper

MARK = '"action": "MarkSucceeded", "plannedTime": "2026-03-03T02:00:00Z"'


@pytest.mark.parametrize(
    ("details", "mistake"),
    [
        ('{"id": "7", "parameters": {"MODE": "full"},}', "is not valid JSON (trailing comma"),
        ('{"id": "7", "parameter": {"MODE": "full"}}', "unknown key 'parameter' (did you mean parameters?)"),
        ('{"id": "7", "MODE": "full"}', "it takes id, parameters, plannedTime, by, note"),
        ('{"id": 7, "parameters": {"MODE": "full"}}', "has the id 7, which must be text in quotes"),
        ('{"parameters": {"MODE": "full"}}', "has no id"),
        ('{"id": "7", "parameters": {"MODE": 1}}', "has a wrong 'parameters.MODE'"),
        ('{"id": "77", "parameters": {"MODE": "full"}}', "has the id '77', but rondo.dev/run-now is '7'"),
        ('["7"]', "is a list"),
        pytest.param("[" * 100_000, "is not valid JSON", id="deep"),
    ],
)
def test_run_now_details_with_a_mistake_start_nothing_until_they_are_mended(details, mistake):
    job = Paper(None, parameters=[{"name": "MODE", "default": "daily"}])
    job.metadata["annotations"][RUN_NOW_DETAILS_ANNOTATION] = details
    assert job.run_now("7") == []
    event = next(each for each in job.events if each.reason == "RunNowRefused")
    assert event.warning and all(
        mistake in text for text in (event.message, job.status.run_now_refusal, job.status.summary)
    )
    assert job.run_now("8", parameters={"MODE": "full"}) == ["00:00"]
    assert (job.variables("00:00")["MODE"], job.status.run_now_refusal) == ("full", None)


@pytest.mark.parametrize(
    ("keys", "name", "mistake"),
    [
        (f'"id": "a", {MARK}, "manuel": true', "a", "unknown key 'manuel' (did you mean manual?)"),
        (f'"id": "a", {MARK},', "", "is not valid JSON"),
        (f'"id": 1, {MARK}', "", "has the id 1"),
        (MARK, "", "has no id"),
        ('"id": "a", "action": "MarkSucceeded"', "a", "lacks the key 'plannedTime'"),
        (f'"id": "a", {MARK}, "force": "maybe"', "a", "has a wrong 'force'"),
    ],
)
def test_a_request_with_a_mistake_marks_nothing_and_is_answered_under_its_id(keys, name, mistake):
    job = Paper("0 2 * * *")
    job.metadata["annotations"][REQUEST_ANNOTATION] = f"{{{keys}}}"
    job.settle()
    (answer,) = job.status.requests
    assert (answer.id, answer.accepted, job.outcome("02:00")) == (name, False, Outcome.NONE)
    assert mistake in answer.message and "RequestRefused" in job.reasons()
