"""`rerun` and `backfill`."""

import secrets
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from rondo.api.backfill import BackfillSpec, Order, Reprocess
from rondo.api.base import Json
from rondo.api.limits import MAX_RUNNING
from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS, key_of
from rondo.cli.failures import saving
from rondo.cli.options import Output, ScheduledJobName, Target, Time, Timeout, cluster_command
from rondo.cli.output import Format, count, show, show_data, table, tell
from rondo.cli.progress import Launched, await_acceptance, await_completion
from rondo.cli.running import refuse_if_stalled
from rondo.cli.waiting import TimeLimit
from rondo.inspection.errors import InputError
from rondo.inspection.instances import Instances, Status
from rondo.inspection.jobgraph import reachable
from rondo.inspection.repairs import REPAIR_LABEL, Piece, Repair, Scope, manifests, plan_repair, unmet_need
from rondo.inspection.times import find_instance, local, parse_time
from rondo.inspection.world import World
from rondo.inspection.writing import write_documents
from rondo.schedule.zones import MINUTE, clock_for
from rondo.scheduled.backfills import backfill_times

if TYPE_CHECKING:
    from rondo.cli.session import Session

Downstream = Annotated[bool, typer.Option("--downstream", help="Then the instances that read it, at every level.")]
Upstream = Annotated[bool, typer.Option("--upstream", help="First the instances that it reads, at every level.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the Backfills, and create none.")]
Wait = Annotated[bool, typer.Option("--wait", help="Show progress to the end, and exit 1 if an instance fails.")]
IgnoreDependencies = Annotated[
    bool, typer.Option("--ignore-dependencies", help="Start this job's instances whatever their upstreams say.")
]
MaxConcurrent = Annotated[
    int, typer.Option(min=1, max=MAX_RUNNING, metavar="N", help="Instances at a time in each Backfill.")
]


class _Manner(NamedTuple):
    verb: str
    dry_run: bool
    wait: bool
    timeout: int | None
    output: Format


@cluster_command
async def rerun_command(
    target: Target,
    job: ScheduledJobName,
    when: Time,
    downstream: Downstream = False,
    upstream: Upstream = False,
    reprocess: Annotated[
        Reprocess, typer.Option(case_sensitive=False, help="Which of the connected instances run too.")
    ] = Reprocess.ALL,
    ignore_dependencies: IgnoreDependencies = False,
    max_concurrent: MaxConcurrent = 1,
    dry_run: DryRun = False,
    wait: Wait = False,
    give_up: Timeout = None,
    output: Output = Format.TEXT,
) -> None:
    """Run one instance again. Whatever waits for it then goes on by itself."""
    async with target.connect() as session:
        _, key = await session.find(job, SCHEDULED_JOBS)
        instances = Instances(session.world, key, time.time())
        instance = find_instance(instances, when, manual=False)
        if instance.planned > instances.now:
            raise InputError(
                f"{key.name} {local(instance.planned, instances.zone)} has not come yet: use rondo run-now"
            )
        if instance.state == Status.RUNNING:
            tell("the instance is running, and will run again when that run has ended", "note")
        spec = BackfillSpec(
            scheduled_job=key.name,
            from_=instance.planned,
            to=instance.planned + MINUTE,
            reprocess=Reprocess.ALL,
            max_concurrent=max_concurrent,
            ignore_dependencies=ignore_dependencies,
        )
        scope = Scope(upstream, downstream, reprocess)
        await _repair(session, key, spec, scope, _Manner("rerun", dry_run, wait, give_up, output))


@cluster_command
async def backfill_command(
    target: Target,
    job: ScheduledJobName,
    start: Annotated[
        str, typer.Option("--from", metavar="TIME", help="RFC 3339, or a date or time in the job's zone.")
    ],
    end: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="The end, which is left out.", show_default="now")
    ] = None,
    reprocess: Annotated[
        Reprocess,
        typer.Option(case_sensitive=False, help="Missing: never run, or skipped. Failed: failed or cancelled too."),
    ] = Reprocess.MISSING,
    downstream: Downstream = False,
    upstream: Upstream = False,
    order: Annotated[Order, typer.Option(case_sensitive=False, help="Which start first.")] = Order.OLDEST_FIRST,
    ignore_dependencies: IgnoreDependencies = False,
    max_concurrent: MaxConcurrent = 1,
    dry_run: DryRun = False,
    wait: Wait = False,
    give_up: Timeout = None,
    output: Output = Format.TEXT,
) -> None:
    """Run the instances of a range of time, even from before the job existed."""
    async with target.connect() as session:
        _, key = await session.find(job, SCHEDULED_JOBS)
        instances = Instances(session.world, key, time.time())
        clock = clock_for(instances.zone.key)
        first, beyond = parse_time("--from", start, clock), parse_time("--to", end, clock) if end else instances.now + 1
        if beyond <= first:
            raise InputError(
                f"--to, which is left out of the range, must be after --from{'' if end else '; it is now'}"
            )
        spec = BackfillSpec(
            scheduled_job=key.name,
            from_=first,
            to=beyond,
            reprocess=reprocess,
            max_concurrent=max_concurrent,
            order=order,
            ignore_dependencies=ignore_dependencies,
        )
        scope = Scope(upstream, downstream, reprocess, before_lifetime=True)
        await _repair(session, key, spec, scope, _Manner("backfill", dry_run, wait, give_up, output))


async def _repair(session: "Session", key: Key, spec: BackfillSpec, scope: Scope, manner: _Manner) -> None:
    world = session.world
    if scope.downstream:
        await session.load_dependents(key)
    await session.load_context()
    if scope.upstream:
        for hidden in sorted(filter(world.is_hidden, reachable(key, world.upstreams))):
            tell(f"you may not read {hidden}: it and its upstreams are left out", "warning")
    repair = plan_repair(world, key, spec, scope, time.time())
    for job in dict.fromkeys(piece.key for piece in repair.pieces):
        refuse_if_stalled(world, SCHEDULED_JOBS, job)
    repair_id = secrets.token_hex(4)
    bodies = manifests(repair, manner.verb, repair_id)
    if not manner.dry_run and bodies[1:]:
        # A refusal in one namespace must not leave half a repair behind.
        for body in {key_of(each).namespace: each for each in bodies}.values():
            await session.kube.create(BACKFILLS, body, dry_run=True)
    _announce(world, repair, bodies, spec, manner)
    if unmet := unmet_need(world, repair, time.time()):
        waiter, needed = (
            f"{each.key.name} {local(each.planned, Instances(world, each.key, 0).zone)}" for each in unmet
        )
        cure = "repair that too, as rondo why advises"
        tell(f"{waiter} needs {needed}, which is {unmet[1].state} and is not run by this: {cure}", "warning")
    if manner.dry_run or not bodies:
        return

    launched = [
        Launched(key_of(body), piece.key, _is_chained(world, piece))
        for body, piece in zip(bodies, repair.pieces, strict=True)
    ]
    namespaces, selector = {each.key.namespace for each in launched}, f"{REPAIR_LABEL}={repair_id}"
    theirs = ("backfill", "-l", selector, *(("-A",) if len(namespaces) > 1 else ("-n", launched[0].key.namespace)))
    watcher = session.watch(BACKFILLS, namespaces, selector)
    limit = TimeLimit(manner.timeout)
    async with watcher as seen:
        created = 0
        try:
            # Until a Backfill is accepted, dependents would take the old outcomes for good and start at once.
            for each, body in zip(launched, bodies, strict=True):
                await saving(session.kube.create(BACKFILLS, body), session.command("kubectl", "get", *theirs))
                created += 1
                await await_acceptance(session, seen, each, limit)
        finally:
            if 0 < created < len(bodies):
                undo = session.command("kubectl", "delete", *theirs)
                tell(f"only {created} of {len(bodies)} Backfills were created; to take them back: {undo}", "warning")
        if manner.wait:
            async with limit.enforced():
                await await_completion(session, seen, launched)
        else:
            follow = session.command("kubectl", "get", *theirs, "-w")
            tell(f"{count(len(bodies), 'Backfill')} accepted. To follow: {follow}")


def _is_chained(world: World, piece: Piece) -> bool:
    return Instances(world, piece.key, 0).job.spec.depends_on_previous and not piece.spec.ignore_dependencies


def _announce(world: World, repair: Repair, bodies: list[Json], spec: BackfillSpec, manner: _Manner) -> None:
    if manner.output == Format.YAML:
        typer.echo(write_documents(bodies), nl=False)
    elif manner.output == Format.JSON:
        show_data({"apiVersion": "v1", "kind": "List", "items": bodies}, Format.JSON)
    elif bodies:
        # A dry run's names are not those that the real one will get.
        header = ("JOB", "FIRST", "LAST", "ZONE", "INSTANCES", *(() if manner.dry_run else ("BACKFILL",)))
        show(table(header, (row[: len(header)] for row in _rows(world, repair, bodies))))
    if not bodies:
        hint = "" if spec.reprocess == Reprocess.ALL else f" that --reprocess {spec.reprocess} runs"
        tell(f"Nothing to do: the range holds no instance of {spec.scheduled_job}{hint}.")
    if repair.unstarted:
        tell(f"{count(repair.unstarted, 'connected instance')} had not finished, and will go on without a Backfill.")
    if manner.dry_run and bodies:
        tell(f"Dry run: {count(sum(piece.size for piece in repair.pieces), 'instance')} would run.")


def _rows(world: World, repair: Repair, bodies: list[Json]) -> Iterator[list[str]]:
    qualified = len({piece.key.namespace for piece in repair.pieces}) > 1
    for (key, spec, size), body in zip(repair.pieces, bodies, strict=True):
        instances = Instances(world, key, 0)
        times = backfill_times(spec, instances.record)
        ends = local(times[0], instances.zone), local(times[-1], instances.zone)
        yield [str(key) if qualified else key.name, *ends, instances.zone.key, f"{size:,}", key_of(body).name]
