"""Following the Backfills of one repair: to their acceptance, and to their end."""

from collections.abc import Callable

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
    parts = dict(zip(map(key_of, launch.bodies), launch.parts, strict=True))
    latest: dict[Key, BackfillStatus] = {}

    def unended_jobs() -> list[Key]:
        return [part.key for key, part in parts.items() if latest[key].phase not in ENDED]

    def failed() -> Key | None:
        return next((key for key, part in parts.items() if _has_failed(session.catalog, part, latest[key])), None)

    def is_over() -> bool:
        by_job: dict[Key, list[BackfillStatus]] = {}
        for key, part in parts.items():
            latest[key] = _status(watcher, key)
            by_job.setdefault(launch.whole or part.key, []).append(latest[key])
        for job, statuses in by_job.items():
            draw(job, statuses)
        return failed() is not None or not unended_jobs()

    namespaces = {key.namespace for key in parts}
    async with session.watch(BACKFILLS, namespaces, f"{REPAIR_LABEL}={launch.repair_id}") as watcher, limit.enforced():
        await watcher.until_checking(is_over, lambda: session.check_operator(SCHEDULED_JOBS, unended_jobs()[0]))
    if key := failed():
        rest = "; the rest of the repair continues, except for what depends on the failure" if unended_jobs() else ""
        raise Failure(await _failure_of(session, watcher.bodies[key], parts[key].key, rest))
    return list(latest.values())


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


def _has_failed(catalog: Catalog, part: PlannedBackfill, status: BackfillStatus) -> bool:
    """Under dependsOnPrevious, one failure holds all the later instances, so the Backfill would never end."""
    view = catalog.scheduled(part.key)
    is_chained = bool(view and view.job and view.job.spec.depends_on_previous) and not part.spec.ignore_dependencies
    return status.phase == Phase.FAILED or (is_chained and status.failed > 0)
