"""What a user's edits do to the run: run-now, suspension and a new template."""

from rondo.api.conditions import Event, Finding
from rondo.api.continuousjob import Outcome, SuspendPolicy, UpdatePolicy
from rondo.api.names import echo
from rondo.api.pods import Pod
from rondo.continuous.transitions import Machine


def obey_run_now(machine: Machine, value: str | None, *, usable: bool, mistake: Finding | None) -> None:
    if value is None or echo(value) == machine.status.last_handled_run_now:
        return
    stopping = machine.status.stopping
    if machine.status.pod_name and not stopping and not usable:
        # A pod that cannot be replaced is better left running. After a passing refusal the request is still to come.
        if mistake:
            machine.update(last_handled_run_now=echo(value))
            message = f"The pod keeps running, as the template could not replace it: {mistake.message}"
            machine.events.append(Event("RunNowIgnored", message, warning=True))
        return
    machine.update(last_handled_run_now=echo(value), one_off_requested=machine.spec.suspend)
    machine.events.append(Event("RunNow", "A new run was requested"))
    # A pod that is being stopped for a failure would lead to a delay, which the request is to skip.
    if not stopping or stopping.outcome is Outcome.FAILED:
        machine.cancel("RunNow", "run-now asked for a new run")


def obey_suspension(machine: Machine) -> None:
    status = machine.status
    if not machine.spec.suspend:
        machine.update(one_off=False, one_off_requested=False)
    elif not machine.in_run:
        machine.drop_delay()
    elif machine.spec.suspend_policy is SuspendPolicy.STOP and not status.one_off and not status.stopping:
        machine.cancel("Suspended", "the job was suspended")


def obey_new_template(machine: Machine, pod: Pod | None) -> None:
    """Call when the template is usable, and is not the one of the last pod."""
    spec, status = machine.spec, machine.status
    if status.stopping:
        return
    if pod and pod.status.phase != "Pending":
        is_last_run = spec.suspend and not status.one_off
        if spec.update_policy is not UpdatePolicy.RESTART or is_last_run:
            return
    if status.one_off:
        machine.update(one_off_requested=True)
    machine.cancel("TemplateChanged", "the template was changed")
