"""The order of a Pipeline's tasks."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from rondo.api.base import Json
from rondo.api.dependency import Rule
from rondo.api.names import Key
from rondo.api.pipeline import Pipeline, Task, job_name
from rondo.planning.dependency_order import order_jobs


class TaskOrder(NamedTuple):
    tasks: Mapping[str, Task]
    """Each after those that it waits for, unless a cycle forbids it."""
    upstreams: Mapping[str, list[str]]
    """The tasks in each one's `after`, and those whose jobs its `dependsOn` names."""
    cycles: list[list[Key]]
    earlier: Mapping[str, list[str]]
    """The tasks that come after it, and whose earlier runs its `dependsOn` picks. They are not among `upstreams`."""

    @classmethod
    def of(cls, pipeline: Pipeline) -> Self:
        namespace, name = pipeline.metadata.key
        tasks = {task.name: task for task in pipeline.spec.tasks}
        by_job = {Key(namespace, job_name(name, task)): task for task in tasks}

        def siblings(task: Task) -> list[str]:
            named = (by_job.get(Key(one.namespace or namespace, one.name)) for one in task.depends_on)
            return [each for each in (*task.follows, *named) if each is not None and each in tasks]

        upstreams = {task.name: siblings(task) for task in tasks.values()}

        def as_job(key: Key) -> Json:
            task = tasks[key.name]
            named = ((by_job.get(Key(one.namespace or namespace, one.name)), one) for one in task.depends_on)
            edges = [one.to_json() | {"name": sibling, "namespace": None} for sibling, one in named if sibling]
            edges += ({"name": each, "rule": Rule.SAME_TIME} for each in task.follows)
            timing = {"schedule", "time_zone", "period", "calendar"}
            return pipeline.spec.model_dump(by_alias=True, include=timing, exclude_none=True) | {"dependsOn": edges}

        order = order_jobs({Key("", one): [Key("", up) for up in ups] for one, ups in upstreams.items()}, as_job)
        earlier: dict[str, list[str]] = {}
        for key, upstream in sorted(order.looking_back):
            upstreams[key.name] = [each for each in upstreams[key.name] if each != upstream.name]
            earlier.setdefault(key.name, []).append(upstream.name)
        return cls({key.name: tasks[key.name] for key in order.keys}, upstreams, order.cycles, earlier)
