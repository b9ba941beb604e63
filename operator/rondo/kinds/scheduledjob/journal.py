"""Runs the steps of a pass, and applies their changes: the only place where a job's state moves on."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Concatenate, ParamSpec

from rondo.api.base import format_instant
from rondo.api.conditions import Event, clip
from rondo.api.pool import Claim
from rondo.api.reasons import Reason
from rondo.api.run import RunId
from rondo.api.scheduledjob_status import FailureRange, Instance, State, StoredRecord, Trigger
from rondo.history.outcomes import Outcome
from rondo.history.record import RecordedTry, with_action, with_run
from rondo.kinds.scheduledjob import changes
from rondo.kinds.scheduledjob.changes import Effect, StateChange, with_finding
from rondo.kinds.scheduledjob.history import outcome_of
from rondo.kinds.scheduledjob.retention import MAX_RECENT, repaired_weeks, worth_keeping
from rondo.kinds.scheduledjob.runs.results import with_results
from rondo.kinds.scheduledjob.state import JobState
from rondo.planning.timeline import timeline_for
from rondo.workloads.instances.children import Child, Children, Try, job_name
from rondo.workloads.instances.questions import Inquiry, Topic

_Inputs = ParamSpec("_Inputs")


class Journal:
    def __init__(self, state: JobState, children: Children, inquiry: Inquiry, runs: Collection[RunId] = ()) -> None:
        """`runs` are those of the job's Pipeline that have a Run."""
        self._runs = runs
        self.turns_wanted: list[changes.TurnsWanted] = []
        self.state = state
        self.starts: list[changes.Start] = []
        self.claims: list[Claim] = []
        self.resumes: list[Child] = []
        self.stops: list[Child] = []
        self.expiries: list[Child] = []
        self.deletes: list[Child] = []
        self.events: list[Event] = []
        self.ended: Counter[State] = Counter()
        self.finished_jobs: list[RecordedTry] = []
        self.wakes: list[float] = []
        self._children, self._inquiry = children, inquiry

    def run(
        self,
        step: Callable[Concatenate[JobState, _Inputs], Iterable[StateChange | Effect]],
        *inputs: _Inputs.args,
        **named: _Inputs.kwargs,
    ) -> None:
        for change in step(self.state, *inputs, **named):
            self.state = self._after(self.state, change)

    def _after(self, state: JobState, change: StateChange | Effect) -> JobState:
        match change:
            case changes.StatusChange():
                status = change.applied_to(state.status)
                return state if status is state.status else state._replace(status=status)
            case changes.HistoryChange():
                history = change.applied_to(state.history)
                timeline = timeline_for(history.schedules) if "schedules" in change.fields else state.timeline
                return state._replace(history=history, timeline=timeline)
            case changes.Wake(at):
                self.wakes.append(at)
            case Event():
                self.events.append(change)
            case changes.Start():
                self.starts.append(change)
            case changes.Claimed(claim):
                self.claims.append(claim)
            case changes.TurnsWanted():
                self.turns_wanted.append(change)
            case changes.LetRun(child):
                self.resumes.append(child)
            case changes.Stop(child):
                self.stops += [] if child in self.stops else [child]
            case changes.Expire(child):
                self.expiries += [] if child in self.expiries else [child]
            case changes.Delete(child):
                self.deletes.append(child)
            case changes.RecordFirst():
                self.wakes.append(state.now)
                return state._replace(unsaved=True)
            case changes.RunBegan(run, trigger, since):
                return _with_running(state, run, trigger, since)
            case changes.Updated(instance):
                return state._replace(active={**state.active, Try.of(instance): instance})
            case changes.RunEnded(instance, by_hand):
                return self._end_run(state, instance, by_hand)
            case changes.TryFailed(instance):
                return self._fail_try(state, instance)
            case changes.Acted(action):
                record = with_action(state.status.record or StoredRecord(), action)
                return self._after(state, changes.StatusChange(record=record))
            case changes.TimesEnded():
                return self._end_times(state, change) if change.times else state
            case changes.Released(run):
                return _without(state, run)
            case changes.Forgotten(start, end):
                return state._replace(outcomes=state.outcomes.forgetting((start, end)))
            case changes.Ledgers(ledgers):
                return state._replace(ledgers=tuple(ledgers))
            case changes.Unready(finding, stalls):
                return state._replace(stall=finding) if stalls else state._replace(problem=finding)
        return state

    def _end_run(self, state: JobState, instance: Instance, by_hand: bool) -> JobState:
        run = Try.of(instance)
        had_job = run in state.active and state.active[run].state == State.RUNNING
        if had_job or instance.state == State.FAILED:
            state = self._recorded(state, instance, had_job)
        shown = instance.model_copy(update={"parameters": None, "failed_try": None})
        if instance.try_number and instance.started_at is None:
            # This try never began, so the one before it was the last.
            shown = shown.model_copy(update={"try_number": instance.try_number - 1})
        if run in state.active and instance.started_at is not None:
            if not ((child := self._children.jobs.get(run)) and child.finished):
                # The watch may be behind, and a Job that has ended by itself keeps its own outcome.
                self._inquiry.ask(Topic.CHILDREN)
            state = state._replace(active={**state.active, run: shown})
        else:
            state = _without(state, run)
        if instance.trigger != Trigger.MANUAL:
            state = _settled(state, [run.planned], outcome_of(instance.state, instance.reason), run.origin, by_hand)
            state = _with_failure(state, instance, run.planned)
        return self._announce(self._with_results(state, [shown]), [shown], 1)

    def _fail_try(self, state: JobState, instance: Instance) -> JobState:
        run, due = Try.of(instance), format_instant(instance.next_try_time or 0)
        what = f"try {run.try_number} of {format_instant(run.planned)} failed, and the next is due at {due}"
        self.events.append(Event(Reason.TRY_FAILED, f"{what}: {instance.reason}: {instance.message}", warning=True))
        if not ((child := self._children.jobs.get(run)) and child.finished):
            self._inquiry.ask(Topic.CHILDREN)
        return self._recorded(state, instance, had_job=True)._replace(active={**state.active, run: instance})

    def _recorded(self, state: JobState, instance: Instance, had_job: bool) -> JobState:
        """A failure without a Job of its own is recorded too, since Notifiers learn of failures from the record."""
        run, record = Try.of(instance), state.status.record or StoredRecord()
        child, finished_at = self._children.jobs.get(run), instance.finished_at or state.second
        entry = RecordedTry(
            number=record.run_count + 1,
            planned_time=run.planned,
            try_number=run.try_number if instance.started_at else max(run.try_number - 1, 1),
            trigger=instance.trigger,
            origin=run.origin,
            started_at=min((instance.started_at if had_job else None) or finished_at, finished_at),
            finished_at=finished_at,
            state=instance.state,
            reason=instance.reason,
            message=clip(instance.message, 250) if instance.message else None,
            exit_code=instance.exit_code,
            retried=instance.next_try_time is not None,
            parameters=instance.parameters or (child.overrides if child else None),
        )
        self.finished_jobs += [entry] if had_job else []
        return self._after(state, changes.StatusChange(record=with_run(record, entry)))

    def _end_times(self, state: JobState, ending: changes.TimesEnded) -> JobState:
        times, end, why, origin, by_hand, no_work = ending
        trigger = Trigger.BACKFILL if origin else Trigger.SCHEDULE
        blank = Instance(planned_time=0, state=end, reason="", trigger=trigger, finished_at=state.second)
        shown = [with_finding(blank, why(planned), planned_time=planned) for planned in times[-MAX_RECENT:]]
        state = _settled(state, times, outcome_of(end, shown[0].reason, no_work), origin, by_hand)
        if end == State.FAILED:
            state = _with_failure(self._recorded(state, shown[-1], had_job=False), shown[-1], times[0])
        of_runs = (
            with_finding(blank, why(planned), planned_time=planned) for planned in times if planned in self._runs
        )
        return self._announce(self._with_results(state, of_runs), shown, len(times))

    def _with_results(self, state: JobState, ended: Iterable[Instance]) -> JobState:
        if not self._runs:
            return state
        return self._after(state, changes.StatusChange(results=with_results(state.status.results, ended, self._runs)))

    def _announce(self, state: JobState, instances: Sequence[Instance], count: int) -> JobState:
        last = instances[-1]
        self.ended[last.state] += count
        which = format_instant(last.planned_time) + (f" and {count - 1} more" if count > 1 else "")
        trigger = "" if last.trigger == Trigger.SCHEDULE else f" ({last.trigger})"
        cause = f": {last.reason}: {last.message}" if last.message else ""
        message = f"{which}{trigger} {last.state.lower()}{cause}"
        self.events.append(Event(Reason(f"Instance{last.state}"), message, warning=last.state != State.SUCCEEDED))
        recent = worth_keeping([*reversed(instances), *state.status.recent])
        return self._after(state, changes.StatusChange(recent=recent, last_result=last.state))


def _without(state: JobState, gone: Try) -> JobState:
    return state._replace(active={run: each for run, each in state.active.items() if run != gone})


def _with_failure(state: JobState, last: Instance, first: int) -> JobState:
    if last.state != State.FAILED or last.finished_at is None:
        return state
    span = FailureRange(first=first, last=last.planned_time, at=last.finished_at)
    return state._replace(failures=(*state.failures, span))


def _with_running(state: JobState, run: Try, trigger: Trigger, since: int) -> JobState:
    instance = Instance(
        planned_time=run.planned,
        state=State.RUNNING,
        reason=Reason.STARTED,
        trigger=trigger,
        origin=run.origin,
        job=job_name(state.job.metadata, run),
        started_at=since,
        try_number=run.try_number if run.try_number > 1 else None,
        parameters=state.active[run].parameters if run in state.active else None,
        evictions=state.active[run].evictions if run in state.active else None,
    )
    status, latest = state.status, state.status.last_schedule_time
    if trigger == Trigger.SCHEDULE and (latest is None or latest < run.planned):
        status = changes.StatusChange(last_schedule_time=run.planned).applied_to(status)
    return state._replace(status=status, active={**state.active, run: instance})


def _settled(state: JobState, times: Sequence[int], outcome: Outcome, origin: str | None, by_hand: bool) -> JobState:
    outcomes, history = state.outcomes.recording(dict.fromkeys(times, outcome)), state.history
    if by_hand or origin:
        history = changes.HistoryChange(repaired_weeks=repaired_weeks(history, outcomes, times)).applied_to(history)
    ledgers = tuple(ledger.after(times, outcome, origin, by_hand) for ledger in state.ledgers)
    return state._replace(outcomes=outcomes, history=history, ledgers=ledgers)
