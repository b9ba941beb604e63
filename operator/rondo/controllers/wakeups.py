"""Who wakes whom: turns each change in the cache into passes of the objects that it concerns."""

import logging
from collections.abc import Callable

from rondo.api.names import Key
from rondo.api.resources import (
    BACKFILLS,
    CALENDARS,
    JOBS,
    NOTIFIERS,
    PIPELINES,
    PODS,
    POOLS,
    RUNS,
    SCHEDULED_JOBS,
)
from rondo.controllers.context import Change, Item, Store
from rondo.controllers.failed_passes import FailedPasses
from rondo.controllers.owners import owner_of
from rondo.controllers.reconcilers import Reconcilers
from rondo.kinds.scheduledjob.dependencies.upstreams import mark_for_dependents
from rondo.workloads.instances.urgency import Urgency, of_job_change, of_pod_change

logger = logging.getLogger(__name__)

Enqueue = Callable[[Item], None]


class Wakeups:
    def __init__(
        self, cache: Store, reconcilers: Reconcilers, failed: FailedPasses, wake: Enqueue, soon: Enqueue
    ) -> None:
        self._cache, self._all, self._failed = cache, reconcilers, failed
        self._wake, self._enqueue_soon = wake, soon
        self._upstream_marks: dict[Key, int] = {}
        self._unfiled: dict[Item, Change] = {}

    def changed(self, change: Change) -> None:
        """The cache's listener. An object's own writes wake those that read it, but not itself."""
        if change.resource in (JOBS, PODS):
            if change.owner and not change.own:
                self._child_changed(change.owner, change)
            self._all.slots.child_changed(change)
            self._all.turns.child_changed(change)
            self._all.removed_pods.child_changed(change)
            return
        # A Run has no pass of its own: its Pipeline's looks after it.
        item = change.owner if change.resource == RUNS and change.owner else Item(change.resource, change.key)
        if not change.own:
            self._unfiled.pop(item, None)
            self._wake(item)
        try:
            self._file(change)
        except Exception:
            # The object's own pass tries again, and so a failure that lasts shows on that object.
            logger.exception("cannot follow a change", extra={"kind": item.resource.kind, "object": str(item.key)})
            self._unfiled.setdefault(item, change)
            self._wake_reader(item, change)

    def catch_up(self, item: Item) -> None:
        """Before the object's pass: follow the change of it that could not be followed when it came."""
        if item in self._unfiled:
            self._file(self._unfiled[item])
            del self._unfiled[item]

    def follow_cycles(self, but: Key) -> None:
        """Wake the jobs that edits of `dependsOn` have put into a cycle or taken out of one."""
        for key in sorted(self._all.graph.refresh()):
            self._all.prepared.undo(Item(SCHEDULED_JOBS, key))
            self._all.lulls.end(key)
            if key != but:
                self._wake(Item(SCHEDULED_JOBS, key))

    def _child_changed(self, owner: Item, change: Change) -> None:
        urgency = Urgency.NOW
        if owner.resource == SCHEDULED_JOBS:
            urgency = (of_job_change if change.resource == JOBS else of_pod_change)(change.before, change.body)
        if urgency == Urgency.NOW:
            self._wake(owner)
        elif urgency == Urgency.SOON:
            self._all.lulls.child_stepped(owner.key, change)
            self._enqueue_soon(owner)

    def _file(self, change: Change) -> None:
        if change.resource == SCHEDULED_JOBS:
            self._scheduled_job_changed(change)
        elif change.resource == BACKFILLS:
            for item in self._all.backfills.changed(change):
                self._wake_reader(item, change)
        elif change.resource == NOTIFIERS:
            self._all.facts.notifier_changed(change)
        elif change.resource == POOLS:
            self._all.slots.pool_changed(change)
        elif change.resource == PIPELINES:
            self._pipeline_changed(change)
        elif change.resource == RUNS:
            self._all.turns.run_changed(change)
        elif change.resource == CALENDARS:
            for reader in self._all.calendars.calendar_changed(change):
                # A Stalled Pipeline follows the Calendar of its tasks, whichever it names itself.
                body = self._cache.get(*reader)
                for item in filter(None, (reader, owner_of(reader.resource, body) if body else None)):
                    self._wake(item)
        if change.resource in (SCHEDULED_JOBS, PIPELINES):
            self._all.calendars.reader_changed(change)
            for backfill in self._all.backfills.readers(Item(change.resource, change.key)):
                self._wake_reader(Item(BACKFILLS, backfill), change)
        self._all.child_runs.changed(change)
        for notifier in sorted(self._all.facts.object_changed(change)):
            self._wake_reader(Item(NOTIFIERS, notifier), change)

    def _scheduled_job_changed(self, change: Change) -> None:
        key = change.key
        spec = change.body["spec"] if change.body else {}
        if not change.own or "historyFrom" in spec:
            upstreams = [Key(one.get("namespace") or key.namespace, one["name"]) for one in spec.get("dependsOn", ())]
            if change.body and "historyFrom" in spec and "history" not in change.body["status"]:
                upstreams.append(Key(key.namespace, spec["historyFrom"]))
            self._all.graph.update(key, upstreams, spec)
        self._wake_dependents(change)
        self._all.turns.job_changed(change)
        for pipeline in self._all.pipelines.concerned_with(key, change.owner):
            if not (change.own and key.name in self._all.turns.book(pipeline.key).stepping):
                self._wake_reader(pipeline, change)

    def _pipeline_changed(self, change: Change) -> None:
        for key, needs_a_pass in self._all.clearances.pipeline_changed(change).items():
            self._all.prepared.undo(Item(SCHEDULED_JOBS, key))
            if needs_a_pass:
                self._wake(Item(SCHEDULED_JOBS, key))

    def _wake_dependents(self, change: Change) -> None:
        dependents, was = self._all.graph.readers(change.key), self._upstream_marks.pop(change.key, None)
        if dependents and change.body:
            self._upstream_marks[change.key] = mark = mark_for_dependents(change.body)
            if change.own and mark == was:
                return
        for dependent in sorted(dependents):
            if not self._all.turns.leaves_waiting(change, dependent):
                self._wake_reader(Item(SCHEDULED_JOBS, dependent), change)

    def _wake_reader(self, item: Item, change: Change) -> None:
        """One whose passes fail waits for its retry, or two of them could wake each other with their reports."""
        if not (change.own and item in self._failed):
            self._wake(item)
