"""Following the Backfills of one repair: to their acceptance, and to their end."""

from collections.abc import Callable
from typing import NamedTuple

from rondo.api.backfill import BackfillSpec, BackfillStatus, Phase
from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.reasons import Reason
from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS, key_of
from rondo.api.scheduledjob_status import Trigger
from rondo.client.actions.launch import Launch, is_accepted
from rondo.client.actions.repairs import REPAIR_LABEL, PlannedBackfill
from rondo.client.catalog import Catalog
from rondo.client.cluster.session import Session
from rondo.client.cluster.watcher import TimeLimit, Watcher
from rondo.client.explain.instances import Status
from rondo.client.explain.times import local
from rondo.client.explain.why.advice import rfc3339
from rondo.errors import Failure, NoOperator, count

ENDED = (Phase.COMPLETE, Phase.FAILED)

Draw = Callable[[Key, list[BackfillStatus]], None]
"""Is given a job, or several named as one, and the statuses of its Backfills, whenever they may have changed."""


class _Launched(NamedTuple):
    key: Key
    job: Key
    chained: bool
    """Under dependsOnPrevious, one failure holds all the later instances, so the Backfill would never end."""

    def has_failed(self, status: BackfillStatus) -> bool:
        return status.phase == Phase.FAILED or (self.chained and status.failed > 0)


def _status(watcher: Watcher, key: Key) -> BackfillStatus:
    if key not in watcher.bodies:
        raise Failure(f"Backfill {key.name} has been deleted")
    return BackfillStatus.model_validate(watcher.bodies[key].get("status", {}))


async def await_acceptance(session: Session, limit: TimeLimit, key: Key, job: Key) -> BackfillStatus:
    def is_answered() -> bool:
        status = _status(watcher, key)
        return is_accepted(key, status) or status.phase is not None

    def is_taken_on() -> bool:
        return is_accepted(key, _status(watcher, key))

    async with session.watch_one(BACKFILLS, key) as watcher:
        if not await watcher.until(is_answered):
            raise NoOperator(
                f"Backfill {key.name} is saved, but the operator has not accepted it after {session.patience} s"
            )
        if not await watcher.until(is_taken_on):
            session.tell(f"Waiting for Backfill {key.name}: {_status(watcher, key).message}")
            async with limit.enforced():
                await watcher.until_checking(is_taken_on, lambda: session.check_operator(SCHEDULED_JOBS, job))
        return _status(watcher, key)


async def await_completion(session: Session, launch: Launch, limit: TimeLimit, draw: Draw) -> list[BackfillStatus]:
    """Raises at the first Backfill that fails, since those that read it may wait for ever."""
    backfills = [
        _Launched(key_of(body), part.key, _is_chained(session.catalog, part))
        for body, part in zip(launch.bodies, launch.parts, strict=True)
    ]

    def statuses() -> list[BackfillStatus]:
        return [_status(watcher, each.key) for each in backfills]

    def is_over() -> bool:
        by_job: dict[Key, list[BackfillStatus]] = {}
        for backfill, status in zip(backfills, latest := statuses(), strict=True):
            by_job.setdefault(launch.whole or backfill.job, []).append(status)
        for job, mine in by_job.items():
            draw(job, mine)
        return all(each.phase in ENDED for each in latest) or any(map(_Launched.has_failed, backfills, latest))

    async def check() -> None:
        unended = (each for each, status in zip(backfills, statuses(), strict=True) if status.phase not in ENDED)
        await session.check_operator(SCHEDULED_JOBS, next(unended).job)

    namespaces = {each.key.namespace for each in backfills}
    async with session.watch(BACKFILLS, namespaces, f"{REPAIR_LABEL}={launch.repair_id}") as watcher, limit.enforced():
        await watcher.until_checking(is_over, check)
    final = statuses()
    for backfill, status in zip(backfills, final, strict=True):
        if backfill.has_failed(status):
            rest = (
                "; the rest of the repair continues, except for what depends on the failure"
                if any(each.phase not in ENDED for each in final)
                else ""
            )
            raise Failure(await _failure_of(session, watcher.bodies[backfill.key], backfill.job, rest))
    return final


async def _failure_of(session: Session, backfill: Json, job: Key, rest: str) -> str:
    if any(each["reason"] == Reason.JOB_DELETED for each in backfill["status"].get("conditions", ())):
        return f"{backfill['status']['message']}{rest}"
    if body := await session.kube.get(SCHEDULED_JOBS, job):
        session.catalog.put(SCHEDULED_JOBS, body)
    instances, spec = session.instances(job), BackfillSpec.model_validate(backfill["spec"])
    failed = next(instances.between(spec.from_, spec.to, (Status.FAILED, Status.CANCELLED), newest_first=True), None)
    if backfill["status"].get("failedTimes") == "" and (failed is None or failed.state == Status.FAILED):
        # A rerun that is cancelled before its start leaves the earlier outcome in the history.
        return f"{job.name}: {count(backfill['status']['failed'], 'instance')} got cancelled{rest}"
    if failed is None or failed.trigger == Trigger.MANUAL:
        return f"{job.name}: {backfill['status'].get('message', 'an instance has failed')}{rest}"
    others = backfill["status"].get("failed", 0) - 1
    subject = f"{job.name} {local(failed.planned, instances.zone)} {failed.state.lower()}"
    cause = (f": {failed.message}" if failed.message else "") + (
        f", and {others:,} more did not succeed" if others > 0 else ""
    )
    look = session.command(
        "rondo", "why", f"sj/{job.name}", rfc3339(failed.planned, instances.zone), "-n", job.namespace
    )
    return f"{subject}{cause}{rest}. See {look}"


def _is_chained(catalog: Catalog, part: PlannedBackfill) -> bool:
    view = catalog.scheduled(part.key)
    return bool(view and view.job and view.job.spec.depends_on_previous) and not part.spec.ignore_dependencies
