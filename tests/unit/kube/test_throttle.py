"""The throttle against a server with a fixed number of seats, on virtual time."""

import asyncio

import pytest

from rondo.kube.throttle import Throttle
from tests.unit.kube.virtual_time import on_virtual_time

CALLERS = 32
SERVICE_SECONDS = 0.01


class Server:
    def __init__(self, seats):
        self.seats, self.busy, self.most_busy = seats, 0, 0
        self.arrivals, self.refusals = [], []
        self.throttle = Throttle()

    async def call(self, seconds=SERVICE_SECONDS):
        while True:
            async with self.throttle.turn():
                self.arrivals.append(now())
                if self.busy < self.seats:
                    self.busy += 1
                    self.most_busy = max(self.most_busy, self.busy)
                    await asyncio.sleep(seconds)
                    self.busy -= 1
                    return
                await asyncio.sleep(0.001)
                self.refusals.append(now())
                self.throttle.refused(1)

    async def serve(self, calls_each):
        async def caller():
            for _ in range(calls_each):
                await self.call()

        await asyncio.gather(*(caller() for _ in range(CALLERS)))


def now():
    return asyncio.get_running_loop().time()


@pytest.mark.parametrize("seats", [1, 4, 16])
@on_virtual_time
async def test_a_narrow_server_is_kept_busy_and_gets_no_call_during_a_pause(seats):
    server = Server(seats)
    await server.serve(100)
    assert now() < 3.5 * CALLERS * 100 * SERVICE_SECONDS / seats + 1
    assert not [at for at in server.arrivals for refused in set(server.refusals) if refused < at < refused + 0.999]


@on_virtual_time
async def test_full_speed_returns_once_the_refusals_end():
    server = Server(1)
    await server.serve(1)
    server.seats = CALLERS
    await asyncio.sleep(30)
    await server.serve(1)
    assert server.most_busy == CALLERS


@on_virtual_time
async def test_a_call_that_hangs_does_not_keep_the_only_turn():
    server = Server(1)
    await server.serve(1)
    server.seats, began = 2, now()
    hanging = asyncio.create_task(server.call(seconds=600))
    await asyncio.sleep(0)
    await server.call()
    assert now() - began < 10
    hanging.cancel()
