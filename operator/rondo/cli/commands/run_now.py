"""`rondo run-now`."""

from typing import Annotated

import typer

from rondo.api.base import Json
from rondo.api.continuousjob import EndedRun, RunOutcome
from rondo.api.names import Key
from rondo.api.resources import PIPELINES, Resource
from rondo.cli.exit_codes import ExitCode
from rondo.cli.options import Note, Output, Parameters, Target, Timeout, job_argument, overrides_in
from rondo.cli.output import Format, conclusion, instance_data, show_result, utc
from rondo.cli.run_results import show_run
from rondo.client.actions.run_now import ContinuousRun, run_now
from rondo.client.actions.run_pipeline import run_pipeline
from rondo.client.cluster.finding import BOTH_KINDS, find, kind_in
from rondo.client.cluster.session import Session
from rondo.client.explain.instances import Status
from rondo.client.explain.times import span
from rondo.kube.errors import Forbidden


async def run_now_command(
    target: Target,
    job: Annotated[
        str, job_argument("A name, sj/NAME, conj/NAME, pipeline/NAME or pipeline/NAME/TASK.", *BOTH_KINDS, PIPELINES)
    ],
    parameters: Parameters = None,
    note: Note = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the run, and exit 1 unless it succeeds.")] = False,
    give_up: Timeout = None,
    output: Output = Format.TEXT,
) -> None:
    """Start an extra run that ignores dependencies and suspension, or restart a ContinuousJob.

    For pipeline/NAME it creates a Run, in which every task runs once, in its order.
    """
    overrides = overrides_in(parameters)
    async with target.connect() as session:
        kind, key = await _find(session, job)
        if kind == PIPELINES:
            show_run(session, await run_pipeline(session, key, wait, give_up, overrides, note), wait, output)
            return
        run = await run_now(session, kind, key, wait, give_up, overrides, note)
    if isinstance(run, ContinuousRun):
        subject, data, ended = f"{key.name} run {run.number}", _run_data(key, *run), run.ended
        took = f" in {span(ended.time - ended.started_at)}" if ended else ""
        message = ended.message if ended and ended.outcome != RunOutcome.SUCCEEDED else ""
    else:
        subject, data = session.subject(key, run.planned, manual=True), instance_data(run)
        took = f" in {span(run.finished_at - run.started_at)}" if run.started_at and run.finished_at else ""
        took += f" on try {run.try_number}" if (run.try_number or 1) > 1 else ""
        message = run.message
    show_result(conclusion(subject, data["state"], took, message) if wait else f"{subject} requested", data, output)
    if wait and data["state"] != Status.SUCCEEDED:
        raise typer.Exit(ExitCode.FAILED)


async def _find(session: Session, job: str) -> tuple[Resource, Key]:
    try:
        return await find(session, job, *BOTH_KINDS, PIPELINES)
    except Forbidden:
        if kind_in(job) != PIPELINES or job.count("/") != 1:
            raise
        return PIPELINES, Key(session.namespace, job.partition("/")[2])  # the right to create Runs is enough


def _run_data(key: Key, number: int, ended: EndedRun | None) -> Json:
    return {
        "namespace": key.namespace,
        "job": key.name,
        "run": number,
        "state": ended and ended.outcome,
        "reason": ended and ended.reason,
        "message": ended and ended.message,
        "startedAt": utc(ended.started_at if ended else None),
        "finishedAt": utc(ended.time if ended else None),
    }
