"""A Pipeline's runs: for one planned time, or for one run-now, the instance of each task."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.reasons import Reason
from rondo.api.run import Run, origin_in
from rondo.api.scheduledjob_status import Instance, State, Trigger
from rondo.client.catalog import Catalog
from rondo.client.explain.instances import UNFINISHED, Instances, InstanceView, Status
from rondo.client.explain.selection import common_zone, pipeline_in, readable, tasks_of
from rondo.client.explain.times import LAST, NoInstance, find_instance, local, times_meant
from rondo.errors import InputError
from rondo.kinds.pipeline.runs import run_of
from rondo.kinds.pipeline.task_order import TaskOrder
from rondo.kinds.scheduledjob.admission.gate import earlier_run
from rondo.planning.run_order import Step
from rondo.planning.zoned_schedule import BEGINNING

_UNRECORDED = (Status.PLANNED, Status.NOT_SCHEDULED)


class RunView(NamedTuple):
    planned: int
    tasks: list[InstanceView]  # upstream first
    manual: Run | None = None

    @property
    def members(self) -> list[InstanceView]:
        """A task that was added later is no part of the run."""
        return [each for each in self.tasks if each.state != Status.NOT_SCHEDULED] or self.tasks

    @property
    def state(self) -> Status:
        """As the Pipeline's status would have it."""
        if self.manual and self.manual.has_ended and self.manual.status.phase:
            return Status(self.manual.status.phase)
        states = [each.state for each in self.members]
        if recorded := [state.value for state in states if state not in _UNRECORDED]:
            recorded += [State.WAITING] * states.count(Status.PLANNED)
            return Status(run_of(self.planned, Trigger.SCHEDULE, recorded).state)
        return states[0] if states else Status.UNKNOWN

    @property
    def tally(self) -> str:
        """Such as `12/35 succeeded, 1 failed, 22 waiting`."""
        counts = Counter(each.state for each in self.members)
        done = f"{counts.pop(Status.SUCCEEDED, 0)}/{len(self.members)} succeeded"
        words = (f"{number} {state.replace('NotS', 'not s').lower()}" for state, number in sorted(counts.items()))
        return ", ".join([done, *words])


def _dullness(task: InstanceView) -> tuple[int, int]:
    if task.state == Status.FAILED and task.reason != Reason.MARKED_FAILED:
        return 0, 0
    if task.next_try_time is not None or task.state == Status.RUNNING:
        return 1, task.state == Status.RUNNING
    return (2, -task.started_at) if task.started_at else (3, task.state not in UNFINISHED)


class PipelineRuns:
    """One Pipeline's runs at one moment. The catalog must hold it and its jobs."""

    def __init__(self, catalog: Catalog, key: Key, now: float) -> None:
        self.catalog, self.key, self.now = catalog, key, int(now)
        self.pipeline, self.selection = pipeline_in(catalog, key), tasks_of(catalog, key)
        self.jobs: dict[Key, Instances] = {each.key: each for each in readable(catalog, self.selection.jobs, now)}

    @property
    def zone(self) -> ZoneInfo:
        return common_zone(self.catalog, self.jobs)

    def task_name(self, job: Key) -> str:
        view = self.catalog.scheduled(job)
        return view.job.spec.task.name if view and view.job and view.job.spec.task else job.name

    def subject(self, run: RunView) -> str:
        return f"{self.selection.name} {local(run.planned, self.zone)}{' (manual)' if run.manual else ''}"

    def at(self, planned: int) -> RunView:
        return RunView(planned, [each.at(planned) for each in self.jobs.values()])

    @cached_property
    def order(self) -> TaskOrder:
        return TaskOrder.of(self.pipeline)

    def manual(self) -> list[RunView]:
        """Those whose Runs are still kept, newest first."""
        return [
            RunView(run.planned, list(self._parts(run)), run) for run in self.catalog.runs(self.key) if run.is_manual
        ]

    def between(
        self, start: int, end: int, most: int, states: Collection[Status] | None = None, newest_first: bool = True
    ) -> list[RunView]:
        """The first `most` runs in [start, end) that have a task in one of these states."""
        times: set[int] = set()
        for instances in self.jobs.values():
            found = instances.between(start, end, states, newest_first)
            times.update(islice((each.planned for each in found if each.trigger != Trigger.MANUAL), most))
        runs = [self.at(time) for time in sorted(times, reverse=newest_first)[:most]]
        runs += (
            run
            for run in self.manual()
            if start <= run.planned < end and any(not states or each.state in states for each in run.tasks)
        )
        return sorted(runs, key=lambda run: run.planned, reverse=newest_first)[:most]

    def latest(self) -> RunView | None:
        return next(iter(self.between(BEGINNING, self.now + 1, 1)), None)

    def find(self, text: str, manual: bool | None = None) -> RunView:
        """The run that TIME names. `manual` asks for runs of run-now only, or with False, for none of them."""
        name, runs = self.selection.name, self.manual()
        if not self.jobs:
            raise InputError(f"{name} has no task with instances: see rondo why {name}")
        if text == LAST:
            times = [each.planned for job in self.jobs.values() if not manual and (each := job.latest())]
            found = ([self.at(max(times))] if times else []) + (runs[:1] if manual is not False else [])
            if found:
                return max(found, key=lambda run: run.planned)
            if not runs:
                raise NoInstance(f"{name} has had no {'manual ' if manual else ''}run yet")
        else:
            lead = next(iter(self.jobs.values()))
            start, end = times_meant(text, lead)
            runs = [run for run in runs if start <= run.planned < end]
            if not manual and (not runs or lead.record.timeline.first(start, end) is not None):
                return self.at(find_instance(lead, text, False, name).planned)
        if manual is False:
            raise InputError(
                f"{text} is a manual run of {name}: use rondo run-now to repeat it, or add --manual to a mark"
            )
        if runs[1:]:
            choices = ", ".join(f"'{local(run.planned, self.zone)}'" for run in runs)
            raise InputError(f"{text} names several manual runs of {name}: choose from {choices}")
        if not runs:
            raise NoInstance(f"{name} lists no manual run at {text}: see rondo instances {name}")
        return runs[0]

    def most_pressing(self) -> list[RunView]:
        """The runs that make it unhealthy and the oldest that is unfinished, else the last, else the next."""
        status, manual = [each.job.status for each in self.jobs.values()], self.manual()
        troubles = [each for one in status for each in (one.unrepaired, one.blocked) if each]
        due = [time for each in self.jobs.values() for time in each.record.unsettled(self.now, 1)]
        due += (time for each in self.jobs.values() for time in each.record.claimed if time <= self.now)
        troubled = sorted(each.planned_time for each in troubles if each.trigger != Trigger.MANUAL)
        runs = [self.at(time) for time in sorted({*sorted(due)[:1], *troubled[:1], *troubled[-1:]})]
        failed = {each.planned_time for each in troubles if each.trigger == Trigger.MANUAL}
        runs += (run for run in manual[::-1] if run.manual and (not run.manual.has_ended or run.planned in failed))
        if runs or (latest := self.latest()) is None:
            return runs or self.between(
                self.now, max([each.extent[1] for each in self.jobs.values()] or [0]), 1, None, False
            )
        return [latest]

    def telling_task(self, when: str | None) -> tuple[RunView, InstanceView] | None:
        """The task whose output is wanted: one that failed, else one at work, else the last that ran."""
        runs = [self.find(when)] if when else [*self.most_pressing()[::-1], *filter(None, [self.latest()])]
        tasks = [(run, each) for run in runs for each in run.tasks if not self.jobs[each.key].job.spec.external]
        return min(tasks, key=lambda pair: _dullness(pair[1]), default=None)

    def _parts(self, run: Run) -> Iterator[InstanceView]:
        siblings = self.catalog.siblings(self.key)
        for key, instances in self.jobs.items():
            name = self.task_name(key)
            part, entry = siblings.part(name, run.id), siblings.entry(name, run.id)
            blank = InstanceView(key, run.planned, Status.WAITING, trigger=Trigger.MANUAL)
            if not run.status.tasks:
                yield blank._replace(
                    state=Status(run.status.phase or State.QUEUED),
                    reason=run.status.reason or "",
                    message=run.status.message or "",
                )
            elif part is None or entry is None:
                continue
            elif isinstance(part.detail, Instance):
                origin = part.detail.origin
                yield next(
                    (each for each in instances.manual() if each.origin == origin), instances.detailed(part.detail)
                )
            elif ended := part.detail:
                origin = origin_in(str(run.id), part.round)
                told = Status(ended.state), ended.reason or "", ended.message or "", Trigger.MANUAL, origin
                yield InstanceView(key, run.planned, *told, started_at=ended.started_at, finished_at=ended.finished_at)
            elif siblings.order(run.id).verdict(name).step == Step.GO:
                turn = (
                    Finding(Reason.RUN_NOW, "it is next in the run, and is about to start")
                    if run.status.has_turn
                    else earlier_run()
                )
                yield blank._replace(state=Status.QUEUED, reason=turn.reason, message=turn.message)
            else:
                yield blank._replace(reason=Reason.UPSTREAM_UNFINISHED, message="it waits for earlier tasks of the run")
