"""The one place where a command notices an older operator, which would misread what the command asks of it."""

from collections.abc import Iterable

from rondo.api.base import Json
from rondo.api.conditions import READY
from rondo.api.scheduledjob_status import HISTORY_VERSION
from rondo.errors import Failure


def require_current_operator(jobs: Iterable[Json]) -> None:
    """An operator marks each job that it runs with its own format. One that is not Ready may be beyond its reach."""
    statuses = (job.get("status", {}) for job in jobs)
    formats = {status.get("history", {}).get("version") for status in statuses if _is_ready(status)} - {None}
    if formats and max(formats) < HISTORY_VERSION:
        raise Failure(
            "the operator is older than this command: upgrade it, or use the command of its own release. "
            "If you have just upgraded it, try again in a minute"
        )


def _is_ready(status: Json) -> bool:
    return any((each.get("type"), each.get("status")) == (READY, "True") for each in status.get("conditions", ()))
