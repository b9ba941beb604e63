"""What the Gate knows of a job, and the lanes in which instances come to it."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from rondo.api.backfill import Backfill
from rondo.api.conditions import Finding
from rondo.api.pipeline_status import Turn
from rondo.api.pool import Offer
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Trigger
from rondo.kinds.scheduledjob.dependencies.upstreams import Links
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.ledger import origin_of
from rondo.workloads.instances.children import Children, Try


class PipelineOrders(NamedTuple):
    """What a task's Pipeline allows it. Any other job has the defaults."""

    hold: Finding | None = None
    held_since: float = 0
    out_of_turn: Mapping[str, str] = {}  # by the beginning of a manual instance's attempt

    def turn_of(self, run: Try) -> str:
        turns = (turn for prefix, turn in self.out_of_turn.items() if (run.origin or "").startswith(prefix))
        return next(turns, Turn.GO) if run.try_number == 1 else Turn.GO


class Situation(NamedTuple):
    job: ScheduledJob
    record: History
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
