"""Whose turn it is in a manual run, by the order in force now. A job may have been asked under an earlier one."""

from collections.abc import Mapping

from rondo.api.pipeline import Pipeline, Task
from rondo.api.pipeline_status import Turn
from rondo.kinds.pipeline.manual_runs import ManualProgress, TaskResult

_UNSTARTED = (TaskResult.UNASKED, TaskResult.QUEUED, TaskResult.WAITING)


def turns(pipeline: Pipeline, progress: ManualProgress, tasks: Mapping[str, Task], heirs: Mapping[str, str]) -> str:
    """For `ManualRun.turns`. The old job of a renamed task has the turn of the task that `heirs` gives for it."""
    unstarted = {name: TaskResult.UNASKED for name, result in progress.results.items() if result in _UNSTARTED}
    anew = ManualProgress(progress.run, {**progress.results, **unstarted}).advanced(tasks)
    waiting = unstarted.keys() - set(anew.due)

    def turn_of(name: str) -> Turn:
        if anew.results.get(name) == TaskResult.SKIPPED:
            return Turn.SKIP
        return Turn.WAIT if name in waiting else Turn.GO

    return "".join(turn_of(heirs.get(record.name, record.name)) for record in pipeline.status.tasks)
