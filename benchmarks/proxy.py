"""Stands between one operator and the API server, to count its calls or to refuse some."""

import json
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from benchmarks.client import Client
from tests.cluster import Cluster

RETRY_AFTER_SECONDS = 1
# Calls that were on their way when a refusal left are not disobedient.
_CROSSING_SECONDS = 0.25
_PASSED_ON = ("Authorization", "Content-Type", "Accept")


class Proxy:
    """With `seats`, it refuses a write while that many are under way, as a full priority level of the server does."""

    def __init__(self, client: Client) -> None:
        self.kubeconfig = Path()
        self.calls: Counter[str] = Counter()
        """By method. Watches and the Lease are left out, since they do not grow with the work."""
        self.seats: int | None = None
        self.refused = 0
        self.too_early = 0
        self._client = client
        self._writing = 0
        self._refused_at = 0.0

    @asynccontextmanager
    async def serving(self, cluster: Cluster) -> AsyncIterator[None]:
        runner = web.ServerRunner(web.Server(self._answer, handler_cancellation=True), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        config = json.loads(cluster.kubeconfig.read_text())
        config["clusters"][0]["cluster"] = {"server": f"http://127.0.0.1:{runner.addresses[0][1]}"}
        with TemporaryDirectory() as directory:
            self.kubeconfig = Path(directory, "kubeconfig")
            self.kubeconfig.write_text(json.dumps(config))
            try:
                yield
            finally:
                await runner.cleanup()

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if "watch" in request.query or "/leases" in request.path:
            return await self._pass_on(request)
        self.calls[request.method] += 1
        self.too_early += _CROSSING_SECONDS < time.monotonic() - self._refused_at < RETRY_AFTER_SECONDS
        if self.seats is not None and self._writing >= self.seats:
            self.refused += 1
            self._refused_at = time.monotonic()
            return web.Response(status=HTTPStatus.TOO_MANY_REQUESTS, headers={"Retry-After": str(RETRY_AFTER_SECONDS)})
        self._writing += 1
        try:
            return await self._pass_on(request)
        finally:
            self._writing -= 1

    async def _pass_on(self, request: web.BaseRequest) -> web.StreamResponse:
        # The caller must bring its own credentials: the session's are overridden.
        headers = {"Authorization": ""} | {
            name: request.headers[name] for name in _PASSED_ON if name in request.headers
        }
        async with self._client.session.request(
            request.method, request.rel_url, data=await request.read() or None, headers=headers
        ) as answer:
            if "watch" not in request.query:
                return web.Response(status=answer.status, body=await answer.read(), content_type=answer.content_type)
            response = web.StreamResponse(status=answer.status, headers={"Content-Type": answer.content_type})
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
            return response
