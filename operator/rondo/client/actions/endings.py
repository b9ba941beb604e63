"""Cancelling or marking many instances: a range, a Pipeline's run, or the jobs of a selector.

`plan_at` and `plan_between` order the requests so that none lets an instance start that a later one ends.
`carry_out` sends them. Whatever is left after an interruption is found again by the same plan.
"""

import time
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from rondo.api.limits import MAX_BACKFILL_DAYS, MAX_DAYS_AHEAD, MAX_INSTANCES
from rondo.api.names import Key
from rondo.api.resources import PIPELINES
from rondo.api.scheduledjob_status import Action, State, Trigger
from rondo.client.actions.outcomes import (
    EFFECTS,
    EndOptions,
    NamedTime,
    refuse_early_approval,
    refuse_without_history,
    send_request,
)
from rondo.client.actions.pipelines import current
from rondo.client.actions.requests import watching
from rondo.client.cluster.selected_times import Ranges, ranges_at, ranges_between
from rondo.client.cluster.selecting import load_tasks
from rondo.client.cluster.session import Session
from rondo.client.cluster.surroundings import load_context
from rondo.client.explain.instances import UNFINISHED, Instances
from rondo.client.explain.pipeline_runs import PipelineRuns, RunView
from rondo.client.explain.selection import Selection
from rondo.errors import Failure, InputError
from rondo.kinds.pipeline.manual_runs import TaskResult
from rondo.kinds.scheduledjob.admission.approval import MAX_APPROVALS
from rondo.kinds.scheduledjob.steps.answer_request import times_in_range
from rondo.planning.zones import DAY

_REPAIR = (State.FAILED.value, Action.MARK_SUCCEEDED)


class EndRequest(NamedTuple):
    key: Key
    times: Sequence[int]
    manual: bool = False
    done: int | None = None
    """How many instances the operator has ended, once it has answered."""


class EndPlan(NamedTuple):
    requests: list[EndRequest]
    manual_runs: list[tuple[Key, int]]
    """Each as its Pipeline and planned time. These go on meanwhile, so their requests are planned again when sent."""


Report = Callable[[EndRequest], None]


async def plan_at(session: Session, chosen: Selection, times: Sequence[NamedTime], how: EndOptions) -> EndPlan:
    await load_context(session)
    if not chosen.pipeline:
        spans = [ranges_at(session, chosen, each.text) for each in times]
        return _checked(session, EndPlan(_requests(session, spans, how.action), []), how)
    runs = PipelineRuns(session.catalog, chosen.pipeline, time.time())
    found = sorted((runs.find(*each) for each in times), key=lambda run: -run.planned)
    spans = [dict.fromkeys(chosen.jobs, (run.planned, run.planned + 1)) for run in found if not run.manual]
    requests = [each for run in found if run.manual for each in _manual_requests(runs, run, how.action)]
    requests += _requests(session, spans, how.action)
    return _checked(session, EndPlan(requests, [(runs.key, run.planned) for run in found if run.manual]), how)


async def plan_between(session: Session, chosen: Selection, start: str, end: str | None, how: EndOptions) -> EndPlan:
    await load_context(session)
    ranges = ranges_between(session, chosen, start, end)
    return _checked(session, EndPlan(_requests(session, [ranges], how.action), []), how)


def _requests(session: Session, newest_first: Sequence[Ranges], action: Action) -> list[EndRequest]:
    """Downstream first. Jobs that hold a slot of a pool come last, since another of these may be next for it.

    Approvals follow them, upstream first: the operator gives each only once what it waits for has been marked.
    """
    first, last, approvals = list[EndRequest](), list[EndRequest](), list[EndRequest]()
    jobs = {key: session.instances(key) for ranges in newest_first for key in ranges}
    spans = ((key, *ranges[key]) for key in reversed(jobs) for ranges in newest_first if key in ranges)
    for key, start, end in spans:
        instances = jobs[key]
        refuse_without_history(instances)
        _check_range(instances, start, end)
        times, job = times_in_range(instances.record, action, start, end), instances.job
        if job.spec.external and action == Action.MARK_SUCCEEDED:
            approvals[:0] = (
                EndRequest(key, times[low : low + MAX_APPROVALS]) for low in range(0, len(times), MAX_APPROVALS)
            )
            continue
        running = (each for each in job.status.active if each.state == State.RUNNING and each.trigger != Trigger.MANUAL)
        holding = {each.planned_time for each in running if job.spec.pool and len(jobs) > 1}
        for holds_a_slot, alike in groupby(times, holding.__contains__):
            (last if holds_a_slot else first).append(EndRequest(key, list(alike)))
    return [*first, *last, *approvals]


def _check_range(instances: Instances, start: int, end: int) -> None:
    name = instances.key.name
    if end > instances.now + MAX_DAYS_AHEAD * DAY:
        raise InputError(f"{name} cannot be cancelled or marked more than {MAX_DAYS_AHEAD} days ahead")
    if end - start > MAX_BACKFILL_DAYS * DAY:
        raise InputError(f"the range is longer than {MAX_BACKFILL_DAYS:,} days: split it")
    if len(instances.record.timeline.times(start, end, MAX_INSTANCES + 1)) > MAX_INSTANCES:
        raise InputError(f"the range holds more than {MAX_INSTANCES:,} instances of {name}: split it")


def _manual_requests(runs: PipelineRuns, run: RunView, action: Action) -> list[EndRequest]:
    """A task that the run has not reached has no instance to end, so the request must not let it reach one."""
    assert run.manual
    begun = [each for each in run.tasks if each.origin is not None]
    wanted = [each for each in begun if each.state in UNFINISHED or (each.state, action) == _REPAIR]
    results = {runs.task_name(each.key): TaskResult[each.state.name] for each in begun}
    before = runs.progress(run.manual)
    before = before._replace(results={**before.results, **results}, due=()).advanced(runs.order.tasks)
    ended = {runs.task_name(each.key): TaskResult[EFFECTS[action].state.name] for each in wanted}
    after = before._replace(results={**before.results, **ended}).advanced(runs.order.tasks)
    if freed := [name for name in after.due if name not in before.due]:
        cure = f"if it may run, name the job instead of the Pipeline, such as {wanted[0].key.name}"
        raise InputError(f"this would start task {freed[0]}, which {runs.subject(run)} has not reached: {cure}")
    views = {each.key: runs.catalog.scheduled(each.key) for each in wanted if action == Action.MARK_SUCCEEDED}
    approvals = {key for key, view in views.items() if view and view.job and view.job.spec.external}
    wanted.sort(key=lambda each: (each.key in approvals, each.state == State.RUNNING.value))
    return [EndRequest(each.key, [run.planned], manual=True) for each in wanted]


def _checked(session: Session, plan: EndPlan, how: EndOptions) -> EndPlan:
    """Before the first request, so that a refusal of the last does not leave the others done."""
    marked = {(each.key, planned) for each in plan.requests for planned in each.times}
    for each in plan.requests if how.action == Action.MARK_SUCCEEDED and not how.force else ():
        refuse_early_approval(session, each.key, each.times, each.manual, marked)
    return plan


async def carry_out(session: Session, plan: EndPlan, how: EndOptions, report: Report) -> None:
    if how.dry_run:
        for request in plan.requests:
            report(request)
        return
    for pipeline, planned in plan.manual_runs:
        await _end_manual_run(session, pipeline, planned, how, report)
    await _send(session, [each for each in plan.requests if not each.manual], how, report)


async def _send(session: Session, endings: Sequence[EndRequest], how: EndOptions, report: Report) -> None:
    """Each request is answered before the next is sent, and is then reported."""
    for index, ending in enumerate(endings):
        try:
            start, end = ending.times[0], None if ending.manual else ending.times[-1] + 1
            done = await send_request(session, ending.key, how, start, end, ending.manual)
            report(ending._replace(done=len(ending.times) if done is None else done))
        except BaseException:  # Ctrl-C too
            if index:
                left = f"{len(endings) - index:,} of {len(endings):,} requests are not known to be done"
                session.tell(f"{left}. Run the same command again to finish", "warning")
            raise


async def _end_manual_run(session: Session, key: Key, planned: int, how: EndOptions, report: Report) -> None:
    """A task whose turn came just before the request starts all the same, and is ended in a further round."""
    async with watching(session, PIPELINES, key) as watched:
        watcher, deadline = watched.watcher, time.monotonic() + session.patience
        while time.monotonic() < deadline:
            watcher.catch_up()
            version = current(watched).metadata.resource_version
            await load_tasks(session, key)
            runs = PipelineRuns(session.catalog, key, time.time())
            latest = next((each for each in runs.manual() if each.planned == planned), None)
            if latest is None or latest.manual is None:
                return
            if endings := _manual_requests(runs, latest, how.action):
                await _send(session, endings, how, report)
                deadline = time.monotonic() + session.patience
            elif not runs.progress(latest.manual).is_open:
                return
            await watcher.until(lambda seen=version: watched.body["metadata"]["resourceVersion"] != seen)  # type: ignore[misc]
    raise Failure(f"the manual run has not ended after {session.patience} s: see rondo why pipeline/{key.name}")
