"""One operator process: the real queue, cache and reconcilers, behind watches and calls that can go wrong."""

import asyncio
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from functools import partial

from rondo.api.names import Key
from rondo.api.resources import (
    BACKFILLS,
    CALENDARS,
    EVENTS,
    JOBS,
    LEASES,
    PIPELINES,
    PODS,
    POOLS,
    RUNS,
    SCHEDULED_JOBS,
    key_of,
)
from rondo.controllers.context import Context
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.observer import Observer
from rondo.controllers.two_steps import TwoSteps
from rondo.kube.errors import ApiError, Forbidden, NotLeader, Unreachable
from rondo.kube.fence import Fence
from rondo.runtime.cache import Cache
from rondo.runtime.queue import WorkQueue
from tests.simulation.cluster import Pass

LEASE_SECONDS = 15

_current = ContextVar("pass")
_is_over = ContextVar("an event that is set when this pass ends")
_refusals = ContextVar("the errors with which creations of Jobs failed in this pass")


class Watch:
    """Delivers one kind's changes in order and late. After a 410 it misses all until it has listed again."""

    def __init__(self, world, cache, resource):
        self._world, self._cache, self._resource = world, cache, resource
        self._lag = world.rng.choice(world.scenario.lags)
        self._backlog = deque()
        self._stalled_until = 0
        self._delivering = False
        self._broken = True
        self._delivered = self._overtaken_at = 0

    @property
    def current(self):
        return not (self._broken or self._backlog)

    @property
    def position(self):
        """The version up to which the cache has been told everything."""
        return self._world.cluster.version if self.current else max(self._delivered, self._overtaken_at)

    def stall(self, seconds):
        self._stalled_until = self._world.now() + seconds

    def expire(self, seconds):
        if not self._broken:
            self._delivered, self._broken = self.position, True
            self._backlog.clear()
            self._world.loop.call_later(seconds, self.relist)

    def relist(self):
        listing, version = self._world.cluster.list(self._resource), self._world.cluster.version
        self._broken = False
        self._send(version, partial(self._take_listing, listing.items, version))

    def overtake(self, by_listing):
        """As a new leader catches up, by a listing or a second watch. This one still delivers all that it holds."""
        cluster = self._world.cluster
        if by_listing or self._broken:
            self._take_listing(cluster.list(self._resource).items, cluster.version)
        else:
            for *_, action in self._backlog:
                action()
            self._cache.completed(self._resource, None, cluster.version)
        self._overtaken_at = cluster.version

    def written(self, write):
        if self._broken:
            return
        if not self._backlog:
            self._delivered = write.version - 1
        if write.new is None:
            self._send(write.version, partial(self._cache.remove, self._resource, write.key, write.version))
        else:
            self._send(write.version, partial(self._cache.put, self._resource, write.new))

    def _take_listing(self, items, version):
        for body in items:
            self._cache.put(self._resource, body)
        self._cache.listed(self._resource, None, map(key_of, items), version)

    def _send(self, version, action):
        lag = self._lag if self._world.stormy else 0.02
        self._backlog.append((self._world.now() + lag * self._world.rng.random(), version, action))
        if not self._delivering:
            self._delivering = True
            self._world.loop.call_soon(self._deliver)

    def _deliver(self):
        while self._backlog:
            due = max(self._backlog[0][0], self._stalled_until)
            if due > self._world.now() + 1e-4:
                self._world.loop.call_at(due, self._deliver)
                return
            _, self._delivered, action = self._backlog.popleft()
            action()
        self._delivering = False


class Process:
    """Also implements `rondo.kube.api.Api`. The Lease is modelled: a check fails from the moment it has been lost."""

    key = Key("system", "rondo")  # of the Lease

    def __init__(self, world):
        self._world, self._cluster = world, world.cluster
        self._queue = WorkQueue(world.rng.choice((1, 4, 32, 32)), world.now)
        cache = self._cache = Cache()
        self._fence = Fence(self, self, self, (world.scenario.two_step_start and world.scenario.is_fenced) or None)
        self._identity, self._term, self._listing = f"since {world.now()}", 0, None
        api = TwoSteps(self._fence, cache, world.now, self._fence.starts_in_two_steps)
        context = Context(api, cache, world.now, self._queue.defer, Observer(), saves_lag=self._queue.saves_lag)
        self._dispatcher = Dispatcher(context, self._queue.add, self._queue.add_soon)
        self._queue.can_wait = self._dispatcher.can_wait
        cache.listeners += [self._dispatcher.changed, self._queue.changed]
        cache.on_unreleased = self._dispatcher.unreleased
        self.watches = {resource: Watch(world, cache, resource) for resource in world.scenario.kinds}
        self.dead = self._working = False
        self._thaw_at = None
        self._leads = world.scenario.dice("leads")
        self._passing = 0
        self._failing = set()
        self._task = world.spawn(self._run())

    @property
    def calm(self):
        """It has heard of everything, and has nothing in hand or to retry."""
        idle = self._working and not (self._passing or self._failing or self._queue.depth or self._queue._soon)
        return idle and all(watch.current for watch in self.watches.values())

    def kill(self):
        self.dead = True
        self._task.cancel()

    async def begin_term(self):
        await asyncio.sleep(0.01)
        self.check_lease()
        self._term += 1
        return self._world.policy.write_lease(self._identity, self._term)

    async def _run(self):
        await self._fill_the_cache()
        self._working = True
        await self._queue.run(self._reconcile)

    async def _begin_term(self):
        await self._fence.begin_term()
        self._listing = self._world.listings = self._world.listings + 1

    async def _fill_the_cache(self):
        await self._begin_term()
        for watch in self._world.rng.sample(list(self.watches.values()), len(self.watches)):
            watch.relist()
            await asyncio.sleep(0.05)
        while not all(watch.position for watch in self.watches.values()):  # noqa: ASYNC110
            await asyncio.sleep(1)

    async def _reconcile(self, item):
        world = self._world
        watched = min(
            watch.position
            for kind, watch in self.watches.items()
            if kind in (SCHEDULED_JOBS, BACKFILLS, POOLS, PIPELINES, RUNS, CALENDARS)
        )
        _current.set(Pass(world.now(), self._cluster.version, watched))
        world.oracle.passed(item)
        self._passing += 1
        self._failing.add(item)
        _refusals.set(refusals := [])
        _is_over.set(is_over := asyncio.Event())
        try:
            wake_at = await self._dispatcher.reconcile(item)
        except (ApiError, NotLeader) as error:
            world.oracle.idleness.ended(item, error)
            self._finished(item, None)
            raise
        except Exception as error:
            world.oracle.broke(item, error)
            raise
        finally:
            self._passing -= 1
            if not (self.dead or self._thaw_at):
                is_over.set()
        self._failing.discard(item)
        world.oracle.idleness.ended(item)
        if world.scenario.prepares_starts and wake_at and wake_at % 60 == 0:
            world.loop.call_at(wake_at - self._leads.uniform(3, 45), self._prepare, item, wake_at)
        self._finished(item, next(iter(refusals), None))
        return wake_at

    def _prepare(self, item, due):
        """As the operator does for each job of a burst."""
        if not (self.dead or self._thaw_at) and item in self._queue.due_at(due):
            self._dispatcher.prepare(item, int(due))
            what = "runs" if item.resource == PIPELINES else "starts"
            self._world.figures[f"{what} decided ahead"] += item in self._dispatcher._prepared

    def _finished(self, item, refusal):
        if not self._thaw_at:  # what a former leader meets shows nowhere
            self._world.oracle.finished(item, refusal)

    async def get(self, resource, key):
        return await self._read(partial(self._cluster.get, resource, key))

    async def list(self, resource, namespace, labels="", fields=""):
        return await self._read(partial(self._cluster.list, resource, namespace, labels, fields))

    async def create(self, resource, body, *, dry_run=False):
        if resource == LEASES:
            return self._world.policy.admit(body)
        try:
            return await self._create(resource, body, dry_run)
        except ApiError as error:
            if resource == JOBS and not dry_run:
                _refusals.get().append(error)
            raise

    async def _create(self, resource, body, dry_run):
        if resource in (JOBS, PODS) and self._world.now() < self._world.webhook_down_until:
            await self._travel()
            raise ApiError(500, "failed calling webhook")
        if resource in (JOBS, PODS) and self._world.now() < self._world.quota_full_until:
            await self._travel()
            raise Forbidden(403, f"exceeded quota: count/{resource.plural}")

        def arrive(by):
            try:
                self._world.policy.admit(body)
            except Forbidden:
                self._world.figures["creates that the fence refused"] += 1
                raise
            return self._cluster.create(resource, body, by, dry_run)

        return await self._write(resource, arrive)

    async def put_status(self, resource, key, resource_version, status, _metadata):
        return await self._write(resource, partial(self._cluster.put_status, resource, key, resource_version, status))

    async def patch(self, resource, key, patch):
        return await self._write(resource, partial(self._cluster.patch, resource, key, patch))

    async def delete(self, resource, key, uid, *, foreground=False):
        await self._write(resource, partial(self._cluster.delete, resource, key, uid, foreground=foreground))

    async def _travel(self):
        """One way of a call. Other passes, the cluster and the users all go on meanwhile."""
        world = self._world
        await asyncio.sleep(world.rng.uniform(1, 8) if world.strikes("slow call") else world.rng.uniform(0.001, 0.03))
        if self._thaw_at and world.now() < self._thaw_at:
            await asyncio.sleep(self._thaw_at - world.now())
        if self.dead:
            raise asyncio.CancelledError
        if world.now() < world.api_down_until:
            raise Unreachable("connection refused")

    async def _read(self, read):
        await self._travel()
        if self._world.strikes("refused read"):
            raise ApiError(500, "etcdserver: leader changed")
        answer = read()
        await self._travel()
        return answer

    async def _write(self, resource, write):
        world, by = self._world, _current.get()
        await self._travel()
        self.check_lease()
        if world.strikes("crash before a write"):
            self._crash()
        if world.strikes("refused write"):
            raise world.rng.choice((ApiError(429, "too many requests"), ApiError(500, "failed calling webhook")))
        if resource != EVENTS:
            if world.may_race and world.strikes("racing user"):
                world.act()
            if world.strikes("frozen leader"):
                return await self._freeze(self._held_up(write, by))
            if world.strikes("write after its timeout"):
                world.land_late(world.rng.uniform(0, world.scenario.most_seconds_late), self._held_up(write, by))
                raise Unreachable("no answer in time")
        answer = write(by=by)
        if world.strikes("crash after a write"):
            self._crash()
        if world.strikes("lost reply"):
            await asyncio.sleep(world.rng.choice((0.01, 30)))
            raise Unreachable("connection reset")
        await self._travel()
        return answer

    def _held_up(self, write, by):
        is_over = _is_over.get()
        return lambda: write(by=by._replace(late=is_over.is_set() or self._world.listings > self._listing))

    def check_lease(self):
        if self._thaw_at:
            raise NotLeader

    def _crash(self):
        self._world.crash()
        raise asyncio.CancelledError

    async def _freeze(self, write):
        """Stop between the Lease check and the write, while a standby takes over. Go on for a moment after the thaw."""
        world = self._world
        seconds = LEASE_SECONDS + world.rng.choice((2, 20, 120, 2 * world.scenario.tick)) * world.rng.random()
        self._thaw_at = world.now() + seconds
        for watch in self.watches.values():
            watch.stall(seconds + world.rng.random())
        world.land_late(seconds, write)
        world.loop.call_later(seconds + 5, self.kill)
        world.succeed(self, LEASE_SECONDS)
        with suppress(Unreachable):
            await self._travel()
        raise Unreachable("no answer in time")
