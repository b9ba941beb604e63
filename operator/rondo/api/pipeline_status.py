"""The status of a Pipeline. The outcomes of planned times are not here, but in the status of each task's job."""

from rondo.api.base import Conditions, Model, StoredInstant, SubjectStatus
from rondo.api.scheduledjob_status import ScheduleEpoch, State, Trigger
from rondo.api.task_rules import Removal

KEPT_RUNS = 5
MAX_OPEN_MANUAL_RUNS = 10


class TaskRecord(Model):
    name: str
    """The task."""
    since: StoredInstant | None = None
    """When it began, if not with the Pipeline."""
    created: bool | None = None
    """Its job has existed, so a job that is missing now has been deleted with its history."""
    restarted: bool | None = None
    """Its job was deleted and created again, so `historyFrom` no longer applies."""
    history_from: str | None = None
    """The job whose history it takes over."""
    removal: Removal | None = None
    """Set once it has been removed, for as long as a run that began with it needs its job."""


class TaskCounts(Model):
    succeeded: int = 0
    """Tasks that succeeded."""
    failed: int = 0
    """Tasks that failed."""
    cancelled: int = 0
    """Tasks that were cancelled."""
    skipped: int = 0
    """Tasks that were skipped."""
    running: int = 0
    """Tasks that have an unfinished Job."""
    queued: int = 0
    """Tasks that wait for their turn or for a retry."""
    waiting: int = 0
    """Tasks that wait for other tasks, for other jobs or for a mark."""
    unknown: int = 0
    """Tasks whose outcome is no longer on record."""


class PipelineRun(Model):
    name: str | None = None
    """Its Run, if it has begun and that is still kept."""
    planned_time: StoredInstant
    """The time that the run stands for."""
    trigger: Trigger
    """What asked for it."""
    state: State
    """Where it stands as a whole."""
    tasks: TaskCounts
    """Its tasks by state."""


class ManualRun(Model):
    name: str | None = None
    """Its Run."""
    attempt: str | None = None
    """The `status.attempt` of that Run, once it exists."""
    planned_time: StoredInstant
    """The time that it stands for."""
    run_now: str | None = None
    """The value of `rondo.dev/run-now` that asked for it."""
    by: str | None = None
    """Who asked for it."""
    note: str | None = None
    """Why."""
    parameters: dict[str, str] | None = None
    """The parameters that it overrides."""
    id: str | None = None
    """Only from release 0.2.0, until it has a Run: what its tasks' jobs were asked with."""
    results: str | None = None
    """Likewise: the state of each entry of `status.tasks`, as one character."""


class FailedRun(Model):
    name: str
    """The Run."""
    reason: str
    """The reason of its Healthy condition."""
    message: str
    """The message of that condition."""
    others: int = 0
    """How many more Runs are not healthy."""


class UnhealthyTask(Model):
    name: str
    """The task."""
    reason: str
    """The reason of its job's Healthy condition."""
    message: str
    """The message of that condition."""
    others: int = 0
    """How many more tasks are not healthy."""


class PipelineStatus(SubjectStatus):
    conditions: Conditions = ()
    """Ready is True once every task's job is written, and none reports a mistake. Stalled is a mistake in the spec.
    Healthy is False when a person should look."""
    next_schedule_time: StoredInstant | None = None
    """The next planned time."""
    last_run_tasks: str | None = None
    """The tasks of the latest run by state, in words."""
    runs: tuple[PipelineRun, ...] = ()
    """The latest planned and manual runs, newest first. A run's state is at most a few seconds behind, and
    its counts up to five minutes while it runs. Its Run has them sooner."""
    queued_runs: int | None = None
    """How many runs could start, and wait for their turn."""
    unhealthy: UnhealthyTask | None = None
    """Of the tasks that are not healthy, the one nearest the root cause."""
    reapproval: str | None = None
    """A Run whose approval has been withdrawn, while other runs are queued behind it."""
    failed_run: FailedRun | None = None
    """The newest Run that has failed or was cut short, and has not been repaired, marked or cancelled."""
    missed_times: str | None = None
    """The scheduled runs that the tasks are to skip because of `startingDeadlineSeconds`, compressed."""
    superseded_times: str | None = None
    """Those that they are to skip because of `concurrencyPolicy`."""
    last_handled_run_now: str | None = None
    """The last value of the `rondo.dev/run-now` annotation that was answered."""
    run_now_refusal: str | None = None
    """Why that value started no run, if it did not."""
    last_handled_details: str | None = None
    """The `id` of the last `rondo.dev/run-now-details` that came with their value. Later requests ignore them."""
    manual_runs: tuple[ManualRun, ...] = ()
    """The manual runs that are under way, so that one whose Run is deleted still gets its teardowns."""
    created_at: StoredInstant | None = None
    """When the Pipeline was first valid, which a restore from backup does not change."""
    schedules: tuple[ScheduleEpoch, ...] = ()
    """The schedule in force, after those that planned earlier runs."""
    tasks: tuple[TaskRecord, ...] = ()
    """The tasks, and the removed ones whose jobs still exist."""
    cleared_jobs: tuple[str, ...] = ()
    """The jobs that have this generation's spec, each as a digest of its UID and generation. No other starts a Job."""
    template_seals: str | None = None
    """Digests of the templates that it has given its jobs. A job runs no other packed template."""
    edited_at: StoredInstant | None = None
    """When the edit was saved, until `schedules` and `tasks` have taken it in."""
    last_valid_spec: str | None = None
    """The last spec without a mistake, compressed. The tasks go on by it while the Pipeline is Stalled."""
