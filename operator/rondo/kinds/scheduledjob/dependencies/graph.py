"""Who depends on whom: the reverse index that wakes dependents, and the cycles."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import orjson

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.planning.dependency_order import groups_of, loop_among

_DECIDE_PICKS = ("schedule", "timeZone", "period", "calendar", "dependsOn")


def permits(upstream: Key, allowed: Collection[str], dependent: Key) -> bool:
    return upstream.namespace == dependent.namespace or "*" in allowed or dependent.namespace in allowed


class _Node(NamedTuple):
    upstreams: tuple[Key, ...]
    allowed: tuple[str, ...]
    picking: str  # those fields as JSON text, which takes a fraction of their memory


class DependencyGraph:
    def __init__(self) -> None:
        self._nodes: dict[Key, _Node] = {}  # only jobs that depend on something: no other can be in a cycle
        self._dependents: dict[Key, set[Key]] = {}
        self._watched: dict[Key, Collection[Key]] = {}  # by each job: those further up that its last pass read
        self._watchers: dict[Key, set[Key]] = {}
        self._cycles: dict[Key, frozenset[Key]] = {}
        self._loops: set[frozenset[Key]] = set()  # found to be no cycles, which takes a while
        self._suspects: set[Key] = set()  # jobs whose edits since the last `refresh` may have changed a cycle

    def update(self, key: Key, upstreams: Iterable[Key], spec: Json | None = None) -> None:
        """Set a job's edges. A job that has gone has none."""
        spec = spec or {}
        picking = orjson.dumps({name: spec[name] for name in _DECIDE_PICKS if name in spec}).decode()
        new = _Node(tuple(dict.fromkeys(upstreams)), tuple(spec.get("allowDependentsFrom", ())), picking)
        old = self._nodes.get(key)
        if new == old or not (old or new.upstreams):
            return
        for upstream in self._nodes.pop(key).upstreams if old else ():
            self._dependents[upstream].remove(key)
            if not self._dependents[upstream]:
                del self._dependents[upstream]
        for upstream in new.upstreams:
            self._nodes[key] = new
            self._dependents.setdefault(upstream, set()).add(key)
        may_close_one = key in self._dependents and any(upstream in self._nodes for upstream in new.upstreams)
        if may_close_one or key in self._cycles:
            self._suspects.add(key)

    def dependents(self, key: Key) -> Collection[Key]:
        return self._dependents.get(key, ())

    def watch(self, key: Key, further_up: Collection[Key]) -> None:
        for other in self._watched.pop(key, ()):
            self._watchers[other].remove(key)
            if not self._watchers[other]:
                del self._watchers[other]
        for other in further_up:
            self._watched[key] = further_up
            self._watchers.setdefault(other, set()).add(key)

    def readers(self, key: Key) -> set[Key]:
        return {*self.dependents(key), *self._watchers.get(key, ())}

    def cycle(self, key: Key) -> frozenset[Key]:
        """The jobs that lead back to this one, itself included, as of the last `refresh`.

        Empty if they only ever lead back to earlier instances.
        """
        return self._cycles.get(key, frozenset())

    def refresh(self) -> set[Key]:
        """Work out the cycles again if they may have changed. Returns the jobs that entered, left or changed one."""
        suspects, self._suspects = self._suspects, set()
        if self._are_in_no_loop(suspects):
            return set()
        old, self._cycles = self._cycles, {}
        upstreams = {key: list(self._upstreams_of(key)) for key in self._nodes}
        known, self._loops = self._loops, set()
        for members in groups_of(upstreams):
            group = frozenset(members)
            if group in known and suspects.isdisjoint(group):
                self._loops.add(group)
            elif loop := loop_among(members, upstreams, lambda key: orjson.loads(self._nodes[key].picking)):
                self._cycles |= dict.fromkeys(members if loop.cycle else (), group)
                self._loops |= set() if loop.cycle else {group}
        changed = set(old.values()) ^ set(self._cycles.values())
        return {key for component in changed for key in component}

    def _are_in_no_loop(self, suspects: set[Key]) -> bool:
        """Gives up once their own searches cost as much as one of the whole graph, as they would after a listing."""
        if any(key in self._cycles for key in suspects):
            return False
        steps = (key in found for key in suspects if key in self._nodes for found in self._around(key))
        return not any(islice(steps, len(self._nodes))) and next(steps, None) is None

    def _around(self, key: Key) -> Iterator[tuple[Key, Key]]:
        """Searches both ways in step and stops with the shorter, so adding to a long chain does not walk all of it."""
        return zip(_reachable(key, self._upstreams_of), _reachable(key, self._dependents_of), strict=False)

    def _upstreams_of(self, key: Key) -> Iterator[Key]:
        return (upstream for upstream in self._nodes[key].upstreams if self._is_edge(key, upstream))

    def _dependents_of(self, key: Key) -> Iterator[Key]:
        return (dependent for dependent in self.dependents(key) if self._is_edge(dependent, key))

    def _is_edge(self, dependent: Key, upstream: Key) -> bool:
        # An edge that is not permitted is none, or a stranger could put a job into a cycle.
        return upstream in self._nodes and permits(upstream, self._nodes[upstream].allowed, dependent)


def _reachable(start: Key, edges: Callable[[Key], Iterator[Key]]) -> Iterator[Key]:
    seen: set[Key] = set()
    unexplored = [start]
    while unexplored:
        for key in edges(unexplored.pop()):
            if key not in seen:
                seen.add(key)
                unexplored.append(key)
                yield key
