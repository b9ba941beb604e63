"""`rondo completion`."""

from typing import Annotated, Literal

import typer

from rondo.cli.kubectl import COMPLETE_VARIABLE

Shell = Literal["bash", "zsh", "fish", "powershell"]


def completion_command(shell: Annotated[Shell, typer.Argument(show_default=False)]) -> None:
    """Print the script that completes commands and job names: `source <(rondo completion bash)`."""
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    typer.echo(get_completion_script(prog_name="rondo", complete_var=COMPLETE_VARIABLE, shell=shell))
