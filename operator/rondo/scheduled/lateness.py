"""`dueAfterSeconds`: reports unfinished instances that are overdue, and stops nothing."""

from bisect import bisect_right
from collections.abc import Sequence

from rondo.api.base import Condition, format_instant
from rondo.api.conditions import Event, Finding, condition
from rondo.api.scheduledjob_status import LATE
from rondo.scheduled.draft import Draft


def check_lateness(draft: Draft, unfinished: Sequence[int]) -> Condition | None:
    seconds = draft.spec.due_after_seconds
    late = () if seconds is None else unfinished[: bisect_right(unfinished, draft.now - seconds)]
    draft.fields["late_count"] = len(late)
    if seconds is None:
        return None
    if len(late) < len(unfinished):
        draft.wake(unfinished[len(late)] + seconds)

    def overdue(times: Sequence[int]) -> str:
        more = f" and {len(times) - 1} more" if len(times) > 1 else ""
        return f"{format_instant(times[0])}{more}: not succeeded within dueAfterSeconds ({seconds})"

    reported = draft.history.late_through
    if news := late if reported is None else late[bisect_right(late, reported) :]:
        draft.events.append(Event("InstanceLate", overdue(news), warning=True))
        draft.update_history(late_through=news[-1])
    finding = Finding("InstanceLate", overdue(late)) if late else Finding("OnTime")
    return condition(draft.before.conditions, LATE, bool(late), finding, draft.job.metadata.generation, draft.now)
