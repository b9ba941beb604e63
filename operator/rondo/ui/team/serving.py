"""Starts and ends the team's server."""

import asyncio
import logging
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from aiohttp import web

from rondo.kube.auth.impersonation import impersonation_headers
from rondo.kube.auth.kubeconfig import Access
from rondo.kube.client import Kube
from rondo.kube.connection import Connection
from rondo.ui.past import NO_PAST, PastSources
from rondo.ui.server import create_app, listening
from rondo.ui.team.doors import ProxyDoor, TokenDoor
from rondo.ui.team.excerpts import SharedSource
from rondo.ui.team.people import PATIENCE_SECONDS, People


@dataclass(frozen=True)
class TeamSettings:
    namespaces: tuple[str, ...]
    host: str | None
    port: int
    prefix: str
    proxy_socket: Path | None
    """With it, people sign in through oauth2-proxy, and the port answers only probes."""
    user_prefix: str
    group_prefix: str
    past: PastSources = NO_PAST


async def serve_team(access: Access, settings: TeamSettings, say: Callable[[str], None]) -> None:
    """Until SIGTERM. Actions that are under way are finished first."""
    # aiohttp would log the text of a malformed request, and with it a token.
    logging.basicConfig(handlers=[logging.NullHandler()])
    async with AsyncExitStack() as stack:
        connection = Connection(access, impersonation_headers(access.user, None, ()), PATIENCE_SECONDS)
        stack.push_async_callback(connection.close)
        shared = SharedSource(Kube(connection), settings.namespaces)
        people, past = People(shared), settings.past._replace(lender=shared.kube)
        stack.push_async_callback(people.close)

        async def probe(request: web.Request) -> web.Response:
            is_fine = shared.is_loaded or request.path == "/healthz"
            return web.Response(status=HTTPStatus.OK if is_fine else HTTPStatus.SERVICE_UNAVAILABLE)

        if settings.proxy_socket:
            door = ProxyDoor(people, access, settings.user_prefix, settings.group_prefix)
            behind_proxy = create_app(door, prefix=settings.prefix, past=past)
            await stack.enter_async_context(listening(behind_proxy, settings.proxy_socket))
            app = web.Application()
        else:
            app = create_app(TokenDoor(people, access, settings.prefix), prefix=settings.prefix, past=past)
        app.add_routes([web.get("/healthz", probe), web.get("/readyz", probe)])
        port = await stack.enter_async_context(listening(app, settings.port, settings.host))
        where = settings.proxy_socket or f"http://{settings.host or 'localhost'}:{port}{settings.prefix}/"
        say(f"The dashboard is at {where} (Ctrl-C ends it)")
        following = asyncio.create_task(shared.run())
        with suppress(NotImplementedError):  # on Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, following.cancel)
        await asyncio.wait([following])
        if not following.cancelled():
            following.result()
