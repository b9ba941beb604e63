"""The real kopf, against a stand-in for the API server that can answer wrongly."""

import asyncio
import json
from collections import Counter
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import pytest
from aiohttp import web

from rondo.api.names import Key
from rondo.api.resources import SCHEDULED_JOBS, Resource
from rondo.controllers.context import Item
from rondo.kube.client import Kube
from rondo.kube.connection import Connection
from rondo.kube.errors import ApiError
from rondo.runtime import main, watching
from rondo.runtime.cache import Cache
from rondo.runtime.settings import Settings
from rondo.runtime.watching import WATCHED, Blind, Watches

GROUP_PATH = "/apis/rondo.dev/v1alpha1"
# Kopf waits until it has discovered these two, though it never asks for them.
KINDS = (
    *WATCHED,
    Resource("v1", "Namespace", "namespaces"),
    Resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"),
)


class Server:
    def __init__(self):
        self.jobs, self.version = {}, 1
        self.faults = {}
        """By "watch", "list" or a path of discovery: the statuses, or bodies of a 200, with which to answer next."""
        self.asked = Counter()
        self.open_watch = None

    def add(self, name, **metadata):
        self.version += 1
        identity = {"namespace": "team", "name": name, "uid": name, "resourceVersion": str(self.version)}
        self.jobs[name] = {"metadata": identity | metadata, "spec": {}}
        if self.open_watch:
            self.open_watch.put_nowait({"type": "ADDED", "object": self.jobs[name]})

    def end_watch(self):
        self.open_watch.put_nowait({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "1"}}})
        self.open_watch.put_nowait(None)
        self.open_watch = None

    async def answer(self, request):
        is_ours = request.path.endswith("/scheduledjobs")
        what = ("watch" if "watch" in request.query else "list") if is_ours else request.path
        self.asked[what] += 1
        if self.faults.get(what):
            fault = self.faults[what].pop(0)
            if isinstance(fault, bytes):
                return web.Response(body=fault)
            return web.json_response({"kind": "Status", "code": fault, "message": "planted"}, status=fault)
        if "watch" in request.query:
            return await self._stream(request, is_ours)
        items = list(self.jobs.values()) if is_ours and "fieldSelector" not in request.query else []
        listing = {"items": items, "metadata": {"resourceVersion": str(self.version)}}
        return web.json_response(discovery(request.path) or listing)

    async def _stream(self, request, is_ours):
        events, response = asyncio.Queue(), web.StreamResponse()
        if is_ours:
            self.open_watch = events
            for job in self.jobs.values():
                if int(job["metadata"]["resourceVersion"]) > int(request.query["resourceVersion"]):
                    events.put_nowait({"type": "ADDED", "object": job})
        await response.prepare(request)
        while event := await events.get():
            await response.write(json.dumps(event).encode() + b"\n")
        return response


def discovery(path):
    if path == "/api":
        return {"versions": ["v1"]}
    if path == "/apis":
        versions = {"batch": "v1", "apiextensions.k8s.io": "v1", "rondo.dev": "v1alpha1"}
        versions = {group: {"version": version} for group, version in versions.items()}
        return {"groups": [{"name": name, "versions": [v], "preferredVersion": v} for name, v in versions.items()]}
    served = [kind for kind in KINDS if path in (f"/api/{kind.api_version}", f"/apis/{kind.api_version}")]
    common = {"singularName": "", "namespaced": True, "verbs": ["list", "watch", "patch"]}
    return served and {"resources": [{"name": kind.plural, "kind": kind.kind, **common} for kind in served]}


@asynccontextmanager
async def connected(server, folder):
    runner = web.ServerRunner(web.Server(server.answer, handler_cancellation=True), shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    config = {
        "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{runner.addresses[0][1]}"}}],
        "users": [{"name": "u", "user": {"token": "t"}}],
        "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "x",
    }
    (folder / "config").write_text(json.dumps(config))
    connection = await Connection.open(folder / "config")
    try:
        yield Kube(connection)
    finally:
        await connection.close()
        await runner.cleanup()


@pytest.fixture
def server():
    return Server()


@pytest.fixture
async def start(server, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_RELIST_SECONDS", 0.01)
    monkeypatch.setattr(watching, "_CHECK_SECONDS", 0.02)
    async with connected(server, tmp_path) as kube:
        cache, doubted, before = Cache(), [], asyncio.all_tasks()
        sessions, new_session = [], kube.connection.session
        kube.connection.session = lambda middleware: sessions.append(new_session(middleware)) or sessions[-1]
        watches = Watches(kube, cache, [], doubted.append)

        def start():
            def names():
                return {key.name for key in cache.keys(SCHEDULED_JOBS)}

            task = asyncio.create_task(watches.run())

            async def end():
                """A kopf that is still stopping after the test would cancel the teardown before it has begun."""
                await until(task.done)
                await stop()
                task.result()

            return SimpleNamespace(task=task, end=end, names=names, doubted=doubted)

        async def stop():
            while left := asyncio.all_tasks() - before - {asyncio.current_task()}:
                for task in left:
                    task.cancel()
                # As it stops, kopf cancels every task that is younger than itself, and so maybe this one too.
                with suppress(asyncio.CancelledError):
                    await asyncio.wait(left, timeout=0.1)

        yield start
        await stop()
        for session in sessions:
            await session.close()


async def until(check):
    async with asyncio.timeout(30):
        while not check():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    "fault",
    [304, 400, 401, 403, 404, 409, 410, 422, 429, 500, 503, b"", b"<html>\n", b"[]\n", b'{"type": "ADDED"}\n'],
    ids=str,
)
async def test_after_any_answer_it_watches_again_and_has_missed_nothing(server, start, fault):
    running = start()
    await until(lambda: server.open_watch)
    server.faults["watch"] = [fault]
    server.end_watch()
    server.add("meanwhile")
    await until(lambda: server.open_watch and running.names() == {"meanwhile"})
    server.add("after")
    await until(lambda: "after" in running.names())
    assert (server.faults["watch"], running.task.done()) == ([], False)


async def test_a_deletion_behind_a_410_is_found_by_listing(server, start):
    server.add("doomed")
    running = start()
    await until(lambda: server.open_watch and running.names())
    server.faults["watch"] = [410]
    server.jobs.clear()
    server.version += 1
    server.end_watch()
    await until(lambda: not running.names())


@pytest.mark.parametrize("status", [401, 404, 500])
async def test_it_starts_though_discovery_and_the_listing_fail_at_first(server, start, status):
    server.faults = {what: [status] for what in ("/apis", GROUP_PATH, "list", "watch")}
    server.add("first")
    running = start()
    await until(lambda: server.open_watch)
    assert (running.names(), any(server.faults.values())) == ({"first"}, False)


async def test_it_gives_up_when_a_watch_keeps_failing(server, start, monkeypatch):
    running = start()
    await until(lambda: server.open_watch)
    server.faults["watch"] = [500] * 1000
    server.end_watch()
    await until(lambda: server.asked["watch"] > 2)
    assert not running.task.done()
    monkeypatch.setattr(watching, "_BLIND_SECONDS", 0.5)
    with pytest.raises(Blind, match="scheduledjobs in all namespaces has been down"):
        await running.end()


async def test_it_gives_up_at_once_when_a_watcher_of_kopfs_dies(server, start, monkeypatch):
    running = start()
    await until(lambda: server.open_watch)
    monkeypatch.setattr(watching, "TakenEvents", lambda *_: 1 / 0)
    server.end_watch()
    with pytest.raises(Blind, match=r"watcher for .* has ended: ZeroDivisionError"):
        await running.end()


async def test_an_object_that_the_cache_cannot_take_is_handed_to_its_pass_and_hides_no_other(server, start):
    server.add("bad", labels=["no", "map"])
    server.add("good")
    running = start()
    await until(lambda: server.open_watch)
    assert (running.names(), running.doubted) == ({"good"}, [Item(SCHEDULED_JOBS, Key("team", "bad"))])


async def test_the_start_outlasts_a_few_errors_but_reports_one_that_stays(server, tmp_path, monkeypatch):
    monkeypatch.setattr(main, "_START_PAUSES", (0, 0, 0))
    async with connected(server, tmp_path) as kube:
        server.faults["list"] = [500, 404, 503]
        await main._check_access(kube, Settings())
        server.faults["list"] = [500] * 4
        with pytest.raises(ApiError, match="planted"):
            await main._check_access(kube, Settings())
