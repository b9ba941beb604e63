"""The status of a ScheduledJob, which is also its database."""

from enum import StrEnum

from pydantic import Field

from rondo.api.backfill import Progress, Reprocess
from rondo.api.base import Conditions, Instant, Model, StoredInstant, SubjectStatus
from rondo.api.calendar import RecordedDays
from rondo.api.items import Items
from rondo.api.parameters import Note, User

HISTORY_VERSION = 3
"""Each format only adds to the one before. An operator marks every job with its own, and leaves a later one alone."""
LATE = "Late"
OWN_LEDGER = "stale-"
FORETOLD_SECONDS = 3600
"""After this long, a task writes down even a wait that its status has foretold."""


class Period(StrEnum):
    MINUTE = "Minute"
    HOUR = "Hour"
    DISCRETE_HOURS = "DiscreteHours"
    DAY = "Day"
    WEEK = "Week"
    MONTH = "Month"


class State(StrEnum):
    WAITING = "Waiting"
    QUEUED = "Queued"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"
    SKIPPED = "Skipped"


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    MANUAL = "manual"
    BACKFILL = "backfill"


class Action(StrEnum):
    CANCEL = "Cancel"
    MARK_SUCCEEDED = "MarkSucceeded"
    MARK_FAILED = "MarkFailed"


class Request(Model):
    """The JSON value of the request annotation."""

    id: str = Field(min_length=1, max_length=64)
    action: Action
    planned_time: Instant
    to: Instant | None = None  # makes it a request about every instance from `planned_time` up to this time
    manual: bool = False
    run: str | None = Field(None, max_length=63)  # the manual Run that is meant, if several have that planned time
    force: bool = False  # marks an external instance succeeded although its dependencies are unmet
    outputs: dict[str, str] | None = None  # for a task that is marked succeeded
    issued_at: Instant | None = None
    by: User | None = None
    note: Note | None = None


class Blocker(Model):
    job: str
    """The upstream job, as namespace/name."""
    planned_times: tuple[StoredInstant, ...] = ()
    """The first few of its instances that are waited for."""
    count: int = 0
    """How many of its instances are waited for."""


class FailedTry(Model):
    at: StoredInstant
    """When it failed."""
    reason: str
    """Why, as one CamelCase word."""
    message: str | None = None
    """Why, for people."""
    exit_code: int | None = None
    """The exit code of the container that failed."""


class Instance(Model):
    planned_time: StoredInstant
    """The time that the instance stands for."""
    state: State
    """Where it stands."""
    reason: str
    """Why, as one CamelCase word."""
    message: str | None = None
    """Why, for people."""
    trigger: Trigger = Trigger.SCHEDULE
    """What asked for it."""
    origin: str | None = Field(None, alias="attempt")
    """Tells a manual run or a Backfill's run from others of the same planned time."""
    job: str | None = None
    """The name of its Kubernetes Job."""
    child_run: str | None = None
    """The Run that a task with `run` has started, in place of a Job."""
    was_stale: bool | None = None
    """It was stale when this try began, so all of its child Run is repeated."""
    ticket: str | None = None
    """In a start in two steps, tells that Job from one of the same name that was created late."""
    started_at: StoredInstant | None = None
    """When its Job was created."""
    pending_since: StoredInstant | None = None
    """When its pod was last held by a queueing system, a quota or a webhook that was down."""
    partly_finished_at: StoredInstant | None = None
    """When a container of its pod exited, while another still runs."""
    finished_at: StoredInstant | None = None
    """When it ended."""
    waiting_for: tuple[Blocker, ...] | None = None
    """The upstream instances that it waits for."""
    try_number: int | None = Field(None, alias="try")
    """Which try this is, from the second on."""
    items: Items | None = None
    """How far the items of a task with `forEach` have come."""
    evictions: int | None = None
    """How many of its tries were cut short because a pod was taken away. The first ten use up no `retry.limit`."""
    cleared_pods: int | None = None
    """How many succeeded pods of its running Job have gone, with no sign that they were stopped half way."""
    exit_code: int | None = None
    """The exit code of the container that ended it. While it runs, that of the last one to be restarted in place."""
    failed_try: FailedTry | None = None
    """While it waits for a retry: how the try before failed."""
    next_try_time: StoredInstant | None = None
    """When the retry is due. On a failed try whose pods have yet to go, it says that a retry follows."""
    parameters: dict[str, str] | None = None
    """The parameters that an unfinished manual run overrides."""
    outputs: dict[str, str] | None = None
    """In `results`: the values that it hands on."""

    @property
    def attempt(self) -> str | None:
        """The public name of `origin`, as in the stored status."""
        return self.origin


class RecordedRefusal(Model):
    reason: str
    """The kind of refusal, as one CamelCase word."""
    message: str
    """What Kubernetes answered."""
    since: StoredInstant
    """When the refusals began."""


class FailureRange(Model):
    first: StoredInstant
    """The first planned time of the range."""
    last: StoredInstant
    """Its last planned time."""
    at: StoredInstant
    """When an instance in it last failed."""


class TimeRange(Model):
    start: StoredInstant
    """Where the range begins."""
    end: StoredInstant
    """The first time after it."""


class ScheduleEpoch(Model):
    after: StoredInstant | None = None
    """The schedule plans the times after this one. The first schedule has no beginning."""
    plans_from: StoredInstant | None = None
    """When it takes over instead, if at the edit it would have repeated or lost a run on working days."""
    schedule: str
    """The cron expression."""
    time_zone: str
    """Its zone."""
    period: Period
    """Its period."""
    calendar: RecordedDays | None = None
    """The working days on which it planned, if the job named a Calendar."""


class GivenValues(Model):
    values: dict[str, str]
    """The parameters that were overridden."""
    times: str
    """The planned times whose last run had these values, compressed."""
    first: StoredInstant
    """The first of those times."""
    last: StoredInstant
    """The last of them."""


class StoredParameters(Model):
    given: tuple[GivenValues, ...] = ()
    """The sets of values, least recently given first."""
    forgotten: tuple[TimeRange, ...] = ()
    """Where values have been dropped to save room. An instance there that `given` does not list has unknown values."""


class DroppedRevisions(Model):
    through: int
    """How many entries there had been, up to the last of these."""
    first: StoredInstant
    """The earliest of their planned times."""
    last: StoredInstant
    """The latest."""
    only_stale: bool | None = None
    """Set if they only told of instances that became stale, which the marks still show."""


class StoredRevisions(Model):
    count: int = 0
    """How many entries there have been in all."""
    entries: str = ""
    """The last of them, oldest first and compressed. Each is a planned time, whose seconds say what happened."""
    dropped: tuple[DroppedRevisions, ...] = ()
    """Where the earlier ones were."""


class StaleInstances(Model):
    count: int = 0
    """How many instances are stale."""
    unmended: int = 0
    """How many of them have `onRerun: Report`, and are in no repair."""
    first: StoredInstant | None = None
    """The planned time of the first of those."""
    last: StoredInstant | None = None
    """That of the last."""
    reported_until: StoredInstant | None = None
    """Until when they make the job unhealthy."""
    upstream: str | None = None
    """The upstream, as namespace/name, that last made an instance stale."""
    has_stale_upstream: bool | None = None
    """An upstream in this namespace has stale instances too."""


class StoredHistory(Model):
    version: int = 0
    """The format of this record. An operator leaves a format that it does not know untouched."""
    created_at: StoredInstant | None = None
    """When the job was first created, which a restore from backup does not change."""
    schedules: tuple[ScheduleEpoch, ...] = ()
    """The schedule in force, after those that planned earlier instances."""
    settled_from: StoredInstant | None = None
    """The start of the lifetime when `settledBefore` was worked out."""
    settled_before: StoredInstant | None = None
    """Every instance of the lifetime before this time has an outcome."""
    seen_through: StoredInstant | None = None
    """The latest planned time that the concurrency policy has weighed."""
    late_through: StoredInstant | None = None
    """The latest planned time that was reported late."""
    forgotten_from: StoredInstant | None = None
    """The start of the range whose outcomes have been dropped to save room."""
    forgotten_before: StoredInstant | None = None
    """The end of that range."""
    never_recorded: tuple[TimeRange, ...] | None = None
    """Parts of that range in which there was no outcome to drop."""
    repaired_weeks: tuple[StoredInstant, ...] | None = None
    """The weeks in which instances were last marked or backfilled, newest first. A full history drops them last."""
    upstream_lives: dict[str, tuple[int, ...]] | None = None
    """By a digest of each upstream's name: when it was created, its earliest instance, and the earliest instance of
    any deleted job of that name, in seconds since 1970."""
    recent_failures: tuple[FailureRange, ...] | None = None
    """Where to look for the instances that failed in the last 24 hours. Many failures share a range."""
    parameters: StoredParameters | None = None
    """The parameter values that instances were last given, which a repair uses again."""
    revisions: StoredRevisions | None = None
    """The instances that have begun again, succeeded again or become stale, for dependents to read."""
    revisions_read: dict[str, tuple[int, ...]] | None = None
    """By a digest of each upstream's name: when it was created, and how many of its revisions this job has read."""
    weeks: dict[str, str] = Field(default_factory=dict)
    """Outcomes by UTC week, keyed by its Monday: one byte a minute, compressed with zlib, in base64."""


class BackfillLedger(Model):
    name: str
    """The Backfill."""
    uid: str
    """Its UID."""
    reprocess: Reprocess
    """Which outcomes it runs again."""
    pending: str = ""
    """The planned times that it has yet to finish, compressed."""
    progress: Progress = Field(default_factory=Progress)
    """Its instances by state."""
    message: str | None = None
    """What holds up its next instance."""
    reason: str | None = None
    """The same, as one CamelCase word."""
    waiting_for: Blocker | None = None
    """The upstream instances that block it, if any do."""

    @property
    def is_own(self) -> bool:
        """The job has asked for these reruns itself, and there is no such Backfill."""
        return self.uid.startswith(OWN_LEDGER)


class Tally(Model):
    count: int
    """How many runs have ended this way."""
    first_at: StoredInstant
    """When the first did."""
    last_at: StoredInstant
    """When the last did."""


class CopiedRecord(Model):
    uid: str
    """The UID of the job that `historyFrom` named."""
    at: StoredInstant
    """When its record was copied."""
    run_count: int = 0
    """How many runs it had."""
    failed: int = 0
    """How many of them were counted as failed."""
    succeeded: int = 0
    """How many of them were counted as succeeded."""


class AwaitedMarks(Model):
    times: str = ""
    """The newest planned times that wait for nothing but a mark, compressed."""
    count: int = 0
    """How many instances have ever begun to wait so, manual ones included."""
    at: StoredInstant | None = None
    """When the last began to."""


class StoredRecord(Model):
    runs: str | None = None
    """The last 100 runs, newest first: a line of JSON each, compressed with zlib, in base64."""
    actions: str | None = None
    """The last 30 things that people did, in the same form."""
    run_count: int = 0
    """How many runs have been recorded in all."""
    failed: Tally | None = None
    """The runs that failed and were not retried, including those that `runs` no longer holds."""
    succeeded: Tally | None = None
    """The same for those that succeeded."""
    copied_from: CopiedRecord | None = None
    """Where the first runs came from, so that a Notifier tells each of them once."""
    suspended: bool | None = None
    """Whether the job was suspended when the operator last looked."""
    last_suspend_id: str | None = None
    """A digest of the last `rondo.dev/suspend-details` that was recorded."""


class HandledRequest(Model):
    id: str
    """The id that the request carried."""
    accepted: bool
    """Whether it took effect."""
    message: str
    """What was done, or why not."""
    count: int | None = None
    """How many instances it changed, if it was about a range."""
    needs_force: bool | None = None
    """It was an approval out of turn, which would be accepted with `force: true`."""


class ScheduledJobStatus(SubjectStatus):
    conditions: Conditions = ()
    """Ready is about the configuration, not outcomes. Stalled is a mistake in the spec. Late follows
    `dueAfterSeconds`. Healthy is False when a person should look."""
    summary: str | None = None
    """One line on what most needs attention."""
    period: Period | None = None
    """The period, given or inferred."""
    next_schedule_time: StoredInstant | None = None
    """The next planned time."""
    last_schedule_time: StoredInstant | None = None
    """The latest planned time for which a Job was created on schedule."""
    last_successful_time: StoredInstant | None = None
    """When a Job last succeeded."""
    last_result: State | None = None
    """The outcome of the instance that ended last."""
    newest_result: State | None = None
    """The outcome of the newest planned time that has ended, in whatever order instances ended or were repaired."""
    newest_result_time: StoredInstant | None = None
    """That planned time."""
    unrepaired: Instance | None = None
    """A failure that nobody has rerun or marked, if it is of the newest planned time that has ended or happened in the
    last 24 hours."""
    blocked: Instance | None = None
    """The oldest instance that waits for something that only a person can fix."""
    blocked_times: str | None = None
    """The planned times of such instances, compressed, so that dependents know that they are blocked too."""
    stale: StaleInstances | None = None
    """The instances that were built on data which has since been corrected."""
    unusable_upstream: str | None = None
    """The upstream, as namespace/name, because of which the job is not Ready."""
    awaited_marks: AwaitedMarks | None = None
    """The instances of an external job whose turn for a mark has come."""
    refusal: RecordedRefusal | None = None
    """Why Kubernetes does not create the job's Jobs or their pods, for as long as it does not."""
    waiting_count: int | None = None
    """Instances whose time has come and whose dependencies do not hold. A task leaves it out while it has nothing to do
    but wait, from `nextScheduleTime` and for up to an hour, for the tasks before it."""
    queued_count: int = 0
    """Instances that are ready and wait for their turn."""
    running_count: int = 0
    """Instances with an unfinished Job."""
    late_count: int = 0
    """Unfinished instances that are past `dueAfterSeconds`."""
    oldest_waiting_time: StoredInstant | None = None
    """The planned time of the oldest waiting instance."""
    active: tuple[Instance, ...] = ()
    """Instances whose Job is running or being stopped, and queued manual ones and retries."""
    unstarted: tuple[Instance, ...] = ()
    """The oldest few waiting and queued instances, and what holds them. The rest follow from the schedule."""
    recent: tuple[Instance, ...] = ()
    """The last few instances that ended, newest first."""
    results: tuple[Instance, ...] = ()
    """The instances of a task that have ended, until the status of their Runs shows that."""
    backfills: tuple[BackfillLedger, ...] = ()
    """The Backfills that this job has accepted."""
    last_handled_run_now: str | None = None
    """The last value of the `rondo.dev/run-now` annotation that was acted on."""
    run_now_refusal: str | None = None
    """Why that value started no run, if it did not."""
    last_handled_details: str | None = None
    """The `id` of the last `rondo.dev/run-now-details` that came with their value. Later requests ignore them."""
    last_handled_request: str | None = None
    """The last value of the `rondo.dev/request` annotation that was answered."""
    requests: tuple[HandledRequest, ...] = ()
    """The answers to the last few requests, newest first."""
    answered_requests: str | None = None
    """Short digests of the last 100 requests, so that one that a saved manifest brings back does not act again."""
    last_request_time: StoredInstant | None = None
    """When a request was last answered."""
    discarded_jobs: str | None = None
    """A digest of the last Jobs that were created suspended and deleted without having run."""
    checked_template: str | None = None
    """A digest of the last `jobTemplate` that passed a dry run."""
    record: StoredRecord | None = None
    """The last runs and the last actions by people. `rondo history` prints them."""
    history: StoredHistory | None = None
    """The outcome of every remembered instance. `rondo instances` prints it."""

    def foretold_wait(self, now: float) -> int | None:
        """The planned time of an instance that waits for the tasks before it, and that `unstarted` does not list."""
        planned = self.next_schedule_time
        return planned if self.waiting_count is None and planned is not None and planned <= now else None
