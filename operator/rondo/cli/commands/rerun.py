"""`rondo rerun`."""

from typing import Annotated

import typer

from rondo.api.backfill import Reprocess
from rondo.cli.options import (
    Jobs,
    Note,
    Output,
    Parameters,
    Selector,
    Target,
    Time,
    Timeout,
    cluster_command,
    job_and_time,
    overrides_in,
)
from rondo.cli.output import Format
from rondo.cli.repairs import (
    DefaultParameters,
    Downstream,
    DryRun,
    IgnoreDependencies,
    MaxConcurrent,
    Upstream,
    Wait,
    run_repair,
)
from rondo.client.actions.pipelines import select_for_change
from rondo.client.actions.repair_requests import RepairOptions, rerun_request


@cluster_command
async def rerun_command(
    target: Target,
    job: Jobs = None,
    when: Time = None,
    selector: Selector = None,
    downstream: Downstream = False,
    upstream: Upstream = False,
    reprocess: Annotated[
        Reprocess,
        typer.Option(
            case_sensitive=False,
            help="Which of a Pipeline's tasks, and of the upstream or downstream "
            "instances, to run. The values are those of rondo backfill.",
        ),
    ] = Reprocess.ALL,
    ignore_dependencies: IgnoreDependencies = False,
    max_concurrent: MaxConcurrent = 1,
    parameters: Parameters = None,
    default_parameters: DefaultParameters = False,
    note: Note = None,
    dry_run: DryRun = False,
    wait: Wait = False,
    give_up: Timeout = None,
    output: Output = Format.TEXT,
) -> None:
    """Run one instance again. Once it succeeds, the instances that wait for it start automatically.

    For pipeline/NAME, all tasks run again in order. Add --reprocess Failed to run only those that did not succeed.
    """
    job, when = job_and_time(job, when, selector)
    if when is None:
        raise typer.BadParameter(
            "give the TIME of the instance to rerun, or `last` for the latest one", param_hint="TIME"
        )
    overrides = overrides_in(parameters)
    options = RepairOptions(
        reprocess, upstream, downstream, ignore_dependencies, max_concurrent, overrides, default_parameters
    )
    async with target.connect() as session:
        request = rerun_request(session, await select_for_change(session, job, selector), when, options)
        await run_repair(session, request, note, dry_run, wait, give_up, output)
