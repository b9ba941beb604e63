"""Marks the instances that were built on what has changed since, and withdraws such approvals."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from rondo.api.conditions import Finding
from rondo.api.dependency import Dependency, Rule
from rondo.api.limits import MAX_INSTANCES
from rondo.api.names import Key
from rondo.api.pipeline import job_name
from rondo.api.reasons import Reason
from rondo.api.scheduledjob_status import State, StoredRevisions
from rondo.api.task_rules import TaskRules
from rondo.history.outcomes import WEEK, WORKED, Outcome, Staleness
from rondo.history.revisions import Revision, RevisionKind, unread
from rondo.kinds.scheduledjob.changes import HistoryChange, Ledgers, MarkedStale, RecordFirst, TimesEnded
from rondo.kinds.scheduledjob.dependencies.ancestry import Ancestry
from rondo.kinds.scheduledjob.dependencies.readers import read_by, readers_of
from rondo.kinds.scheduledjob.dependencies.upstream_lives import short_name
from rondo.kinds.scheduledjob.dependencies.upstreams import upstream_key
from rondo.kinds.scheduledjob.history import History, staleness_of
from rondo.kinds.scheduledjob.own_reruns import owing
from rondo.kinds.scheduledjob.state import JobState
from rondo.planning.run_order import upstream_of

_WITHDRAWN = Finding(Reason.APPROVAL_WITHDRAWN, "an instance that it waited for has run again, so it needs a new mark")


def read_revisions(
    state: JobState, ancestry: Ancestry
) -> Iterator[HistoryChange | MarkedStale | TimesEnded | Ledgers | RecordFirst]:
    """A start must not be saved later than what its job had read by then, or after a crash it would look older."""
    key, old = state.job.metadata.key, state.stored_history.revisions_read or {}
    if not (state.spec.depends_on or old):
        return
    earlier_tasks = _earlier_tasks(state, ancestry) if state.spec.external else []
    named = {short_name(upstream_key(key, each)) for each in (*state.spec.depends_on, *earlier_tasks)}
    cursors, approvals = {name: cursor for name, cursor in old.items() if name in named}, set[int]()
    for theirs in (upstream_key(key, each) for each in state.spec.depends_on if not each.namespace):
        if (found := ancestry.find(theirs)) and found.beginning:
            cursors.setdefault(short_name(theirs), found.beginning.cursor)
    # A change that was read only after a fault had been mended would seem newer than a mark given in between.
    for link in ancestry.links(key, (*state.spec.depends_on, *earlier_tasks), even_faulty=True):
        name, now = short_name(link.key), link.history.cursor
        cursors[name] = now
        if (was := old.get(name, now)) == now:
            continue
        yield RecordFirst()
        read = was[1] if was[:1] == now[:1] and was[1:] else 0  # or it is another job of that name
        for change, times in _changes(link.history, read).items():
            is_about_data = change != RevisionKind.BEGAN_AGAIN and link.dependency not in earlier_tasks
            if not (is_about_data or state.spec.external):
                continue
            level = staleness_of(link.dependency.on_rerun, change == RevisionKind.BECAME_STALE_IGNORED, state.spec.task)
            readers = readers_of(state.history(), link, times, 10 * MAX_INSTANCES, until=state.second + 1)
            if is_about_data:
                yield MarkedStale(_begun(state, readers), level, link.key)
            if state.spec.external and level > Staleness.IGNORE:
                approvals.update(readers)
    yield HistoryChange(revisions_read=cursors or None)
    yield from _withdraw(state, sorted(approvals))


def follow_previous(state: JobState) -> Iterator[MarkedStale | TimesEnded | Ledgers | RecordFirst]:
    """Under `dependsOnPrevious`, what has changed in this pass reaches every instance that has begun after it."""
    changed = {each.planned: each.change for each in state.revisions if each.change != RevisionKind.BEGAN_AGAIN}
    if not (state.spec.depends_on_previous and changed):
        return
    reached, times = dict[int, Staleness](), sorted(changed)
    for time, own in zip(times, state.outcomes.staleness(times), strict=True):
        level = Staleness(max(own, Staleness.REPORT) if changed[time] == RevisionKind.SUCCEEDED_AGAIN else own)
        reached |= dict.fromkeys(_followers(state, time, level, reached), level)
    for level in sorted(set(reached.values())):
        yield MarkedStale(sorted(time for time in reached if reached[time] == level), level, None)
    yield from _withdraw(state, sorted(time for time in reached if reached[time] > Staleness.IGNORE))
    yield RecordFirst()


def inherit_staleness(state: JobState, ancestry: Ancestry) -> Iterator[MarkedStale]:
    """An instance that starts on a stale one is stale from its start."""
    if not state.begun:
        return
    history = state.history()
    for link in ancestry.links(state.job.metadata.key, state.spec.depends_on, even_faulty=True):
        for planned in state.begun if link.history.outcomes.has_stale else ():
            if theirs := max(link.history.outcomes.staleness(read_by(history, planned, link)), default=0):
                level = staleness_of(link.dependency.on_rerun, theirs == Staleness.IGNORE, state.spec.task)
                yield MarkedStale([planned], level, link.key)
    for planned in state.begun if state.spec.depends_on_previous and state.outcomes.has_stale else ():
        if (before := history.previous_with_work(planned)) is not None:
            yield MarkedStale([planned], Staleness(state.outcomes.staleness([before])[0]), None)


def _changes(upstream: History, read: int) -> dict[RevisionKind, list[int]]:
    revisions, dropped = unread(upstream.revisions or StoredRevisions(), read)
    for span in dropped:
        times = sorted(upstream.outcomes.backwards(span.first, span.last + 1))
        for time, level in zip(times, upstream.outcomes.staleness(times), strict=True):
            if not span.only_stale:
                revisions.append(Revision(time, RevisionKind.SUCCEEDED_AGAIN))
            elif level:
                is_ignored = level == Staleness.IGNORE
                revisions.append(
                    Revision(time, RevisionKind.BECAME_STALE_IGNORED if is_ignored else RevisionKind.BECAME_STALE)
                )
    changes = defaultdict[RevisionKind, set[int]](set)
    for planned, change in revisions:
        changes[change].add(planned)
    return {change: sorted(times) for change, times in changes.items()}


def _begun(state: JobState, times: Sequence[int]) -> list[int]:
    """Those that run, or have a result that rests on their upstreams. A withdrawn approval passes the news on."""
    running, owed = state.running_times(), state.history().claimed.among(times) if state.spec.external else set()
    return [
        time
        for time, code in zip(times, state.outcomes.codes(times), strict=True)
        if code in WORKED or time in running or (code == Outcome.CANCELLED and time in owed)
    ]


def _followers(state: JobState, planned: int, level: Staleness, reached: Mapping[int, Staleness]) -> Iterator[int]:
    """Up to the first that has not begun, or that has the mark and has passed it on already."""
    if level == Staleness.FRESH or reached.get(planned, Staleness.FRESH) >= level:
        return
    while (start := state.timeline.first(planned + 1, state.second + 1)) is not None:
        times = state.timeline.times(start, min(start + WEEK, state.second + 1))
        levels = dict(zip(times, state.outcomes.staleness(times), strict=True))
        unmarked = {time for time in _begun(state, times) if levels[time] < level}
        yield from takewhile(unmarked.__contains__, times)
        if len(unmarked) < len(times):
            return
        planned = times[-1]


def _earlier_tasks(state: JobState, ancestry: Ancestry) -> list[Dependency]:
    """An approval is about all that came before it in its run, so it also follows the tasks further back."""
    if (task := state.spec.task) is None:
        return []

    def rules(name: str) -> TaskRules | None:
        found = ancestry.find(Key(state.job.metadata.namespace, job_name(task.pipeline, name)))
        return found.task.rules if found and found.task else None

    direct = {each.name for each in state.spec.depends_on}
    names = (job_name(task.pipeline, name) for name in upstream_of(rules, task.before))
    return [Dependency(name=name, rule=Rule.SAME_TIME, on_rerun=task.on_rerun) for name in names if name not in direct]


def _withdraw(state: JobState, times: Sequence[int]) -> Iterator[TimesEnded | Ledgers]:
    """The outcome goes, so that no cancel can bring it back, and the instance waits for its mark again."""
    codes = zip(times, state.outcomes.codes(times), strict=True)
    if state.spec.external and (given := [time for time, code in codes if code == Outcome.SUCCEEDED]):
        yield TimesEnded(given, State.CANCELLED, lambda _: _WITHDRAWN)
        yield Ledgers(owing(state.job, state.ledgers, given))
