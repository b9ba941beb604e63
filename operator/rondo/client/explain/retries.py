"""Instances that are between two tries, in words."""

from zoneinfo import ZoneInfo

from rondo.api.conditions import Finding
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import Retry
from rondo.api.scheduledjob_status import FailedTry, Instance, State
from rondo.client.explain.local_times import local
from rondo.kinds.scheduledjob.retries import most_tries


def awaits_retry(instance: Instance) -> bool:
    """For an entry of `status.active`. A failed try stays there until its pods have gone, and is no outcome."""
    return instance.state in (State.QUEUED, State.FAILED) and instance.next_try_time is not None


def coming_retry(instance: Instance) -> Instance:
    """The retry that follows an entry of which `awaits_retry` holds."""
    if instance.state == State.QUEUED:
        return instance
    cause = FailedTry(
        at=instance.finished_at or 0, reason=instance.reason, message=instance.message, exit_code=instance.exit_code
    )
    queued = {"state": State.QUEUED, "reason": Reason.RETRY_BACKOFF, "try_number": (instance.try_number or 1) + 1}
    unstarted = dict.fromkeys(("job", "started_at", "finished_at", "exit_code"))
    return instance.model_copy(update={**queued, **unstarted, "failed_try": cause})


def retry_finding(retry: Instance, policy: Retry | None, zone: ZoneInfo) -> Finding:
    """It holds no countdown, so that it reads the same for as long as nothing happens."""
    number, failed = retry.try_number or 2, retry.failed_try
    most = most_tries(policy, retry)
    out_of = f" of {most:,}" if policy and number <= most else ""
    past = f"try {number - 1}{out_of} failed{_cause(failed) if failed else ''}"
    if retry.reason != Reason.RETRY_BACKOFF or retry.next_try_time is None:
        return Finding(retry.reason, f"{past}; try {number} waits: {retry.message or retry.reason}")
    return Finding(retry.reason, f"{past}; try {number} is due at {local(retry.next_try_time, zone)} ({zone.key})")


def _cause(failed: FailedTry) -> str:
    """Where there is an exit code, the message was written from it."""
    if failed.message or failed.exit_code is None:
        return f": {failed.message or failed.reason}"
    return f" with exit code {failed.exit_code}: {failed.reason}"
