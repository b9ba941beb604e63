"""Looks on at kopf's requests, as a middleware of the HTTP session that kopf is given.

Kopf does not say when a listing is over, what was deleted before a 410, or whether a watch is open. All three show in
its requests and their answers. Kopf's watchers also die of most errors, so such an answer ends as a broken connection,
after which kopf asks again. What kopf does get is the server's own, but for nesting that Python cannot parse.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from typing import Any, cast

import aiohttp

from rondo.api.base import Json
from rondo.kube.client import Page
from rondo.kube.connection import Connection
from rondo.kube.errors import ApiError, BrokenWatch, error_from
from rondo.kube.nesting import parse, shallow
from rondo.kube.streams import read_event, watch_lines
from rondo.runtime.intake import Intake

_PAUSE_SECONDS = 0.5


class SharedResponse(aiohttp.ClientResponse):
    """Parses JSON of any depth, and only once for both kopf and its onlooker."""

    _parsed: Json | None = None

    async def json(self, **_: Any) -> Json:
        self._parsed = self._parsed or parse(await self.read())
        return self._parsed


class Onlooker:
    """Of one kind, in one namespace or in all."""

    def __init__(self, intake: Intake, enlarge_pages: Callable[[], None]) -> None:
        self.intake = intake
        self._enlarge_pages = enlarge_pages
        self._page: Page | None = None
        self._unhandled = 0
        self._page_taken = asyncio.Event()
        self._page_taken.set()

    def listed_object_handled(self) -> None:
        self.intake.health.listing(self.intake.scope)
        self._unhandled -= 1
        self._finish_page()

    async def wait_for_handlers(self) -> None:
        """Kopf gets its answer only then, so that only one page is parsed at a time, and two listings never mix.

        Not before it asks, since the server can prepare the next page meanwhile.
        """
        await self._page_taken.wait()

    async def answered(self, response: aiohttp.ClientResponse) -> None:
        if "watch" in response.url.query:
            self.intake.health.watching(self.intake.scope)
            events = CheckedEvents(response.content, self.intake.failed, self.intake.received)
            response.content = cast(aiohttp.StreamReader, events)
            return
        try:
            self._page = Page.of(await response.json(), is_first="continue" not in response.url.query)
        except aiohttp.ClientPayloadError as error:
            raise aiohttp.ClientConnectionError(str(error)) from error  # or kopf would go back to the first page
        self._unhandled = len(self._page.items)
        self._page_taken.clear()
        self._finish_page()

    def refused(self, response: aiohttp.ClientResponse, error: ApiError) -> None:
        self.intake.failed(error)
        if error.status == HTTPStatus.GONE and "continue" in response.url.query:
            self._enlarge_pages()
            raise aiohttp.ClientPayloadError(error.report)  # kopf gives up a listing that is cut short, and begins anew

    def _finish_page(self) -> None:
        if self._page and not self._unhandled:
            self.intake.page_taken(self._page)
            self._page = None
            self._page_taken.set()


async def look_on(
    connection: Connection,
    onlookers: dict[str, Onlooker],
    request: aiohttp.ClientRequest,
    handler: aiohttp.ClientHandlerType,
) -> aiohttp.ClientResponse:
    """`onlookers` are keyed by their paths. Discovery has none."""
    onlooker = next((each for path, each in onlookers.items() if request.url.path.endswith(path)), None)
    if onlooker:
        onlooker.intake.health.asking(onlooker.intake.scope)
    response = await handler(request)
    if onlooker:
        await onlooker.wait_for_handlers()
    if response.status == HTTPStatus.OK:
        if onlooker:
            await onlooker.answered(response)
        return response
    error = error_from(response.status, await response.read())
    connection.on_error(error)
    if error.status == HTTPStatus.TOO_MANY_REQUESTS:
        connection.note_retry_after(response)
        return response  # kopf obeys it
    if onlooker:
        onlooker.refused(response, error)
    raise aiohttp.ClientConnectionError(error.report)


class CheckedEvents:
    """The `content` of a watch, up to the first line that kopf would die of."""

    def __init__(
        self, content: aiohttp.StreamReader, failed: Callable[[ApiError], None], received: Callable[[str, Json], bool]
    ) -> None:
        self._content = content
        self._failed = failed
        self._received = received

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        try:
            async for line in watch_lines(self._content.iter_chunked(size)):
                line = shallow(line)
                type_, body, _ = read_event(line)
                if self._received(type_, body):
                    yield line + b"\n"
        except BrokenWatch as error:
            self._failed(error)
            if error.status == HTTPStatus.GONE:
                yield line + b"\n"  # kopf lists again
            else:
                await asyncio.sleep(_PAUSE_SECONDS)  # kopf watches again at once, from the last event that it got
