"""Puts one job's instances through the operator's Gate, on a made-up clock, with every run succeeding.

A run takes one tick, a millionth of a second. That is no time to people, but runs that take turns still end in turn.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import heapify, heappop, heappush

from rondo.api.base import ObjectMeta
from rondo.api.names import Key
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import State
from rondo.history.outcomes import Outcome, Outcomes
from rondo.kinds.scheduledjob.admission.concurrency import most_at_once
from rondo.kinds.scheduledjob.admission.gate import Gate
from rondo.kinds.scheduledjob.admission.situation import LIVE, Situation
from rondo.kinds.scheduledjob.claimed_times import ClaimedTimes
from rondo.kinds.scheduledjob.dependencies.upstreams import Links
from rondo.kinds.scheduledjob.history import History, outcome_of
from rondo.manifests.plan.outlook import Outlook, PlanJob, Prospect
from rondo.planning.rules import Span
from rondo.planning.zoned_schedule import END

_TICKS = 1_000_000
_NEVER = END * _TICKS
# A plan supposes that a suspended job is resumed, and that an external one is marked at once.
# What a Calendar has planned is in the timeline, and may start after that Calendar has run out.
_UNHELD = {"suspend": False, "external": None, "calendar": None}
_AS_SEEN_FROM_AHEAD: dict[str, Reason] = {
    Reason.UPSTREAM_UNFINISHED: Reason.UPSTREAM_HELD,
    Reason.PREVIOUS_UNFINISHED: Reason.UPSTREAM_HELD,
    Reason.PREVIOUS_FAILED: Reason.UPSTREAM_FAILED,
}


@dataclass
class Present:
    moment: int = _NEVER - 1


@dataclass(frozen=True, eq=False)
class Foreseen(History):
    """A job's record as it will stand at the present moment of the rehearsal, for the `times` that matter."""

    present: Present = field(default_factory=Present)
    times: list[int] = field(default_factory=list)
    codes: bytearray = field(default_factory=bytearray)
    ends: list[int] = field(default_factory=list)

    def stored(self, times: Sequence[int]) -> bytearray:
        codes, moment = bytearray([Outcome.OUTSIDE]) * len(times), self.present.moment
        if times and (part := _part(self, times[0], times[-1] + 1)).start < part.stop:
            first, ended = bisect_left(times, self.times[part.start]), map(moment.__ge__, self.ends[part])
            codes[first : first + part.stop - part.start] = map(int.__mul__, self.codes[part], ended)
        return codes

    def within(self, span: tuple[int, int], limit: int) -> tuple[list[int], bytearray]:
        return _within(self, span, limit, bisect_right(_ends(self, span), self.present.moment))


def _part(record: Foreseen, start: int, end: int) -> slice:
    return slice(bisect_left(record.times, start), bisect_left(record.times, end))


# Neighbouring instances often pick the same span, which may be long.
@lru_cache(maxsize=8)
def _within(record: Foreseen, span: tuple[int, int], limit: int, _ended: int) -> tuple[list[int], bytearray]:
    return History.within(record, span, limit)


@lru_cache(maxsize=8)
def _ends(record: Foreseen, span: tuple[int, int]) -> list[int]:
    return sorted(record.ends[_part(record, *span)])


@lru_cache(maxsize=8)
def _turning_points(record: Foreseen, span: Span) -> set[int]:
    """When a verdict on a span can change: as each outcome first and last comes, and as its latest instance gets it."""
    by_outcome: dict[int, list[int]] = {}
    for code, end in zip(record.codes[part := _part(record, *span)], record.ends[part], strict=True):
        by_outcome.setdefault(code, []).append(end)
    return {moment for ends in by_outcome.values() for moment in (min(ends), max(ends), ends[-1])} - {_NEVER}


class Rehearsal:
    def __init__(self, job: PlanJob, present: Present) -> None:
        metadata = ObjectMeta(namespace=job.key.namespace, name=job.key.name)
        self.job = ScheduledJob(metadata=metadata, spec=job.spec.model_copy(update=_UNHELD))
        self.record = Foreseen(job.timeline, job.alive(), 0, Outcomes(), ClaimedTimes(), present=present)
        self.links = Links()
        self.prospects: dict[int, Prospect] = {}

    @property
    def horizon(self) -> int:
        """The last second in which one of its instances ends."""
        return max((end for end in self.record.ends if end != _NEVER), default=0) // _TICKS

    def run(self, picks: dict[int, list[Span]]) -> None:
        """`picks` has the instances in order, with what each dependency picks. The upstreams have been run."""
        record, spec, key = self.record, self.job.spec, self.job.metadata.key
        record.times[:], record.codes[:], record.ends[:] = picks, bytes(len(picks)), [_NEVER] * len(picks)
        agenda = [(moment, time) for time, spans in picks.items() for moment in self._looks(time, spans)]
        queue: list[int] = []
        heapify(agenda)
        while agenda:
            moment = agenda[0][0]
            # Of those that were ready before, no more than the oldest few can start now.
            offered: set[int] = set()
            while queue and len(offered) < most_at_once(spec):
                offered |= {heappop(queue)}.difference(self.prospects)
            while agenda and agenda[0][0] == moment:
                offered.add(heappop(agenda)[1])
            if due := sorted(time for time in offered if time not in self.prospects):
                backlog, ruling, overdue, *_ = self._gate(moment).admit(LIVE, due, {})
                self._end(overdue, State.SKIPPED, Reason.DEADLINE_EXCEEDED, key, moment)
                self._end(ruling.superseded, State.SKIPPED, Reason.SUPERSEDED, key, moment)
                for time, verdict in backlog.ended.items():
                    wait = verdict.waits[0]
                    self._end([time], wait.state, Reason(wait.reason), wait.upstream, moment, verdict.no_work)
                for time, *_ in ruling.start:
                    self._end([time], State.SUCCEEDED, None, None, moment)
                for time in (
                    (*backlog.ended, *(run.planned for run in ruling.start)) if spec.depends_on_previous else ()
                ):
                    after = record.timeline.after(time)
                    while (
                        after is not None and after in self.prospects
                    ):  # skipped for having no work, so the next one looks past it
                        after = record.timeline.after(after)
                    if after is not None and after in picks and after * _TICKS <= moment:
                        heappush(agenda, (moment + 1, after))
                for time in (each for each in backlog.ready if each not in self.prospects):
                    heappush(queue, time)
            while queue and queue[0] in self.prospects:
                heappop(queue)
            if queue:
                heappush(agenda, (moment + 1, heappop(queue)))
        self._hold([time for time in picks if time not in self.prospects], self._gate(_NEVER - 1))

    def _looks(self, time: int, spans: list[Span]) -> set[int]:
        due, deadline = time * _TICKS, self.job.spec.starting_deadline_seconds
        records = (link.record for link in self.links.links if isinstance(link.record, Foreseen))
        moments = {max(due, each) for pair in zip(records, spans, strict=True) for each in _turning_points(*pair)}
        return {due, *moments} | (set() if deadline is None else {(time + deadline + 1) * _TICKS})

    def _gate(self, moment: int) -> Gate:
        self.record.present.moment, now = moment, moment // _TICKS
        return Gate(Situation(self.job, self.record, self.links, now, seen_through=now), hurried=False)

    def _end(
        self,
        times: Iterable[int],
        state: State,
        reason: Reason | None,
        cause: Key | None,
        moment: int,
        no_work: bool = False,
    ) -> None:
        ran = state == State.SUCCEEDED
        for time in times:
            index = bisect_left(self.record.times, time)
            self.record.codes[index], self.record.ends[index] = outcome_of(state, reason or "", no_work), moment + ran
            outlook, start = (Outlook.RUNS, moment // _TICKS) if ran else (Outlook(state), None)
            self.prospects[time] = Prospect(outlook, start, reason, cause)

    def _hold(self, times: list[int], gate: Gate) -> None:
        for time in times:
            if self.links.hold:
                self.prospects[time] = Prospect(Outlook.HELD, None, Reason.UNUSABLE_DEPENDENCY, self.links.culprit)
            else:
                _, reason, cause, *_ = gate.backlog(LIVE).judge(time).waits[0]
                self.prospects[time] = Prospect(
                    Outlook.HELD, None, _AS_SEEN_FROM_AHEAD.get(reason, Reason(reason)), cause
                )
