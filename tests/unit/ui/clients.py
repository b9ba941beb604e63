"""A client of the dashboard's server that has the key."""

from contextlib import asynccontextmanager

from aiohttp.test_utils import TestClient, TestServer

from rondo.ui.lock import Lock
from rondo.ui.server import create_app


@asynccontextmanager
async def unlocked(source, **options):
    printed = []
    lock = Lock(printed.append)
    lock.announce()
    async with TestClient(TestServer(create_app(source, lock, **options))) as client:
        answer = await client.post("/api/unlock", json={"secret": printed[0]})
        client.session.headers["Authorization"] = f"Bearer {(await answer.json())['key']}"
        yield client
