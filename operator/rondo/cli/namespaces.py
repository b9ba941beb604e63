"""An option that names a namespace."""

import re
from typing import Any

import typer

from rondo.api.dependency import NAMESPACE_PATTERN
from rondo.errors import shown


def namespace_name(text: str) -> str:
    """The API server lists any name as an empty namespace, so a slip would go unnoticed."""
    if not re.fullmatch(NAMESPACE_PATTERN, text):
        raise typer.BadParameter(f"{shown(text)} is not a valid namespace: give one name, in lower case")
    return text


def namespace_option(text: str, default: str | bool = True, panel: str | None = None) -> Any:
    flags = "--namespace", "-n"
    return typer.Option(
        *flags, parser=namespace_name, metavar="NAME", help=text, show_default=default, rich_help_panel=panel
    )
