"""What the Gate knows of a job, and the lanes in which instances come to it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

from rondo.api.backfill import Backfill
from rondo.api.conditions import Finding
from rondo.api.pool import Offer
from rondo.api.run import RunId
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Instance, State, Trigger
from rondo.kinds.scheduledjob.dependencies.upstreams import Links
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.ledger import origin_of
from rondo.kinds.scheduledjob.runs.parts import run_of
from rondo.kinds.scheduledjob.runs.siblings import Siblings
from rondo.planning.run_order import Step
from rondo.workloads.instances.children import Children


class PipelineOrders(NamedTuple):
    """What a task's Pipeline allows it. Any other job has the defaults."""

    hold: Finding | None = None
    held_since: float = 0
    seals: str = ""  # of the packed templates that it has written
    turns: Collection[RunId] | None = None
    """The runs in which it may start a Job. None if there is no limit."""
    siblings: Siblings | None = None
    runs: Collection[RunId] = ()
    """Those that have a Run."""
    cancelled: Collection[RunId] = ()
    missed: Sequence[int] = ()
    superseded: Sequence[int] = ()

    def has_turn(self, id_: RunId) -> bool:
        return self.turns is None or id_ in self.turns

    def is_of_manual_run(self, instance: Instance) -> bool:
        """And not of a run-now on this job alone."""
        return instance.trigger == Trigger.MANUAL and ("-" in (instance.origin or "") or run_of(instance) in self.runs)

    def lets_start(self, task: str, instance: Instance) -> bool:
        """For a manual instance. An approval needs no turn, and a try that has failed is followed by the next."""
        id_ = run_of(instance)
        if not (self.siblings and self.is_of_manual_run(instance)):
            return True
        if not (self.has_turn(id_) or instance.state == State.WAITING):
            return False
        if self.siblings.entry(task, id_) is None:
            return instance.try_number is not None  # it has been renamed, and this is its old job
        return self.siblings.order(id_).verdict(task).step == Step.GO


class Situation(NamedTuple):
    job: ScheduledJob
    history: History
    links: Links
    now: int
    seen_through: int | None = None
    stall: Finding | None = None
    refusal: Finding | None = None
    children: Children | None = None  # only the operator has them
    offer: Offer | None = None  # of the job's pool; likewise
    orders: PipelineOrders = PipelineOrders()  # likewise


class Lane(NamedTuple):
    trigger: Trigger
    backfill: Backfill | None = None
    origin: str | None = None

    @classmethod
    def of(cls, backfill: Backfill) -> Self:
        return cls(Trigger.BACKFILL, backfill, origin_of(backfill.metadata.uid))


LIVE = Lane(Trigger.SCHEDULE)
MANUAL = Lane(Trigger.MANUAL)
