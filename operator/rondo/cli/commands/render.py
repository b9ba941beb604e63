"""`rondo render`."""

import typer

from rondo.cli.files import DefaultNamespace, Filenames, MoreFilenames, Recursive, print_problems
from rondo.errors import InputError
from rondo.manifests.read import read_manifests
from rondo.manifests.validate import validate
from rondo.manifests.write import write_documents


def render_command(
    filenames: Filenames,
    more: MoreFilenames = None,
    namespace: DefaultNamespace = "default",
    recursive: Recursive = False,
) -> None:
    """Print the ScheduledJobs that the Pipelines in some manifests become, upstream first. Needs no cluster."""
    report = validate(read_manifests([*filenames, *(more or ())], recursive), namespace, partial=True)
    print_problems(report.problems)
    if report.errors:
        raise typer.Exit(1)
    if not (jobs := [source.body for source in report.sources.values() if source.as_written]):
        raise InputError("the input has no Pipeline")
    typer.echo(write_documents(jobs), nl=False)
