"""Sorts a backlog into ready and waiting, with bounded work per pass.

A pass judges only so many instances, and hands its verdicts on to the next, which keeps those that no change has
touched since. Losing them, as a restart does, costs time and nothing else. They are kept by the quarter of a day, so
that a pass can step over one in which everything still waits.
"""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, islice
from math import inf
from typing import NamedTuple

from rondo.api.names import Key
from rondo.api.scheduledjob_status import State
from rondo.kinds.scheduledjob.dependencies.place import TaskPlace
from rondo.kinds.scheduledjob.dependencies.upstreams import Link
from rondo.kinds.scheduledjob.dependencies.verdicts import Terms, Verdict, judge
from rondo.kinds.scheduledjob.history import History

# In picks: reading one takes about a five-hundredth of the time that applying a rule does.
BUDGET = 100_000
_COST_OF_A_RULE = 500
_COST_OF_A_TASK = 50
_FEW_VERDICTS = 10
_MOST_RANGES = 8
_STRETCH_SECONDS = 6 * 3600


class _Known(NamedTuple):
    ready: bool
    blocked: bool
    start: int
    end: int


class _Judged(NamedTuple):
    known: Mapping[int, _Known] = {}
    start: int = 0
    end: int = 0
    """Of all its verdicts."""
    quiet: Sequence[int] = ()
    """The times that it was last asked about, if each of them waits and needs no person."""


class Memo(NamedTuple):
    basis: object
    histories: tuple[History, ...]
    stretches: Mapping[int, _Judged]
    open_runs: Collection[int] = ()
    took_passes: bool = False


Memory = Mapping[Terms, Memo]


def is_costly(memory: Memory) -> bool:
    """Whether working its verdicts out again would take longer than the rest of a pass.

    What takes several passes must never be dropped. Each of them writes the status, and the last write brings a pass
    that would begin anew.
    """
    if any(memo.took_passes for memo in memory.values()):
        return True
    return sum(len(each.known) for memo in memory.values() for each in memo.stretches.values()) > _FEW_VERDICTS


class Sorted(NamedTuple):
    ready: list[int]
    waiting: list[int]
    ended: dict[int, Verdict]
    unjudged: int  # how many the budget did not reach


def stretches(times: Sequence[int], leaving_out: Collection[int] = ()) -> list[Sequence[int]]:
    """Ascending times, in the pieces that `Backlog.sort` takes."""
    pieces, low, touched = [], 0, {planned // _STRETCH_SECONDS for planned in leaving_out}
    while low < len(times):
        number = times[low] // _STRETCH_SECONDS
        piece = times[low : (low := bisect_left(times, (number + 1) * _STRETCH_SECONDS, low))]
        pieces.append([planned for planned in piece if planned not in leaving_out] if number in touched else piece)
    return [piece for piece in pieces if piece]


class Backlog:
    def __init__(
        self,
        key: Key,
        history: History,
        links: tuple[Link, ...],
        terms: Terms,
        memo: Memo | None,
        hurried: bool,
        place: TaskPlace | None = None,
    ) -> None:
        self._key, self._history, self.links, self._terms = key, history, links, terms
        self._place, tasks = place, place.siblings.deciding(place.task) if place else []
        rules = [(task.rules, task.history is None) for task in tasks], place and place.task
        outputs = [each for task in tasks for each in task.results if each.outputs]
        self._basis = (history.timeline, tuple(link.dependency for link in links), rules, outputs)
        own = tuple(link.history for link in links) + ((history,) if terms.previous else ())
        self._histories = own + tuple(task.history for task in tasks if task.history)
        self._cost = _COST_OF_A_RULE * len(own) + _COST_OF_A_TASK * len(tasks)
        self._is_free = not (own or tasks)
        # Their verdicts rest on more than outcomes, so each pass judges them afresh.
        self._open_runs = {run.planned for run in place.siblings.open_runs if not run.is_manual} if place else set()
        # A task's pods can outlast its Run, and no outcome changes when they have stopped.
        self._open_runs |= {each.planned_time for task in tasks for each in task.active if each.finished_at is not None}
        self._inherited = self._still_true(memo) if memo and memo.basis == self._basis else {}
        self._kept: dict[int, _Judged] = {}
        self._took_passes = bool(memo and memo.took_passes)
        self._blocked: set[int] = set()
        self._fresh: dict[int, Verdict] = {}
        self._budget, self._explaining_budget = BUDGET if hurried else inf, 2 * BUDGET

    @property
    def memo(self) -> Memo | None:
        if not self._kept:
            return None
        return Memo(self._basis, self._histories, self._kept, self._open_runs, self._took_passes)

    def verdict(self, planned: int) -> Verdict:
        if planned not in self._fresh:
            self._fresh[planned] = self.judge(planned)
        return self._fresh[planned]

    def judge(self, planned: int) -> Verdict:
        return judge(self._key, self._history, self.links, planned, self._terms, self._place)

    def blocked(self, waiting: list[int]) -> list[int]:
        """Those of the instances that `sort` found waiting which only a person can release."""
        found = [planned for planned in waiting if planned in self._blocked] if self._blocked else []
        # Under dependsOnPrevious, all that follow one wait for it.
        return [planned for planned in waiting if planned >= found[0]] if found and self._terms.previous else found

    def explain(self, planned: int) -> Verdict | None:
        """The verdict, to show it, unless those shown so far have been too costly."""
        if self._explaining_budget <= 0:
            return None
        verdict = self.verdict(planned)
        self._explaining_budget -= verdict.picks
        return verdict

    def sort(self, pieces: Sequence[Sequence[int]], enough: int | None = None) -> Sorted:
        """Judge instances in the given order, until `enough` are ready or the budget is spent.

        With `enough`, the result may list only the first of several in a row that merely wait.
        """
        if self._is_free:
            return Sorted(list(islice(chain.from_iterable(pieces), enough)), [], {}, 0)
        found, unjudged = Sorted([], [], {}, 0), 0
        for piece in pieces:
            number = piece[0] // _STRETCH_SECONDS
            stretch = self._kept.get(number) or self._inherited.get(number) or _Judged()
            if len(found.ready) == enough:
                pass
            elif unjudged:
                unjudged += len(piece)
            elif stretch.quiet == piece:
                found.waiting.extend(piece if enough is None else piece[:1])
            else:
                stretch, unjudged = self._sort_piece(piece, stretch, found, enough)
            if stretch.known:
                self._kept[number] = stretch
        self._took_passes |= unjudged > 0
        return found._replace(unjudged=unjudged)

    def _sort_piece(
        self, piece: Sequence[int], stretch: _Judged, found: Sorted, enough: int | None
    ) -> tuple[_Judged, int]:
        """Adds to `found`. Returns what is now known, and how many the budget did not reach."""
        new: dict[int, _Known] = {}
        unjudged = merely_waiting = 0
        for index, planned in enumerate(piece):
            if (known := stretch.known.get(planned)) is None:
                if self._budget <= 0:
                    unjudged = len(piece) - index
                    break
                verdict = self.verdict(planned)
                if self._place and planned in self._place.siblings.starting:
                    self._open_runs.add(planned)  # a new leader also suspects starts in Runs that have ended
                # Only what gets the backlog further is charged, or a pass could spend all and never get further.
                self._budget -= 0 if planned in self._open_runs else verdict.picks + self._cost
                if verdict.state not in (State.QUEUED, State.WAITING) and not self._terms.patient:
                    found.ended[planned] = verdict
                    continue
                known = new[planned] = _Known(
                    verdict.state == State.QUEUED, verdict.blocked, verdict.start, verdict.end
                )
            if known.ready:
                found.ready.append(planned)
                if len(found.ready) == enough:
                    break
                continue
            found.waiting.append(planned)
            if known.blocked:
                self._blocked.add(planned)
            else:
                merely_waiting += 1
        return _with(stretch, new)._replace(quiet=piece if merely_waiting == len(piece) else ()), unjudged

    def _still_true(self, memo: Memo) -> Mapping[int, _Judged]:
        pairs = zip(self._histories, memo.histories, strict=True)
        changes = sorted({change for new, old in pairs if new is not old for change in new.differences(old)})
        if len(changes) > _MOST_RANGES:
            changes = [(changes[0][0], max(end for _, end in changes))]
        kept = dict(memo.stretches)
        for planned in {*memo.open_runs, *self._open_runs}:
            if stretch := kept.get(number := planned // _STRETCH_SECONDS):
                known = {time: was for time, was in stretch.known.items() if time != planned}
                kept[number] = stretch._replace(known=known, quiet=())
        for start, end in changes:
            for number, stretch in kept.items():
                if stretch.end > start and end > stretch.start:
                    known = {time: was for time, was in stretch.known.items() if was.end <= start or end <= was.start}
                    kept[number] = stretch._replace(known=known, quiet=())
        return kept


def _with(stretch: _Judged, new: Mapping[int, _Known]) -> _Judged:
    if not new:
        return stretch
    spans: list[_Known | _Judged] = [*new.values(), *([stretch] if stretch.known else [])]
    return _Judged({**stretch.known, **new}, min(each.start for each in spans), max(each.end for each in spans))
