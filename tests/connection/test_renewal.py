"""A connection outlives its first credential: in the operator, and in `logs -f`, `--wait` and `ui`."""

import asyncio
import shutil
import time
from contextlib import aclosing
from types import SimpleNamespace

import aiohttp
import pytest

from rondo.api.base import format_instant
from rondo.api.resources import PODS
from rondo.kube.auth import login
from rondo.kube.client import Kube
from rondo.kube.connection import Connection
from rondo.kube.errors import Forbidden, LoginFailed
from rondo.kube.streams import watch

PATH = "/api/v1/namespaces/default/pods"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(ahead=0, time=lambda: time.time() + clock.ahead)
    monkeypatch.setattr(login, "time", clock)
    return clock


@pytest.fixture(params=["calls", "the operator's watches"])
async def connect(request, machine):
    """Opens a connection, and gives a function that asks through it and returns what the server saw."""
    closers = []

    async def open_connection():
        connection = await Connection.open()
        session = connection.session(lambda request, handler: handler(request))
        closers.extend([session.close, connection.close])

        async def ask():
            if request.param == "calls":
                await connection.call("POST", PATH, body={})
            else:
                async with session.get(connection.server + PATH, raise_for_status=True) as response:
                    await response.read()
            return machine.api.calls[-1]

        return ask

    yield open_connection
    for close in closers:
        await close()


async def test_an_expired_token_and_certificate_are_renewed_once_for_all_callers(machine, connect, clock):
    first = {"token": "first", "expirationTimestamp": format_instant(int(time.time()) + 900)}
    machine.configure(machine.plugin(first | machine.certificate("ann"), machine.certificate("bob")))
    ask = await connect()
    clock.ahead = 600
    assert (await ask())[1:3] == ("Bearer first", "ann")
    clock.ahead = 901
    await asyncio.gather(*(ask() for _ in range(5)))
    assert [call[1:3] for call in machine.api.calls[1:]] == [(None, "bob")] * 5
    assert len(machine.plugin_requests()) == 2


async def test_after_a_401_the_call_is_sent_again_with_a_new_credential(machine, connect):
    answers = [{"token": "first"}, machine.certificate("ann"), machine.certificate("bob")]
    machine.configure({**machine.plugin(*answers), "as": "viewer"})
    ask = await connect()
    machine.api.refused = {"Bearer first"}
    await asyncio.gather(*(ask() for _ in range(5)))
    assert len(machine.plugin_requests()) == 2
    machine.api.refused = {"ann"}
    assert (await ask())[1:] == (None, "bob", (("user", "viewer"),))


async def test_a_401_that_no_renewal_cures_is_reported(machine, connect):
    machine.configure(machine.plugin(*({"token": name} for name in "abc")))
    machine.api.refused = {"Bearer a", "Bearer b", "Bearer c"}
    with pytest.raises((Forbidden, aiohttp.ClientResponseError)) as refusal:
        await (await connect())()
    assert (refusal.value.status, len(machine.api.calls)) == (401, 2)


async def test_a_failed_renewal_sends_nothing_and_is_tried_again(machine, connect):
    expired = {"token": "first", "expirationTimestamp": "2020-01-01T00:00:00Z"}
    machine.configure(machine.plugin(expired, {}, {"token": "third"}))
    ask = await connect()
    with pytest.raises((LoginFailed, aiohttp.ClientConnectionError), match="cannot log in as user dev"):
        await ask()
    assert machine.api.calls == []
    assert (await ask()).authorization == "Bearer third"


async def test_a_watch_ends_with_the_plugins_failure(machine, monkeypatch):
    monkeypatch.setattr("rondo.kube.streams._LONGEST_PAUSE", 0)
    machine.configure(machine.plugin({"token": "first"}, {}))
    connection = await Connection.open()
    async with aclosing(watch(Kube(connection), PODS, "default")) as changes:
        await anext(changes)
        machine.api.refused = {"Bearer first"}
        assert isinstance((await anext(changes)).error, LoginFailed)
        with pytest.raises(LoginFailed):
            await anext(changes)
    await connection.close()


@pytest.fixture
def pod(machine, monkeypatch):
    (account := machine.folder.parent / "serviceaccount").mkdir()
    shutil.copy(machine.folder / "ca.crt", account)
    (account / "token").write_text("first")
    (account / "namespace").write_text("system")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(machine.api.server_port))
    return account


async def test_a_pods_token_is_followed_as_it_is_replaced(pod, connect, clock):
    ask = await connect()
    for token in ("first", "second", "third"):
        (pod / "token").write_text(token)
        assert (await ask()).authorization == f"Bearer {token}"
        clock.ahead += 61
    (pod / "token").unlink()
    assert (await ask()).authorization == "Bearer third"


def test_in_a_pod_a_kubeconfig_comes_before_the_service_account(pod, machine):
    def seen(*flags):
        assert machine.rondo(*flags).exit_code == 0
        (call,) = machine.taken_calls()
        return call

    assert seen("--as", "ann") == ("system", "Bearer first", None, (("user", "ann"),))
    assert "no such context" in machine.refusal("--context", "dev")
    machine.configure()
    assert seen()[:2] == ("system", "Bearer dev")
    machine.configure(context={"namespace": "default"})
    assert seen()[:2] == ("default", "Bearer dev")
