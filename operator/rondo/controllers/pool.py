"""The Pool reconciler. It only reports: the ScheduledJobs' reconcilers take the slots."""

from pydantic import ValidationError

from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.pool import Pool
from rondo.api.reasons import Reason
from rondo.api.resources import POOLS
from rondo.controllers.context import Context
from rondo.controllers.slots import Slots
from rondo.controllers.unreadable import report_unreadable
from rondo.kinds.pool.decide import decide_pool
from rondo.kinds.scheduledjob.reading import first_error


class PoolReconciler:
    def __init__(self, context: Context, slots: Slots) -> None:
        self._context, self._slots = context, slots

    async def reconcile(self, key: Key) -> None:
        context = self._context
        # By its turn a freed slot has been taken again, which saves a write.
        await context.defer()
        body = context.cache.get(POOLS, key)
        if body is None or "deletionTimestamp" in body["metadata"]:
            return
        try:
            pool = Pool.model_validate(body)
        except ValidationError as error:
            await report_unreadable(context, POOLS, body, Finding(Reason.INVALID_SPEC, first_error(error)))
            return
        book = self._slots.book(key)
        status = decide_pool(pool, book.occupancy.holders.values(), book.line.claims, context.now())
        if status != pool.status:
            await context.save_status(POOLS, pool.metadata, status.to_json())
