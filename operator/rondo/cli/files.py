"""What the commands that read manifests share."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from rondo.cli.namespaces import namespace_option
from rondo.cli.output import tell
from rondo.manifests.read import Problem


def file_option(text: str) -> Any:
    return typer.Option("--filename", "-f", metavar="FILE...", help=text)


Filenames = Annotated[list[str], file_option("Files or folders of manifests; - is standard input.")]
# The shell turns `-f *.yaml` into one option and further arguments.
MoreFilenames = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="[FILE]...")]
Recursive = Annotated[bool, typer.Option("--recursive", "-R", help="Read subfolders too.")]
DefaultNamespace = Annotated[str, namespace_option("The namespace for objects that do not set one.")]


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        tell(str(problem), "warning" if problem.flaw.warning else "error")
