"""What goes into a decision, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from rondo.api.conditions import Event, Finding
from rondo.api.continuousjob import ContinuousJob, ContinuousJobStatus, RunOutcome
from rondo.workloads.continuous.child import Identity
from rondo.workloads.continuous.probes import PodEvent, ProbedPod
from rondo.workloads.pods import Pod


@dataclass(frozen=True)
class PodSnapshot:
    job: ContinuousJob
    pods: tuple[ProbedPod, ...] = ()
    """Those with the job's label, whoever owns them, and any that was looked up by name."""
    pod_events: Mapping[str, tuple[PodEvent, ...]] = field(default_factory=dict)
    """By pod name, oldest first, for the pods whose verdict may depend on them."""
    live: bool = False
    """The job and then the pods were read from the API server, not from the cache."""
    template_passed: bool = False
    """The template has just passed a dry run."""
    mistake: Finding | None = None
    """The template has just been refused, for good."""
    refusal: Finding | None = None
    """A pod, or its dry run, has just been refused for a cause that may pass."""


class Verb(Enum):
    DELETE = auto()
    EXPIRE = auto()  # stop the containers, but keep the pod for its logs
    RELABEL = auto()


class PodWrite(NamedTuple):
    verb: Verb
    pod: Pod


@dataclass(frozen=True)
class PodDecision:
    """To be carried out in the order of its fields, and only as far as each step succeeds."""

    status: ContinuousJobStatus
    writes: tuple[PodWrite, ...] = ()
    create: Identity | None = None
    events: tuple[Event, ...] = ()
    ended_attempts: tuple[RunOutcome, ...] = ()
    prune: tuple[Pod, ...] = ()
    wake_at: float | None = None
    needs_live: bool = False
    """The cache is not proof enough for what would come next: do nothing, and decide again from a live snapshot."""
