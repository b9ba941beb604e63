"""`rondo kustomize`."""

from pathlib import Path
from typing import Annotated

import typer

from rondo.api.generate.kustomize import SIGNATURE, component_files
from rondo.cli.output import tell
from rondo.errors import InputError

# kustomize refuses a folder that has one of these beside kustomization.yaml.
_OTHER_KUSTOMIZATIONS = ("kustomization.yml", "Kustomization")


def kustomize_command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder to write to, such as base/rondo. Keep nothing else in it.")
    ],
) -> None:
    """Write a component with which kustomize patches, renames and labels Rondo's kinds as it does a CronJob."""
    files = component_files()
    try:
        for path in (folder / name for name in (*files, *_OTHER_KUSTOMIZATIONS)):
            if path.exists() and SIGNATURE.encode() not in path.read_bytes():
                raise InputError(
                    f"{path} was not written by this command, so nothing was changed: "
                    f"give the component a folder of its own, such as {folder / 'rondo'}"
                )
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}: name a folder that you can write") from None
    tell(f"Wrote the component to {folder}. In each kustomization that lists Rondo's objects under resources, add its")
    tell(f"path from there, like this: components: [{folder.resolve().name}]")
