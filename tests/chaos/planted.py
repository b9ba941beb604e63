"""The operator with a bug each in retries, notices, pools, the fence, edits and takeovers, for `--planted`."""

import asyncio
import sys
from importlib.metadata import entry_points

from rondo.api.scheduledjob import Retry
from rondo.controllers.clearances import Clearances
from rondo.controllers.pipeline import PipelineReconciler
from rondo.history.record import runs_in
from rondo.kinds.notifier import facts
from rondo.kinds.pool.book import Book
from rondo.kube.fence import Fence
from rondo.runtime import catching_up

PROMISES = {"try", "notice", "pool", "late", "edit", "stale"}


def _as_outcomes(record):
    return [run.model_copy(update={"retried": False}) for run in runs_in(record)]


def _heedless(orders_for):
    """A task that an edit has yet to reach waits neither for that nor for its run's turn, unless it is frozen."""

    def heedless(self, job):
        orders = orders_for(self, job)
        return orders._replace(hold=None, turns=None) if orders.hold and not job.spec.task.frozen else orders

    return heedless


def _late_at_first(reconcile):
    """No bug by itself. It lets the tasks have their passes before their Pipeline, as any leader may."""
    seen = set()

    async def late(self, key, *more):
        if key not in seen:
            seen.add(key)
            await asyncio.sleep(2)
        return await reconcile(self, key, *more)

    return late


async def _at_once(*_):
    pass


def main():
    catching_up._reach_the_present = _at_once  # a standby trusts its cache
    Clearances.orders_for = _heedless(Clearances.orders_for)
    PipelineReconciler.reconcile = _late_at_first(PipelineReconciler.reconcile)
    Retry.delay = lambda *_: 0
    facts.runs_in = _as_outcomes
    Book.free = property(lambda book: book.slots or 0)  # it forgets who holds a slot
    Fence.holds = True  # it relies on a fence that it never uses
    del Fence.create
    (rondo,) = entry_points(group="console_scripts", name="rondo")
    return rondo.load()()


if __name__ == "__main__":
    sys.exit(main())
