"""Pages of what only the archive still has, and who may open them."""

import asyncio
import shutil
from functools import partial
from types import SimpleNamespace

import pytest

from rondo.api.base import format_instant
from rondo.api.resources import CONTINUOUS_JOBS, OWN_KINDS, PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.archive.reading import Archive
from rondo.archive.store import ArchiveStore
from rondo.ui.past import PastSources
from rondo.ui.sources import Source
from rondo.ui.team.excerpts import SharedSource
from rondo.ui.team.rights import Grant
from tests.unit.archive.test_reading import FIXTURE, FIXTURE_HOME, copy_records, forget
from tests.unit.cli.paper_cluster import PaperCluster
from tests.unit.kinds.pipeline.support import task
from tests.unit.ui.clients import unlocked
from tests.unit.ui.shop import catalog_in

HOME, TIME = "test-45ca5a", "2026-12-31T11:22:09Z"


class Reader:
    """A person's own client, in a cluster with no pods."""

    def __init__(self, *log_namespaces):
        self.log_namespaces = log_namespaces

    async def create(self, _, review):
        return {"status": {"allowed": review["spec"]["resourceAttributes"]["namespace"] in self.log_namespaces}}

    async def list(self, *_):
        return SimpleNamespace(items=[])


@pytest.fixture
def store(tmp_path):
    """The stored fixture, whose pods also stand for those of a ContinuousJob."""
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    home = tmp_path / FIXTURE_HOME
    shutil.copytree(home / "scheduledjobs/sales-load/logs", home / "continuousjobs/stream/logs")
    return tmp_path


async def ask(store, kinds, reader, *paths):
    shared = SharedSource(SimpleNamespace(connection=SimpleNamespace(server="")), ())
    source = Source(shared.excerpt(frozenset(Grant(kind, HOME) for kind in kinds)).catalog, "")
    async with unlocked(source, reader, past=PastSources(ArchiveStore(store.as_uri()))) as client:
        answers = [await client.get(f"/api/{path}") for path in paths]
        return [await (each.json() if "json" in each.content_type else each.text()) for each in answers]


async def test_a_notices_link_opens_its_try_after_the_job_has_been_deleted(store):
    get = partial(ask, store, OWN_KINDS, Reader(HOME))
    job, pipeline, stream = await get(f"jobs/{HOME}/sales-load", f"pipelines/{HOME}/sales", f"continuous/{HOME}/stream")
    assert job["isDeleted"] and [each["try"] for each in job["record"]["runs"]] == [2, 1]
    assert (pipeline["runs"][0]["run"], pipeline["tasks"]) == ("ticket", [{"task": "load", "name": "sales-load"}])
    assert stream["isDeleted"] and stream["hasLogs"]
    manual = job["record"]["runs"][0]["manual"]
    logs = f"logs/{HOME}/sales-load?time={TIME}&manual={manual}"
    page, first, last = await get(f"jobs/{HOME}/sales-load/{TIME}?manual={manual}&try=1", f"{logs}&try=1", logs)
    assert page["hasLogs"] and page["record"] == job["record"]
    assert [each["logs"][0]["text"][:5] for each in (first, last)] == ["try 1", "try 2"]
    assert await get(f"{logs}&try=1&pod={first['pods'][0]}&download=main") == ["try 1: no <table> orders\n"]
    never = await get(f"jobs/{HOME}/other", f"jobs/{HOME}/sales-load/{TIME}", f"continuous/{HOME}/other")
    assert [each["error"]["title"] for each in never] == ["No such job"] * 3


@pytest.mark.parametrize(
    ("kinds", "logs_in"),
    [
        (OWN_KINDS, "another"),
        (set(OWN_KINDS) - {SCHEDULED_JOBS, CONTINUOUS_JOBS, RUNS}, HOME),
        (set(OWN_KINDS) - {SCHEDULED_JOBS, CONTINUOUS_JOBS, PIPELINES}, HOME),
    ],
)
async def test_without_both_rights_what_was_deleted_looks_as_if_it_had_never_been(store, kinds, logs_in):
    manual = (await Archive(ArchiveStore(store.as_uri()), [FIXTURE_HOME]).tries("sales-load"))[0].origin
    paths = [f"jobs/{HOME}/sales-load", f"jobs/{HOME}/sales-load/{TIME}?manual={manual}", f"pipelines/{HOME}/sales"]
    paths += f"continuous/{HOME}/stream", f"logs/{HOME}/sales-load?time={TIME}&manual={manual}"
    answers = await ask(store, kinds, Reader(logs_in), *paths)
    shutil.rmtree(store / "v1" / HOME)
    assert answers == await ask(store, kinds, Reader(logs_in), *paths)


def test_a_try_that_left_no_pod_keeps_its_number(store, monkeypatch):
    (description,) = [
        each
        for each in store.glob("v1/*/*/scheduledjobs/*/logs/*/*.json")
        if b"try 1" in next(each.with_suffix("").rglob("*.log")).read_bytes()
    ]
    description.unlink()
    (store / "v1" / HOME).rename(store / "v1" / "default")
    rondo = PaperCluster(monkeypatch, task("a"))
    for when in ("", "run/ticket", TIME):
        command = f"logs sales-load {when} --archive {store.as_uri()}"
        assert "try 2: no" in rondo(command) and "try 2: no" in rondo(f"{command} --try 2")
        assert "There are pods for --try 2" in rondo(f"{command} --try 1", code=1)


async def test_a_wrong_address_or_a_silent_store_is_not_taken_for_an_empty_archive(store, monkeypatch):
    stream = f"logs/{HOME}/stream"
    paths = stream, f"{stream}?pod=gone&download=main"
    wrong = await ask(store / "v1", OWN_KINDS, Reader(HOME), *paths)
    monkeypatch.setattr("rondo.ui.past._PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(ArchiveStore, "get", lambda *_: asyncio.Event().wait())
    for page, download in (wrong, await ask(store, OWN_KINDS, Reader(HOME), *paths)):
        assert page["problem"] == download["error"]["message"] == "The archive cannot be read just now."


def test_archived_manual_runs_are_columns_on_every_page_of_the_grid(monkeypatch, tmp_path):
    monkeypatch.setattr("rondo.ui.past.LATEST", 3)
    rondo, names = PaperCluster(monkeypatch, task("a"), schedule=None), [f"ticket-{day}" for day in range(5)]
    for day, name in enumerate(names):
        time = format_instant(int(rondo.world.now) - (10 - day) * 86400)
        rondo.world.create_run(name, pipeline="p", plannedTime=time)
        rondo.until(f"0{day + 1}:00")
        rondo.finish("a", failed=day == 1)
        rondo.until(f"0{day + 1}:30")
    copy_records(rondo, tmp_path)
    forget(rondo, RUNS)
    past = PastSources(ArchiveStore(tmp_path.as_uri()))

    async def browse():
        source, seen = Source(catalog_in(rondo.world), ""), []
        async with unlocked(source, Reader("default"), clock=lambda: rondo.world.now, past=past) as client:

            async def show(query=""):
                page = await (await client.get(f"/api/pipelines/default/p?columns=1&{query}")).json()
                seen.extend(zip([each["run"] for each in page["runs"]], page["tasks"][0]["states"], strict=True))
                return page

            page = await show()
            for way, parameter in (("earlier", "before"), ("later", "after")):
                while page[way]:
                    page = await show(f"{parameter}={format_instant(page[way])}")
        return seen

    columns = [(name, "Failed" if name == "ticket-1" else "Succeeded") for name in names]
    assert asyncio.run(browse()) == columns[::-1] + columns[1:]
