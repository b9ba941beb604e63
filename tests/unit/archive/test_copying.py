"""The archiver against a stand-in for Kubernetes, with a folder as its store."""

import asyncio
import os
import random
import time
from contextlib import asynccontextmanager, suppress

import pytest

from rondo.api.base import parse_instant
from rondo.api.resources import CONTINUOUS_JOBS, NOTIFIERS, SCHEDULED_JOBS
from rondo.api.scheduledjob_status import StoredRecord
from rondo.archive import parts, patience, pods
from rondo.archive.lines import MISSING
from rondo.archive.reading import Archive
from rondo.archive.service import Archiver
from rondo.archive.store import ArchiveStore, StoreError
from rondo.history.record import RecordedTry, with_run
from rondo.kube.client import Kube
from rondo.kube.connection import Connection
from tests.unit.archive.stand_in import PLANNED, PaperServer

DAY = 86400


class Site:
    def __init__(self, server, kube, folder):
        self.server, self.kube, self.folder = server, kube, folder
        self.archive = Archive(ArchiveStore(folder.as_uri()), ["v1/team/first"])
        self.is_full, self.writes = False, []

    @asynccontextmanager
    async def archiving(self, *, killed=False, limit=100 << 20, namespaces=()):
        store, stop = ArchiveStore(self.folder.as_uri()), asyncio.Event()
        put = store.put

        async def put_unless_full(path, content):
            if self.is_full:
                raise StoreError("no space left")
            self.writes.append(path)
            under_way.append(asyncio.ensure_future(put(path, content)))
            await asyncio.shield(under_way[-1])

        store.put, under_way = put_unless_full, []
        archiver = Archiver(self.kube, store, namespaces, 90 * DAY, limit)
        task = asyncio.create_task(archiver.run(stop))
        try:
            await until(lambda: archiver.why_unready() is None)
            yield archiver
        finally:
            task.cancel() if killed else stop.set()
            with suppress(asyncio.CancelledError):
                await task
            await asyncio.gather(*under_way)

    async def logs(self, kind=SCHEDULED_JOBS, name="report", tail=None, complete=False):
        found = await self.archive.pods(kind, name, parse_instant(PLANNED) if kind == SCHEDULED_JOBS else None)
        found = [pod for pod in found if pod["isComplete"] or not complete]
        return [b"".join([chunk async for chunk in self.archive.log(pod, "main", tail)]) for pod in found]

    async def has(self, text):
        with suppress(TimeoutError):
            await until(self.logs, [text])
        assert (await self.logs())[0].split(b"\n") == text.split(b"\n")

    async def whole(self, *owner):
        await until(lambda: self.logs(*owner, complete=True))
        return (await self.logs(*owner))[0]


async def until(look, wanted=None):
    async with asyncio.timeout(60):
        while True:
            found = await found if asyncio.iscoroutine(found := look()) else found
            if found if wanted is None else found == wanted:
                return
            await asyncio.sleep(0.01)


@pytest.fixture
async def site(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "SAVE_SECONDS", 0.01)
    for module in (pods, patience):
        monkeypatch.setattr(module, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(pods, "LONGEST_PAUSE", 0.05)
    (tmp_path / "store").mkdir()
    async with (server := PaperServer()).serving(tmp_path) as kubeconfig:
        connection = await Connection.open(kubeconfig)
        yield Site(server, Kube(connection), tmp_path / "store")
        await connection.close()


def sample(archiver, name, **labels):
    return archiver.troubles.registry.get_sample_value(f"rondo_archive_{name}", labels)


@pytest.mark.parametrize("seed", range(4))
async def test_no_line_is_lost_or_repeated_through_kills_cuts_rotations_and_restarts(site, seed):
    chance, written = random.Random(seed), []
    pod = site.server.pod(restart_policy="OnFailure")

    def write():
        texts = [b"same\n", b"\n", b"\xff\r\n", b"." * 300_000 + b"\n", b"%d\n" % len(written)]
        lines = chance.choices(texts, [9, 2, 2, 0.2, 30], k=chance.randrange(1, 40))
        written.extend(lines)
        pod.write(*lines)

    for _ in range(5):
        async with site.archiving(killed=chance.random() < 0.7):
            for _ in range(4):
                write()
                if (fault := chance.choice(["cut", "rotate", "restart"])) == "cut":
                    await asyncio.sleep(chance.random() / 100)
                    site.server.cut_connections()
                    continue
                await site.has(b"".join(written))
                await until(lambda: site.server.readers)
                pod.rotate() if fault == "rotate" else pod.restart()
                write()
                await site.has(b"".join(written))
            write()
            await asyncio.sleep(chance.random() / 50)
        write()
    async with site.archiving() as archiver:
        pod.write(b"no break")
        pod.end()
        assert await site.whole() == b"".join(written) + b"no break"
        assert sample(archiver, "gaps_total") == 0


async def test_a_container_that_restarted_unseen_has_both_its_lives(site):
    pod = site.server.pod(restart_policy="OnFailure")
    pod.write(b"first\n", b"dying")
    pod.restart()
    pod.write(b"second\n")
    async with site.archiving():
        await site.has(b"first\ndyingsecond\n")


async def test_a_life_that_was_read_to_its_end_is_not_missed_when_the_node_drops_it(site):
    pod = site.server.pod(restart_policy="OnFailure")
    async with site.archiving():
        pod.write(b"first\n")
        await site.has(b"first\n")
        pod.restart()
        pod.lives[0] = None
        pod.write(b"second\n")
        pod.end()
        assert await site.whole() == b"first\nsecond\n"


async def test_a_rotation_while_it_was_down_is_marked(site):
    pod = site.server.pod()
    async with site.archiving():
        pod.write(b"one\n")
        await site.has(b"one\n")
    pod.write(b"two\n")
    pod.rotate()
    pod.write(b"three\n")
    pod.end()
    async with site.archiving() as archiver:
        assert await site.whole() == b"one\n" + MISSING + b"three\n"
        assert sample(archiver, "gaps_total") == 1


async def test_a_full_store_is_trouble_and_loses_not_even_a_pod_that_goes_meanwhile(site):
    async with site.archiving() as archiver:
        site.is_full = True
        pod = site.server.pod()
        pod.write(b"one\n")
        await until(lambda: sample(archiver, "failing", part="store") == 2)
        assert archiver.why_unready() == "no space left"
        pod.write(b"two")
        pod.delete()
        await until(lambda: not site.server.readers)
        site.is_full = False
        assert await site.whole() == b"one\ntwo"
        await until(lambda: archiver.why_unready() is None)
        assert sample(archiver, "failing", part="store") == 0


async def test_a_log_that_cannot_be_read_is_trouble_and_is_marked_if_its_pod_goes(site):
    async with site.archiving() as archiver:
        site.server.refusal = 500
        pod = site.server.pod()
        await until(lambda: sample(archiver, "failing", part="logs") == 1)
        pod.delete()
        assert await site.whole() == MISSING
        assert (sample(archiver, "failing", part="logs"), sample(archiver, "gaps_total")) == (0, 1)


async def test_an_error_of_the_kubelet_is_not_taken_for_output(site):
    pod = site.server.pod()
    pod.lives[0].files[0].append(b"unable to retrieve container logs for containerd://1")
    pod.end()
    async with site.archiving():
        assert await site.whole() == MISSING


@pytest.mark.parametrize("count", [900, 5000])
async def test_a_long_log_keeps_its_head_and_its_tail_also_through_a_restart(site, count):
    lines, pod = [b"%999d\n" % number for number in range(count)], site.server.pod()
    async with site.archiving(limit=1 << 20):
        pod.write(*lines[:-300])
        await until(lambda: site.logs(tail=1), [lines[-301]])
    async with site.archiving(limit=1 << 20):
        pod.write(*lines[-300:])
        pod.end()
        kept = (await site.whole()).splitlines(keepends=True)
    if count == 900:
        assert kept == lines
        return
    (cut,) = (place for place, line in enumerate(kept) if line.startswith(b"[rondo:"))
    head, tail = kept[:cut], kept[cut + 1 :]
    assert (head, tail) == (lines[: len(head)], lines[-len(tail) :])
    assert all(509 <= len(half) < 1100 for half in (head, tail))
    assert f"left out {(count - len(head) - len(tail)) * 1031:,} bytes" in kept[cut].decode()
    assert [await site.logs(tail=tail) for tail in (0, 400)] == [[b""], [b"".join(lines[-400:])]]


async def test_every_kind_is_copied_without_secrets_and_no_name_leaves_its_folder(site):
    owners = {CONTINUOUS_JOBS: "rondo.dev/continuous-job", NOTIFIERS: "rondo.dev/notifier"}
    made = [site.server.pod(f"{kind.plural}.{'x' * 230}", {label: "feed"}) for kind, label in owners.items()]
    hostile = ("../../other/scheduledjobs/report", "..", "", "a/b", "Report")
    made += [site.server.pod(f"bad-{place}", {"rondo.dev/scheduled-job": name}) for place, name in enumerate(hostile)]
    for pod in (*made, site.server.pod("stranger", {})):
        pod.write(b"hello\n")
        pod.end()
    async with site.archiving():
        assert [await site.whole(kind, "feed") for kind in owners] == [b"hello\n"] * 2
    files = [file for file in site.folder.rglob("*") if file.is_file()]
    folders = {"/".join(file.relative_to(site.folder).parts[:5]) for file in files}
    assert folders == {"v1/archive.json", "v1/team/first/continuousjobs/feed", "v1/team/first/notifiers/feed"}
    assert not any(b"hunter2" in file.read_bytes() for file in files)


def job_with(uid, *starts, days_apart=1):
    record = StoredRecord()
    for number, start in enumerate(starts, 1):
        planned = parse_instant(PLANNED) + number * days_apart * DAY
        times = {"planned_time": planned, "started_at": start, "finished_at": start + 5}
        record = with_run(record, RecordedTry(number=number, state="Succeeded", reason="Completed", **times))
    metadata = {"namespace": "team", "name": "report", "uid": uid, "creationTimestamp": PLANNED}
    return {"metadata": metadata, "status": {"record": record.to_json()}}


async def test_each_try_is_stored_once_whether_its_job_is_restored_or_made_again(site):
    now = int(time.time())

    async def stored():
        return sorted((each.started_at - now, each.number) for each in await site.archive.tries("report"))

    site.server.put("scheduledjobs", job_with("first", now - 91 * DAY, now - 30, now - 20))
    async with site.archiving():
        site.server.put("scheduledjobs", last := job_with("first", now - 91 * DAY, now - 30, now - 20, now - 10))
        await until(stored, [(-30, 2), (-20, 3), (-10, 4)])
    site.server.remove("scheduledjobs", last)
    site.server.put("scheduledjobs", last | {"metadata": last["metadata"] | {"uid": "restored"}})
    site.writes.clear()
    async with site.archiving():
        pass
    assert site.writes == ["v1/archive.json"]
    async with site.archiving():
        site.server.put("scheduledjobs", job_with("again", now - 2, now - 1))
        await until(stored, [(-30, 2), (-20, 3), (-10, 4), (-2, 1), (-1, 2)])


async def test_only_its_own_old_files_expire_and_a_running_pod_keeps_its_description(site):
    running, old = site.server.pod("running"), site.server.pod("old")
    async with site.archiving(namespaces=["team"]) as archiver:
        for pod in (running, old):
            pod.write(b"hello\n")
        old.end()
        await until(site.logs, [b"hello\n"] * 2)
        await site.whole()
        strangers = [site.folder / "v1" / name for name in ("team/notes.txt", "other/first/runs/ticket.json")]
        for file in strangers:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        for days, left in ((89, [b"hello\n"] * 2), (91, [b""])):
            for file in site.folder.rglob("*"):
                os.utime(file, (time.time() - days * DAY,) * 2)
            await archiver.sweep()
            assert await site.logs() == left
    assert all(file.exists() for file in strangers)
    old.body["metadata"]["creationTimestamp"] = PLANNED
    old.end(finished_at=time.time() - 91 * DAY)
    async with site.archiving():
        await site.has(b"hello\n")
    assert not [*site.folder.rglob("old_*")]
