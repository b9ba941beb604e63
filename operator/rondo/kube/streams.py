"""Answers that go on and on: the one loop that lists and then watches, and a pod's log."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple

import aiohttp
import orjson

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import PODS, Resource
from rondo.kube.api import EventType, WatchEvent
from rondo.kube.client import PAGE_SIZE, Kube, Page, path_of
from rondo.kube.errors import ApiError, BrokenWatch
from rondo.kube.nesting import shallow

# The server ends each watch after this long, so that silence for longer means a dead connection.
WATCH_SECONDS = 50
GRACE_SECONDS = 10
# A listing that has outlasted its token would do so again, unless it needs fewer pages.
PAGE_GROWTH = 4
_SHORTEST_WATCH_SECONDS = 1
# Only asking again tells a silent container from a dead connection.
_LOG_SILENCE_SECONDS = 300
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 5
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class WatchState(Enum):
    ASKED = auto()
    OPEN = auto()


class WatchBookmark(NamedTuple):
    """The watch has told every change up to this version."""

    version: str


async def list_and_watch(
    kube: Kube, resource: Resource, namespace: str | None, labels: str, fields: str, size: int, *, resume: bool
) -> AsyncGenerator[Page | WatchState | WatchEvent | WatchBookmark | ApiError, None]:
    """The pages of a listing, and then every change, for ever. An error is one more step.

    After an error that may pass, a listing goes on at the page that failed. So does a watch with `resume`, and
    without it there is a new listing.
    """
    selectors = {name: value for name, value in (("labelSelector", labels), ("fieldSelector", fields)) if value}
    query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(WATCH_SECONDS), **selectors}
    path, version, token, pause = path_of(resource, namespace), "", "", _FIRST_PAUSE
    while True:
        try:
            while not version:
                page = await kube.page(resource, namespace, labels, fields, size, token)
                token = page.next_token
                version = "" if token else page.resource_version
                yield page
                page.items.clear()  # or each kind would hold a page for as long as it is watched
            yield WatchState.ASKED
            async with _open(kube, path, query | {"resourceVersion": version}, WATCH_SECONDS + GRACE_SECONDS) as answer:
                yield WatchState.OPEN
                async for line in watch_lines(answer.content.iter_any()):
                    type_, body, version = read_event(shallow(line))
                    pause = _FIRST_PAUSE
                    if type_ == "BOOKMARK":
                        yield WatchBookmark(version)
                    else:
                        yield WatchEvent(EventType.DELETED if type_ == "DELETED" else EventType.CHANGED, [body])
        except ApiError as error:
            yield error
            if token and error.status == HTTPStatus.GONE:
                size *= PAGE_GROWTH
            if isinstance(error, BrokenWatch) or not (error.is_passing or error.status == HTTPStatus.FORBIDDEN):
                version = token = ""
            elif not resume:
                version = ""
            await asyncio.sleep(_LONGEST_PAUSE if error.status in _REFUSALS else pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


async def watch(
    kube: Kube,
    resource: Resource,
    namespace: str | None,
    labels: str = "",
    fields: str = "",
    trim: Callable[[Json], Json] = lambda body: body,
) -> AsyncGenerator[WatchEvent, None]:
    """A whole listing and then every change, for ever. Raises if the first listing fails, or the server refuses twice.

    `trim` cuts down the objects of a listing as they arrive, where they would not all fit in memory.
    """
    items: list[Json] = []
    has_listed = refused = False
    async with aclosing(list_and_watch(kube, resource, namespace, labels, fields, PAGE_SIZE, resume=False)) as steps:
        async for step in steps:
            match step:
                case Page():
                    items = [] if step.is_first else items
                    items += map(trim, step.items)
                    if not step.next_token:
                        has_listed = True
                        yield WatchEvent(EventType.LISTED, items)
                case WatchState.OPEN:
                    refused = False
                case WatchEvent():
                    yield step
                case ApiError() if step.status != HTTPStatus.GONE:
                    # An API server that is starting refuses for a moment what it will allow.
                    if not has_listed or (refused and step.status in _REFUSALS):
                        raise step
                    refused = step.status in _REFUSALS
                    yield WatchEvent(EventType.LOST, [], step)


async def events_since(
    kube: Kube, resource: Resource, namespace: str | None, labels: str, version: int, seconds: int
) -> AsyncGenerator[tuple[str, Json, str], None]:
    """One watch, which the server ends after that time. Its events and bookmarks are as `read_event` gives them."""
    query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(seconds)}
    query |= {"resourceVersion": str(version)} | ({"labelSelector": labels} if labels else {})
    async with _open(kube, path_of(resource, namespace), query, seconds + GRACE_SECONDS) as answer:
        async for line in watch_lines(answer.content.iter_any()):
            yield read_event(shallow(line))


async def watch_lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """An object can be longer than the longest line that aiohttp reads. A last line that was cut off is dropped."""
    began, rest, is_empty = time.monotonic(), b"", True
    async for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        for line in filter(None, lines):
            is_empty = False
            yield line
    if is_empty and time.monotonic() < began + _SHORTEST_WATCH_SECONDS:
        raise BrokenWatch(0, "the watch ended at once")


def read_event(line: bytes) -> tuple[str, Json, str]:
    """The type, the object and the resource version, from a line that is `shallow`."""
    try:
        event = orjson.loads(line)
        body = event["object"]
        if event["type"] == "ERROR":
            raise BrokenWatch(body.get("code", 0), body.get("message", "the watch failed"))
        return event["type"], body, body["metadata"]["resourceVersion"]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BrokenWatch(0, f"the watch sent what is no event: {error!r}") from error


async def pod_log(
    kube: Kube, pod: Key, container: str, follow: bool = False, tail: int | None = None, limit_bytes: int | None = None
) -> AsyncGenerator[bytes, None]:
    """A container's output as it comes. With `follow`, until the container ends."""
    options = {"container": container, "follow": follow or None, "tailLines": tail, "limitBytes": limit_bytes}
    query = {name: str(value).lower() for name, value in options.items() if value is not None}
    async with _open(kube, path_of(PODS, *pod) + "/log", query, None if follow else WATCH_SECONDS) as answer:
        async for chunk in answer.content.iter_any():
            yield chunk


@asynccontextmanager
async def stamped_log(
    kube: Kube, pod: Key, container: str, since: str | None, *, follow: bool = False, previous: bool = False
) -> AsyncIterator[AsyncIterator[bytes]]:
    """A container's output, with the time before each line. On entry, the node has chosen the file."""
    query = {
        "container": container,
        "timestamps": "true",
        "follow": str(follow).lower(),
        "previous": str(previous).lower(),
    }
    query |= {"sinceTime": since} if since else {}
    async with _open(kube, path_of(PODS, *pod) + "/log", query, _LOG_SILENCE_SECONDS) as answer:
        yield answer.content.iter_chunked(2**16)


def _open(
    kube: Kube, path: str, query: dict[str, str], silence: float | None
) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
    limits = aiohttp.ClientTimeout(connect=GRACE_SECONDS, sock_read=silence)
    return kube.connection.exchange("GET", path, query, None, {"Accept": "application/json, */*"}, limits)
