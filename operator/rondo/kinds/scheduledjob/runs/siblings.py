"""A Pipeline's tasks and Runs as they stand at one moment. Each is read only when a verdict rests on it."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from rondo.api.names import Key
from rondo.api.run import Run, RunId, RunTask
from rondo.api.task_rules import Membership, TaskRules
from rondo.kinds.scheduledjob.runs.parts import Part, TaskFacts, part_in
from rondo.planning.run_order import RunOrder, Stage, Standing, upstream_of


class Siblings:
    def __init__(
        self,
        task: Callable[[str], TaskFacts | None],
        run: Callable[[RunId], Run | None] = lambda _id: None,
        open_runs: Sequence[Run] = (),
        is_starting: Callable[[str, RunId], bool] = lambda _task, _id: False,
        rerunning: Collection[str] | None = None,
    ) -> None:
        """`is_starting` tells of a Job that the status of its task may not show yet.

        `rerunning`, if it is known, has every task that may be running a planned time again.
        """
        self._rerunning = rerunning
        self._task, self._run, self.open_runs, self._is_starting = task, run, open_runs, is_starting
        self.read: dict[str, TaskFacts | None] = {}
        self.starting: set[RunId] = set()  # the runs of which `is_starting` has told
        self._runs: dict[RunId, tuple[Run | None, dict[str, RunTask]]] = {}

    def task(self, name: str) -> TaskFacts | None:
        if name not in self.read:
            self.read[name] = self._task(name)
        return self.read[name]

    def run(self, id_: RunId) -> Run | None:
        return self._with_entries(id_)[0]

    def entry(self, name: str, id_: RunId) -> RunTask | None:
        return self._with_entries(id_)[1].get(name)

    def part(self, name: str, id_: RunId) -> Part | None:
        # A task whose job is about to be created has yet to run.
        task = self.task(name) or TaskFacts(Key("", ""), Membership(pipeline="", name=name), None)
        return part_in(task, id_, self.run(id_), self.entry(name, id_))

    def rules(self, name: str, id_: RunId | None = None) -> TaskRules | None:
        """A removed task has no say in the runs that it is no part of."""
        task = self.task(name)
        if task is None or (task.rules.removal and id_ and not self.part(name, id_)):
            return None
        if id_ and task.rules.teardown_of and self._replaces_teardown(task.rules, id_):
            return task.rules.model_copy(update={"teardown_of": None})
        if id_ and task.rules.teardown_of and not self.part(task.rules.teardown_of, id_):
            return task.rules.model_copy(update={"teardown_of": self._removed_setup(task.rules, id_)})
        return task.rules

    def order(self, id_: RunId) -> RunOrder:
        run = self.run(id_)
        has_reruns = self._rerunning is None or bool(self._rerunning)
        if isinstance(id_, str):
            has_reruns = run is not None and any((each.round or 1) > 1 for each in run.status.tasks)
        standing = partial(self._standing, id_=id_)
        return RunOrder(partial(self.rules, id_=id_), standing, bool(run and run.ending), has_reruns)

    def deciding(self, own: Membership) -> list[TaskFacts]:
        """The other tasks whose outcomes can change the verdict on a task."""
        near = [*own.before, *own.teardowns, *(each.task for each in own.sources)]
        setups = [rules.teardown_of for rules in map(self.rules, own.teardowns) if rules and rules.teardown_of]
        follows_teardown = any(rules.teardown_of for rules in map(self.rules, own.before) if rules)
        far = upstream_of(self.rules, own.before) if own.continues_on_failure or follows_teardown else []
        if self._rerunning and set(own.before).isdisjoint(self._rerunning):
            far += (name for name in upstream_of(self.rules, own.before) if name in self._rerunning)
        names = dict.fromkeys([*near, *setups, *far]).keys() - {own.name}
        return [task for task in map(self.task, sorted(names)) if task]

    def _replaces_teardown(self, new: Membership, id_: RunId) -> bool:
        """A run that began with a teardown which has since been removed needs no second one."""
        removed = (task.rules for task in map(self.task, new.after_removed) if task)
        is_kept = any(old.teardown_of == new.teardown_of and self.part(old.name, id_) for old in removed)
        return is_kept and not self.part(new.name, id_)

    def _removed_setup(self, teardown: Membership, id_: RunId) -> str | None:
        """A run that began before its setup was replaced by another task keeps the setup that it began with."""
        earlier = (task.rules for task in map(self.task, upstream_of(self.rules, teardown.before)) if task)
        removed = (each.name for each in earlier if each.removal and teardown.name in each.teardowns)
        return next((name for name in removed if self.part(name, id_)), teardown.teardown_of)

    def _standing(self, name: str, id_: RunId) -> Standing | None:
        if (part := self.part(name, id_)) is None:
            return None
        if part.standing.stage != Stage.PENDING or not self._is_starting(name, id_):
            return part.standing
        self.starting.add(id_)
        return part.standing._replace(stage=Stage.RUNNING)

    def _with_entries(self, id_: RunId) -> tuple[Run | None, dict[str, RunTask]]:
        if id_ not in self._runs:
            run = self._run(id_)
            self._runs[id_] = run, {each.name: each for each in run.status.tasks} if run else {}
        return self._runs[id_]
