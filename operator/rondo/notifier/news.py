"""What is new about one job, and which notice comes next."""

from collections.abc import Container, Mapping
from typing import NamedTuple, Self

from rondo.api.notifier import Occasion
from rondo.api.reasons import Reason
from rondo.notifier.cursors import NEVER, Cursor
from rondo.notifier.facts import Facts

_NOT_REPORTED = 2**62


class Since(NamedTuple):
    """From when on a Notifier reports each event."""

    failed: int
    unhealthy: int
    late: int
    succeeded: int
    recovered: int

    @classmethod
    def of(cls, times: Mapping[str, int]) -> Self:
        return cls(**{occasion.lower(): times.get(occasion, _NOT_REPORTED) for occasion in Occasion})


def taken_in(cursor: Cursor, job: Facts, since: Since, covered: Container[str]) -> Cursor:
    """The cursor with the job's new events counted. `covered` holds the selected ScheduledJobs as namespace/name."""
    failed = job.failures.count_after(cursor.run, _floor(since.failed, job))
    succeeded = job.successes.count_after(cursor.run, _floor(since.succeeded, job))
    # Other runs leave the cursor where it is, so that they cost no write. A record that has begun again moves it back.
    if job.run_count is not None and (failed or succeeded or job.run_count < cursor.run):
        failed, succeeded = cursor.failed + failed, cursor.succeeded + succeeded
        cursor = cursor._replace(run=job.run_count, failed=failed, succeeded=succeeded)

    late_through = max(NEVER if job.late_through is None else job.late_through, cursor.late_through)
    if late_through != cursor.late_through or (job.late is not None) != cursor.is_late:
        another = late_through + job.due_after_seconds if late_through != cursor.late_through else NEVER
        turned = job.late.last_transition_time if job.late and not cursor.is_late else NEVER
        late = cursor.late + (max(another, turned) > _floor(since.late, job))
        cursor = cursor._replace(late=late, late_through=late_through, is_late=job.late is not None)

    if (is_unhealthy := job.is_unhealthy and job.blocker not in covered) != cursor.is_unhealthy:
        is_news = is_unhealthy and job.trouble_since > _floor(since.unhealthy, job)
        cursor = cursor._replace(unhealthy=cursor.unhealthy + is_news, is_unhealthy=is_unhealthy)
    return _without_unreported(cursor, since)


def is_quiet(job: Facts, since: Since) -> bool:
    """A quick test that a job with no cursor needs none, which is true of most."""
    has_runs = job.failures.numbers or (since.succeeded != _NOT_REPORTED and job.successes.numbers)
    return not (has_runs or job.late or job.late_through is not None or job.is_unhealthy)


def untold(cursor: Cursor) -> dict[Occasion, int]:
    """The events that are in no notice yet, the gravest first."""
    counts = {
        Occasion.FAILED: cursor.failed,
        Occasion.UNHEALTHY: cursor.unhealthy,
        Occasion.LATE: cursor.late,
        Occasion.SUCCEEDED: cursor.succeeded,
    }
    return {occasion: count for occasion, count in counts.items() if count}


def has_notice(cursor: Cursor, job: Facts) -> bool:
    return bool(cursor.untold) or (cursor.awaits_recovery and _has_recovered(cursor, job))


def next_notice(cursor: Cursor, job: Facts, grouped: bool) -> dict[Occasion, int]:
    """The events of the job's next notice, which is named for the first. Recovered never hides untold trouble."""
    events = untold(cursor)
    if cursor.is_good_news and cursor.awaits_recovery and _has_recovered(cursor, job):
        events = {Occasion.RECOVERED: 1} | events
    return events if grouped else dict(list(events.items())[:1])


def told(cursor: Cursor, events: Container[Occasion], now: int) -> Cursor:
    if Occasion.RECOVERED in events:
        cursor = _closed(cursor)
    if Occasion.FAILED in events:
        cursor = cursor._replace(failed=0, told_failed=True)
    if Occasion.UNHEALTHY in events:
        cursor = cursor._replace(unhealthy=0, told_unhealthy=True)
    if Occasion.LATE in events:
        cursor = cursor._replace(late=0, told_late=True)
    return cursor._replace(succeeded=0 if Occasion.SUCCEEDED in events else cursor.succeeded, told_at=now)


def _floor(since: int, job: Facts) -> int:
    """News is what came after this second. For a job that is no older than the Notifier, that is all but a past that
    it was restored with."""
    return since if job.created_at < since else job.created_at - 1


def _without_unreported(cursor: Cursor, since: Since) -> Cursor:
    """What an edit has taken out of `events` is dropped."""
    if cursor.failed and since.failed == _NOT_REPORTED:
        cursor = cursor._replace(failed=0)
    if cursor.unhealthy and since.unhealthy == _NOT_REPORTED:
        cursor = cursor._replace(unhealthy=0)
    if cursor.late and since.late == _NOT_REPORTED:
        cursor = cursor._replace(late=0)
    if cursor.succeeded and since.succeeded == _NOT_REPORTED:
        cursor = cursor._replace(succeeded=0)
    return _closed(cursor) if since.recovered == _NOT_REPORTED and cursor.awaits_recovery else cursor


def _closed(cursor: Cursor) -> Cursor:
    return cursor._replace(told_failed=False, told_unhealthy=False, told_late=False)


def _has_recovered(cursor: Cursor, job: Facts) -> bool:
    if job.healthy is None or (cursor.told_failed and not job.repaired) or (cursor.told_late and job.late):
        return False
    if job.healthy.status == "True":
        return True
    # A failure stays trouble for a day, even when the next instance has succeeded.
    if job.healthy.reason == Reason.FAILED:
        return job.repaired
    return not (cursor.told_unhealthy or cursor.is_unhealthy or cursor.is_late)
