"""Starting in two steps: a Job is created suspended, and let run only once the stored status has its ticket.

A held Job that is neither on record nor this pass's own came late, or its pass was cut short. It counts for nothing and
is deleted, so its instance must pass the Gate again.
"""

from collections.abc import Container, Iterator, Sequence
from copy import copy

from rondo.api.conditions import Event
from rondo.api.names import digest
from rondo.api.reasons import Reason
from rondo.api.resources import JOBS
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import State, Trigger
from rondo.kinds.scheduledjob.changes import Delete, LetRun, RecordFirst, Start, StatusChange, Updated, Wake
from rondo.kinds.scheduledjob.state import JobState
from rondo.workloads.holding import held, ticket_of
from rondo.workloads.instances.children import Child, Children, Try

# That of a Job which release 0.2.0 has held.
_NO_TICKET = "true"


def without_leftovers(job: ScheduledJob, children: Children, own: Container[str]) -> tuple[Children, list[Child]]:
    waiting = [child for child in children.jobs.values() if child.held and child.suspended and child.name not in own]
    leftovers = [child for child in waiting if not _is_on_record(job, child)]
    if leftovers:
        children = copy(children)
        children.jobs = {run: child for run, child in children.jobs.items() if child not in leftovers}
    return children, leftovers


def discard_leftovers(_: JobState, leftovers: Sequence[Child]) -> Iterator[Delete | StatusChange | RecordFirst | Event]:
    doomed = [child for child in leftovers if not child.deleting]
    for child in doomed:
        yield Delete(child)
        yield Event(Reason.STRAY_JOB, f"deleting Job {child.name}, which has had no pod: its start is not on record")
    if doomed:
        # A status write that is still on its way may name one of them. After this change, it is refused.
        yield StatusChange(discarded_jobs=digest(*(child.uid for child in doomed)))
        yield RecordFirst()


def held_starts(state: JobState, starts: Sequence[Start]) -> list[Start]:
    ticket = digest(state.job.metadata.resource_version, state.now, length=8) if starts else ""
    return [start._replace(body=held(JOBS, start.body, ticket)) for start in starts]


def let_held_jobs_run(
    state: JobState, children: Children, starts: Sequence[Start]
) -> Iterator[LetRun | Updated | Wake]:
    """It runs whatever the operator's setting is, since the last leader's may have been another."""
    new = {Try.stamped_on(start.body): ticket for start in starts if (ticket := ticket_of(start.body))}
    for run in state.runs(State.RUNNING, *Trigger):
        ticket = new.get(run)
        if (child := children.jobs.get(run)) and child.held and not child.deleting:
            if _is_on_record(state.job, child):
                yield LetRun(child)
                continue
            ticket = ticket_of(child.body)
        if ticket:
            yield Updated(state.active[run].model_copy(update={"ticket": ticket}))
            yield Wake(state.now)


def _is_on_record(job: ScheduledJob, child: Child) -> bool:
    running = (each for each in job.status.active if each.state == State.RUNNING and Try.of(each) == child.run)
    return any((each.ticket or _NO_TICKET) == ticket_of(child.body) for each in running)
