"""Whether an external instance may be marked succeeded: only in its turn, since what follows it starts at once."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rondo.api.base import format_instant
from rondo.api.dependency import OnFailure, Require, Rule
from rondo.api.limits import MAX_PICKS
from rondo.api.names import Key
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Instance, State
from rondo.kinds.requests import RUN_PREFIX_LENGTH
from rondo.kinds.scheduledjob.admission.gate import Gate
from rondo.kinds.scheduledjob.admission.situation import Lane

MAX_APPROVALS = 3000
"""In one request, whose instances are all judged in one pass."""
FORCE_HINT = 'To mark it all the same, use rondo mark-succeeded --force, or "force": true'


class Objection(NamedTuple):
    planned: int
    cause: str


def objection(
    gate: Gate,
    times: Sequence[int],
    lane_of: Callable[[int], Lane],
    is_covered: Callable[[Key, int], bool] = lambda _key, _time: False,
) -> Objection | None:
    """The first of these instances whose dependencies are unmet. What is marked along with it counts as met."""
    job, own, picks = gate.situation.job, set(times), 0
    for planned in times if job.spec.depends_on or job.spec.depends_on_previous else ():
        lane = lane_of(planned)
        if unusable := gate.unusable(lane):
            return Objection(planned, unusable.message)
        verdict = gate.backlog(lane).judge(planned)
        for wait in verdict.waits:
            covered = (is_covered(wait.upstream, time) or (not wait.link and time in own) for time in wait.times)
            is_enough = any if wait.link and wait.link.dependency.require == Require.ANY else all
            if not (wait.times and is_enough(covered)):
                return Objection(planned, wait.finding.message)
        if (picks := picks + verdict.picks) > MAX_PICKS and planned != times[-1]:
            return Objection(planned, "the range has too many upstream instances to check at once; split it")
    return None


def tasks_before(job: ScheduledJob) -> list[Key]:
    """The jobs that an approval follows in a manual run of its Pipeline."""
    if not (job.spec.task and job.spec.external):
        return []
    edges = (each for each in job.spec.depends_on if each.rule == Rule.SAME_TIME and each.only_before is None)
    names = [each.name for each in edges if each.on_failure != OnFailure.CONTINUE]
    return [Key(job.metadata.namespace, name) for name in (*names, *job.spec.task.after)]


def manual_objection(approval: Instance, upstream: Key, theirs: Iterable[Instance]) -> Objection | None:
    """A manual run reaches an approval only after a success, but that can be marked failed afterwards."""
    run = (approval.origin or "")[:RUN_PREFIX_LENGTH]
    last = next((each for each in theirs if (each.origin or "").startswith(run)), None)
    if last is None or last.state == State.SUCCEEDED:
        return None
    cause = f"{upstream} at {format_instant(last.planned_time)}: did not succeed in this manual run"
    return Objection(approval.planned_time, cause)
