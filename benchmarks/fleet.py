"""Many jobs in one namespace that fall due in the same second, and what they cost between times."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

from benchmarks.client import Sightings
from benchmarks.figures import percentile
from benchmarks.process import Operator
from benchmarks.rivals import CRON_SETUP_SECONDS, cron_jobs, limit
from benchmarks.stage import Stage, minute_after, sleep_until
from benchmarks.workloads import Probe, install, job, overdue, owner_name
from rondo.api.base import Json, format_instant
from rondo.api.names import PLANNED_TIME_ANNOTATION
from rondo.api.resources import JOBS, SCHEDULED_JOBS

_WRITES = ("POST", "PUT", "PATCH", "DELETE")
_MARGIN_SECONDS = 3
_IDLE_SECONDS = 5


async def hundred(stage: Stage) -> None:
    times = _minutes(minute_after(10), stage.rounds, every=1)
    async with _fleet(stage, 100, times) as fleet:
        for due in times:
            await stage.run_errands(until=due - _MARGIN_SECONDS)
            await fleet.burst(due)
            await fleet.restart()
            await fleet.idle(5)


async def thousand(stage: Stage) -> None:
    """The rivals take turns with Rondo, so that a change in the machine's pace falls on all alike."""
    # Two rounds more, since a burst this short varies by a third from one to the next.
    times = _minutes(minute_after(20), stage.rounds + 2, every=2)
    async with _fleet(stage, 1000, times) as fleet:
        for due in times:
            await stage.run_errands(until=due - _MARGIN_SECONDS)
            await fleet.burst(due)
            await limit(stage, "limit: p99 s", [_due_at(f"job-{number:05}", times) for number in range(fleet.count)])
            await fleet.restart()
            await fleet.idle(5)
            await stage.run_errands(until=due + 60 - CRON_SETUP_SECONDS)
            await cron_jobs(stage, "tuned CronJob: p99 s", due + 60)


async def ten_thousand(stage: Stage) -> None:
    # Setting up takes a minute or two. Then come the quiet rounds, and then the bursts.
    # A quiet round takes two minutes, since a new leader spreads its first passes over 50 s.
    times = _minutes(minute_after(75 + 120 * stage.rounds), stage.rounds, every=2)
    async with _fleet(stage, 10_000, times) as fleet:
        stage.figures.add("10,000: resident once installed, MiB", fleet.operator.resident_mib)
        for due in _minutes(times[0] - 120 * stage.rounds, stage.rounds, every=2):
            await fleet.single(due)
            await fleet.restart()
            await fleet.idle(_IDLE_SECONDS)
        for due in times:
            await fleet.burst(due)
        for _ in times:
            await fleet.scrape()
        stage.figures.add("10,000: peak after bursts and scrapes, MiB", fleet.operator.peak_mib)


@dataclass
class Fleet:
    stage: Stage
    operator: Operator
    title: str
    count: int
    home: str
    neighbour: str
    probe: Probe

    def note(self, name: str, value: float) -> None:
        self.stage.figures.add(f"{self.title}: {name}", value)

    async def burst(self, due: int) -> None:
        client, planned = self.stage.client, format_instant(due)
        created, bystander = Sightings(lambda child: _planned(child) == planned), Sightings(_of("bystander"))
        recorded = Sightings(lambda body: body["status"].get("lastScheduleTime") == planned)
        async with (
            client.watching(JOBS, self.home, created),
            client.watching(JOBS, self.neighbour, bystander),
            client.watching(SCHEDULED_JOBS, self.home, recorded),
        ):
            await sleep_until(due - 0.1)
            cpu = self.operator.cpu_seconds
            await asyncio.sleep(due + 0.5 - time.time())
            caught_up = asyncio.create_task(recorded.reach(self.count))
            probed = asyncio.create_task(self.probe.delays_during(caught_up))
            delays = [seen - due for seen in await created.reach(self.count)]
            creating = self.operator.cpu_seconds - cpu
            self.note("last status s", (await caught_up)[-1] - due)
            self.note("neighbour's run-now, worst s", max(await probed))
            self.note("neighbour due in the same second, s", (await bystander.reach(1))[0] - due)
        await self.operator.settle()
        self.stage.figures.add_delays(f"{self.title}: p99 s", delays)
        self.note("CPU until the last Job, ms a job", 1000 * creating / self.count)
        self.note("CPU with status, ms a job", 1000 * (self.operator.cpu_seconds - cpu) / self.count)
        self.note("peak MiB", self.operator.peak_mib)

    async def single(self, due: int) -> None:
        """One job on its schedule, which can be had only once a minute, and a hundred by run-now."""
        client, name = self.stage.client, f"single-{due}"
        await install(client, self.home, [_due_at(name, [due])])
        created = Sightings(_of(name))
        async with client.watching(JOBS, self.home, created):
            await sleep_until(due)
            self.note("one job due, s", (await created.reach(1))[0] - due)
        self.note("one run-now, p99 s", percentile(await self.probe.delays(100, 0.04), 99))

    async def restart(self) -> None:
        """The due job is the last that the new process lists, and it is new, so it is checked and recorded first."""
        client, name = self.stage.client, f"zz-{time.time_ns()}"
        await self.operator.settle()
        await self.operator.stop()
        await client.create(SCHEDULED_JOBS, self.home, [overdue(name, 1)])
        created, rewritten = Sightings(_of(name)), Sightings(lambda body: body["metadata"]["name"] != name)
        async with client.watching(JOBS, self.home, created), client.watching(SCHEDULED_JOBS, self.home, rewritten):
            calls, began = await client.calls(), time.time()
            await self.operator.start()
            self.note("restart s", (await created.reach(1))[0] - began)
            await self.operator.settle()
        calls = await client.calls() - calls
        self.note("restart, other statuses written", len(rewritten.times))
        self.note("restart, all writes", sum(calls[verb] for verb in _WRITES))

    async def idle(self, seconds: float) -> None:
        calls, cpu, began = await self.stage.client.calls(), self.operator.cpu_seconds, time.time()
        await sleep_until(began + seconds)
        self.note("idle, % of a core", 100 * (self.operator.cpu_seconds - cpu) / (time.time() - began))
        calls = await self.stage.client.calls() - calls
        self.note("idle, calls other than watches", calls.total() - calls["WATCH"])
        self.note("idle, MiB", self.operator.resident_mib)

    async def scrape(self) -> None:
        cpu = self.operator.cpu_seconds
        async with aiohttp.request("GET", f"http://127.0.0.1:{self.operator.port}/metrics") as response:
            response.raise_for_status()
            await response.read()
        self.note("CPU of a scrape, s", self.operator.cpu_seconds - cpu)


@asynccontextmanager
async def _fleet(stage: Stage, size: int, times: Sequence[int]) -> AsyncIterator[Fleet]:
    client, count = stage.client, stage.size(size)
    async with (
        # Deleting the largest would take as long as measuring it, and nothing timed follows on this control plane.
        stage.namespace("fleet", tidy=size < 10_000) as home,
        stage.namespace("neighbour") as neighbour,
        Operator(stage.cluster, [home, neighbour], everywhere=size == 10_000) as operator,
    ):
        await install(client, home, [_due_at(f"job-{number:05}", times) for number in range(count)])
        await install(client, neighbour, [_due_at("bystander", times)])
        probe = Probe(client, neighbour)
        await probe.install()
        await operator.settle()
        yield Fleet(stage, operator, f"{size:,}", count, home, neighbour, probe)


def _minutes(first: int, count: int, every: int) -> list[int]:
    return [first + 60 * every * index for index in range(count)]


def _due_at(name: str, times: Sequence[int]) -> Json:
    """Allow is a CronJob's default, and lets a round start while the last one's Jobs are still there."""
    minutes = ",".join(str(time.gmtime(due).tm_min) for due in times)
    lifetime = {"startAt": format_instant(times[0]), "endAt": format_instant(times[-1] + 1)}
    return job(name, f"{minutes} * * * *", concurrencyPolicy="Allow", **lifetime)


def _planned(child: Json) -> str:
    return str(child["metadata"]["annotations"][PLANNED_TIME_ANNOTATION])


def _of(owner: str) -> Callable[[Json], bool]:
    return lambda child: owner_name(child) == owner
