"""Why a job of either kind stands as it does, and the commands that mend it."""

from rondo.api.base import format_instant
from rondo.api.conditions import READY, find_condition
from rondo.api.continuousjob import BLOCKED, Phase
from rondo.api.names import Key
from rondo.inspection.advice import kubectl, mend_the_job, other_failure, rondo
from rondo.inspection.errors import InputError
from rondo.inspection.holdups import most_pressing
from rondo.inspection.walk import Answer, Group, Question, Step, Walk
from rondo.inspection.world import World

__all__ = ["Answer", "why", "why_continuous"]


def why(world: World, key: Key, planned: int | None, now: float, attempt: str | None = None) -> Answer:
    """Why an instance stands as it does; with no time, the one most in need of it. `attempt` names a manual run."""
    walk = Walk(world, now)
    view = world.scheduled(key)
    if view and view.record is None:
        return walk.run(Question(0, key, ()))
    instances = walk.instances(key)
    if manual := [each for each in instances.manual() if attempt and each.attempt == attempt]:
        return walk.run(Group(0, "", manual))
    if planned is None and (chosen := most_pressing(instances)):
        steps, commands = walk.run(Group(0, "", [chosen]))
        told = {time for step in steps if step.key == key for time in step.times}
        return Answer(steps, [*commands, *other_failure(instances, told)])
    return walk.run(Question(0, key, () if planned is None else [planned]))


def why_continuous(world: World, key: Key, now: float) -> Answer:
    """What a ContinuousJob is doing, and in backoff, how the delay came about."""
    job = world.continuous(key)
    if job is None:
        raise InputError(f"ContinuousJob {key} does not exist, or its status cannot be read")
    status, spec = job.status, job.spec
    kind = "conj/" if world.scheduled(key) else ""
    step = Step(0, key, (), status.phase or "Unseen", "", status.message or "the operator has yet to take it in")
    ready, blocked = find_condition(status.conditions, READY), find_condition(status.conditions, BLOCKED)
    if ready and ready.status == "False":
        edit = mend_the_job(key, "conj/")
        return Answer([step._replace(reason=ready.reason, message=ready.message, root=True)], [edit])
    if blocked and blocked.status == "True":
        look = kubectl("Look at its pods", key.namespace, "get", "pods", "-l", f"rondo.dev/continuous-job={key.name}")
        return Answer([step._replace(reason=blocked.reason, message=blocked.message, root=True)], [look])
    if status.phase == Phase.SUSPENDED:
        return Answer([step._replace(root=True)], [rondo("Resume the job", "resume", key, kind=kind)])
    if status.phase != Phase.BACKOFF or status.next_start_time is None:
        return Answer([step], [rondo("Follow its output", "logs", key, "-f", kind=kind)])

    backoff = spec.backoff
    if status.run_started_at is not None:
        cause = (
            f"retry {status.retries} of {spec.task_retry.limit} in run {status.run}; "
            f"the delay doubles from {spec.task_retry.initial_seconds} s"
        )
    else:
        runs = "1 run has" if status.consecutive_failures == 1 else f"{status.consecutive_failures} runs in a row have"
        cause = (
            f"{runs} failed; from failure {backoff.failure_threshold + 1} on it starts at {backoff.initial_seconds} s "
            f"and grows {backoff.factor:g}-fold, up to {backoff.max_seconds} s"
        )
    left = max(status.next_start_time - int(now), 0)
    start = f"next start in {left} s, at {format_instant(status.next_start_time)}"
    steps = [step._replace(message=f"{start}. The delay is {status.backoff_seconds} s: {cause}")]
    if failure := status.last_failure:
        pod = f"pod {failure.pod_name}: " if failure.pod_name else ""
        steps.append(Step(1, key, (), "Failed", failure.reason, pod + failure.message, "its last attempt", root=True))
    logs = rondo("Read its output", "logs", key, kind=kind)
    return Answer(steps, [logs, rondo("Once the cause is mended, skip the delay", "run-now", key, kind=kind)])
