"""Why a Job has failed."""

from collections.abc import Sequence
from typing import NamedTuple

from rondo.api.conditions import Finding, clip
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import Instance
from rondo.workloads.instances.children import Child
from rondo.workloads.instances.progress import POD_REFUSALS, last_crash
from rondo.workloads.instances.questions import Inquiry, Topic
from rondo.workloads.instances.skipping import has_failed
from rondo.workloads.pods import Pod

_NO_WAITS = (Reason.STARTED, Reason.JOB_SUSPENDED, Reason.JOB_DELETED, Reason.EVICTED)


class JobFailure(NamedTuple):
    finding: Finding
    exit_code: int | None = None


def failure(
    instance: Instance, child: Child, pods: Sequence[Pod], skip_code: int | None, inquiry: Inquiry
) -> JobFailure:
    """`pods` are oldest first."""
    reason, overdue = child.failure.reason, child.failure.reason == Reason.DEADLINE_EXCEEDED
    if skip_code and child.has_failed_at(skip_code):
        reason = Reason.JOB_FAILED  # by Rondo's own rule, which is no reason to give up retrying
    if overdue and (wait := _deadline_cause(instance, child, inquiry)):
        return JobFailure(Finding(reason, wait))
    if (overdue or reason == "BackoffLimitExceeded") and (crash := last_crash(instance, pods)).message:
        return JobFailure(Finding(reason, crash.message), crash.exit_code)
    # How a pod exited when the deadline killed it is no cause.
    pods = [pod for pod in pods if not (overdue and pod.metadata.deletion_timestamp)]
    if found := last_failure(reason, pods, skip_code):
        return found
    # Pods come by a watch of their own, which may be behind.
    inquiry.ask(Topic.CHILDREN)
    return JobFailure(child.failure)


def last_failure(reason: str, pods: Sequence[Pod], skip_code: int | None) -> JobFailure | None:
    for pod in reversed({pod.index: pod for pod in pods}.values()):
        if exit_ := pod.fatal_exit(but=skip_code):
            return JobFailure(Finding(reason, exit_.finding.message), exit_.end.exit_code)
        if has_failed(pod, skip_code) and (cause := pod.failure(but=skip_code)):
            return JobFailure(Finding(reason, cause.message))
    return None


def _deadline_cause(instance: Instance, child: Child, inquiry: Inquiry) -> str | None:
    """What used up a Job's `activeDeadlineSeconds`, if that was anything but its own work."""
    seen = Finding(instance.reason, instance.message or "")
    if seen.reason in (Reason.PARTLY_FINISHED, Reason.SIDECAR_CRASHING):
        return f"activeDeadlineSeconds ran out: {seen.message}"
    # The deadline does not run while a Job is suspended.
    wait = None if seen.reason in _NO_WAITS else seen
    if wait is None or wait.reason in POD_REFUSALS:
        wait = inquiry.ask(Topic.POD_REFUSAL, child.uid) or wait
    if wait is None and child.has_had_pods:
        wait = inquiry.ask(Topic.POD_WAIT, child.uid)
    if wait:
        why = f"{wait.reason}: {clip(wait.message, 220)}"
    elif instance.pending_since is not None:
        why = "a quota, a webhook or a scheduling gate held it"
    elif not child.has_had_pods:
        why = "the Job's Events no longer say why"
    else:
        return None
    when = "with time lost waiting for its pod to start" if child.has_had_pods else "before a pod could be created"
    return f"activeDeadlineSeconds ran out {when}: {why}. To leave out such waits, move the deadline to the pod's spec"
