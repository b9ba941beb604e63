"""Follows the Jobs of the notices in the outbox, and says which Jobs are no longer needed."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from rondo.api.base import Json, ObjectMeta, parse_instant
from rondo.api.conditions import clip
from rondo.api.notifier import Delivery, OutgoingNotice
from rondo.api.resources import controller_of
from rondo.api.scheduledjob_status import State
from rondo.workloads.notices import job_name
from rondo.workloads.pods import Pod

KEPT_JOBS = {State.SUCCEEDED: 10, State.FAILED: 3}

START_SECONDS = 30
_CAUSE_BYTES = 200


class Followed(NamedTuple):
    outbox: list[OutgoingNotice]
    ended: list[tuple[OutgoingNotice, Delivery]]  # in the order of their ends
    needs_live: bool  # the cache lacks a Job, or the pod that tells why one failed
    wake_at: float | None


class _End(NamedTuple):
    state: State
    at: int
    message: str


class DeliveryJobs:
    """A child is a Job that the Notifier controls. Labels prove nothing."""

    def __init__(self, owner: ObjectMeta, jobs: Sequence[Json], pods: Sequence[Json]) -> None:
        self.jobs = {job["metadata"]["name"]: job for job in jobs if _controller(job) == owner.uid}
        self._pods = pods

    def pods_of(self, job: Json) -> list[Pod]:
        """Newest first."""
        pods = [Pod.model_validate(pod) for pod in self._pods if _controller(pod) == job["metadata"]["uid"]]
        return sorted(pods, key=lambda pod: -(pod.metadata.creation_timestamp or 0))


def follow(owner: ObjectMeta, outbox: Sequence[OutgoingNotice], children: DeliveryJobs, now: float) -> Followed:
    kept, ended, needs_live, looks = [], [], False, []
    for notice in outbox:
        name = job_name(owner, notice)
        job = children.jobs.get(name)
        if job is None and not notice.started:
            kept.append(notice)
            continue
        pods = children.pods_of(job) if job else []
        end = _end_of(job) if job else _End(State.FAILED, int(now), "the Job was deleted before it finished")
        cause = _cause(pods)
        if job and end is None:
            overdue_at = parse_instant(job["metadata"]["creationTimestamp"]) + START_SECONDS
            looks += [overdue_at] if now < overdue_at else []
            cause = cause or (_why_unstarted(job, pods, notice) if now >= overdue_at else None)
            problem = clip(cause, _CAUSE_BYTES) if cause else None
            kept.append(notice.model_copy(update={"started": True, "problem": problem, "next_try_time": None}))
        elif end:
            failed = end.state == State.FAILED
            needs_live |= failed and cause is None
            # Kubernetes deletes the pods of a Job that has passed its deadline.
            known = notice.problem if notice.started else None
            message = clip(cause or ": ".join(filter(None, (end.message, known))), 2 * _CAUSE_BYTES) if failed else None
            delivery = Delivery(
                id=notice.id,
                title=notice.title,
                job=name,
                state=end.state,
                message=message,
                finished_at=end.at,
                tries=notice.failed_tries + 1,
            )
            ended.append((notice, delivery))
    ended.sort(key=lambda pair: (pair[1].finished_at, pair[1].state == State.FAILED))
    return Followed(kept, ended, needs_live, min(looks, default=None))


def clean_up(
    children: DeliveryJobs, in_use: Container[str], ttl: int | None, now: float
) -> tuple[list[Json], float | None]:
    """The Jobs to delete, and when the next expires. An unfinished one that is not in use would repeat a notice."""
    spare = [job for name, job in children.jobs.items() if name not in in_use]
    ends = [(_end_of(job), job) for job in spare if "deletionTimestamp" not in job["metadata"]]
    doomed, expiries = [job for end, job in ends if end is None], []
    for state, limit in KEPT_JOBS.items():
        alike = sorted(((end.at, job) for end, job in ends if end and end.state == state), key=lambda pair: -pair[0])
        for rank, (at, job) in enumerate(alike):
            if rank >= limit or (ttl is not None and at + ttl <= now):
                doomed.append(job)
            elif ttl is not None:
                expiries.append(at + ttl)
    return doomed, min(expiries, default=None)


def _controller(body: Json) -> str | None:
    return (controller_of(body) or {}).get("uid")


def _end_of(job: Json) -> _End | None:
    for each in job["status"].get("conditions") or ():
        if each["type"] in ("Complete", "Failed") and each["status"] == "True":
            at = parse_instant(each.get("lastTransitionTime") or job["metadata"]["creationTimestamp"])
            state = State.SUCCEEDED if each["type"] == "Complete" else State.FAILED
            return _End(state, at, each.get("message") or each.get("reason") or "the Job failed")
    return None


def _cause(pods: Sequence[Pod]) -> str | None:
    live = (pod for pod in pods if pod.metadata.deletion_timestamp is None)
    findings = (pod.failure() or pod.last_crash() or pod.pending_cause() for pod in live)
    return next((each.message for each in findings if each), None)


def _why_unstarted(job: Json, pods: Sequence[Pod], notice: OutgoingNotice) -> str | None:
    name = job["metadata"]["name"]
    if pods:
        is_stuck = pods[0].stuck_since() is not None and pods[0].metadata.deletion_timestamp is None
        return pods[0].timeout_cause().message if is_stuck else notice.problem or f"Job {name} is still running"
    if any(job["status"].get(count) for count in ("active", "succeeded", "failed")):
        return notice.problem
    return f"Job {name} has no pod, and its Events say why"
