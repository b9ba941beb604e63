"""What Events still tell of a pod that has gone, or could not be created."""

from collections.abc import Sequence

from rondo.api.base import Json, parse_instant
from rondo.api.conditions import Finding, clip
from rondo.api.reasons import Reason
from rondo.workloads.instances.evictions import evicted
from rondo.workloads.instances.questions import GonePods

_CREATED, _DELETED = "Created pod: ", "Deleted pod: "
_REMOVALS = ("Evicted", "Preempted", "Preempting", "TaintManagerEviction")
# The reasons of the Events that keep a pod from starting, and what a pod's status calls each.
_WAITS = {
    "FailedScheduling": Reason.UNSCHEDULABLE,
    "Failed": Reason.CONTAINER_NOT_STARTED,
    "InspectFailed": "InvalidImageName",
    **{same: same for same in ("ErrImageNeverPull", "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")},
}
_BRIEF_SECONDS = 60


def last_pod_created(job_events: Sequence[Json]) -> str | None:
    created = [event for event in job_events if _CREATED in event.get("message", "")]
    return str(max(created, key=_last)["message"].rpartition(_CREATED)[2]) if created else None


def last_refusal(job_events: Sequence[Json], since_last_pod: bool) -> str | None:
    created = [_last(event) for event in job_events if since_last_pod and _CREATED in event.get("message", "")]
    since = max(created, default=0)
    refusals = [event for event in job_events if event.get("reason") == "FailedCreate" and _last(event) >= since]
    return str(max(refusals, key=_last)["message"]) if refusals else None


def stopped_pods(gone: GonePods, job_events: Sequence[Json], kills: Sequence[Json]) -> list[str]:
    """The kubelet tells of stopping a container only if that was still running. A sidecar is always stopped."""
    names = {
        event["involvedObject"]["name"]
        for event in kills
        if event["involvedObject"].get("fieldPath", "").startswith("spec.containers")
        and not event.get("message", "").endswith("will be restarted")
    }
    names -= gone.but | {event.get("message", "").rpartition(_DELETED)[2] for event in job_events}
    if gone.only_last and (last := last_pod_created(job_events)):
        names &= {last}
    return sorted(name for name in names if name.startswith(gone.prefix))


def stop_in(pod: str, pod_events: Sequence[Json]) -> Finding | None:
    """Why a pod's containers were stopped, unless that was for the pod's own deadline or hook."""
    messages = {event.get("reason"): event.get("message", "") for event in pod_events}
    if not messages.keys().isdisjoint({Reason.DEADLINE_EXCEEDED, "FailedPostStartHook"}):
        return None
    causes = (f"{reason}: {messages[reason]}" for reason in _REMOVALS if reason in messages)
    return evicted(pod, next(causes, "it was evicted or deleted, and its Events do not say which"))


def wait_in(pod_events: Sequence[Json]) -> Finding | None:
    """What held the pod up last. A brief wait that ended in a start is ordinary, and no cause."""
    started = max((_last(event) for event in pod_events if event.get("reason") == Reason.STARTED), default=0)
    waits = [
        event
        for event in pod_events
        if event.get("reason") in _WAITS and (_last(event) > started or _first(event) <= started - _BRIEF_SECONDS)
    ]
    if not waits:
        return None
    reason = max(waits, key=_last)["reason"]
    # One failed pull makes several Events, of which only the longest names the image.
    message = max((event.get("message", "") for event in waits if event["reason"] == reason), key=len)
    return Finding(_WAITS[reason], clip(message, 300))


def _first(event: Json) -> int:
    return parse_instant(event.get("firstTimestamp") or event["metadata"]["creationTimestamp"])


def _last(event: Json) -> int:
    return parse_instant(event["lastTimestamp"]) if event.get("lastTimestamp") else _first(event)
