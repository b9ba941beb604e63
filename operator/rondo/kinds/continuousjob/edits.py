"""What a user's edits do to the run: run-now, suspension and a new template."""

from rondo.api.conditions import Event, Finding, clip
from rondo.api.continuousjob import WITHDRAW_ANNOTATION, RunOutcome, SuspendPolicy, UpdatePolicy
from rondo.api.names import RUN_NOW_ANNOTATION, echo
from rondo.api.reasons import Reason
from rondo.kinds.continuousjob.transitions import Machine
from rondo.kinds.requests import handled_details, run_now_details
from rondo.workloads.pods import Pod


def obey_run_now(machine: Machine, *, usable: bool, mistake: Finding | None) -> None:
    owner = machine.owner
    value = owner.annotations.get(RUN_NOW_ANNOTATION)
    if value is None or echo(value) == machine.status.last_handled_run_now:
        return
    machine.update(last_handled_details=handled_details(owner.annotations, machine.status))
    if isinstance(refusal := run_now_details(owner.annotations, machine.status), str):
        machine.update(last_handled_run_now=echo(value), run_now_refusal=clip(refusal))
        machine.events.append(Event(Reason.RUN_NOW_REFUSED, refusal, warning=True))
        return
    machine.update(run_now_refusal=None)
    stopping = machine.status.stopping
    if machine.status.pod_name and not stopping and not usable:
        # A pod that cannot be replaced is better left running. After a passing refusal the request is still to come.
        if mistake:
            machine.update(last_handled_run_now=echo(value))
            message = f"The pod keeps running, because no new pod can be created from the template: {mistake.message}"
            machine.events.append(Event(Reason.RUN_NOW_IGNORED, message, warning=True))
        return
    machine.update(last_handled_run_now=echo(value), one_off_requested=machine.spec.suspend)
    if machine.spec.suspend:
        # A value may come round again; the resource version cannot.
        machine.update(one_off_id=owner.resource_version)
    machine.events.append(Event(Reason.RUN_NOW, "A new run was requested"))
    # A pod that is being stopped for a failure would lead to a delay, which the request is to skip.
    if not stopping or stopping.outcome is RunOutcome.FAILED:
        machine.cancel(Reason.RUN_NOW, "run-now asked for a new run")


def obey_withdrawal(machine: Machine) -> None:
    """A later `rondo suspend` takes away the exemption of a run that was asked for during suspension."""
    status = machine.status
    # A run has no id if an earlier release began it, or if the status was lost.
    is_named = machine.owner.annotations.get(WITHDRAW_ANNOTATION) == (status.one_off_id or "")
    if is_named and (status.one_off or status.one_off_requested):
        machine.update(one_off=False, one_off_requested=False)
        message = "The job was suspended after run-now, so suspendPolicy applies"
        machine.events.append(Event(Reason.RUN_NOW_WITHDRAWN, message))


def obey_suspension(machine: Machine) -> None:
    status = machine.status
    if not machine.spec.suspend:
        machine.update(one_off=False, one_off_requested=False)
    elif not machine.in_run:
        machine.drop_delay()
    elif machine.spec.suspend_policy is SuspendPolicy.STOP and not status.one_off and not status.stopping:
        machine.cancel(Reason.SUSPENDED, "the job was suspended")


def obey_new_template(machine: Machine, pod: Pod | None) -> None:
    """Call when the template is usable, and is not the one of the last pod."""
    spec, status = machine.spec, machine.status
    if pod is None:
        # The failures were those of a template that will not run again.
        machine.update(recent_failure_times=())
    if status.stopping:
        return
    if pod and not pod.pending:
        is_last_run = spec.suspend and not status.one_off
        if spec.update_policy is not UpdatePolicy.RESTART or is_last_run:
            return
    if status.one_off:
        machine.update(one_off_requested=True)
    machine.cancel(Reason.TEMPLATE_CHANGED, "the template was changed")
