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
from rondo.api.scheduledjob_status import Action, State, Trigger
from rondo.client.actions.outcomes import (
    EndOptions,
    NamedTime,
    refuse_early_approval,
    refuse_without_history,
    send_request,
)
from rondo.client.cluster.selected_times import Ranges, ranges_at, ranges_between
from rondo.client.cluster.session import Session
from rondo.client.cluster.surroundings import load_context
from rondo.client.explain.instances import UNFINISHED, Instances
from rondo.client.explain.pipeline_runs import PipelineRuns, RunView
from rondo.client.explain.selection import Selection
from rondo.errors import InputError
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


Report = Callable[[EndRequest], None]


async def plan_at(session: Session, chosen: Selection, times: Sequence[NamedTime], how: EndOptions) -> EndPlan:
    await load_context(session)
    if not chosen.pipeline:
        spans = [ranges_at(session, chosen, each.text) for each in times]
        return _checked(session, EndPlan(_requests(session, spans, how.action)), how)
    runs = PipelineRuns(session.catalog, chosen.pipeline, time.time())
    found = sorted((runs.find(*each) for each in times), key=lambda run: -run.planned)
    spans = [dict.fromkeys(chosen.jobs, (run.planned, run.planned + 1)) for run in found if not run.manual]
    requests = [each for run in found if run.manual for each in _manual_requests(runs, run, how.action)]
    requests += _requests(session, spans, how.action)
    return _checked(session, EndPlan(requests), how)


async def plan_between(session: Session, chosen: Selection, start: str, end: str | None, how: EndOptions) -> EndPlan:
    await load_context(session)
    ranges = ranges_between(session, chosen, start, end)
    return _checked(session, EndPlan(_requests(session, [ranges], how.action)), how)


def _requests(session: Session, newest_first: Sequence[Ranges], action: Action) -> list[EndRequest]:
    """Downstream first. Jobs that hold a slot of a pool come last, since another of these may be next for it.

    Approvals follow them, upstream first: the operator gives each only once what it waits for has been marked.
    """
    first, last, approvals = list[EndRequest](), list[EndRequest](), list[EndRequest]()
    jobs = {key: session.instances(key) for ranges in newest_first for key in ranges}
    spans = ((key, *ranges[key]) for key in reversed(jobs) for ranges in newest_first if key in ranges)
    for key, start, end in spans:
        instances = jobs[key]
        if _is_spared(instances, action) and len(jobs) > 1:
            continue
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
    """In the same order as for a planned time."""
    wanted = [each.key for each in run.tasks if each.state in UNFINISHED or (each.state, action) == _REPAIR]
    wanted = [key for key in wanted if not _is_spared(runs.jobs[key], action)]
    approvals = [key for key in wanted if runs.jobs[key].job.spec.external and action == Action.MARK_SUCCEEDED]
    others = [key for key in reversed(wanted) if key not in approvals]
    return [EndRequest(key, [run.planned], manual=True) for key in (*others, *approvals)]


def _is_spared(instances: Instances, action: Action) -> bool:
    """A teardown runs after the tasks before it were cancelled or marked failed, and is skipped if none had started."""
    task = instances.job.spec.task
    return task is not None and task.teardown_of is not None and action != Action.MARK_SUCCEEDED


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
    await _send(session, plan.requests, how, report)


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
