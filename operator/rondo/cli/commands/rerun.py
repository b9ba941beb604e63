"""`rondo rerun`."""

from typing import Annotated

import typer

from rondo.api.backfill import Reprocess
from rondo.cli.options import Jobs, Selector, Target, Time, job_and_time
from rondo.cli.repairs import RepairFlags, run_repair
from rondo.client.actions.pipelines import select_for_change
from rondo.client.actions.repair_requests import rerun_request


async def rerun_command(
    target: Target,
    flags: RepairFlags,
    job: Jobs = None,
    when: Time = None,
    selector: Selector = None,
    reprocess: Annotated[
        Reprocess,
        typer.Option(
            case_sensitive=False,
            help="Which of a Pipeline's tasks, and of the upstream or downstream "
            "instances, to run. The values are those of rondo backfill.",
        ),
    ] = Reprocess.ALL,
) -> None:
    """Run one instance again. Once it succeeds, the instances that wait for it start automatically.

    For pipeline/NAME, all tasks run again in order. Add --reprocess Failed to run only those that did not succeed.
    """
    job, when = job_and_time(job, when, selector)
    if when is None:
        raise typer.BadParameter(
            "give the TIME of the instance to rerun, or `last` for the latest one", param_hint="TIME"
        )
    options = flags.options(reprocess)
    async with target.connect() as session:
        request = rerun_request(session, await select_for_change(session, job, selector), when, options)
        await run_repair(session, request, flags)
