"""The ContinuousJob state machine: one pure function from what is, to what to write.

A verdict is saved before the pod is stopped or replaced, and a pod is recorded only once it exists. So the operator may
die between any two writes: deciding again from whatever was written leads to the same place.
"""

from collections.abc import Mapping, Sequence

from rondo.api.base import ObjectMeta
from rondo.api.conditions import Event, Finding, find_condition
from rondo.api.continuousjob import BLOCKED, AttemptEnding, ContinuousJob
from rondo.api.delays import retry_at
from rondo.api.names import CONTINUOUS_JOB_LABEL, MANAGED_LABEL
from rondo.api.reasons import Reason
from rondo.kinds.continuousjob import edits, status_report
from rondo.kinds.continuousjob.health import assess_continuous_job
from rondo.kinds.continuousjob.snapshot import PodDecision, PodSnapshot
from rondo.kinds.continuousjob.transitions import Machine
from rondo.kinds.healthy import with_health
from rondo.kinds.readiness import known_invalid_template
from rondo.workloads.continuous import child, pod_state, probes
from rondo.workloads.pods import Pod
from rondo.workloads.refusals import counts_ended_pods

KEPT_PODS = 3

_LONGEST_REFUSAL_WAIT = 30
_UNWATCHED_POLL_SECONDS = 5


def decide(snapshot: PodSnapshot, now: float) -> PodDecision:
    job, owner = snapshot.job, snapshot.job.metadata
    own = {pod.metadata.name: pod for pod in snapshot.pods if child.is_owned(pod, owner)}
    if job.status.pod_name and job.status.pod_name not in own and not snapshot.live:
        return PodDecision(job.status, needs_live=True)

    machine = Machine(job, now)
    for name, events in snapshot.pod_events.items():
        if name in own and (until := probes.in_doubt_until(own[name], events, now)):
            if own[name].ended:
                return PodDecision(job.status, wake_at=until)
            machine.wake_at(until)
    answer, mistake = snapshot.answer, known_invalid_template(job)
    if answer and answer.reason == Reason.INVALID_TEMPLATE:
        mistake = answer
    if mistake or (answer and answer.reason == Reason.VALID):
        machine.update(checked_template=None if mistake else machine.template)
    usable = machine.status.checked_template == machine.template

    _follow_pod(machine, own, snapshot)
    _adopt(machine, own, snapshot)
    pod = own.get(machine.status.pod_name or "")
    edits.obey_run_now(machine, usable=usable, mistake=mistake)
    edits.obey_withdrawal(machine)
    edits.obey_suspension(machine)
    if usable and machine.status.pod_template != machine.template:
        edits.obey_new_template(machine, pod)

    rivals = [other for other in snapshot.pods if other is not pod and _competes(other, owner)]
    strays = [rival for rival in rivals if rival.metadata.name in own and not rival.deleting]
    due = pod is None and not machine.at_rest and not machine.sit_out_delay() and usable and not snapshot.refusal
    if (due or strays) and not snapshot.live:
        return PodDecision(job.status, needs_live=True)
    for stray in strays:
        machine.events.append(Event(Reason.STRAY_POD, f"Deleting {stray.metadata.name}, a second pod", warning=True))
    create = _next_pod(machine, snapshot) if due and not rivals else None

    blocked = _obstacle(machine, snapshot, [pod] if pod else [], rivals if due else [], creating=create is not None)
    status_report.report(machine, pod, None if usable else mistake or snapshot.refusal, blocked)
    if snapshot.refusal:
        refused = find_condition(machine.status.conditions, BLOCKED)
        machine.wake_at(retry_at(refused.last_transition_time if refused else now, now, _LONGEST_REFUSAL_WAIT))
    status, health_changes_at = with_health(assess_continuous_job, job, machine.status, now)
    machine.wake_at(health_changes_at)
    doomed = pod if pod and status.stopping and not pod.deleting else None
    keeps_logs = doomed and _has_logs_of_failure(doomed, status.last_failure)
    return PodDecision(
        status,
        strays=tuple(strays),
        # Without its labels no watch shows the pod, and no successor of this job would wait for it.
        relabel=pod if pod and not child.pod_labels(owner).items() <= pod.metadata.labels.items() else None,
        delete=None if keeps_logs else doomed,
        expire=doomed if doomed and keeps_logs and not doomed.expired else None,
        create=create,
        events=tuple(machine.events),
        ended_attempts=tuple(machine.ended_attempts),
        prune=() if create else _surplus(machine, snapshot, list(own.values())),
        wake_at=min(machine.alarms, default=None),
    )


def needs_dry_run(job: ContinuousJob) -> bool:
    return job.status.checked_template != child.template_digest(job) and not known_invalid_template(job)


def _follow_pod(machine: Machine, own: Mapping[str, Pod], snapshot: PodSnapshot) -> None:
    """Bring status up to date with the recorded pod, if there is one."""
    name = machine.status.pod_name
    if not name:
        return
    pod = own.get(name)
    if not machine.status.stopping:
        if pod is None:
            machine.cancel(Reason.POD_DELETED, f"pod {name} was deleted, or is no longer this job's")
        else:
            _watch_health(machine, pod)
            events = snapshot.pod_events.get(name, ())
            if verdict := pod_state.judge(pod, _pending_deadline(machine, pod), machine.now, events):
                machine.pronounce(verdict)
    if pod is None or pod.ended:
        machine.end_attempt()


def _watch_health(machine: Machine, pod: Pod) -> None:
    if not machine.status.retries and not machine.status.consecutive_failures:
        return
    needed = machine.spec.backoff.healthy_after_seconds
    if pod_state.seconds_in_health(pod, machine.now) >= needed:
        machine.become_healthy()
    elif (since := pod_state.running_since(pod)) is not None and not pod.ended:
        machine.wake_at(since + needed)


def _pending_deadline(machine: Machine, pod: Pod) -> int | None:
    if pod.gated:
        machine.update(pending_since=None)
    elif machine.status.pending_since is None:
        machine.update(pending_since=int(machine.now))
    stuck_since = pod.stuck_since()
    if stuck_since is None:
        return None
    deadline = max(stuck_since, machine.status.pending_since or 0) + machine.spec.pending_timeout_seconds
    machine.wake_at(deadline)
    return deadline


def _adopt(machine: Machine, own: Mapping[str, Pod], snapshot: PodSnapshot) -> None:
    """Record a pod that is newer than the counter: just created, or created before a crash or a loss of status."""
    numbers = {name: child.number_of(pod, machine.owner) for name, pod in own.items()}
    newer = [name for name, number in numbers.items() if number > machine.status.pod_counter]
    if not newer:
        return
    machine.update(pod_counter=max(numbers.values()))
    if not machine.status.pod_name:
        name = max(newer, key=lambda name: (not own[name].ended, numbers[name]))
        created_at = own[name].metadata.creation_timestamp or int(machine.now)
        machine.begin_attempt(name, child.identity_of(own[name], machine.owner, machine.status.run), created_at)
        _follow_pod(machine, own, snapshot)


def _competes(pod: Pod, owner: ObjectMeta) -> bool:
    """Whether a pod may be doing this job's work. The label is enough: a predecessor's pod may have no owner."""
    return not pod.ended and (pod.metadata.labels.get(CONTINUOUS_JOB_LABEL) == owner.name or child.is_owned(pod, owner))


def _next_pod(machine: Machine, snapshot: PodSnapshot) -> child.Identity:
    taken = {pod.metadata.name for pod in snapshot.pods}
    # A name that a stranger holds is passed over in status first, so that every operator passes over it.
    while child.pod_name(machine.owner, machine.status.pod_counter + 1) in taken:
        machine.update(pod_counter=machine.status.pod_counter + 1)
    status, template = machine.status, machine.template
    if machine.in_run:
        return child.Identity(status.pod_counter + 1, status.run, status.attempt + 1, template, status.one_off)
    return child.Identity(status.pod_counter + 1, status.run + 1, 1, template, status.one_off_requested)


def _obstacle(
    machine: Machine, snapshot: PodSnapshot, current: Sequence[Pod], awaited: Sequence[Pod], *, creating: bool
) -> Finding | None:
    # No watch reports the end of a pod without this label.
    if any(pod.metadata.labels.get(MANAGED_LABEL) != "true" for pod in awaited):
        machine.wake_at(machine.now + _UNWATCHED_POLL_SECONDS)
    if silent := status_report.silent_node(machine, [*current, *awaited]):
        return silent
    if awaited:
        return status_report.waiting_for(awaited[0])
    if snapshot.refusal:
        return Finding(Reason.POD_REFUSED, f"The next pod is refused for now: {snapshot.refusal.message}")
    # The last refusal stands until a pod gets through, or every new try would write status twice.
    old = find_condition(machine.status.conditions, BLOCKED)
    return Finding(old.reason, old.message) if creating and old and old.reason == Reason.POD_REFUSED else None


def _has_logs_of_failure(pod: Pod, failure: AttemptEnding | None) -> bool:
    return bool(failure and failure.pod_name == pod.metadata.name and any(each.has_run for each in pod.statuses))


def _surplus(machine: Machine, snapshot: PodSnapshot, own: list[Pod]) -> tuple[Pod, ...]:
    """The ended pods that need not be kept for their logs."""
    failed = machine.status.last_failure.pod_name if machine.status.last_failure else None
    ended = [pod for pod in own if pod.ended and not pod.deleting]
    ended.sort(key=lambda pod: child.number_of(pod, machine.owner))
    surplus = [pod for pod in ended[:-KEPT_PODS] if pod.metadata.name != failed]
    if not surplus and snapshot.refusal and counts_ended_pods(snapshot.refusal.cause):
        # The logs would keep the job from ever running again.
        surplus = sorted(ended, key=lambda pod: pod.metadata.name == failed)[:1]
    return tuple(surplus)
