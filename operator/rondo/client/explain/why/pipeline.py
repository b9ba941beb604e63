"""Why a Pipeline's run stands as it does: the tasks at which it is held up, and their causes."""

from collections.abc import Iterator

from rondo.api.commands import Command, rondo, see_events
from rondo.api.conditions import READY, find_condition
from rondo.api.names import Key
from rondo.api.reasons import Reason
from rondo.api.resources import PIPELINES
from rondo.api.scheduledjob_status import Trigger
from rondo.client.catalog import Catalog
from rondo.client.explain.graph import reachable
from rondo.client.explain.instances import UNFINISHED, InstanceView, Status
from rondo.client.explain.pipeline_runs import PipelineRuns, RunView
from rondo.client.explain.queue_reasons import is_abandoned
from rondo.client.explain.why.advice import mend_the_job, rfc3339
from rondo.client.explain.why.job import with_faults_of_the_job
from rondo.client.explain.why.root_causes import Answer, Group, Step, Walk, idle
from rondo.errors import count

_PREFIX = "pipeline/"
_REPAIRABLE = (Status.FAILED, Status.CANCELLED, Status.SKIPPED, Status.NOT_SCHEDULED)


def why_pipeline(catalog: Catalog, key: Key, when: str | None, now: float) -> Answer:
    """Without a time, about the runs most in need of it."""
    runs, walk = PipelineRuns(catalog, key, now), Walk(catalog, now)
    chosen = [runs.find(when)] if when else runs.most_pressing()
    answer, as_one = Answer([], []), dict[tuple[str, ...], tuple[str, ...]]()
    for run in chosen:
        tally = ("a manual run: " if run.manual else "") + run.tally
        answer = walk.run(Step(0, key, [run.planned], run.state, message=tally, kind=PIPELINES.kind))
        for task in (holders := list(_holders(runs, run))):
            if task.trigger == Trigger.MANUAL and task.origin is None:  # its job does not list it
                answer = walk.run(Step(1, task.key, [run.planned], task.state, task.reason, task.message, root=True))
            else:
                answer = walk.run(Group(1, _place(runs, run, task), [task]))
        time = rfc3339(run.planned, runs.zone)
        whole = rondo("", "rerun", key, time, "--reprocess", "Failed", kind=_PREFIX).words
        as_one |= {rondo("", "rerun", each.key, time).words: whole for each in holders if each.state in _REPAIRABLE}
    if not when and (unhealthy := runs.pipeline.status.unhealthy):
        # Its trouble may lie in none of those runs, as with a run-now of the one task.
        job = Key(key.namespace, f"{key.name}-{unhealthy.name}")
        if all(step.key != job or step.kind for step in answer.steps):
            walk.run(Step(0, job, (), "Unhealthy", unhealthy.reason, unhealthy.message, root=True))
            answer = walk.run(rondo("Ask about that task", "why", job))
    for job in dict.fromkeys(step.key for step in answer.steps if step.key in runs.jobs and step.root):
        answer = with_faults_of_the_job(runs.jobs[job], answer)
    answer = _with_faults(runs, answer)
    # A later remedy takes the place of an earlier one, so that it follows the reading of every failed task's output.
    commands = [Command(purpose, as_one.get(words, words)) for purpose, words in answer.commands]
    return Answer(answer.steps, list({each.line: each for each in commands[::-1]}.values())[::-1])


def _holders(runs: PipelineRuns, run: RunView) -> Iterator[InstanceView]:
    """The tasks that have not succeeded, but for those that only share the fate of an earlier one."""
    open_ = {each.key: each for each in run.members if each.state != Status.SUCCEEDED}
    for key, task in open_.items():
        is_below = not open_.keys().isdisjoint(runs.catalog.upstreams(key))
        if task.state == Status.WAITING and run.manual:
            is_below = task.origin is None
        elif task.state == Status.WAITING:
            waits = runs.jobs[key].waits(run.planned)
            is_below = bool(waits) and all(wait.upstream != key and wait.upstream in open_ for wait in waits)
        elif task.state == Status.SKIPPED and run.manual:
            is_below = task.origin is None
        elif task.state in UNFINISHED or task.started_at is not None:
            is_below = False
        if not is_below:
            yield task


def _place(runs: PipelineRuns, run: RunView, task: InstanceView) -> str:
    after = reachable(task.key, runs.catalog.dependents) - {task.key}
    behind = sum(each.key in after and each.state == Status.WAITING for each in run.tasks)
    return f"task {runs.task_name(task.key)}" + (f", with {count(behind, 'task')} waiting after it" if behind else "")


def _with_faults(runs: PipelineRuns, answer: Answer) -> Answer:
    key, pipeline, (steps, commands) = runs.key, runs.pipeline, answer
    ready = find_condition(pipeline.status.conditions, READY)
    blank = Step(0, key, (), "Idle", root=True, kind=PIPELINES.kind)
    if ready and ready.status != "True":
        state = "Updating" if ready.reason == Reason.UPDATING else "NotReady"
        steps = [*steps, blank._replace(state=state, reason=ready.reason, message=ready.message)]
        is_mistake = state == "NotReady" and not is_abandoned(pipeline.status.conditions)
        commands = [*commands, (mend_the_job if is_mistake else see_events)(key, "rp/")]
    elif not steps and not ready:
        steps = [blank._replace(state="Unseen", message="the operator has not processed it yet")]
    elif not steps:
        steps = [idle(key, not pipeline.spec.schedule)._replace(kind=PIPELINES.kind)]
        commands = commands if pipeline.spec.schedule else [rondo("Run it", "run-now", key, kind=_PREFIX)]
    return Answer(steps, commands)
