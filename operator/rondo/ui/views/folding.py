"""The graph of jobs, in which one node may stand for all the tasks of a Pipeline."""

from collections.abc import Callable

from rondo.api.names import Key
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from rondo.ui.views.inputs import Query, ViewInputs

# No job's name has a slash, so a Pipeline's node never takes a job's place.
_PREFIX = "pipeline/"


class Folding:
    """A Pipeline stays open if the address asks for that, or singles out one of its tasks."""

    def __init__(self, inputs: ViewInputs, query: Query) -> None:
        self._catalog = catalog = inputs.catalog
        self._tasks: dict[Key, list[Key]] = {}
        for key in catalog.keys(SCHEDULED_JOBS, inputs.namespace) if inputs.keys(PIPELINES) else ():
            if (owner := catalog.pipeline_of(key)) and catalog.body(PIPELINES, owner):
                self._tasks.setdefault(Key(owner.namespace, _PREFIX + owner.name), []).append(key)
        self.has_pipelines = bool(self._tasks)
        focus = query.key("focus")
        for node, tasks in list(self._tasks.items()):
            if query.text("tasks") or focus in tasks or (any(map(query.admits, tasks)) and not query.admits(node)):
                del self._tasks[node]
        self._nodes = {task: node for node, tasks in self._tasks.items() for task in tasks}

    def node_of(self, job: Key) -> Key:
        return self._nodes.get(job, job)

    def pipelines(self) -> dict[Key, tuple[Key, int]]:
        """For each folded node, its Pipeline and the number of its tasks."""
        return {
            node: (Key(node.namespace, node.name.removeprefix(_PREFIX)), len(tasks))
            for node, tasks in self._tasks.items()
        }

    def upstreams(self, node: Key) -> list[Key]:
        return self._beside(node, self._catalog.upstreams)

    def dependents(self, node: Key) -> list[Key]:
        return self._beside(node, self._catalog.dependents)

    def _beside(self, node: Key, side: Callable[[Key], list[Key]]) -> list[Key]:
        found = (self.node_of(other) for job in self._tasks.get(node, [node]) for other in side(job))
        return [each for each in dict.fromkeys(found) if each != node or node not in self._tasks]
