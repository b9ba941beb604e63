"""Whether the jobs that a job depends on can be relied on at all."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from heapq import nsmallest
from typing import NamedTuple, Self

import orjson

from rondo.api.backfill import Reprocess
from rondo.api.base import Json
from rondo.api.conditions import READY, STALLED, Finding, find_condition
from rondo.api.dependency import Dependency
from rondo.api.names import Key
from rondo.api.reasons import Reason
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import Period, StoredHistory, Trigger
from rondo.kinds.scheduledjob.dependencies.graph import permits
from rondo.kinds.scheduledjob.dependencies.upstream_lives import as_remembered
from rondo.kinds.scheduledjob.history import History
from rondo.kinds.scheduledjob.ledger import origin_of
from rondo.kinds.scheduledjob.reading import Unreadable, read_job
from rondo.kinds.scheduledjob.runs.parts import TaskFacts
from rondo.kinds.scheduledjob.runs.siblings import Siblings
from rondo.kinds.scheduledjob.spec_checks import dependency_problem
from rondo.kinds.scheduledjob.state import first_history
from rondo.planning.errors import ScheduleError
from rondo.planning.rules import check_pair

_UNPLANNED = (Reason.CALENDAR_NOT_FOUND, Reason.CALENDAR_EXPIRED, Reason.CALENDAR_BEGINS_LATER)


@dataclass(frozen=True, eq=False)
class Upstream:
    """What a dependent may know of a job."""

    allowed: tuple[str, ...]
    fault: str | None = None
    history: History | None = None  # None while its status lags behind its spec
    period: Period | None = None
    is_scheduled: bool = True
    is_behind: bool = False  # the operator has yet to process its latest spec
    task: TaskFacts | None = None
    depends_on: tuple[Dependency, ...] = ()
    depends_on_previous: bool = False
    is_external: bool = False
    cursors: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # how far it has read its upstreams' revisions
    beginning: History | None = None
    """What `history` will be, of a new task. Tasks are created together, and each would otherwise write its status
    again to note every upstream that got its own later."""
    past: History | None = None
    """What a job with a fault has recorded. Nothing may start on it, but a mark can still change its outcomes."""

    @classmethod
    def of(cls, body: Json | None, job: ScheduledJob | None = None) -> Self | None:
        """`job` is that body, if it has been read already."""
        if body is None or body["metadata"].get("deletionTimestamp"):
            return None
        allowed = tuple(body["spec"].get("allowDependentsFrom", ()))
        try:
            job = job or read_job(body)
        except Unreadable as error:
            return cls(allowed, fault=error.finding.reason)
        known = cls._readable(job, allowed)
        return replace(known, task=TaskFacts.of(job, known.history)) if job.spec.task else known

    @classmethod
    def _readable(cls, job: ScheduledJob, allowed: tuple[str, ...]) -> Self:
        if not job.is_observed:
            is_new = job.spec.task and job.spec.task.schedules and not (job.status.conditions or job.spec.history_from)
            beginning = History.of(job.with_status(history=first_history(job, 0))) if is_new else None
            return cls(allowed, is_behind=True, beginning=beginning)
        if (stalled := find_condition(job.status.conditions, STALLED)) and stalled.status == "True":
            return cls(allowed, fault=stalled.reason, past=History.of(job))
        if job.spec.calendar and (ready := find_condition(job.status.conditions, READY)) and ready.reason in _UNPLANNED:
            return cls(allowed, fault=ready.reason, past=History.of(job))
        # A Pipeline sees its own renames through, so to the tasks after it that is only an edit on its way.
        if job.status.history is None and job.spec.history_from and not job.spec.task:
            return cls(allowed, fault=Reason.HISTORY_NOT_COPIED)
        spec, stored = job.spec, job.status.history
        return cls(
            allowed,
            history=History.of(job),
            period=job.status.period,
            is_scheduled=spec.schedule is not None,
            depends_on=spec.depends_on,
            depends_on_previous=spec.depends_on_previous,
            is_external=bool(spec.external),
            cursors=(stored.revisions_read if stored else None) or {},
        )


def mark_for_dependents(body: Json) -> int:
    """Changes whenever a dependent may have to act. To one, a scheduled instance is unfinished before it runs too."""
    metadata, status = body["metadata"], body["status"]
    history = status.get("history")
    # An open Backfill's instances are in its pending times until they end.
    origins = {origin_of(each["uid"]) for each in status.get("backfills", ())}
    reruns = [
        each
        for each in status.get("active", ())
        if each.get("trigger") == Trigger.BACKFILL and each.get("attempt") not in origins
    ]
    parts = (
        *(metadata.get(name) for name in ("uid", "generation", "deletionTimestamp")),
        *(status.get(name) for name in ("observedGeneration", "period", "blockedTimes")),
        [each for each in status.get("conditions", ()) if each["type"] in (READY, STALLED)],
        [each.get("pending") for each in status.get("backfills", ())],
        reruns,
        # A job that takes over its history waits until it has nothing left to do, manual runs included.
        body["spec"].get("suspend") and [status.get("active"), status.get("lastHandledRunNow")],
        history | {"settledBefore": None} if isinstance(history, dict) else history,
    )
    return hash(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS))


def mark_for_siblings(body: Json) -> int:
    """The other tasks of a Pipeline also read how its manual instances end, and when its pods have gone."""
    status = body["status"]
    stopping = [each.get("job") for each in status.get("active", ()) if "finishedAt" in each]
    outputs = [each["outputs"] for each in status.get("results", ()) if "outputs" in each]
    return hash((mark_for_dependents(body), orjson.dumps([status.get("recent", ())[:1], stopping, outputs])))


def may_have_reruns(body: Json) -> bool:
    ledgers, active = (body["status"].get(name, ()) for name in ("backfills", "active"))
    first_runs = {origin_of(each["uid"]) for each in ledgers if each.get("reprocess") == Reprocess.MISSING}
    others = (each for each in active if each.get("trigger") == Trigger.BACKFILL)
    return len(ledgers) > len(first_runs) or any(each.get("attempt") not in first_runs for each in others)


class Link(NamedTuple):
    dependency: Dependency
    key: Key
    history: History


class Links(NamedTuple):
    links: tuple[Link, ...] = ()
    hold: Finding | None = None
    """Why no instance can be judged for now."""
    culprit: Key | None = None
    siblings: Siblings | None = None
    """Of a task. Without them, its `after` is judged by the edges that the Pipeline wrote for it."""

    @property
    def updating(self) -> bool:
        return self.hold is not None and self.hold.reason in (Reason.UPSTREAM_UPDATING, Reason.PIPELINE_UPDATING)


def upstream_key(dependent: Key, dependency: Dependency) -> Key:
    return Key(dependency.namespace or dependent.namespace, dependency.name)


def links_of(
    job: ScheduledJob,
    stored_history: StoredHistory,
    upstreams: Mapping[Key, Upstream | None],
    cycle: frozenset[Key],
    continuous: Collection[Key] = (),
    unseen: Collection[Key] = (),
    siblings: Siblings | None = None,
) -> Links:
    """`continuous` are the ContinuousJobs of its namespace that bear an upstream's name. `unseen` ones are left out."""
    key, links, updating = job.metadata.key, [], None
    if mistake := dependency_problem(job.spec):
        return Links(hold=mistake)
    for index, dependency in enumerate(job.spec.depends_on):
        if (theirs := upstream_key(key, dependency)) in unseen:
            continue
        upstream, hold = upstreams.get(theirs), None
        if upstream is None or not permits(theirs, upstream.allowed, key):
            hold = _not_found(key, theirs, theirs in continuous)
        elif theirs in cycle:
            hold = _in_cycle(key, theirs, cycle)
        elif upstream.fault in _UNPLANNED:
            cause = f"{theirs} cannot be planned without its Calendar ({upstream.fault})"
            hold = Finding(Reason.UPSTREAM_UNPLANNED, f"{cause}: create or extend that Calendar")
        elif upstream.fault:
            hold = Finding(Reason.UPSTREAM_INVALID, f"ScheduledJob {theirs} is not valid ({upstream.fault}): fix it")
        elif not upstream.is_scheduled:
            cure = "give it a schedule, or remove the dependency"
            hold = Finding(Reason.UPSTREAM_INVALID, f"{theirs} has no planned times to wait for: {cure}")
        elif upstream.history is None or upstream.period is None:
            cause = f"the operator has not yet processed the latest spec of {theirs}"
            updating = Finding(Reason.UPSTREAM_UPDATING, cause)
        else:
            links.append(
                Link(dependency, theirs, as_remembered(stored_history.upstream_lives or {}, theirs, upstream.history))
            )
            try:
                check_pair(stored_history.schedules[-1].period, upstream.period, dependency)
            except ScheduleError as error:
                hold = Finding(error.reason, str(error))
        if hold:
            return Links((), Finding(hold.reason, f"spec.dependsOn[{index}]: {hold.cause}"), theirs)
    return Links(hold=updating) if updating else Links(tuple(links), siblings=siblings)


def _not_found(key: Key, upstream: Key, is_continuous: bool) -> Finding:
    if is_continuous:
        cure = "name a ScheduledJob, or remove the dependency"
        cause = f"{upstream} is a ContinuousJob, which has no planned times to wait for: {cure}"
    elif upstream.namespace == key.namespace:
        cause = f"there is no ScheduledJob {upstream}: create it or fix the name"
    else:
        # One answer for all three cases, so that a tenant cannot probe which jobs another has.
        cause = (
            f"ScheduledJob {upstream} does not exist, does not list {key.namespace} in allowDependentsFrom, "
            "or is not watched by this operator"
        )
    return Finding(Reason.UPSTREAM_NOT_FOUND, cause)


@lru_cache(maxsize=16)
def _first_members(cycle: frozenset[Key], namespace: str) -> list[Key]:
    """Enough for a message. Cached, since each member of a cycle of thousands asks."""
    return nsmallest(8, (member for member in cycle if member.namespace == namespace))


def _in_cycle(key: Key, upstream: Key, cycle: frozenset[Key]) -> Finding:
    others = [member.name for member in _first_members(cycle, key.namespace) if member not in (key, upstream)]
    through = f" by way of {', '.join(others[:5])}{' and more' if others[5:] else ''}" if others else ""
    route = "the job depends on itself" if upstream == key else f"{upstream} leads back to this job{through}"
    cure = "use dependsOnPrevious instead" if upstream == key else "remove one dependency of the cycle"
    return Finding(Reason.DEPENDENCY_CYCLE, f"{route}: {cure}")
