"""What a pass over a ScheduledJob takes in, and what it gives back."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from rondo.api.backfill import Backfill
from rondo.api.base import Json
from rondo.api.conditions import Event, Finding
from rondo.api.names import Key
from rondo.api.pool import Claim, Offer
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import ScheduledJobStatus, State
from rondo.history.record import RecordedTry
from rondo.kinds.scheduledjob.admission.situation import PipelineOrders
from rondo.kinds.scheduledjob.changes import Start, TurnsWanted
from rondo.kinds.scheduledjob.dependencies.backlog import Memory
from rondo.kinds.scheduledjob.dependencies.upstreams import Upstream
from rondo.planning.replanning import KnownCalendar
from rondo.workloads.instances.children import Child, Children
from rondo.workloads.instances.questions import Question


@dataclass(frozen=True)
class Snapshot:
    job: ScheduledJob
    children: Children
    upstreams: Mapping[Key, Upstream | None] = field(default_factory=dict)
    cycle: frozenset[Key] = frozenset()
    backfills: Sequence[Backfill] = ()
    """Those that name this job and have not ended."""
    answers: Mapping[Question, Finding | None] = field(default_factory=dict)
    refusal: Finding | None = None
    """Why a Job could not be created a moment ago. The pass then starts nothing."""
    memory: Memory = field(default_factory=dict)
    continuous: frozenset[Key] = frozenset()
    """The absent upstreams whose names ContinuousJobs have."""
    source: ScheduledJob | None = None
    """The job that `historyFrom` names, until its history has been copied."""
    offer: Offer | None = None
    """What the job's pool has for it."""
    calendar: KnownCalendar | None = None
    """The Calendar that it names, if there is a valid one."""
    orders: PipelineOrders = field(default_factory=PipelineOrders)
    two_step_start: bool = False
    """Whether new Jobs are created suspended."""
    created: Container[str] = ()
    """The names of the Jobs that this pass has created."""


@dataclass(frozen=True)
class Decision:
    """With any question open, answer it and decide again. Otherwise act, in the order of the fields."""

    questions: frozenset[Question]
    sample: Json | None
    starts: Sequence[Start]
    status: ScheduledJobStatus
    stops: Sequence[Child]
    deletes: Sequence[Child]
    events: Sequence[Event]
    ended: Mapping[State, int]
    wake_at: float | None
    memory: Memory
    finished_jobs: Sequence[RecordedTry] = ()
    claims: Sequence[Claim] = ()
    resumes: Sequence[Child] = ()
    """Held Jobs that the stored status names. They are resumed before the starts."""
    expiries: Sequence[Child] = ()
    """Jobs to stop and keep. They go with the stops."""
    turns_wanted: Sequence[TurnsWanted] = ()
