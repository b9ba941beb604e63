"""`rondo run-now`."""

from typing import Annotated

import typer

from rondo.api.base import Json
from rondo.api.continuousjob import EndedRun, RunOutcome
from rondo.api.names import Key
from rondo.api.resources import PIPELINES
from rondo.cli.exit_codes import ExitCode
from rondo.cli.options import Job, Note, Output, Parameters, Target, Timeout, overrides_in
from rondo.cli.output import Format, instance_data, paint, show_result, tell, utc
from rondo.client.actions.run_now import ContinuousRun, run_now
from rondo.client.actions.run_pipeline import run_pipeline
from rondo.client.cluster.finding import BOTH_KINDS, find
from rondo.client.cluster.session import Session
from rondo.client.explain.instances import Status
from rondo.client.explain.pipeline_runs import PipelineRuns, RunView
from rondo.client.explain.times import span
from rondo.client.explain.why.advice import rfc3339


async def run_now_command(
    target: Target,
    job: Job,
    parameters: Parameters = None,
    note: Note = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the run, and exit 1 unless it succeeds.")] = False,
    give_up: Timeout = None,
    output: Output = Format.TEXT,
) -> None:
    """Start an extra run that ignores dependencies and suspension, or restart a ContinuousJob.

    For pipeline/NAME every task runs once, in its order.
    """
    overrides = overrides_in(parameters)
    async with target.connect() as session:
        kind, key = await find(session, job, *BOTH_KINDS, PIPELINES)
        if kind == PIPELINES:
            runs, begun = await run_pipeline(session, key, wait, give_up, overrides, note)
            _show_pipeline_run(session, runs, begun, wait, output)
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
    show_result(_conclusion(subject, data["state"], took, message) if wait else f"{subject} requested", data, output)
    if wait and data["state"] != Status.SUCCEEDED:
        raise typer.Exit(ExitCode.FAILED)


def _show_pipeline_run(session: Session, runs: PipelineRuns, run: RunView, wait: bool, output: Format) -> None:
    key, subject = runs.key, runs.subject(run)
    data = {"namespace": key.namespace, "pipeline": key.name, "plannedTime": utc(run.planned), "state": run.state}
    line = _conclusion(subject, run.state, "", run.tally) if wait else f"{subject} requested"
    show_result(line, data | {"tasks": [instance_data(each) for each in run.tasks]}, output)
    if wait and run.state != Status.SUCCEEDED:
        look = "rondo", "why", runs.selection.name, rfc3339(run.planned, runs.zone), "-n", key.namespace
        tell(f"See {session.command(*look)}")
        raise typer.Exit(ExitCode.FAILED)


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


def _conclusion(subject: str, state: str, took: str, message: str) -> str:
    return f"{subject} {paint(state.lower(), state)}{took}" + (f": {paint(message)}" if message else "")
