"""What goes on further up than a job's own upstreams. Staleness travels job by job, so it may still be on its way."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from rondo.api.dependency import Dependency, OnRerun
from rondo.api.names import Key
from rondo.api.scheduledjob import ScheduledJobSpec
from rondo.history.outcomes import Staleness
from rondo.kinds.scheduledjob.dependencies.graph import permits
from rondo.kinds.scheduledjob.dependencies.upstream_lives import short_name
from rondo.kinds.scheduledjob.dependencies.upstreams import Link, Upstream, upstream_key
from rondo.kinds.scheduledjob.dependencies.verdicts import span_of
from rondo.kinds.scheduledjob.history import History
from rondo.planning.errors import ScheduleError


class Ancestry:
    def __init__(self, find: Callable[[Key], Upstream | None]) -> None:
        self.find = cache(find)
        self._unsettled: dict[Key, tuple[int, int, list[int]]] = {}

    def links(self, key: Key, dependencies: Iterable[Dependency], *, even_faulty: bool = False) -> Iterator[Link]:
        """Those that are permitted, to jobs that can be read."""
        for dependency in dependencies:
            found = self.find(theirs := upstream_key(key, dependency))
            history = found and (found.history or (found.past if even_faulty else None))
            if found and history and permits(theirs, found.allowed, key):
                yield Link(dependency, theirs, history)

    def is_catching_up(self, keys: Iterable[Key]) -> bool:
        """Whether one of these jobs, or a job further up, has yet to read of a change."""
        unvisited = list(keys)
        seen, jobs = set(unvisited), dict[Key, Upstream]()
        for key in unvisited:
            if found := self.find(key):
                jobs[key] = found
                further = {upstream_key(key, each) for each in found.depends_on} - seen
                further = {up for up in further if (one := self.find(up)) and permits(up, one.allowed, key)}
                seen |= further
                unvisited += sorted(further)
        named = {short_name(key): key for key in jobs}
        for key, job in jobs.items():
            for theirs, cursor in ((named[name], cursor) for name, cursor in job.cursors.items() if name in named):
                history = jobs[theirs].history
                if history and history.cursor != cursor and permits(theirs, jobs[theirs].allowed, key):
                    return True
        return any(job.is_behind for job in jobs.values())

    def settled(self, key: Key, spec: ScheduledJobSpec, history: History, times: Sequence[int]) -> list[int]:
        """Those of some ascending times that rest on nothing which is stale, or is yet to run again."""
        if self.is_catching_up(link.key for link in self.links(key, spec.depends_on)):
            return []
        waiting = self._resting_on_change(key, spec.depends_on, history, times, (key,))
        return [time for time in times if time not in waiting]

    def _resting_on_change(
        self, key: Key, dependencies: Iterable[Dependency], history: History, times: Sequence[int], path: Sequence[Key]
    ) -> set[int]:
        found = set[int]()
        for link in self.links(key, (each for each in dependencies if each.on_rerun != OnRerun.IGNORE)):
            if times:
                found.update(self._touching(link, history, times, path))
        return found

    def _touching(self, link: Link, history: History, times: Sequence[int], path: Sequence[Key]) -> Sequence[int]:
        """Picks move on with time, so the two ends of a stretch can answer for all of it."""
        try:
            first, last = (span_of(history, time, link) for time in (times[0], times[-1]))
        except ScheduleError:
            return ()
        if first.start < first.end and last.start < last.end:
            start, end = min(first.start, last.start), max(first.end, last.end)
            changing = self._changing(link, start, end, path)
            if not (number := bisect_left(changing, end) - bisect_left(changing, start)):
                return ()
            if len(times) == 1 or number == link.history.timeline.count(start, end):
                return times
        halves = (times[: len(times) // 2], times[len(times) // 2 :]) if times[1:] else ()
        return [time for half in halves for time in self._touching(link, history, half, path)]

    def _changing(self, link: Link, start: int, end: int, path: Sequence[Key]) -> list[int]:
        """The upstream's times that are stale, are to run again or may soon be. At least those in [start, end)."""
        low, high, known = self._unsettled.get(link.key, (start, end, None))
        if known is None or start < low or high < end:
            low, high, history, job = min(low, start), max(high, end), link.history, self.find(link.key)
            found = {*history.reruns, *history.outcomes.stale_times(Staleness.REPORT, Staleness.RERUN)}
            if job and link.key not in path:
                times = history.timeline.times(low, high)
                found |= self._resting_on_change(link.key, job.depends_on, history, times, (*path, link.key))
                if job.depends_on_previous and history.reruns:
                    found.update(times[bisect_left(times, history.reruns[0]) :])
            self._unsettled[link.key] = low, high, (known := sorted(found))
        return known
