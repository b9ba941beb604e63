"""What a Notifier needs to know of one job. Reading it unpacks the job's record, so callers keep the result."""

import hashlib
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import orjson

from rondo.api.base import Condition, Json, ObjectMeta, parse_instant
from rondo.api.conditions import HEALTHY, READY, find_condition
from rondo.api.reasons import Reason
from rondo.api.resources import SCHEDULED_JOBS, Resource
from rondo.api.scheduledjob_status import LATE, Instance, ScheduledJobStatus, State, Trigger
from rondo.health.scheduledjob import blockage
from rondo.history.outcomes import Outcome, Outcomes
from rondo.history.runs import RunEntry, runs_in, without_long_values
from rondo.notifier.cursors import ID_BYTES

# One copy for every healthy job.
_ALL_WELL = Condition(type=HEALTHY, status="True", reason=Reason.HEALTHY, last_transition_time=0)


class Runs(NamedTuple):
    """The runs on record that ended one way, newest first."""

    numbers: Sequence[int] = ()
    ends: Sequence[int] = ()
    newest: str = ""  # as JSON, which takes a fifth of the memory

    @property
    def last(self) -> RunEntry | None:
        return RunEntry.model_validate_json(self.newest) if self.newest else None

    def count_after(self, number: int, time: int) -> int:
        if not self.numbers or self.numbers[0] <= number:
            return 0
        return sum(mine > number and end > time for mine, end in zip(self.numbers, self.ends, strict=True))


class Facts(NamedTuple):
    kind: str
    name: str
    id: str  # of this life of the job
    labels: Mapping[str, str]
    created_at: int
    healthy: Condition | None = None
    is_unhealthy: bool = False  # for a reason that has no event of its own
    trouble_since: int = 0  # when the present reason of Healthy=False began, as far as status tells
    blocker: str | None = None  # as namespace/name
    run_count: int | None = None  # None if there is no telling
    failures: Runs = Runs()
    successes: Runs = Runs()
    repaired: bool = False  # the last failure has been rerun or marked, or a later instance has succeeded
    late: Condition | None = None  # while it holds
    late_through: int | None = None  # the newest planned time that has been late
    due_after_seconds: int = 0


def fingerprint(body: Json) -> int:
    """Changes whenever the facts may have, and not with the many other writes of a job's status."""
    metadata, status = body["metadata"], body.get("status") or {}
    history = status.get("history") or {}
    parts = (
        *(metadata.get(field) for field in ("uid", "generation", "labels")),
        *(status.get(field) for field in ("conditions", "blocked", "recent")),
        (status.get("record") or {}).get("runCount"),
        history.get("lateThrough"),
    )
    return hash(orjson.dumps(parts))


def facts_of(resource: Resource, body: Json) -> Facts:
    """What cannot be read is left out: the job's own pass reports that as trouble."""
    metadata, stored = body["metadata"], body.get("status") or {}
    identity = hashlib.blake2s(metadata["uid"].encode(), digest_size=ID_BYTES).hexdigest()
    created_at = parse_instant(metadata["creationTimestamp"])
    facts = Facts(
        resource.kind, metadata["name"], identity, _shared(*sorted((metadata.get("labels") or {}).items())), created_at
    )
    with suppress(ValueError):
        facts = _with_conditions(facts, [Condition.model_validate(each) for each in stored.get("conditions") or ()])
        if resource == SCHEDULED_JOBS:
            status = ScheduledJobStatus.model_validate(stored)
            facts = _with_hidden_blockage(facts, status, metadata["namespace"])
            facts = _with_waits(facts, status, body["spec"].get("dueAfterSeconds"))
            facts = _with_runs(facts, status)
    return facts


@lru_cache(maxsize=256)
def _shared(*labels: tuple[str, str]) -> Mapping[str, str]:
    return dict(labels)


def _with_conditions(facts: Facts, conditions: Sequence[Condition]) -> Facts:
    healthy, ready, late = (find_condition(conditions, each) for each in (HEALTHY, READY, LATE))
    edges = (healthy, ready if healthy and healthy.reason == Reason.NOT_READY else None)
    since = max((each.last_transition_time for each in edges if each), default=0)
    is_unhealthy = bool(healthy and healthy.status == "False" and healthy.reason not in (Reason.FAILED, Reason.LATE))
    late = late if late and late.status == "True" else None
    healthy = _ALL_WELL if healthy and healthy.status == "True" else healthy
    return facts._replace(healthy=healthy, is_unhealthy=is_unhealthy, trouble_since=since, late=late)


def _with_hidden_blockage(facts: Facts, status: ScheduledJobStatus, namespace: str) -> Facts:
    """Healthy names one cause, and a failure stays that cause for a day. The failure has a notice of its own."""
    if not (facts.healthy and facts.healthy.reason == Reason.FAILED and status.blocked):
        return facts
    finding = blockage(ObjectMeta(name=facts.name, namespace=namespace), status.blocked)
    since = max(facts.trouble_since, status.blocked.planned_time)
    healthy = facts.healthy.model_copy(update={"reason": finding.reason, "message": finding.message})
    return facts._replace(healthy=healthy, is_unhealthy=True, trouble_since=since)


def _with_waits(facts: Facts, status: ScheduledJobStatus, due_after_seconds: int | None) -> Facts:
    reason = facts.healthy.reason if facts.healthy else None
    if reason == Reason.REFUSED and status.refusal:
        facts = facts._replace(trouble_since=max(facts.trouble_since, status.refusal.since))
    if reason == Reason.BLOCKED and status.blocked and status.blocked.waiting_for:
        facts = facts._replace(blocker=status.blocked.waiting_for[0].job)
    if due_after_seconds and status.history:
        facts = facts._replace(late_through=status.history.late_through, due_after_seconds=due_after_seconds)
    return facts


def _with_runs(facts: Facts, status: ScheduledJobStatus) -> Facts:
    outcomes = [run for run in runs_in(status.record) if not run.retried]
    failed, succeeded = ([run for run in outcomes if run.state == state] for state in (State.FAILED, State.SUCCEEDED))
    return facts._replace(
        run_count=status.record.run_count if status.record else 0,
        failures=_runs(failed),
        successes=_runs(succeeded),
        repaired=_is_repaired(failed[0], succeeded, status) if failed else bool(succeeded),
    )


def _runs(runs: Sequence[RunEntry]) -> Runs:
    if not runs:
        return Runs()
    numbers, ends = _compact([run.number for run in runs]), _compact([run.finished_at for run in runs])
    return Runs(numbers, ends, without_long_values(runs[0]).model_dump_json(exclude_defaults=True))


def _compact(values: list[int]) -> Sequence[int]:
    """The runs of most jobs are numbered without a gap."""
    gapless = range(values[0], values[0] - len(values), -1)
    return (
        gapless if values == list(gapless) else array("I" if 0 <= min(values) <= max(values) < 2**32 else "q", values)
    )


def _is_repaired(failure: RunEntry, successes: Sequence[RunEntry], status: ScheduledJobStatus) -> bool:
    later: list[RunEntry | Instance] = [run for run in successes if run.number > failure.number]
    # A mark is no run.
    marks = (each for each in status.recent if each.reason == Reason.MARKED_SUCCEEDED)
    later += (each for each in marks if (each.finished_at or 0) >= failure.finished_at)
    later = [each for each in later if each.planned_time >= failure.planned_time]
    if failure.trigger == Trigger.MANUAL:
        return bool(later)
    # A manual run repairs no planned time.
    outcome = Outcomes(status.history.weeks).at(failure.planned_time) if status.history else None
    return outcome == Outcome.SUCCEEDED or any(each.trigger != Trigger.MANUAL for each in later)
