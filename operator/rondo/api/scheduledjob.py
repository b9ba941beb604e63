"""ScheduledJob: a periodic job whose instances can wait for instances of other jobs."""

from enum import StrEnum
from typing import Annotated

from pydantic import ConfigDict, Field, field_validator

from rondo.api.base import ATOMIC, EndInstant, Instant, Model, Subject, Template, cel
from rondo.api.calendar import CalendarUse
from rondo.api.conditions import HEALTHY, READY
from rondo.api.delays import grown
from rondo.api.dependency import NAME_PATTERN, Dependency
from rondo.api.limits import (
    MAX_ALLOWED_NAMESPACES,
    MAX_DEPENDENCIES,
    MAX_NAME_LENGTH,
    MAX_PARAMETERS,
    MAX_RETRIES,
    MAX_RUNNING,
    MAX_SCHEDULE_LENGTH,
    MAX_SECONDS,
    MAX_TASKS,
)
from rondo.api.markers import names
from rondo.api.packed_template import unpacked
from rondo.api.parameters import Parameter
from rondo.api.resources import Column, condition_column
from rondo.api.scheduledjob_status import Period, ScheduledJobStatus
from rondo.api.task_rules import Membership


class ConcurrencyPolicy(StrEnum):
    QUEUE = "Queue"
    ALLOW = "Allow"
    FORBID = "Forbid"
    REPLACE = "Replace"


AllowedNamespace = Annotated[str, Field(max_length=MAX_NAME_LENGTH, pattern=r"^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$")]


class Retry(Model):
    limit: int = Field(ge=0, le=MAX_RETRIES)
    """How many more Jobs an instance may get after its first has failed."""
    initial_seconds: int = Field(60, ge=0, le=MAX_SECONDS)
    """The delay before the second try, counted from the failure."""
    factor: float = Field(2, ge=1, le=100)
    """Each further delay is this many times the one before."""
    max_seconds: int = Field(3600, ge=0, le=MAX_SECONDS)
    """The longest delay. It never cuts `initialSeconds`."""

    def delay(self, failed_try: int) -> int:
        longest = max(self.max_seconds, self.initial_seconds)
        return grown(self.initial_seconds, self.factor, failed_try - 1, longest) if self.initial_seconds else 0


class ScheduledJobSpec(Model):
    model_config = ConfigDict(
        json_schema_extra=cel(
            (
                "!has(self.schedule) || !self.schedule.contains('TZ=')",
                "schedule takes no TZ= or CRON_TZ= prefix: set timeZone instead",
            ),
            (
                "!has(self.schedule) || !self.schedule.startsWith('@every')",
                "@every is not supported, because it names no fixed times: write a cron expression",
            ),
            (
                "has(self.schedule) || !has(self.dependsOn) || size(self.dependsOn) == 0",
                (
                    "dependsOn needs a schedule, because it matches instances by "
                    "planned time: add one, or remove dependsOn"
                ),
            ),
            (
                "!self.dependsOnPrevious || self.concurrencyPolicy == 'Queue'",
                "dependsOnPrevious needs concurrencyPolicy: Queue",
            ),
            (
                "has(self.jobTemplate) || (has(self.external) && self.external)"
                " || (has(self.task) && has(self.task.run))",
                "jobTemplate is required: add one, or set external: true for work that is done elsewhere",
            ),
            (
                "!has(self.jobTemplate) || !has(self.external) || !self.external",
                "an external job runs no pod: remove jobTemplate",
            ),
            (
                "has(self.jobTemplate) == has(oldSelf.jobTemplate)",
                "external cannot change: create a new job",
            ),
            (
                f"has(self.task) || !has(self.dependsOn) || size(self.dependsOn) <= {MAX_DEPENDENCIES}",
                f"dependsOn may have at most {MAX_DEPENDENCIES} entries",
            ),
            ("!self.catchUp || has(self.startAt)", "catchUp needs a startAt to catch up from"),
            ("!has(self.startAt) || !has(self.endAt) || self.startAt < self.endAt", "endAt must be after startAt"),
        )
    )

    schedule: str | None = Field(None, min_length=1, max_length=MAX_SCHEDULE_LENGTH)
    """Five-field cron, or a macro such as `@daily`. `L` is the month's last day, `MON#1` its first Monday and `5L` its
    last Friday. Without one, the job runs only when asked."""
    time_zone: str = Field("UTC", max_length=64)
    """The IANA zone of the schedule, such as `Europe/Berlin`."""
    period: Period | None = None
    """How dependency rules regard the schedule. Inferred from it unless given."""
    calendar: CalendarUse | None = None
    """Plan times only on the working days of a Calendar."""
    start_at: Instant | None = None
    """No instance is planned before this time, nor, without `catchUp`, before the job was created."""
    end_at: EndInstant | None = None
    """No instance is planned at or after this time. Leave it out for no end; the year 9999 does the same."""
    catch_up: bool = False
    """Also run the instances between `startAt` and the job's creation."""
    suspend: bool = False
    """Start nothing on schedule. Running Jobs finish; run-now and Backfills still work."""
    concurrency_policy: ConcurrencyPolicy = ConcurrencyPolicy.QUEUE
    """Queue drops no instance and starts the oldest ready one first. Allow, Forbid and Replace are a CronJob's: of
    several missed times, only the newest runs."""
    max_concurrent: int = Field(1, ge=1, le=MAX_RUNNING)
    """How many instances may run at a time under Queue."""
    starting_deadline_seconds: int | None = Field(None, ge=0)
    """Skip an instance that has not started this long after its planned time. Waiting counts."""
    pending_timeout_seconds: int = Field(900, ge=1, le=MAX_SECONDS)
    """Fail an instance whose pod exists this long without starting. Waiting for quota or a queueing system does not
    count."""
    due_after_seconds: int | None = Field(None, ge=1, le=MAX_SECONDS)
    """Report an instance as late if it is still waiting, queued or running this long after its planned time. It stops
    nothing."""
    depends_on_previous: bool = False
    """Each instance waits until the one before it has succeeded, looking past those that were skipped for having no
    work. Needs the Queue policy."""
    depends_on: tuple[Dependency, ...] = Field((), max_length=MAX_DEPENDENCIES + MAX_TASKS)
    """The ScheduledJobs whose instances this job's instances wait for."""
    allow_dependents_from: tuple[AllowedNamespace, ...] = Field((), max_length=MAX_ALLOWED_NAMESPACES)
    """Other namespaces whose jobs may depend on this one, or `*` for all."""
    retry: Retry | None = None
    """Give an instance whose Job has failed another Job, after a delay. The template's `backoffLimit` then defaults
    to 0."""
    skip_exit_code: int | None = Field(None, ge=1, le=255)
    """An instance whose containers all exit with this code is Skipped, with no retry. If only some do, the others
    decide."""
    parameters: tuple[Parameter, ...] = Field((), max_length=MAX_PARAMETERS)
    """Variables for every container, which a manual run or a Backfill may override."""
    pool: str | None = Field(None, max_length=MAX_NAME_LENGTH, pattern=NAME_PATTERN, json_schema_extra=names("Pool"))
    """A Pool of this namespace. A Job of any trigger starts only into one of its free slots."""
    priority: int | None = Field(None, ge=-1_000_000, le=1_000_000)
    """A freed slot of the pool goes to the job with the highest priority. Defaults to 0."""
    successful_jobs_history_limit: int = Field(3, ge=0)
    """How many succeeded or skipped Jobs to keep. Outcomes outlive them."""
    failed_jobs_history_limit: int = Field(1, ge=0)
    """Of how many instances to keep the failed Jobs: the first try and the last four. Unless it is 0, up to ten
    unrepaired failures of the last seven days are kept as well. Outcomes outlive them."""
    history_from: str | None = Field(
        None, max_length=MAX_NAME_LENGTH, pattern=NAME_PATTERN, json_schema_extra=names("ScheduledJob")
    )
    """For a rename: begin with the outcomes, schedules, lifetime and record of runs of this job, once it is
    suspended and runs nothing."""
    external: bool | None = None
    """The work is an approval, or is done elsewhere: each instance waits until it is marked. It cannot change."""
    task: Membership | None = Field(None, json_schema_extra=ATOMIC)
    """A Pipeline writes this on the jobs of its tasks. Their `jobTemplate` has only `packed`, which is the template as
    JSON, compressed with zlib, in base64."""
    job_template: Template = Field(default_factory=dict)
    """The Job to create for each instance, as in a CronJob: see `kubectl explain cronjob.spec.jobTemplate`."""

    _unpack = field_validator("job_template")(unpacked)  # not on the field, which a Pipeline shares

    @property
    def has_items(self) -> bool:
        return bool(self.task and self.task.for_each)

    @property
    def child_pipeline(self) -> str | None:
        """The Pipeline that it starts in place of a Job."""
        return self.task.run.pipeline if self.task and self.task.run else None

    @property
    def has_pods(self) -> bool:
        return not (self.external or self.child_pipeline)


class ScheduledJob(Subject):
    """A periodic job whose instances can wait for instances of other jobs."""

    spec: ScheduledJobSpec
    """When the job runs, what it waits for, and what it does."""
    status: ScheduledJobStatus = Field(default_factory=ScheduledJobStatus)
    """What the operator has recorded. It is the only copy of the job's history."""


COLUMNS = (
    Column("Schedule", ".spec.schedule"),
    Column("Zone", ".spec.timeZone"),
    Column("Period", ".status.period"),
    Column("Suspend", ".spec.suspend", "boolean"),
    Column("Last", ".status.newestResult"),
    Column("Waiting", ".status.waitingCount", "integer"),
    Column("Queued", ".status.queuedCount", "integer"),
    Column("Running", ".status.runningCount", "integer"),
    Column("Next", ".status.nextScheduleTime"),
    condition_column(READY),
    condition_column(HEALTHY),
    Column("Age", ".metadata.creationTimestamp", "date"),
    Column("Message", ".status.summary", wide=True),
)
