"""Serves the page, the JSON of each view, and a stream that tells the page when to ask again."""

import asyncio
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from rondo.api.base import Json, Model
from rondo.api.resources import CONTINUOUS_JOBS, SCHEDULED_JOBS
from rondo.errors import InputError
from rondo.kinds.scheduledjob.reading import first_error
from rondo.kube.errors import ApiError
from rondo.ui.acting.orders import ActionOrder, ActionSubject, Confirmation
from rondo.ui.acting.rights import refusals
from rondo.ui.acting.tickets import TicketedActions
from rondo.ui.guards import add_headers, refuse_strangers
from rondo.ui.lock import Lock
from rondo.ui.logs import read_logs
from rondo.ui.problems import FAULT, Notice, PageError, of_action
from rondo.ui.sources import Source
from rondo.ui.views.backfills import backfills
from rondo.ui.views.graph import graph
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.instance import find, instance
from rondo.ui.views.jobs import continuous_job, scheduled_job
from rondo.ui.views.notices import notices
from rondo.ui.views.overview import neglect_warning, overview
from rondo.ui.views.pipeline import pipeline
from rondo.ui.views.pools import pools
from rondo.ui.views.timeline import failure, timeline

ASSETS = Path(__file__).with_name("assets")

# Each is the address of a page, and under /api that of its data.
VIEWS: dict[str, Callable[[ViewInputs, Query], Json]] = {
    "/": overview,
    "/timeline": timeline,
    "/graph": graph,
    "/backfills": backfills,
    "/pools": pools,
    "/notices": notices,
    "/pipelines/{namespace}/{name}": pipeline,
    "/jobs/{namespace}/{name}": scheduled_job,
    "/jobs/{namespace}/{name}/{time}": instance,
    "/continuous/{namespace}/{name}": continuous_job,
}

# Time passes and logs grow without any object changing, and silence tells the page that the server has gone.
_HEARTBEAT_SECONDS = 5
_SHORTEST_GAP_SECONDS = 0.5
# Some systems' tables call JavaScript text/plain, which a browser refuses to run.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}

_Body = TypeVar("_Body", bound=Model)
_OFF = Notice("Actions are off", "This dashboard shows a plan, or was started with --read-only.")
_UNLOCK = "/api/unlock"
_LOCKED = Notice(
    "This dashboard is locked",
    "To use it in this browser, open the last address that rondo ui has printed in its terminal.",
)


class _Unlocking(Model):
    secret: str


def create_app(
    source: Source, lock: Lock, clock: Callable[[], float] = time.time, ticketed: TicketedActions | None = None
) -> web.Application:
    """Without `ticketed` it only reads. Only the page's own files, which hold no data, are served without the key."""

    def inputs() -> ViewInputs:
        return ViewInputs(source.catalog, int(clock()), source.namespace, source.flags)

    def data_of(view: Callable[[ViewInputs, Query], Json]) -> Handler:
        async def answer(request: web.Request) -> web.Response:
            warning = neglect_warning(inputs()) if source.is_current else None
            return _json(view(inputs(), _query(request)) | {"warning": warning and warning._asdict()})

        return answer

    async def logs(request: web.Request) -> web.Response:
        if source.kube is None:
            raise InputError("there is no cluster to read logs from")
        query = _query(request)
        kind, run = (SCHEDULED_JOBS, find(inputs(), query)[1]) if query.text("time") else (CONTINUOUS_JOBS, None)
        return _json(await read_logs(source.kube, source.catalog, kind, query.subject, run, inputs().now))

    async def events(request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        with suppress(ConnectionError):
            while True:
                change = source.next_change
                await response.write(
                    b"data: " + orjson.dumps(source.state() | {"acts": ticketed is not None}) + b"\n\n"
                )
                await asyncio.sleep(_SHORTEST_GAP_SECONDS)
                with suppress(TimeoutError):
                    await asyncio.wait_for(change.wait(), _HEARTBEAT_SECONDS)
        return response

    async def actions(request: web.Request) -> web.Response:
        """The only routes that can change anything. All are POST."""
        if ticketed is None:
            raise PageError(HTTPStatus.FORBIDDEN, _OFF)
        if (step := request.match_info["step"]) == "rights":
            return _json({"refusals": await refusals(ticketed.kube, await _read_body(request, ActionSubject))})
        if step == "preview":
            return _json(await ticketed.preview(await _read_body(request, ActionOrder)))
        return _json(await ticketed.confirm(await _read_body(request, Confirmation)))

    async def unlock(request: web.Request) -> web.Response:
        if key := lock.exchange((await _read_body(request, _Unlocking)).secret):
            return _json({"key": key})
        raise PageError(HTTPStatus.FORBIDDEN, _LOCKED)

    @web.middleware
    async def demand_key(request: web.Request, handler: Handler) -> web.StreamResponse:
        is_open = request.path == _UNLOCK or not request.path.startswith("/api/")
        if not (is_open or lock.admits(request.headers.get("Authorization", ""))):
            raise PageError(HTTPStatus.FORBIDDEN, _LOCKED)
        return await handler(request)

    app = web.Application(middlewares=[refuse_strangers, _explain_refusals, demand_key])
    app.on_response_prepare.append(add_headers)
    app.router.add_get("/api/events", events, allow_head=False)
    app.router.add_get("/api/logs/{namespace}/{name}", logs)
    app.router.add_get("/api/failure", data_of(failure))
    app.router.add_post(_UNLOCK, unlock)
    app.router.add_post("/api/actions/{step:rights|preview|confirm}", actions)
    for path, view in VIEWS.items():
        app.router.add_get(f"/api{path}", data_of(view))
        app.router.add_get(path, _file(ASSETS / "index.html"))
    for file in ASSETS.rglob("*"):
        if file.suffix in _TYPES:
            app.router.add_get(f"/assets/{file.relative_to(ASSETS).as_posix()}", _file(file))
    app.router.add_get("/{anything:.*}", _file(ASSETS / "index.html", HTTPStatus.NOT_FOUND))
    return app


async def serve(source: Source, port: int, say: Callable[[str], None], ticketed: TicketedActions | None = None) -> None:
    """Until cancelled. Port 0 is any that is free."""

    def announce(secret: str) -> None:
        """In the fragment, which a browser sends to no server. A script may have read only the first line."""
        with suppress(BrokenPipeError):
            say(f"To unlock it, open {address}#secret={secret} (this link works for one browser)")

    lock = Lock(announce)
    app = create_app(source, lock, ticketed=ticketed)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except OSError as error:
            raise InputError(f"cannot listen on port {port} ({error.strerror}): choose another with --port") from None
        address = f"http://127.0.0.1:{runner.addresses[0][1]}/"
        say(f"The dashboard is at {address} (Ctrl-C ends it)")
        lock.announce()
        await source.run()
    finally:
        await runner.cleanup()


async def _read_body(request: web.Request, model: type[_Body]) -> _Body:
    try:
        return model.model_validate_json(await request.read())
    except ValidationError as error:
        raise InputError(first_error(error)) from None


def _query(request: web.Request) -> Query:
    return Query({**request.query, **request.match_info})


def _json(data: Json, status: int = HTTPStatus.OK) -> web.Response:
    body = orjson.dumps(data, option=orjson.OPT_NON_STR_KEYS)
    return web.Response(body=body, status=status, content_type="application/json")


def _file(path: Path, status: int = HTTPStatus.OK) -> Handler:
    body = path.read_bytes()

    async def answer(_: web.Request) -> web.Response:
        return web.Response(body=body, status=status, content_type=_TYPES[path.suffix], charset="utf-8")

    return answer


@web.middleware
async def _explain_refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except PageError as refusal:
        return _json({"error": refusal.problem._asdict()}, refusal.status)
    except InputError as error:
        return _json({"error": Notice("This cannot be shown", str(error))._asdict()}, HTTPStatus.BAD_REQUEST)
    except ApiError as error:
        return _json({"error": Notice("The cluster has refused", of_action(error))._asdict()}, HTTPStatus.BAD_GATEWAY)
    except web.HTTPException:
        raise
    except Exception:
        traceback.print_exc()
        return _json({"error": FAULT._asdict()}, HTTPStatus.INTERNAL_SERVER_ERROR)
