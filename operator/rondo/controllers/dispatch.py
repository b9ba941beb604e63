"""Runs an object's pass with the reconciler of its kind, and reads live what a failed pass has left in doubt."""

import logging
from functools import partial

from rondo.api.base import Json
from rondo.api.resources import (
    JOBS,
    OWN_KINDS,
    PIPELINES,
    PODS,
    RUNS,
    SCHEDULED_JOBS,
    Resource,
)
from rondo.controllers.context import Context, Item
from rondo.controllers.failed_passes import FailedPasses
from rondo.controllers.prepared import PreparedStarts
from rondo.controllers.reconcilers import CHILDREN, Reconcilers
from rondo.controllers.two_steps import TwoSteps
from rondo.controllers.wakeups import Enqueue, Wakeups
from rondo.kube.errors import Conflict, Outdated

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, context: Context, enqueue: Enqueue, enqueue_soon: Enqueue | None = None) -> None:
        self._context = context
        self._enqueue = enqueue
        self._two_steps = context.api if isinstance(context.api, TwoSteps) else None
        self._failed = FailedPasses(context)
        self._prepared = PreparedStarts(context.now, enqueue)
        self._enqueue_soon = enqueue_soon or enqueue
        self._all = Reconcilers(context, self._wake, self._soon, self._prepared)
        self._wakeups = Wakeups(context.cache, self._all, self._failed, self._wake, self._soon)
        self.changed = self._wakeups.changed
        self._woken_at: dict[Item, float] = {}
        self._in_doubt: dict[Item, bool] = {}  # and whether its children are too
        self._stands_by = False

    def stand_by(self) -> None:
        """Follow the cache's changes, but queue nothing until `take_over`. Call `tidy` now and then."""
        self._stands_by = True

    def tidy(self) -> None:
        """Forget what only passes would clear up, and a listing would not tell. Not once the catching up has begun."""
        cache = self._context.cache
        self._all.slots.forget_unseen_pods()
        self._all.turns.forget_deleted()
        self._all.facts.forget()
        self._all.graph.refresh()
        for item in [each for each in self._woken_at if cache.version(*each) is None]:
            if not any(cache.child_keys(kind, item) for kind in (*OWN_KINDS, JOBS, PODS)):
                del self._woken_at[item]
                self._in_doubt.pop(item, None)

    def take_over(self) -> None:
        if self._stands_by:
            self._stands_by = False
            self._all.facts.forget()  # or the last news of a deleted object would be told again
            self._woken_at = dict.fromkeys(self._woken_at, self._context.now())
            for item in self._woken_at:
                self._enqueue(item)

    def unreleased(self, resource: Resource, body: Json) -> None:
        """The cache has met a child that is held, and has left it out."""
        if self._two_steps and not self._stands_by and (owner := self._two_steps.noticed(resource, body)):
            self._wake(owner)

    def doubt(self, item: Item) -> None:
        """The cache could not take in the object or a child of it, so its next pass reads them live."""
        if item.resource == RUNS:
            return  # it has no pass of its own, and the next listing brings it again
        self._in_doubt[item] = True
        self._wake(item)

    def prepare(self, item: Item, due: int) -> None:
        """Has a job or a Pipeline decide now what it will start then. Whatever wakes it meanwhile undoes that."""
        if not self._is_at_rest(item):
            return
        try:
            if item.resource == PIPELINES:
                self._prepare_run(item, due)
            elif item.resource == SCHEDULED_JOBS and (found := self._all.scheduled.decide_ahead(item.key, due)):
                self._prepared.put(item, found[0])
        except Exception:
            logger.debug("cannot prepare a start; its pass will say why", exc_info=True)

    def can_wait(self, item: Item) -> bool:
        """Whether the clock alone lets it start nothing, so that its timer's pass may go after all others."""
        return item.resource == SCHEDULED_JOBS and self._all.turns.awaits_others(item.key, item in self._prepared)

    async def reconcile(self, item: Item) -> float | None:
        """Run one pass, and return when the next is due. An exception is shown on the object, and raised again."""
        try:
            wake_at = await self._careful_pass(item)
        except Exception as error:
            if item.resource == SCHEDULED_JOBS:
                self._all.lulls.end(item.key)
                self._all.slots.step_aside(item.key)
                self._all.turns.step_aside(item.key)
                # Its status write met an edit. A listing of its Jobs would have the server scan the whole namespace.
                if isinstance(error, Conflict):
                    self._in_doubt[item] = False
            if isinstance(error, Outdated):
                del self._in_doubt[item]
            await self._failed.failed(item, error)
            raise
        self._failed.worked(item)
        return wake_at

    async def _careful_pass(self, item: Item) -> float | None:
        woken_at = self._woken_at.pop(item, self._context.now())
        doubts_children, self._in_doubt[item] = self._in_doubt.get(item), True
        if self._two_steps:
            await self._two_steps.withdraw_leftovers(item)
        if doubts_children is not None:
            # A write may have landed unseen, or the watch may be what is broken.
            await self._context.refresh(*item)
            if doubts_children and item.resource in CHILDREN:
                await self._context.refresh_children(CHILDREN[item.resource], item)
        self._wakeups.catch_up(item)
        wake_at = await self._pass(item, woken_at)
        del self._in_doubt[item]
        return wake_at

    async def _pass(self, item: Item, woken_at: float) -> float | None:
        if item.resource == SCHEDULED_JOBS:
            self._wakeups.follow_cycles(but=item.key)
            return await self._all.scheduled.reconcile(item.key, woken_at)
        return await self._all.others[item.resource](item.key)

    def _is_at_rest(self, item: Item) -> bool:
        return item not in self._in_doubt and item not in self._woken_at

    def _prepare_run(self, pipeline: Item, due: int) -> None:
        key, book = pipeline.key, self._all.turns.book(pipeline.key)
        tasks = (Item(SCHEDULED_JOBS, key._replace(name=name)) for name in sorted(book.first) if book.is_idle)
        ahead = partial(self._all.scheduled.decide_ahead, due=due, pipeline=key.name)
        starts = {task: found for task in tasks if self._is_at_rest(task) and (found := ahead(task.key))}
        claims = {task.key.name: wanted for task, (_, wanted) in starts.items()}
        if claims and (run := self._all.pipelines.decide_ahead(key, due, claims)):
            self._prepared.put(pipeline, run._replace(tasks=list(starts)))
            for task, (job, _) in starts.items():
                self._prepared.put(task, job)

    def _wake(self, item: Item) -> None:
        self._prepared.undo(item)
        if item.resource == SCHEDULED_JOBS:
            self._all.turns.woken(item.key)
            self._all.lulls.end(item.key)
        self._woken_at.setdefault(item, self._context.now())
        if not self._stands_by:
            self._enqueue(item)

    def _soon(self, item: Item) -> None:
        self._prepared.undo(item)
        if not self._stands_by:
            self._enqueue_soon(item)
