"""Ending an instance by hand: as Cancelled, or as Succeeded or Failed without a run."""

import secrets
import time
from collections.abc import AsyncIterator, Container, Iterable, Sequence
from typing import NamedTuple

from rondo.api.names import Key
from rondo.api.pipeline import job_name
from rondo.api.reasons import Reason
from rondo.api.resources import RUNS, SCHEDULED_JOBS
from rondo.api.scheduledjob_status import Action, HandledRequest, Request, Trigger
from rondo.client.actions.details import signed
from rondo.client.actions.requests import REQUEST, watching
from rondo.client.cluster.session import Session
from rondo.client.cluster.surroundings import load_context
from rondo.client.explain.instances import UNFINISHED, Instances, InstanceView, Status
from rondo.client.explain.queue_reasons import unready_for
from rondo.client.explain.times import find_instance
from rondo.errors import Failure, InputError
from rondo.kinds.scheduledjob.admission.approval import Objection, manual_objection


class Effect(NamedTuple):
    state: Status
    words: str


EFFECTS = {
    Action.CANCEL: Effect(Status.CANCELLED, "cancelled"),
    Action.MARK_SUCCEEDED: Effect(Status.SUCCEEDED, "marked succeeded"),
    Action.MARK_FAILED: Effect(Status.FAILED, "marked failed"),
}


class EndOptions(NamedTuple):
    action: Action
    note: str | None = None
    dry_run: bool = False
    force: bool = False


class NamedTime(NamedTuple):
    """TIME, and whether it names a manual run. With None it may name one of either trigger."""

    text: str
    manual: bool | None


class EndedInstance(NamedTuple):
    before: InstanceView
    after: InstanceView
    words: str


async def end_instances(
    session: Session, key: Key, times: Iterable[NamedTime], how: EndOptions
) -> AsyncIterator[EndedInstance]:
    """Newest first, or ending one would let the next start. Approvals go oldest first, each in its turn."""
    is_external = session.instances(key).job.spec.external
    if how.dry_run and is_external:
        if session.instances(key).job.spec.task:
            await session.try_load(SCHEDULED_JOBS, key.namespace)
            await session.try_load(RUNS, key.namespace)
        await load_context(session)
    instances = session.instances(key)
    refuse_without_history(instances)
    found = [find_instance(instances, *each) for each in times]
    found.sort(key=lambda each: each.planned, reverse=not (is_external and how.action == Action.MARK_SUCCEEDED))
    marked = {(key, each.planned) for each in found if each.trigger != Trigger.MANUAL}
    for each in found:
        yield await _end(session, session.instances(key).afresh(each) or each, how, marked)


async def _end(
    session: Session, instance: InstanceView, how: EndOptions, marked: Container[tuple[Key, int]]
) -> EndedInstance:
    key, action, is_manual = instance.key, how.action, instance.trigger == Trigger.MANUAL
    subject = session.subject(key, instance.planned, is_manual)
    if action == Action.CANCEL and instance.state not in (*UNFINISHED, Status.PLANNED):
        raise InputError(f"{subject} is {instance.state}, so there is nothing to cancel")
    if how.dry_run:
        if action == Action.MARK_SUCCEEDED and instance.state != Status.SUCCEEDED and not how.force:
            refuse_early_approval(session, key, [instance.planned], is_manual, marked)
        fate = "stay so" if instance.state == EFFECTS[action].state else f"be {EFFECTS[action].words}"
        return EndedInstance(instance, instance, f"{subject} is {instance.state}, and would {fate} (dry run)")
    await send_request(session, key, how, instance.planned, None, is_manual)
    ended = session.instances(key).afresh(instance) or instance._replace(state=Status.CANCELLED)
    return EndedInstance(instance, ended, _what_happened(subject, action, instance, ended))


async def send_request(
    session: Session, key: Key, how: EndOptions, planned: int, to: int | None, manual: bool
) -> int | None:
    """Returns how many instances of a range were changed, and leaves the job in the catalog as it then stands."""
    details = await signed(session, how.note)
    asked = Request(
        id=secrets.token_hex(8),
        action=how.action,
        planned_time=planned,
        to=to,
        manual=manual,
        force=how.force,
        issued_at=int(time.time()),  # so that the operator can tell an old one that a saved manifest has brought back
        by=details.by,
        note=details.note,
    )
    async with watching(session, SCHEDULED_JOBS, key) as watched:
        await watched.ask(REQUEST, asked.model_dump_json(by_alias=True, exclude_none=True))
        answers = watched.body.get("status", {}).get("requests", ())
    answer = next((each for each in answers if each["id"] == asked.id), None)
    if answer is None:
        cause = "the request was removed before the operator saw it, or the answers to later requests have replaced it"
        raise Failure(
            f"{key.name} shows no answer to this request: {cause}. Check the result with rondo instances {key.name}"
        )
    if not answer["accepted"]:
        raise Failure(f"{key.name} {answer['message']}")
    return HandledRequest.model_validate(answer).count


def refuse_without_history(instances: Instances) -> None:
    """Such a job answers no request, and would act on it whenever it got its history."""
    if finding := unready_for(instances.job, Reason.HISTORY_NOT_COPIED):
        raise Failure(f"{instances.key.name} has no instances yet: {finding.message}")


def refuse_early_approval(
    session: Session, key: Key, times: Sequence[int], manual: bool, marked: Container[tuple[Key, int]]
) -> None:
    """Says beforehand what the operator would answer. What is `marked` by the same command counts as succeeded."""
    instances = session.instances(key)
    found = _manual_objection(instances, times[0], marked) if manual else _objection(instances, times, marked)
    if found:
        subject = session.subject(key, found.planned, manual)
        cure = "To mark it all the same, use rondo mark-succeeded --force"
        raise Failure(f"{subject} cannot be marked, because its dependencies are not met: {found.cause}. {cure}")


def _objection(instances: Instances, times: Sequence[int], marked: Container[tuple[Key, int]]) -> Objection | None:
    if found := instances.objection(times, lambda *instance: instance in marked):
        return found
    # Of upstreams that the user may not read, the job's status tells.
    hidden = set(map(str, instances.hidden)) if instances.job.spec.external else set()
    for each in instances.job.status.unstarted:
        if each.planned_time in times and any(blocker.job in hidden for blocker in each.waiting_for or ()):
            return Objection(each.planned_time, each.message or "")
    return None


def _manual_objection(instances: Instances, planned: int, marked: Container[tuple[Key, int]]) -> Objection | None:
    if not (instances.job.spec.external and (task := instances.job.spec.task)):
        return None
    catalog, pipeline = instances.catalog, instances.key._replace(name=task.pipeline)
    run = next((each for each in catalog.runs(pipeline) if each.is_manual and each.planned == planned), None)

    def is_marked(name: str) -> bool:
        return (pipeline._replace(name=job_name(pipeline.name, name)), planned) in marked

    return manual_objection(catalog.siblings(pipeline), task.name, run, is_marked) if run else None


def _what_happened(subject: str, action: Action, before: InstanceView, after: InstanceView) -> str:
    """An accepted request does not always leave the state that it is named for."""
    state, words = EFFECTS[action]
    if after.state == state:
        return f"{subject} had already {state.lower()}" if before.state == state else f"{subject} {words}"
    if action == Action.CANCEL and before.trigger == Trigger.BACKFILL and after.state not in UNFINISHED:
        return f"{subject} stays {after.state}: its rerun was cancelled before it started"
    raise Failure(f"the operator accepted the request, but {subject} is now {after.state}: rondo why explains it")
