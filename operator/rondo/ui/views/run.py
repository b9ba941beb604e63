"""One run of a Pipeline: its graph, where its time went, and one of its tasks in detail."""

from http import HTTPStatus
from itertools import compress, pairwise

from rondo.api.base import Json, format_instant
from rondo.api.names import Key
from rondo.api.parameters import Deed
from rondo.api.reasons import Reason
from rondo.api.resources import PIPELINES, RUNS
from rondo.api.run import Run, RunTask
from rondo.api.scheduledjob_status import State, Trigger
from rondo.client.explain.health.verdict import health_of
from rondo.client.explain.instances import UNFINISHED, Instances, InstanceView, Status
from rondo.client.explain.picks import upstream_picks
from rondo.client.explain.pipeline_runs import PipelineRuns, RunView
from rondo.client.explain.record.tries import is_try_of
from rondo.client.explain.why.pipeline import why_without_tasks
from rondo.client.explain.why.runs import run_words
from rondo.history.record import readable_actions
from rondo.kinds.scheduledjob.runs.try_numbers import overall_tries, try_of
from rondo.planning.zoned_schedule import BEGINNING, END
from rondo.ui.problems import Notice, PageError
from rondo.ui.views.connections import facts, terms
from rondo.ui.views.drawing import DrawnEdge, draw
from rondo.ui.views.gantt import GanttBar, TaskTimes, deciding_chain, spans
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.instance import detail, explanation
from rondo.ui.views.pipeline import pipeline_terms
from rondo.ui.views.run_columns import run_facts, run_times, stored_runs
from rondo.ui.views.stale import sign_of

_LEAST_WIDTH, _HEIGHT = 72, 34


def named_run(inputs: ViewInputs, query: Query) -> Json:
    catalog, key = inputs.catalog, query.subject
    if (stored := catalog.run(key)) is None:
        raise inputs.missing(RUNS, key)
    owner = key._replace(name=stored.spec.pipeline)
    if catalog.body(PIPELINES, owner) is None:
        return _without_tasks(inputs, owner, stored)
    runs = PipelineRuns(catalog, owner, inputs.now)
    return _run(inputs, query, runs, runs.of(stored))


def planned_run(inputs: ViewInputs, query: Query) -> Json:
    """A planned time has a page before it has a Run, and after that has gone."""
    catalog, key, time = inputs.catalog, query.subject, query.instant("time") or 0
    if catalog.body(PIPELINES, key) is None:
        raise inputs.missing(PIPELINES, key)
    runs = PipelineRuns(catalog, key, inputs.now)
    if not any(job.history.timeline.contains(time) for job in runs.jobs.values()):
        message = f"{key.name} has no run planned for {format_instant(time)}."
        raise PageError(HTTPStatus.NOT_FOUND, Notice("No such run", message))
    return _run(inputs, query, runs, runs.at(time, [_in_brief(runs, job, time) for job in runs.jobs.values()]))


def _in_brief(runs: PipelineRuns, job: Instances, time: int) -> InstanceView:
    """Of a plain success, the Run has all that the charts need, and it is far quicker to read than the job."""
    entry = runs.siblings.entry(runs.task_name(job.key), time)
    if entry and entry.state == State.SUCCEEDED and job.states_at([time]) == [Status.SUCCEEDED]:
        is_stale = any(job.history.outcomes.staleness([time]))
        brief = InstanceView(job.key, time, Status.SUCCEEDED, try_number=entry.try_number, stale=is_stale)
        return brief._replace(started_at=entry.started_at, finished_at=entry.finished_at)
    return job.at(time)


def _without_tasks(inputs: ViewInputs, owner: Key, run: Run) -> Json:
    """Its Pipeline does not exist, or the user may not read that."""
    facts = {"time": run.planned, "runName": run.metadata.name, "state": run.status.phase or Status.UNKNOWN}
    return {"pipeline": owner._asdict(), **facts, "tasks": [], **explanation(inputs, why_without_tasks(run))}


def _run(inputs: ViewInputs, query: Query, runs: PipelineRuns, run: RunView) -> Json:
    members = {runs.task_name(each.key): each for each in run.members}
    courses = {name: _course(inputs, runs, run, each) for name, each in members.items()}
    data, chain = run_facts(run), deciding_chain(courses)
    began = min((each.start for course in courses.values() for each in course.tries), default=None)
    ended = max((end for course in courses.values() for end in course.ends), default=None)
    start, end = _axis(run, began or ended, inputs.now if run.state in UNFINISHED else ended)
    tasks = [
        {"task": name, "state": sign_of(each)}
        | {"spans": [tuple(one) for one in spans(courses[name], courses, start, end)] if began or ended else []}
        for name, each in members.items()
    ]
    nodes = {each.key: {"label": name, "state": sign_of(each)} for name, each in members.items()}
    arrows = [
        DrawnEdge(members[before].key, each.key, (), {"from": before, "to": name})
        for name, each in members.items()
        for before in courses[name].before
        if before in members
    ]
    chosen = members.get(query.text("task")) or min(members.values(), key=_dullness, default=None)
    earlier = run_times(runs, BEGINNING, run.planned, 1)
    later = run_times(
        runs, run.planned + 1, END if inputs.catalog.from_files else inputs.now + 1, 1, newest_first=False
    )
    trouble = health_of(inputs.catalog, RUNS, run.stored.metadata.key, inputs.now).trouble if run.stored else None
    return data | {
        "pipeline": pipeline_terms(runs),
        "runName": run.name,
        "parent": run.stored and _parent(inputs, run.stored),
        "startedAt": data["startedAt"] or began,
        "finishedAt": data["finishedAt"] or (None if run.state in UNFINISHED else ended),
        "message": run_words(runs, run, any(each.reason == Reason.EARLIER_RUN for each in run.tasks)).message,
        **inputs.trouble(trouble),
        "parameters": _parameters(runs, run),
        "tasks": tasks,
        "axis": {"from": start, "to": end},
        "chain": chain,
        "drawing": draw(nodes, arrows, _LEAST_WIDTH, _HEIGHT) if nodes else None,
        "selected": chosen and _selected(inputs, runs, chosen),
        "previous": _neighbour(runs, earlier),
        "next": _neighbour(runs, later),
    }


def _parent(inputs: ViewInputs, run: Run) -> Json | None:
    """The instance of another Pipeline's task that has started it."""
    if not (run.parent_job and (job := inputs.instances(run.parent_job))):
        return None
    found = (*job.manual_at(run.planned), job.at(run.planned))
    own = (each for each in found if inputs.catalog.child_run(job.key, each.planned, each.run_id) is run)
    return next(map(facts, own), None)


def _neighbour(runs: PipelineRuns, times: list[int]) -> Json | None:
    if not times:
        return None
    stored = [run for run in stored_runs(runs) if run.planned == times[0]]
    return {
        "time": times[0],
        "run": stored[0].metadata.name if stored and all(run.is_manual for run in stored) else None,
    }


def _axis(run: RunView, began: int | None, ended: int | None) -> tuple[int, int]:
    """From the planned time, unless the run began so long after it that its own work would be hard to see."""
    created = run.stored.metadata.creation_timestamp if run.stored else None
    start = min(filter(None, (began, created)), default=run.planned)
    end = max(ended or start, start + 1)
    return run.planned if 0 <= start - run.planned <= end - start else start, end


def _course(inputs: ViewInputs, runs: PipelineRuns, run: RunView, task: InstanceView) -> TaskTimes:
    job, name = runs.jobs[task.key], runs.task_name(task.key)
    rules, entry = run.order.rules(name), runs.siblings.entry(name, run.id)
    has_others = not run.manual and len(job.job.spec.depends_on) > len(rules.after)
    picks = upstream_picks(inputs.catalog, task.key, task.planned) if has_others else []
    others = (theirs.at(pick.times[-1]) for pick in picks if pick.times and (theirs := inputs.instances(pick.key)))
    ended_at = None if task.state in UNFINISHED else task.finished_at or (entry.finished_at if entry else None)
    other_ends = [each.finished_at for each in others if each.finished_at]
    tries, is_external = _tries(job, task, entry), bool(job.job.spec.external)
    return TaskTimes(task.state, tries, ended_at, rules.before, other_ends, is_external, _suspensions(job, run, task))


def _suspensions(job: Instances, run: RunView, task: InstanceView) -> list[tuple[int, int]]:
    """They hold only scheduled work. A job may have been suspended since its creation, which is not on record."""
    first = next((one for one in reversed(job.runs_at(task.planned)) if one.trigger != Trigger.MANUAL), task)
    if run.manual or first.trigger == Trigger.BACKFILL or not (record := job.job.status.record):
        return []
    changes = [each for each in reversed(readable_actions(record)) if each.action in (Deed.SUSPEND, Deed.RESUME)]
    edges = pairwise([0, *(each.at for each in changes), job.now])
    were_suspended = [*(each.action == Deed.RESUME for each in changes), job.job.spec.suspend]
    return list(compress(edges, were_suspended))


def _tries(job: Instances, task: InstanceView, entry: RunTask | None) -> list[GanttBar]:
    """The record lacks the try that is running, and those of long ago, of which the Run knows the last."""
    own = [one for one in reversed(job.runs_at(task.planned)) if is_try_of(task, try_of(one), one.trigger)]
    numbers = overall_tries((try_of(one), one.trigger) for one in own)
    found = [GanttBar(one.state, one.started_at, one.finished_at, numbers[try_of(one)], one.retried) for one in own]
    last = task if task.started_at or not entry else entry
    if last.started_at and (task.state == Status.RUNNING or not found):
        number = (found[-1].number or 0) + 1 if found else last.try_number
        found.append(GanttBar(last.state, last.started_at, last.finished_at or job.now, number))
    return found


def _dullness(task: InstanceView) -> tuple[int, int]:
    """The task that opens first is the one that most needs a person, or else the last that ran."""
    pressing = (task.state == Status.FAILED, task.reason == Reason.AWAITING_MARK, task.state == Status.RUNNING)
    return (*pressing, task.state in UNFINISHED, True).index(True), -(task.started_at or 0)


def _selected(inputs: ViewInputs, runs: PipelineRuns, task: InstanceView) -> Json:
    job = runs.jobs[task.key]
    task = task if task.trigger else job.at(task.planned)  # all of it
    names = inputs.names(task.key) | {"task": runs.task_name(task.key), "zone": job.zone.key}
    data = facts(task) | terms(job.job) | names
    # A manual run gets its instances with its turn.
    has_instance = data["manual"] or task.trigger != Trigger.MANUAL
    return data | (detail(inputs, job, task) if has_instance else {})


def _last_values(job: Instances, task: InstanceView) -> dict[str, str]:
    return next((one.parameters or {} for one in job.runs_at(task.planned) if one.trigger != Trigger.MANUAL), {})


def _parameters(runs: PipelineRuns, run: RunView) -> list[Json]:
    """Tasks may differ in their defaults, and in what a repair gave them."""
    found: dict[tuple[str, str, bool], None] = {}
    for task in run.members:
        job = runs.jobs[task.key]
        if declared := job.job.spec.parameters:
            given = run.stored.overrides if run.stored and run.manual else _last_values(job, task)
            found |= {(one.name, given.get(one.name, one.default), one.name not in given): None for one in declared}
    return [{"name": name, "value": value, "isDefault": is_default} for name, value, is_default in sorted(found)]
