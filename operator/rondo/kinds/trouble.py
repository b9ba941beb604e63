"""What a health check finds, and how its message ends in the next command."""

from typing import NamedTuple

from rondo.api.base import ObjectMeta
from rondo.api.commands import Command, see_events
from rondo.api.conditions import Finding, clip
from rondo.api.limits import MAX_MESSAGE_BYTES
from rondo.api.reasons import Reason


class Assessment(NamedTuple):
    trouble: Finding | None = None
    changes_at: float | None = None
    """When the passing of time alone may change the answer."""


def trouble(reason: str, cause: str, command: Command | None) -> Finding:
    """A long cause is shortened, so that the command always survives in a condition."""
    room = MAX_MESSAGE_BYTES - len(Finding(reason, command=command).message.encode())
    return Finding(reason, clip(cause.rstrip(". "), room), command=command)


def not_ready(kind: str, about: ObjectMeta, problem: Finding) -> Finding:
    return trouble(Reason.NOT_READY, f"{problem.reason}: {problem.message}", see_events(about.key, f"{kind.lower()}/"))
