"""The facts of every object in the namespaces that have a Notifier. They are read again only when they may differ."""

import asyncio
from collections.abc import Set
from dataclasses import dataclass, field

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import NOTIFIERS, RUNS, SCHEDULED_JOBS
from rondo.api.schema.crds import KINDS
from rondo.controllers.context import Change, Context, Item
from rondo.kinds.notifier.facts import Facts, facts_of, fingerprint, id_of
from rondo.kinds.notifier.run_facts import is_worth_knowing

# A full record takes 2 ms to read, and the Lease is renewed in the same event loop as every Notifier.
_BATCH = 5
# Long enough for a Notifier to take in a deleted object's last news, even if its passes fail for a while.
_GONE_SECONDS = 3600


@dataclass
class _Namespace:
    notifiers: set[Key] = field(default_factory=set)
    facts: dict[Item, Facts] = field(default_factory=dict)
    fingerprints: dict[Item, int] = field(default_factory=dict)
    stale: dict[Item, None] = field(default_factory=dict)  # in order, so that a pass is repeatable
    gone: dict[str, tuple[float, Facts]] = field(default_factory=dict)  # by id, oldest first
    is_listed: bool = False


class JobFacts:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._namespaces: dict[str, _Namespace] = {}

    def notifier_changed(self, change: Change) -> None:
        namespace = self._namespaces.setdefault(change.key.namespace, _Namespace())
        (namespace.notifiers.add if change.body else namespace.notifiers.discard)(change.key)
        if not namespace.notifiers:
            del self._namespaces[change.key.namespace]

    def forget(self) -> None:
        """For a standby. The Notifiers' first passes read all objects."""
        self._namespaces = {name: _Namespace(each.notifiers) for name, each in self._namespaces.items()}

    def object_changed(self, change: Change) -> Set[Key]:
        """The Notifiers that should look."""
        namespace, item = self._namespaces.get(change.key.namespace), Item(change.resource, change.key)
        if namespace is None:
            return set()
        if change.body is None:
            namespace.fingerprints.pop(item, None)
            if change.before and (item in namespace.stale or item not in namespace.facts):
                self._store(namespace, item, change.before)
            self._store(namespace, item, None)
        elif namespace.fingerprints.get(item) == (mark := fingerprint(change.body)):
            return set()
        else:
            namespace.fingerprints[item] = mark
        namespace.stale[item] = None
        return namespace.notifiers - {change.key} if change.resource == NOTIFIERS else namespace.notifiers

    async def of(self, name: str) -> list[Facts]:
        """Lets other passes in between batches: after a restart there may be thousands of records to unpack."""
        namespace, cache = self._namespaces.get(name, _Namespace()), self._context.cache
        if not namespace.is_listed:
            items = (Item(kind.resource, key) for kind in KINDS.values() for key in cache.keys(kind.resource))
            namespace.stale |= dict.fromkeys(item for item in items if item.key.namespace == name)
            namespace.is_listed = True
        count = 0
        while namespace.stale:
            item, count = next(iter(namespace.stale)), count + 1
            self._store(namespace, item, body := cache.get(*item))
            namespace.fingerprints.pop(item, None)
            if body and item in namespace.facts:
                namespace.fingerprints[item] = fingerprint(body)
            del namespace.stale[item]
            if namespace.stale:
                # Several Notifiers read at once, and each step of a create waits for a turn of them all.
                await (asyncio.sleep(0) if count % _BATCH else self._context.defer())
        oldest = self._context.now() - _GONE_SECONDS
        namespace.gone = {id_: pair for id_, pair in namespace.gone.items() if pair[0] > oldest}
        return [*namespace.facts.values(), *(facts for _, facts in namespace.gone.values())]

    def _store(self, namespace: _Namespace, item: Item, body: Json | None) -> None:
        def find_job(name: str) -> Json | None:
            return self._context.cache.get(SCHEDULED_JOBS, Key(item.key.namespace, name))

        if old := namespace.facts.pop(item, None):
            namespace.gone[old.id] = self._context.now(), old.gone()
        if body:
            namespace.gone.pop(id_of(body["metadata"]["uid"]), None)
            if item.resource != RUNS or is_worth_knowing(body):
                namespace.facts[item] = facts_of(item.resource, body, find_job)
