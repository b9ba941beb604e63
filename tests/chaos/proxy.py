"""A proxy on loopback between the operators and the API server of the harness's own cluster, which can misbehave."""

import asyncio
import json
import secrets
import threading
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import aiohttp
from aiohttp import web

_PASSED_ON = ("Accept", "Content-Type")
_REASONS = {429: "TooManyRequests", 500: "InternalError"}


class Call(NamedTuple):
    client: str
    method: str
    plural: str
    body: bytes


@dataclass(eq=False)
class Watch:
    client: str
    plural: str
    upstream: aiohttp.ClientResponse
    is_held: bool = False
    held_events: int = 0
    is_cut: bool = False
    has_failed: bool = False
    last_words: bytes = b""


class Proxy:
    """Faults set its attributes from another thread, and read from `seen` whether they took effect."""

    def __init__(self, api):
        self._api = api
        self._tokens = set()
        self._expiring = set()
        self.watches = set()
        self.stalled = set()
        """The clients whose watches are all held, the ones that they open from now on too."""
        self.seen = Counter()
        self.jobs_created = Counter()
        self.on_job_created = lambda call, metadata: None
        self.refuse = lambda call: None
        """The status with which to answer a call instead of passing it on."""
        self.hold_up = lambda call: False
        """Called for each create. True keeps it from the server and leaves it unanswered."""
        self.mutate = lambda call: call.body
        self.after_write = lambda call: False
        """Called once a write has been made. True drops the reply."""

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._open())
        return self

    def __exit__(self, *_):
        self._run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def admit(self):
        """A new client's token, which is also its name, and a kubeconfig with it."""
        token = secrets.token_hex(16)
        self._tokens.add(token)
        config = {
            "clusters": [{"name": "proxy", "cluster": {"server": f"http://127.0.0.1:{self._runner.addresses[0][1]}"}}],
            "users": [{"name": "operator", "user": {"token": token}}],
            "contexts": [{"name": "chaos", "context": {"cluster": "proxy", "user": "operator"}}],
            "current-context": "chaos",
        }
        return token, json.dumps(config)

    def expire(self, watch):
        """Ends a watch, losing its held events. The next asks for a version so old that the server itself says 410."""
        self._expiring.add((watch.client, watch.plural))
        self._cut(watch)

    def fail(self, watch):
        """Ends a watch with a 500, which by then can only be sent as an event."""
        watch.last_words = json.dumps({"type": "ERROR", "object": _refusal(500)}).encode() + b"\n"
        self._cut(watch)

    def _cut(self, watch):
        watch.is_cut = True
        self._loop.call_soon_threadsafe(watch.upstream.close)

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _close(self):
        await self._runner.cleanup()
        # The watches of a client that has died outlive their connections.
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)
        await self._session.close()

    async def _open(self):
        self._session = aiohttp.ClientSession(
            self._api.server,
            connector=aiohttp.TCPConnector(limit=0, ssl=self._api.tls),
            headers=self._api.headers,
            timeout=aiohttp.ClientTimeout(),
            read_bufsize=2**20,
        )
        # A write goes through even if its sender has died meanwhile, as it would without a proxy.
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()

    async def _handle(self, request):
        client = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if client not in self._tokens:
            return web.Response(status=401)
        try:
            call = Call(client, request.method, _plural(request.path), await request.read())
            if status := self.refuse(call):
                return web.json_response(_refusal(status), status=status, headers={"Retry-After": "1"})
            if call.method == "POST" and "dryRun" not in request.query and self.hold_up(call):
                return _hang_up(request)
            return await self._forward(request, call._replace(body=self.mutate(call)))
        except (aiohttp.ClientError, ConnectionError) as error:
            self.seen["unreachable"] += not isinstance(error, ConnectionResetError)
            return _hang_up(request)

    async def _forward(self, request, call):
        url, is_watch = request.rel_url, "watch" in request.query
        if is_watch and (call.client, call.plural) in self._expiring:
            self._expiring.remove((call.client, call.plural))
            url = url.update_query(resourceVersion="1")
        headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
        async with self._session.request(call.method, url, data=call.body or None, headers=headers) as answer:
            headers = {name: answer.headers[name] for name in ("Content-Type", "Retry-After") if name in answer.headers}
            if is_watch and answer.ok:
                return await self._stream(request, Watch(call.client, call.plural, answer), headers)
            body = await answer.read()
        if call.method != "GET" and answer.ok and call.plural != "leases" and "dryRun" not in request.query:
            if (call.method, call.plural) == ("POST", "jobs"):
                metadata = json.loads(body)["metadata"]
                self.jobs_created[metadata["ownerReferences"][0]["name"]] += 1
                self.on_job_created(call, metadata)
            if self.after_write(call):
                return _hang_up(request)
        return web.Response(status=answer.status, body=body, headers=headers)

    def _holds(self, watch):
        return watch.is_held or watch.client in self.stalled

    async def _stream(self, request, watch, headers):
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        self.watches.add(watch)
        try:
            async for line in watch.upstream.content:
                if line.startswith(b'{"type":"ERROR"'):
                    watch.has_failed = True
                    self.seen[json.loads(line)["object"]["code"], watch.plural] += 1
                watch.held_events += self._holds(watch) and not line.startswith(b'{"type":"BOOKMARK"')
                while self._holds(watch) and not watch.is_cut and request.transport:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
                if watch.is_cut or not request.transport:
                    break
                await response.write(line)
        except aiohttp.ClientError:
            if not watch.is_cut:
                raise
        finally:
            self.watches.remove(watch)
        await response.write(watch.last_words)
        return response


def _refusal(status):
    return {"kind": "Status", "code": status, "reason": _REASONS[status], "message": "chaos"}


def _plural(path):
    parts = path.split("/")
    return parts[parts.index("namespaces") + 2] if "namespaces" in parts[:-2] else parts[-1]


def _hang_up(request):
    if request.transport:
        request.transport.abort()
    return web.Response()
