import asyncio
import threading

import aiohttp
import pytest

from rondo.runtime.probes import serve_probes


@pytest.fixture
async def serve():
    """A function that starts a server and returns a `get` for it."""
    runners = []

    async def start(live=lambda: None, ready=lambda: None, metrics=lambda: b""):
        runners.append(await serve_probes(0, live=live, ready=ready, metrics=metrics))
        port = next(address[1] for address in runners[-1].addresses if address[0] == "0.0.0.0")

        async def get(path):
            async with aiohttp.request("GET", f"http://127.0.0.1:{port}{path}") as response:
                return response.status, await response.text()

        return get

    yield start
    for runner in runners:
        await runner.cleanup()


async def test_a_probe_says_what_is_wrong(serve):
    get = await serve(ready=lambda: "still listing")
    assert await get("/healthz") == (200, "ok\n")
    assert await get("/readyz") == (503, "still listing\n")


async def test_a_slow_scrape_does_not_hold_up_the_event_loop(serve):
    began, may_end = threading.Event(), threading.Event()

    def metrics():
        began.set()
        return b"up 1\n" if may_end.wait(60) else b"the loop was blocked"

    get = await serve(metrics=metrics)
    scrape = asyncio.create_task(get("/metrics"))
    await asyncio.to_thread(began.wait)
    assert await get("/healthz") == (200, "ok\n")
    may_end.set()
    assert await scrape == (200, "up 1\n")
