"""Ending an instance by hand: as Cancelled, or as Succeeded or Failed without a run."""

import secrets
from collections.abc import Container, Sequence
from contextlib import suppress
from typing import NamedTuple

from rondo.api.names import Key
from rondo.api.parameters import Details
from rondo.api.reasons import Reason
from rondo.api.resources import SCHEDULED_JOBS
from rondo.api.scheduledjob_status import Action, Request, Trigger
from rondo.client.actions.details import signed
from rondo.client.actions.requests import REQUEST, Watched
from rondo.client.cluster.session import Session
from rondo.client.explain.instances import UNFINISHED, Instances, InstanceView, Status
from rondo.client.explain.queue_reasons import unready_for
from rondo.client.explain.times import find_instance, local
from rondo.errors import Failure, InputError
from rondo.kinds.scheduledjob.admission.approval import Objection, manual_objection, tasks_before
from rondo.kinds.scheduledjob.dependencies.upstreams import manual_runs_of
from rondo.kube.errors import Forbidden


class Effect(NamedTuple):
    state: Status
    words: str


EFFECTS = {
    Action.CANCEL: Effect(Status.CANCELLED, "cancelled"),
    Action.MARK_SUCCEEDED: Effect(Status.SUCCEEDED, "marked succeeded"),
    Action.MARK_FAILED: Effect(Status.FAILED, "marked failed"),
}


async def end_instance(
    session: Session,
    key: Key,
    when: str,
    action: Action,
    manual: bool | None,
    note: str | None = None,
    dry_run: bool = False,
    force: bool = False,
) -> tuple[str, InstanceView]:
    """Returns what happened in words, and the instance as it now stands."""
    if dry_run and session.instances(key).job.spec.external:
        if tasks_before(session.instances(key).job):
            with suppress(Forbidden):
                await session.load(SCHEDULED_JOBS, key.namespace)
        await session.load_context()
    instances = session.instances(key)
    refuse_without_history(instances)
    instance = find_instance(instances, when, manual)
    is_manual = instance.trigger == Trigger.MANUAL
    subject = f"{key.name} {local(instance.planned, instances.zone)}{' (manual)' if is_manual else ''}"
    if action == Action.CANCEL and instance.state not in (*UNFINISHED, Status.PLANNED):
        raise InputError(f"{subject} is {instance.state}, so there is nothing to cancel")
    if dry_run:
        if action == Action.MARK_SUCCEEDED and instance.state != Status.SUCCEEDED and not force:
            refuse_early_approval(instances, [instance.planned], is_manual)
        fate = "stay so" if instance.state == EFFECTS[action].state else f"be {EFFECTS[action].words}"
        return f"{subject} is {instance.state}, and would {fate} (dry run)", instance
    await send_request(
        session, key, action, instance.planned, await signed(session, note), manual=is_manual, force=force
    )
    ended = session.instances(key).afresh(instance) or instance._replace(state=Status.CANCELLED)
    return _what_happened(subject, action, instance, ended), ended


async def send_request(
    session: Session,
    key: Key,
    action: Action,
    planned: int,
    details: Details,
    *,
    to: int | None = None,
    manual: bool = False,
    force: bool = False,
) -> str:
    """Returns the operator's words if it accepts, and leaves the job in the catalog as it then stands."""
    who, why = details.by, details.note
    asked = Request(
        id=secrets.token_hex(8),
        action=action,
        planned_time=planned,
        to=to,
        manual=manual,
        force=force,
        by=who,
        note=why,
    )
    async with session.watch_one(SCHEDULED_JOBS, key) as watcher:
        watched = Watched(session, watcher, SCHEDULED_JOBS, key)
        await watched.ask(REQUEST, asked.model_dump_json(by_alias=True, exclude_none=True))
        session.catalog.put(SCHEDULED_JOBS, watched.body)
        answers = watched.body.get("status", {}).get("requests", ())
    answer = next((each for each in answers if each["id"] == asked.id), None)
    if answer is None:
        cause = "the request was removed before the operator saw it, or the answers to later requests have replaced it"
        raise Failure(
            f"{key.name} shows no answer to this request: {cause}. Check the result with rondo instances {key.name}"
        )
    if not answer["accepted"]:
        raise Failure(f"{key.name} {answer['message']}")
    return str(answer["message"])


def refuse_without_history(instances: Instances) -> None:
    """Such a job answers no request, and would act on it whenever it got its history."""
    if finding := unready_for(instances.job, Reason.HISTORY_NOT_COPIED):
        raise Failure(f"{instances.key.name} has no instances yet: {finding.message}")


def refuse_early_approval(
    instances: Instances, times: Sequence[int], manual: bool, marked: Container[tuple[Key, int]] = ()
) -> None:
    """Says beforehand what the operator would answer. What is `marked` by the same command counts as succeeded."""
    found = _manual_objection(instances, times[0], marked) if manual else _objection(instances, times, marked)
    if found:
        subject = f"{instances.key.name} {local(found.planned, instances.zone)}{' (manual)' if manual else ''}"
        cure = "To mark it all the same, use rondo mark-succeeded --force"
        raise Failure(f"{subject} cannot be marked, because its dependencies are not met: {found.cause}. {cure}")


def _objection(instances: Instances, times: Sequence[int], marked: Container[tuple[Key, int]]) -> Objection | None:
    if found := instances.objection(times, lambda key, time: (key, time) in marked):
        return found
    # Of upstreams that the user may not read, the job's status tells.
    hidden = set(map(str, instances.hidden)) if instances.job.spec.external else set()
    for each in instances.job.status.unstarted:
        if each.planned_time in times and any(blocker.job in hidden for blocker in each.waiting_for or ()):
            return Objection(each.planned_time, each.message or "")
    return None


def _manual_objection(instances: Instances, planned: int, marked: Container[tuple[Key, int]]) -> Objection | None:
    approval = next((each for each in manual_runs_of(instances.job) if each.planned_time == planned), None)
    for key in tasks_before(instances.job):
        view = None if (key, planned) in marked else instances.catalog.scheduled(key)
        if approval and view and view.job and (found := manual_objection(approval, key, manual_runs_of(view.job))):
            return found
    return None


def _what_happened(subject: str, action: Action, before: InstanceView, after: InstanceView) -> str:
    """An accepted request does not always leave the state that it is named for."""
    state, words = EFFECTS[action]
    if after.state == state:
        return f"{subject} had already {state.lower()}" if before.state == state else f"{subject} {words}"
    if action == Action.CANCEL and before.trigger == Trigger.BACKFILL and after.state not in UNFINISHED:
        return f"{subject} stays {after.state}: its rerun was cancelled before it started"
    raise Failure(f"the operator accepted the request, but {subject} is now {after.state}: rondo why explains it")
