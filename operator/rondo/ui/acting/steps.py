"""Each order in terms of `actions`, as the command of the same name calls it. A dry run says what it would do."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from rondo.api.backfill import Reprocess
from rondo.api.base import Json, format_instant
from rondo.api.names import Key
from rondo.api.resources import CONTINUOUS_JOBS, PIPELINES, key_of
from rondo.api.scheduledjob_status import Action
from rondo.client.actions import endings
from rondo.client.actions.backfills import create_backfills
from rondo.client.actions.launch import RepairRequest
from rondo.client.actions.outcomes import EFFECTS, end_instance
from rondo.client.actions.overrides import check_overrides
from rondo.client.actions.pipelines import select_for_change
from rondo.client.actions.repair_requests import RepairOptions, backfill_request, rerun_request
from rondo.client.actions.repairs import PlannedBackfill
from rondo.client.actions.run_now import ContinuousRun, refuse_if_stalled, run_now
from rondo.client.actions.run_pipeline import run_pipeline
from rondo.client.actions.suspension import await_suspension, plan_suspension, save_suspension
from rondo.client.cluster.session import PREFIXES, Session
from rondo.client.cluster.watcher import TimeLimit
from rondo.client.explain.instances import Status
from rondo.client.explain.pipeline_runs import PipelineRuns
from rondo.client.explain.selection import Selection
from rondo.client.explain.times import find_instance, local
from rondo.errors import InputError, count
from rondo.kinds.scheduledjob.ledger import backfill_times
from rondo.ui.acting.orders import VERBS, ActionOrder, ActionVerb, Chosen

_ENDINGS = {
    ActionVerb.CANCEL: (Action.CANCEL, "Cancel {}"),
    ActionVerb.MARK_SUCCEEDED: (Action.MARK_SUCCEEDED, "Mark {} succeeded"),
    ActionVerb.MARK_FAILED: (Action.MARK_FAILED, "Mark {} failed"),
}


@dataclass(frozen=True)
class Steps:
    session: Session
    order: ActionOrder
    note: str | None
    dry_run: bool
    say: Callable[[str], None]

    async def carry_out(self) -> None:
        order = self.order
        if order.verb not in VERBS[order.resource]:
            raise InputError(f"{order.verb} does not apply to a {order.kind}")
        match order.verb:
            case ActionVerb.RUN_NOW:
                await self.session.find(self._name, order.resource)
                await (self._preview_run() if self.dry_run else self._run_now())
            case ActionVerb.SUSPEND | ActionVerb.RESUME:
                await self._set_suspend(order.verb == ActionVerb.SUSPEND)
            case ActionVerb.BACKFILL:
                options = self._options(Reprocess.MISSING)
                await self._repair(backfill_request(self.session, await self._jobs(), order.from_, order.to, options))
            case _ if not order.instances:
                raise InputError(f"choose the instances to {order.verb}")
            case ActionVerb.RERUN:
                jobs, options = await self._jobs(), self._options(Reprocess.ALL)
                for planned in sorted({each.time for each in order.instances}):
                    await self._repair(rerun_request(self.session, jobs, format_instant(planned), options))
            case _:
                # Newest first, or ending one would let the next start.
                for chosen in sorted(order.instances, key=lambda each: -each.time):
                    await self._end(chosen)

    @property
    def _name(self) -> str:
        return f"{PREFIXES[self.order.resource]}/{self.order.name}"

    async def _jobs(self) -> Key | Selection:
        return await select_for_change(self.session, self._name, None)

    async def _preview_run(self) -> None:
        kind, key, values = self.order.resource, self.order.key, self.order.parameters
        if kind == PIPELINES:
            return self.say(
                f"Run every task of {key.name} once{_with(values)}, in their order, without waiting for dependsOn"
            )
        refuse_if_stalled(self.session.catalog, kind, key)
        if kind == CONTINUOUS_JOBS:
            return self.say(f"Start a new run of {key.name}, and stop the present one first if there is one")
        check_overrides(self.session.instances(key).job, values)
        return self.say(
            f"Start an extra run of {key.name}{_with(values)}, even if it is suspended or its dependencies are not met"
        )

    async def _run_now(self) -> None:
        session, kind, key, values = self.session, self.order.resource, self.order.key, self.order.parameters
        if kind == PIPELINES:
            runs, begun = await run_pipeline(session, key, False, None, values, self.note)
            return self.say(f"{runs.subject(begun)} has begun")
        run = await run_now(session, kind, key, False, None, values, self.note)
        if isinstance(run, ContinuousRun):
            return self.say(f"{key.name} run {run.number} requested")
        return self.say(f"{self._subject(key, run.planned, manual=True)} is {run.state.lower()}")

    async def _set_suspend(self, suspend: bool) -> None:
        done = ("was already suspended", "suspended") if suspend else ("was not suspended", "resumed")
        for kind, key in await plan_suspension(self.session, [self._name], None, suspend):
            if self.dry_run:
                fate = "Its pod follows its suspendPolicy" if kind == CONTINUOUS_JOBS else "What is running will finish"
                self.say(f"Suspend {key.name}. {fate}" if suspend else f"Resume {key.name}, so that it starts again")
            else:
                change = await save_suspension(self.session, kind, key, suspend, self.note)
                await await_suspension(self.session, change)
                self.say(f"{key.name} {done[change.was_suspended != suspend]}")

    async def _end(self, chosen: Chosen) -> None:
        session, (action, wording), when = self.session, _ENDINGS[self.order.verb], format_instant(chosen.time)
        if isinstance(jobs := await self._jobs(), Selection):
            return await self._end_run(jobs, chosen, action)
        before = find_instance(session.instances(jobs), when, chosen.manual)
        line, _ = await end_instance(session, jobs, when, action, chosen.manual, self.note, self.dry_run)
        stop = ", and stop its Job" if before.state == Status.RUNNING else ""
        intent = f"{wording.format(self._subject(jobs, chosen.time, chosen.manual))}{stop}. It is now {before.state}"
        return self.say(intent if self.dry_run else line)

    async def _end_run(self, tasks: Selection, chosen: Chosen, action: Action) -> None:
        session, key, now, report = self.session, self.order.key, time.time(), partial(self._report, action)
        await session.load_context()
        runs = PipelineRuns(session.catalog, key, now)
        run = runs.find(format_instant(chosen.time), chosen.manual)
        if run.manual:
            planned = endings.plan_manual_endings(runs, run, action)
        else:
            ranges = dict.fromkeys(tasks.jobs, (run.planned, run.planned + 1))
            planned = endings.plan_endings(session.catalog, ranges, action, now)
        endings.refuse_early_approvals(session.catalog, planned, action, now)
        if not planned:
            session.tell(f"no task of {runs.subject(run)} is left to be {EFFECTS[action].words}")
        elif self.dry_run:
            for ending in planned:
                report(ending)
        elif run.manual:
            await endings.end_manual_run(session, key, run, action, self.note, report)
        else:
            await endings.carry_out(session, planned, action, self.note, report)

    def _report(self, action: Action, ending: endings.EndRequest) -> None:
        subject = self._subject(ending.key, ending.times[0], ending.manual)
        answer = EFFECTS[action].words if ending.done else "had ended meanwhile"
        self.say(_ENDINGS[self.order.verb][1].format(subject) if self.dry_run else f"{subject} {answer}")

    def _subject(self, key: Key, planned: int, manual: bool) -> str:
        return f"{key.name} {local(planned, self.session.instances(key).zone)}{' (manual)' if manual else ''}"

    def _options(self, usual: Reprocess) -> RepairOptions:
        order = self.order
        return RepairOptions(
            order.reprocess or usual,
            downstream=order.downstream,
            overrides=order.parameters,
            default_parameters=order.default_parameters,
        )

    async def _repair(self, request: RepairRequest) -> None:
        await create_backfills(self.session, request, self.note, self.dry_run, TimeLimit(None), self._show)

    def _show(self, parts: list[PlannedBackfill], bodies: list[Json]) -> None:
        for (key, spec, size, _), body in zip(parts, bodies, strict=True):
            instances = self.session.instances(key)
            times = backfill_times(spec, instances.record) or instances.record.timeline.times(spec.from_, spec.to)
            ends = " to ".join(local(each, instances.zone) for each in sorted({*times[:1], *times[-1:]}))
            name = key.name if key.namespace == self.order.namespace else key
            what = f"{count(size, 'instance')} of {name}, {ends} ({instances.zone.key}){_with(spec.parameters or {})}"
            self.say(f"Run {what}" if self.dry_run else f"Backfill {key_of(body).name} runs {what}")


def _with(values: Mapping[str, str]) -> str:
    return f" with {', '.join(f'{name}={value}' for name, value in values.items())}" if values else ""
