"""What a task does about its Pipeline's orders, apart from not starting."""

from collections.abc import Iterator

from rondo.api.conditions import READY, SETTLING_SECONDS, find_condition
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob
from rondo.kinds.scheduledjob.admission.situation import PipelineOrders
from rondo.kinds.scheduledjob.changes import Unready, Wake
from rondo.kinds.scheduledjob.state import JobState


def awaits_its_spec(job: ScheduledJob, orders: PipelineOrders, now: float) -> bool:
    """For a minute, a held task also puts off what its spec has a say in, such as whether a failure gets a retry."""
    if orders.hold is None or now >= orders.held_since + SETTLING_SECONDS:
        return False
    ready = find_condition(job.status.conditions, READY)
    return ready is None or ready.reason != Reason.PIPELINE_UPDATING  # or it has waited under an earlier leader


def follow_pipeline(state: JobState, orders: PipelineOrders) -> Iterator[Unready | Wake]:
    if awaits_its_spec(state.job, orders, state.now):
        yield Wake(orders.held_since + SETTLING_SECONDS)
    elif orders.hold:
        yield Unready(orders.hold)
