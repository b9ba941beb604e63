"""Fields that older CRDs have removed are not mistaken for an edit."""

import pytest

from tests.unit.scheduled.support import Paper


def retried():
    return Paper("0 2 * * *", retry={"limit": 1})


@pytest.mark.parametrize("was_edited_meanwhile", [False, True])
def test_a_job_that_has_lost_its_fields_waits_for_its_manifest(was_edited_meanwhile):
    job = retried()
    del job.spec["retry"]
    if was_edited_meanwhile:
        job.metadata["generation"] += 1
        job.stored["conditions"][0] |= {"status": "False", "reason": "StatusTooNew", "observedGeneration": 2}
    assert job.settle("02:00") == job.settle("03:00") == []
    assert (job.condition("Stalled").reason, job.status.history.version) == ("FieldsDropped", 2)
    assert job.edit(retry={"limit": 1}) == ["02:00"]


def test_a_field_that_its_author_removes_is_an_edit_and_the_first_release_can_run_the_job_again():
    job = retried()
    job.edit(retry=None)
    assert (job.settle("02:00"), job.status.history.version) == (["02:00"], 1)


@pytest.mark.parametrize(
    ("schedule", "field", "value"),
    [
        ("0 2 * * *", "calendar", {"name": "bank"}),
        ("0 2 * * *", "skipExitCode", 3),
        (None, "retry", {"limit": 1}),
    ],
)
def test_the_lost_field_is_named_whatever_else_gave_the_status_its_format(schedule, field, value):
    job = Paper(schedule, **{field: value})
    schedules = job.status.history.schedules
    del job.spec[field]
    assert job.settle("02:00") == job.settle("03:00") == []
    assert f"have removed spec.{field}, so" in job.condition("Stalled").message
    assert job.status.history.schedules == schedules
