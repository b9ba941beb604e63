"""From when on a Notifier reports each event."""

from collections.abc import Mapping

from rondo.api.notifier import Notifier, Occasion
from rondo.kinds.notifier.facts import Facts

NOT_REPORTED = 2**62

Since = Mapping[str, int]
"""For each Occasion that is reported."""


def reports_since(notifier: Notifier, now: float) -> dict[str, int]:
    """An event that an edit adds is reported from then on. A restored Notifier is a new one."""
    known, created_at = notifier.status.reports_since, notifier.metadata.creation_timestamp or 0
    fresh = created_at if known is None else int(now)
    return {occasion.value: max((known or {}).get(occasion, fresh), created_at) for occasion in notifier.spec.events}


def floor(since: Since, occasion: Occasion, subject: Facts) -> int:
    """News is what came after this second. For an object that is no older than the Notifier, that is all but a past
    that it was restored with."""
    start = since.get(occasion, NOT_REPORTED)
    return start if subject.created_at < start else subject.created_at - 1
