"""The Pool reconciler. It only reports: the ScheduledJobs' reconcilers take the slots."""

from rondo.api.names import Key
from rondo.api.pool import Pool
from rondo.api.resources import POOLS
from rondo.controllers.context import Context
from rondo.controllers.slots import Slots
from rondo.controllers.unreadable import read_cached
from rondo.kinds.pool.decide import decide_pool


async def reconcile_pool(context: Context, slots: Slots, key: Key) -> None:
    # By its turn a freed slot has been taken again, which saves a write.
    await context.defer()
    if (pool := await read_cached(context, POOLS, key, Pool)) is None:
        return
    status = decide_pool(pool, slots.book(key), context.now())
    if status != pool.status:
        await context.save_status(POOLS, pool.metadata, status.to_json())
