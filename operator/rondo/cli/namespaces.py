"""The value of an option that names a namespace."""

import re

import typer

from rondo.api.dependency import NAMESPACE_PATTERN
from rondo.errors import shown


def namespace_name(text: str) -> str:
    """The API server lists any name as an empty namespace, so a slip would go unnoticed."""
    if not re.fullmatch(NAMESPACE_PATTERN, text):
        raise typer.BadParameter(f"{shown(text)} is not a valid namespace: give one name, in lower case")
    return text
