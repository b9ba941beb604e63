"""The client against a stand-in server on loopback, for answers that a real one does not give on demand."""

import asyncio
import json
import time

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from rondo.api.names import Key
from rondo.api.resources import JOBS
from rondo.kube.client import Kube
from rondo.kube.connection import Connection
from rondo.kube.errors import AlreadyExists, ApiError, Conflict, Forbidden, Invalid, NotLeader, error_from

JOB = {"metadata": {"namespace": "n", "name": "j"}}


@pytest.fixture
async def serve(tmp_path):
    closers = []

    async def start(handler):
        application = web.Application()
        application.router.add_route("*", "/{path:.*}", handler)
        server = TestServer(application)
        await server.start_server()
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": str(server.make_url(""))}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        connection = await Connection.open(tmp_path / "config")
        closers.extend([connection.close, server.close])
        return Kube(connection)

    yield start
    for close in closers:
        await close()


async def test_retry_after_holds_back_every_call_and_the_write_is_sent_again(serve):
    arrivals, throttled = [], asyncio.Event()

    async def handler(request):
        arrivals.append((request.method, time.monotonic()))
        return web.json_response(JOB, status=429 if len(arrivals) == 1 else 200, headers={"Retry-After": "1"})

    kube = await serve(handler)
    kube.connection.on_error = lambda error: throttled.set()
    creating = asyncio.create_task(kube.create(JOBS, JOB))
    await throttled.wait()
    assert await kube.get(JOBS, Key("n", "j")) == await creating == JOB
    assert sorted(method for method, _ in arrivals) == ["GET", "POST", "POST"]
    assert min(when for _, when in arrivals[1:]) - arrivals[0][1] >= 1


async def test_a_retry_after_is_cut_to_the_longest_pause(serve):
    statuses = [429, 200]

    async def handler(_):
        return web.json_response(JOB, status=statuses.pop(0), headers={"Retry-After": "60"})

    kube = await serve(handler)
    kube.connection.longest_pause = 0.01
    async with asyncio.timeout(30):
        assert await kube.get(JOBS, Key("n", "j")) == JOB


@pytest.mark.parametrize("status", [200, 500])
async def test_calls_after_a_warm_up_find_their_connections_open(serve, status):
    peers = {"GET": set(), "POST": set()}

    async def handler(request):
        peers[request.method].add(request.transport.get_extra_info("peername"))
        return web.json_response(JOB, status=status if request.path == "/version" else 200)

    kube = await serve(handler)
    await kube.connection.warm_up(8)
    await asyncio.gather(*(kube.create(JOBS, JOB) for _ in range(8)))
    assert len(peers["GET"]) == 8
    assert peers["POST"] == peers["GET"]


async def test_the_proxy_variables_do_not_hold_for_loopback(serve, monkeypatch):
    def answering(name):
        async def handler(_):
            return web.json_response({"by": name})

        return handler

    monkeypatch.setenv("HTTP_PROXY", (await serve(answering("proxy"))).connection.server)
    monkeypatch.setenv("NO_PROXY", "other.invalid")
    kube = await serve(answering("server"))
    assert await kube.get(JOBS, Key("n", "j")) == {"by": "server"}


async def test_without_the_lease_no_write_is_sent(serve):
    methods = []

    async def handler(request):
        methods.append(request.method)
        return web.json_response(JOB)

    def refuse():
        raise NotLeader

    kube = await serve(handler)
    kube.connection.before_write = refuse
    key = Key("n", "j")
    for write in (kube.create(JOBS, JOB), kube.delete(JOBS, key, "u"), kube.put_status(JOBS, key, "1", {}, {})):
        with pytest.raises(NotLeader):
            await write
    await kube.get(JOBS, key)
    assert methods == ["GET"]


@pytest.mark.parametrize(
    ("status", "body", "kind", "uncertain"),
    [
        (409, '{"reason": "AlreadyExists", "message": "m"}', AlreadyExists, False),
        (409, '{"reason": "Conflict", "message": "m"}', Conflict, False),
        (422, '{"message": "spec.x: Required value"}', Invalid, False),
        (400, '{"message": "admission webhook \\"w\\" denied the request"}', Forbidden, False),
        (502, "<html>Bad Gateway</html>", ApiError, True),
        (500, "[]", ApiError, True),
    ],
)
def test_errors(status, body, kind, uncertain):
    error = error_from(status, body.encode())
    assert (type(error), error.uncertain) == (kind, uncertain)
