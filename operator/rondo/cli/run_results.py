"""How `run-now` and `rerun` show a Pipeline's manual run."""

import time

import typer

from rondo.api.resources import PIPELINES
from rondo.api.run import Run
from rondo.api.scheduledjob_status import State
from rondo.cli.exit_codes import ExitCode
from rondo.cli.output import Format, conclusion, instance_data, show_result, tell, utc
from rondo.client.cluster.session import Session
from rondo.client.explain.pipeline_runs import PipelineRuns
from rondo.client.explain.times import RUN_PREFIX
from rondo.client.explain.why.advice import rfc3339
from rondo.kinds.run.status import in_words


def show_run(session: Session, run: Run, has_waited: bool, output: Format) -> None:
    """After waiting, it exits with 1 unless the run has succeeded."""
    key, name, status = run.metadata.key._replace(name=run.spec.pipeline), RUN_PREFIX + run.metadata.name, run.status
    subject, tasks, state, look = name, [], status.phase or State.QUEUED, [name]
    if session.catalog.body(PIPELINES, key):
        runs = PipelineRuns(session.catalog, key, time.time())
        view = runs.of(run)
        subject, tasks = runs.subject(view), view.tasks
        if session.catalog.hides_runs(key.namespace):
            look = [runs.selection.name, rfc3339(run.planned, runs.zone)]
    data = {
        "namespace": key.namespace,
        "pipeline": key.name,
        "run": run.metadata.name,
        "plannedTime": utc(run.planned),
        "state": state,
        "tasks": [instance_data(each) for each in tasks],
    }
    words = "; ".join(filter(None, (in_words(status.counts) if status.counts else "", status.message)))
    show_result(conclusion(subject, state, "", words) if has_waited else f"{subject} requested", data, output)
    why = session.command("rondo", "why", *look, "-n", key.namespace)
    if not has_waited:
        tell(f"To see how it is doing: {why}")
    elif state != State.SUCCEEDED:
        tell(f"See {why}")
        raise typer.Exit(ExitCode.FAILED)
