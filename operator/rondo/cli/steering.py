"""`suspend`, `resume`, `cancel` and `mark-succeeded`."""

import secrets
import time
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS
from rondo.api.scheduledjob_status import Action, Request, Trigger
from rondo.cli.asking import REQUEST, Watched
from rondo.cli.failures import OPERATOR_HINT, ExitCode, Failure, saving
from rondo.cli.looking import instance_data
from rondo.cli.options import (
    BOTH_KINDS,
    PREFIXES,
    Output,
    ScheduledJobName,
    Target,
    Time,
    cluster_command,
    job_argument,
)
from rondo.cli.output import Format, show, show_data, show_result
from rondo.inspection.errors import InputError
from rondo.inspection.instances import UNFINISHED, Instances, Status
from rondo.inspection.times import find_instance, local

if TYPE_CHECKING:
    from rondo.cli.session import Session

Names = Annotated[
    list[str], job_argument("Names, sj/NAME, conj/NAME or backfill/NAME.", *BOTH_KINDS, BACKFILLS, metavar="JOB...")
]


@cluster_command
async def suspend_command(target: Target, jobs: Names, output: Output = Format.TEXT) -> None:
    """Start nothing more. A ScheduledJob's running Jobs finish; a ContinuousJob follows its suspendPolicy."""
    async with target.connect() as session:
        await _set_suspend(session, jobs, output, suspend=True)


@cluster_command
async def resume_command(target: Target, jobs: Names, output: Output = Format.TEXT) -> None:
    """Undo a suspension. A ScheduledJob's concurrencyPolicy decides about the times that it missed."""
    async with target.connect() as session:
        await _set_suspend(session, jobs, output, suspend=False)


async def _set_suspend(session: "Session", names: list[str], output: Format, suspend: bool) -> None:
    """All are looked up before any is changed, and all are changed before the operator is waited for."""
    found = dict.fromkeys([await session.find(name, *BOTH_KINDS, BACKFILLS) for name in names])
    generations, changes = {}, []
    for kind, key in found:
        unchanged = (session.world.body(kind, key) or {})["spec"].get("suspend", False) == suspend
        patched = await saving(session.kube.patch(kind, key, {"spec": {"suspend": suspend}}), "rondo list")
        generations[kind, key] = patched["metadata"]["generation"]
        done = ("was already suspended", "suspended") if suspend else ("was not suspended", "resumed")
        changes.append({"kind": kind.kind, **key._asdict(), "suspend": suspend, "changed": not unchanged})
        if output == Format.TEXT:
            show([f"{PREFIXES[kind]}/{key.name} {done[not unchanged]}"])
    if output != Format.TEXT:
        show_data(changes, output)
    for (kind, key), generation in generations.items():
        async with session.watch_one(kind, key) as watcher:
            if not await watcher.until(partial(_has_seen, Watched(session, watcher, kind, key), generation)):
                message = f"the change is saved, but {key.name} has not taken it in after {session.patience} s"
                raise Failure(f"{message}: {OPERATOR_HINT}", ExitCode.NO_OPERATOR)


def _has_seen(watched: Watched, generation: int) -> bool:
    return bool(watched.body.get("status", {}).get("observedGeneration", -1) >= generation)


Manual = Annotated[bool, typer.Option("--manual", help="TIME names a run that run-now asked for.")]


@cluster_command
async def cancel_command(
    target: Target, job: ScheduledJobName, when: Time, manual: Manual = False, output: Output = Format.TEXT
) -> None:
    """End an unfinished instance as Cancelled, and stop its Job."""
    await request(target, job, when, Action.CANCEL, output, manual or None)


@cluster_command
async def mark_succeeded_command(
    target: Target, job: ScheduledJobName, when: Time, output: Output = Format.TEXT
) -> None:
    """Record an instance as Succeeded without running it, so that what waits for it goes on."""
    await request(target, job, when, Action.MARK_SUCCEEDED, output, manual=False)


async def request(target: Target, job: str, when: str, action: Action, output: Format, manual: bool | None) -> None:
    async with target.connect() as session:
        _, key = await session.find(job, SCHEDULED_JOBS)
        instances = Instances(session.world, key, time.time())
        instance = find_instance(instances, when, manual)
        is_manual = instance.trigger == Trigger.MANUAL
        subject = f"{key.name} {local(instance.planned, instances.zone)}{' (manual)' if is_manual else ''}"
        if action == Action.CANCEL and instance.state not in (*UNFINISHED, Status.PLANNED):
            raise InputError(f"{subject} is {instance.state}, so there is nothing to cancel")
        asked = Request(id=secrets.token_hex(8), action=action, planned_time=instance.planned, manual=is_manual)
        async with session.watch_one(SCHEDULED_JOBS, key) as watcher:
            watched = Watched(session, watcher, SCHEDULED_JOBS, key)
            await watched.ask(REQUEST, asked.model_dump_json(by_alias=True))
            session.world.put(SCHEDULED_JOBS, watched.body)
            answers = watched.body.get("status", {}).get("requests", ())
    answer = next((each for each in answers if each["id"] == asked.id), None)
    if answer is None:
        raise Failure(f"the answer is no longer in the status: see rondo instances {key.name}")
    if not answer["accepted"]:
        raise Failure(f"{key.name} {answer['message']}")
    done = "cancelled" if action == Action.CANCEL else "marked succeeded"
    ended = Instances(session.world, key, time.time()).afresh(instance) or instance._replace(state=Status.CANCELLED)
    show_result(f"{subject} {done}", instance_data(ended), output)
