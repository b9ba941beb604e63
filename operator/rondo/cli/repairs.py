"""What `rerun` and `backfill` share: their options, and the showing of their Backfills."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Annotated

import typer

from rondo.api.base import Json
from rondo.api.limits import MAX_RUNNING
from rondo.api.resources import key_of
from rondo.cli.output import Format, show, show_data, table, tell
from rondo.cli.progress import outcome_words, progress_bars, progress_lines
from rondo.client.actions.backfills import create_backfills, kubectl_for
from rondo.client.actions.launch import RepairRequest
from rondo.client.actions.progress import await_completion
from rondo.client.actions.repairs import PlannedBackfill
from rondo.client.catalog import Catalog
from rondo.client.cluster.session import Session
from rondo.client.cluster.watcher import TimeLimit
from rondo.client.explain.times import local
from rondo.errors import count
from rondo.kinds.scheduledjob.ledger import backfill_times
from rondo.manifests.write import write_documents

Downstream = Annotated[
    bool,
    typer.Option("--downstream", help="Afterwards, run the instances that depend on these, directly or indirectly."),
]
Upstream = Annotated[
    bool, typer.Option("--upstream", help="First run the instances that these depend on, directly or indirectly.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the Backfills, and create none.")]
Wait = Annotated[bool, typer.Option("--wait", help="Show progress to the end, and exit 1 if an instance fails.")]
IgnoreDependencies = Annotated[
    bool, typer.Option("--ignore-dependencies", help="Start this job's instances without waiting for their upstreams.")
]
DefaultParameters = Annotated[
    bool,
    typer.Option(
        "--default-parameters",
        help="Run failed and cancelled instances with the defaults, and not with their last values.",
    ),
]
MaxConcurrent = Annotated[
    int, typer.Option(min=1, max=MAX_RUNNING, metavar="N", help="How many instances each Backfill runs at a time.")
]


async def run_repair(
    session: Session,
    request: RepairRequest,
    note: str | None,
    dry_run: bool,
    wait: bool,
    give_up: int | None,
    output: Format,
) -> None:
    limit = TimeLimit(give_up)
    launch = await create_backfills(
        session, request, note, dry_run, limit, partial(_show, session.catalog, dry_run, output)
    )
    if launch and launch.whole:
        pause, stop = (
            session.command("rondo", verb, f"repair/{launch.repair_id}", "-n", session.namespace)
            for verb in ("suspend", "cancel")
        )
        tell(f"To pause it: {pause}")
        tell(f"To stop it:  {stop}")
    if launch and wait:
        with progress_bars() if sys.stderr.isatty() else progress_lines() as draw:
            final = await await_completion(session, launch, limit, draw)
        tell(outcome_words(final))
    elif launch:
        follow = kubectl_for(session, launch, "get", "-w")
        tell(f"{count(len(launch.bodies), 'Backfill')} accepted. To follow: {follow}")


def _show(catalog: Catalog, dry_run: bool, output: Format, parts: list[PlannedBackfill], bodies: list[Json]) -> None:
    if output == Format.YAML:
        typer.echo(write_documents(bodies), nl=False)
    elif output == Format.JSON:
        show_data({"apiVersion": "v1", "kind": "List", "items": bodies}, Format.JSON)
    elif bodies:
        # A dry run's names are not those that the real one will get.
        header = ("JOB", "FIRST", "LAST", "ZONE", "INSTANCES", *(() if dry_run else ("BACKFILL",)))
        show(table(header, (row[: len(header)] for row in _rows(catalog, parts, bodies))))


def _rows(catalog: Catalog, parts: list[PlannedBackfill], bodies: list[Json]) -> Iterator[list[str]]:
    qualified = len({part.key.namespace for part in parts}) > 1
    for (key, spec, size, _), body in zip(parts, bodies, strict=True):
        if (view := catalog.scheduled(key)) and view.record:
            times = backfill_times(spec, view.record) or view.record.timeline.times(spec.from_, spec.to) or [spec.from_]
            ends = local(times[0], view.zone), local(times[-1], view.zone)
            yield [str(key) if qualified else key.name, *ends, view.zone.key, f"{size:,}", key_of(body).name]
