"""What the commands that look at objects say about their health."""

import time
from collections.abc import Iterable

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import Resource
from rondo.cli.output import tell
from rondo.client.cluster.session import Session
from rondo.client.explain.health.liveness import PATIENCE_SECONDS
from rondo.client.explain.health.verdict import Health, health_of
from rondo.errors import OPERATOR_HINT


def patience_of(session: Session) -> int:
    """A longer --request-timeout is for a slow connection, and does not excuse a stopped operator."""
    return min(session.patience, PATIENCE_SECONDS)


def warn_if_behind(found: Iterable[tuple[Key, Health]]) -> None:
    """Once, since one stopped operator is behind with many objects."""
    for key, health in found:
        if health.behind:
            tell(f"{key.name}: {health.behind}, so this may be out of date: {OPERATOR_HINT}", "warning")
            return


def checked_health(session: Session, kind: Resource, keys: Iterable[Key]) -> dict[Key, Health]:
    found = {key: health_of(session.catalog, kind, key, time.time(), patience_of(session)) for key in keys}
    warn_if_behind(found.items())
    return found


def not_healthy(kind: Resource, key: Key, health: Health) -> str | None:
    trouble = health.trouble
    return f"{kind.kind} {key.name} is not healthy ({trouble.reason}): {trouble.message}" if trouble else None


def health_data(health: Health) -> Json:
    trouble = health.trouble
    reason, message = (trouble.reason, trouble.message) if trouble else (None, None)
    return {"healthy": health.healthy, "troubleReason": reason, "troubleMessage": message}
