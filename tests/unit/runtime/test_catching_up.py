"""A standby's watches against a stand-in for the API server whose usual watch has stalled."""

import asyncio
import math

import pytest
from aiohttp import web

from rondo.api.names import Key
from rondo.api.resources import JOBS, SCHEDULED_JOBS
from rondo.runtime import catching_up, watching
from rondo.runtime.cache import Cache
from rondo.runtime.intake import Intake
from rondo.runtime.watching import WATCHED, Blind
from tests.unit.runtime.test_watching import Server, start, until, written  # noqa: F401


class Lagging(Server):
    def __init__(self, kind):
        super().__init__(kind)
        self.missed, self.short_watches, self.patched = [], [], []
        self.bookmark = None
        self.lists_on = asyncio.Event()
        self.lists_on.set()

    def stall(self):
        self.stalled, self.open_watch = self.open_watch, asyncio.Queue()

    async def answer(self, request):
        if request.method == "PATCH":
            self.patched.append(request.path.rpartition("/")[2])
            return web.json_response({})
        if "resourceVersionMatch" in request.query:
            return self._refusal(504)
        if request.query.get("timeoutSeconds") == str(catching_up._WATCH_SECONDS):
            self.short_watches.append(int(request.query["resourceVersion"]))
            while not self.open_watch.empty():
                self.missed.append(self.open_watch.get_nowait())
            mark = {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": str(self.bookmark or 1)}}}
            await asyncio.sleep(0.01)
            return web.Response(body=b"".join(written(each) + b"\n" for each in (*self.missed, mark)))
        if "continue" in request.query:
            await self.lists_on.wait()
        return await super().answer(request)


@pytest.fixture(params=[SCHEDULED_JOBS, JOBS], ids=["kopf", "loop"])
def server(request):
    return Lagging(request.param)


@pytest.fixture
async def standby(server, start, monkeypatch):  # noqa: F811
    """It has heard of a, b, c and d, and has missed that c has gone and e has come."""
    monkeypatch.setattr(catching_up, "_PAUSE_SECONDS", 0.01)
    for name in "abc":
        server.add(name)
    running = start()
    running.watches.stand_by()
    await until(lambda: server.open_watch and running.health.listed.is_set())
    server.add("d")
    await until(lambda: "d" in running.names())
    server.stall()
    server.delete("c")
    server.add("e")
    server.version += 10  # other kinds are written too
    return running


async def test_only_a_bookmark_at_the_stores_revision_ends_the_wait(server, standby):
    server.lists_on.clear()
    server.bookmark = server.version - 1
    catching = asyncio.create_task(standby.watches.catch_up())
    await until(lambda: len(server.short_watches) > 3)
    assert server.short_watches[:2] == [5, server.bookmark]
    assert not (standby.health.is_current.is_set() or standby.health.serves("team"))
    server.bookmark += 1
    await catching
    assert (standby.names(), standby.health.is_current.is_set()) == (set("abde"), True)
    assert server.patched == [], "these objects are the users' own"


async def test_without_bookmarks_it_lists_and_outlasts_errors(server, standby):
    server.open_watch = asyncio.Queue()
    server.faults = {"list": [500], "continue": [503]}
    server.asked.clear()
    await standby.watches.catch_up()
    assert (server.asked["list"], server.asked["continue"]) == (2, 2)
    assert (standby.names(), standby.health.serves("team")) == (set("abde"), True)


async def test_only_a_leader_gives_up_when_it_cannot_see(server, standby, monkeypatch):
    monkeypatch.setattr(watching, "_BLIND_SECONDS", 0.1)
    standby.health.asking((server.kind, None))
    await until(lambda: standby.health.blindness()[0] > 0.3)
    assert not standby.task.done()
    standby.health.watching((server.kind, None))
    server.faults = {"list": [500] * 10_000}
    monkeypatch.setattr(watching, "_BLIND_SECONDS", math.inf)  # the other kinds may take longer to catch up
    catching = asyncio.create_task(standby.watches.catch_up())
    await until(lambda: not any(standby.health.is_behind((kind, None)) for kind in WATCHED if kind != server.kind))
    monkeypatch.setattr(watching, "_BLIND_SECONDS", 0.1)
    with pytest.raises(Blind, match=f"of {server.kind.plural}"):
        await standby.end()
    assert catching.cancelled()


def test_the_position_does_not_pass_an_event_that_kopf_still_holds():
    intake = Intake((SCHEDULED_JOBS, None), Cache(), None, None)
    for type_, version in (("ADDED", "5"), ("MODIFIED", "8"), ("BOOKMARK", "20")):
        intake.received(type_, {"metadata": {"namespace": "team", "name": "job", "resourceVersion": version}})
    positions = [intake.position]
    for version in "85":
        intake.handled(version)
        positions.append(intake.position)
    assert positions == [4, 4, 20]


@pytest.mark.parametrize(
    ("type_", "version", "is_news"), [("MODIFIED", 7, False), ("MODIFIED", 8, True), ("DELETED", 7, True)]
)
def test_kopf_is_spared_an_event_that_the_cache_has_already(type_, version, is_news):
    intake, name = Intake((SCHEDULED_JOBS, None), Cache(), None, None), {"namespace": "team", "name": "job"}
    intake.put({"metadata": name | {"resourceVersion": "7"}})
    assert intake.received(type_, {"metadata": name | {"resourceVersion": str(version)}}) == is_news
    assert intake.position == version - is_news


def test_a_watch_that_was_overtaken_brings_no_deleted_object_back():
    cache = Cache()
    cache.completed(JOBS, None, 9)
    cache.listed(JOBS, None, [], 3)
    cache.put(JOBS, {"metadata": {"namespace": "team", "name": "gone", "resourceVersion": "7"}})
    assert cache.get(JOBS, Key("team", "gone")) is None
