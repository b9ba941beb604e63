"""What the pass over a Pipeline's Runs is given, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from rondo.api.base import Json
from rondo.api.conditions import Event
from rondo.api.parameters import Parameter
from rondo.api.pipeline import Pipeline
from rondo.api.run import Run, RunId, RunStatus
from rondo.kinds.run.holdups import Surroundings
from rondo.kinds.scheduledjob.changes import TurnsWanted
from rondo.kinds.scheduledjob.runs.parts import TaskFacts

Wanted = tuple[int, Sequence[TurnsWanted]]
"""What a task wants, with the generation of its job that it was worked out for."""


class TurnsInMemory(NamedTuple):
    """What the operator knows of a Pipeline's turns, apart from what is stored."""

    granted: frozenset[RunId] = frozenset()
    live: frozenset[RunId] = frozenset()
    """The runs that have a Job or a pod, or a start that is not on record yet."""
    wanted: Mapping[str, Wanted] = {}
    """By job."""
    is_settled: bool = True
    """Every task has decided since it was last woken, so no claim is missing."""


class KeptRuns(NamedTuple):
    runs: Sequence[Run]
    """Those that have ended are without their `status.tasks`, which are most of a Run."""
    whole: Callable[[Run], Run]
    turns: TurnsInMemory
    surroundings: Surroundings


class RunsSnapshot(NamedTuple):
    pipeline: Pipeline
    kept: KeptRuns
    tasks: Mapping[str, TaskFacts]
    """Upstreams first. Until a renamed task has taken over its history, these are the facts of its old job."""
    parameters: Mapping[str, Sequence[Parameter]]
    """Of each task of the spec."""
    wanted: Sequence[TurnsWanted]
    """By the jobs that have the current spec."""
    may_begin: bool
    """Whether a manual run may begin, which takes a valid spec that has reached every job."""
    checked_through: int | None
    """No run up to this time has yet to be given up for `startingDeadlineSeconds`."""
    has_recalled: bool
    """Whether an earlier pass has looked for the runs that were under way without a Run."""


class RunWrite(NamedTuple):
    run: Run
    status: RunStatus
    can_wait: bool = False  # it only shows progress
    events: Sequence[Event] = ()


class RunsDecision(NamedTuple):
    """First take away the turns that are not `kept`. Then save the Pipeline's status, and go by the order below."""

    runs: Sequence[Run]  # as they will be
    kept: frozenset[RunId]
    writes: Sequence[RunWrite] = ()  # those that give up a turn come first
    creates: Sequence[Run] = ()
    granted: Sequence[RunId] = ()  # each counts once its Run is written
    patches: Sequence[tuple[Run, Json]] = ()
    backfills: Sequence[Json] = ()
    deletes: Sequence[Run] = ()
    missed: Sequence[int] = ()
    superseded: Sequence[int] = ()
    checked_through: int | None = None
    has_recalled: bool = False
    queued: int | None = None  # None if it has not been worked out
    awaits_claims: bool = False  # it has more to do once the tasks have settled
    wake_at: float | None = None
