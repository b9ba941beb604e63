"""Sets Ready and Stalled, with an Event when they tell of a new problem."""

from collections.abc import Iterator

from rondo.api.base import Conditions
from rondo.api.conditions import READY, STALLED, Event, Finding, condition, find_condition
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob
from rondo.kinds.scheduledjob.changes import StatusChange
from rondo.kinds.scheduledjob.state import JobState


def report_readiness(state: JobState, refusal: Finding | None) -> Iterator[StatusChange | Event]:
    conditions, events = readiness(state.job, state.now, state.stall, state.problem)
    yield StatusChange(observed_generation=state.job.metadata.generation, conditions=conditions)
    yield from events
    if refusal and not events:
        # One Event when a refusal first holds up an instance, not one for each retry.
        before = (*state.job.status.unstarted, *state.job.status.active)
        after = (*state.status.unstarted, *state.active.values())
        was, is_now = (any(instance.reason == refusal.reason for instance in side) for side in (before, after))
        if is_now and not was:
            yield Event(*refusal, warning=True)


def readiness(
    job: ScheduledJob, now: float, stall: Finding | None, problem: Finding | None
) -> tuple[Conditions, list[Event]]:
    old, generation, problem = job.status.conditions, job.metadata.generation, stall or problem
    conditions = [condition(old, READY, problem is None, problem or Finding(Reason.VALID), generation, now)]
    if stall:
        conditions.append(condition(old, STALLED, True, stall, generation, now))
    was = find_condition(old, READY)
    is_known = (
        problem
        and was
        and was.status == "False"
        and (was.reason, was.observed_generation) == (problem.reason, generation)
    )
    return tuple(conditions), [Event(*problem, warning=True)] if problem and not is_known else []
