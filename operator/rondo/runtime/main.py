"""The operator's life: list, wait for the Lease, catch up, work, and end as soon as any of that cannot go on."""

import asyncio
import gc
import logging
import os
import secrets
import signal
import socket
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from http import HTTPStatus
from typing import NoReturn

from rondo.api.names import Key
from rondo.controllers.context import Context, Item
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.two_steps import TwoSteps
from rondo.kube.client import Kube, path_of
from rondo.kube.connection import Connection
from rondo.kube.errors import ApiError, ConfigError, Forbidden, NotFound, NotLeader
from rondo.kube.fence import Fence
from rondo.kube.lease import Lease
from rondo.runtime.bursts import get_ready_for_bursts
from rondo.runtime.cache import Cache
from rondo.runtime.first_passes import FirstPasses
from rondo.runtime.logs import configure_logging
from rondo.runtime.metrics import Metrics
from rondo.runtime.overlap import OverlapCheck
from rondo.runtime.probes import serve_probes
from rondo.runtime.queue import WorkQueue
from rondo.runtime.settings import Settings
from rondo.runtime.watching import WATCHED, Blind, Watches

logger = logging.getLogger(__name__)

_UNREADY_AFTER_SECONDS = 75
_DEAD_AFTER_SECONDS = 300
_SET_ASIDE_SECONDS = 3
_TIDY_SECONDS = 60
_LEASE_PAUSE_SECONDS = 0.5
_START_PAUSES = (0.5, 1, 2, 3)
# At Python's 700, the collector walks every waiting pass of a burst again and again.
_GC_THRESHOLD = 20_000


def run(settings: Settings) -> NoReturn:
    """Ends the process without waiting for the tasks that are left: kopf's can resist cancellation for ever."""
    configure_logging(settings.log_level, settings.log_format)
    gc.freeze()  # modules and schemas never die, and collections would walk them in the listing and in every burst
    gc.set_threshold(_GC_THRESHOLD)
    try:
        code = asyncio.new_event_loop().run_until_complete(_run(settings))
    except (ConfigError, ApiError) as error:
        logger.error("%s", error)
        code = 1
    os._exit(code)


async def _run(settings: Settings) -> int:
    async with AsyncExitStack() as stack:

        async def connect() -> Kube:
            connection = await Connection.open(settings.kubeconfig, settings.context)
            stack.push_async_callback(connection.close)
            return Kube(connection)

        # The Lease has connections of its own, so that no burst and no throttling can hold up its renewal.
        kube, lease_kube = await connect(), await connect()
        lease_kube.connection.longest_pause = _LEASE_PAUSE_SECONDS  # a Retry-After can outlast the Lease
        await _check_access(kube, settings)
        key = Key(settings.lease_namespace or kube.connection.namespace, settings.lease_name)
        lease = Lease(lease_kube, key, f"{socket.gethostname()}_{secrets.token_hex(4)}", settings.lease_seconds)
        operator = _Operator(settings, kube, lease, Fence(kube, await connect(), lease, settings.two_step_start))
        kube.connection.on_error = lease_kube.connection.on_error = operator.metrics.api_error
        if settings.port is not None:
            server = await serve_probes(
                settings.port, live=operator.why_dead, ready=operator.why_unready, metrics=operator.metrics.render
            )
            stack.push_async_callback(server.cleanup)
        return await operator.run()


async def _check_access(kube: Kube, settings: Settings) -> None:
    """Kopf would wait in silence for a kind that is not served."""
    scopes: Sequence[str | None] = settings.namespaces or [None]
    for namespace in scopes:
        try:
            for resource in WATCHED:
                await _try_listing(kube, path_of(resource, namespace))
        except NotFound:
            raise ConfigError(
                f"the cluster does not know {resource.kind}: apply Rondo's CRDs first, those of this version. Run "
                "`kubectl apply --filename crds/`, or upgrade the Helm release that has crds.enabled=true"
            ) from None
        except Forbidden:
            if namespace == scopes[-1]:
                raise  # one namespace may have been deleted, but here nothing is allowed
        else:
            return


async def _try_listing(kube: Kube, path: str) -> None:
    """An API server that is starting or busy fails for a moment. A wrong address must still end in an error."""
    for pause in (*_START_PAUSES, None):
        try:
            await kube.connection.call("GET", path, {"limit": "1"})
        except ApiError as error:
            if pause is None or error.status == HTTPStatus.FORBIDDEN:
                raise
            logger.warning("will try again: %s", error)
            await asyncio.sleep(pause)
        else:
            return


class _Operator:
    def __init__(self, settings: Settings, kube: Kube, lease: Lease, fence: Fence) -> None:
        self._settings, self._kube, self._lease, self._fence = settings, kube, lease, fence
        self._queue = WorkQueue(settings.concurrency)
        self.metrics = Metrics(self._queue, lease)
        cache = self._cache = Cache()
        api = TwoSteps(fence, cache, time.time, fence.starts_in_two_steps)
        url = settings.dashboard_url or ""
        context = Context(
            api, cache, time.time, self._queue.defer, self.metrics, url, asyncio.to_thread, self._queue.saves_lag
        )
        self._dispatcher = Dispatcher(context, self._queue.add, self._queue.add_soon)
        self._queue.can_wait = self._dispatcher.can_wait
        self._overlap = OverlapCheck(kube, context, lease.key, settings.namespaces, settings.lease_seconds)
        self.metrics.overlapping.set_function(lambda: self._overlap.rivals.shared_namespaces)
        self._first = FirstPasses()
        cache.listeners += [self._dispatcher.changed, self._queue.changed, self.metrics.changed, self._first.changed]
        cache.on_unreleased = self._dispatcher.unreleased
        kube.connection.before_write = lease.check
        self._watches = Watches(kube, cache, settings.namespaces, self._dispatcher.doubt)
        self._may_list, self._has_lease, self._stop = asyncio.Event(), asyncio.Event(), asyncio.Event()

    def why_dead(self) -> str | None:
        return self._trouble(_DEAD_AFTER_SECONDS) if self._has_lease.is_set() else None

    def why_unready(self) -> str | None:
        """A standby is ready only once it is warm, so that a rollout stops no leader before then."""
        if not (self._has_lease.is_set() or self._lease.standing_by):
            return "cannot read the Lease"
        return self._trouble(_UNREADY_AFTER_SECONDS) if self._watches.health.listed.is_set() else "still listing"

    async def run(self) -> int:
        self._handle_signals()
        logger.info("waiting for the Lease")
        stopped = asyncio.create_task(self._stop.wait(), name="stop")
        kept = asyncio.create_task(self._hold_lease(), name="lease")
        worked = asyncio.create_task(self._work(), name="queue")
        watched = asyncio.create_task(self._watch(), name="watches")
        done, _ = await asyncio.wait((stopped, kept, worked, watched), return_when=asyncio.FIRST_COMPLETED)

        # Being cut off between any two writes is safe, so there is nothing to drain.
        worked.cancel()
        kept.cancel()
        await asyncio.wait((worked, kept))
        await self._lease.release()
        for task in done:
            error = None if task.cancelled() else task.exception()
            if isinstance(error, Blind):
                logger.error("gave up the Lease, and exiting: %s", error)
                return 1
            if error:
                logger.error("the task %r died", task.get_name(), exc_info=error)
                return 1
        if kept in done:
            logger.error("lost the Lease; exiting")
            return 1
        logger.info("stopped")
        return 0

    async def _hold_lease(self) -> None:
        await self._lease.acquire(self._stand_by)
        self._has_lease.set()
        await self._lease.keep()

    def _stand_by(self) -> None:
        """A replica that gets the Lease at once lists after the fence instead, and so has nothing to catch up on."""
        self._watches.stand_by()
        self._dispatcher.stand_by()
        self.metrics.stands_by = True
        self._may_list.set()

    async def _watch(self) -> None:
        await self._may_list.wait()
        await asyncio.gather(self._watches.run(), self._keep_warm())

    async def _keep_warm(self) -> None:
        await self._watches.started.wait()
        self._handle_signals()  # kopf has replaced them, and would take seconds to stop
        await self._watches.health.listed.wait()
        gc.freeze()  # the cache's entries, too
        if not self._has_lease.is_set():
            logger.info("the cache is warm")
        while not self._has_lease.is_set():
            self._dispatcher.tidy()
            await asyncio.sleep(_TIDY_SECONDS)

    async def _work(self) -> None:
        watches = self._watches
        await self._has_lease.wait()
        logger.info("leading; catching up" if self._may_list.is_set() else "leading; listing")
        self._dispatcher.tidy()
        # The former leader is fenced off first, so that what is read from here on has all that it will ever create.
        try:
            await self._fence.begin_term()
        except NotLeader:
            await asyncio.Event().wait()  # the task that keeps the Lease is ending, and says so
        self.metrics.fenced(self._fence)
        self.metrics.refusing.set_function(lambda: watches.health.refusing_namespaces)
        self._may_list.set()

        async def reconcile(item: Item) -> float | None:
            if not watches.health.serves(item.key.namespace):
                return time.time() + _SET_ASIDE_SECONDS
            return await self._dispatcher.reconcile(item)

        warm_up, concurrency = self._kube.connection.warm_up, self._settings.concurrency
        async with asyncio.TaskGroup() as group:
            group.create_task(watches.catch_up())
            await watches.health.is_current.wait()
            self._take_over()
            group.create_task(get_ready_for_bursts(self._queue.due_at, self._dispatcher.prepare, warm_up, concurrency))
            group.create_task(self._overlap.run())
            group.create_task(self._fence.keep_looking())
            await self._queue.run(reconcile)

    def _take_over(self) -> None:
        self._cache.listeners.remove(self._first.changed)
        self.metrics.stands_by = False
        self._dispatcher.take_over()
        self._queue.put_off(self._first.put_off(time.time()))
        del self._first
        self._cache.repeat_unreleased()
        logger.info("operator is ready")

    def _handle_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._stop.set)

    def _trouble(self, patience: float) -> str | None:
        silence, watch = self._watches.health.silence()
        if silence > patience:
            return f"the watch of {watch} has been down for {silence:.0f} s"
        if self._queue.stalled_seconds > patience:
            return f"the work queue has not moved for {self._queue.stalled_seconds:.0f} s"
        return None
