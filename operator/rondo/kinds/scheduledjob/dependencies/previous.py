"""Which instance `dependsOnPrevious` waits for: the last one before that had any work."""

from collections.abc import Callable

from rondo.history.outcomes import WEEK, Outcome
from rondo.kinds.scheduledjob.history import History

_MOST_EXAMINED = 20


def previous_with_work(record: History, planned: int, has_work: Callable[[int], bool]) -> int | None:
    """The history does not say why an instance was skipped, so `has_work` tells of one that was.

    Of a long row of them it is asked about the newest and the oldest, since an upstream is absent before it has begun
    or after it has ended.
    """
    skipped: list[int] = []
    before = record.timeline.before(planned)
    while before is not None and record.standings([before])[0] == Outcome.MISSING:
        times = record.timeline.times(before - WEEK, before + 1)
        row = times[len(record.standings(times).rstrip(bytes([Outcome.MISSING]))) :]
        newest = [*skipped, *reversed(row[-_MOST_EXAMINED:])][:_MOST_EXAMINED]
        skipped = [*newest, row[0]]
        before = record.timeline.before(row[0])
    return next(filter(has_work, skipped), before)
