"""The operator with a bug each in retries, notices, pools and the fence, for `python -m tests.chaos --planted`."""

import sys
from importlib.metadata import entry_points

from rondo.api.scheduledjob import Retry
from rondo.controllers.slots import Book
from rondo.history.runs import runs_in
from rondo.kube.fence import Fence
from rondo.kube.relay import Relay
from rondo.notifier import facts

PROMISES = {"try", "notice", "pool", "late"}


def _as_outcomes(record):
    return [run.model_copy(update={"retried": False}) for run in runs_in(record)]


def main():
    Retry.delay = lambda *_: 0
    facts.runs_in = _as_outcomes
    Book.free = property(lambda book: book.slots or 0)  # it forgets who holds a slot
    Fence.create, Fence.holds = Relay.create, True  # it relies on a fence that it never uses
    (rondo,) = entry_points(group="console_scripts", name="rondo")
    return rondo.load()()


if __name__ == "__main__":
    sys.exit(main())
