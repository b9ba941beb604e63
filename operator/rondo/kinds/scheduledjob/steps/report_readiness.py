"""Sets Ready and Stalled, with an Event when they tell of a new problem."""

from collections.abc import Iterator

from rondo.api.conditions import Event, Finding
from rondo.kinds.readiness import readiness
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
            yield Event(refusal.reason, refusal.message, warning=True)
