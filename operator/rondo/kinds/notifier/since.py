"""From when on a Notifier reports each event."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from rondo.api.notifier import Notifier, Occasion
from rondo.kinds.notifier.facts import Facts

NOT_REPORTED = 2**62


class Since(NamedTuple):
    """In the order of Occasion."""

    failed: int
    late: int
    unhealthy: int
    recovered: int
    succeeded: int
    awaiting_mark: int

    @classmethod
    def of(cls, times: Mapping[str, int]) -> Self:
        return cls._make(times.get(occasion, NOT_REPORTED) for occasion in Occasion)


def reports_since(notifier: Notifier, now: float) -> dict[str, int]:
    """An event that an edit adds is reported from then on. A restored Notifier is a new one."""
    known, created_at = notifier.status.reports_since, notifier.metadata.creation_timestamp or 0
    fresh = created_at if known is None else int(now)
    return {occasion.value: max((known or {}).get(occasion, fresh), created_at) for occasion in notifier.spec.events}


def floor(since: int, subject: Facts) -> int:
    """News is what came after this second. For an object that is no older than the Notifier, that is all but a past
    that it was restored with."""
    return since if subject.created_at < since else subject.created_at - 1
