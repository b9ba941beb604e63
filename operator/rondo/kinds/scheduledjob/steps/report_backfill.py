"""Notes in a Backfill's ledger what holds up its next instance, unless that is just its turn."""

from bisect import bisect_right
from collections.abc import Iterator

from rondo.api.base import format_instant
from rondo.api.conditions import Finding
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import Blocker, State
from rondo.kinds.scheduledjob.admission.gate import Admission, Gate, earlier_run
from rondo.kinds.scheduledjob.admission.situation import Lane
from rondo.kinds.scheduledjob.changes import Ledgers, Wake
from rondo.kinds.scheduledjob.state import JobState


def report_backfill(state: JobState, gate: Gate, lane: Lane, admission: Admission) -> Iterator[Ledgers | Wake]:
    if lane.backfill is None:
        return
    ledger, (ready, waiting, *_) = state.ledger_of(lane.backfill), admission.backlog
    mine = [instance for run, instance in state.active.items() if run.origin == ledger.origin]
    stuck = next((one for one in mine if one.finished_at is None and one.reason != Reason.STARTED), None)
    upcoming = ledger.pending[(place := bisect_right(ledger.pending, state.second)) : place + 1]
    yield from map(Wake, upcoming)

    wait = blocker = None
    if stuck:
        wait = Finding(stuck.reason, f"{format_instant(stuck.planned_time)}: {stuck.reason}: {stuck.message}")
    if not ledger.pending or lane.backfill.spec.suspend:
        pass
    elif sum(one.state != State.QUEUED for one in mine) < lane.backfill.spec.max_concurrent and (
        hold := _hold(gate, lane, admission)
    ):
        wait = hold
    elif unplaced := [run for run in admission.pooling.claims if run not in admission.ruling.start]:
        wait = gate.turn(lane, unplaced[0], admission)
    elif admission.turnless and not mine:
        wait = Finding(Reason.EARLIER_RUN, f"{format_instant(admission.turnless[0])}: {earlier_run().message}")
    elif ready or (mine and not (waiting and all(one.state == State.QUEUED for one in mine))):
        pass
    elif waiting:
        backlog = gate.backlog(lane)
        first = ((blocked := backlog.blocked(waiting)) or waiting)[0]
        verdict = backlog.verdict(first) if blocked else backlog.explain(first)
        cause = verdict.waits[0].finding if verdict else Finding(Reason.UPSTREAM_UNFINISHED, "its upstreams")
        wait = Finding(cause.reason, f"{format_instant(first)} waits for {cause.message}")
        if verdict and blocked:
            blocker = Blocker(job=str(verdict.waits[0].upstream), planned_times=tuple(verdict.waits[0].times[:1]))
    elif upcoming:
        wait = Finding(Reason.NOT_DUE, f"{format_instant(upcoming[0])} has not come yet")
    else:
        wait = Finding(Reason.ALREADY_RUNNING, "waits for another run of the same instance to end")
    yield Ledgers([each._replace(wait=wait, blocker=blocker) if each is ledger else each for each in state.ledgers])


def _hold(gate: Gate, lane: Lane, admission: Admission) -> Finding | None:
    """An external instance waits for a mark only once its dependencies are met."""
    hold, (ready, waiting, *_) = gate.hold(lane), admission.backlog
    if hold and hold.reason == Reason.AWAITING_MARK:
        return gate.unusable(lane) or (None if waiting and not ready else hold)
    return hold or gate.unusable(lane)
