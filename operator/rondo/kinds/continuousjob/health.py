"""When a ContinuousJob needs a person."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rondo.api.base import format_instant
from rondo.api.commands import ask_why
from rondo.api.conditions import find_condition
from rondo.api.continuousjob import (
    BLOCKED,
    CRASH_LOOP_FAILURES,
    POD_READY,
    ContinuousJob,
    ContinuousJobStatus,
    RunPhase,
)
from rondo.api.reasons import Reason
from rondo.kinds.trouble import Assessment, trouble

CRASH_LOOP_SECONDS = 3600
NOT_READY_SECONDS = 5 * 60
WAITING_FOR_POD_SECONDS = 60
"""Long enough for a predecessor's pod to stop within an ordinary grace period."""


class _Symptom(NamedTuple):
    """Something that is trouble from `begins` until `ends`, unless the status changes first."""

    reason: Reason
    cause: str
    begins: float = -math.inf
    ends: float = math.inf


def assess_continuous_job(job: ContinuousJob, now: float) -> Assessment:
    status = job.status
    if status.phase == RunPhase.SUSPENDED:
        # Nothing runs, and that is what somebody asked for.
        return Assessment()
    symptoms = [*_refused(status), *_crashing(status), *_pod_not_ready(status)]
    edges = (edge for each in symptoms for edge in (each.begins, each.ends) if now < edge < math.inf)
    first = next((each for each in symptoms if each.begins <= now < each.ends), None)
    found = trouble(first.reason, first.cause, ask_why(job.metadata.key, "conj/")) if first else None
    return Assessment(found, min(edges, default=None))


def _refused(status: ContinuousJobStatus) -> Iterator[_Symptom]:
    blocked = find_condition(status.conditions, BLOCKED)
    # While the job keeps its pod, no next one is wanted.
    if blocked and blocked.status == "True" and (status.pod_name is None or status.stopping):
        patience = blocked.last_transition_time + WAITING_FOR_POD_SECONDS
        begins = patience if blocked.reason == Reason.WAITING_FOR_POD else -math.inf
        yield _Symptom(Reason.REFUSED, blocked.message, begins)


def _crashing(status: ContinuousJobStatus) -> Iterator[_Symptom]:
    if status.phase == RunPhase.BACKOFF:
        yield _Symptom(Reason.CRASHING, status.message or "The job is in backoff")
    if len(status.recent_failure_times) >= CRASH_LOOP_FAILURES:
        since = status.recent_failure_times[CRASH_LOOP_FAILURES - 1]
        last = f". The last: {status.last_failure.describe()}" if status.last_failure else ""
        cause = f"{CRASH_LOOP_FAILURES} attempts have failed since {format_instant(since)}{last}"
        yield _Symptom(Reason.CRASHING, cause, ends=since + CRASH_LOOP_SECONDS)


def _pod_not_ready(status: ContinuousJobStatus) -> Iterator[_Symptom]:
    ready = find_condition(status.conditions, POD_READY)
    if ready and ready.status != "True":
        blocked, since = find_condition(status.conditions, BLOCKED), ready.last_transition_time
        why = blocked.message if blocked and blocked.reason == Reason.NODE_SILENT else ready.message
        cause = f"Pod {status.pod_name} has not been ready since {format_instant(since)}: {why}"
        yield _Symptom(Reason.POD_NOT_READY, cause, begins=since + NOT_READY_SECONDS)
