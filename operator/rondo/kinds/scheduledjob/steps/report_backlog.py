"""Counts the live instances that have not started, and says what holds the oldest."""

from collections.abc import Iterator, Sequence

from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ConcurrencyPolicy
from rondo.api.scheduledjob_status import Blocker, Instance, State, Trigger
from rondo.errors import first_few
from rondo.history.packing import pack_times
from rondo.kinds.scheduledjob.admission.gate import Admission, Gate
from rondo.kinds.scheduledjob.admission.situation import MANUAL, Lane
from rondo.kinds.scheduledjob.changes import HistoryChange, StatusChange, Updated, with_finding
from rondo.kinds.scheduledjob.dependencies.waits import Wait
from rondo.kinds.scheduledjob.runs.order_waits import jobs_before
from rondo.kinds.scheduledjob.state import JobState
from rondo.workloads.instances.children import Try

_SHOWN = 5
_SHOWN_UPSTREAMS = 5
_SHOWN_TIMES = 3
_TOLD_BLOCKED = 100


def report_backlog(
    state: JobState, gate: Gate, lane: Lane, admission: Admission
) -> Iterator[StatusChange | HistoryChange | Updated]:
    (ready, waiting, _, unjudged), ruling, *_ = admission
    links, backlog = gate.situation.links, gate.backlog(lane)
    manual = state.runs(State.QUEUED, Trigger.MANUAL)
    for run in (run for run in manual if run.try_number == 1):
        yield Updated(with_finding(state.active[run], gate.turn(MANUAL, run, admission)))

    begun = state.running_times()
    gone = begun.union(ruling.superseded)
    queued = [planned for planned in ready if planned not in gone]
    untried = [planned for planned in waiting if planned not in begun] if begun else waiting
    # An external job's instances wait for a mark where others would be queued.
    unmarked = len(queued) if state.spec.external else 0
    shown = []
    for planned in sorted([*untried[:_SHOWN], *queued[:_SHOWN]])[:_SHOWN]:
        if planned in queued[:_SHOWN]:
            blank = Instance(planned_time=planned, state=State.WAITING if unmarked else State.QUEUED, reason="")
            shown.append(with_finding(blank, gate.turn(lane, Try(planned), admission)))
        elif links.hold:
            shown.append(with_finding(Instance(planned_time=planned, state=State.WAITING, reason=""), links.hold))
        elif verdict := backlog.explain(planned):
            shown.append(_waiting_in_order(state, planned, verdict.waits) or _waiting(planned, verdict.waits))
    yield StatusChange(
        waiting_count=len(untried) + unjudged + unmarked + len(state.runs(State.WAITING, Trigger.MANUAL)),
        queued_count=len(queued) - unmarked + len(manual) + len(state.runs(State.QUEUED, Trigger.SCHEDULE)),
        oldest_waiting_time=min([*untried[:1], *queued[: min(unmarked, 1)]], default=None),
        unstarted=tuple(shown),
    )
    if not links.updating:
        blocked = waiting if links.hold else backlog.blocked(waiting)
        first = _waiting(blocked[0], backlog.verdict(blocked[0]).waits[:1]) if blocked and not links.hold else None
        # A dependent of any of the rest also waits for the oldest, or will soon wait for the newest.
        told = pack_times(sorted({*blocked[:_TOLD_BLOCKED], *blocked[-_TOLD_BLOCKED:]}))
        yield StatusChange(blocked=first, blocked_times=told or None)

    through = state.stored_history.seen_through
    if state.spec.concurrency_policy != ConcurrencyPolicy.ALLOW:
        yield from [] if through is None else [HistoryChange(seen_through=None)]
    elif not (state.spec.suspend or links.updating):
        # One that has waited for its dependencies was not missed, even if the policy has yet to weigh the rest.
        is_unweighed = unjudged or ruling.superseded or gate.hold(lane)
        if seen := waiting[-1:] if is_unweighed else [*waiting[-1:], *ready[-1:], *admission.backlog.ended]:
            yield HistoryChange(seen_through=max(*seen, through or seen[0]))


def _waiting_in_order(state: JobState, planned: int, waits: Sequence[Wait]) -> Instance | None:
    """In words that need no write as the tasks before it end one by one."""
    before = jobs_before(state.job)
    if len(before) < 2 or not all(each.is_in_run and each.reason == Reason.UPSTREAM_UNFINISHED for each in waits):
        return None
    if not any(str(each.upstream) in before for each in waits):
        return None  # they have finished, and it waits for one further back, such as a rerun
    return Instance(
        planned_time=planned,
        state=State.WAITING,
        reason=Reason.UPSTREAM_UNFINISHED,
        message=f"the tasks before it have not all finished: {first_few(before)}",
        waiting_for=tuple(Blocker(job=job, planned_times=(planned,), count=1) for job in before[:_SHOWN_UPSTREAMS]),
    )


def _waiting(planned: int, waits: Sequence[Wait]) -> Instance:
    blockers = tuple(
        Blocker(job=str(wait.upstream), planned_times=tuple(wait.times[:_SHOWN_TIMES]), count=len(wait.times))
        for wait in waits[:_SHOWN_UPSTREAMS]
    )
    blank = Instance(planned_time=planned, state=State.WAITING, reason="", waiting_for=blockers)
    return with_finding(blank, waits[0].finding)
