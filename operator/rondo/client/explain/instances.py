"""Where a job's instances stand: outcomes from its history, detail from its status, and waits judged afresh."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from heapq import merge
from operator import attrgetter
from typing import NamedTuple

from rondo.api.conditions import Finding
from rondo.api.items import Items
from rondo.api.names import Key
from rondo.api.reasons import Reason
from rondo.api.run import Run, RunId
from rondo.api.scheduledjob_status import OWN_LEDGER, Instance, State, Trigger
from rondo.client.catalog import Catalog
from rondo.client.explain.archived_tries import with_archived
from rondo.client.explain.job_waits import JobWaits
from rondo.client.explain.manual_runs import as_instance, instance_in, recorded
from rondo.client.explain.retries import awaits_retry, coming_retry, retry_finding
from rondo.client.explain.values import inputs_in, outputs_in
from rondo.history.outcomes import WEEK, Outcome
from rondo.history.packing import DamagedHistory
from rondo.history.record import RecordedTry, readable_actions, runs_in
from rondo.kinds.scheduledjob.history import outcome_of
from rondo.kinds.scheduledjob.ledger import origin_of
from rondo.kinds.scheduledjob.runs.parts import run_id_of, run_of
from rondo.workloads.instances.children import Try, job_name

# `states` judges no more than this many picks.
_EFFORT = 400_000
_planned = attrgetter("planned")


class Status(StrEnum):
    """An instance's states, and three for times of which the operator keeps none."""

    PLANNED = "Planned"
    WAITING = "Waiting"
    QUEUED = "Queued"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"
    SKIPPED = "Skipped"
    UNKNOWN = "Unknown"
    NOT_SCHEDULED = "NotScheduled"


UNFINISHED = frozenset({Status.WAITING, Status.QUEUED, Status.RUNNING})

_BY_OUTCOME: dict[int, tuple[Status, str, str]] = {
    Outcome.NONE: (Status.PLANNED, "", "its planned time has not come yet"),
    Outcome.SUCCEEDED: (Status.SUCCEEDED, "", ""),
    Outcome.FAILED: (Status.FAILED, "", ""),
    Outcome.CANCELLED: (Status.CANCELLED, "", ""),
    Outcome.SKIPPED: (Status.SKIPPED, "", ""),
    Outcome.MISSING: (Status.SKIPPED, Reason.UPSTREAM_NOT_SCHEDULED, "an upstream instance was never scheduled"),
    Outcome.NO_WORK: (Status.SKIPPED, "", "it or an upstream had no work, by its onlyIf or its skipExitCode"),
    Outcome.UNKNOWN: (Status.UNKNOWN, Reason.FORGOTTEN, "its outcome is no longer on record"),
    Outcome.OUTSIDE: (
        Status.NOT_SCHEDULED,
        Reason.OUTSIDE_LIFETIME,
        "outside the job's lifetime, and never backfilled",
    ),
}


class InstanceView(NamedTuple):
    key: Key
    planned: int
    state: Status
    reason: str = ""
    message: str = ""
    trigger: Trigger | None = None  # None where it is not on record
    origin: str | None = None
    job: str | None = None
    started_at: int | None = None
    finished_at: int | None = None
    backfill: str | None = None
    try_number: int | None = None
    """The try that ran last, or between two tries, the coming one."""
    exit_code: int | None = None
    next_try_time: int | None = None
    run: str | None = None
    """The manual Run that it is a part of."""
    items: Items | None = None
    stale: bool = False
    outputs: Mapping[str, str] | None = None
    inputs: Mapping[str, str] | None = None
    """The outputs of other tasks that it reads, or tests."""

    @property
    def run_id(self) -> RunId:
        """It stays the same through reruns."""
        return run_id_of(self.planned, self.trigger or "", self.origin)


class Instances(JobWaits):
    """One job's instances at one moment. Raises InputError if it has none that can be read."""

    def __init__(self, catalog: Catalog, key: Key, now: float) -> None:
        super().__init__(catalog, key, now)
        self._due_through = -(2**62) if catalog.from_files else self.now
        status = self.job.status
        # A failure may stay in `unrepaired` after newer instances have pushed it out of `recent`.
        self._ended = (*filter(None, [status.unrepaired]), *reversed(status.recent))
        detailed = (*self._ended, *status.active, *status.unstarted)
        self._details = {each.planned_time: each for each in detailed if each.trigger != Trigger.MANUAL}
        # Running, or between two tries. A Backfill that takes over from a retry comes later in this list.
        begun = [*filter(awaits_retry, status.active), *(each for each in status.active if each.state == State.RUNNING)]
        self._begun = {each.planned_time: each for each in begun if each.trigger != Trigger.MANUAL}

    def at(self, planned: int) -> InstanceView:
        return self.view(planned, self.history.standings([planned])[0])

    def afresh(self, instance: InstanceView) -> InstanceView | None:
        """How an instance that was seen earlier stands now. None for a manual run that status no longer lists."""
        if instance.trigger != Trigger.MANUAL:
            return self.at(instance.planned)
        return next(
            (each for each in self.manual() if (each.planned, each.run_id) == (instance.planned, instance.run_id)), None
        )

    def states(self, start: int, end: int) -> tuple[list[int], list[Status]]:
        """Every planned time in [start, end) and its state. Far into a great backlog, Queued ones show as Waiting."""
        times = self.history.timeline.times(start, end)
        return times, self.states_at(times)

    def states_at(self, times: Sequence[int]) -> list[Status]:
        codes = self.history.standings(times)
        states = [_BY_OUTCOME[code][0] for code in codes]
        index, spent = codes.find(Outcome.NONE), self.effort
        while index >= 0 and times[index] <= self._due_through:
            exact = self.effort - spent < _EFFORT or times[index] in self._begun
            states[index] = self._unfinished(times[index]).state if exact else Status.WAITING
            index = codes.find(Outcome.NONE, index + 1)
        return states

    def between(
        self, start: int, end: int, states: Collection[Status] | None = None, newest_first: bool = False
    ) -> Iterator[InstanceView]:
        """The instances in [start, end), manual ones too, worked out as they are consumed.

        Times that are NotScheduled are no instances, and come only if `states` names them.
        """
        manual = [each for each in self.manual() if start <= each.planned < end and each.state in (states or Status)]
        planned = self.planned_between(start, end, states, newest_first)
        return merge(planned, manual[:: -1 if newest_first else 1], key=_planned, reverse=newest_first)

    def planned_between(
        self, start: int, end: int, states: Collection[Status] | None, newest_first: bool
    ) -> Iterator[InstanceView]:
        """The same without the manual ones, for which every Run of a task's Pipeline has to be read."""
        wanted = set(states or set(Status) - {Status.NOT_SCHEDULED})
        if Status.NOT_SCHEDULED not in wanted:
            start, end = max(start, self.extent[0]), min(end, self.extent[1])
        if not wanted & {Status.PLANNED, Status.NOT_SCHEDULED}:
            end = min(end, max([self.now, *self._edges]) + 1)
        return (each for each in self._scheduled(start, end, wanted, newest_first) if each.state in wanted)

    def manual(self) -> list[InstanceView]:
        """The manual runs that are still on record, oldest first."""
        return self._manual

    @cached_property
    def _manual(self) -> list[InstanceView]:
        return self.manual_at(None)

    def manual_at(self, planned: int | None) -> list[InstanceView]:
        status = self.job.status
        older = recorded(self.runs_at(planned), readable_actions(status.record)) if status.record else ()
        listed = (*older, *self._ended, *sorted(status.active, key=lambda each: each.try_number or 1))
        runs = {(each.planned_time, run_of(each)): each for each in listed if each.trigger == Trigger.MANUAL}
        views = {name: self.detailed(each) for name, each in runs.items() if planned in (None, name[0])}
        for run in self.catalog.runs(self.pipeline) if self.pipeline else ():
            if (
                run.is_manual
                and planned in (None, run.planned)
                and (part := self._part_in(run, views.get((run.planned, run.id))))
            ):
                entry = next((each for each in run.status.tasks if each.name == self.catalog.task_name(self.key)), None)
                views[run.planned, run.id] = self._with_values(
                    part._replace(run=run.metadata.name, stale=bool(entry and entry.stale))
                )
        return sorted(views.values(), key=_planned)

    def _part_in(self, run: Run, listed: InstanceView | None) -> InstanceView | None:
        assert self.pipeline
        found = instance_in(self.catalog.siblings(self.pipeline), self.catalog.task_name(self.key), run)
        view = self.detailed(found) if found else None
        # The job knows more of an instance than the Run does, such as its exit code.
        return listed if view and listed and (listed.origin, listed.state) == (view.origin, view.state) else view

    def retrying(self) -> list[InstanceView]:
        """Those that are past their first try and have not ended, oldest first. Manual runs are left out."""
        later = (each for each in self._begun.values() if awaits_retry(each) or (each.try_number or 1) > 1)
        return sorted(map(self.detailed, later), key=_planned)

    @cached_property
    def runs(self) -> list[RecordedTry]:
        """Newest first. They only add detail here, so it is for `rondo history` to say that they are damaged."""
        return self.runs_at(None)

    def runs_at(self, planned: int | None) -> list[RecordedTry]:
        """Those of one planned time, which is far quicker."""
        try:
            kept = runs_in(self.job.status.record, planned)
        except DamagedHistory:
            kept = []
        archived = [one for one in self.catalog.archived_tries.get(self.key, ()) if planned in (None, one.planned_time)]
        return with_archived(kept, archived, self.history.created_at)

    def has_run(self, planned: int) -> bool:
        """Itself, as far as is known, and not only a deleted job of the same name."""
        starts = [each.started_at for each in self.runs if each.planned_time == planned]
        starts += (
            each.started_at for each in self.job.status.active if each.planned_time == planned and each.started_at
        )
        return any(start >= self.history.created_at for start in starts)

    def overrides_of(self, instance: InstanceView) -> Mapping[str, str]:
        """The parameters that its last recorded run was given."""
        its_own = (run for run in self.runs_at(instance.planned) if run.origin == instance.origin)
        return next((run.parameters or {} for run in its_own), {})

    def latest(self, manual: bool = False) -> InstanceView | None:
        """The last instance whose time has come."""
        found = self.between(self.extent[0], self.now + 1, newest_first=True)
        return next((each for each in found if manual or each.trigger != Trigger.MANUAL), None)

    @cached_property
    def extent(self) -> tuple[int, int]:
        """A range that holds every instance: the lifetime, widened by Backfills and marks."""
        start, end = self.history.lifetime
        return min([start, *self._edges]), max([end - 1, *self._edges]) + 1

    @cached_property
    def _edges(self) -> list[int]:
        """Times that span all that is on record."""
        outcomes = self.history.outcomes
        return [*self.history.claimed, *(outcomes.recorded_range() or ()), *(outcomes.forgotten or ())]

    def detailed(self, instance: Instance) -> InstanceView:
        finding = Finding(instance.reason, instance.message or "")
        if is_retry := awaits_retry(instance) and instance in self.job.status.active:
            instance = coming_retry(instance)
            finding = retry_finding(instance, self.job.spec.retry, self.zone)
        has_job = instance.started_at is not None and self.job.spec.has_pods
        return InstanceView(
            self.key,
            instance.planned_time,
            Status(instance.state),
            finding.reason,
            finding.message,
            instance.trigger,
            instance.origin,
            job_name(self.job.metadata, Try.of(instance)) if has_job else None,
            instance.started_at,
            instance.finished_at,
            self._backfill_names.get(instance.origin or ""),
            instance.try_number or (None if instance.started_at is None else 1),
            instance.failed_try.exit_code if is_retry and instance.failed_try else instance.exit_code,
            instance.next_try_time if is_retry else None,
            items=instance.items,
        )

    def _scheduled(self, start: int, end: int, wanted: set[Status], newest_first: bool) -> Iterator[InstanceView]:
        codes = {code for code, (state, _, _) in _BY_OUTCOME.items() if state in wanted}
        codes |= {Outcome.NONE} if wanted & UNFINISHED else set()
        timeline = self.history.timeline
        while (edge := timeline.last(start, end) if newest_first else timeline.first(start, end)) is not None:
            if newest_first:
                times, end = timeline.times(max(start, edge - WEEK), edge + 1), edge - WEEK
            else:
                times, start = timeline.times(edge, min(end, edge + WEEK)), edge + WEEK
            pairs = list(zip(times, self.history.standings(times), strict=True))
            yield from (self.view(*pair) for pair in (pairs[::-1] if newest_first else pairs) if pair[1] in codes)

    def view(self, planned: int, code: int) -> InstanceView:
        """For a time whose standing in the record has been looked up."""
        view = self._with_values(self._view(planned, code))
        return view._replace(stale=True) if any(self.history.outcomes.staleness([planned])) else view

    def _with_values(self, view: InstanceView) -> InstanceView:
        if not ((task := self.job.spec.task) and (task.outputs or task.sources)):
            return view
        siblings = self.catalog.siblings(self.key._replace(name=task.pipeline))
        read_at = None if view.state in (Status.WAITING, Status.QUEUED) else view.started_at or view.finished_at or 0
        inputs = inputs_in(siblings, task, view.run_id, read_at)
        return view._replace(outputs=outputs_in(siblings, task, view.run_id), inputs=inputs)

    def _view(self, planned: int, code: int) -> InstanceView:
        if code == Outcome.NONE and planned <= self._due_through:
            return self._unfinished(planned)
        state, reason, message = _BY_OUTCOME[code]
        if (detail := self._details.get(planned)) and detail.state.value == state.value:
            return self.detailed(detail)
        run = next((each for each in self.runs_at(planned) if each.trigger != Trigger.MANUAL), None)
        if run and _ended_as(run, code):
            return self.detailed(as_instance(run))
        if code == Outcome.MISSING and self.job.spec.task:
            reason, message = "", "a task before it was skipped, or an upstream instance was missing"
        if code == Outcome.MISSING and self.job.spec.skip_exit_code:
            reason, message = "", "it exited with its skipExitCode, or an upstream instance was missing"
        return InstanceView(self.key, planned, state, reason, message)

    def _unfinished(self, planned: int) -> InstanceView:
        if planned in self._begun:
            return self.detailed(self._begun[planned])
        ledger = self.ledger_of(planned)
        state, finding = self._holdup(planned, ledger, self._details.get(planned))
        view = InstanceView(self.key, planned, Status(state), finding.reason, finding.message, Trigger.SCHEDULE)
        if ledger:
            return view._replace(
                trigger=Trigger.BACKFILL, origin=origin_of(ledger.uid), backfill=None if ledger.is_own else ledger.name
            )
        return view

    @cached_property
    def _backfill_names(self) -> dict[str, str]:
        names = {uid: each.metadata.name for uid, each in self._backfills.items()}
        names |= {each.uid: each.name for each in self.job.status.backfills}
        return {origin_of(uid): name for uid, name in names.items() if not uid.startswith(OWN_LEDGER)}


def _ended_as(run: RecordedTry, code: int) -> bool:
    """Release 0.2.0 stored a skip for having no work as MISSING."""
    outcome = outcome_of(run.state, run.reason)
    return outcome == code or (outcome, code) == (Outcome.NO_WORK, Outcome.MISSING)
