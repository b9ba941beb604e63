"""Run: one run of a Pipeline, whatever started it."""

from enum import StrEnum
from functools import cached_property
from typing import Literal

from pydantic import ConfigDict, Field

from rondo.api.backfill import Reprocess
from rondo.api.base import (
    Conditions,
    Instant,
    Model,
    ObjectMeta,
    StoredInstant,
    Subject,
    SubjectStatus,
    cel,
    format_instant,
    immutable,
)
from rondo.api.conditions import HEALTHY
from rondo.api.dependency import NAME_PATTERN, OnRerun
from rondo.api.items import Items
from rondo.api.limits import MAX_NAME_LENGTH, MAX_SECONDS, MAX_TASKS
from rondo.api.markers import names
from rondo.api.names import (
    CHILD_RUN_ANNOTATION,
    MANAGED_LABEL,
    REQUEST_ANNOTATION,
    SCHEDULED_JOB_LABEL,
    WITHOUT_TURN_ANNOTATION,
    Key,
    child_name,
    digest,
)
from rondo.api.parameters import Note, Overrides, User
from rondo.api.pipeline_status import TaskCounts
from rondo.api.resources import Column, condition_column
from rondo.api.scheduledjob_status import HandledRequest, State, Trigger

RunId = int | str
"""The planned time of a scheduled or backfilled run, or the `status.attempt` of a manual one."""

ATTEMPT_LENGTH = 6
_IMMUTABLE = ("pipeline", "parameters", "plannedTime")
ENDED = frozenset({State.SUCCEEDED, State.FAILED, State.CANCELLED, State.SKIPPED})


class RunSpec(Model):
    model_config = ConfigDict(json_schema_extra=cel(*(immutable("Run", field) for field in _IMMUTABLE)))

    pipeline: str = Field(max_length=MAX_NAME_LENGTH, pattern=NAME_PATTERN, json_schema_extra=names("Pipeline"))
    """The Pipeline, in this namespace, to run."""
    parameters: Overrides | None = None
    """Values in place of the defaults. Each task gets those that it declares."""
    planned_time: Instant | None = None
    """The time that its containers are told. Defaults to when the Run was created."""
    cancel: bool = False
    """Stop its tasks and start no others, apart from teardowns. A planned run heeds it only as an edit."""
    ttl_seconds_after_finished: int | None = Field(None, ge=0, le=MAX_SECONDS)
    """Delete the Run this long after it has ended. Without this, a Run that you create stays."""


class Ending(StrEnum):
    CANCEL = "Cancel"
    TIMEOUT = "Timeout"


class RunTask(Model):
    name: str
    """The task."""
    state: State = State.WAITING
    """Where it stands."""
    reason: str | None = None
    """Why, as one CamelCase word."""
    message: str | None = None
    """Why, for people, if it has failed or waits for something outside the run."""
    try_number: int | None = Field(None, alias="try")
    """Its latest try."""
    started_at: StoredInstant | None = None
    """When that try's Job was created."""
    finished_at: StoredInstant | None = None
    """When it ended."""
    outputs: dict[str, str] | None = None
    """The values that it has handed on, each as the text that a variable gets."""
    last_started_at: StoredInstant | None = None
    """When it last started, if that was before a retry, a repair or a mark."""
    items: Items | None = None
    """How far its items came when it last ran, if it has `forEach`."""
    round: int | None = None
    """In a manual run, counts from 2 each time that a repair runs the task again."""
    blocked: bool | None = None
    """It waits for an instance outside the run that has failed."""
    stale: bool | None = None
    """A task before it has succeeded again since it started, or is stale itself."""
    on_rerun: OnRerun | None = None
    """In a manual run, what follows from that."""
    repeated: bool | None = None
    """In a manual run, this round only brings back what a teardown has removed."""


class Asker(Model):
    by: str | None = None
    """The user."""
    note: str | None = None
    """What they said about it."""


class RunStatus(SubjectStatus):
    conditions: Conditions = ()
    """Complete once every task has succeeded or had no work, and Failed once it has ended otherwise. Reconciling until
    it ends, and Stalled if it has failed. Healthy is False when a person should look."""
    phase: State | None = None
    """Where it stands. A repair opens an ended run again."""
    reason: str | None = None
    """Why, as one CamelCase word."""
    message: str | None = None
    """Why, for people."""
    trigger: Trigger | None = None
    """What started it."""
    planned_time: StoredInstant | None = None
    """The time that it stands for."""
    started_at: StoredInstant | None = None
    """When its first task started."""
    finished_at: StoredInstant | None = None
    """When it ended."""
    late: bool | None = None
    """A task of a scheduled run was unfinished after its `dueAfterSeconds`."""
    progress: str | None = None
    """Its tasks by state, in words."""
    counts: TaskCounts | None = None
    """Its tasks by state."""
    tasks: tuple[RunTask, ...] = ()
    """Its tasks, each after those that it waits for. While it is under way, this can be a few seconds behind."""
    has_turn: bool | None = None
    """It is one of the runs that the Pipeline's `maxActiveRuns` allows."""
    turn_since: StoredInstant | None = None
    """When it got that turn."""
    opened_at: StoredInstant | None = None
    """When it first got its turn, or did after its last repair. `runTimeoutSeconds` counts from here."""
    ending: Ending | None = None
    """Why its tasks are being stopped."""
    attempt: str | None = None
    """In a manual run, how the `attempt` of each task's instance begins."""
    parameters: dict[str, str] | None = None
    """The values of a manual run, if a repair has changed them."""
    has_stale: bool | None = None
    """Some of its tasks are stale."""
    stale_until: StoredInstant | None = None
    """Until when the stale tasks of a manual run make it unhealthy."""
    repaired_by: Asker | None = None
    """Who asked for its last repair, and why."""
    last_handled_request: str | None = None
    """The last value of the `rondo.dev/request` annotation that was answered."""
    requests: tuple[HandledRequest, ...] = ()
    """The answers to the last few requests, newest first."""
    answered_requests: str | None = None
    """Short digests of the last 100 requests, so that one that a saved manifest brings back does not act again."""


class Run(Subject):
    """One run of a Pipeline. Create one to start a manual run; the operator creates those of planned times."""

    spec: RunSpec
    """What to run. Only `cancel` and `ttlSecondsAfterFinished` may change."""
    status: RunStatus = Field(default_factory=RunStatus)
    """How far it has come."""

    @property
    def planned(self) -> int:
        given = (self.spec.planned_time, self.status.planned_time, self.metadata.creation_timestamp)
        return next((each for each in given if each is not None), 0)

    @cached_property
    def is_manual(self) -> bool:
        return self.spec.planned_time is None or self.metadata.name != run_name(self.spec.pipeline, self.planned)

    @property
    def id(self) -> RunId:
        if not self.is_manual:
            return self.planned
        return self.status.attempt or digest(self.metadata.uid, length=ATTEMPT_LENGTH)

    @property
    def is_rondos(self) -> bool:
        """Whether the operator or a command made it, so that `runsHistoryLimit` applies."""
        return self.metadata.labels.get(MANAGED_LABEL) == "true"

    @property
    def parent_job(self) -> Key | None:
        """The job of the task that has started it. A copy under another name is an ordinary Run."""
        metadata, job = self.metadata, self.metadata.labels.get(SCHEDULED_JOB_LABEL)
        is_original = self.is_manual and metadata.annotations.get(CHILD_RUN_ANNOTATION) == metadata.name
        return Key(metadata.namespace, job) if job and is_original else None

    @property
    def unanswered(self) -> str | None:
        """The value of its request annotation, until the operator has answered that."""
        return self.metadata.unanswered(REQUEST_ANNOTATION, self.status.last_handled_request)

    @property
    def implies_turn(self) -> bool:
        """Until it has a status, the creation of a planned Run stands for its turn, which saves a write."""
        is_new = self.status.phase is None and not self.is_manual
        return is_new and WITHOUT_TURN_ANNOTATION not in self.metadata.annotations

    @property
    def turn_since(self) -> int | None:
        return self.metadata.creation_timestamp if self.implies_turn else self.status.turn_since

    @property
    def has_ended(self) -> bool:
        return self.status.phase in ENDED

    @property
    def is_cancelled_by_creation(self) -> bool:
        """Cancelling a planned run takes the right to patch. A restored Run has a status, which no creation gives."""
        return self.spec.cancel and not self.is_manual and self.metadata.generation == 1 and self.status.phase is None

    @property
    def ending(self) -> Ending | None:
        """`cancel` acts once, so that it does not stop a later repair."""
        is_void = (self.has_ended and self.is_observed) or self.is_cancelled_by_creation
        return Ending.CANCEL if self.spec.cancel and not is_void else self.status.ending

    @property
    def overrides(self) -> dict[str, str]:
        return (self.spec.parameters or {}) if self.status.parameters is None else self.status.parameters


class RunRequest(Model):
    """The JSON value of the request annotation on a manual Run."""

    id: str = Field(min_length=1, max_length=64)
    action: Literal["Rerun"]
    reprocess: Reprocess = Reprocess.FAILED
    tasks: tuple[str, ...] = Field((), max_length=MAX_TASKS)  # only these, whatever `reprocess` says
    downstream: bool = False  # with `tasks`: and those after them
    parameters: Overrides | None = None
    default_parameters: bool = False
    issued_at: Instant | None = None
    by: User | None = None
    note: Note | None = None


def run_name(pipeline: str, planned: int) -> str:
    """Of the Run of a scheduled or backfilled time, such as `sales-20260303-0200-k3f7`."""
    return child_name(pipeline, f"{_minute(planned)}-{digest(pipeline, length=4)}")


def child_run_name(job: ObjectMeta, planned: int, id_: RunId) -> str:
    """Of the Run that a task starts in one run of its own Pipeline, however often it is tried or rerun there."""
    return child_name(job.name, f"{_minute(planned)}-{digest(job.uid, id_, length=8)}")


def _minute(planned: int) -> str:
    return format_instant(planned).replace("-", "").replace(":", "").replace("T", "-")[:13]


def origin_in(attempt: str, round_: int | None) -> str:
    """The `attempt` of a task's instance in a manual run."""
    return f"{attempt}-{round_ or 1}"


def round_of(origin: str) -> int:
    """The instances that release 0.2.0 made have no round."""
    return int(number) if (number := origin.partition("-")[2]).isdecimal() else 1


COLUMNS = (
    Column("Pipeline", ".spec.pipeline"),
    Column("Planned", ".status.plannedTime"),
    Column("Trigger", ".status.trigger"),
    Column("Phase", ".status.phase"),
    Column("Tasks", ".status.progress"),
    condition_column(HEALTHY),
    Column("Age", ".metadata.creationTimestamp", "date"),
    Column("Message", ".status.message", wide=True),
)
