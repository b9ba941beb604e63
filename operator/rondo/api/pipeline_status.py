"""The status of a Pipeline. The outcomes of planned times are not here, but in the status of each task's job."""

from enum import StrEnum

from rondo.api.base import Conditions, Model, StoredInstant
from rondo.api.scheduledjob_status import ScheduleEpoch, State, Trigger

KEPT_RUNS = 5
MAX_OPEN_MANUAL_RUNS = 10


class Turn(StrEnum):
    """Stored: the characters never change."""

    GO = "G"
    WAIT = "."
    SKIP = "K"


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
    planned_time: StoredInstant
    """The time that the run stands for."""
    trigger: Trigger
    """What asked for it."""
    state: State
    """Where it stands as a whole."""
    tasks: TaskCounts
    """Its tasks by state."""


class ManualRun(Model):
    id: str
    """The value of `rondo.dev/run-now` that its tasks' jobs get."""
    run_now: str
    """The value on the Pipeline that asked for it."""
    planned_time: StoredInstant
    """The time that it stands for."""
    by: str | None = None
    """Who asked for it."""
    note: str | None = None
    """Why."""
    parameters: dict[str, str] | None = None
    """The parameters that it overrides."""
    results: str = ""
    """A character for each entry of `status.tasks`: `.` not started, `Q` queued, `R` running, `M` awaiting a mark, `S`
    succeeded, `F` failed, `C` cancelled, `K` skipped, `-` added after the run began."""
    turns: str = ""
    """Likewise: `.` if the task must wait for those in its `after`, `K` if it is to be skipped, and otherwise `G`."""


class UnhealthyTask(Model):
    name: str
    """The task."""
    reason: str
    """The reason of its job's Healthy condition."""
    message: str
    """The message of that condition."""
    others: int = 0
    """How many more tasks are not healthy."""


class PipelineStatus(Model):
    observed_generation: int = -1
    """The generation of the spec that this status reflects."""
    conditions: Conditions = ()
    """Ready is True once every task's job is written, and none reports a mistake. Stalled is a mistake in the spec.
    Healthy is False when a person should look."""
    next_schedule_time: StoredInstant | None = None
    """The next planned time."""
    last_run_tasks: str | None = None
    """The tasks of the latest run by state, in words."""
    runs: tuple[PipelineRun, ...] = ()
    """The latest planned and manual runs, newest first."""
    unhealthy: UnhealthyTask | None = None
    """Of the tasks that are not healthy, the one nearest the root cause."""
    last_handled_run_now: str | None = None
    """The last value of the `rondo.dev/run-now` annotation that was answered."""
    run_now_refusal: str | None = None
    """Why that value started no run, if it did not."""
    last_handled_details: str | None = None
    """The `id` of the last `rondo.dev/run-now-details` that came with their value. Later requests ignore them."""
    manual_runs: tuple[ManualRun, ...] = ()
    """The unfinished manual runs and the last few others, newest first."""
    created_at: StoredInstant | None = None
    """When the Pipeline was first valid, which a restore from backup does not change."""
    schedules: tuple[ScheduleEpoch, ...] = ()
    """The schedule in force, after those that planned earlier runs."""
    tasks: tuple[TaskRecord, ...] = ()
    """The tasks, and the removed ones whose jobs still exist."""
    cleared_jobs: tuple[str, ...] = ()
    """The jobs that have this generation's spec, each as a digest of its UID and generation. No other starts a Job."""
    edited_at: StoredInstant | None = None
    """When the edit was saved, until `schedules` and `tasks` have taken it in."""
    last_valid_spec: str | None = None
    """The last spec without a mistake, compressed. The tasks go on by it while the Pipeline is Stalled."""
