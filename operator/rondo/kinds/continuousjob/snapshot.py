"""What goes into a decision, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rondo.api.base import Json
from rondo.api.conditions import Event, Finding
from rondo.api.continuousjob import ContinuousJob, ContinuousJobStatus, RunOutcome
from rondo.api.reasons import Reason
from rondo.workloads.continuous.child import Identity
from rondo.workloads.pods import Pod


@dataclass(frozen=True)
class PodSnapshot:
    job: ContinuousJob
    pods: tuple[Pod, ...] = ()
    """Those with the job's label, whoever owns them, and any that was looked up by name."""
    pod_events: Mapping[str, Sequence[Json]] = field(default_factory=dict)
    """By pod name, oldest first, for the pods whose verdict may depend on them."""
    live: bool = False
    """The job and then the pods were read from the API server, not from the cache."""
    answer: Finding | None = None
    """What the API server has just said to a pod or to its dry run: Valid, InvalidTemplate, or another refusal."""

    @property
    def refusal(self) -> Finding | None:
        """The answer, if it is a refusal that may pass."""
        return None if self.answer and self.answer.reason in (Reason.VALID, Reason.INVALID_TEMPLATE) else self.answer


@dataclass(frozen=True)
class PodDecision:
    """To be carried out in the order of its fields, and only as far as each step succeeds."""

    status: ContinuousJobStatus
    strays: tuple[Pod, ...] = ()  # to delete
    relabel: Pod | None = None
    delete: Pod | None = None
    expire: Pod | None = None  # stop the containers, but keep the pod for its logs
    create: Identity | None = None
    events: tuple[Event, ...] = ()
    ended_attempts: tuple[RunOutcome, ...] = ()
    prune: tuple[Pod, ...] = ()
    wake_at: float | None = None
    needs_live: bool = False
    """The cache is not proof enough for what would come next: do nothing, and decide again from a live snapshot."""
