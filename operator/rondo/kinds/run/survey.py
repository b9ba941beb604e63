"""One run as it stands now: each task's part, what holds it up, and what follows for the run."""

from collections.abc import Mapping
from functools import cached_property, partial

from rondo.api.pipeline import job_name
from rondo.api.reasons import Reason
from rondo.api.run import Run
from rondo.api.scheduledjob_status import State
from rondo.history.outcomes import Staleness
from rondo.kinds.run.holdups import Holdup, Holdups, Severity
from rondo.kinds.run.stale_tasks import stale_in_manual_run
from rondo.kinds.run.turns import Yields
from rondo.kinds.scheduledjob.runs.parts import Part, TaskFacts
from rondo.kinds.scheduledjob.runs.siblings import Siblings
from rondo.planning.run_order import RunOrder, Stage, Standing, Step, upstream_of

_UNSTARTED = (Stage.PENDING, Stage.RETRYING)


class Survey:
    def __init__(self, run: Run, tasks: Mapping[str, TaskFacts], holdups: Holdups, is_at_work: bool) -> None:
        """`is_at_work` if a task could start in it or is starting, which a Backfill may allow against its order."""
        self.run, self.tasks, self.is_at_work = run, tasks, is_at_work
        self._siblings = Siblings(tasks.get, lambda _id: run)
        self.parts: dict[str, Part] = {name: part for name in tasks if (part := self._siblings.part(name, run.id))}
        self.holdups: dict[str, Holdup] = {}
        self.order, asked = self._order(), set[str]()
        # A task that turns out to be blocked can let a teardown go, which may be held up in turn.
        while unasked := [name for name in self.parts if name not in asked and self._is_next(name)]:
            asked.update(unasked)
            self.holdups |= {name: found for name in unasked if (found := self._holdup(name, holdups))}
            if any(map(self.is_blocked, unasked)):
                self.order = self._order()

    def is_blocked(self, name: str) -> bool:
        return name in self.holdups and self.holdups[name].severity == Severity.BLOCKS

    @cached_property
    def outcome(self) -> State | None:
        return None if self.is_at_work or self.repeats else self.order.outcome(self.tasks)

    @cached_property
    def repeats(self) -> list[str]:
        return list(
            dict.fromkeys(each for name in self.tasks if name not in self.holdups for each in self.order.repeats(name))
        )

    @cached_property
    def stale(self) -> dict[str, Staleness]:
        if self.run.is_manual:
            return stale_in_manual_run(self.order, self.parts, {each.name: each for each in self.run.status.tasks})
        histories = ((name, self.tasks[name].history) for name in self.parts)
        levels = ((name, history.outcomes.staleness([self.run.planned])[0]) for name, history in histories if history)
        return {name: Staleness(level) for name, level in levels if level}

    @cached_property
    def live(self) -> list[str]:
        return [name for name, part in self.parts.items() if part.standing.is_live]

    @cached_property
    def ready(self) -> list[str]:
        """The tasks that wait for nothing but a turn, a slot, the delay before a retry or a mark."""
        unstarted = (name for name, part in self.parts.items() if part.standing.stage in _UNSTARTED)
        return [name for name in unstarted if self.order.verdict(name).step == Step.GO and name not in self.holdups]

    @property
    def needs_turn(self) -> bool:
        return any(not self.tasks[name].is_external for name in self.ready)

    @property
    def has_used_its_turn(self) -> bool:
        starts = (part.started_at for name, part in self.parts.items() if not self.tasks[name].is_external)
        return (since := self.run.turn_since) is not None and any(each >= since for each in filter(None, starts))

    @property
    def awaits_approval(self) -> bool:
        """Only a mark lets it go on, and that needs no turn."""
        return bool(self.ready) and not self.needs_turn

    @cached_property
    def going(self) -> list[str]:
        return [name for name in self.tasks if self.order.can_go_on(name)]

    @property
    def has_work_left(self) -> bool:
        """For a timeout to stop. Teardowns are never stopped."""
        is_work = [not self.tasks[name].rules.teardown_of for name in self.going]
        return any(is_work) if is_work else self.outcome is None

    def yields(self) -> Yields:
        ends_by_itself = any(self.order.verdict(name).step < Step.WAIT for name in self.going)
        if self.is_at_work or self.live or self.ready or self.repeats or ends_by_itself:
            return Yields.NEVER
        passes = all(each.severity == Severity.PASSES for each in self.holdups.values())
        return Yields.TO_OLDER if passes else Yields.TO_ANY

    def _order(self) -> RunOrder:
        def standing(name: str) -> Standing | None:
            part = self.parts.get(name)
            return part and part.standing._replace(is_blocked=self.is_blocked(name))

        return RunOrder(partial(self._siblings.rules, id_=self.run.id), standing, bool(self.run.ending))

    def _is_next(self, name: str) -> bool:
        if self.parts[name].standing.stage not in _UNSTARTED:
            return False
        verdict = self.order.verdict(name)
        return verdict.step == Step.GO or any(cause.reason == Reason.SETUP_REPEATS for cause in verdict.causes)

    @cached_property
    def _before_teardowns(self) -> set[str]:
        followed = (name for task in self.tasks.values() if task.rules.teardown_of for name in task.rules.before)
        return set(upstream_of(self._siblings.rules, followed))

    def _holdup(self, name: str, holdups: Holdups) -> Holdup | None:
        task = self.tasks[name]
        found = None if task.is_plain else holdups.of(task.key, self.run.id)
        passes = found and found.severity == Severity.PASSES
        if found and passes and name in self._before_teardowns and holdups.end_at_failure(found.waits):
            return found._replace(severity=Severity.BLOCKS)  # or what its setup has made would stay until that repair
        # The old job of a renamed task is suspended only until the new one has taken over.
        is_renamed = task.key.name != job_name(task.rules.pipeline, name)
        if found and is_renamed and found.finding.reason == Reason.SUSPENDED:
            return found._replace(severity=Severity.PASSES)
        return found
