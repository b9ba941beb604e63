"""`rondo logs`."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import aclosing
from functools import partial
from typing import Annotated

import typer

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import CONTINUOUS_JOBS, PIPELINES, PODS, SCHEDULED_JOBS, Resource, controller_of, key_of
from rondo.cli.options import TIME_HELP, Job, Target, cluster_command
from rondo.cli.output import tell
from rondo.client.actions.requests import Watched
from rondo.client.cluster.fetch import choose_pods, pod_selector, pods_of
from rondo.client.cluster.selecting import load_tasks
from rondo.client.cluster.session import BOTH_KINDS, Session
from rondo.client.explain.instances import UNFINISHED, Instances, InstanceView, Status
from rondo.client.explain.pipeline_runs import PipelineRuns
from rondo.client.explain.record.lost_output import no_output, unreadable
from rondo.client.explain.record.tries import pods_by_try
from rondo.client.explain.retries import awaits_retry
from rondo.client.explain.times import LAST, instance_in_question, local
from rondo.errors import Failure, InputError, shown
from rondo.kube.errors import ApiError, Forbidden
from rondo.workloads.instances.children import Try, job_name

_LONGEST_LINE = 1 << 20

_Tries = dict[int, list[Json]]


@cluster_command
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
) -> None:
    """Print the output of an instance's pods, or of a ContinuousJob's latest pod.

    For pipeline/NAME, print the output of the task that failed. If none failed, use one that is running or ran last.
    """
    if previous and follow:
        raise typer.BadParameter("give --previous or --follow, not both")
    if number and follow:
        raise typer.BadParameter("give --try or --follow, not both")
    async with target.connect() as session:
        kind, key = await session.find(job, *BOTH_KINDS, PIPELINES)
        task = await _telling_task(session, key, when) if kind == PIPELINES else None
        kind, key = (SCHEDULED_JOBS, task.key) if task else (kind, key)
        if when and kind == CONTINUOUS_JOBS:
            raise InputError(f"{key.name} is a ContinuousJob, which has no planned times: leave out TIME")
        if number and kind == CONTINUOUS_JOBS:
            raise InputError(f"{key.name} is a ContinuousJob: for the pod before its latest, use --previous")
        when = when or (LAST if number else None)
        instance, subject, tries = None, key.name, _Tries()
        if kind == SCHEDULED_JOBS:
            await session.load_context()
            instances = session.instances(key)
            instance = task or (instance_in_question(instances, when) if when else _latest_run(instances, follow))
            if instance:
                subject = f"{key.name} {local(instance.planned, instances.zone)}"
                tries = pods_by_try(instances, instance, await pods_of(session.kube, session.catalog, kind, key, None))
            if follow and instance and instance.state in UNFINISHED:
                run = Try(instance.planned, instance.origin, instance.try_number or 1)
                instance = instance._replace(job=job_name(instances.job.metadata, run))

        if number:
            pods = pods_of_try(subject, tries, number)
        else:
            pods = await pods_of(session.kube, session.catalog, kind, key, instance)
        if kind == SCHEDULED_JOBS:
            pods = [pod for pod in pods if controller_of(pod) == controller_of(pods[-1])]
        if previous and not pods[1:]:
            raise Failure(f"{subject} has no pod before its latest")
        pods = pods[-2:-1] if previous else pods[-1:] if kind == CONTINUOUS_JOBS else pods
        printer = _Printer(session, container, tail)
        if follow and (kind == CONTINUOUS_JOBS or (instance and instance.state in UNFINISHED)):
            if not pods:
                tell(
                    f"Waiting for a pod of {subject}"
                    + (f": {instance.message}" if instance and instance.message else "")
                )
            await printer.follow(kind, key, instance, pods)
        elif not pods:
            instance = instance or (instances.latest(manual=True) if kind == SCHEDULED_JOBS else None)
            if instance is None:
                raise Failure(f"{subject} has no pod: see rondo why {subject}")
            raise Failure(await no_output(session.kube, instances, instance, subject, number) + _kept(tries))
        else:
            if not number and (
                others := {
                    each: kept for each, kept in tries.items() if kept and key_of(pods[-1]) not in map(key_of, kept)
                }
            ):
                tell(f"To see the output of another try, add {_flags(others)}", "note")
            await printer.dump(pods)


async def _telling_task(session: Session, key: Key, when: str | None) -> InstanceView:
    await load_tasks(session, key)
    await session.load_context()
    runs = PipelineRuns(session.catalog, key, time.time())
    if (found := runs.telling_task(when)) is None:
        raise Failure(f"pipeline/{key.name} has no task with output to show: see rondo why pipeline/{key.name}")
    run, task = found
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
    unstarted = instances.job.status.unstarted
    return instances.at(unstarted[0].planned_time) if follow and unstarted else None


class _Printer:
    def __init__(self, session: Session, container: str | None, tail: int | None) -> None:
        self._session, self._container, self._tail = session, container, tail

    async def dump(self, pods: list[Json]) -> None:
        sources = [(pod, name) for pod in pods for name, _ in self._started(pod)]
        if not sources:
            raise Failure(f"pod {key_of(pods[-1]).name} {unreadable(pods[-1]) or 'has not started'}")
        for body, name in sources:
            if sources[1:]:
                tell(f"==> {key_of(body).name}, container {name} <==")
            await self._copy(key_of(body), name, "", self._tail, follow=False)

    async def follow(self, kind: Resource, key: Key, instance: InstanceView | None, pods: list[Json]) -> None:
        """Streams each container from when it starts: until an instance has ended, and a ContinuousJob's for ever."""
        session, streams = self._session, dict[tuple[Key, str], asyncio.Task[None]]()
        wanted = {key_of(pod) for pod in pods}
        # A Backfill may take the instance over, and give it another Job.
        any_job = instance and instance._replace(job=None)

        def start_streams(bodies: Iterable[Json]) -> None:
            current = choose_pods([pod for pod in bodies if key_of(pod) not in earlier], any_job)
            for pod in current:
                for name, container_id in self._started(pod):
                    if (key_of(pod), container_id) not in streams:
                        label = self._label(pod, name, instance is not None and len(current) > 1)
                        tail = self._tail if key_of(pod) in wanted else None
                        if streams and key_of(pod) not in {each for each, _ in streams}:
                            tell(f"==> {key_of(pod).name} <==")
                        streams[key_of(pod), container_id] = group.create_task(
                            self._stream(key_of(pod), name, label, tail)
                        )

        async with session.watch(PODS, [key.namespace], pod_selector(kind, key)) as watcher:
            earlier = _earlier(watcher.bodies, instance, pods)
            check = partial(session.check_operator, kind, key)
            try:
                async with asyncio.TaskGroup() as group:
                    starter: asyncio.Task[None] = group.create_task(
                        watcher.until_checking(lambda: start_streams(watcher.bodies.values()), check)
                    )
                    if instance:
                        ended = await self._end_of(instance)
                        starter.cancel()
                        # The watch on pods may lag behind the one on the job.
                        start_streams((await session.kube.list(PODS, key.namespace, pod_selector(kind, key))).items)
                        if not streams:
                            cause = f": {ended.message}" if ended and ended.message else ""
                            raise Failure(f"the instance has ended before any container started{cause}")
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

    async def _end_of(self, instance: InstanceView) -> InstanceView | None:
        """Pods cannot tell it: when all have ended, the Job may still create another."""
        session, key = self._session, instance.key

        def afresh() -> InstanceView | None:
            session.catalog.put(SCHEDULED_JOBS, watched.body)
            return session.instances(key).afresh(instance)

        async with session.watch_one(SCHEDULED_JOBS, key) as watcher:
            watched = Watched(session, watcher, SCHEDULED_JOBS, key)
            while not await watcher.until(lambda: not (now := afresh()) or now.state not in UNFINISHED):
                pass
            return afresh()

    def _started(self, pod: Json) -> Iterator[tuple[str, str]]:
        """Names and IDs. A container that is restarted in its pod gets another ID."""
        names = [each["name"] for each in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])]
        if self._container and self._container not in names:
            raise InputError(f"there is no container {shown(self._container)}: choose from {', '.join(names)}")
        status = pod["status"]
        for each in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
            if each.get("containerID") and self._container in (None, each["name"]):
                yield each["name"], each["containerID"]

    def _label(self, pod: Json, container: str, several_pods: bool) -> str:
        several = (
            not self._container and len(pod["spec"].get("initContainers", ())) + len(pod["spec"]["containers"]) > 1
        )
        parts = [key_of(pod).name] * several_pods + [container] * several
        return f"[{'/'.join(parts)}] " if parts else ""

    async def _stream(self, pod: Key, container: str, label: str, tail: int | None) -> None:
        try:
            await self._copy(pod, container, label, tail, follow=True)
        except Forbidden:
            raise
        except ApiError as error:
            tell(f"the output of {pod.name} broke off: {error.message}", "warning")

    async def _copy(self, pod: Key, container: str, label: str, tail: int | None, follow: bool) -> None:
        from rondo.kube.streams import pod_log  # slow to import, and help does not need it

        rest = b""
        async with aclosing(pod_log(self._session.kube, pod, container, follow, tail)) as chunks:
            async for chunk in chunks:
                if not label:
                    typer.echo(chunk, nl=False)
                    continue
                *lines, rest = (rest + chunk).split(b"\n")
                if len(rest) > _LONGEST_LINE:
                    lines, rest = [*lines, rest], b""
                typer.echo(b"".join(label.encode() + line + b"\n" for line in lines), nl=False)
        if rest:
            typer.echo(label.encode() + rest)


def _earlier(present: dict[Key, Json], instance: InstanceView | None, shown_first: list[Json]) -> set[Key]:
    """The pods of runs before the one that is followed."""
    if instance:
        return set(present) - set(map(key_of, choose_pods(list(present.values()), instance)))
    created = max((pod["metadata"]["creationTimestamp"] for pod in shown_first), default="")
    older = {key for key, pod in present.items() if pod["metadata"]["creationTimestamp"] <= created}
    return older - set(map(key_of, shown_first))
