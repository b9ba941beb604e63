"""A rerun or a backfill: a preview, one Backfill in each namespace concerned, and a wait for its acceptance."""

import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from rondo.api.backfill import ACCEPTED, ENDED, FAILED_RUNS_ANNOTATION, REPAIR_LABEL, Backfill, BackfillSpec, Reprocess
from rondo.api.base import Json, ObjectMeta, format_instant
from rondo.api.conditions import READY, holds
from rondo.api.names import API_VERSION, DETAILS_ANNOTATION, SCHEDULED_JOB_LABEL, Key, child_name
from rondo.api.parameters import Details
from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS
from rondo.client.actions.details import annotation_of, signed, unsigned
from rondo.client.actions.progress import await_acceptance
from rondo.client.actions.releases import tell_of_released
from rondo.client.actions.repair_requests import ALL_AGAIN, RepairRequest
from rondo.client.actions.repairs import kept_values, named_jobs, preview, unmet_need
from rondo.client.actions.run_now import refuse_if_stalled
from rondo.client.actions.writes import saving
from rondo.client.catalog import Catalog
from rondo.client.cluster.session import Session
from rondo.client.cluster.surroundings import load_context, load_dependents
from rondo.client.cluster.watcher import TimeLimit
from rondo.client.explain.instances import Instances
from rondo.client.explain.stale import stale_notes
from rondo.errors import Failure, Hint, count
from rondo.history.outcomes import Outcome
from rondo.kinds.backfill.plan import Plan
from rondo.kinds.scheduledjob.ledger import backfill_times, covered_times
from rondo.kube.errors import AlreadyExists, Forbidden
from rondo.planning.dependency_order import reachable

_NO_TIMES = "{} has no planned time in this range, which includes its start and leaves out its end."


class ShareLine(NamedTuple):
    """What one job runs, or would run."""

    key: Key
    ends: tuple[int, int]
    size: int
    parameters: dict[str, str]
    backfill: str | None = None
    times: Sequence[int] = ()
    """In a dry run."""


Show = Callable[[list[ShareLine], list[Json]], None]
"""Is given the manifests of the Backfills too: those that exist, or in a dry run those to apply."""


async def create_backfills(
    session: Session,
    request: RepairRequest,
    note: str | None,
    dry_run: bool,
    limit: TimeLimit,
    show: Show,
    rehearse: bool = False,
) -> Backfill | None:
    """Returns the first Backfill once it is accepted, or None if there is nothing to follow.

    With `rehearse`, a dry run also asks the cluster whether it would take the Backfills from this user.
    """
    # Whoever applies the manifests of a dry run may be someone else.
    first = _first(request, unsigned(note) if dry_run else await signed(session, note))
    await _load(session, first)
    first, plan = await _with_namespaces(session, first, dry_run and not rehearse)
    if not any(share.times for share in plan.shares):
        show([], [])
        is_one = request.spec.scheduled_job
        cause, hint = _why_nothing_runs(session.catalog, request) if is_one else _why_none_of_many(request, plan)
        session.tell(cause, hint=hint)
        return None
    first = _or_earlier(session, first, plan, dry_run)
    for job in dict.fromkeys(share.key for share in plan.shares):
        refuse_if_stalled(session.catalog, SCHEDULED_JOBS, job)
    _warn_of_unmet_need(session, plan)
    _tell_of_marks(session, plan)
    repaired = defaultdict[Key, list[int]](list)
    for share in plan.shares:
        repaired[share.key] += share.times
    stale = stale_notes(session.catalog, repaired, time.time(), first.spec)
    for sentence, hint in (*kept_values(session.catalog, plan), *stale):
        session.tell(sentence, "note", hint)
    if plan.failed_runs and not first.spec.is_repair:
        first.metadata.annotations[FAILED_RUNS_ANNOTATION] = plan.failed_runs
    bodies = [_manifest(first, namespace) for namespace in first.spec.namespaces or [first.home]]
    if dry_run:
        if rehearse:
            await session.kube.create(BACKFILLS, bodies[0], dry_run=True)
        show(
            [_line(session, key, spec, len(times))._replace(times=times) for key, spec, times, _ in plan.shares], bodies
        )
        await tell_of_released(session, repaired)
    else:
        first = await _create(session, first, bodies, limit, plan, show)
    _tell_of_unstarted(session, plan.unstarted.total())
    return None if dry_run else first


def kubectl_for(session: Session, first: Backfill, *flags: str) -> str:
    where = ("-A",) if first.spec.namespaces else ("-n", first.home)
    return session.command("kubectl", "get", "backfill", "-l", f"{REPAIR_LABEL}={first.repair_id}", *where, *flags)


async def _load(session: Session, first: Backfill) -> None:
    catalog, spec, jobs = session.catalog, first.spec, named_jobs(session.catalog, first)
    await load_dependents(session, jobs, warn=spec.downstream)
    await load_context(session)
    for hidden in sorted(filter(catalog.is_hidden, reachable(jobs, catalog.upstreams))) if spec.upstream else ():
        session.tell(f"you may not read {hidden}: it and its upstreams are left out", "warning")


def _first(request: RepairRequest, details: Details) -> Backfill:
    (deed, subject, spec), repair_id = request, secrets.token_hex(4)
    stamp = format_instant(spec.from_).replace("-", "").replace(":", "").replace("T", "-")[:13]
    metadata = ObjectMeta(
        name=child_name(spec.scheduled_job or spec.pipeline or "jobs", f"{deed.lower()}-{stamp}-{repair_id}"),
        namespace=subject.namespace,
        labels=({SCHEDULED_JOB_LABEL: spec.scheduled_job} if spec.scheduled_job else {}) | {REPAIR_LABEL: repair_id},
        annotations={DETAILS_ANNOTATION: annotation_of(details.model_copy(update={"action": deed}))},
    )
    return Backfill(metadata=metadata, spec=spec)


def _or_earlier(session: Session, first: Backfill, plan: Plan, dry_run: bool) -> Backfill:
    """People repeat a command that was interrupted, and that must not run anything twice."""
    for earlier in (each for each in session.catalog.backfills() if _is_alike(each, first)):
        name, has_begun = earlier.metadata.name, _has_begun(session.catalog, earlier)
        if not has_begun and _is_same(session, earlier, first):
            session.tell(f"Backfill {name} asks for the same and has not begun, so this joins it", "note")
            return first if dry_run else earlier
        if first.spec.reprocess == Reprocess.ALL and (not has_begun or _is_under_way(session, plan)):
            follow = session.command("rondo", "why", f"repair/{earlier.repair_id}", "-n", first.home)
            raise Failure(
                f"Backfill {name} has not finished with these instances, so this would run them twice. To see "
                f"why, run {follow}. To start over, first run {_cancel(session, earlier)}"
            )
    return first


def _cancel(session: Session, first: Backfill) -> str:
    return session.command("rondo", "cancel", f"repair/{first.repair_id}", "-n", first.home)


def _is_alike(earlier: Backfill, first: Backfill) -> bool:
    """Whether the same command has made it, and it has not ended. Without --to, a range grows with the clock."""
    is_own = earlier.metadata.namespace == first.home and REPAIR_LABEL in earlier.metadata.labels
    if not is_own or earlier.part_of or earlier.status.phase in ENDED:
        return False
    loose: Json = {"to": True, "ranges": {"__all__": {"to"}}, "suspend": True, "max_concurrent": True, "order": True}
    return earlier.spec.model_dump(exclude=loose) == first.spec.model_dump(exclude=loose)


def _is_same(session: Session, earlier: Backfill, first: Backfill) -> bool:
    """Of two that are alike."""
    return (earlier.spec.max_concurrent, earlier.spec.order) == (first.spec.max_concurrent, first.spec.order) and all(
        covered_times(earlier.spec, history, job.name) == covered_times(first.spec, history, job.name)
        for job in named_jobs(session.catalog, first)
        for history in [session.instances(job).history]
    )


def _is_under_way(session: Session, plan: Plan) -> bool:
    """The jobs know of a repair's end before its status does."""
    claimed = (session.instances(share.key).history.claimed.among(share.times) for share in plan.shares)
    return bool(plan.unstarted) or any(claimed)


def _has_begun(catalog: Catalog, backfill: Backfill) -> bool:
    """The job of a plain one knows before the Backfill's status does."""
    view = None if backfill.spec.is_repair or not backfill.job else catalog.scheduled(backfill.job)
    ledgers = view.job.status.backfills if view and view.job else ()
    return holds(backfill.status.conditions, ACCEPTED) or any(each.uid == backfill.metadata.uid for each in ledgers)


def _manifest(backfill: Backfill, namespace: str) -> Json:
    metadata = backfill.metadata.model_dump(include={"name", "labels", "annotations"}) | {"namespace": namespace}
    return {"apiVersion": API_VERSION, "kind": BACKFILLS.kind, "metadata": metadata, "spec": backfill.spec.to_json()}


async def _with_namespaces(session: Session, first: Backfill, dry_run: bool) -> tuple[Backfill, Plan]:
    """A refusal in one of them must not leave half a repair behind, so each is asked beforehand."""

    def reaching(others: Sequence[str]) -> Backfill:
        spec = first.spec.model_copy(update={"namespaces": (first.home, *others) if others else None})
        return first.model_copy(update={"spec": spec})

    plan = preview(session.catalog, first, time.time(), everywhere=True)
    needed = {share.key.namespace for share in plan.shares}
    # These have nothing to run again, unless they start an instance at the last moment.
    at_risk = [key for key in plan.unstarted if holds(session.instances(key).job.status.conditions, READY)]
    others = sorted({*needed, *(key.namespace for key in at_risk)} - {first.home})
    for namespace in () if dry_run else others.copy():
        try:
            await session.kube.create(BACKFILLS, _manifest(reaching(others), namespace), dry_run=True)
        except Forbidden:
            if namespace in needed:
                job = next(share.key for share in plan.shares if share.key.namespace == namespace)
                cause = f"this would also run {job}, and you may not create Backfills in namespace {namespace}"
                raise Forbidden(403, f"{cause}: leave it out, and ask its owners to rerun it") from None
            others.remove(namespace)
            cure = "if one of its instances has just started, it reads the old data, so ask its owners to look"
            for job in (key for key in at_risk if key.namespace == namespace):
                session.tell(f"you may not create Backfills for {job}: {cure}", "warning")
    return reaching(others), plan


async def _create(
    session: Session, first: Backfill, bodies: list[Json], limit: TimeLimit, plan: Plan, show: Show
) -> Backfill:
    for number, body in enumerate(bodies):
        try:
            with suppress(AlreadyExists):  # from the command that this one repeats
                await saving(session.kube.create(BACKFILLS, body), kubectl_for(session, first))
        except BaseException:  # Ctrl-C too
            if number:
                cause = "the repair runs nothing until it has reached every namespace"
                session.tell(f"{cause}. Give this command again, or run {_cancel(session, first)}", "warning")
            raise
    try:
        first = await await_acceptance(session, first, limit, plan.shares[0].key)
    except BaseException:
        show([_line(session, key, spec, len(times)) for key, spec, times, _ in plan.shares], bodies)
        raise
    places = {share.key: place for place, share in enumerate(plan.shares)}
    shares = sorted(
        session.catalog.parts(first), key=lambda each: places.get(each.job or first.metadata.key, len(places))
    )
    lines = [_line(session, one.job, one.spec, one.status.total, one.metadata.name) for one in shares if one.job]
    show(lines, [*bodies, *(_manifest(each, each.home) for each in shares if each.part_of)])
    return first


def _line(session: Session, key: Key, spec: BackfillSpec, size: int, backfill: str | None = None) -> ShareLine:
    instances = session.instances(key)
    times = backfill_times(spec, instances.history) or covered_times(spec, instances.history) or [spec.from_]
    return ShareLine(key, (times[0], times[-1]), size, spec.values_for(instances.job.spec.parameters), backfill)


def _tell_of_unstarted(session: Session, number: int) -> None:
    if number:
        session.tell(
            f"{count(number, 'upstream or downstream instance')} had not "
            "finished, and will run as usual, without a Backfill."
        )


def _warn_of_unmet_need(session: Session, plan: Plan) -> None:
    if unmet := unmet_need(session.catalog, plan, time.time()):
        waiter, needed = (session.subject(each.key, each.planned) for each in unmet)
        cure = "run rondo why on it to see how to repair it"
        session.tell(
            f"{waiter} needs {needed}, which is {unmet[1].state} and is not run by this command: {cure}", "warning"
        )


def _tell_of_marks(session: Session, plan: Plan) -> None:
    for key in dict.fromkeys(share.key for share in plan.shares):
        if session.instances(key).job.spec.external:
            number = sum(len(share.times) for share in plan.shares if share.key == key)
            cure = f"rondo mark-succeeded {key.name}"
            session.tell(
                f"{key.name} is external, so {count(number, 'instance')} of it will wait for approval: {cure}",
                "note",
            )


def _why_none_of_many(request: RepairRequest, plan: Plan) -> tuple[str, Hint | None]:
    name, reprocess = request.subject.name, request.spec.reprocess
    if plan.unstarted:
        rest = f"existing Backfills will already run {count(plan.unstarted.total(), 'instance')}"
        return f"{name} has nothing more to run: {rest}. See rondo why {name if '/' in name else 'JOB'}.", None
    if reprocess == Reprocess.STALE:
        return f"No instance of {name} in this range is stale.", None
    if reprocess == Reprocess.ALL:
        return _NO_TIMES.format(name), None
    if reprocess == Reprocess.FAILED:
        return f"No instance of {name} in this range has failed or is still to run.", ALL_AGAIN
    hint = Hint("To rerun those that have not succeeded", "reprocess", Reprocess.FAILED)
    return f"No instance of {name} in this range is still to run.", hint


def _why_nothing_runs(catalog: Catalog, request: RepairRequest) -> tuple[str, Hint | None]:
    instances = Instances(catalog, request.subject, 0)
    history, spec, name = instances.history, request.spec, request.subject.name
    codes = history.stored(covered_times(spec, history))
    if not codes and instances.job.spec.schedule is None:
        return f"{name} has no schedule, and so no planned times. To run it, use rondo run-now.", None
    if not codes:
        return _NO_TIMES.format(name), None
    if spec.reprocess == Reprocess.STALE:
        return f"No instance of {name} in this range is stale.", None
    subject, them = f"All {len(codes):,} instances of {name} in this range have", "them"
    if len(codes) == 1:
        subject, them = f"The one instance of {name} in this range has", "it"
    if failed := codes.count(Outcome.FAILED) + codes.count(Outcome.CANCELLED):
        hint = Hint("To run those again", "reprocess", Reprocess.FAILED)
        return f"{subject} already ended, and {failed:,} failed or got cancelled.", hint
    ended = "ended" if Outcome.UNKNOWN in codes else "succeeded"
    return f"{subject} already {ended}.", ALL_AGAIN._replace(purpose=f"To run {them} again")
