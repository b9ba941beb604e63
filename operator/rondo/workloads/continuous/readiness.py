"""The PodReady condition: whether the pod is ready, since when, and why not."""

from collections.abc import Iterable

from rondo.api.base import Condition
from rondo.api.conditions import Finding, condition
from rondo.api.continuousjob import POD_READY
from rondo.api.reasons import Reason
from rondo.workloads.pods import Pod


def pod_ready(previous: Iterable[Condition], pod: Pod, generation: int, now: float) -> Condition:
    reported = pod.condition("Ready")
    is_ready = reported is not None and reported.status == "True"
    # The pod's own time counts a stretch that the operator missed. A node's clock may be wrong, so it is bounded.
    since = max((reported and reported.last_transition_time) or 0, pod.metadata.creation_timestamp or 0)
    finding = Finding(Reason.POD_READY) if is_ready else _why_not(pod)
    return condition(previous, POD_READY, is_ready, finding, generation, min(since or now, now))


def _why_not(pod: Pod) -> Finding:
    if cause := pod.pending_cause():
        return cause
    if pod.pending:
        return Finding(Reason.STARTING, "its containers have not all started")
    if partly := pod.partly_finished():
        return partly[1]
    reported = pod.condition("Ready")
    if reported and reported.message:
        return Finding(reported.reason or Reason.NOT_READY, reported.message)
    return Finding(Reason.NOT_READY, "Kubernetes does not report it as ready")
