"""What the operator knows of the cluster, fed by watches, live reads and the replies to its own writes.

Those arrive in any order, so resource versions decide which is newer. Objects are held as trimmed, compressed JSON: a
small part of the memory of dicts, and nothing for the garbage collector to walk.
"""

import logging
from bisect import bisect_left, insort
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import orjson

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import JOBS, PODS, Resource, key_of
from rondo.controllers.context import Change, Item
from rondo.controllers.owners import owner_of
from rondo.kube.compression import Compressor
from rondo.runtime.cached_fields import trimmed
from rondo.workloads.holding import is_unreleased

logger = logging.getLogger(__name__)

_TOMBSTONES = 10_000


class _Cached(NamedTuple):
    version: int
    owner: Item | None
    data: bytes


class Cache:
    """Implements `rondo.controllers.context.Store`, which documents its methods."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Change], None]] = []
        self.on_unreleased: Callable[[Resource, Json], None] = lambda resource, body: None
        self._entries: dict[Resource, dict[Key, _Cached]] = defaultdict(dict)
        self._compressors: dict[Resource, Compressor] = {}
        # Sorted lists, since most owners have a handful of children, and a set takes three times the memory.
        self._children: dict[Resource, dict[Item, list[Key]]] = defaultdict(dict)
        # Both keep a late message from bringing a deleted object back.
        self._deleted_at: OrderedDict[tuple[Resource, Key], int] = OrderedDict()
        self._listed_at: dict[tuple[Resource, str | None], int] = {}
        self._unreleased: dict[Resource, dict[Key, Json]] = defaultdict(dict)

    def get(self, resource: Resource, key: Key) -> Json | None:
        entry = self._entries[resource].get(key)
        return None if entry is None else self._open(resource, entry)

    def version(self, resource: Resource, key: Key) -> int | None:
        entry = self._entries[resource].get(key)
        return None if entry is None else entry.version

    def keys(self, resource: Resource) -> list[Key]:
        return list(self._entries[resource])

    def child_keys(self, resource: Resource, owner: Item) -> list[Key]:
        return list(self._children[resource].get(owner, ()))

    def children(self, resource: Resource, owner: Item) -> list[Json]:
        entries = self._entries[resource]
        return [self._open(resource, entries[key]) for key in self.child_keys(resource, owner)]

    def put(self, resource: Resource, body: Json, *, own: bool = False) -> None:
        key, version = key_of(body), int(body["metadata"]["resourceVersion"])
        old = self._entries[resource].get(key)
        if version <= (old.version if old else self._absent_at(resource, key)):
            return
        if is_unreleased(resource, body):
            self._unreleased[resource][key] = body
            self.on_unreleased(resource, body)
            return
        self._forget_unreleased(resource, key, version)
        body = trimmed(resource, body)
        owner = owner_of(resource, body)
        if owner and (siblings := self._children[resource].get(owner)):
            owner = self._entries[resource][siblings[0]].owner  # one copy of it for all of them
        if old and old.owner != owner:
            self._drop(resource, key, own)
            old = None
        text = orjson.dumps(body)
        if resource not in self._compressors:
            self._compressors[resource] = Compressor(text)
        self._entries[resource][key] = _Cached(version, owner, self._compressors[resource].compress(text))
        if owner and not old:
            insort(self._children[resource].setdefault(owner, []), key)
        self._announce(Change(resource, key, body, owner, own, self._before(resource, old, own)))

    def remove(self, resource: Resource, key: Key, version: int, *, own: bool = False) -> None:
        self._forget_unreleased(resource, key, version)
        entry = self._entries[resource].get(key)
        if entry and entry.version > version:
            return
        self._deleted_at[resource, key] = max(version, self._deleted_at.pop((resource, key), 0))
        if len(self._deleted_at) > _TOMBSTONES:
            self._deleted_at.popitem(last=False)
        if entry:
            self._drop(resource, key, own)

    def listed(self, resource: Resource, namespace: str | None, present: Iterable[Key], version: int) -> None:
        """Drop what a complete listing lacks: no watch will report a deletion that it has missed."""
        self.completed(resource, namespace, version)
        for key in (self._entries[resource].keys() | self._unreleased[resource].keys()) - set(present):
            if namespace in (None, key.namespace):
                self.remove(resource, key, version)

    def completed(self, resource: Resource, namespace: str | None, version: int) -> None:
        """It has every change up to that version, so older news of an object that it lacks is of a deleted one."""
        self._listed_at[resource, namespace] = max(version, self._listed_at.get((resource, namespace), 0))

    def repeat_unreleased(self) -> None:
        """For a new leader: the children that its predecessor has left on hold."""
        for resource, bodies in self._unreleased.items():
            for body in bodies.values():
                self.on_unreleased(resource, body)

    def _forget_unreleased(self, resource: Resource, key: Key, version: int) -> None:
        body = self._unreleased[resource].get(key)
        if body and int(body["metadata"]["resourceVersion"]) <= version:
            del self._unreleased[resource][key]

    def _open(self, resource: Resource, entry: _Cached) -> Json:
        body: Json = orjson.loads(self._compressors[resource].expand(entry.data))
        return body

    def _before(self, resource: Resource, old: _Cached | None, own: bool) -> Json | None:
        return self._open(resource, old) if old and not own and resource in (JOBS, PODS) else None

    def _absent_at(self, resource: Resource, key: Key) -> int:
        return max(
            self._deleted_at.get((resource, key), 0),
            self._listed_at.get((resource, key.namespace), 0),
            self._listed_at.get((resource, None), 0),
        )

    def _drop(self, resource: Resource, key: Key, own: bool) -> None:
        old = self._entries[resource].pop(key)
        if owner := old.owner:
            siblings = self._children[resource][owner]
            del siblings[bisect_left(siblings, key)]
            if not siblings:
                del self._children[resource][owner]
        last = self._before(resource, old, own) if resource in (JOBS, PODS) else self._open(resource, old)
        self._announce(Change(resource, key, None, owner, own, last))

    def _announce(self, change: Change) -> None:
        for listener in self.listeners:
            try:
                listener(change)
            except Exception:
                # The caller may be in the middle of a listing, or of another object's pass.
                logger.exception("a listener failed", extra={"kind": change.resource.kind, "object": str(change.key)})
