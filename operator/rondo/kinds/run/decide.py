"""One pass over the Runs of a Pipeline: no I/O and no clock. A Run that has ended costs next to nothing."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from rondo.api.conditions import HEALTHY, Event, Finding, holds
from rondo.api.limits import MAX_KEPT_RUNS, MAX_RUNNING
from rondo.api.pipeline import job_name
from rondo.api.reasons import Reason
from rondo.api.run import Ending, Run, RunId, RunStatus, RunTask
from rondo.api.scheduledjob_status import State, Trigger
from rondo.kinds.run import requests
from rondo.kinds.run.holdups import Holdups
from rondo.kinds.run.objects import expired, missing_marks, planned_run
from rondo.kinds.run.repeats import repeat_of
from rondo.kinds.run.skips import begun, due_approvals, skips
from rondo.kinds.run.snapshot import RunsDecision, RunsSnapshot, RunWrite
from rondo.kinds.run.stale_tasks import overtaken, self_mending
from rondo.kinds.run.status import surveyed, with_phase
from rondo.kinds.run.survey import Survey
from rondo.kinds.run.turns import Precedence, TurnClaim, TurnHolder, Yields, share_turns
from rondo.kinds.run.without_tasks import CANCELLED_UNBEGUN
from rondo.kinds.scheduledjob.admission.gate import earlier_run
from rondo.kinds.scheduledjob.child_runs.objects import is_at_rest
from rondo.kinds.scheduledjob.runs.parts import run_of, shows

_UPDATING = Finding(Reason.PIPELINE_UPDATING, "it begins once the Pipeline's spec is valid and has reached every task")
_LEAST_IDLE_RUNS = 10
_MENDING_SECONDS = 30


def decide_runs(snapshot: RunsSnapshot, now: float) -> RunsDecision:
    return _RunsPass(snapshot, now).decision()


class _RunsPass:
    def __init__(self, snapshot: RunsSnapshot, now: float) -> None:
        self._snapshot, self._now, self._spec = snapshot, now, snapshot.pipeline.spec
        self._turns, self._tasks = snapshot.kept.turns, snapshot.tasks
        self._most_idle = max(self._spec.runs_history_limit, _LEAST_IDLE_RUNS)
        self._stored = {run.id: run for run in snapshot.kept.runs}
        self._holdups = Holdups(snapshot.kept.surroundings, int(now))
        is_partial = self._spec.concurrency_policy == "Forbid" and any(each.is_partial for each in snapshot.wanted)
        self._may_grant = self._turns.is_settled and not is_partial
        self._skips = skips(snapshot, self._may_grant, int(now))
        self._wanted = self._planned_claims()
        active = (each for task in self._tasks.values() for each in task.active if each.started_at is not None)
        self._running = {run_of(each): each.trigger for each in active}
        self._surveys: dict[RunId, Survey] = {}
        self._statuses: dict[RunId, RunStatus] = {}
        self._events: dict[RunId, list[Event]] = {}
        self._unbegun: list[Run] = []
        self._uncancelled: dict[RunId, Run] = {}
        self._wakes: list[float | None] = [self._skips.wake_at]

    def decision(self) -> RunsDecision:
        for run in self._to_look_at():
            self._look_at(run)
        for run in () if self._snapshot.has_recalled else self._without_runs():
            self._look_at(run)
        kept = {id_ for id_ in self._turns.granted if self._keeps_turn(id_)}
        claims = [claim for claim in self._claims() if claim.id not in kept]
        granted, yielded = self._share(kept, claims) if claims and self._may_grant else ([], [])
        kept -= set(yielded)
        for claim in granted:
            self._open(claim)
        self._open_at_approvals()
        turns = kept | {claim.id for claim in granted}
        undecided = () if self._may_grant else {each.id for each in claims if each.precedence <= Precedence.UNDER_WAY}
        for run in self._unbegun:
            waits = earlier_run() if self._snapshot.may_begin else _UPDATING
            if self._may_grant or not self._snapshot.may_begin:
                self._statuses[run.id] = with_phase(run, State.QUEUED, waits, self._now)
        for id_, survey in self._surveys.items():
            if id_ not in undecided:
                self._statuses[id_] = surveyed(survey, id_ in turns, self._is_overdue(survey), self._now)
        self._wakes += (status.stale_until for status in self._statuses.values())
        decision = self._result(frozenset(kept), [claim.id for claim in granted])
        if claims and not self._may_grant:
            return decision._replace(awaits_claims=True)
        waiting = {claim.id for claim in claims}.union(*(each.times for each in self._snapshot.wanted))
        return decision._replace(queued=len(waiting.difference(turns, self._skips.missed, self._skips.superseded)))

    def _planned_claims(self) -> dict[RunId, TurnClaim]:
        skipped, claims = {*self._skips.missed, *self._skips.superseded}, dict[RunId, TurnClaim]()
        for each in self._snapshot.wanted:
            precedence = Precedence.BACKFILL if each.is_backfilled and not each.is_repair else Precedence.LIVE
            times = each.times if each.is_backfilled else (time for time in each.times if time not in skipped)
            for time in islice(times, 2 * MAX_RUNNING):
                if time not in claims or precedence < claims[time].precedence:
                    claims[time] = TurnClaim(time, time, precedence, each.width, each.is_newest_first)
        return claims

    def _to_look_at(self) -> Iterator[Run]:
        """A Run that has ended changes only by an edit, a request, a mark or a repair."""
        results = [(name, each) for name, task in self._tasks.items() for each in task.results]
        with_results, whole = {run_of(each) for _, each in results}, self._snapshot.kept.whole
        owed = [task.history.claimed for task in self._tasks.values() if task.history and task.history.claimed]
        histories = ((name, task.history) for name, task in self._tasks.items() if task.history)
        marked = {name: history.outcomes for name, history in histories if history.outcomes.has_stale}
        for id_, run in self._stored.items():
            is_repaired = run.status.phase in (State.FAILED, State.CANCELLED) and not run.is_manual
            is_repaired = is_repaired and any(run.planned in each for each in owed)
            stale = {name for name, each in marked.items() if not run.is_manual and each.staleness([run.planned])[0]}
            shown = {each.name for each in whole(run).status.tasks if each.stale} if run.status.has_stale else set()
            is_at_work = id_ in self._running or id_ in self._turns.granted
            if not is_at_rest(run) or stale != shown or is_repaired or is_at_work:
                yield whole(run)
            elif id_ in with_results:
                entries = {each.name: each for each in whole(run).status.tasks}
                if not all(shows(entries.get(name), each) for name, each in results if run_of(each) == id_):
                    yield whole(run)
        # Its Run has been deleted, or it was under way at the upgrade.
        for id_ in sorted((self._turns.granted | self._running.keys()) - self._stored.keys(), key=str):
            if isinstance(id_, int):
                yield planned_run(self._snapshot.pipeline.metadata, id_, self._running.get(id_, Trigger.SCHEDULE))

    def _without_runs(self) -> Iterator[Run]:
        """What a new leader finds under way with nothing running, such as a run of release 0.2.0 at an approval."""
        tasks, times = self._tasks.values(), set[int]()
        for task in tasks:
            last = task.recent[:1] if task.rules.teardowns else ()
            times.update(
                each.planned_time for each in (*task.unstarted, *task.active, *last) if each.trigger != Trigger.MANUAL
            )
        unknown = sorted(times - self._stored.keys() - self._surveys.keys())
        for planned in sorted(begun([task.history for task in tasks if task.history], unknown)):
            survey = self._survey(run := planned_run(self._snapshot.pipeline.metadata, planned, Trigger.SCHEDULE))
            has_started = any(part.standing.started_at is not None for part in survey.parts.values())
            if has_started and survey.going and (survey.repeats or survey.yields() != Yields.TO_ANY):
                yield run

    def _look_at(self, run: Run) -> None:
        if run.is_manual and not run.status.tasks:
            run = self._before_its_beginning(run)
            if not run.status.tasks:
                return
        survey = self._survey(run)
        if value := run.unanswered:
            run, self._events[run.id] = requests.answered(survey, value, self._snapshot.parameters)
            survey = self._survey(run)
        if self._is_overdue(survey) and not run.ending and survey.has_work_left:
            survey = self._survey(run := run.with_status(ending=Ending.TIMEOUT))
        if run.is_manual and not (run.ending or run.spec.cancel) and (again := self._self_mending(survey)):
            survey = self._survey(run := requests.with_new_rounds(survey, again))
        if run.is_manual and survey.repeats:
            survey = self._survey(run := requests.with_new_rounds(survey, survey.repeats, are_repeats=True))
        if not ((survey.outcome is None or run.is_cancelled_by_creation) and self._lifts_cancel(run)):
            self._surveys[run.id] = survey

    def _self_mending(self, survey: Survey) -> list[str]:
        return [name for name in self_mending(survey.order, survey.stale) if not survey.tasks[name].is_suspended]

    def _due_repeats(self, survey: Survey) -> list[str]:
        """A teardown gives the stale tasks before it a moment to ask for their reruns, as they need what is set up."""
        ends = (part.detail.finished_at or 0 for part in survey.parts.values() if part.detail)
        if not survey.repeats or self._now >= (until := max(ends, default=0) + _MENDING_SECONDS):
            return survey.repeats
        mending = (*self_mending(survey.order, survey.stale), *overtaken(survey.order, survey.parts))
        tasks = (survey.tasks[name] for name in mending)
        needed = {each for task in tasks if not task.is_suspended for each in task.rules.teardowns}
        self._wakes.append(until if needed else None)
        return [name for name in survey.repeats if name not in needed]

    def _before_its_beginning(self, run: Run) -> Run:
        if value := run.unanswered:
            run, self._events[run.id] = requests.answered(self._survey(run), value, self._snapshot.parameters)
        if run.spec.cancel:
            self._statuses[run.id] = with_phase(run, State.CANCELLED, CANCELLED_UNBEGUN, self._now)
        elif run.has_ended and run.status.phase:
            as_it_was = Finding(run.status.reason or "", run.status.message or "")
            self._statuses[run.id] = with_phase(run, run.status.phase, as_it_was, self._now)
        elif not self._snapshot.may_begin:
            self._unbegun.append(run)
        elif problem := requests.parameter_problem(self._snapshot.parameters, run.overrides):
            mistake = Finding(
                Reason.INVALID_PARAMETERS, f"{problem}. Delete this Run, and create another", "spec.parameters"
            )
            self._statuses[run.id] = with_phase(run, State.FAILED, mistake, self._now)
        elif self._begins_with_approval() and len(self._surveys) < MAX_RUNNING:
            return self._begun(run)
        else:
            self._unbegun.append(run)
        return run

    def _begins_with_approval(self) -> bool:
        """It takes no turn, so it can be given while other runs are under way."""
        current = (self._tasks[name] for name in self._snapshot.parameters if name in self._tasks)
        return any(task.is_external and not (task.rules.after or task.rules.needs) for task in current)

    def _begun(self, run: Run) -> Run:
        return run.with_status(tasks=tuple(RunTask(name=name) for name in self._snapshot.parameters))

    def _lifts_cancel(self, run: Run) -> bool:
        """A repair opens a planned Run that was cancelled, and it must be possible to cancel that too."""
        if not run.is_manual and run.spec.cancel and run.ending is None:
            self._uncancelled[run.id] = run
            return True
        return False

    def _survey(self, run: Run) -> Survey:
        is_starting = run.id in self._turns.live and run.id in self._turns.granted
        return Survey(run, self._tasks, self._holdups, is_starting or run.id in self._wanted)

    def _is_overdue(self, survey: Survey) -> bool:
        seconds, since = self._spec.run_timeout_seconds, survey.run.status.opened_at
        return seconds is not None and since is not None and self._now >= since + seconds

    def _keeps_turn(self, id_: RunId) -> bool:
        survey = self._surveys.get(id_)
        if survey is None or id_ in self._skips.missed:
            return survey is not None and id_ in self._wanted
        return survey.outcome is None and bool(survey.going or survey.is_at_work)

    def _claims(self) -> Iterator[TurnClaim]:
        for id_, survey in self._surveys.items():
            run = survey.run
            is_stored = run.status.has_turn or (run.implies_turn and run.planned <= self._now)
            if (is_stored or survey.live) and self._keeps_turn(id_):
                # A turn that was never used may come from a write that landed after it had gone to another run.
                precedence = Precedence.IN_USE if is_stored and survey.has_used_its_turn else Precedence.UNDER_WAY
                yield TurnClaim(id_, _age(run), precedence, self._width(id_))
            elif run.is_manual and survey.needs_turn:
                yield TurnClaim(id_, _age(run))
        yield from (TurnClaim(run.id, _age(run)) for run in self._unbegun if self._snapshot.may_begin)
        for id_, claim in self._wanted.items():
            if not (id_ in self._stored and self._lifts_cancel(self._stored[id_])):
                yield claim

    def _share(self, kept: set[RunId], claims: Iterable[TurnClaim]) -> tuple[list[TurnClaim], list[RunId]]:
        # A run with a Job or a pod takes up a turn, whatever is stored.
        live = {id_ for id_ in self._turns.live | self._running.keys() if isinstance(id_, int) or id_ in self._stored}
        # So does a deleted manual run, until there is a Run that stops it.
        listed = (each.attempt for each in self._snapshot.pipeline.status.manual_runs)
        live.update(attempt for attempt in listed if attempt and attempt not in self._stored)
        holders = [self._holder(id_) if id_ in kept - live else TurnHolder(id_) for id_ in sorted(kept | live, key=str)]
        holders = [holder._replace(width=self._width(holder.id)) for holder in holders]

        @cache
        def leads_back(id_: RunId) -> bool:
            waits = (wait for holdup in self._surveys[id_].holdups.values() for wait in holdup.waits)
            return self._holdups.lead_back(self._snapshot.pipeline.metadata.key, waits)

        return share_turns(self._spec.run_limit, holders, claims, leads_back)

    def _holder(self, id_: RunId) -> TurnHolder:
        survey, pipeline = self._surveys[id_], self._snapshot.pipeline.metadata.name
        # A renamed task's new job starts nothing until the old one has finished its Backfills, which takes turns.
        old_jobs = (task for name, task in self._tasks.items() if task.key.name != job_name(pipeline, name))
        is_handing_over = any(task.history and any(task.history.claimed.owed) for task in old_jobs)
        yields = survey.yields()
        return TurnHolder(
            id_, _age(survey.run), Yields.TO_ANY if is_handing_over and yields != Yields.NEVER else yields
        )

    def _width(self, id_: RunId) -> int:
        if isinstance(id_, str):
            return 1
        owing = (task for task in self._tasks.values() if task.history and any(task.history.claimed.owed))
        task = next((each for each in owing if each.history and id_ in each.history.claimed), None)
        return self._holdups.width(task.key, id_) if task else 1

    def _open(self, claim: TurnClaim) -> None:
        if claim.id in self._surveys:
            return
        if run := next((each for each in self._unbegun if each.id == claim.id), None):
            self._unbegun.remove(run)
            run = self._begun(run)
        elif claim.id in self._stored:
            run = self._snapshot.kept.whole(self._stored[claim.id])
        else:
            is_live = any(claim.age in each.times for each in self._snapshot.wanted if not each.is_backfilled)
            run = planned_run(
                self._snapshot.pipeline.metadata, claim.age, Trigger.SCHEDULE if is_live else Trigger.BACKFILL
            )
        self._surveys[claim.id] = self._survey(run)

    def _open_at_approvals(self) -> None:
        """A scheduled run that begins with an approval gets its Run once that is due, if few others are idle."""
        due = due_approvals(self._tasks.values(), int(self._now))
        due = due.difference(self._stored, self._surveys, self._skips.missed, self._skips.superseded)
        if not (due and self._snapshot.may_begin):
            return
        others = (each for each in self._surveys.values() if not (each.run.is_manual or each.run.status.has_turn))
        room = self._most_idle - sum(each.outcome is None for each in others)
        pipeline, oldest = self._snapshot.pipeline.metadata, sorted(due)[: max(room, 0)]
        runs = (planned_run(pipeline, time, Trigger.SCHEDULE, with_turn=False) for time in oldest)
        surveys = (each for each in map(self._survey, runs) if each.awaits_approval)
        unbegun = (each for each in surveys if all(part.standing.started_at is None for part in each.parts.values()))
        self._surveys |= {each.run.id: each for each in unbegun}

    def _result(self, kept: frozenset[RunId], granted: Sequence[RunId]) -> RunsDecision:
        runs, writes, creates = dict(self._stored), [], []
        for id_, status in self._statuses.items():
            if id_ in self._stored:
                old = self._snapshot.kept.whole(self._stored[id_])
                if status != old.status:
                    writes.append(RunWrite(old, status, _can_wait(old, status), self._events.get(id_, ())))
            else:
                creates.append(old := self._surveys[id_].run)
            runs[id_] = old.model_copy(update={"status": status})
            if status.opened_at is not None and self._spec.run_timeout_seconds is not None:
                deadline = status.opened_at + self._spec.run_timeout_seconds
                self._wakes.append(deadline if deadline > self._now else None)
        unchanged = [run for id_, run in self._stored.items() if runs[id_].status.phase == run.status.phase]
        deletes, expires_at = expired(unchanged, self._spec.runs_history_limit, self._now)
        has_ended = any(each.status.finished_at and not each.run.has_ended for each in writes)
        surroundings = self._snapshot.kept.surroundings
        repeating = (each for each in self._surveys.values() if not each.run.is_manual and each.run.id in self._stored)
        repeats = [repeat_of(each, name, surroundings) for each in repeating for name in self._due_repeats(each)]
        return RunsDecision(
            runs=list(runs.values()),
            kept=kept,
            writes=sorted(writes, key=lambda write: bool(write.status.has_turn)),
            creates=creates,
            granted=granted,
            patches=[
                *((run, {"spec": {"cancel": False}}) for run in self._uncancelled.values()),
                *missing_marks(self._stored.values(), self._snapshot.pipeline.metadata),
            ],
            backfills=repeats,
            deletes=[*deletes, *self._idle_beyond_limit()],
            missed=self._skips.missed,
            superseded=self._skips.superseded,
            has_recalled=self._snapshot.has_recalled or (self._may_grant and not creates),
            checked_through=self._skips.checked_through,
            wake_at=min(
                filter(None, [*self._wakes, expires_at, self._now if has_ended or creates else None]), default=None
            ),
        )

    def _idle_beyond_limit(self) -> list[Run]:
        """Behind a task that stays suspended, every run stays open. A planned one gets a new Run when it goes on."""
        stored = (each for each in self._surveys.values() if each.run.id in self._stored and not each.run.is_manual)
        waiting = (
            each for each in stored if each.outcome is None and not (each.run.status.has_turn or each.run.ending)
        )
        idle = [
            each.run for each in waiting if each.run.status.phase == State.WAITING and each.yields() != Yields.NEVER
        ]

        def most_kept(run: Run) -> int:
            """A new Run would not have the values."""
            has_values = any(each.outputs for each in self._statuses.get(run.id, run.status).tasks)
            return MAX_KEPT_RUNS if has_values else self._most_idle

        return [run for index, run in enumerate(sorted(idle, key=lambda run: -run.planned)) if index >= most_kept(run)]


def _age(run: Run) -> int:
    return (run.metadata.creation_timestamp or 0) if run.is_manual else run.planned


def _can_wait(run: Run, new: RunStatus) -> bool:
    """Whether no task, and nobody who waits for the Run, goes by what has changed."""

    def essence(status: RunStatus) -> object:
        tasks = {(each.name, each.round, each.blocked) for each in status.tasks if run.is_manual or each.blocked}
        healthy = holds(status.conditions, HEALTHY)
        return status.has_turn, status.ending, status.finished_at, status.last_handled_request, healthy, tasks

    if run.implies_turn:
        return essence(new) == (True, None, None, None, True, set())
    return not run.has_ended and run.status.phase is not None and essence(run.status) == essence(new)
