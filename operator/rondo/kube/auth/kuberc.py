"""The credential plugins that the user's preferences for kubectl allow."""

import os
import shutil
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from rondo.api.base import Model
from rondo.kube.auth.kubeconfig import first_problem, read_document


class _Allowed(Model):
    command: str = ""
    name: str = ""  # what kubectl 1.35 calls the command


class _Preferences(Model):
    credential_plugin_policy: Literal["", "AllowAll", "DenyAll", "Allowlist"] | None = None
    credential_plugin_allowlist: tuple[_Allowed, ...] | None = None


def check_allowed(command: str) -> None:
    """Raises ValueError, with words that follow the plugin's name."""
    named = os.environ.get("KUBERC")
    file = named or os.path.expanduser("~/.kube/kuberc")  # noqa: PTH111 (a pod may have no home)
    if named == "off" or os.environ.get("KUBECTL_KUBERC") == "false" or not (named or os.path.exists(file)):  # noqa: PTH110
        return
    try:
        preferences = _Preferences.model_validate(read_document(Path(file)))
    except ValidationError as error:
        raise ValueError(f"is not run, because {file} has a mistake: {first_problem(error)}") from None
    policy, allowlist = preferences.credential_plugin_policy, preferences.credential_plugin_allowlist
    if policy == "DenyAll":
        raise ValueError(f"is not run, because {file} has credentialPluginPolicy: DenyAll")
    if policy == "Allowlist" or allowlist is not None:
        allowed = {each.command or each.name for each in allowlist or ()}
        if command not in allowed and (shutil.which(command) or "") not in map(shutil.which, allowed):
            raise ValueError(f"is not in the credentialPluginAllowlist of {file}: add it there if you trust it")
