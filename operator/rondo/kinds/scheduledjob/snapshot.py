"""What a pass over a ScheduledJob takes in, and what it gives back."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field

from rondo.api.backfill import Backfill
from rondo.api.base import Json
from rondo.api.conditions import READY, SETTLING_SECONDS, Event, Finding, find_condition
from rondo.api.names import Key
from rondo.api.pool import Claim, Offer
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import ScheduledJobStatus, State, StoredHistory
from rondo.history.record import RecordedTry
from rondo.kinds.scheduledjob.admission.situation import PipelineOrders
from rondo.kinds.scheduledjob.changes import Start, TurnsWanted, WriteRun
from rondo.kinds.scheduledjob.child_runs.objects import ChildRuns
from rondo.kinds.scheduledjob.dependencies.ancestry import Ancestry
from rondo.kinds.scheduledjob.dependencies.backlog import Memory
from rondo.kinds.scheduledjob.dependencies.upstreams import Links, Upstream, links_of
from rondo.planning.replanning import KnownCalendar
from rondo.workloads.instances.children import Child, Children
from rondo.workloads.instances.items.gate import Handout
from rondo.workloads.instances.questions import Question
from rondo.workloads.pods import Pod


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
    child_runs: ChildRuns | None = None
    """Of a task with `run`."""
    two_step_start: bool = False
    """Whether new Jobs are created suspended."""
    created: Container[str] = ()
    """The names of the Jobs that this pass has created."""
    further_up: Callable[[Key], Upstream | None] = lambda _key: None
    """Any other job. Few passes need one."""
    saves_lag: bool = False
    """If the pass saves an outcome, it has gone ahead of others for that, and must leave a start to the next."""

    def ancestry(self) -> Ancestry:
        return Ancestry(lambda key: self.upstreams[key] if key in self.upstreams else self.further_up(key))

    def links(self, stored_history: StoredHistory, ancestry: Ancestry | None = None) -> Links:
        if self.orders.hold:
            return Links(hold=self.orders.hold)
        approvals = [key for key, each in self.upstreams.items() if each and each.is_external and each.depends_on]
        if ancestry and approvals and ancestry.is_catching_up(approvals):
            return Links(
                hold=Finding(Reason.UPSTREAM_UPDATING, "an approval that it needs may be about to be withdrawn")
            )
        return links_of(
            self.job, stored_history, self.upstreams, self.cycle, self.continuous, siblings=self.orders.siblings
        )

    def awaits_its_spec(self, now: float) -> bool:
        """For a minute, a held task puts off what its spec has a say in, such as whether a failure gets a retry."""
        if self.orders.hold is None or now >= self.orders.held_since + SETTLING_SECONDS:
            return False
        ready = find_condition(self.job.status.conditions, READY)
        return ready is None or ready.reason != Reason.PIPELINE_UPDATING  # or it has waited under an earlier leader


@dataclass(kw_only=True)
class Decision:
    """With any question open, answer it and decide again. Otherwise act, in the order of the fields."""

    questions: frozenset[Question] = frozenset()
    sample: Json | None = None
    claims: list[Claim] = field(default_factory=list)  # to places in the queue of the job's pool
    turns_wanted: list[TurnsWanted] = field(default_factory=list)
    resumes: list[Child] = field(default_factory=list)  # held Jobs that the stored status names
    run_writes: list[WriteRun] = field(default_factory=list)  # for instances that the stored status names
    handouts: list[Handout] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)
    status: ScheduledJobStatus
    ended: Counter[State] = field(default_factory=Counter)
    finished_jobs: list[RecordedTry] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    stops: list[Child] = field(default_factory=list)
    expiries: list[Child] = field(default_factory=list)  # Jobs to stop and keep
    deletes: list[Child] = field(default_factory=list)
    pod_deletes: list[Pod] = field(default_factory=list)
    wake_at: float | None = None
    memory: Memory = field(default_factory=dict)
