"""One line for an object of any kind."""

from collections.abc import Sequence
from typing import NamedTuple

from rondo.api.backfill import ENDED, Backfill
from rondo.api.base import format_instant
from rondo.api.conditions import READY, Finding, find_condition, holds
from rondo.api.continuousjob import BLOCKED, POD_READY, UP_TO_DATE, ContinuousJob, RunPhase
from rondo.api.names import Key
from rondo.api.notifier import Notifier
from rondo.api.pipeline import Pipeline
from rondo.api.pipeline_status import PipelineRun, TaskCounts
from rondo.api.pool import Pool
from rondo.api.reasons import Reason
from rondo.api.resources import BACKFILLS, PIPELINES, RUNS, Resource
from rondo.api.run import Run
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import LATE, ScheduledJobStatus, State, Trigger
from rondo.client.catalog import KINDS, OTHER_KINDS, Catalog
from rondo.client.explain.health.calm import is_over
from rondo.client.explain.health.liveness import PATIENCE_SECONDS
from rondo.client.explain.health.verdict import Health, health_of
from rondo.client.explain.retries import awaits_retry, coming_retry
from rondo.kinds.run.status import in_words
from rondo.kinds.scheduledjob.history import History

UNSEEN = "Unseen"
RETRYING = "Retrying"
ON_REQUEST = "on request"
"""Stands for the schedule of a job that has none."""

_UNSEEN_MESSAGE = "the operator has not processed it yet"
# A container that outlives another may be a sidecar, or a second piece of work.
_AT_WORK = (Reason.STARTED, Reason.PARTLY_FINISHED)
_UNFINISHED = (State.WAITING, State.QUEUED, State.RUNNING)


class Summary(NamedTuple):
    kind: str
    key: Key
    health: Health
    schedule: str = ""
    time_zone: str = ""
    state: str = ""
    """What it is doing. Whether that is trouble is for `health` alone to say."""
    last: str = ""
    waiting: int = 0
    queued: int = 0
    running: int = 0
    next: int | None = None
    message: str = ""
    pod_ready: bool | None = None
    up_to_date: bool | None = None
    stale: int = 0

    @property
    def timing(self) -> str:
        """The schedule, for people. A job that cannot be read has no zone either."""
        return self.schedule or (ON_REQUEST if self.time_zone else "")

    @property
    def trouble(self) -> bool:
        return self.health.trouble is not None


def summaries(
    catalog: Catalog, now: float, namespace: str | None = None, patience: float = PATIENCE_SECONDS
) -> list[Summary]:
    """For each job of either kind, and each Backfill that needs a person."""
    found = (summary(catalog, kind, key, now, patience) for kind in KINDS for key in catalog.keys(kind, namespace))
    lines = sorted((each for each in found if each.trouble or each.kind != BACKFILLS.kind), key=lambda each: each.key)
    # The first Backfill of a repair speaks for its parts.
    troubled = {each.key: catalog.backfill(each.key) for each in lines if each.kind == BACKFILLS.kind}
    parts = {key for key, each in troubled.items() if each and key._replace(name=each.part_of or "") in troubled}
    return [each for each in lines if each.kind != BACKFILLS.kind or each.key not in parts]


def repair_listing(catalog: Catalog, repair: Sequence[Backfill], now: float, patience: float) -> list[Summary]:
    """The first Backfill and its copies, and then their parts."""
    found = (*repair, *(part for each in repair for part in catalog.parts(each)))
    keys = dict.fromkeys(each.metadata.key for each in found)
    return [summary(catalog, BACKFILLS, key, now, patience) for key in keys]


def listing(catalog: Catalog, now: float, patience: float, named: tuple[Resource, Key] | None = None) -> list[Summary]:
    """Every job and Pipeline by name, so that a Pipeline comes before its tasks. Other kinds in trouble come last."""
    found = [(kind, key) for kind in OTHER_KINDS for key in notable(catalog, kind)]
    if named and named[0] == PIPELINES:
        own = {run.metadata.key for run in catalog.runs(named[1])}
        found = [(kind, key) for kind, key in found if kind != RUNS or key in own]
    others = [summary(catalog, *each, now, patience) for each in ([named] if named and named[0] == RUNS else found)]
    pipelines = (each for each in others if each.kind == PIPELINES.kind)
    lines = sorted((*pipelines, *summaries(catalog, now, patience=patience)), key=lambda each: each.key)
    return [*lines, *(each for each in others if (each.trouble or named) and each.kind != PIPELINES.kind)]


def notable(catalog: Catalog, kind: Resource, namespace: str | None = None) -> list[Key]:
    """Leaves out the Runs that are over and done with. They are most of a cluster's objects, so none is parsed."""
    keys = catalog.keys(kind, namespace)
    return [key for key in keys if not is_over(catalog.body(RUNS, key) or {})] if kind == RUNS else keys


def summary(catalog: Catalog, kind: Resource, key: Key, now: float, patience: float = PATIENCE_SECONDS) -> Summary:
    line = Summary(kind.kind, key, health_of(catalog, kind, key, now, patience))
    match subject := catalog.subject(kind, key):
        case Finding():
            line = line._replace(state=Reason.UNREADABLE)
        case ScheduledJob():
            line = _scheduled(line, subject, catalog.from_files, now)
            line = line._replace(stale=subject.status.stale.count if subject.status.stale else 0)
        case ContinuousJob():
            line = _continuous(line, subject)
        case Backfill():
            line = _backfill(line, subject)
        case Pipeline():
            reports = (
                view.job.status.stale for view in map(catalog.scheduled, catalog.tasks(key)) if view and view.job
            )
            line = _pipeline(line, subject, catalog)._replace(stale=sum(each.count for each in reports if each))
        case Run():
            line = _run(line, subject)
        case Notifier():
            line = _notifier(line, subject)
        case Pool():
            line = line._replace(queued=subject.status.queued, running=subject.status.used)
    return line._replace(message=trouble.message) if (trouble := line.health.trouble) else line


def _backfill(line: Summary, backfill: Backfill) -> Summary:
    status = backfill.status
    left = 0 if status.phase in ENDED else status.total - status.finished - status.running
    message = ": ".join(filter(None, (f"{backfill.subject} {status.progress or ''}".strip(), status.message)))
    return line._replace(state=status.phase or UNSEEN, running=status.running, queued=left, message=message)


def _scheduled(line: Summary, job: ScheduledJob, from_files: bool, now: float) -> Summary:
    spec, status = job.spec, job.status
    waiting, upcoming = status.waiting_count or 0, status.next_schedule_time
    if (foretold := status.foretold_wait(now)) and (history := History.of(job)):
        waiting, upcoming = 1, history.timeline.first(foretold + 1, history.lifetime[1])
    ready = find_condition(status.conditions, READY)
    retries = [coming_retry(each) for each in status.active if awaits_retry(each)]
    due = [each.next_try_time for each in retries if each.reason == Reason.RETRY_BACKOFF]
    # The first that holds is the job's state.
    candidates = (
        ("Planned", from_files),
        ("NotReady", ready is not None and ready.status == "False"),
        (UNSEEN, status.observed_generation < 0),
        ("Suspended", spec.suspend),
        ("Blocked", status.blocked is not None),
        ("Late", holds(status.conditions, LATE)),
        ("Stuck", any(each.state == State.RUNNING and each.reason not in _AT_WORK for each in status.active)),
        ("Running", status.running_count > 0),
        ("Failed", status.unrepaired is not None),
        (RETRYING, bool(retries)),
        ("Queued", status.queued_count > 0),
        ("Waiting", waiting > 0),
        ("Ended", status.next_schedule_time is None and spec.schedule is not None),
        ("Idle", True),
    )
    state = next(state for state, applies in candidates if applies)
    return line._replace(
        schedule=spec.schedule or "",
        time_zone=spec.time_zone,
        state=state,
        last=status.newest_result or status.last_result or "",
        waiting=waiting,
        queued=status.queued_count,
        running=status.running_count,
        next=None if spec.suspend else min(filter(None, (upcoming, *due)), default=None),
        message=_UNSEEN_MESSAGE if state == UNSEEN else _latest_news(status, state),
    )


def _notifier(line: Summary, notifier: Notifier) -> Summary:
    status = notifier.status
    due = [each.next_try_time for each in status.outbox if each.next_try_time]
    running, last = len(status.outbox) - len(due), status.last_delivery
    return line._replace(
        state="Running" if running else RETRYING if due else "Idle",
        last=last.state if last else "",
        waiting=status.waiting_count,
        queued=len(due),
        running=running,
        next=min(due, default=None),
        message=f"its last notice: {last.title}" if last else "",
    )


def _task_counts(catalog: Catalog, pipeline: Key, run: PipelineRun) -> TaskCounts:
    """While a run is running, its Run has them sooner."""
    is_behind = run.state == State.RUNNING and run.name
    fresh = catalog.run(pipeline._replace(name=run.name or "")) if is_behind else None
    return (fresh and fresh.status.counts) or run.tasks


def _pipeline(line: Summary, pipeline: Pipeline, catalog: Catalog) -> Summary:
    """The counts are of the tasks of its latest runs."""
    spec, status = pipeline.spec, pipeline.status
    ready = find_condition(status.conditions, READY)
    counts = [_task_counts(catalog, line.key, run) for run in status.runs]
    waiting, queued, running = (
        sum(getattr(each, name) for each in counts) for name in ("waiting", "queued", "running")
    )
    candidates = (
        ("NotReady", ready is not None and ready.status == "False"),
        (UNSEEN, ready is None),
        ("Updating", ready is not None and ready.status == "Unknown"),
        ("Suspended", spec.suspend),
        ("Running", running > 0),
        ("Failed", any(each and each.reason == Reason.FAILED for each in (status.unhealthy, status.failed_run))),
        ("Queued", queued > 0),
        ("Waiting", waiting > 0),
        ("Ended", status.next_schedule_time is None and spec.schedule is not None),
        ("Idle", True),
    )
    state = next(state for state, applies in candidates if applies)
    words = status.last_run_tasks if not counts or counts[0] is status.runs[0].tasks else in_words(counts[0])
    news = f"{format_instant(status.runs[0].planned_time)}: {words}" if status.runs else ""
    return line._replace(
        schedule=spec.schedule or "",
        time_zone=spec.time_zone,
        state=state,
        last=next((run.state for run in status.runs if run.state not in _UNFINISHED), ""),
        waiting=waiting,
        queued=queued,
        running=running,
        next=None if spec.suspend else status.next_schedule_time,
        message=_UNSEEN_MESSAGE if state == UNSEEN else news,
    )


def _run(line: Summary, run: Run) -> Summary:
    status, counts = run.status, run.status.counts or TaskCounts()
    return line._replace(
        state=status.phase or UNSEEN,
        waiting=counts.waiting,
        queued=counts.queued,
        running=counts.running,
        message=status.message or status.progress or ("" if status.phase else _UNSEEN_MESSAGE),
    )


def _latest_news(status: ScheduledJobStatus, state: str) -> str:
    """The summary of a job at rest tells of the run that ended last, which may be the repair of an old one."""
    newest, ended = status.newest_result_time, status.recent[0] if status.recent else None
    is_old = ended and newest is not None and ended.trigger != Trigger.MANUAL and ended.planned_time < newest
    if is_old and newest is not None and status.newest_result and state in ("Idle", "Ended"):
        return f"{format_instant(newest)} {status.newest_result.lower()}"
    return status.summary or ""


def _continuous(line: Summary, job: ContinuousJob) -> Summary:
    status = job.status
    ready, pod_ready, current = (find_condition(status.conditions, each) for each in (READY, POD_READY, UP_TO_DATE))
    fault = "NotReady" if ready and ready.status == "False" else BLOCKED if holds(status.conditions, BLOCKED) else ""
    return line._replace(
        state=fault or status.phase or UNSEEN,
        last=status.recent_runs[0].outcome if status.recent_runs else "",
        running=int(status.phase == RunPhase.RUNNING),
        next=status.next_start_time,
        message=status.message or ("" if status.phase else _UNSEEN_MESSAGE),
        pod_ready=pod_ready.status == "True" if pod_ready else None,
        up_to_date=current.status == "True" if current else None,
    )
