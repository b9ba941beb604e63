"""What is new about one object, and which notice comes next."""

from collections.abc import Collection
from typing import Any

from rondo.api.notifier import Occasion
from rondo.api.reasons import Reason
from rondo.kinds.notifier.cursors import NEVER, Cursor
from rondo.kinds.notifier.facts import Facts, Runs
from rondo.kinds.notifier.since import Since, floor

_TALLY_SECONDS = 7 * 86400
"""How long a run that has left its job's record is news. The job keeps its cursor for as long."""

# The fields of a Cursor: the one that counts each event, the gravest first, and the one that says it has been told.
_COUNTS = {
    Occasion.FAILED: "failed",
    Occasion.UNHEALTHY: "unhealthy",
    Occasion.LATE: "late",
    Occasion.AWAITING_MARK: "awaiting_mark",
    Occasion.SUCCEEDED: "succeeded",
}
_TOLD = {Occasion.FAILED: "told_failed", Occasion.UNHEALTHY: "told_unhealthy", Occasion.LATE: "told_late"}


def taken_in(cursor: Cursor, job: Facts, since: Since, now: float) -> Cursor:
    """The cursor with the job's new events counted. Which object tells of being unhealthy is for `roots` to say."""
    cursor = _with_lateness(_with_runs(cursor, job, since, now), job, since)
    awaited, was_renamed_at = job.awaited, job.copied_from.at if job.copied_from else NEVER
    if Occasion.AWAITING_MARK in since and (awaited.total != cursor.awaited_total or cursor.awaiting_mark):
        is_news = awaited.last_at > max(floor(since, Occasion.AWAITING_MARK, job), was_renamed_at)
        count = cursor.awaiting_mark + is_news * max(awaited.total - cursor.awaited_total, 0)
        cursor = cursor._replace(awaiting_mark=min(count, awaited.waiting), awaited_total=awaited.total)
    if cursor.is_unhealthy and not job.is_unhealthy:
        cursor = cursor._replace(is_unhealthy=False, root=0)
    # What an edit has taken out of `events` is dropped.
    cursor = _without(cursor, _COUNTS.keys() - since.keys()) if cursor.untold else cursor
    return _closed(cursor) if cursor.awaits_recovery and Occasion.RECOVERED not in since else cursor


def with_trouble(cursor: Cursor, root: int) -> Cursor:
    return cursor._replace(unhealthy=cursor.unhealthy + 1, is_unhealthy=True, root=root)


def handed_over(old: Cursor, new: Cursor, run_count: int) -> tuple[Cursor, Cursor]:
    """Once a renamed job has gone, its heir tells what it had yet to tell, and its recovery. Twice is as once."""
    counts = {name: getattr(new, name) + getattr(old, name) for name in ("failed", "unhealthy", "late", "succeeded")}
    flags = {name: getattr(new, name) or getattr(old, name) for name in _TOLD.values()}
    if (run := min(old.run, run_count)) > new.run:
        new = new._replace(run=run, failed_total=old.failed_total, succeeded_total=old.succeeded_total)
    new = new._replace(**counts, **flags, told_at=max(new.told_at, old.told_at))
    return _closed(old)._replace(failed=0, unhealthy=0, late=0, succeeded=0), new


def is_quiet(job: Facts, since: Since) -> bool:
    """A quick test that an object with no cursor has no news of its own, which is true of most."""
    has_failed, has_succeeded = (runs.numbers or runs.total for runs in (job.failures, job.successes))
    has_runs = has_failed or (Occasion.SUCCEEDED in since and has_succeeded)
    return not (has_runs or job.late or job.late_through is not None or job.awaited.waiting)


def has_notice(cursor: Cursor, job: Facts) -> bool:
    return bool(cursor.untold) or (cursor.awaits_recovery and _has_recovered(cursor, job))


def next_notice(cursor: Cursor, job: Facts, grouped: bool) -> dict[Occasion, int]:
    """The events of the job's next notice, which is named for the first. Recovered never hides untold trouble."""
    events = {occasion: count for occasion, name in _COUNTS.items() if (count := getattr(cursor, name))}
    if cursor.is_good_news and cursor.awaits_recovery and _has_recovered(cursor, job):
        events = {Occasion.RECOVERED: 1} | events
    return events if grouped else dict(list(events.items())[:1])


def told(cursor: Cursor, events: Collection[Occasion], now: int) -> Cursor:
    cursor = _closed(cursor) if Occasion.RECOVERED in events else cursor
    flags: dict[str, Any] = {_TOLD[each]: True for each in events if each in _TOLD}
    return _without(cursor, events)._replace(**flags, told_at=now)


def _with_runs(cursor: Cursor, job: Facts, since: Since, now: float) -> Cursor:
    if job.run_count is None:
        return cursor
    failed_after, succeeded_after = floor(since, Occasion.FAILED, job), floor(since, Occasion.SUCCEEDED, job)
    failed = _ended_since(cursor, cursor.failed_total, job, job.failures, failed_after, now)
    succeeded = _ended_since(cursor, cursor.succeeded_total, job, job.successes, succeeded_after, now)
    # Other runs leave the cursor where it is, so that they cost no write. A record that has begun again moves it back.
    if not (failed or succeeded or job.run_count < cursor.run or job.failures.total != cursor.failed_total):
        return cursor
    return cursor._replace(
        run=job.run_count,
        failed=cursor.failed + failed,
        succeeded=cursor.succeeded + succeeded,
        failed_total=job.failures.total,
        succeeded_total=job.successes.total if Occasion.SUCCEEDED in since else 0,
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
    after = max(floor(since, Occasion.LATE, job), job.copied_from.at if job.copied_from else NEVER)
    late = cursor.late + (max(another, turned) > after)
    return cursor._replace(late=late, late_through=late_through, is_late=job.late is not None)


def _without(cursor: Cursor, events: Collection[Occasion]) -> Cursor:
    zeros: dict[str, Any] = {name: 0 for occasion, name in _COUNTS.items() if occasion in events}
    return cursor._replace(**zeros)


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
