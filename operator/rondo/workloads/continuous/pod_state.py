"""What a pod's state means for its attempt."""

from collections.abc import Sequence

from rondo.api.base import Json
from rondo.api.conditions import Finding, clip
from rondo.api.continuousjob import AttemptEnding, RunOutcome
from rondo.api.reasons import Reason
from rondo.workloads.continuous.probes import first_kill
from rondo.workloads.pods import Exit, Pod

# How long a kubelet may take to pick up a pod, and to report one stopped after its grace period.
ACKNOWLEDGE_SECONDS = 60
STOP_MARGIN_SECONDS = 30


def judge(pod: Pod, pending_deadline: int | None, now: float, events: Sequence[Json]) -> AttemptEnding | None:
    """How the attempt ends, or None if that is still open."""

    def verdict(outcome: RunOutcome, finding: Finding, exit_: Exit | None = None) -> AttemptEnding:
        return AttemptEnding(
            outcome=outcome,
            reason=clip(finding.reason, 64),
            message=clip(finding.message),
            container=exit_.container if exit_ else None,
            exit_code=exit_.end.exit_code if exit_ else 0 if outcome is RunOutcome.SUCCEEDED else None,
            pod_name=pod.metadata.name,
            time=int(now),
        )

    # First, because the exit codes of a pod that is being taken away say nothing about the program.
    if removal := pod.removal():
        return verdict(RunOutcome.CANCELLED, removal)
    if not pod.ended and _all_stopped(pod):
        # The phase follows in a moment, and only with it does the kubelet say whether this was an eviction.
        return None
    if pod.status.reason == Reason.DEADLINE_EXCEEDED and pod.ended:
        return verdict(RunOutcome.FAILED, Finding(pod.status.reason, pod.status.message))
    failed = pod.failed_container()
    if kill := first_kill(pod, events):
        killed, cause = kill
        if not (failed and (failed.end.finished_at or 0) < (killed.end.finished_at or 0)):
            return verdict(RunOutcome.FAILED, cause, killed)
    if pod.status.phase == "Succeeded":
        return verdict(RunOutcome.SUCCEEDED, Finding(Reason.COMPLETED))
    if failure := pod.failure():
        return verdict(RunOutcome.FAILED, failure, failed)
    if pending_deadline is not None and now >= pending_deadline:
        cause = pod.timeout_cause()
        message = f"the pod did not start within pendingTimeoutSeconds: {cause.message}"
        return verdict(RunOutcome.FAILED, Finding(cause.reason, message))
    return None


def running_since(pod: Pod) -> int | None:
    """When the last of the tasks started, if all have."""
    states = [status.state.running or status.state.terminated for status in pod.status.container_statuses]
    starts = [state.started_at for state in states if state and state.started_at and state.started_at > 0]
    # A container that could not be started reports the epoch, which would pass for decades of good health.
    return max(starts) if starts and len(starts) == len(states) else None


def seconds_in_health(pod: Pod, now: float) -> float:
    """How long the attempt ran before anything in it failed. The operator may have been down for all of it."""
    since = running_since(pod)
    if since is None:
        return 0
    if failed := pod.failed_container():
        return (failed.end.finished_at or since) - since
    if pod.ended or _all_stopped(pod):
        return max((end.finished_at or since for end in pod.ends.values()), default=since) - since
    return now - since


def finished_tasks(pod: Pod) -> list[str]:
    """The tasks that have exited 0 while others still run."""
    return [name for name, end in pod.ends.items() if not end.exit_code] if pod.partly_finished() else []


def noticeable_since(pod: Pod, is_stopping: bool) -> int | None:
    """When it ended. For a pod that the operator is not yet stopping, a failed task or a deletion counts too."""
    metadata = pod.metadata
    if pod.ended:
        times = [end.finished_at for status in pod.statuses if (end := status.state.terminated)]
        times += (each.last_transition_time for each in pod.status.conditions)
        return max(filter(None, [metadata.creation_timestamp, *times]), default=None)
    if is_stopping:
        return None
    if metadata.deletion_timestamp:
        return metadata.deletion_timestamp - metadata.deletion_grace_period_seconds
    return max((end.finished_at for end in pod.ends.values() if end.exit_code and end.finished_at), default=None)


def silence(pod: Pod, stopping: AttemptEnding | None) -> tuple[int, str] | None:
    """From when the pod's node counts as silent unless it reports first, and the sign of that.

    The operator has no right to read Nodes, so the pod is all the evidence there is.
    """
    if not pod.spec.node_name or pod.ended:
        return None
    signs = []
    ready, containers_ready = pod.condition("Ready"), pod.condition("ContainersReady")
    # The node controller turns Ready off and nothing else. A kubelet turns both off, or names a readiness gate.
    overruled = ready and ready.status != "True" and ready.reason != "ReadinessGatesNotReady"
    if overruled and containers_ready and containers_ready.status == "True":
        signs.append((0, "Kubernetes has marked the node unreachable or not ready"))
    if pod.status.start_time is None:
        scheduled = pod.condition("PodScheduled")
        assigned = (scheduled and scheduled.last_transition_time) or pod.metadata.creation_timestamp or 0
        signs.append((assigned + ACKNOWLEDGE_SECONDS, "its kubelet has not acknowledged the pod"))
    # A deletion timestamp is the end of the grace period, not its beginning.
    stop_due = pod.metadata.deletion_timestamp
    if stop_due is None and stopping and pod.expired:
        stop_due = stopping.time + pod.spec.termination_grace_period_seconds
    if stop_due is not None:
        signs.append((stop_due + STOP_MARGIN_SECONDS, "it has not confirmed that the pod has stopped"))
    return min(signs, default=None)


def _all_stopped(pod: Pod) -> bool:
    tasks = pod.status.container_statuses
    sidecar_runs = any(status.state.running for status in pod.status.init_container_statuses)
    return bool(tasks) and all(status.state.terminated for status in tasks) and not sidecar_runs
