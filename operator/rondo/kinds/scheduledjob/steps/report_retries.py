"""Says what holds up a lane's retries once their delay is over."""

from collections.abc import Iterator

from rondo.api.scheduledjob_status import Trigger
from rondo.kinds.scheduledjob.admission.gate import Admission, Gate
from rondo.kinds.scheduledjob.admission.situation import MANUAL, Lane
from rondo.kinds.scheduledjob.changes import Updated, with_finding
from rondo.kinds.scheduledjob.retries import is_queued_retry
from rondo.kinds.scheduledjob.state import JobState


def report_retries(state: JobState, gate: Gate, lane: Lane, admission: Admission) -> Iterator[Updated]:
    for run in admission.retries:
        if not (instance := state.active.get(run)) or not is_queued_retry(instance):
            continue  # it has just started, or been dropped
        own = MANUAL if instance.trigger == Trigger.MANUAL else lane
        wait = gate.unusable(own)
        if not wait and own != MANUAL and run.planned in admission.backlog.waiting:
            wait = gate.backlog(lane).verdict(run.planned).waits[0].finding
        yield Updated(with_finding(instance, wait or gate.turn(own, run, admission)))
