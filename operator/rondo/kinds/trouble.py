"""What a health check finds, and how its message ends in the next command."""

import shlex
from typing import NamedTuple

from rondo.api.base import ObjectMeta
from rondo.api.conditions import Finding, clip
from rondo.api.limits import MAX_MESSAGE_BYTES
from rondo.api.reasons import Reason


class Assessment(NamedTuple):
    trouble: Finding | None = None
    changes_at: float | None = None
    """When the passing of time alone may change the answer."""


def trouble(reason: Reason, cause: str, about: ObjectMeta, *command: str) -> Finding:
    """A long cause is shortened, so that the command always survives."""
    stop = "" if cause.endswith("?") else "."
    advice = f"{stop} Run: {shlex.join([*command, '-n', about.namespace])}"
    return Finding(reason, clip(cause.rstrip(". "), MAX_MESSAGE_BYTES - len(advice.encode())) + advice)


def not_ready(kind: str, about: ObjectMeta, problem: Finding) -> Finding:
    cause = f"{problem.reason}: {problem.message}"
    return trouble(Reason.NOT_READY, cause, about, "kubectl", "describe", f"{kind.lower()}/{about.name}")
