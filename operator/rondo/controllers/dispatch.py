"""Turns changes into work, and work into passes of the right reconciler."""

import logging
from collections.abc import Callable

from rondo.api.backfill import Phase
from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import (
    BACKFILLS,
    CALENDARS,
    CONTINUOUS_JOBS,
    JOBS,
    NOTIFIERS,
    PIPELINES,
    PODS,
    POOLS,
    SCHEDULED_JOBS,
    Resource,
)
from rondo.controllers.backfill import BackfillReconciler, is_settled
from rondo.controllers.calendar import CalendarReconciler, Calendars
from rondo.controllers.clearances import Clearances
from rondo.controllers.context import Change, Context, Item
from rondo.controllers.continuousjob import ContinuousJobReconciler
from rondo.controllers.failed_passes import FailedPasses
from rondo.controllers.job_facts import JobFacts
from rondo.controllers.notifier import NotifierReconciler
from rondo.controllers.pipeline import PipelineReconciler
from rondo.controllers.pool import PoolReconciler
from rondo.controllers.scheduledjob import ScheduledJobReconciler
from rondo.controllers.slots import Slots
from rondo.kinds.scheduledjob.dependencies.graph import DependencyGraph
from rondo.kinds.scheduledjob.dependencies.upstreams import mark_for_dependents
from rondo.kube.errors import Conflict
from rondo.workloads.instances.urgency import Urgency, of_job_change, of_pod_change

logger = logging.getLogger(__name__)

_CHILDREN = {SCHEDULED_JOBS: JOBS, CONTINUOUS_JOBS: PODS, NOTIFIERS: JOBS}
_ENDED = (Phase.COMPLETE, Phase.FAILED)

Enqueue = Callable[[Item], None]


class Dispatcher:
    def __init__(self, context: Context, enqueue: Enqueue, enqueue_soon: Enqueue | None = None) -> None:
        self._context = context
        self._enqueue = enqueue
        self._enqueue_soon = enqueue_soon or enqueue
        self._graph = DependencyGraph()
        self._slots = Slots(context, self._wake)
        self._calendars = Calendars(context)
        self._calendar_reports = CalendarReconciler(context)
        self._clearances = Clearances(context)
        self._scheduled = ScheduledJobReconciler(context, self._graph, self._slots, self._calendars, self._clearances)
        self._pools = PoolReconciler(context, self._slots)
        self._continuous = ContinuousJobReconciler(context)
        self._backfills = BackfillReconciler(context)
        self._facts = JobFacts(context)
        self._notifiers = NotifierReconciler(context, self._facts)
        self._pipelines = PipelineReconciler(context, self._calendars)
        self._settled_backfills: set[Key] = set()
        self._upstream_marks: dict[Key, int] = {}
        self._woken_at: dict[Item, float] = {}
        self._in_doubt: dict[Item, bool] = {}  # and whether its children are too
        self._unfiled: dict[Item, Change] = {}
        self._failed = FailedPasses(context)

    def changed(self, change: Change) -> None:
        """The cache's listener. An object's own writes wake those that read it, but not itself."""
        if change.resource in (JOBS, PODS):
            if change.owner and not change.own:
                self._child_changed(change.owner, change)
            self._slots.child_changed(change)
            self._scheduled.removed_pods.child_changed(change)
            return
        item = Item(change.resource, change.key)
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

    def unreleased(self, resource: Resource, body: Json) -> None:
        """The cache has met a child that is held, and has left it out."""
        if self._context.two_steps and (owner := self._context.two_steps.noticed(resource, body)):
            self._wake(owner)

    def doubt(self, item: Item) -> None:
        """The cache could not take in the object or a child of it, so its next pass reads them live."""
        self._in_doubt[item] = True
        self._wake(item)

    def prepare(self, item: Item, due: float) -> None:
        """Has a job decide now what it will start then. Whatever wakes it meanwhile undoes that."""
        if item.resource == SCHEDULED_JOBS and item not in self._in_doubt and item not in self._woken_at:
            try:
                self._scheduled.prepare(item.key, due)
            except Exception:
                logger.debug("cannot prepare a start; its pass will say why", exc_info=True)

    async def reconcile(self, item: Item) -> float | None:
        """Run one pass, and return when the next is due. An exception is shown on the object, and raised again."""
        try:
            wake_at = await self._careful_pass(item)
        except Exception as error:
            if item.resource == SCHEDULED_JOBS:
                self._slots.step_aside(item.key)
                # Its status write met an edit. A listing of its Jobs would have the server scan the whole namespace.
                if isinstance(error, Conflict):
                    self._in_doubt[item] = False
            await self._failed.failed(item, error)
            raise
        self._failed.worked(item)
        return wake_at

    async def _careful_pass(self, item: Item) -> float | None:
        woken_at = self._woken_at.pop(item, self._context.now())
        doubts_children, self._in_doubt[item] = self._in_doubt.get(item), True
        if self._context.two_steps:
            await self._context.two_steps.withdraw_leftovers(item)
        if doubts_children is not None:
            # A write may have landed unseen, or the watch may be what is broken.
            await self._context.refresh(*item)
            if doubts_children and item.resource in _CHILDREN:
                await self._context.refresh_children(_CHILDREN[item.resource], item)
        if item in self._unfiled:
            self._file(self._unfiled[item])
            del self._unfiled[item]
        wake_at = await self._pass(item, woken_at)
        del self._in_doubt[item]
        return wake_at

    async def _pass(self, item: Item, woken_at: float) -> float | None:
        if item.resource == SCHEDULED_JOBS:
            for key in sorted(self._graph.refresh()):
                self._scheduled.unprepare(key)
                if key != item.key:
                    self._wake(Item(SCHEDULED_JOBS, key))
            return await self._scheduled.reconcile(item.key, woken_at)
        if item.resource == CONTINUOUS_JOBS:
            return await self._continuous.reconcile(item.key)
        if item.resource == PIPELINES:
            return await self._pipelines.reconcile(item.key)
        if item.resource == NOTIFIERS:
            return await self._notifiers.reconcile(item.key)
        if item.resource == CALENDARS:
            return await self._calendar_reports.reconcile(item.key)
        if item.resource == POOLS:
            await self._pools.reconcile(item.key)
            return None
        return await self._backfills.reconcile(item.key)

    def _child_changed(self, owner: Item, change: Change) -> None:
        urgency = Urgency.NOW
        if owner.resource == SCHEDULED_JOBS:
            urgency = (of_job_change if change.resource == JOBS else of_pod_change)(change.before, change.body)
        if urgency == Urgency.NOW:
            self._wake(owner)
        elif urgency == Urgency.SOON:
            self._scheduled.unprepare(owner.key)
            self._enqueue_soon(owner)

    def _file(self, change: Change) -> None:
        if change.resource == SCHEDULED_JOBS:
            self._scheduled_job_changed(change)
        elif change.resource == BACKFILLS:
            self._backfill_changed(change)
        elif change.resource == NOTIFIERS:
            self._facts.notifier_changed(change)
        elif change.resource == POOLS:
            self._slots.pool_changed(change)
        elif change.resource == PIPELINES:
            self._pipeline_changed(change)
        elif change.resource == CALENDARS:
            for reader in self._calendars.calendar_changed(change):
                # A Stalled Pipeline follows the Calendar of its tasks, whichever it names itself.
                for item in (reader, *self._pipelines.concerned_with(reader.key)):
                    self._wake(item)
        if change.resource in (SCHEDULED_JOBS, PIPELINES):
            self._calendars.reader_changed(change)
        for notifier in sorted(self._facts.object_changed(change)):
            self._wake_reader(Item(NOTIFIERS, notifier), change)

    def _scheduled_job_changed(self, change: Change) -> None:
        key = change.key
        spec = change.body["spec"] if change.body else {}
        if not change.own or "historyFrom" in spec:
            upstreams = [Key(one.get("namespace") or key.namespace, one["name"]) for one in spec.get("dependsOn", ())]
            if change.body and "historyFrom" in spec and "history" not in change.body["status"]:
                upstreams.append(Key(key.namespace, spec["historyFrom"]))
            self._graph.update(key, upstreams, spec.get("allowDependentsFrom", ()))
        self._wake_dependents(change)
        for pipeline in self._pipelines.concerned_with(key):
            self._wake_reader(pipeline, change)
        for backfill in self._context.cache.child_keys(BACKFILLS, Item(SCHEDULED_JOBS, key)):
            if backfill not in self._settled_backfills:
                self._wake_reader(Item(BACKFILLS, backfill), change)

    def _pipeline_changed(self, change: Change) -> None:
        if not self._clearances.pipeline_changed(change):
            return
        for key in self._context.cache.child_keys(SCHEDULED_JOBS, Item(PIPELINES, change.key)):
            self._scheduled.unprepare(key)
            if self._clearances.is_waiting(key):
                self._wake(Item(SCHEDULED_JOBS, key))

    def _wake_dependents(self, change: Change) -> None:
        dependents, was = self._graph.dependents(change.key), self._upstream_marks.pop(change.key, None)
        if dependents and change.body:
            self._upstream_marks[change.key] = mark = mark_for_dependents(change.body)
            if change.own and mark == was:
                return
        for dependent in sorted(dependents):
            self._wake_reader(Item(SCHEDULED_JOBS, dependent), change)

    def _backfill_changed(self, change: Change) -> None:
        ended = change.body is not None and change.body["status"].get("phase") in _ENDED
        settled = change.body is not None and is_settled(change.body)
        (self._settled_backfills.add if settled else self._settled_backfills.discard)(change.key)
        if change.owner and (ended or not change.own):
            self._wake_reader(change.owner, change)

    def _wake_reader(self, item: Item, change: Change) -> None:
        """One whose passes fail waits for its retry, or two of them could wake each other with their reports."""
        if not (change.own and item in self._failed):
            self._wake(item)

    def _wake(self, item: Item) -> None:
        if item.resource == SCHEDULED_JOBS:
            self._scheduled.unprepare(item.key)
        self._woken_at.setdefault(item, self._context.now())
        self._enqueue(item)
