"""Hands a Pipeline's tasks to the pass over its Runs, and takes what that decides into the Pipeline's status."""

from collections.abc import Collection, Mapping, Sequence

from rondo.api.conditions import HEALTHY, finding_in
from rondo.api.pipeline import Pipeline
from rondo.api.pipeline_status import FailedRun
from rondo.api.reasons import Reason
from rondo.api.run import ENDED, Run
from rondo.kinds.pipeline.expansion import setting
from rondo.kinds.pipeline.membership import Jobs
from rondo.kinds.run.requests import Declared
from rondo.kinds.run.snapshot import KeptRuns
from rondo.kinds.scheduledjob.changes import TurnsWanted
from rondo.kinds.scheduledjob.runs.parts import TaskFacts
from rondo.planning.run_order import upstream_of


def declared_parameters(pipeline: Pipeline) -> Declared:
    return {task.name: setting(pipeline, task, "parameters") for task in pipeline.spec.tasks}


def task_facts(owned: Jobs, renamed: Mapping[str, str]) -> dict[str, TaskFacts]:
    """Upstreams first. The old job of a renamed task answers for it until the new one has its history."""
    tasks = {name: job.facts for name, job in owned.items() if job.facts and name not in renamed}
    for old, new in renamed.items():
        if (theirs := owned[old].facts) and theirs.history and new in tasks and not tasks[new].history:
            tasks[new] = theirs._replace(rules=tasks[new].rules)
    order = upstream_of(lambda name: tasks[name].rules if name in tasks else None, tasks)
    return {name: tasks[name] for name in order if name in tasks}


def is_needed_by_runs(jobless: Collection[str], renamed: Mapping[str, str], kept: KeptRuns) -> bool:
    """Whether a run would go on without one of these tasks, whose jobs have yet to be created."""
    entries = (each for run in kept.runs for each in kept.whole(run).status.tasks if each.state not in ENDED)
    return any(name in jobless for name in renamed.values()) or any(each.name in jobless for each in entries)


def turns_wanted(owned: Jobs, cleared: Collection[str], kept: KeptRuns) -> list[TurnsWanted]:
    """What a job wanted under an earlier spec counts for nothing."""
    reports = ((owned[name], kept.turns.wanted.get(owned[name].name)) for name in sorted(cleared))
    return [each for job, report in reports if report and report[0] == job.generation for each in report[1]]


def reapproval(runs: Sequence[Run]) -> str | None:
    """Nobody expects a run that they have approved to hold up the next ones."""
    for run in (each for each in runs if each.status.has_turn and each.status.reason == Reason.AWAITING_MARK):
        if any(each.reason == Reason.AWAITING_MARK and each.last_started_at for each in run.status.tasks):
            return run.metadata.name
    return None


def failed_run(runs: Sequence[Run]) -> FailedRun | None:
    troubles = [(run, found) for run in runs if (found := finding_in(run.status.conditions, HEALTHY))]
    if not troubles:
        return None
    run, found = max(troubles, key=lambda each: (each[0].status.finished_at or 0, each[0].planned))
    return FailedRun(name=run.metadata.name, reason=found.reason, message=found.message, others=len(troubles) - 1)
