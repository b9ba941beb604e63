"""`rondo validate`."""

import time
from typing import Annotated

import typer

from rondo.cli.files import DefaultNamespace, Filenames, MoreFilenames, Recursive, print_problems
from rondo.errors import InputError, count
from rondo.manifests.read import read_manifests
from rondo.manifests.validate import creation_problems, validate


def validate_command(
    filenames: Filenames,
    more: MoreFilenames = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Allow references to jobs, Pools and Calendars that are not in the files.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    namespace: DefaultNamespace = "default",
    recursive: Recursive = False,
) -> None:
    """Check manifests, and the dependencies between them. Needs no cluster; exits 1 on a mistake."""
    manifests = read_manifests([*filenames, *(more or ())], recursive)
    report = validate(manifests, namespace, partial=partial)
    if not report.checked and not report.errors:
        print_problems(report.problems)
        raise InputError("the input has no ScheduledJob, no Pipeline and none of Rondo's other kinds")
    report.problems += creation_problems(report, int(time.time()))
    print_problems(report.problems)
    errors, warnings = len(report.errors), len(report.problems) - len(report.errors)
    others = f", {report.passed_over} of other kinds ignored" if report.passed_over else ""
    typer.echo(
        f"{count(report.checked, 'object')} checked{others}: {count(errors, 'error')}, {count(warnings, 'warning')}"
    )
    raise typer.Exit(1 if errors or (strict and warnings) else 0)
