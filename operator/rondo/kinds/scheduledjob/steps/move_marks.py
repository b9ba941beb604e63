"""An instance that was cancelled or marked ahead of its time stays so when an edit moves it."""

from collections import defaultdict
from collections.abc import Iterator

from rondo.api.conditions import Finding
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import State
from rondo.kinds.scheduledjob.changes import TimesEnded
from rondo.kinds.scheduledjob.history import STATES
from rondo.kinds.scheduledjob.state import JobState
from rondo.planning.handover import moved_times
from rondo.planning.timeline import Timeline
from rondo.planning.zoned_schedule import END

_REASONS = {
    State.CANCELLED: Reason.CANCELLED_BY_USER,
    State.SUCCEEDED: Reason.MARKED_SUCCEEDED,
    State.FAILED: Reason.MARKED_FAILED,
}


def move_marks(state: JobState, edited: Timeline, after: int) -> Iterator[TimesEnded]:
    if (last := next(state.outcomes.backwards(after + 1, END), None)) is None:
        return
    moved = defaultdict[State, list[int]](list)
    for time, new_time in moved_times(state.timeline, edited, after + 1, last + 1):
        if (ending := STATES.get(state.outcomes.at(time))) in _REASONS and state.outcomes.lacking([new_time]):
            moved[ending].append(new_time)
    for ending, times in moved.items():
        why = Finding(_REASONS[ending], "on request, before an edit moved it to this time")
        yield TimesEnded(sorted(times), ending, dict.fromkeys(times, why).__getitem__, by_hand=True)
