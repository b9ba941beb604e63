"""`run-now`, `suspend`, `resume`, `cancel` and `mark-succeeded`."""

import secrets
import time
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from rondo.api.conditions import STALLED, Finding, find_condition
from rondo.api.continuousjob import ContinuousJobStatus, EndedRun, Outcome
from rondo.api.limits import MAX_QUEUED_MANUAL
from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, CONTINUOUS_JOBS, SCHEDULED_JOBS, Resource
from rondo.api.scheduledjob_status import Action, Request, Trigger
from rondo.cli.asking import REQUEST, RUN_NOW, Watched
from rondo.cli.failures import OPERATOR_HINT, ExitCode, Failure
from rondo.cli.options import (
    BOTH_KINDS,
    PREFIXES,
    Job,
    ScheduledJobName,
    Target,
    Time,
    Timeout,
    cluster_command,
    job_argument,
)
from rondo.cli.output import paint, show, tell
from rondo.cli.waiting import TimeLimit
from rondo.inspection.errors import InputError
from rondo.inspection.instances import UNFINISHED, Instances, InstanceView, Status
from rondo.inspection.times import find_instance, local, span
from rondo.inspection.world import World
from rondo.scheduled.requests import run_now_prefix

if TYPE_CHECKING:
    from rondo.cli.session import Session

Names = Annotated[
    list[str], job_argument("Names, sj/NAME, conj/NAME or backfill/NAME.", *BOTH_KINDS, BACKFILLS, metavar="JOB...")
]
_RUN_NOW = "RunNow"


@cluster_command
async def run_now_command(
    target: Target,
    job: Job,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the run, and exit 1 unless it succeeds.")] = False,
    give_up: Timeout = None,
) -> None:
    """Start an extra run that ignores dependencies and suspension, or restart a ContinuousJob."""
    async with target.connect() as session:
        kind, key = await session.find(job, *BOTH_KINDS)
        refuse_if_stalled(session.world, kind, key)
        if kind == SCHEDULED_JOBS:
            manual = Instances(session.world, key, time.time()).manual()
            if sum(each.state == Status.QUEUED for each in manual) >= MAX_QUEUED_MANUAL:
                raise Failure(f"{key.name} already has {MAX_QUEUED_MANUAL} manual runs queued: wait, or cancel some")
        value = f"{int(time.time())}-{secrets.token_hex(4)}"
        async with session.watch_one(kind, key) as watcher:
            watched = Watched(session, watcher, kind, key)
            written = await watched.ask(RUN_NOW, value)
            async with TimeLimit(give_up).enforced():
                if kind == SCHEDULED_JOBS:
                    await _see_manual_run(watched, value, wait)
                else:
                    await _see_new_run(watched, written.get("status", {}).get("run", 0), wait)


def refuse_if_stalled(world: World, kind: Resource, key: Key) -> None:
    view = world.scheduled(key) if kind == SCHEDULED_JOBS else None
    job = view.job if view else world.continuous(key)
    fault: Finding | None = view.fault if view else None
    stalled = find_condition(job.status.conditions, STALLED) if job else None
    if job and stalled and stalled.status == "True" and stalled.observed_generation == job.metadata.generation:
        fault = Finding(stalled.reason, stalled.message)
    if fault or not job:
        raise Failure(f"{key.name} cannot run: {fault.message if fault else 'its status cannot be read'}")


async def _see_manual_run(watched: Watched, value: str, wait: bool) -> None:
    session, key, told = watched.session, watched.key, ""

    def look() -> tuple[InstanceView, str]:
        session.world.put(SCHEDULED_JOBS, watched.body)
        instances = Instances(session.world, key, time.time())
        for each in instances.manual():
            if (each.attempt or "").startswith(run_now_prefix(value)):
                return each, f"{key.name} {local(each.planned, instances.zone)} (manual)"
        raise Failure(f"the run is no longer listed in the status of {key.name}: see its Events")

    def has_ended() -> bool:
        nonlocal told
        run, subject = look()
        if run.state not in UNFINISHED:
            return True
        refuse_if_stalled(session.world, SCHEDULED_JOBS, key)
        if (news := f"{subject} is {run.state.lower()}" + (f": {run.message}" if run.message else "")) != told:
            tell(told := news)
        return False

    if not wait:
        show([f"{look()[1]} requested"])
        return
    await watched.watcher.until_checking(has_ended, partial(session.check_operator, SCHEDULED_JOBS, key))
    run, subject = look()
    took = f" in {span(run.finished_at - run.started_at)}" if run.started_at and run.finished_at else ""
    _conclude(subject, run.state, took, run.message)


async def _see_new_run(watched: Watched, last_run: int, wait: bool) -> None:
    session, key = watched.session, watched.key

    def status() -> ContinuousJobStatus:
        session.world.put(CONTINUOUS_JOBS, watched.body)
        refuse_if_stalled(session.world, CONTINUOUS_JOBS, key)
        return ContinuousJobStatus.model_validate(watched.body["status"])

    # A run that began while the request was on its way is the one that the request ends.
    answered = status()
    if answered.stopping:
        last_run = answered.run
    elif answered.recent_runs and answered.recent_runs[0].reason == _RUN_NOW:
        last_run = max(last_run, answered.recent_runs[0].run)

    def result() -> EndedRun | None:
        return next((each for each in reversed(status().recent_runs) if each.run > last_run), None)

    if not wait:
        show([f"{key.name} run {last_run + 1} requested"])
        return
    tell(f"Waiting for run {last_run + 1} of {key.name} to end")
    await watched.watcher.until_checking(result, partial(session.check_operator, CONTINUOUS_JOBS, key))
    if run := result():
        message = "" if run.outcome == Outcome.SUCCEEDED else run.message
        _conclude(f"{key.name} run {run.run}", run.outcome, f" in {span(run.time - run.started_at)}", message)


def _conclude(subject: str, state: str, took: str, message: str) -> None:
    show([f"{subject} {paint(state.lower(), state)}{took}" + (f": {paint(message)}" if message else "")])
    if state != Status.SUCCEEDED:
        raise typer.Exit(ExitCode.FAILED)


@cluster_command
async def suspend_command(target: Target, jobs: Names) -> None:
    """Start nothing more. A ScheduledJob's running Jobs finish; a ContinuousJob follows its suspendPolicy."""
    async with target.connect() as session:
        await _set_suspend(session, jobs, suspend=True)


@cluster_command
async def resume_command(target: Target, jobs: Names) -> None:
    """Undo a suspension. A ScheduledJob's concurrencyPolicy decides about the times that it missed."""
    async with target.connect() as session:
        await _set_suspend(session, jobs, suspend=False)


async def _set_suspend(session: "Session", names: list[str], suspend: bool) -> None:
    """All are looked up before any is changed, and all are changed before the operator is waited for."""
    found = dict.fromkeys([await session.find(name, *BOTH_KINDS, BACKFILLS) for name in names])
    generations = {}
    for kind, key in found:
        unchanged = (session.world.body(kind, key) or {})["spec"].get("suspend", False) == suspend
        patched = await session.kube.patch(kind, key, {"spec": {"suspend": suspend}})
        generations[kind, key] = patched["metadata"]["generation"]
        done = ("was already suspended", "suspended") if suspend else ("was not suspended", "resumed")
        show([f"{PREFIXES[kind]}/{key.name} {done[not unchanged]}"])
    for (kind, key), generation in generations.items():
        async with session.watch_one(kind, key) as watcher:
            if not await watcher.until(partial(_has_seen, Watched(session, watcher, kind, key), generation)):
                message = f"the change is saved, but {key.name} has not taken it in after {session.patience} s"
                raise Failure(f"{message}: {OPERATOR_HINT}", ExitCode.NO_OPERATOR)


def _has_seen(watched: Watched, generation: int) -> bool:
    return bool(watched.body.get("status", {}).get("observedGeneration", -1) >= generation)


Manual = Annotated[bool, typer.Option("--manual", help="TIME names a run that run-now asked for.")]


@cluster_command
async def cancel_command(target: Target, job: ScheduledJobName, when: Time, manual: Manual = False) -> None:
    """End an unfinished instance as Cancelled, and stop its Job."""
    await request(target, job, when, Action.CANCEL, manual or None)


@cluster_command
async def mark_succeeded_command(target: Target, job: ScheduledJobName, when: Time) -> None:
    """Record an instance as Succeeded without running it, so that what waits for it goes on."""
    await request(target, job, when, Action.MARK_SUCCEEDED, manual=False)


async def request(target: Target, job: str, when: str, action: Action, manual: bool | None) -> None:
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
            answers = watched.body.get("status", {}).get("requests", ())
    answer = next((each for each in answers if each["id"] == asked.id), None)
    if answer is None:
        raise Failure(f"the answer is no longer in the status: see rondo instances {key.name}")
    if not answer["accepted"]:
        raise Failure(f"{key.name} {answer['message']}")
    show([f"{subject} {'cancelled' if action == Action.CANCEL else 'marked succeeded'}"])
