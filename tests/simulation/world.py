"""One simulated run: a storm of faults and edits, then repairs, then silence."""

import asyncio
import hashlib
import logging
import random
from collections import Counter
from contextlib import suppress
from typing import NamedTuple
from unittest.mock import patch

from rondo.api.base import format_instant
from rondo.controllers import pipeline, scheduledjob
from rondo.kinds.scheduledjob import retention
from rondo.kinds.scheduledjob.dependencies import backlog
from rondo.kinds.scheduledjob.retention import HISTORY_BYTES
from rondo.kube.errors import ApiError
from rondo.runtime import cache, queue
from tests.simulation.authors import Authors
from tests.simulation.calendars import CalendarKeepers
from tests.simulation.child_runs import Callers, ChildRunOracle
from tests.simulation.cluster import Cluster
from tests.simulation.evidence import Violation
from tests.simulation.items import ItemNodes, ItemOracle, Repairers
from tests.simulation.late_creates import Policy
from tests.simulation.nodes import Nodes
from tests.simulation.on_call import OnCall
from tests.simulation.oracle import Oracle
from tests.simulation.pipelines import PipelineOracle
from tests.simulation.process import LEASE_SECONDS, Process
from tests.simulation.repair import repair
from tests.simulation.runs import RunOracle
from tests.simulation.scenario import DAY, HOUR, Scenario
from tests.simulation.standby import Standby
from tests.simulation.tracing import describe
from tests.simulation.users import Users
from tests.unit.kube.virtual_time import VirtualLoop


class Report(NamedTuple):
    violation: Violation | None
    figures: Counter
    faults: Counter
    fingerprint: str  # of every write and its time
    ended_at: float


class _Uncompressed(NamedTuple):
    """Compression saves only memory, and takes a twentieth of a run's time."""

    sample: bytes
    compress = expand = bytes


def simulate(seed, ticks, trace=None, until=None, **fixed):
    """Run one seed for about `ticks` planned times a job. `trace` is called with a line for all that happens.

    `until` cuts the run short at that simulated time.
    """
    scenario = Scenario(seed, ticks, **fixed)

    def new_loop():
        loop = VirtualLoop()
        loop.freeze(scenario.start)
        loop._clock_resolution = 1e-5  # a float cannot tell nanoseconds apart this far from 1970
        return loop

    async def run():
        world = World(scenario, trace)
        with patch.object(backlog, "judge", world.oracle.idleness.watching(backlog.judge)):
            return await world.run(until)

    logging.disable(logging.CRITICAL)
    try:
        with (
            # The queue looks at the clock every few seconds in case it has stepped, and this one never does.
            patch.object(queue, "_LONGEST_SLEEP_SECONDS", DAY),
            patch.object(random, "uniform", scenario.dice("retries").uniform),
            patch.object(backlog, "BUDGET", scenario.judging_budget),
            patch.object(retention, "HISTORY_BYTES", scenario.history_bytes),
            patch.object(pipeline, "_MOST_KEPT_PARSED", scenario.most_kept_parsed),
            patch.object(scheduledjob, "_MOST_IDLE_RECORDS", scenario.most_idle_records),
            patch.object(scheduledjob, "_MOST_MEMORIES", scenario.most_memories),
            patch.object(cache, "Compressor", _Uncompressed),
            asyncio.Runner(loop_factory=new_loop) as runner,
        ):
            return runner.run(run())
    finally:
        logging.disable(logging.NOTSET)


def replay_command(seed, ticks):
    return f"python -m tests.simulation --replay {seed} --ticks {ticks}"


class World:
    def __init__(self, scenario, trace):
        self.rng, self.scenario, self._trace = scenario.dice("faults"), scenario, trace
        self.loop = asyncio.get_running_loop()
        self.now = self.loop.time
        self.figures, self.faults = Counter(), Counter()
        self.stormy = True
        self.api_down_until = self.quota_full_until = self.webhook_down_until = 0
        self.in_flight = 0
        self._fingerprint = hashlib.sha256()
        self._ended = self.loop.create_future()
        self.loop.set_exception_handler(lambda _, context: self.fail(context.get("exception") or OSError(context)))

        self.cluster = Cluster(scenario.dice("collector"))
        self.cluster.listeners.append(self._written)
        oracle, users = Oracle, Users
        if scenario.has_pipeline:
            oracle, users = (RunOracle, OnCall) if scenario.steers_runs else (PipelineOracle, Authors)
        if fans_out := scenario.has_pipeline and scenario.has_items:
            oracle, users = ItemOracle, Repairers
        if users is OnCall and scenario.has_child_runs:
            oracle, users = ChildRunOracle, Callers
        self.oracle = oracle(self)
        self._nodes = (ItemNodes if fans_out else Nodes)(self.cluster, scenario)
        self.users = users(self)
        if scenario.habits is not None:
            self.users.keep_to(scenario.habits)
        self._calendars = CalendarKeepers(self)
        self.policy = Policy(self)
        self.listings = 0  # how many leaders have begun to list
        self._processes = []
        self._leader = self._standby = None
        self._lead()

    async def run(self, until):
        self.spawn(self._live())
        if until:
            self.loop.call_at(until, lambda: self._ended.done() or self._ended.set_result(None))
        error = await self._ended
        for process in self._processes:
            process.kill()
        if error and not isinstance(error, Violation):
            raise error
        return Report(error, self.figures, self.faults, self._fingerprint.hexdigest(), self.now())

    @property
    def leader(self):
        return self._leader

    @property
    def calm(self):
        return self._leader is not None and self._leader.calm

    @property
    def may_race(self):
        """One action can cause so many writes that, with an action at some of each, they would multiply without end."""
        ticks = 1 + (self.now() - self.scenario.start) / self.scenario.tick
        return self.faults["racing user"] < self.scenario.races_a_tick * ticks

    def act(self, key=None):
        self.users.tidy_up()
        if self.scenario.has_calendar and self.rng.random() < 0.25:
            self._calendars.act()
        else:
            self.users.act(key)

    def spawn(self, work):
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: not task.cancelled() and task.exception() and self.fail(task.exception()))
        return task

    def fail(self, error):
        if not self._ended.done():
            self._say(f"FAILED {error}")
            self._ended.set_result(error)
            for process in self._processes:
                process.kill()

    def strikes(self, fault):
        if not self.stormy or self.rng.random() >= self.scenario.chances.get(fault, 0):
            return False
        self._count(fault)
        return True

    def crash(self):
        if process := self._leader:
            process.kill()
            self.succeed(process, self.rng.choice((1, 1, LEASE_SECONDS, LEASE_SECONDS, 60, self._a_while())))

    def succeed(self, process, seconds):
        if self._leader is process:
            self._leader = None
            self.loop.call_later(seconds, self._lead)
            if self.scenario.has_pipeline:
                self.loop.call_later(seconds / 4, self.users.act_between_leaders)

    def land_late(self, seconds, write):
        def land():
            self.in_flight -= 1
            with suppress(ApiError):
                write()

        self.in_flight += 1
        self.loop.call_later(seconds, land)

    def _lead(self):
        self._say("a new leader lists")
        self.figures["takeovers"] += bool(self._processes)
        if self._standby:
            self._standby.has_lease.set()
        self._leader = self._standby or Process(self)
        self._standby = Standby(self) if self.scenario.has_standby else None
        alive = (process for process in self._processes if not process.dead)
        self._processes = list(dict.fromkeys(filter(None, (*alive, self._leader, self._standby))))

    async def _live(self):
        self.users.create_missing()
        self._calendars.begin()
        ticks = self.scenario.ticks_a_visit
        storms = [self.spawn(self._every(ticks, self._visit)), self.spawn(self._every(0.7, self._inspect))]
        if self.scenario.is_year:
            storms.append(self.spawn(self._every(3, self._catch_up)))
        if self.scenario.timed_faults:
            storms.append(self.spawn(self._every(2, self._disturb)))
        await asyncio.sleep(self.scenario.span)
        for task in storms:
            task.cancel()
        self.users.reruns.stop()
        self._say("the faults stop")
        self.stormy, self._nodes.healthy = False, True
        self.figures["seconds"] = self.scenario.span
        retention.HISTORY_BYTES = HISTORY_BYTES  # the real room for repaired weeks, so that every repair has to stick
        self._calendars.mend()
        await (self.users.repair() if self.scenario.has_pipeline else repair(self))

        await asyncio.sleep(HOUR + 3 * self.scenario.tick)  # for timers that were set before
        self.oracle.silence = True
        await asyncio.sleep(30 * DAY)
        self.oracle.check_at_the_end()
        self._ended.set_result(None)

    async def _every(self, ticks, action):
        """Do something at random times, and often just as a job is due: at any other time there is little to upset."""
        rng = self.scenario.dice(action.__name__)
        while True:
            await asyncio.sleep(rng.expovariate(1 / (ticks * self.scenario.tick)))
            key = rng.choice(self.users.jobs)
            if (view := self.oracle.view(key)) and view.timeline and rng.random() < 0.6:
                wait = (view.timeline.after(int(self.now())) or 2**40) - self.now()
                if wait < self.scenario.tick:
                    await asyncio.sleep(wait + rng.choice((-5, -0.1, 0.05, 1, 5, 20)) * rng.random())
            await action(key, rng)

    async def _visit(self, key, rng):
        for _ in range(rng.choice((1, 1, 2, 4))):
            self.act(key)
            await asyncio.sleep(rng.choice((0.05, 1, 10)) * rng.random())

    async def _catch_up(self, *_):
        """Or the first failure that holds up later instances would leave the rest of the year idle."""
        self._calendars.catch_up()
        self.users.catch_up()

    async def _inspect(self, *_):
        if self.calm:
            self.oracle.check_at_rest()

    async def _disturb(self, _, rng):
        if self._leader is None:
            return
        fault = rng.choice(self.scenario.timed_faults)
        self._count(fault)
        watch = self._leader.watches[rng.choice(self.scenario.kinds)]
        match fault:
            case "stalled watch":
                watch.stall(self._a_while())
            case "expired watch":
                watch.expire(self._a_while())
            case "API server down":
                self.api_down_until = self.now() + min(self._a_while(), 600)
            case "full quota":
                self.quota_full_until = self.now() + min(self._a_while(), 1200)
            case "webhook down":
                self.webhook_down_until = self.now() + min(self._a_while(), 300)
            case _:
                self.crash()

    def _a_while(self):
        return self.rng.choice((10, 60, 60, self.scenario.tick, 5 * self.scenario.tick)) * self.rng.random()

    def _count(self, fault):
        self.faults[fault] += 1
        self._say(f"FAULT {fault}")

    def _written(self, write):
        self._fingerprint.update(f"{self.now()} {write.key} {write.version}".encode())
        if self._trace:
            self._say(describe(write))
        for process in self._processes:
            if not process.dead:
                process.watches[write.resource].written(write)

    def _say(self, line):
        if self._trace and not self._ended.done():
            self._trace(f"{format_instant(int(self.now()))[:-1]}.{int(self.now() % 1 * 1000):03} {line}")
