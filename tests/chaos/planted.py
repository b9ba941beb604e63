"""The operator with a bug each in retries, notices, pools, the fence, edits and takeovers, for `--planted`."""

import sys
from importlib.metadata import entry_points

from rondo.api.scheduledjob import Retry
from rondo.controllers import clearances
from rondo.history.record import runs_in
from rondo.kinds.notifier import facts
from rondo.kinds.pipeline.clearance import hold_on
from rondo.kinds.pool.book import Book
from rondo.kube.fence import Fence
from rondo.runtime import catching_up

PROMISES = {"try", "notice", "pool", "late", "edit", "stale"}


def _as_outcomes(record):
    return [run.model_copy(update={"retried": False}) for run in runs_in(record)]


def _only_while_frozen(job, *more):
    return hold_on(job, *more) if job.spec.task.frozen else None


async def _at_once(*_):
    pass


def main():
    catching_up._reach_the_present = _at_once  # a standby trusts its cache
    clearances.hold_on = _only_while_frozen
    Retry.delay = lambda *_: 0
    facts.runs_in = _as_outcomes
    Book.free = property(lambda book: book.slots or 0)  # it forgets who holds a slot
    Fence.holds = True  # it relies on a fence that it never uses
    del Fence.create
    (rondo,) = entry_points(group="console_scripts", name="rondo")
    return rondo.load()()


if __name__ == "__main__":
    sys.exit(main())
