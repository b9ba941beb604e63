"""The order of the tasks in one run of a Pipeline, whatever started it.

Tasks and standings are looked up only when a verdict rests on them, so a task with a plain `after` costs the same in a
Pipeline of any size. A task without a standing is no part of the run, and stands for the tasks that it follows.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from enum import Enum, IntEnum, auto
from functools import cache
from typing import NamedTuple

from rondo.api.dependency import OnFailure, OnMissing
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import State
from rondo.api.task_rules import Need, OnSkip, OutputSource, TaskRules


class Stage(Enum):
    PENDING = auto()
    RUNNING = auto()
    RETRYING = auto()  # between two tries
    SUCCEEDED = auto()
    NO_WORK = auto()  # skipped by its exit code, or because a task before it was skipped
    GAP = auto()  # skipped because an upstream instance was never scheduled
    MISSED = auto()  # skipped although it had work, as by a deadline
    FAILED = auto()
    CANCELLED = auto()
    UNKNOWN = auto()  # ended, and no longer on record


UNFINISHED = frozenset({Stage.PENDING, Stage.RUNNING, Stage.RETRYING})
_SKIPPED = frozenset({Stage.NO_WORK, Stage.GAP, Stage.MISSED})
_CUT_SHORT = frozenset({Stage.GAP, Stage.MISSED})
NEED_REPAIR = frozenset({Stage.FAILED, Stage.CANCELLED, Stage.UNKNOWN, *_CUT_SHORT})


class Standing(NamedTuple):
    stage: Stage = Stage.PENDING
    started_at: int | None = None
    """When it last started in this run, even if it is now to run again."""
    marked_at: int | None = None
    is_stopping: bool = False  # it has ended, or is to run again, and a pod of it has yet to go
    is_blocked: bool = False  # by a failure outside the run
    outputs: Mapping[str, str] | None = None
    """Those with which it last ended, unless it has started again since."""
    is_rerun: bool = False  # it had ended once, and is unfinished again
    is_by_repair: bool = False  # a Backfill or a repair has asked for its last start
    has_skipped_itself: bool = False  # by its exit code

    @property
    def has_run(self) -> bool:
        """The start of an approval is its mark, which uses nothing."""
        return self.started_at not in (None, self.marked_at)

    @property
    def is_live(self) -> bool:
        return self.stage == Stage.RUNNING or self.is_stopping


class Step(IntEnum):
    """What an unfinished task is to do. Of several, the lowest holds."""

    SKIP = auto()
    CANCEL = auto()
    WAIT = auto()
    GO = auto()


class Cause(NamedTuple):
    step: Step
    reason: Reason
    task: str


class TaskVerdict(NamedTuple):
    step: Step
    causes: tuple[Cause, ...] = ()  # the most decisive first


class Stuck(IntEnum):
    """Why only a repair can make a task go on."""

    NO = 0
    OUTSIDE = 1
    FAILURE = 2  # of a task of the run


Rules = Callable[[str], TaskRules | None]
_NO_RULES = TaskRules()
_STUCK = {
    Reason.UPSTREAM_FAILED: Stuck.FAILURE,
    Reason.UPSTREAM_UNKNOWN: Stuck.OUTSIDE,
    Reason.UPSTREAM_MISSING: Stuck.OUTSIDE,
    Reason.INPUT_MISSING: Stuck.OUTSIDE,
}


def upstream_of(rules: Rules, tasks: Iterable[str]) -> list[str]:
    """These tasks and all that come before them, each after those that it follows."""
    found: list[str] = []
    seen, path = set[str](), [("", iter(tasks))]
    while path:
        if (name := next((each for each in path[-1][1] if each not in seen), None)) is None:
            found.append(path.pop()[0])
        else:
            seen.add(name)
            path.append((name, iter((rules(name) or _NO_RULES).before)))
    return found[:-1]


class RunOrder:
    def __init__(
        self, rules: Rules, standing: Callable[[str], Standing | None], is_ending: bool = False, has_reruns: bool = True
    ) -> None:
        """A run that `is_ending` has been cancelled, or has timed out. Without `has_reruns`, none is looked for."""
        self._has_reruns = has_reruns
        self._lookup, self.recorded, self._is_ending = cache(rules), cache(standing), is_ending
        self._standings: dict[str, Standing | None] = {}
        self._verdicts: dict[str, TaskVerdict] = {}
        self._stuck: dict[str, Stuck] = {}

    def supposing(self, standings: Mapping[str, Standing]) -> "RunOrder":
        return RunOrder(self._lookup, lambda task: standings.get(task) or self.recorded(task), self._is_ending)

    def rules(self, task: str) -> TaskRules:
        return self._lookup(task) or _NO_RULES

    def standing(self, task: str) -> Standing | None:
        """As recorded, except that a teardown is pending again once its setup has been used again."""
        if task not in self._standings:
            found = self.recorded(task)
            self._standings[task] = (found or Standing())._replace(stage=Stage.PENDING) if self._owes(task) else found
        return self._standings[task]

    def verdict(self, task: str, with_needs: bool = True) -> TaskVerdict:
        """For a task that has yet to start, or to start its next try.

        At a planned time `dependsOn` may pick other runs too, so the Gate judges it there, and asks without needs.
        """
        if not with_needs:
            return self._judge(task, ())
        if task not in self._verdicts:
            self._verdicts[task] = self._judge(task, self.rules(task).needs)
        return self._verdicts[task]

    def values(self, task: str) -> dict[str, str]:
        """The outputs that a task reads, apart from those that it has to wait for."""
        found = ((each.name, self._value(task, each)) for each in self.rules(task).sources)
        return {name: value for name, value in found if isinstance(value, str)}

    def awaited_values(self, task: str) -> list[Cause]:
        found = (self._value(task, each) for each in self.rules(task).sources)
        return list(dict.fromkeys(each for each in found if isinstance(each, Cause)))

    def stuck(self, task: str) -> Stuck:
        if task not in self._stuck:
            # From the top, so that a chain of any length needs no deep recursion.
            for name in upstream_of(lambda name: None if name in self._stuck else self._lookup(name), [task]):
                if name not in self._stuck:
                    self._stuck[name] = Stuck.NO
                    self._stuck[name] = self._find_stuck(name)
        return self._stuck[task]

    def can_go_on(self, task: str) -> bool:
        standing = self.standing(task)
        return standing is not None and (standing.is_live or (standing.stage in UNFINISHED and not self.stuck(task)))

    def repeats(self, task: str) -> list[str]:
        """The ended tasks that must now be opened again for this one: its setups, or itself if it is a teardown."""
        standing = self.standing(task)
        if standing is None or standing.stage not in (Stage.PENDING, Stage.RETRYING) or standing.is_blocked:
            return []
        verdict = self.verdict(task)
        # One that lacks a value is opened too, or nothing would show that it waits.
        if self._owes(task) and all(cause.reason == Reason.INPUT_MISSING for cause in verdict.causes):
            return [task]
        return [cause.task for cause in verdict.causes if cause.reason == Reason.SETUP_REPEATS]

    def outcome(self, tasks: Collection[str]) -> State | None:
        """How the run has ended. None while a task can go on, or only something outside the run holds it up."""
        if any(map(self.can_go_on, tasks)) or any(map(self._is_stranded_teardown, tasks)):
            return None
        stages = {standing.stage for standing in map(self.standing, tasks) if standing}
        has_started = any(standing.started_at is not None for standing in map(self.standing, tasks) if standing)
        if Stage.FAILED in stages or (stages & _CUT_SHORT and (has_started or Stage.SUCCEEDED in stages)):
            return State.FAILED
        if Stage.CANCELLED in stages:
            return State.CANCELLED
        if stages & UNFINISHED:
            return None
        if Stage.UNKNOWN in stages:
            return State.FAILED  # an outcome that has been forgotten never counts as a success
        return State.SUCCEEDED if Stage.SUCCEEDED in stages else State.SKIPPED

    def to_repair(self, tasks: Collection[str]) -> list[str]:
        """What `--reprocess Failed` runs again: the tasks that went wrong, and each that got past one."""
        wrong = [name for name in tasks if (standing := self.recorded(name)) and standing.stage in NEED_REPAIR]
        return self.with_followers(wrong, tasks)

    def with_followers(self, chosen: Collection[str], tasks: Collection[str]) -> list[str]:
        """Those of the chosen tasks, and of the tasks after them, that are no longer pending."""
        reached, found = set(chosen), []
        for name in upstream_of(self._lookup, tasks):
            if name in reached or not reached.isdisjoint(self.rules(name).before):
                reached.add(name)
                found += [name] if (standing := self.recorded(name)) and standing.stage != Stage.PENDING else []
        return found

    def _judge(self, task: str, needs: Iterable[Need]) -> TaskVerdict:
        rules = self.rules(task)
        if rules.teardown_of:
            causes = list(self._teardown(task, rules.teardown_of))
        elif self._is_ending:
            return TaskVerdict(Step.CANCEL)
        else:
            causes = [*self._after(rules), *filter(None, map(self._need, needs))]
            causes = causes or list(self._reruns_before(rules))
        if not causes and not self._is_ending:
            causes = [cause for teardown in rules.teardowns if (cause := self._setup(task, teardown))]
        if all(cause.reason == Reason.SETUP_REPEATS for cause in causes):
            # A setup is repeated only for a task that can then start, and brings new values.
            repeated = {cause.task for cause in causes}
            causes = [cause for cause in self.awaited_values(task) if cause.task not in repeated] or causes
        causes.sort(key=lambda cause: (cause.step, cause.reason != Reason.UPSTREAM_FAILED))
        return TaskVerdict(causes[0].step if causes else Step.GO, tuple(causes))

    def _reruns_before(self, rules: TaskRules) -> Iterator[Cause]:
        """However far back they are, the task may read what they are rewriting."""
        for name in upstream_of(self._lookup, rules.before) if self._has_reruns else ():
            if (standing := self.recorded(name)) is None:
                continue
            is_cut_off = standing.is_stopping and standing.stage in (Stage.CANCELLED, Stage.FAILED)
            if is_cut_off or (standing.is_rerun and self.stuck(name) != Stuck.FAILURE):
                yield Cause(Step.WAIT, Reason.UPSTREAM_UNFINISHED, name)

    def _followed(self, rules: TaskRules) -> dict[str, Standing]:
        """A teardown's success hides nothing, so whoever follows it also follows what came before it."""
        found, seen = {}, set[str]()
        unvisited = [*rules.after, *filter(self.standing, rules.after_removed)]
        for name in unvisited:
            if name not in seen:
                seen.add(name)
                if standing := self.standing(name):
                    found[name] = standing
                if (theirs := self.rules(name)).teardown_of or standing is None:
                    unvisited += (*theirs.after, *filter(self.standing, theirs.after_removed))
        return found

    def _after(self, rules: TaskRules) -> Iterator[Cause]:
        followed = self._followed(rules)
        skipped = [name for name, standing in followed.items() if standing.stage in _SKIPPED]
        if rules.on_skip == OnSkip.JOIN:
            skips = all(name in skipped or self.rules(name).teardown_of for name in followed)
        else:
            skips = rules.on_skip == OnSkip.SKIP
        if skips:
            yield from (Cause(Step.SKIP, Reason.UPSTREAM_SKIPPED, name) for name in skipped)
        for name, standing in followed.items():
            if standing.stage in UNFINISHED:
                if not (rules.continues_on_failure and self.stuck(name) == Stuck.FAILURE):
                    yield Cause(Step.WAIT, Reason.UPSTREAM_UNFINISHED, name)
            elif rules.continues_on_failure:
                yield from [Cause(Step.WAIT, Reason.UPSTREAM_UNFINISHED, name)] if standing.is_stopping else []
            elif standing.stage in (Stage.FAILED, Stage.CANCELLED):
                yield Cause(Step.WAIT, Reason.UPSTREAM_FAILED, name)
            elif standing.stage == Stage.UNKNOWN:
                yield Cause(Step.WAIT, Reason.UPSTREAM_UNKNOWN, name)

    def _need(self, need: Need) -> Cause | None:
        standing = self.standing(need.task)
        if standing is None or standing.stage == Stage.SUCCEEDED:
            return None
        if standing.stage in UNFINISHED:
            return Cause(Step.WAIT, Reason.UPSTREAM_UNFINISHED, need.task)
        if standing.stage in (Stage.NO_WORK, Stage.GAP):
            return {
                OnMissing.SKIP: Cause(Step.SKIP, Reason.UPSTREAM_SKIPPED, need.task),
                OnMissing.WAIT: Cause(Step.WAIT, Reason.UPSTREAM_MISSING, need.task),
            }.get(need.on_missing)
        return {
            OnFailure.WAIT: Cause(Step.WAIT, Reason.UPSTREAM_FAILED, need.task),
            OnFailure.CANCEL: Cause(Step.CANCEL, Reason.UPSTREAM_FAILED, need.task),
        }.get(need.on_failure)

    def _value(self, reader: str, source: OutputSource) -> str | Cause:
        """Whoever runs past a failure gets nothing from it, except that a teardown gets what its setup had written."""
        rules, standing = self.rules(reader), self.recorded(source.task) or Standing(Stage.UNKNOWN)
        stage, value = standing.stage, (standing.outputs or {}).get(source.name)
        if stage in (Stage.SUCCEEDED, Stage.UNKNOWN):
            return Cause(Step.WAIT, Reason.INPUT_MISSING, source.task) if value is None else value
        if stage in _SKIPPED or rules.teardown_of:
            return value or ""
        if stage in UNFINISHED and not (rules.continues_on_failure and self.stuck(source.task) == Stuck.FAILURE):
            return Cause(Step.WAIT, Reason.UPSTREAM_UNFINISHED, source.task)
        return "" if rules.continues_on_failure else Cause(Step.WAIT, Reason.UPSTREAM_FAILED, source.task)

    def _teardown(self, task: str, setup: str) -> Iterator[Cause]:
        own, theirs = self.recorded(task) or Standing(), self.standing(setup)
        if own.stage == Stage.RETRYING:
            return  # whatever is to run again waits for it
        if theirs and theirs.stage not in (*UNFINISHED, Stage.SUCCEEDED) and theirs.started_at is None:
            yield Cause(Step.SKIP, Reason.SETUP_NOT_STARTED, setup)
        elif going := [name for name in upstream_of(self._lookup, self.rules(task).before) if self.can_go_on(name)]:
            # Naming all would rewrite the teardown's status at every step of the run.
            nearest = [name for name in going if name in self.rules(task).before] or going
            yield from (Cause(Step.WAIT, Reason.UPSTREAM_UNFINISHED, name) for name in nearest)
        elif theirs and theirs.stage in UNFINISHED and not _is_later(theirs.started_at, own.started_at):
            yield Cause(Step.WAIT, Reason.UPSTREAM_UNFINISHED, setup)

    def _setup(self, task: str, teardown: str) -> Cause | None:
        """Keeps a task from running beside the teardown of what it uses, or after it."""
        undone, setup = self.recorded(teardown), self.rules(teardown).teardown_of
        if undone and (undone.is_live or undone.stage == Stage.RETRYING):
            return Cause(Step.WAIT, Reason.TEARDOWN_RUNNING, teardown)
        if setup is None or setup == task or (made := self.standing(setup)) is None:
            return None
        if made.stage in UNFINISHED:
            goes_past = self.rules(task).continues_on_failure or self.rules(task).teardown_of
            return None if goes_past and self.stuck(setup) else Cause(Step.WAIT, Reason.UPSTREAM_UNFINISHED, setup)
        is_spent = undone and undone.started_at is not None and not _is_later(_last_change(made), undone.started_at)
        # One that had no work may have found everything in place, which the teardown has removed since.
        is_done = made.stage == Stage.SUCCEEDED or made.has_skipped_itself
        return Cause(Step.WAIT, Reason.SETUP_REPEATS, setup) if is_spent and is_done else None

    def _is_stranded_teardown(self, task: str) -> bool:
        """What it is to remove is still there, so not even a cancel ends the run."""
        standing = self.standing(task) if self.rules(task).teardown_of else None
        causes = self.verdict(task).causes if standing and standing.stage in UNFINISHED else ()
        return any(cause.reason == Reason.INPUT_MISSING for cause in causes)

    def _owes(self, task: str) -> bool:
        """A teardown that a person has ended before it ever started stays ended, until its setup is run again."""
        if (setup := self.rules(task).teardown_of) is None:
            return False
        own = self.recorded(task) or Standing(Stage.NO_WORK)
        if own.stage in UNFINISHED or (made := self.recorded(setup)) is None:
            return False
        if own.started_at is None and own.stage not in _SKIPPED:
            return made.is_by_repair and _outlasts_mark(made, own)
        if made.started_at is None and made.stage != Stage.SUCCEEDED:
            return False
        before = ((name, self.rules(name)) for name in upstream_of(self._lookup, self.rules(task).before))
        users = (name for name, rules in before if task in rules.teardowns and not rules.teardown_of)
        used = (made, *(each for each in map(self.recorded, users) if each and each.has_run))
        return any(_is_later(each.started_at, _last_change(own)) or _outlasts_mark(each, own) for each in used)

    def _find_stuck(self, task: str) -> Stuck:
        standing = self.standing(task)
        if standing is None or standing.is_live or standing.stage not in UNFINISHED:
            return Stuck.NO
        verdict = self.verdict(task)
        if verdict.step in (Step.SKIP, Step.CANCEL):
            return Stuck.NO
        levels = (
            self.stuck(cause.task) if cause.reason == Reason.UPSTREAM_UNFINISHED else _STUCK.get(cause.reason, Stuck.NO)
            for cause in verdict.causes
        )
        return max([*levels, Stuck.OUTSIDE if standing.is_blocked else Stuck.NO])


def _last_change(standing: Standing) -> int | None:
    return max((each for each in (standing.started_at, standing.marked_at) if each is not None), default=None)


def _outlasts_mark(user: Standing, teardown: Standing) -> bool:
    """Times are whole seconds, and a needless teardown does less harm than a missing one."""
    return user.has_run and teardown.marked_at is not None and not _is_later(teardown.marked_at, user.started_at)


def _is_later(one: int | None, other: int | None) -> bool:
    return one is not None and (other is None or one > other)
