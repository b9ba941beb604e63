"""A namespace that is created again under its old name may be another team's."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from rondo.api.base import format_instant
from rondo.api.resources import PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.archive.homes import Homes, readable_homes
from rondo.archive.reading import Archive
from rondo.archive.store import ArchiveStore, StoreError
from rondo.ui.past import PastSources
from rondo.ui.sources import Source
from tests.unit.archive.test_copying import site, until  # noqa: F401
from tests.unit.archive.test_deleted_pages import Reader
from tests.unit.archive.test_reading import copy_records, forget
from tests.unit.cli.paper_cluster import PaperCluster
from tests.unit.cli.test_runs import create_run
from tests.unit.kinds.pipeline.support import task
from tests.unit.ui.clients import unlocked
from tests.unit.ui.shop import catalog_in


def made(uid, second, name="default"):
    return {"metadata": {"namespace": "default", "name": name, "uid": uid, "creationTimestamp": format_instant(second)}}


class Cluster:
    def __init__(self, namespace, *objects):
        self.namespace, self.objects, self.calls = namespace, objects, 0

    async def get(self, *_):
        self.calls += 1
        return self.namespace

    async def list(self, *_, **__):
        return SimpleNamespace(items=self.objects)


@pytest.mark.parametrize(
    ("seen_before", "present", "created", "still_exists", "home"),
    [
        pytest.param(True, "new", 200, True, "v1/default/new", id="a successor's"),
        pytest.param(True, "new", 150, False, "v1/default/old", id="a predecessor's, read late"),
        pytest.param(False, "new", 150, False, None, id="of a predecessor that was never seen"),
        pytest.param(True, "new", 199, True, "v1/default/new", id="from an API server whose clock is behind"),
        pytest.param(True, None, 150, False, "v1/default/old", id="of a namespace that has gone"),
    ],
)
async def test_an_object_is_filed_under_the_namespace_that_held_it(seen_before, present, created, still_exists, home):
    homes, job = Homes(cluster := Cluster(made("old", 100))), made("job", created, "report")
    if seen_before:
        await homes.of(SCHEDULED_JOBS, made("earlier", 110, "report"))
    cluster.namespace = present and made(present, 200)
    cluster.objects = [job if still_exists else made("namesake", 210, "report")]
    assert await homes.of(SCHEDULED_JOBS, job) == home


async def test_only_an_object_newer_than_all_before_it_costs_a_call():
    homes = Homes(cluster := Cluster(made("old", 100)))
    for second in (150, 150, 100, 120, 151):
        await homes.of(RUNS, made("run", second, "ticket"))
    assert cluster.calls == 2


async def test_a_running_archive_begins_a_new_home(site):  # noqa: F811
    (old := site.server.pod()).body["metadata"]["creationTimestamp"] = format_instant(int(time.time()) - 60)
    async with site.archiving():
        old.write(b"wages\n")
        old.end()
        await site.whole()
        old.delete()
        site.server.namespace |= {"uid": "second", "creationTimestamp": format_instant(int(time.time()) - 30)}
        site.archive = Archive(ArchiveStore(site.folder.as_uri()), ["v1/team/second"])
        site.server.pod().write(b"orders\n")
        await until(site.logs, [b"orders\n"])


@pytest.fixture
def rondo(monkeypatch, tmp_path):
    """A Pipeline that ran in the namespace `first`, was restored into `second`, and was deleted."""
    rondo = PaperCluster(monkeypatch, task("a"))
    create_run(rondo)
    rondo.finish("a", failed=True)
    rondo.until("00:40")
    copy_records(rondo, tmp_path, "first")
    copy_records(rondo, tmp_path, "second")
    forget(rondo, RUNS, PIPELINES, SCHEDULED_JOBS)
    return rondo


@pytest.mark.parametrize(("uid", "status"), [("second", 200), ("third", 404), (None, 404)])
def test_the_teams_dashboard_reads_only_the_present_namespace(rondo, tmp_path, uid, status):
    past = PastSources(ArchiveStore(tmp_path.as_uri()), lender=Cluster(uid and made(uid, 0)))

    async def look():
        async with unlocked(Source(catalog_in(rondo.world), ""), Reader("default"), past=past) as client:
            paths = "jobs/default/p-a", "pipelines/default/p"
            return [(await client.get(f"/api/{path}")).status for path in paths]

    assert asyncio.run(look()) == [status] * 2


def test_a_command_reads_every_namespace_of_the_name_and_shows_each_try_once(rondo, tmp_path):
    flag = f"--archive {tmp_path.as_uri()}"
    assert [each["state"] for each in rondo.json(f"history p-a {flag}")["runs"]] == ["Failed"]
    assert [each["name"] for each in rondo.json(f"runs p {flag}")] == ["ticket"]


async def test_a_key_that_opens_only_one_home_is_enough():
    async def children(folder):
        if folder != "v1/default/own":
            raise StoreError("access denied")
        return [], []

    store = SimpleNamespace(children=children)
    assert await readable_homes(store, Cluster(made("own", 0)), "default") == ["v1/default/own"]
    with pytest.raises(StoreError):
        await readable_homes(store, Cluster(made("other", 0)), "default")
