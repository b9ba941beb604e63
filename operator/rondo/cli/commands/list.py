"""`rondo list`."""

import time
from collections.abc import Iterator
from typing import Annotated

import typer

from rondo.api.backfill import REPAIR_PREFIX
from rondo.api.base import Json
from rondo.api.reasons import Reason
from rondo.api.resources import CONTINUOUS_JOBS, NOTIFIERS, PIPELINES, RUNS
from rondo.cli.health_notes import health_data, patience_of, warn_if_behind
from rondo.cli.options import AllNamespaces, Output, Selector, Target, job_argument
from rondo.cli.output import Cell, Format, show, show_data, table, tell, utc
from rondo.client.catalog import Catalog
from rondo.client.cluster.fetch import fetch_signs_of_life
from rondo.client.cluster.find_repair import find_repair
from rondo.client.cluster.finding import BOTH_KINDS, find
from rondo.client.cluster.listing import load_listing
from rondo.client.cluster.selecting import load_tasks
from rondo.client.explain.health.summaries import Summary, listing, repair_listing
from rondo.client.explain.times import span


async def list_command(
    target: Target,
    job: Annotated[
        str | None,
        job_argument(
            "List only this job, run/NAME, repair/ID, or pipeline/NAME with its tasks and open runs.",
            *BOTH_KINDS,
            PIPELINES,
            RUNS,
            metavar="[JOB]",
        ),
    ] = None,
    selector: Selector = None,
    all_namespaces: AllNamespaces = False,
    trouble: Annotated[bool, typer.Option("--trouble", help="List only the objects that are not healthy.")] = False,
    output: Output = Format.TEXT,
) -> None:
    """List the jobs and Pipelines, with what each is doing, and the objects of other kinds that are not healthy."""
    if job and (all_namespaces or selector is not None):
        raise typer.BadParameter("JOB names one object of one namespace: leave out -l and -A")
    async with target.connect() as session:
        namespace = None if all_namespaces else session.namespace
        repair = None
        if not job:
            await load_listing(session, namespace, selector, trouble)
        elif job.startswith(REPAIR_PREFIX):
            repair = await find_repair(session, job)
        elif (found := await find(session, job, *BOTH_KINDS, PIPELINES, NOTIFIERS, RUNS))[0] == PIPELINES:
            await load_tasks(session, found[1])
        if job:
            await fetch_signs_of_life(session.kube, session.catalog)
    now = int(time.time())
    if repair:
        everything = repair_listing(session.catalog, repair, now, patience_of(session))
    else:
        everything = listing(session.catalog, now, patience_of(session), found if job else None)
    warn_if_behind((each.key, each.health) for each in everything)
    jobs = [each for each in everything if each.trouble or not trouble]
    doubts = list(_doubts(everything, session.catalog)) if trouble else []
    where = f"namespace {namespace}" if namespace else "any namespace"
    where = job or (where if selector is None else f"{where} with the labels {selector}")
    if output != Format.TEXT:
        show_data([_summary_data(each) for each in jobs], output)
    elif jobs:
        rows = [_summary_row(each, now, all_namespaces) for each in jobs]
        show(table(list(rows[0]), (list(row.values()) for row in rows)))
    elif doubts:
        tell(f"No trouble shows in {where}, but not everything could be checked.")
    else:
        tell(f"No job in {where} needs attention." if trouble else f"No jobs in {where}.")
    for doubt in doubts:
        tell(doubt, "warning")


def _doubts(jobs: list[Summary], catalog: Catalog) -> Iterator[str]:
    """Why there may be more trouble than the list shows."""
    if unsure := [each for each in jobs if each.health.healthy is None]:
        more = f" and {len(unsure) - 1:,} more" if unsure[1:] else ""
        yield f"the operator has not reported on the health of {unsure[0].key.name}{more} yet"
    for plural in sorted({kind.plural for kind, _ in catalog.refusals}):
        yield f"you may not list {plural}, so their problems are not shown"


def _summary_row(job: Summary, now: int, with_namespace: bool) -> dict[str, str | Cell]:
    zone = f" ({job.time_zone})" if job.time_zone not in ("", "UTC") else ""
    is_job = job.kind in (kind.kind for kind in BOTH_KINDS)
    health = job.health.trouble.reason if job.health.trouble else Reason.HEALTHY if job.health.healthy else "Unknown"
    readiness = "" if job.pod_ready is None else "Ready" if job.pod_ready else "NotReady"
    return {
        **({"NAMESPACE": job.key.namespace} if with_namespace else {}),
        "NAME": job.key.name if is_job else f"{job.kind.lower()}/{job.key.name}",
        "SCHEDULE": "continuous" if job.kind == CONTINUOUS_JOBS.kind else job.timing + zone,
        "STATE": Cell(job.state),
        "LAST": Cell(job.last),
        "WAITING": str(job.waiting or ""),
        "QUEUED": str(job.queued or ""),
        "RUNNING": str(job.running or ""),
        "NEXT": "" if job.next is None else f"in {span(job.next - now)}" if job.next >= now else "overdue",
        "HEALTH": Cell(health),
        "POD": ",".join(filter(None, (readiness, "OldTemplate" if job.up_to_date is False else ""))),
        "MESSAGE": f"{job.stale:,} stale; {job.message}" if job.stale and health != Reason.STALE else job.message,
    }


def _summary_data(job: Summary) -> Json:
    return {
        "kind": job.kind,
        **job.key._asdict(),
        "schedule": job.schedule or None,
        "timeZone": job.time_zone or None,
        "state": job.state,
        "trouble": job.trouble,
        "lastResult": job.last or None,
        "waiting": job.waiting,
        "queued": job.queued,
        "running": job.running,
        "stale": job.stale,
        "nextTime": utc(job.next),
        "message": job.message,
        **health_data(job.health),
        "podReady": job.pod_ready,
        "upToDate": job.up_to_date,
    }
