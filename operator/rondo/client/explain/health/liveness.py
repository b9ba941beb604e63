"""Signs that no operator is working on an object: things that it does at once, and has left undone.

A stopped operator cannot report itself, so the commands and the dashboard look for these. Each sign needs the time
since which the work is due. Where that is not known exactly, the latest possible time stands in for it.
"""

from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

from rondo.api.base import Json, Subject, parse_instant
from rondo.api.conditions import READY, Finding, find_condition, finding_in, holds
from rondo.api.continuousjob import ContinuousJob
from rondo.api.limits import MAX_QUEUED_MANUAL
from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, SEND_TEST_ANNOTATION
from rondo.api.notifier import MAX_DELIVERIES, TEST, Notifier
from rondo.api.pipeline import Pipeline
from rondo.api.reasons import Reason
from rondo.api.resources import SCHEDULED_JOBS, key_of
from rondo.api.run import Run
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import FORETOLD_SECONDS, LATE, State, Trigger
from rondo.api.schema.crds import KINDS
from rondo.client.catalog import Catalog
from rondo.client.explain.queue_reasons import is_abandoned
from rondo.client.explain.times import span
from rondo.client.packing import unpacked
from rondo.kinds.notifier.deliveries import START_SECONDS
from rondo.workloads.continuous.pod_state import noticeable_since
from rondo.workloads.instances.children import Try, job_name
from rondo.workloads.jobs import Job
from rondo.workloads.pods import Pod

PATIENCE_SECONDS = 30


class _Duty(NamedTuple):
    since: int | None
    undone: str


def neglect(body: Json, now: float, patience: float, children: Iterable[Json] = ()) -> str | None:
    """`lag` for an object as the API server returns it, with those of its Jobs or pods that are at hand."""
    kind, catalog = KINDS[body.get("kind", SCHEDULED_JOBS.kind)].resource, Catalog()
    catalog.put(kind, body)
    if isinstance(subject := catalog.subject(kind, key_of(body)), Finding):
        return None
    sign = lag(subject, body, now, patience, {each["metadata"]["name"]: each for each in children})
    return sign and f"{subject.metadata.name}: {sign}"


def lag(subject: Subject, body: Json, now: float, patience: float, children: dict[str, Json | None]) -> str | None:
    """What the operator should have done more than `patience` seconds ago.

    `children` holds Jobs or pods by name, and None for one that is known to be gone.
    """
    for since, undone in _duties(subject, body, children):
        if since is not None and (waited := int(now) - since) > patience:
            return f"the operator has not {undone} for {span(waited)}"
    return None


def awaited_children(subject: Subject) -> list[str]:
    """The names of the Jobs, or of the pod, whose end the operator has yet to record."""
    if isinstance(subject, ScheduledJob):
        running = (each for each in subject.status.active if each.state == State.RUNNING and subject.spec.has_pods)
        return [each.job or job_name(subject.metadata, Try.of(each)) for each in running]
    return [subject.status.pod_name] if isinstance(subject, ContinuousJob) and subject.status.pod_name else []


def _duties(subject: Subject, body: Json, children: dict[str, Json | None]) -> Iterator[_Duty]:
    metadata, status = subject.metadata, subject.status
    if metadata.deletion_timestamp is not None:
        return
    ready = find_condition(status.conditions, READY)
    if metadata.generation not in (status.observed_generation, ready and ready.observed_generation):
        yield _Duty(_last_write(body, "f:spec"), "processed its latest spec")
    if is_abandoned(status.conditions):
        return
    if isinstance(subject, ScheduledJob):
        yield from _scheduled_duties(subject, body)
    elif isinstance(subject, ContinuousJob):
        yield from _continuous_duties(subject, body)
    elif isinstance(subject, Notifier):
        yield from _notifier_duties(subject, body)
    elif isinstance(subject, Pipeline):
        yield from _pipeline_duties(subject, body)
    elif isinstance(subject, Run):
        yield from _unanswered(subject, body, REQUEST_ANNOTATION, subject.status.last_handled_request)
    noun = "Job" if isinstance(subject, ScheduledJob) else "pod"
    for name in awaited_children(subject):
        if child := children.get(name):
            yield _Duty(_end_of(child, subject), f"recorded the end of its {noun}")
        elif name in children:
            yield _Duty(_last_write(body), f"written its status, although its {noun} {name} is gone,")


def _end_of(child: Json, subject: Subject) -> int | None:
    if isinstance(subject, ContinuousJob):
        return noticeable_since(Pod.model_validate(child), is_stopping=subject.status.stopping is not None)
    return job.finished_at if (job := Job(child)).finished else None


def _scheduled_duties(job: ScheduledJob, body: Json) -> Iterator[_Duty]:
    status, foretold = job.status, job.status.foretold_wait(inf)
    grace = min(FORETOLD_SECONDS, job.spec.due_after_seconds or FORETOLD_SECONDS)
    yield _Duty(foretold + grace if foretold else status.next_schedule_time, "acted on its planned time")
    # A job that has never had a valid schedule answers nothing.
    if status.history is None:
        return
    yield from _unanswered(job, body, REQUEST_ANNOTATION, status.last_handled_request)
    manual = (each for each in status.active if each.trigger == Trigger.MANUAL)
    if sum(each.state in (State.QUEUED, State.WAITING) for each in manual) < MAX_QUEUED_MANUAL:
        yield from _unanswered(job, body, RUN_NOW_ANNOTATION, status.last_handled_run_now)
    for each in status.active:
        # Once its delay is over, a retry starts or is given another reason.
        if (each.state, each.reason) == (State.QUEUED, Reason.RETRY_BACKOFF) and each.next_try_time is not None:
            yield _Duty(max(each.next_try_time, _last_write(body) or 0), "acted on a retry that is due")
    seconds = job.spec.due_after_seconds
    if seconds and finding_in(status.conditions, LATE, "False", job.metadata.generation):
        for each in (*status.active, *status.unstarted):
            if each.trigger == Trigger.SCHEDULE and each.state in (State.WAITING, State.QUEUED, State.RUNNING):
                yield _Duty(max(each.planned_time + seconds, _last_write(body) or 0), "reported that it is late")


def _continuous_duties(job: ContinuousJob, body: Json) -> Iterator[_Duty]:
    status = job.status
    if status.pod_name is None:
        yield _Duty(status.next_start_time, "started its next pod")
    # A pod is not restarted until its successor is known to be acceptable.
    if holds(status.conditions, READY):
        yield from _unanswered(job, body, RUN_NOW_ANNOTATION, status.last_handled_run_now)


def _pipeline_duties(pipeline: Pipeline, body: Json) -> Iterator[_Duty]:
    status = pipeline.status
    yield _Duty(status.next_schedule_time, "acted on its planned time")
    if holds(status.conditions, READY):
        yield from _unanswered(pipeline, body, RUN_NOW_ANNOTATION, status.last_handled_run_now)


def _notifier_duties(notifier: Notifier, body: Json) -> Iterator[_Duty]:
    status = notifier.status
    if not holds(status.conditions, READY):
        return
    if all(each.event != TEST for each in status.outbox):
        yield from _unanswered(notifier, body, SEND_TEST_ANNOTATION, status.last_handled_test)
    for notice in status.outbox:
        if notice.next_try_time:
            has_place = sum(each.next_try_time is None for each in status.outbox) < MAX_DELIVERIES
            yield _Duty(max(notice.next_try_time, _last_write(body) or 0) if has_place else None, "sent a notice again")
        elif not notice.problem:
            # By then it has recorded the Job's end, or else what holds it up.
            yield _Duty(max(notice.time, _last_write(body) or 0) + START_SECONDS, "followed up a notice")


def _unanswered(subject: Subject, body: Json, annotation: str, handled: str | None) -> Iterator[_Duty]:
    if subject.metadata.unanswered(annotation, handled):
        yield _Duty(_last_write(body, "f:metadata", "f:annotations", f"f:{annotation}"), f"answered {annotation}")


def _last_write(body: Json, *path: str) -> int | None:
    """When status, or the field at this path of managedFields, was last written."""

    def owns(entry: Json) -> bool:
        fields = entry.get("fieldsV1", {})
        for step in path:
            if step not in fields:
                return False
            fields = fields[step]
        return bool(path)

    metadata = unpacked(body)["metadata"]
    writers = (each for each in metadata.get("managedFields") or () if each.get("subresource") or owns(each))
    times = [metadata.get("creationTimestamp"), *(each.get("time") for each in writers)]
    return max(map(parse_instant, filter(None, times)), default=None)
