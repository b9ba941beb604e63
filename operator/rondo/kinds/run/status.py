"""A Run's status."""

from collections import Counter
from collections.abc import Iterable

from rondo.api.backfill import COMPLETE, FAILED, RECONCILING
from rondo.api.conditions import STALLED, Finding, clip, condition
from rondo.api.dependency import OnRerun
from rondo.api.names import TRIGGER_ANNOTATION
from rondo.api.pipeline_status import TaskCounts
from rondo.api.reasons import Reason
from rondo.api.run import ENDED, Ending, Run, RunStatus, RunTask
from rondo.api.scheduledjob_status import Instance, State, Trigger
from rondo.errors import first_few
from rondo.history.outcomes import Outcome
from rondo.kinds.healthy import with_health
from rondo.kinds.run.health import assess_run
from rondo.kinds.run.survey import Survey
from rondo.kinds.scheduledjob.admission.gate import earlier_run
from rondo.kinds.scheduledjob.dependencies.place import WORDS
from rondo.kinds.scheduledjob.health import STALE_SECONDS
from rondo.kinds.scheduledjob.history import STATES
from rondo.kinds.scheduledjob.runs.parts import Part
from rondo.planning.run_order import NEED_REPAIR, Stage

_MESSAGE_BYTES = 200
_EXPLAINED_TASKS = 20
_DROPPED = "its Backfill was deleted before it ran"


def counted(states: Iterable[str]) -> TaskCounts:
    return TaskCounts(**{state.lower(): number for state, number in Counter(states).items()})


def in_words(tasks: TaskCounts) -> str:
    """Such as `12/35 succeeded, 1 failed, 22 waiting`."""
    counts = dict(tasks)
    others = (f"{number} {state}" for state, number in counts.items() if number and state != "succeeded")
    return ", ".join([f"{tasks.succeeded}/{sum(counts.values())} succeeded", *others])


def with_phase(run: Run, phase: State, finding: Finding, now: float, is_for_no_work: bool = False) -> RunStatus:
    """The Run's status in that phase, with the fields and conditions that follow from it."""
    old, generation = run.status, run.metadata.generation
    if phase not in ENDED:
        types = [RECONCILING]
    elif phase == State.SUCCEEDED or is_for_no_work:
        types = [COMPLETE]
    else:
        types = [FAILED, STALLED] if phase == State.FAILED else [FAILED]
    changes = {
        "observed_generation": generation,
        "conditions": tuple(condition(old.conditions, each, True, finding, generation, now) for each in types),
        "phase": phase,
        "reason": finding.reason,
        "message": clip(finding.message, 400) or None,
        "trigger": old.trigger or _trigger(run),
        "planned_time": run.planned,
        "finished_at": (old.finished_at or int(now)) if phase in ENDED else None,
        "attempt": run.id if run.is_manual else None,
    }
    if phase in ENDED:
        changes |= dict.fromkeys(("has_turn", "turn_since", "opened_at", "ending"))
    return with_health(assess_run, run, old.model_copy(update=changes), now)[0]


def surveyed(survey: Survey, has_turn: bool, is_overdue: bool, now: float) -> RunStatus:
    run, old = survey.run, survey.run.status
    tasks = _tasks(survey, has_turn)
    counts = counted("Unknown" if each.reason == Reason.FORGOTTEN else each.state for each in tasks)
    starts = (old.started_at, *(part.started_at for part in survey.parts.values()))
    started_at = min((each for each in starts if each is not None), default=None)
    # Whoever creates the Run of a time to come must not make it time out.
    is_due = run.is_manual or run.planned <= now
    first_turn = run.metadata.creation_timestamp if run.implies_turn and is_due else None
    has_opened = first_turn or has_turn or survey.live or (is_due and survey.awaits_approval)
    facts = {
        "tasks": tasks,
        "counts": counts,
        "progress": in_words(counts),
        "started_at": started_at,
        "late": old.late or _is_late(survey, now) or None,
        "has_turn": has_turn or None,
        "turn_since": (run.turn_since or int(now)) if has_turn else None,
        "opened_at": old.opened_at or ((first_turn or int(now)) if has_opened else None),
        "ending": run.ending,
        "has_stale": bool(survey.stale) or None,
        "stale_until": _stale_until(survey, tasks, int(now)),
    }
    if survey.outcome:
        phase, finding = _ending(survey, survey.outcome, tasks)
    else:
        phase, finding = _progress(survey, tasks, has_turn, started_at is not None)
        finding = (
            Finding(Reason.RUN_TIMEOUT, f"it is past runTimeoutSeconds: {finding.message}") if is_overdue else finding
        )
    had_no_work = phase == State.SKIPPED and all(part.standing.stage == Stage.NO_WORK for part in survey.parts.values())
    return with_phase(run.with_status(**facts), phase, finding, now, had_no_work)


def _stale_until(survey: Survey, tasks: tuple[RunTask, ...], now: int) -> int | None:
    old = survey.run.status
    left = {each.name for each in tasks if each.on_rerun == OnRerun.REPORT and each.state in ENDED}
    left = {name for name in left if name in survey.tasks and not survey.tasks[name].rules.teardown_of}
    if not left.issubset(each.name for each in old.tasks if each.on_rerun == OnRerun.REPORT and each.state in ENDED):
        return now + STALE_SECONDS
    return old.stale_until if left and old.stale_until and old.stale_until > now else None


def _trigger(run: Run) -> Trigger:
    if run.is_manual:
        return Trigger.MANUAL
    return (
        Trigger.BACKFILL if run.metadata.annotations.get(TRIGGER_ANNOTATION) == Trigger.BACKFILL else Trigger.SCHEDULE
    )


def _tasks(survey: Survey, has_turn: bool) -> tuple[RunTask, ...]:
    """A task that has ended stays listed when its job has gone."""
    gone = [each for each in survey.run.status.tasks if each.name not in survey.tasks and each.state in ENDED]
    tasks = [*gone, *(_task(survey, name, part, has_turn) for name, part in survey.parts.items()), *_dropped(survey)]
    for index in [index for index, each in enumerate(tasks) if each.message][_EXPLAINED_TASKS:]:
        tasks[index] = tasks[index].model_copy(update={"message": None})
    return tuple(tasks)


def _dropped(survey: Survey) -> list[RunTask]:
    """Before the Pipeline's lifetime a task is in a run only by its Backfill, which may go before the task has run."""
    listed = survey.run.status.tasks if _trigger(survey.run) == Trigger.BACKFILL else ()
    left = (each for each in listed if each.name in survey.tasks and each.name not in survey.parts)
    return [
        RunTask(name=each.name, state=State.CANCELLED, reason=Reason.CANCELLED_BY_USER, message=_DROPPED)
        for each in left
        if each.state not in ENDED or each.state == State.CANCELLED
    ]


def _task(survey: Survey, name: str, part: Part, has_turn: bool) -> RunTask:
    detail, stage = part.detail, part.standing.stage
    finding = Finding(detail.reason or "", detail.message or "") if detail else Finding("")
    if stage == Stage.UNKNOWN:
        state, finding = State.FAILED, Finding(Reason.FORGOTTEN)
    elif part.outcome != Outcome.NONE:
        state = STATES[part.outcome]
    elif stage == Stage.RUNNING:
        state = State.RUNNING
    else:
        state, finding = _unstarted(survey, name, part, has_turn)
    shown = detail if state in (*ENDED, State.RUNNING) else None
    started_at = shown.started_at if shown else None
    return RunTask(
        name=name,
        state=state,
        reason=finding.reason or None,
        message=clip(finding.message, _MESSAGE_BYTES) if finding.message and state != State.SUCCEEDED else None,
        try_number=(detail.try_number if detail else None) or (None if started_at is None else 1),
        started_at=started_at,
        finished_at=shown.finished_at if shown else None,
        outputs=dict(part.standing.outputs or {}) or None,
        last_started_at=None if part.started_at == started_at else part.started_at,
        items=shown.items if shown and state in (State.SUCCEEDED, State.SKIPPED) else part.items,
        round=part.round,
        blocked=survey.is_blocked(name) or None,
        stale=name in survey.stale or None,
        on_rerun=OnRerun[survey.stale[name].name] if name in survey.stale and survey.run.is_manual else None,
        repeated=any(each.repeated for each in survey.run.status.tasks if each.name == name) or None
        if part.round
        else None,
    )


def _unstarted(survey: Survey, name: str, part: Part, has_turn: bool) -> tuple[State, Finding]:
    task, run = survey.tasks[name], survey.run
    if holdup := survey.holdups.get(name):
        return State.WAITING, holdup.finding
    if name not in survey.ready:
        causes = survey.order.verdict(name).causes
        if causes and causes[0].reason == Reason.INPUT_MISSING:
            return State.WAITING, Finding(causes[0].reason, f"task {causes[0].task} {WORDS[causes[0].reason]}")
        return State.WAITING, Finding(causes[0].reason if causes else Reason.RUN_ENDING)
    if task.is_external:
        return State.WAITING, Finding(Reason.AWAITING_MARK)
    if not has_turn:
        return State.QUEUED, Finding(Reason.EARLIER_RUN)
    listed = (each for each in task.unstarted if each.planned_time == run.id and each.state == State.QUEUED)
    told = part.detail if isinstance(part.detail, Instance) else next(listed, None)
    if told is None or told.reason in (Reason.EARLIER_RUN, Reason.RUN_NOW, Reason.STARTING):
        return State.QUEUED, Finding(Reason.STARTING)
    return State.QUEUED, Finding(told.reason, told.message or "")


def _progress(survey: Survey, tasks: tuple[RunTask, ...], has_turn: bool, has_started: bool) -> tuple[State, Finding]:
    if survey.live and survey.run.ending:
        why = "been cancelled" if survey.run.ending == Ending.CANCEL else "timed out"
        return State.RUNNING, Finding(Reason.RUN_ENDING, f"it has {why}, and waits for {first_few(survey.live)} to end")
    if survey.live:
        return State.RUNNING, Finding(Reason.STARTED, f"running {first_few(survey.live)}")
    if survey.needs_turn and not has_turn:
        return State.QUEUED, earlier_run()
    held = (each for each in tasks if each.name in survey.ready or each.name in survey.holdups)
    first = min(held, key=lambda each: each.state != State.QUEUED, default=None)
    if first and first.reason != Reason.STARTING:
        words = first.message or ("waits for a mark" if first.reason == Reason.AWAITING_MARK else "waits")
        return first.state, Finding(first.reason or "", f"task {first.name}: {words}")
    if lacking := next((each for each in tasks if each.reason == Reason.INPUT_MISSING), None):
        return State.WAITING, Finding(Reason.INPUT_MISSING, f"task {lacking.name}: {lacking.message}")
    if not (survey.going or survey.is_at_work):
        return State.WAITING, Finding(Reason.UPSTREAM_BLOCKED, "only a repair can let its remaining tasks start")
    return State.RUNNING if has_started else State.QUEUED, Finding(Reason.STARTING, "its next task is about to start")


def _ending(survey: Survey, outcome: State, tasks: tuple[RunTask, ...]) -> tuple[State, Finding]:
    wrong = [each for each in tasks if (part := survey.parts.get(each.name)) and part.standing.stage in NEED_REPAIR]
    if outcome in (State.SUCCEEDED, State.SKIPPED) and (dropped := _dropped(survey)):
        return State.CANCELLED, Finding(Reason.CANCELLED_BY_USER, f"task {dropped[0].name}: {_DROPPED}")
    if outcome == State.SUCCEEDED:
        return outcome, Finding(Reason.COMPLETED)
    if outcome == State.SKIPPED:
        first = next(iter(wrong or tasks), None)
        return outcome, Finding((first and first.reason) or Reason.UPSTREAM_SKIPPED, "every task was skipped")
    failures = [each for each in wrong if each.state != State.CANCELLED or each.reason == Reason.RUN_TIMEOUT]
    # Cancelling gives up the work. It does not give back what a failed teardown has left behind.
    leaks = [each for each in failures if survey.tasks[each.name].rules.teardown_of]
    if survey.run.spec.cancel and not leaks:
        return State.CANCELLED, Finding(Reason.CANCELLED_BY_USER, "it was cancelled")
    if outcome == State.CANCELLED:
        return outcome, Finding(wrong[0].reason or Reason.CANCELLED_BY_USER, f"task {wrong[0].name} was cancelled")
    first = (leaks if survey.run.spec.cancel else failures)[0]
    if first.reason == Reason.RUN_TIMEOUT:
        return outcome, Finding(Reason.RUN_TIMEOUT, f"it took longer than runTimeoutSeconds, at task {first.name}")
    what = f"task {first.name} {'was skipped' if first.state == State.SKIPPED else 'failed'}"
    return outcome, Finding(Reason.TASK_FAILED, ": ".join(filter(None, (what, first.message or first.reason))))


def _is_late(survey: Survey, now: float) -> bool:
    def has_overrun(name: str, part: Part) -> bool:
        allowed, ended_at = survey.tasks[name].due_after, part.detail.finished_at if part.detail else None
        at = now if part.outcome == Outcome.NONE else ended_at
        return allowed is not None and at is not None and at >= survey.run.planned + allowed

    is_live = _trigger(survey.run) == Trigger.SCHEDULE and not survey.run.has_ended
    return is_live and any(has_overrun(*each) for each in survey.parts.items())
