"""The part of status that is for people: phase, message and conditions."""

from collections.abc import Sequence

from rondo.api.base import format_instant
from rondo.api.conditions import READY, STALLED, Event, Finding, clip, condition, find_condition
from rondo.api.continuousjob import BLOCKED, PARTLY_FINISHED, UP_TO_DATE, RunPhase
from rondo.api.reasons import Reason
from rondo.kinds.continuousjob.transitions import Machine
from rondo.workloads.continuous.pod_state import finished_tasks, silence
from rondo.workloads.continuous.readiness import pod_ready
from rondo.workloads.pods import Pod


def silent_node(machine: Machine, pods: Sequence[Pod]) -> Finding | None:
    for pod in pods:
        name, node = pod.metadata.name, pod.spec.node_name
        if sign := silence(pod, machine.status.stopping if name == machine.status.pod_name else None):
            since, evidence = sign
            if since <= machine.now:
                return Finding(
                    Reason.NODE_SILENT,
                    f"Node {node} is silent: {evidence}. Pod {name} may still be running there, so it is not "
                    f"replaced. Bring the node back, or make sure that it is off and then run `kubectl delete node "
                    f"{node}` or `kubectl -n {pod.metadata.namespace} delete pod {name} --force --grace-period=0`",
                )
            machine.wake_at(since)
    return None


def waiting_for(pod: Pod) -> Finding:
    message = f"Pod {pod.metadata.name} carries this job's label and has not ended"
    if pod.deleting:
        return Finding(Reason.WAITING_FOR_POD, f"{message}: it is terminating")
    return Finding(Reason.WAITING_FOR_POD, f"{message}: wait for it, delete it, or remove the label if it is unrelated")


def report(machine: Machine, pod: Pod | None, fault: Finding | None, blocked: Finding | None) -> None:
    """`fault` is the mistake in the template, or why it could not be tried."""
    previous, generation = machine.status.conditions, machine.owner.generation
    mistake = fault if fault and fault.reason == Reason.INVALID_TEMPLATE else None
    up_to_date = pod is None or machine.status.pod_template == machine.template
    outdated = "The pod comes from an earlier template. The next one takes the current one"
    template = Finding(Reason.TEMPLATE_CURRENT) if up_to_date else Finding(Reason.TEMPLATE_CHANGED, outdated)
    finished = finished_tasks(pod) if pod and not machine.status.stopping else []
    partly = f"Exited 0, while other tasks still run: {', '.join(finished)}"
    findings = [
        (READY, not fault, fault or Finding(Reason.VALID)),
        (UP_TO_DATE, up_to_date, template),
        *([(STALLED, True, mistake)] if mistake else []),
        *([(BLOCKED, True, blocked)] if blocked else []),
        *([(PARTLY_FINISHED, True, Finding(Reason.TASKS_FINISHED, partly))] if finished else []),
    ]
    for type_, finding in ((STALLED, mistake), (BLOCKED, blocked)):
        old = find_condition(previous, type_)
        if finding and (old is None or old.reason != finding.reason or old.observed_generation != generation):
            is_warning = finding.reason != Reason.WAITING_FOR_POD
            machine.events.append(Event(finding.reason, finding.message, is_warning))
    phase, message = _phase(machine, pod)
    trouble = mistake or blocked
    conditions = [condition(previous, *finding, generation, machine.now) for finding in findings]
    if pod:
        # The time that the last pod spent unready is not this one's.
        is_same = machine.status.pod_name == machine.stored.pod_name
        conditions.append(pod_ready(previous if is_same else (), pod, generation, machine.now))
    machine.update(
        observed_generation=generation,
        phase=phase,
        message=clip(trouble.message if trouble else message),
        conditions=tuple(conditions),
    )


def _phase(machine: Machine, pod: Pod | None) -> tuple[RunPhase, str]:
    status = machine.status
    if status.stopping:
        return RunPhase.STOPPING, f"Waiting for pod {status.pod_name} to end: {status.stopping.describe()}"
    if pod and pod.pending:
        cause = pod.pending_cause()
        detail = f"has not started: {cause.message} ({cause.reason})" if cause else "is starting"
        return RunPhase.STARTING, f"Pod {status.pod_name} {detail}"
    if pod:
        then = "; the job is suspended, so no run follows this one" if machine.spec.suspend else ""
        return RunPhase.RUNNING, f"Pod {status.pod_name} is running{then}"
    if machine.at_rest:
        return RunPhase.SUSPENDED, "Suspended: set spec.suspend to false to resume"
    if status.backoff_seconds and status.next_start_time is not None:
        what = f"Attempt {status.attempt + 1}" if machine.in_run else f"Run {status.run + 1}"
        after = f", after: {status.last_failure.describe()}" if status.last_failure else ""
        return RunPhase.BACKOFF, f"{what} starts at {format_instant(status.next_start_time)}{after}"
    return RunPhase.STARTING, "Creating the next pod"
