"""Proves that a cache which was filled during another replica's lead holds all that was written before this call.

The first page of a consistent listing tells the store's revision, for that kind, since kinds may have separate stores.
Two ways lead there, and the first to arrive ends the other: the rest of that listing, which always works but takes
long for a large kind, and a new watch from where the cache stands. The usual watch plays no part, as it may be stalled.
"""

import asyncio
import logging
from contextlib import aclosing, suppress
from http import HTTPStatus

from rondo.api.names import GROUP, Key
from rondo.api.resources import JOBS, PODS, RUNS, SCHEDULED_JOBS, key_of
from rondo.controllers.owners import owner_of
from rondo.kube.client import Kube, Page, path_of
from rondo.kube.errors import ApiError, NotLeader
from rondo.kube.streams import PAGE_GROWTH, events_since
from rondo.runtime.intake import Intake

logger = logging.getLogger(__name__)

CAUGHT_UP_ANNOTATION = f"{GROUP}/caught-up"

_TOUCHABLE = (JOBS, PODS, RUNS, SCHEDULED_JOBS)
# The server sends one bookmark, two seconds before a watch's end.
_WATCH_SECONDS = 3
_PAUSE_SECONDS = 0.5


async def catch_up(kube: Kube, intake: Intake, page_size: int) -> None:
    """Tries until it has succeeded. `WatchHealth` tells when that takes too long."""
    await intake.has_listed.wait()
    intake.health.catching_up(intake.scope)
    while True:
        try:
            await _reach_the_present(kube, intake, page_size)
        except ApiError as error:
            if error.status == HTTPStatus.FORBIDDEN:
                intake.health.refused(intake.scope)
            else:
                logger.warning("cannot catch up on %s, and will try again: %s", intake.resource.plural, error.report)
            if error.status == HTTPStatus.GONE:
                page_size *= PAGE_GROWTH
            await asyncio.sleep(_PAUSE_SECONDS)
        else:
            intake.health.caught_up(intake.scope)
            return


async def _reach_the_present(kube: Kube, intake: Intake, page_size: int) -> None:
    first = await kube.page(*intake.scope, intake.labels, "", page_size)
    if not first.next_token:
        await _list(kube, intake, first, page_size)
        return
    hurrying = asyncio.create_task(_hurry(kube, intake, first))
    ways = (
        asyncio.create_task(_watch(kube, intake, int(first.resource_version))),
        asyncio.create_task(_list(kube, intake, first, page_size)),
    )
    try:
        done, _ = await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in (hurrying, *ways):
            task.cancel()


async def _list(kube: Kube, intake: Intake, page: Page, page_size: int) -> None:
    present: set[Key] = set()
    while True:
        for body in page.items:
            intake.put(body)
            await asyncio.sleep(0)  # neither the Lease nor the other way must wait for a page
        present.update(map(key_of, page.items))
        intake.health.catching_up(intake.scope)
        if not page.next_token:
            intake.cache.listed(*intake.scope, present, int(page.resource_version))
            return
        page = await _next_page(kube, intake, page, page_size)


async def _next_page(kube: Kube, intake: Intake, page: Page, page_size: int) -> Page:
    """On a busy server, a long listing that began again at each error would never end."""
    while True:
        try:
            return await kube.page(*intake.scope, intake.labels, "", page_size, page.next_token)
        except ApiError as error:
            if not error.is_passing:
                raise
        await asyncio.sleep(_PAUSE_SECONDS)


async def _watch(kube: Kube, intake: Intake, goal: int) -> None:
    """A watch is in order, so an event or a bookmark at or past the goal has all earlier changes before it."""
    reached = intake.position
    while reached < goal:
        try:
            async with aclosing(events_since(kube, *intake.scope, intake.labels, reached, _WATCH_SECONDS)) as events:
                async for type_, body, version in events:
                    if type_ != "BOOKMARK":
                        (intake.remove if type_ == "DELETED" else intake.put)(body)
                    reached = max(reached, int(version))
                    if reached >= goal or type_ == "BOOKMARK":
                        break
        except ApiError:
            await asyncio.sleep(_PAUSE_SECONDS)  # the listing goes on, and reports what is wrong
    intake.cache.completed(*intake.scope, reached)


async def _hurry(kube: Kube, intake: Intake, first: Page) -> None:
    """The server's cache of a kind that nobody writes learns the revision only every 5 s, or every 10 minutes.

    A write ends that wait on any cluster, but is only for objects of Rondo's making. A list that waits for the cache
    has the server ask etcd, from Kubernetes 1.31 and etcd 3.4.31 or 3.5.13. Neither is part of the proof.
    """
    resource, revision = intake.resource, first.resource_version
    made = (each for each in first.items if each["metadata"].get("ownerReferences") and owner_of(resource, each))
    if resource in _TOUCHABLE and (body := next(made, None)):
        with suppress(ApiError, NotLeader):
            await kube.patch(resource, key_of(body), {"metadata": {"annotations": {CAUGHT_UP_ANNOTATION: revision}}})
            return
    query = {"resourceVersion": revision, "resourceVersionMatch": "NotOlderThan", "fieldSelector": "metadata.name=-"}
    with suppress(ApiError):
        await kube.connection.call("GET", path_of(*intake.scope), query)
