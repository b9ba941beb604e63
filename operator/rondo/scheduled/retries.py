"""Where an instance stands between two tries.

A failed try stays in `active` with `nextTryTime` until its pods have gone. Its successor then takes its place there,
Queued and with the same `nextTryTime`, until the Gate lets it start.
"""

from collections.abc import Iterable

from rondo.api.base import format_instant
from rondo.api.conditions import Finding, clip
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import Retry
from rondo.api.scheduledjob_status import FailedTry, Instance, State, Trigger

# The work may still be running, or the template itself says that another try is no use.
_FINAL = (Reason.JOB_LOST, "PodFailurePolicy")


def next_try_time(retry: Retry | None, failed: Instance) -> int | None:
    number = failed.try_number or 1
    if retry is None or number > retry.limit or failed.reason in _FINAL or failed.finished_at is None:
        return None
    return failed.finished_at + retry.delay(number)


def is_queued_retry(instance: Instance) -> bool:
    return instance.state == State.QUEUED and instance.next_try_time is not None


def times_past_first_try(active: Iterable[Instance]) -> set[int]:
    return {each.planned_time for each in active if (each.try_number or 1) > 1 and each.trigger != Trigger.MANUAL}


def successor(failed: Instance) -> Instance:
    message = clip(failed.message, 250) if failed.message else None
    return Instance(
        planned_time=failed.planned_time,
        state=State.QUEUED,
        reason=Reason.RETRY_BACKOFF,
        trigger=failed.trigger,
        attempt=failed.attempt,
        try_number=(failed.try_number or 1) + 1,
        next_try_time=failed.next_try_time,
        failed_try=FailedTry(
            at=failed.finished_at or 0, reason=failed.reason, message=message, exit_code=failed.exit_code
        ),
        parameters=failed.parameters,
    )


def backoff(retry: Retry, queued: Instance) -> Finding:
    number, failed = (queued.try_number or 2) - 1, queued.failed_try
    how = (
        f" with exit code {failed.exit_code}"
        if failed and failed.exit_code
        else f" ({failed.reason})"
        if failed
        else ""
    )
    due = format_instant(queued.next_try_time or 0)
    return Finding(Reason.RETRY_BACKOFF, f"try {number} of {retry.limit + 1} failed{how}, and the next is due at {due}")


def dropped(queued: Instance, why: str, now: int) -> Instance:
    """The failure of the try before becomes the instance's outcome after all."""
    failed = queued.failed_try or FailedTry(at=now, reason=Reason.JOB_FAILED)
    changes = {
        "state": State.FAILED,
        "reason": failed.reason,
        "message": clip(f"{failed.message or 'its Job failed'}; it is not tried again, because {why}", 400),
        "exit_code": failed.exit_code,
        "finished_at": now,
        "next_try_time": None,
    }
    return queued.model_copy(update=changes)
