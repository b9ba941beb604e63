"""The HTTP endpoints for the kubelet and for Prometheus."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

Probe = Callable[[], str | None]
"""Says what is wrong, or None."""


async def serve_probes(port: int, *, live: Probe, ready: Probe, metrics: Callable[[], bytes]) -> web.AppRunner:
    """Listen on every address, IPv4 and IPv6, until the runner is cleaned up. `metrics` is called in a thread."""
    one_at_a_time = asyncio.Lock()

    async def scrape(_request: web.Request) -> web.Response:
        # With thousands of jobs this takes too long for the event loop, which has Jobs to create and a Lease to renew.
        async with one_at_a_time:
            body = await asyncio.to_thread(metrics)
        response = web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})
        response.enable_compression()
        return response

    app = web.Application()
    app.add_routes([web.get("/healthz", _ask(live)), web.get("/readyz", _ask(ready)), web.get("/metrics", scrape)])
    # A scrape whose client has given up is not rendered.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, port=port).start()
    return runner


def _ask(probe: Probe) -> Handler:
    async def answer(_request: web.Request) -> web.Response:
        problem = probe()
        status = HTTPStatus.OK if problem is None else HTTPStatus.SERVICE_UNAVAILABLE
        return web.Response(status=status, text=f"{problem or 'ok'}\n")

    return answer
