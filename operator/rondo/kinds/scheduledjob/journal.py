"""Runs the steps of a pass, and applies their changes: the only place where a job's state moves on."""

from collections.abc import Callable, Iterable, Sequence
from typing import Concatenate, ParamSpec

from rondo.api.backfill import Reprocess
from rondo.api.base import format_instant
from rondo.api.conditions import Event, clip
from rondo.api.items import Items
from rondo.api.names import SETUP_ANNOTATION
from rondo.api.pool import Claim
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import FailureRange, Instance, StaleInstances, State, StoredRecord, Trigger
from rondo.history.outcomes import WORKED, Outcome, Staleness
from rondo.history.record import ActionEntry, RecordedTry, with_action, with_run
from rondo.history.revisions import Revision, RevisionKind
from rondo.kinds.scheduledjob import changes
from rondo.kinds.scheduledjob.changes import Effect, StateChange, with_finding
from rondo.kinds.scheduledjob.history import outcome_of
from rondo.kinds.scheduledjob.ledger import origin_of
from rondo.kinds.scheduledjob.retention import MAX_RECENT, repaired_weeks, worth_keeping
from rondo.kinds.scheduledjob.runs.parts import run_of
from rondo.kinds.scheduledjob.runs.results import has_room_for, with_results
from rondo.kinds.scheduledjob.snapshot import Decision, Snapshot
from rondo.kinds.scheduledjob.state import JobState
from rondo.planning.timeline import timeline_for
from rondo.workloads.instances.children import Try, job_name
from rondo.workloads.instances.items.gate import Handout
from rondo.workloads.instances.questions import Inquiry, Topic

_Inputs = ParamSpec("_Inputs")


class Journal:
    def __init__(self, state: JobState, snapshot: Snapshot, inquiry: Inquiry) -> None:
        self.state, self.decision = state, Decision(status=state.status)
        self._children, self._runs, self._inquiry = snapshot.children, snapshot.orders.runs, inquiry
        setups = (each.metadata for each in snapshot.backfills if SETUP_ANNOTATION in each.metadata.annotations)
        self._setups = {origin_of(each.uid) for each in setups}
        self._siblings, self.saves_lag = snapshot.orders.siblings, snapshot.saves_lag

    def run(
        self,
        step: Callable[Concatenate[JobState, _Inputs], Iterable[StateChange | Effect]],
        *inputs: _Inputs.args,
        **named: _Inputs.kwargs,
    ) -> None:
        for change in step(self.state, *inputs, **named):
            self.apply(change)

    def apply(self, change: StateChange | Effect) -> None:
        state, decision = self.state, self.decision
        match change:
            case changes.StatusChange():
                if (status := change.applied_to(state.status)) is not state.status:
                    self.state = state._replace(status=status)
            case changes.HistoryChange():
                stored_history = change.applied_to(state.stored_history)
                timeline = timeline_for(stored_history.schedules) if "schedules" in change.fields else state.timeline
                self.state = state._replace(stored_history=stored_history, timeline=timeline)
            case changes.Wake(at) if decision.wake_at is None or at < decision.wake_at:
                decision.wake_at = at
            case Event():
                decision.events.append(change)
            case changes.Start():
                decision.starts.append(change)
            case Claim():
                decision.claims.append(change)
            case changes.TurnsWanted():
                decision.turns_wanted.append(change)
            case changes.LetRun(child):
                decision.resumes.append(child)
            case changes.Stop(child) if child not in decision.stops:
                decision.stops.append(child)
            case changes.Expire(child) if child not in decision.expiries:
                decision.expiries.append(child)
            case changes.Delete(child):
                decision.deletes.append(child)
            case changes.WriteRun() if change not in decision.run_writes:
                decision.run_writes.append(change)
            case Handout():
                decision.handouts.append(change)
            case changes.DeletePod(pod):
                decision.pod_deletes.append(pod)
            case changes.RecordFirst():
                self.state = state._replace(unsaved=True)
                self.apply(changes.Wake(state.now))
            case changes.RunBegan():
                self._begin_run(*change)
            case changes.Updated(new) | changes.RunEnded(new, False) if not has_room_for(new, state, self._siblings):
                self.apply(changes.Wake(state.now + 1))  # its pods tell it again once the Runs have caught up
            case changes.Updated(instance):
                self.state = state._replace(active={**state.active, Try.of(instance): instance})
            case changes.RunEnded(instance) if instance.next_try_time is not None:
                self._fail_try(instance)
            case changes.RunEnded(instance, by_hand):
                self._end_run(instance, by_hand)
            case changes.TimesEnded() if change.times:
                self._end_times(change)
            case changes.MarkedStale():
                self._mark_stale(change)
            case changes.Remarked(times, level) if times and (level or state.outcomes.has_stale):
                self.state = state._replace(outcomes=state.outcomes.marking(dict.fromkeys(times, level)))
            case ActionEntry():
                self.apply(changes.StatusChange(record=with_action(state.status.record or StoredRecord(), change)))
            case changes.Released(gone):
                self.state = state._replace(active={run: each for run, each in state.active.items() if run != gone})
            case changes.Forgotten(start, end):
                self.state = state._replace(outcomes=state.outcomes.forgetting((start, end)))
            case changes.Ledgers(ledgers):
                self.state = state._replace(ledgers=tuple(ledgers))
            case changes.Unready(finding, stalls):
                self.state = state._replace(stall=finding) if stalls else state._replace(problem=finding)

    def _begin_run(self, run: Try, trigger: Trigger, since: int, items: Items | None) -> None:
        queued, latest = self.state.active.get(run), self.state.status.last_schedule_time
        instance = changes.started(
            run,
            trigger,
            since,
            job=job_name(self.state.job.metadata, run) if self.state.spec.has_pods else None,
            parameters=queued.parameters if queued else None,
            items=items,
            was_stale=bool(self.state.spec.child_pipeline and self.state.is_stale(run.planned, trigger)) or None,
            evictions=queued.evictions if queued else None,
        )
        self.apply(changes.Updated(instance))
        if trigger != Trigger.MANUAL:
            self.state = self.state._replace(begun=(*self.state.begun, run.planned))
            self.apply(changes.Remarked([run.planned], Staleness.FRESH))
        if trigger == Trigger.BACKFILL and run.origin not in self._setups:
            self._revise([run.planned], RevisionKind.BEGAN_AGAIN)
        if trigger == Trigger.SCHEDULE and (latest is None or latest < run.planned):
            self.apply(changes.StatusChange(last_schedule_time=run.planned))

    def _end_run(self, instance: Instance, by_hand: bool) -> None:
        run, active = Try.of(instance), self.state.active
        had_job = run in active and active[run].state == State.RUNNING
        if had_job or instance.state == State.FAILED:
            self._record(instance, had_job)
        if instance.state == State.SUCCEEDED and instance.reason == Reason.COMPLETED:  # and not by a mark
            times = self.state.status.last_successful_time or 0, instance.finished_at or self.state.second
            self.apply(changes.StatusChange(last_successful_time=max(times)))
        shown = instance.model_copy(update={"parameters": None, "failed_try": None, "outputs": None})
        if instance.try_number and instance.started_at is None:
            # This try never began, so the one before it was the last.
            shown = shown.model_copy(update={"try_number": instance.try_number - 1})
        if run in active and instance.started_at is not None:
            self._keep_until_released(shown)
        else:
            self.apply(changes.Released(run))
        if instance.trigger != Trigger.MANUAL:
            outcome = outcome_of(instance.state, instance.reason)
            if outcome not in WORKED or (by_hand and outcome == Outcome.SUCCEEDED):
                self.apply(changes.Remarked([run.planned], Staleness.FRESH))
            if outcome == Outcome.SUCCEEDED and run.origin and run.origin not in self._setups:
                self._revise([run.planned], RevisionKind.SUCCEEDED_AGAIN)
            self._settle([run.planned], outcome, run.origin, by_hand)
            self._note_failure(run.planned, instance)
        self._announce(
            [shown], 1, [shown.model_copy(update={"outputs": instance.outputs}) if instance.outputs else shown]
        )

    def _fail_try(self, instance: Instance) -> None:
        run, due = Try.of(instance), format_instant(instance.next_try_time or 0)
        what = f"try {run.try_number} of {format_instant(run.planned)} failed, and the next is due at {due}"
        self.apply(Event(Reason.TRY_FAILED, f"{what}: {instance.reason}: {instance.message}", warning=True))
        self._record(instance, had_job=True)
        self._keep_until_released(instance)

    def _keep_until_released(self, instance: Instance) -> None:
        child = self._children.jobs.get(Try.of(instance))
        if self.state.spec.has_pods and not (child and child.finished):
            # The watch may be behind, and a Job that has ended by itself keeps its own outcome.
            self._inquiry.ask(Topic.CHILDREN)
        self.apply(changes.Updated(instance))

    def _record(self, instance: Instance, had_job: bool) -> None:
        """A failure without a Job of its own is recorded too, since Notifiers learn of failures from the record."""
        run, record = Try.of(instance), self.state.status.record or StoredRecord()
        child, finished_at = self._children.jobs.get(run), instance.finished_at or self.state.second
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
        self.decision.finished_jobs += [entry] if had_job else []
        self.apply(changes.StatusChange(record=with_run(record, entry)))

    def _end_times(self, ending: changes.TimesEnded) -> None:
        times, end, why, origin, by_hand, no_work, outputs = ending
        trigger = Trigger.BACKFILL if origin else Trigger.SCHEDULE
        blank = Instance(planned_time=0, state=end, reason="", trigger=trigger, finished_at=self.state.second)
        shown = [with_finding(blank, why(planned), planned_time=planned) for planned in times[-MAX_RECENT:]]
        if end == State.SUCCEEDED:
            # To accept a stale instance as it is changes no data.
            codes = zip(times, self.state.history().standings(times), strict=True)
            news = [time for time, code in codes if code != Outcome.SUCCEEDED or ending.outputs]
            self._revise(news, RevisionKind.SUCCEEDED_AGAIN)
        if end != State.FAILED and shown[0].reason != Reason.APPROVAL_WITHDRAWN:
            self.apply(changes.Remarked(times, Staleness.FRESH))
        self._settle(times, outcome_of(end, shown[0].reason, no_work), origin, by_hand)
        if end == State.FAILED:
            self._record(shown[-1], had_job=False)
            self._note_failure(times[0], shown[-1])
        awaited = {*self._runs, *map(run_of, self.state.status.results)}
        of_runs = (
            with_finding(blank, why(time), planned_time=time, outputs=outputs)
            for time in times
            if outputs or time in awaited
        )
        self._announce(shown, len(times), of_runs)

    def _settle(self, times: Sequence[int], outcome: Outcome, origin: str | None, by_hand: bool) -> None:
        state, outcomes = self.state, self.state.outcomes.recording(dict.fromkeys(times, outcome))
        is_stale = not by_hand and outcome in WORKED and state.ledgers and any(outcomes.staleness(times[:1]))
        ledgers = tuple(
            each  # another run has ended, and it still has to be mended
            if is_stale and each.stored.reprocess == Reprocess.STALE and each.origin != origin
            else each.after(times, outcome, origin, by_hand)
            for each in state.ledgers
        )
        self.state = state._replace(outcomes=outcomes, ledgers=ledgers)
        if by_hand or origin:
            self.apply(changes.HistoryChange(repaired_weeks=repaired_weeks(state.stored_history, outcomes, times)))

    def _mark_stale(self, mark: changes.MarkedStale) -> None:
        levels = zip(mark.times, self.state.outcomes.staleness(mark.times), strict=True)
        if not (raised := {time: was for time, was in levels if was < mark.level}):
            return
        self.apply(changes.Remarked(list(raised), mark.level))
        change = RevisionKind.BECAME_STALE if mark.level > Staleness.IGNORE else RevisionKind.BECAME_STALE_IGNORED
        self._revise([time for time, was in raised.items() if was < Staleness.REPORT], change)
        if mark.upstream:
            report = self.state.status.stale or StaleInstances()
            self.apply(changes.StatusChange(stale=report.model_copy(update={"upstream": str(mark.upstream)})))

    def _revise(self, times: Sequence[int], change: RevisionKind) -> None:
        if change in (RevisionKind.BEGAN_AGAIN, RevisionKind.SUCCEEDED_AGAIN):
            times = self.state.history().ended_once(times)
        news = (Revision(time, change) for time in times)
        self.state = self.state._replace(revisions=(*self.state.revisions, *news))

    def _note_failure(self, first: int, last: Instance) -> None:
        if last.state == State.FAILED and last.finished_at is not None:
            span = FailureRange(first=first, last=last.planned_time, at=last.finished_at)
            self.apply(
                changes.HistoryChange(recent_failures=(*(self.state.stored_history.recent_failures or ()), span))
            )

    def _announce(self, newest: Sequence[Instance], count: int, of_runs: Iterable[Instance]) -> None:
        """Of `count` instances that have ended alike. `of_runs` has at least those that a Run is waiting for."""
        last, status = newest[-1], self.state.status
        self.decision.ended[last.state] += count
        which = format_instant(last.planned_time) + (f" and {count - 1} more" if count > 1 else "")
        trigger = "" if last.trigger == Trigger.SCHEDULE else f" ({last.trigger})"
        cause = f": {last.reason}: {last.message}" if last.message else ""
        message = f"{which}{trigger} {last.state.lower()}{cause}"
        self.apply(Event(Reason(f"Instance{last.state}"), message, warning=last.state != State.SUCCEEDED))
        recent = worth_keeping([*reversed(newest), *status.recent])
        results = with_results(status.results, of_runs, self._runs) if self.state.spec.task else status.results
        self.apply(changes.StatusChange(recent=recent, last_result=last.state, results=results))
