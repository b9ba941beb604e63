"""`rondo resume`."""

from rondo.cli.commands.suspend import set_suspend
from rondo.cli.options import Names, Note, Output, Selector, Target, cluster_command, one_of
from rondo.cli.output import Format


@cluster_command
async def resume_command(
    target: Target, jobs: Names = None, selector: Selector = None, note: Note = None, output: Output = Format.TEXT
) -> None:
    """Resume jobs, Pipelines or Backfills. A ScheduledJob's concurrencyPolicy decides which missed times still run."""
    one_of(jobs, selector)
    async with target.connect() as session:
        await set_suspend(session, jobs or [], selector, note, output, suspend=False)
