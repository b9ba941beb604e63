"""The order of a Pipeline's tasks."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from rondo.api.names import Key
from rondo.api.pipeline import Pipeline, Task, job_name
from rondo.planning.dependency_order import upstream_first


class TaskOrder(NamedTuple):
    tasks: Mapping[str, Task]
    """Each after those that it waits for, unless a cycle forbids it."""
    upstreams: Mapping[str, list[str]]
    """The tasks in each one's `after`, and those whose jobs its `dependsOn` names."""
    cycles: list[list[Key]]

    @classmethod
    def of(cls, pipeline: Pipeline) -> Self:
        namespace, name = pipeline.metadata.key
        tasks = {task.name: task for task in pipeline.spec.tasks}
        by_job = {Key(namespace, job_name(name, task)): task for task in tasks}

        def siblings(task: Task) -> list[str]:
            named = (by_job.get(Key(one.namespace or namespace, one.name)) for one in task.depends_on)
            return [each for each in (*task.after, *named) if each is not None and each in tasks]

        upstreams = {task.name: siblings(task) for task in tasks.values()}
        order, cycles = upstream_first({Key("", one): [Key("", up) for up in ups] for one, ups in upstreams.items()})
        return cls({key.name: tasks[key.name] for key in order}, upstreams, cycles)
