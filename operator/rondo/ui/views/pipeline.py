"""A Pipeline as a grid of its tasks against its runs."""

from rondo.api.base import Json
from rondo.api.pipeline import Pipeline
from rondo.api.resources import PIPELINES
from rondo.api.scheduledjob_status import Trigger
from rondo.client.explain.instances import UNFINISHED, Status
from rondo.client.explain.pipeline_runs import PipelineRuns, RunView
from rondo.planning.zoned_schedule import BEGINNING
from rondo.ui.views.connections import terms
from rondo.ui.views.inputs import Query, ViewInputs

RUNS = 14
_PRESSING = (*UNFINISHED, Status.FAILED)


def pipeline(inputs: ViewInputs, query: Query) -> Json:
    catalog, key = inputs.catalog, query.subject
    if catalog.body(PIPELINES, key) is None:
        raise inputs.missing(PIPELINES, key)
    trouble = inputs.summary(PIPELINES, key).health.trouble
    data: Json = {"kind": PIPELINES.kind, **key._asdict(), **inputs.trouble(trouble)}
    if not isinstance(found := catalog.subject(PIPELINES, key), Pipeline):
        return data | {"tasks": [], "runs": []}
    spec, runs = found.spec, PipelineRuns(catalog, key, inputs.now)
    before = query.instant("before")
    latest = runs.between(BEGINNING, min(before or inputs.now + 1, inputs.now + 1), RUNS + 1)
    # A manual run may stand for any time, and must be in sight for as long as it is open or has failed.
    shown = {run.id for run in latest[:RUNS]}
    pressing = (run for run in ([] if before else runs.manual()) if run.state in _PRESSING or run.planned > inputs.now)
    listed = [*latest[:RUNS], *[run for run in pressing if run.id not in shown][:RUNS]]
    parameters = {each["name"]: each for job in runs.jobs.values() for each in terms(job.job)["parameters"]}
    return data | {
        "schedule": spec.schedule,
        "zone": spec.time_zone,
        "suspend": spec.suspend,
        "next": None if spec.suspend else found.status.next_schedule_time,
        "parameters": list(parameters.values()),
        "tasks": [{"task": runs.task_name(job), **job._asdict()} for job in runs.jobs],
        "runs": [_run(run) for run in sorted(listed, key=lambda run: (run.planned, run.manual))],
        "earlier": latest[RUNS].planned + 1 if latest[RUNS:] else None,
    }


def _run(run: RunView) -> Json:
    cells = {
        each.key.name: {"state": each.state, "manual": each.origin if each.trigger == Trigger.MANUAL else None}
        for each in run.tasks
    }
    return {
        "time": run.planned,
        "manual": run.manual,
        "name": run.name,
        "run": run.name if run.manual else None,
        "state": run.state,
        "trigger": run.stored and run.stored.status.trigger,
        "states": sorted({each.state for each in run.members} or {run.state}),
        "cells": cells,
    }
