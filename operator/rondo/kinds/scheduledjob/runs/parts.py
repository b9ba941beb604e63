"""Where one task stands in one run. Its job knows best, and the Run remembers what the job has let go of."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from rondo.api.conditions import READY, holds
from rondo.api.items import Items
from rondo.api.names import Key
from rondo.api.reasons import Reason
from rondo.api.run import ATTEMPT_LENGTH, ENDED, Run, RunId, RunTask, round_of
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Instance, State, Trigger
from rondo.api.task_rules import Membership
from rondo.history.outcomes import Outcome
from rondo.kinds.scheduledjob.history import FOREVER, STATES, History
from rondo.planning.run_order import Stage, Standing
from rondo.workloads.instances.items.tally import ItemTally, with_saved
from rondo.workloads.instances.outputs import as_outputs

_BY_HAND = (Reason.MARKED_SUCCEEDED, Reason.MARKED_FAILED, Reason.CANCELLED_BY_USER)
_MAY_HAVE_RUN = (Outcome.SUCCEEDED, Outcome.FAILED, Outcome.UNKNOWN)
_STAGES = {
    Outcome.SUCCEEDED: Stage.SUCCEEDED,
    Outcome.FAILED: Stage.FAILED,
    Outcome.CANCELLED: Stage.CANCELLED,
    Outcome.SKIPPED: Stage.MISSED,
    Outcome.MISSING: Stage.NO_WORK,
    Outcome.NO_WORK: Stage.NO_WORK,
    Outcome.UNKNOWN: Stage.UNKNOWN,
}


class TaskFacts(NamedTuple):
    """What the other tasks of a Pipeline, and its Runs, read of a task's job."""

    key: Key
    rules: Membership
    history: History | None  # None until it has begun its history, or taken one over
    active: Sequence[Instance] = ()
    results: Sequence[Instance] = ()
    recent: Sequence[Instance] = ()
    start: int | None = None
    is_external: bool = False
    due_after: int | None = None
    unstarted: Sequence[Instance] = ()
    is_plain: bool = True
    """Nothing outside a run can keep it waiting for long."""
    is_suspended: bool = False

    @classmethod
    def of(cls, job: ScheduledJob, history: History | None = None) -> Self | None:
        spec, status = job.spec, job.status
        if spec.task is None:
            return None
        may_wait = len(spec.depends_on) > len(spec.task.after) or not holds(status.conditions, READY)
        may_wait |= status.blocked is not None
        return cls(
            job.metadata.key,
            spec.task,
            history or History.of(job),
            status.active,
            status.results,
            status.recent,
            spec.start_at,
            bool(spec.external),
            spec.due_after_seconds,
            status.unstarted,
            not (may_wait or spec.suspend or spec.depends_on_previous or status.backfills),
            is_suspended=spec.suspend,
        )


class Part(NamedTuple):
    standing: Standing
    outcome: Outcome  # NONE while it is unfinished
    detail: Instance | RunTask | None  # its unfinished instance, or how it ended, if that is known
    started_at: int | None  # unlike the standing's, never presumed
    round: int | None = None
    items: Items | None = None  # as its latest try has left them


def run_id_of(planned: int, trigger: str, origin: str | None) -> RunId:
    """For the instance of a run-now on a single job, this is the id of no Run."""
    return (origin or "")[:ATTEMPT_LENGTH] if trigger == Trigger.MANUAL else planned


def run_of(instance: Instance) -> RunId:
    return run_id_of(instance.planned_time, instance.trigger, instance.origin)


def part_in(task: TaskFacts, id_: RunId, run: Run | None, entry: RunTask | None) -> Part | None:
    """None if the task is no part of that run. `entry` is what the Run last recorded of it."""
    if isinstance(id_, str):
        return _manual(task, id_, entry) if entry else None
    return _planned(task, id_, run, entry) if task.rules.belongs_to(id_) else None


def shows(entry: RunTask | None, result: Instance) -> bool:
    """Whether a Run has taken in how an instance ended."""
    if entry and result.trigger == Trigger.MANUAL and (entry.round or 1) != round_of(result.origin or ""):
        return True
    if entry and entry.outputs != result.outputs:
        return False
    if entry and entry.state not in ENDED:
        return result.trigger != Trigger.MANUAL and entry.last_started_at == result.started_at is not None
    return entry is not None and (entry.state, entry.finished_at) == (result.state, result.finished_at)


def _planned(task: TaskFacts, planned: int, run: Run | None, entry: RunTask | None) -> Part | None:
    if (history := task.history) is None:
        return None if planned < (task.start or planned) else Part(Standing(), Outcome.NONE, None, None)
    stored = Outcome(history.stored([planned])[0])
    outcome = Outcome.NONE if planned in history.claimed else stored
    if outcome == Outcome.OUTSIDE or (outcome == Outcome.NONE and not history.timeline.contains(planned)):
        return None
    active, ended = _of(task.active, planned), _of((*task.results, *task.recent), planned)
    endings: list[Instance | RunTask] = [*ended, *([entry] if entry and entry.reason and entry.state in ENDED else [])]
    if outcome == Outcome.NONE:
        detail: Instance | RunTask | None = next(filter(_is_unfinished, active), None)
    else:
        detail = next((each for each in endings if each.state == STATES.get(outcome)), None)
    had_ended = stored in (*_MAY_HAVE_RUN, Outcome.CANCELLED)
    part = _part(task, outcome, detail, active, ended, entry, _of(task.results, planned), had_ended)
    if part.started_at is None and stored in _MAY_HAVE_RUN and not endings:
        # It ran too long ago for anyone to know when. A teardown then counts as later than its setup.
        presumed = _latest_possible(task, run) if task.rules.teardown_of else 0
        return part._replace(standing=part.standing._replace(started_at=presumed))
    return part


def _latest_possible(task: TaskFacts, run: Run | None) -> int:
    """It ended before those that have displaced it from `recent`. Its Run may be newer, if the first was deleted."""
    newer = (each.finished_at for each in task.recent if each.finished_at and each.state != State.FAILED)
    return min([(run.metadata.creation_timestamp or 0) - 1 if run else FOREVER, *newer])


def _manual(task: TaskFacts, attempt: str, entry: RunTask) -> Part:
    active, results, recent = (_of(each, attempt) for each in (task.active, task.results, task.recent))
    candidates = (*filter(_is_unfinished, active), *results, *([] if entry.state in ENDED else recent))
    current = (each for each in candidates if round_of(each.origin or "") == (entry.round or 1))
    detail: Instance | RunTask | None = next(current, entry if entry.state in ENDED else None)
    if detail is None and entry.state == State.RUNNING and task.history:
        lost = {
            "state": State.FAILED,
            "reason": Reason.JOB_LOST,
            "message": "its ScheduledJob was deleted while it ran",
        }
        detail = entry.model_copy(update=lost)
    outcome = Outcome.NONE
    if detail and detail.state in ENDED and not (isinstance(detail, Instance) and _is_unfinished(detail)):
        outcome = Outcome.NO_WORK if detail.state == State.SKIPPED else Outcome[detail.state.name]
    of_round = [each for each in results if round_of(each.origin or "") == (entry.round or 1)]
    return _part(task, outcome, detail, active, [*results, *recent], entry, of_round, (entry.round or 1) > 1)._replace(
        round=entry.round
    )


def _part(
    task: TaskFacts,
    outcome: Outcome,
    detail: Instance | RunTask | None,
    active: Sequence[Instance],
    ended: Sequence[Instance],
    entry: RunTask | None,
    results: Sequence[Instance],
    had_ended: bool,
) -> Part:
    starts = [*map(_start_of, (*active, *ended)), *((entry.started_at, entry.last_started_at) if entry else ())]
    marked_at = detail.finished_at if detail and detail.reason in _BY_HAND else None
    starts += [marked_at] if task.is_external and outcome != Outcome.CANCELLED else []
    started_at = max((each for each in starts if each is not None), default=None)
    is_stopping = any(each.started_at is not None and (each is not detail or each.finished_at) for each in active)
    is_blocked = outcome == Outcome.NONE and bool(entry and entry.blocked)
    outputs, items = _outputs(detail, results, entry), _items((*active, *ended), entry)
    if items and items.outputs and task.rules.teardowns and outcome in (Outcome.FAILED, Outcome.CANCELLED):
        # The teardown must hear of what the items have set up so far.
        outputs = left if isinstance(left := as_outputs(ItemTally(items).lists(task.rules.outputs)), dict) else None
    is_rerun = had_ended and outcome == Outcome.NONE
    backfilled = (_start_of(each) for each in (*active, *ended) if each.trigger == Trigger.BACKFILL)
    standing = Standing(
        _stage(outcome, detail),
        started_at,
        marked_at,
        is_stopping,
        is_blocked,
        outputs,
        is_rerun,
        is_by_repair=bool(entry and entry.round) or started_at in backfilled,
        has_skipped_itself=bool(detail and detail.reason == Reason.SKIPPED_BY_JOB and outcome != Outcome.NONE),
    )
    return Part(standing, outcome, detail, started_at, items=items)


def _items(instances: Iterable[Instance], entry: RunTask | None) -> Items | None:
    """A manual run's new round has only those that its repair has left in the entry."""
    round_ = entry.round or 1 if entry else 1
    own = (each.items for each in instances if each.trigger != Trigger.MANUAL or round_of(each.origin or "") == round_)
    saved = entry.items if entry else None
    latest = max(filter(None, (*own, saved)), key=lambda each: (each.changed_at, bool(each.outputs)), default=None)
    return latest and with_saved(latest, saved)


def _outputs(
    detail: Instance | RunTask | None, results: Sequence[Instance], entry: RunTask | None
) -> Mapping[str, str] | None:
    """Every ending passes through `results`, so one that is still there is later than what the Run shows."""
    if isinstance(detail, Instance) and _is_unfinished(detail) and (detail.started_at or detail.try_number):
        return None
    if results or entry is None:
        return results[0].outputs if results else None
    is_outdated = entry.finished_at is not None and detail is not None and entry.finished_at < (detail.finished_at or 0)
    return None if is_outdated else entry.outputs


def _stage(outcome: Outcome, detail: Instance | RunTask | None) -> Stage:
    reason = detail.reason if detail else None
    if outcome == Outcome.NONE:
        if isinstance(detail, Instance) and detail.next_try_time is not None:
            return Stage.RETRYING
        return Stage.RUNNING if detail and detail.state == State.RUNNING else Stage.PENDING
    if reason == Reason.RUN_TIMEOUT:
        return Stage.FAILED
    return Stage.GAP if (outcome, reason) == (Outcome.MISSING, Reason.UPSTREAM_NOT_SCHEDULED) else _STAGES[outcome]


def _of(instances: Iterable[Instance], id_: RunId) -> list[Instance]:
    return [each for each in instances if run_of(each) == id_]


def _is_unfinished(instance: Instance) -> bool:
    return instance.finished_at is None or instance.next_try_time is not None


def _start_of(instance: Instance) -> int | None:
    """One that waits for a retry, or has ended while it did, has only the end of the try before."""
    if instance.started_at is not None or instance.try_number is None:
        return instance.started_at
    return instance.failed_try.at if instance.failed_try else instance.finished_at
