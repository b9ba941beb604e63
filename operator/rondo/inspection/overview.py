"""One line for each job, of either kind."""

from typing import NamedTuple

from rondo.api.conditions import READY, find_condition, holds
from rondo.api.continuousjob import BLOCKED, Phase
from rondo.api.names import Key
from rondo.api.resources import CONTINUOUS_JOBS, SCHEDULED_JOBS
from rondo.api.scheduledjob_status import LATE, State
from rondo.inspection.world import World
from rondo.scheduled.draft import STARTED

UNSEEN = "Unseen"

_UNSEEN_MESSAGE = "the operator has yet to take it in"
_NEEDS_A_HAND = ("UpstreamFailed", "UpstreamMissing", "UpstreamUnknown", "PreviousFailed")


class Summary(NamedTuple):
    kind: str
    key: Key
    schedule: str = ""
    time_zone: str = ""
    state: str = ""
    trouble: bool = False
    last: str = ""
    waiting: int = 0
    queued: int = 0
    running: int = 0
    next: int | None = None
    message: str = ""


def summaries(world: World, namespace: str | None = None) -> list[Summary]:
    found = [_scheduled(world, key) for key in world.keys(SCHEDULED_JOBS, namespace)]
    found += [_continuous(world, key) for key in world.keys(CONTINUOUS_JOBS, namespace)]
    return sorted(found, key=lambda each: each.key)


def _scheduled(world: World, key: Key) -> Summary:
    view = world.scheduled(key)
    if view is None or view.job is None:
        message = view.fault.message if view and view.fault else ""
        return Summary(SCHEDULED_JOBS.kind, key, state="Unreadable", trouble=True, message=message)
    spec, status = view.job.spec, view.job.status
    ready = find_condition(status.conditions, READY)
    # The first that holds is the job's state; the second item says whether someone should look.
    candidates = (
        ("Planned", False, world.from_files),
        (UNSEEN, True, status.observed_generation < 0),
        ("NotReady", True, ready is not None and ready.status == "False"),
        ("Suspended", False, spec.suspend),
        ("Blocked", True, any(each.reason in _NEEDS_A_HAND for each in status.unstarted)),
        ("Late", True, holds(status.conditions, LATE)),
        ("Stuck", True, any(each.state == State.RUNNING and each.reason != STARTED for each in status.active)),
        ("Running", status.last_result == State.FAILED, status.running_count > 0),
        ("Failed", True, status.last_result == State.FAILED),
        ("Queued", False, status.queued_count > 0),
        ("Waiting", False, status.waiting_count > 0),
        ("Ended", False, status.next_schedule_time is None),
        ("Idle", False, True),
    )
    state, trouble = next((state, trouble) for state, trouble, applies in candidates if applies)
    return Summary(
        SCHEDULED_JOBS.kind,
        key,
        spec.schedule,
        spec.time_zone,
        state,
        trouble,
        status.last_result or "",
        status.waiting_count,
        status.queued_count,
        status.running_count,
        None if spec.suspend else status.next_schedule_time,
        _UNSEEN_MESSAGE if state == UNSEEN else status.summary or "",
    )


def _continuous(world: World, key: Key) -> Summary:
    job = world.continuous(key)
    if job is None:
        return Summary(CONTINUOUS_JOBS.kind, key, state="Unreadable", trouble=True, message="its status is damaged")
    status = job.status
    if status.phase is None:
        return Summary(CONTINUOUS_JOBS.kind, key, state=UNSEEN, trouble=True, message=status.message or _UNSEEN_MESSAGE)
    fault = "NotReady" if not holds(status.conditions, READY) else BLOCKED if holds(status.conditions, BLOCKED) else ""
    return Summary(
        CONTINUOUS_JOBS.kind,
        key,
        state=fault or status.phase,
        trouble=bool(fault) or status.phase == Phase.BACKOFF,
        last=status.recent_runs[0].outcome if status.recent_runs else "",
        running=int(status.phase == Phase.RUNNING),
        next=status.next_start_time,
        message=status.message or "",
    )
