"""Gives a visit the archive of the namespace that it is about, if the person may read that namespace's logs."""

import asyncio
from dataclasses import replace
from typing import NamedTuple

from rondo.api.resources import PIPELINES, PODS, RUNS
from rondo.archive.homes import present_home, readable_homes
from rondo.archive.reading import Archive, is_archive
from rondo.archive.store import ArchiveStore, StoreError
from rondo.client.catalog import Catalog
from rondo.client.cluster.past import recall
from rondo.kube.client import Kube
from rondo.kube.errors import ApiError
from rondo.kube.reviews import may
from rondo.planning.zoned_schedule import BEGINNING, END
from rondo.ui.views.inputs import Query
from rondo.ui.visits import Visit

# A page lists no more, and an instance's own tries are read by its time.
LATEST = 200
_PATIENCE_SECONDS = 5
_UNREADABLE = "This page shows only what the cluster still has."


class PastSources(NamedTuple):
    store: ArchiveStore | None = None
    logs_link: str | None = None
    lender: Kube | None = None
    """The client of a server that reads the store for other people, who need not be allowed to read Namespaces."""


NO_PAST = PastSources()


async def with_past(visit: Visit, sources: PastSources, section: str, query: Query) -> Visit:
    """`section` is the first word of the address."""
    visit = replace(visit, logs_link=sources.logs_link)
    if not (sources.store and visit.kube and query.text("name")):
        return visit
    store, namespace = sources.store, query.subject.namespace
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            if not await may(visit.kube, "get", PODS, namespace, part="log"):
                return visit
            if not await is_archive(store):
                return replace(visit, archive_problem=f"There is no archive at its address. {_UNREADABLE}")
            homes = (
                present_home(sources.lender, namespace)
                if sources.lender
                else readable_homes(store, visit.kube, namespace)
            )
            archive = Archive(store, await homes)
            catalog = await _recalled(visit.inputs.catalog, archive, section, query)
    except (StoreError, ApiError, TimeoutError):
        return replace(visit, archive_problem=_UNREADABLE)
    return replace(visit, inputs=replace(visit.inputs, catalog=catalog), archive=archive)


async def _recalled(catalog: Catalog, archive: Archive, section: str, query: Query) -> Catalog:
    """Only the past of what the person may see in the cluster."""
    key, time = query.subject, query.instant("time")
    reads_runs = not catalog.hides_runs(key.namespace)
    if section == "runs":
        if (run := catalog.run(key) or (await archive.run(key.name) if reads_runs else None)) is None:
            return catalog
        catalog = catalog if catalog.body(RUNS, key) else catalog.with_run(run)
        key, time = key._replace(name=run.spec.pipeline), run.planned
    if section not in ("runs", "pipelines"):
        jobs, pipelines = [key] if catalog.scheduled(key) else [], []
    else:
        jobs, pipelines = (
            catalog.tasks(key) if time else [],
            [key] if reads_runs and catalog.body(PIPELINES, key) else [],
        )
    catalog = await recall(catalog, archive, jobs, pipelines, None if time is None else (time, time + 1), LATEST)
    if pipelines and time is None and (place := query.instant("before") or query.instant("after")):
        earlier = await archive.runs(key.name, (BEGINNING, place), LATEST)
        later = await archive.runs(key.name, (place, END), LATEST, earliest=True)
        return catalog.with_past({}, {key: [*earlier, *later, *catalog.past_runs(key)]})
    return catalog
