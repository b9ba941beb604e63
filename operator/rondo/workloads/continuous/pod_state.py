"""What a pod's state means for its attempt."""

from collections.abc import Sequence

from rondo.api.conditions import Finding, clip
from rondo.api.continuousjob import Ending, RunOutcome
from rondo.api.reasons import Reason
from rondo.workloads.continuous.probes import PodEvent, first_kill
from rondo.workloads.pods import Pod

# How long a kubelet may take to pick up a pod, and to report one stopped after its grace period.
ACKNOWLEDGE_SECONDS = 60
STOP_MARGIN_SECONDS = 30


def judge(pod: Pod, pending_deadline: int | None, now: float, events: Sequence[PodEvent] = ()) -> Ending | None:
    """How the attempt ends, or None if that is still open."""

    def verdict(outcome: RunOutcome, finding: Finding, container: str | None = None, code: int | None = None) -> Ending:
        return Ending(
            outcome=outcome,
            reason=clip(finding.reason, 64),
            message=clip(finding.message),
            container=container,
            exit_code=code,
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
    kill, failed = first_kill(pod, events), pod.failed_container()
    if kill and not (failed and (failed[1].finished_at or 0) < (kill.end.finished_at or 0)):
        return verdict(RunOutcome.FAILED, kill.cause, kill.container, kill.end.exit_code)
    if pod.status.phase == "Succeeded":
        return verdict(RunOutcome.SUCCEEDED, Finding(Reason.COMPLETED), code=0)
    if failure := pod.failure():
        if failed:
            return verdict(RunOutcome.FAILED, failure, failed[0], failed[1].exit_code)
        return verdict(RunOutcome.FAILED, failure)
    if pending_deadline is not None and now >= pending_deadline:
        cause = pod.timeout_cause()
        message = f"the pod did not start within pendingTimeoutSeconds: {cause.message}"
        return verdict(RunOutcome.FAILED, Finding(cause.reason, message))
    return None


def has_run(pod: Pod) -> bool:
    return any(status.has_run for status in (*pod.status.init_container_statuses, *pod.status.container_statuses))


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
        return (failed[1].finished_at or since) - since
    if pod.ended or _all_stopped(pod):
        ends = (status.state.terminated for status in pod.status.container_statuses)
        return max((end.finished_at or since for end in ends if end), default=since) - since
    return now - since


def finished_tasks(pod: Pod) -> list[str]:
    """The tasks that have exited 0 while others still run."""
    statuses = pod.status.container_statuses
    if not any(status.state.running for status in statuses):
        return []
    return [status.name for status in statuses if (end := status.state.terminated) and not end.exit_code]


def silence(pod: Pod, stopping: Ending | None) -> tuple[int, str] | None:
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
