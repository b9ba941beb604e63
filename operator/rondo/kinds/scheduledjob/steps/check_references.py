"""Reports a Pool, Calendar, upstream or Pipeline that the job names and cannot rely on."""

from collections.abc import Iterator

from rondo.api.conditions import SETTLING_SECONDS
from rondo.kinds.scheduledjob.admission.holds import calendar_problem, pool_problem
from rondo.kinds.scheduledjob.changes import HistoryChange, StatusChange, Unready, Wake
from rondo.kinds.scheduledjob.dependencies.graph import permits
from rondo.kinds.scheduledjob.dependencies.upstream_lives import remembered
from rondo.kinds.scheduledjob.dependencies.upstreams import Links, upstream_key
from rondo.kinds.scheduledjob.snapshot import Snapshot
from rondo.kinds.scheduledjob.state import JobState
from rondo.planning.zoned_schedule import END


def check_references(
    state: JobState, snapshot: Snapshot, links: Links
) -> Iterator[HistoryChange | StatusChange | Unready | Wake]:
    """It also remembers since when each upstream has existed."""
    if problem := pool_problem(state.spec, snapshot.offer):
        yield Unready(problem)

    if state.spec.calendar:
        if problem := calendar_problem(state.spec, state.history(), state.second):
            yield Unready(problem)
        elif state.second < state.timeline.known_before < min(state.lifetime[1], END):
            yield Wake(state.timeline.known_before)

    key, lives, upstreams = state.job.metadata.key, state.stored_history.upstream_lives or {}, snapshot.upstreams
    if state.spec.depends_on or lives:
        named = {theirs: upstreams.get(theirs) for theirs in (upstream_key(key, one) for one in state.spec.depends_on)}
        histories = {
            up: one.history or one.beginning if one and permits(up, one.allowed, key) else None
            for up, one in named.items()
        }
        yield HistoryChange(upstream_lives=remembered(lives, histories) or None)
    yield StatusChange(unusable_upstream=str(links.culprit) if links.culprit else None)
    if links.hold and not links.updating:
        yield Unready(links.hold)

    if snapshot.awaits_its_spec(state.now):
        yield Wake(snapshot.orders.held_since + SETTLING_SECONDS)
    elif snapshot.orders.hold:
        yield Unready(snapshot.orders.hold)
