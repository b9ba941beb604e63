"""A pod's token file is replaced every hour. Each client must follow it, against a mock API server on loopback."""

import datetime
import types

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from kubernetes.aio.config import incluster_config

from rondo.kube import connection as connection_module
from rondo.kube.connection import Connection


@pytest.fixture
async def pod(tmp_path, monkeypatch):
    """What a process in a pod sees: its service account's files, and a server that answers with the token it got."""

    async def echo(request):
        return web.Response(text=request.headers["Authorization"].split()[-1])

    app = web.Application()
    app.router.add_get("/token", echo)
    for name, text in {"token": "first", "namespace": "system", "ca.crt": "unused without TLS"}.items():
        (tmp_path / name).write_text(text)
    load = incluster_config.InClusterConfigLoader._load_config

    def load_without_tls(loader):
        load(loader)
        loader.host, loader.ssl_ca_cert = loader.host.replace("https:", "http:"), None

    async with TestServer(app, host="127.0.0.1") as server:
        monkeypatch.delenv("KUBECONFIG", raising=False)
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(connection_module, "_POD_NAMESPACE", tmp_path / "namespace")
        monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", str(tmp_path / "token"))
        monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", str(tmp_path / "ca.crt"))
        monkeypatch.setattr(incluster_config.InClusterConfigLoader, "_load_config", load_without_tls)
        yield tmp_path


def let_minutes_pass(monkeypatch, minutes):
    class Later(datetime.datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.datetime.now(tz) + datetime.timedelta(minutes=minutes)

    monkeypatch.setattr(incluster_config, "datetime", types.SimpleNamespace(**vars(datetime) | {"datetime": Later}))


async def test_calls_and_watches_take_each_new_token(pod, monkeypatch):
    connection = await Connection.open()
    try:
        async with connection.session(lambda request, handler: handler(request)) as watches:
            for turn, token in enumerate(["first", "second", "third"]):
                (pod / "token").write_text(token)
                let_minutes_pass(monkeypatch, 2 * turn)
                async with watches.get(f"{connection.server}/token") as response:
                    assert await response.text() == token
                assert await connection.call("GET", "/token") == token.encode()
    finally:
        await connection.close()
