"""The real kopf, and the loop for Jobs, against a stand-in for the API server that can answer wrongly."""

import asyncio
import json
import re
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import pytest
from aiohttp import web

from rondo.api.names import Key
from rondo.api.resources import JOBS, SCHEDULED_JOBS, Resource
from rondo.controllers.context import Item
from rondo.kube import streams
from rondo.kube.client import Kube
from rondo.kube.connection import Connection
from rondo.kube.errors import ApiError
from rondo.runtime import kopf_requests, main, watch_health, watching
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


def error_event(code):
    return json.dumps({"type": "ERROR", "object": {"kind": "Status", "code": code, "message": "no"}}).encode() + b"\n"


def written(body):
    return json.dumps(body).replace('"DEEP"', "[" * 5000 + "]" * 5000).encode()


class Server:
    def __init__(self, kind):
        self.kind, self.jobs, self.version = kind, {}, 1
        self.faults = {}
        """By "watch", "list", "continue" or a path of discovery: the statuses, or bodies of a 200, to answer next."""
        self.asked = Counter()
        self.open_watch = None
        self.retry_after = 0
        self.pages_a_token_lasts = 1000

    def add(self, name, spec=None, **metadata):
        self.version += 1
        identity = {"namespace": "team", "name": name, "uid": name, "resourceVersion": str(self.version)}
        self.jobs[name] = {"metadata": identity | metadata, "spec": spec or {}}
        if self.open_watch:
            self.open_watch.put_nowait({"type": "ADDED", "object": self.jobs[name]})

    def delete(self, name):
        self.version += 1
        body = self.jobs.pop(name)
        body["metadata"]["resourceVersion"] = str(self.version)
        self.open_watch.put_nowait({"type": "DELETED", "object": body})

    def end_watch(self):
        self.open_watch.put_nowait({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "1"}}})
        self.open_watch.put_nowait(None)
        self.open_watch = None

    async def answer(self, request):
        is_ours = request.path.endswith(f"/{self.kind.plural}")
        what = next((each for each in ("watch", "continue") if each in request.query), "list")
        what = what if is_ours else request.path
        self.asked[what] += 1
        if self.faults.get(what):
            fault = self.faults[what].pop(0)
            return web.Response(body=fault) if isinstance(fault, bytes) else self._refusal(fault)
        if "watch" in request.query:
            return await self._stream(request, is_ours)
        if found := discovery(request.path):
            return web.json_response(found)
        items = list(self.jobs.values()) if is_ours else []
        page, size = int(request.query.get("continue", 0)), int(request.query["limit"])
        if page >= self.pages_a_token_lasts:
            return self._refusal(410)
        token = str(page + 1) if (page + 1) * size < len(items) else ""
        metadata = {"resourceVersion": str(self.version), "continue": token}
        return web.Response(body=written({"items": items[page * size :][:size], "metadata": metadata}))

    def _refusal(self, code):
        status = {"kind": "Status", "code": code, "message": "planted"}
        return web.json_response(status, status=code, headers={"Retry-After": str(self.retry_after)})

    async def _stream(self, request, is_ours):
        events, response = asyncio.Queue(), web.StreamResponse()
        if is_ours:
            self.open_watch = events
            for job in self.jobs.values():
                if int(job["metadata"]["resourceVersion"]) > int(request.query["resourceVersion"]):
                    events.put_nowait({"type": "ADDED", "object": job})
        await response.prepare(request)
        while event := await events.get():
            await response.write(written(event) + b"\n")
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


@pytest.fixture(params=[SCHEDULED_JOBS, JOBS], ids=["kopf", "loop"])
def server(request):
    return Server(request.param)


only_kopf = pytest.mark.parametrize("server", [SCHEDULED_JOBS], ids=["kopf"], indirect=True)


@pytest.fixture
async def start(server, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_RELIST_SECONDS", 0.01)
    monkeypatch.setattr(watching, "_CHECK_SECONDS", 0.02)
    monkeypatch.setattr(watching, "_PAGE_SIZE", 2)
    monkeypatch.setattr(kopf_requests, "_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(streams, "_FIRST_PAUSE", 0.05)
    monkeypatch.setattr(streams, "_LONGEST_PAUSE", 0.05)
    # Kopf's dead tasks would log their tracebacks from a later test's garbage collection. In Python 3.11, that breaks
    # an `ast.parse` that is under way.
    asyncio.get_running_loop().set_exception_handler(lambda _loop, context: print(context["message"]))
    async with connected(server, tmp_path) as kube:
        cache, doubted, before = Cache(), [], asyncio.all_tasks()
        sessions, new_session = [], kube.connection.session
        kube.connection.session = lambda *a, **k: sessions.append(new_session(*a, **k)) or sessions[-1]
        watches = Watches(kube, cache, [], doubted.append)

        def start():
            def names():
                return {key.name for key in cache.keys(server.kind)}

            task = asyncio.create_task(watches.run())

            async def end():
                """A kopf that is still stopping after the test would cancel the teardown before it has begun."""
                with suppress(asyncio.CancelledError):  # as in `stop`, if a fixture has started kopf
                    await until(task.done)
                await stop()
                task.result()

            parts = {"doubted": doubted, "watches": watches, "health": watches.health, "cache": cache}
            return SimpleNamespace(task=task, end=end, names=names, **parts)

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
    [
        *(304, 400, 401, 403, 404, 409, 410, 422, 429, 500, 503),
        *(b"", b"<html>\n", b"[]\n", b'{"type": "ADDED"}\n'),
        *map(error_event, (410, 429, 500, 504)),
    ],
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


@pytest.mark.parametrize("kept", ["", "abcde"])
@pytest.mark.parametrize("gone", [[error_event(410)], [410, error_event(410)]], ids=["event", "status and event"])
async def test_a_deletion_behind_a_410_is_found_by_listing(server, start, kept, gone):
    for name in ("doomed", *kept):
        server.add(name)
    running = start()
    await until(lambda: server.open_watch and running.names())
    server.faults["watch"] = list(gone)
    del server.jobs["doomed"]
    server.version += 1
    server.end_watch()
    await until(lambda: "doomed" not in running.names())
    assert running.names() == set(kept)


async def test_a_deletion_is_taken_from_the_watch(server, start):
    server.add("doomed")
    running = start()
    await until(lambda: server.open_watch and running.names())
    server.delete("doomed")
    await until(lambda: not running.names())
    assert server.asked["list"] == 1


async def test_a_listing_is_over_only_when_all_of_it_is_in_the_cache(server, start):
    for name in "abcde":
        server.add(name)
    running, was_listed = start(), []
    running.cache.listeners.append(lambda _: was_listed.append(running.health.serves("team")))
    await running.health.listed.wait()
    assert (running.names(), was_listed, server.asked["continue"]) == (set("abcde"), [False] * 5, 2)


async def test_a_listing_goes_on_at_the_page_that_failed(server, start):
    for name in "abcde":
        server.add(name)
    server.faults["continue"] = [500, *[429] * 4]
    running = start()
    await running.health.listed.wait()
    assert (running.names(), server.asked["list"], server.faults["continue"]) == (set("abcde"), 1, [])


async def test_a_listing_that_outlasts_its_token_is_made_in_fewer_pages(server, start):
    for number in range(40):
        server.add(str(number))
    server.pages_a_token_lasts = 2
    running = start()
    await running.health.listed.wait()
    assert (len(running.names()), server.asked["list"]) == (40, 3)


async def test_an_object_that_python_cannot_parse_hides_no_other(server, start):
    server.add("deep-listed", spec={"nest": "DEEP"})
    server.add("listed")
    running = start()
    await until(lambda: server.open_watch)
    server.add("deep-watched", spec={"nest": "DEEP"})
    server.add("watched")
    await until(lambda: running.names() == set(server.jobs))
    assert (server.asked["list"], server.asked["watch"], running.doubted) == (1, 1, [])


@only_kopf
async def test_an_annotation_of_another_kopf_operator_hides_nothing(server, start):
    server.add("annotated", annotations={"kopf.zalando.org/last-handled-configuration": "not JSON"})
    running = start()
    await running.health.listed.wait()
    assert running.names() == {"annotated"}


async def test_it_outlasts_a_long_retry_after_and_decides_nothing_meanwhile(server, start, monkeypatch):
    running = start()
    await until(lambda: server.open_watch and running.health.listed.is_set())
    monkeypatch.setattr(watching, "_BLIND_SECONDS", 1)
    monkeypatch.setattr(watch_health, "_STALE_SECONDS", 1)
    server.faults["watch"], server.retry_after, began = [429], 3, time.monotonic()
    server.end_watch()
    await until(lambda: not running.health.serves("team"))
    await until(lambda: running.health.serves("team") or running.task.done())
    assert (running.task.done(), server.asked["watch"], time.monotonic() - began >= 3) == (False, 3, True)


@only_kopf
@pytest.mark.parametrize("status", [401, 404, 500])
async def test_it_starts_though_discovery_and_the_listing_fail_at_first(server, start, status):
    server.faults = {what: [status] for what in ("/apis", GROUP_PATH, "list", "watch")}
    server.add("first")
    running = start()
    await until(lambda: server.open_watch)
    assert (running.names(), any(server.faults.values())) == ({"first"}, False)


@pytest.mark.parametrize(
    ("server", "fault"),
    [(JOBS, 500), *((SCHEDULED_JOBS, fault) for fault in (500, 410, error_event(500), b""))],
    indirect=["server"],
    ids=str,
)
async def test_it_gives_up_when_a_watch_keeps_failing(server, start, monkeypatch, fault):
    running = start()
    await until(lambda: server.open_watch)
    server.faults["watch"] = [fault] * 1000
    server.end_watch()
    await until(lambda: server.asked["watch"] > 2)
    assert not running.task.done()
    monkeypatch.setattr(watching, "_BLIND_SECONDS", 0.5)
    with pytest.raises(Blind, match=f"of {server.kind.plural} in all namespaces has been down"):
        await running.end()


@only_kopf
async def test_it_gives_up_at_once_when_a_watcher_of_kopfs_dies(server, start, monkeypatch, caplog):
    running = start()
    await until(lambda: server.open_watch)
    monkeypatch.setattr(kopf_requests, "CheckedEvents", lambda *_: 1 / 0)
    server.end_watch()
    with pytest.raises(Blind, match="kopf has stopped"):
        await running.end()
    assert re.search(r"Watcher for .* has failed: division by zero", caplog.text)


@pytest.mark.parametrize("server", [JOBS], indirect=True)
async def test_it_ends_at_once_when_the_loop_for_jobs_dies(server, start, monkeypatch):
    running = start()
    await until(lambda: server.open_watch)
    monkeypatch.setattr(streams, "read_event", lambda *_: 1 / 0)
    server.add("any")
    with pytest.raises(ZeroDivisionError):
        await running.end()


@only_kopf
async def test_an_object_that_the_cache_cannot_take_is_handed_to_its_pass_and_hides_no_other(server, start):
    server.add("bad", labels=["no", "map"])
    server.add("good")
    running = start()
    await until(lambda: server.open_watch)
    assert (running.names(), running.doubted) == ({"good"}, [Item(SCHEDULED_JOBS, Key("team", "bad"))])


@only_kopf
async def test_the_start_outlasts_a_few_errors_but_reports_one_that_stays(server, tmp_path, monkeypatch):
    monkeypatch.setattr(main, "_START_PAUSES", (0, 0, 0))
    async with connected(server, tmp_path) as kube:
        server.faults["list"] = [500, 404, 503]
        await main._check_access(kube, Settings())
        server.faults["list"] = [500] * 4
        with pytest.raises(ApiError, match="planted"):
            await main._check_access(kube, Settings())
