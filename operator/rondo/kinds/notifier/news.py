"""What is new about one object, and which notice comes next."""

from collections.abc import Container
from typing import Any

from rondo.api.notifier import Occasion
from rondo.api.reasons import Reason
from rondo.kinds.notifier.cursors import NEVER, Cursor
from rondo.kinds.notifier.facts import Facts, Runs
from rondo.kinds.notifier.since import NOT_REPORTED, Since, floor

_TALLY_SECONDS = 7 * 86400
"""How long a run that has left its job's record is news. The job keeps its cursor for as long."""


def taken_in(cursor: Cursor, job: Facts, since: Since, now: float) -> Cursor:
    """The cursor with the job's new events counted. Which object tells of being unhealthy is for `roots` to say."""
    cursor = _with_lateness(_with_runs(cursor, job, since, now), job, since)
    awaited, was_renamed_at = job.awaited, job.copied_from.at if job.copied_from else NEVER
    if since.awaiting_mark != NOT_REPORTED and (awaited.total != cursor.awaited_total or cursor.awaiting_mark):
        is_news = awaited.last_at > max(floor(since.awaiting_mark, job), was_renamed_at)
        count = cursor.awaiting_mark + is_news * max(awaited.total - cursor.awaited_total, 0)
        cursor = cursor._replace(awaiting_mark=min(count, awaited.waiting), awaited_total=awaited.total)
    if cursor.is_unhealthy and not job.is_unhealthy:
        cursor = cursor._replace(is_unhealthy=False, root=0)
    return _without_unreported(cursor, since)


def with_trouble(cursor: Cursor, root: int) -> Cursor:
    return cursor._replace(unhealthy=cursor.unhealthy + 1, is_unhealthy=True, root=root)


def handed_over(old: Cursor, new: Cursor, run_count: int) -> tuple[Cursor, Cursor]:
    """Once a renamed job has gone, its heir tells what it had yet to tell, and its recovery. Twice is as once."""
    counts = {name: getattr(new, name) + getattr(old, name) for name in ("failed", "unhealthy", "late", "succeeded")}
    flags = {name: getattr(new, name) or getattr(old, name) for name in ("told_failed", "told_unhealthy", "told_late")}
    if (run := min(old.run, run_count)) > new.run:
        new = new._replace(run=run, failed_total=old.failed_total, succeeded_total=old.succeeded_total)
    new = new._replace(**counts, **flags, told_at=max(new.told_at, old.told_at))
    return _closed(old)._replace(failed=0, unhealthy=0, late=0, succeeded=0), new


def is_quiet(job: Facts, since: Since) -> bool:
    """A quick test that an object with no cursor has no news of its own, which is true of most."""
    has_failed, has_succeeded = (runs.numbers or runs.total for runs in (job.failures, job.successes))
    has_runs = has_failed or (since.succeeded != NOT_REPORTED and has_succeeded)
    return not (has_runs or job.late or job.late_through is not None or job.awaited.waiting)


def untold(cursor: Cursor) -> dict[Occasion, int]:
    """The events that are in no notice yet, the gravest first."""
    counts = {
        Occasion.FAILED: cursor.failed,
        Occasion.UNHEALTHY: cursor.unhealthy,
        Occasion.LATE: cursor.late,
        Occasion.AWAITING_MARK: cursor.awaiting_mark,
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
    if Occasion.AWAITING_MARK in events:
        cursor = cursor._replace(awaiting_mark=0)
    return cursor._replace(succeeded=0 if Occasion.SUCCEEDED in events else cursor.succeeded, told_at=now)


def _with_runs(cursor: Cursor, job: Facts, since: Since, now: float) -> Cursor:
    if job.run_count is None:
        return cursor
    failed = _ended_since(cursor, cursor.failed_total, job, job.failures, floor(since.failed, job), now)
    succeeded = _ended_since(cursor, cursor.succeeded_total, job, job.successes, floor(since.succeeded, job), now)
    # Other runs leave the cursor where it is, so that they cost no write. A record that has begun again moves it back.
    if not (failed or succeeded or job.run_count < cursor.run or job.failures.total != cursor.failed_total):
        return cursor
    return cursor._replace(
        run=job.run_count,
        failed=cursor.failed + failed,
        succeeded=cursor.succeeded + succeeded,
        failed_total=job.failures.total,
        succeeded_total=0 if since.succeeded == NOT_REPORTED else job.successes.total,
    )


def _ended_since(cursor: Cursor, total_then: int, job: Facts, runs: Runs, after: int, now: float) -> int:
    """The record holds only the last runs. The tally says how many there were, but not when each ended."""
    on_record = runs.count_after(cursor.run, after)
    if job.forgotten_runs <= cursor.run or job.forgotten_at <= after or runs.last_at <= after:
        return on_record
    oldest_news = max(after, now - _TALLY_SECONDS)
    if (cursor.run and total_then) or runs.first_at > oldest_news or (cursor.run and runs.first_at > after):
        return max(on_record, runs.total - total_then)
    return max(on_record, runs.last_at > oldest_news)


def _with_lateness(cursor: Cursor, job: Facts, since: Since) -> Cursor:
    late_through = max(NEVER if job.late_through is None else job.late_through, cursor.late_through)
    if late_through == cursor.late_through and (job.late is not None) == cursor.is_late:
        return cursor
    another = late_through + job.due_after_seconds if late_through != cursor.late_through else NEVER
    turned = job.late.last_transition_time if job.late and not cursor.is_late else NEVER
    after = max(floor(since.late, job), job.copied_from.at if job.copied_from else NEVER)
    late = cursor.late + (max(another, turned) > after)
    return cursor._replace(late=late, late_through=late_through, is_late=job.late is not None)


def _without_unreported(cursor: Cursor, since: Since) -> Cursor:
    """What an edit has taken out of `events` is dropped."""
    if cursor.untold:
        counted = ("failed", "unhealthy", "late", "succeeded", "awaiting_mark")
        dropped: dict[str, Any] = {name: 0 for name in counted if getattr(since, name) == NOT_REPORTED}
        cursor = cursor._replace(**dropped)
    return _closed(cursor) if since.recovered == NOT_REPORTED and cursor.awaits_recovery else cursor


def _closed(cursor: Cursor) -> Cursor:
    return cursor._replace(told_failed=False, told_unhealthy=False, told_late=False)


def _has_recovered(cursor: Cursor, job: Facts) -> bool:
    if job.healthy is None or (cursor.told_failed and not job.repaired) or (cursor.told_late and job.late):
        return False
    if job.healthy.status == "True":
        return True
    if job.is_unhealthy:
        return False
    # A failure stays trouble for a day, even when the next instance has succeeded.
    return job.repaired if job.healthy.reason == Reason.FAILED else not (cursor.told_unhealthy or cursor.is_late)
