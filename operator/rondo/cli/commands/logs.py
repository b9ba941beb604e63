"""`rondo logs`."""

import time
from typing import Annotated

import typer

from rondo.api.base import Json, format_instant
from rondo.api.names import Key
from rondo.api.resources import NOTIFIERS, PIPELINES, SCHEDULED_JOBS, Resource, created_at, key_of
from rondo.cli.items import check_item, of_failed_items, pods_of_item
from rondo.cli.log_printer import LogPrinter
from rondo.cli.options import TIME_HELP, ArchiveOption, Job, LogsLink, Target
from rondo.cli.output import tell
from rondo.client.cluster.deleted import archived_tries
from rondo.client.cluster.finding import BOTH_KINDS, PREFIXES, find, without_run
from rondo.client.cluster.past import recall_time
from rondo.client.cluster.selecting import load_tasks
from rondo.client.cluster.session import Session
from rondo.client.cluster.surroundings import load_context
from rondo.client.explain.instances import UNFINISHED, Instances, InstanceView, Status
from rondo.client.explain.pipeline_runs import PipelineRuns
from rondo.client.explain.record.lost_output import no_output, view_of_try
from rondo.client.explain.retries import awaits_retry
from rondo.client.explain.times import LAST, RUN_PREFIX, instance_in_question
from rondo.errors import Absent, Failure, InputError
from rondo.workloads.instances.children import Try, job_name
from rondo.workloads.pod_logs import of_last_owner

_Tries = dict[int, list[Json]]


async def logs_command(
    target: Target,
    job: Job,
    when: Annotated[str | None, typer.Argument(metavar="[TIME]", help=TIME_HELP, show_default="the latest run")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Wait for the pod, and stream its output.")] = False,
    container: Annotated[
        str | None,
        typer.Option(
            "--container", "-c", metavar="NAME", help="Print only this container's output.", show_default="all"
        ),
    ] = None,
    tail: Annotated[int | None, typer.Option(min=0, metavar="N", help="Print only the last N lines.")] = None,
    previous: Annotated[
        bool, typer.Option("--previous", "-p", help="Print the output of the pod before the latest one.")
    ] = False,
    number: Annotated[
        int | None,
        typer.Option(
            "--try",
            min=1,
            metavar="N",
            help="Print the output of try N. A rerun continues the numbering.",
            show_default="the last",
        ),
    ] = None,
    item: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="For a task with forEach, print the output of item N, counted from 0.",
            show_default="those that failed, or all",
        ),
    ] = None,
    archive: ArchiveOption = None,
    link: LogsLink = None,
) -> None:
    """Print the output of an instance's pods, or of the latest pod of a ContinuousJob or of notifier/NAME.

    For a Pipeline or a Run, print that of the task that failed. If none failed, use one that is running or ran last.
    """
    if previous and follow:
        raise typer.BadParameter("give --previous or --follow, not both")
    if number and follow:
        raise typer.BadParameter("give --try or --follow, not both")
    async with target.connect() as session:
        await session.use_archive(archive)
        job, when = await without_run(session, job, when)
        printer = LogPrinter(session, container, tail, link, item)
        try:
            kind, key = await find(session, job, *BOTH_KINDS, PIPELINES, NOTIFIERS)
        except Absent:
            if await _of_archive_alone(printer, job, when, number):
                return
            raise
        task = await _telling_task(session, key, when, item is not None) if kind == PIPELINES else None
        kind, key = (SCHEDULED_JOBS, task.key) if task else (kind, key)
        if when and kind != SCHEDULED_JOBS:
            if await _of_archive_alone(printer, f"{PREFIXES[kind]}/{key.name}", when, number):
                return
            raise InputError(f"{key.name} is a {kind.kind}, which has no planned times: leave out TIME")
        if number and kind != SCHEDULED_JOBS:
            raise InputError(f"{key.name} is a {kind.kind}: for the pod before its latest, use --previous")
        if item is not None and kind != SCHEDULED_JOBS:
            raise InputError(f"{key.name} is a {kind.kind}, which has no items: leave out --item")
        if kind != SCHEDULED_JOBS:
            await _of_latest_pod(printer, kind, key, follow, previous)
            return
        await load_context(session)
        await recall_time(session, [key], format_instant(task.planned) if task else when or LAST)
        instances, when = session.instances(key), when or (LAST if number else None)
        instance = task or (instance_in_question(instances, when) if when else _latest_run(instances, follow))
        while instances.job.spec.child_pipeline:
            instance = await _of_child_run(session, instances, instance or instances.latest(manual=True))
            instances = session.instances(instance.key)
        await _of_instance(printer, instances, instance, number, follow, previous)


async def _of_child_run(session: Session, job: Instances, task: InstanceView | None) -> InstanceView:
    child = session.catalog.child_run(job.key, task.planned, task.run_id) if task else None
    if not (child and session.catalog.body(PIPELINES, key := job.key._replace(name=child.spec.pipeline))):
        starts = f"{job.key.name} has no pod, since it starts pipeline/{job.job.spec.child_pipeline}"
        raise Failure(f"{starts}, and there is no such Run to show: see rondo why {job.key.name}")
    return await _telling_task(session, key, RUN_PREFIX + child.metadata.name)


async def _of_archive_alone(printer: LogPrinter, job: str, when: str | None, number: int | None) -> bool:
    """False if it has no such pods."""
    archive = printer.session.archive
    if not (archive and (tries := await archived_tries(archive, job, when))):
        return False
    if not (pods := pods_of_try(job, tries, number or max(tries))):
        raise Failure(f"the archive has no pod of try {number} of {job}{_kept(tries)}")
    if printer.item is not None and not (pods := pods_of_item(pods, printer.item)):
        raise Failure(f"that try of {job} had no pod of item {printer.item}")
    tell(f"From the archive: pod {key_of(pods[-1]).name}, created at {format_instant(created_at(pods[-1]))}.")
    await printer.dump(pods)
    return True


async def _of_latest_pod(printer: LogPrinter, kind: Resource, key: Key, follow: bool, previous: bool) -> None:
    pods = await printer.output.pods(kind, key, printer.session.catalog)
    pods = _before_latest(key.name, pods) if previous else pods[-1:]
    printer.tell_sources(key, pods, None)
    if follow:
        await printer.follow(kind, key, None, pods)
    elif pods:
        await printer.dump(pods)
    else:
        raise Failure(f"{key.name} has no pod: see rondo why {'notifier/' * (kind == NOTIFIERS)}{key.name}")


async def _of_instance(
    printer: LogPrinter, job: Instances, instance: InstanceView | None, number: int | None, follow: bool, previous: bool
) -> None:
    session, key = printer.session, job.key
    subject = session.subject(key, instance.planned) if instance else key.name
    if printer.item is not None:
        check_item(job, instance, printer.item)
    if follow and instance and instance.state in UNFINISHED:
        run = Try(instance.planned, instance.origin, instance.try_number or 1)
        instance = instance._replace(job=job_name(job.job.metadata, run))
        pods = (await printer.output.of_try(job, instance)).pods
        printer.tell_sources(key, pods, instance)
        await printer.follow(SCHEDULED_JOBS, key, instance, pods)
        return
    pods, tries = await printer.output.of_try(job, instance)
    pods = of_last_owner(pods_of_try(subject, tries, number)) if number else pods
    if printer.item is not None:
        tries = {each: pods_of_item(kept, printer.item) for each, kept in tries.items()}
        latest = next((kept for kept in reversed(tries.values()) if kept), pods_of_item(pods, printer.item))
        if pods and not (pods := pods_of_item(pods, printer.item) if number else latest):
            raise Failure(f"no pod of item {printer.item} of {subject} is left, or it has had none{_kept(tries)}")
    elif instance and instance.items and not number:
        pods = of_failed_items(pods, instance.items)
    pods = _before_latest(subject, pods) if previous else pods
    instance = instance or (None if pods else job.latest(manual=True))
    printer.tell_sources(key, pods, instance and view_of_try(job, instance, number))
    if not pods:
        if instance is None:
            raise Failure(f"{subject} has no pod: see rondo why {subject}")
        raise Failure(await no_output(session.kube, job, instance, subject, number) + _kept(tries))
    others = {each: kept for each, kept in tries.items() if kept and pods[-1] not in kept}
    if others and not number:
        tell(f"To see the output of another try, add {_flags(others)}", "note")
    await printer.dump(pods)


def _before_latest(subject: str, pods: list[Json]) -> list[Json]:
    if not pods[1:]:
        raise Failure(f"{subject} has no pod before its latest")
    return pods[-2:-1]


async def _telling_task(session: Session, key: Key, when: str | None, wants_items: bool = False) -> InstanceView:
    tasks = await load_tasks(session, key)
    await load_context(session)
    await recall_time(session, tasks.jobs, when or LAST, key)
    runs = PipelineRuns(session.catalog, key, time.time())
    if (found := runs.telling_task(when)) is None:
        raise Failure(f"pipeline/{key.name} has no task with output to show: see rondo why pipeline/{key.name}")
    run, task = found
    if wants_items and not task.items:
        task = next((each for each in reversed(run.tasks) if each.items), task)
    tell(f"Task {runs.task_name(task.key)} of {runs.subject(run)} is {task.state}.")
    if others := [each.key.name for each in run.tasks if each.state == Status.FAILED and each != task]:
        tell(f"these have failed too: {', '.join(others)}", "note")
    return task


def pods_of_try(subject: str, tries: _Tries, number: int) -> list[Json]:
    if number > (last := max(tries, default=0)):
        known = f"its last is try {last}" if last else "none is on record"
        raise Failure(f"{subject} has no try {number}: {known}{_kept(tries)}")
    return tries.get(number, [])


def _kept(tries: _Tries) -> str:
    return f". There are pods for {_flags(tries)}" if any(tries.values()) else ""


def _flags(tries: _Tries) -> str:
    return f"--try {', '.join(str(number) for number, pods in tries.items() if pods)}"


def _latest_run(instances: Instances, follow: bool) -> InstanceView | None:
    """With None, the newest pod that is left decides."""
    active = sorted(instances.job.status.active, key=lambda each: each.started_at or 0)
    if active and (follow or active[-1].started_at is not None or awaits_retry(active[-1])):
        return instances.detailed(active[-1])
    if follow and (unstarted := instances.job.status.unstarted):
        return instances.at(unstarted[0].planned_time)
    if follow and (foretold := instances.job.status.foretold_wait(instances.now)):
        return instances.at(foretold)
    return next((instances.detailed(each) for each in instances.job.status.recent if each.items), None)
