"""A store that hangs, which is an S3 endpoint of the test's own with a key of its own, and other bounds on reading."""

import asyncio
import logging
import os

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from rondo.archive import layout, patience, store
from rondo.archive.lines import LineCutter
from rondo.archive.patience import PatientStore, Troubles
from rondo.archive.reading import Archive
from rondo.archive.store import ArchiveStore
from rondo.kube.connection import Connection
from tests.unit.archive.stand_in import PaperServer, stamp
from tests.unit.archive.test_copying import until


@pytest.mark.parametrize("limit", ["1h", "300ms"])
async def test_a_store_that_hangs_is_trouble_until_it_answers(monkeypatch, caplog, limit):
    """A folder has no timeout at all, which the first case stands for."""
    answers, asked, stored = asyncio.Event(), [], []

    async def put(request):
        asked.append(content := await request.read())
        await answers.wait()
        stored.append(content)
        return web.Response(headers={"ETag": "1"})

    app = web.Application()
    app.router.add_put("/logs/file", put)
    async with TestServer(app) as server:
        for name in [each for each in os.environ if each.startswith("AWS_") or each.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        settings = {"ENDPOINT": str(server.make_url("")), "ALLOW_HTTP": "true", "REGION": "here", "TIMEOUT": limit}
        for name, value in (settings | {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test"}).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        monkeypatch.setattr(store, "SILENCE_SECONDS", 0.05)
        monkeypatch.setattr(patience, "FIRST_PAUSE", 0.01)
        caplog.set_level(logging.INFO, patience.logger.name)
        troubles = Troubles()
        writing = asyncio.create_task(PatientStore(ArchiveStore("s3://logs"), troubles).put("file", b"line"))
        await until(troubles.why_unready, "the archive cannot be written: its store does not answer")
        assert troubles.registry.get_sample_value("rondo_archive_failing", {"part": "store"}) == 1
        # The library tries three times before it gives up.
        await until(lambda: len(asked) > (0 if limit == "1h" else 3))
        answers.set()
        await writing
        await until(lambda: troubles.why_unready() is None)
    assert set(stored) == {b"line"}
    assert [each.levelname for each in caplog.records if each.name == patience.logger.name] == ["ERROR", "INFO"]


async def test_the_end_of_a_log_of_long_lines_is_whole_or_stays_within_its_limit(tmp_path):
    files, cutter, offset = ArchiveStore(tmp_path.as_uri()), LineCutter(), 0
    lines = [bytes([letter]) * 1_000_000 + b"\n" for letter in b"abc"]
    for piece in cutter.feed(b"".join(stamp(10**18) + b" " + line for line in lines)).splitlines(keepends=True):
        await files.put(layout.part_file("pod/main", offset), piece)
        offset += len(piece)

    async def end(*bounds):
        return b"".join([each async for each in Archive(files, []).log({"folder": "pod"}, "main", *bounds)])

    assert await end(2) == b"".join(lines[1:])
    limited = await end(500, 300_000)
    assert lines[-1].endswith(limited) and 300_000 <= len(limited) < 450_000


@pytest.mark.parametrize(("asked", "size"), [(None, 2**21), (2**16, 2**16)])
async def test_only_a_connection_that_asks_for_it_has_a_small_read_buffer(tmp_path, asked, size):
    async with PaperServer().serving(tmp_path) as kubeconfig:
        connection = await Connection.open(kubeconfig, read_buffer=asked)
        async with connection.exchange("GET", "/api/v1/pods", None, None, None, None) as answer:
            assert answer.content.get_read_buffer_limits()[0] == size
        await connection.close()
