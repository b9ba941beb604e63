"""Leader election on a Lease.

No two machines' clocks are compared. The leader may write for two thirds of the duration from when it *sent* its last
successful renewal; a standby waits the whole duration from when it *received* that renewal. The third in between is for
writes that are already on their way.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from datetime import UTC, datetime

from rondo.api.base import Json
from rondo.api.names import GROUP, Key
from rondo.api.resources import LEASES
from rondo.kube.client import Kube
from rondo.kube.errors import AlreadyExists, ApiError, Conflict, NotFound, NotLeader

logger = logging.getLogger(__name__)

TERM_ANNOTATION = f"{GROUP}/term"

_POLL_SECONDS = 0.4
_RELEASE_SECONDS = 2
# As shares of the duration: there is room for two renewals that hang, or for many that fail at once.
_WRITING_SHARE = 2 / 3
_RENEWAL_SHARE = 2 / 15
_ATTEMPT_SHARE = 4 / 15


class Lease:
    """Give it a connection of its own, which no burst can fill and no 429 elsewhere can pause."""

    def __init__(
        self, kube: Kube, key: Key, identity: str, duration: int, *, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._kube = kube
        self.key = key
        self._identity = identity
        self._duration = duration
        self._clock = clock
        self._written: Json | None = None
        self._writable_until = -math.inf
        # The monotonic clock stands still while a machine is suspended, so the wall clock must agree.
        self._wall_deadline = -math.inf
        self._released = False
        self._read_at = -math.inf
        self._seen: Json = {}
        self._taken_until = -math.inf
        self._complaint = ""
        self._term = 0

    @property
    def leading(self) -> bool:
        return not self._released and self._clock() < self._writable_until and time.time() < self._wall_deadline

    @property
    def standing_by(self) -> bool:
        """Whether this process does not lead, but has lately read the Lease and so could take over."""
        return not self.leading and not self._released and self._clock() < self._read_at + self._duration

    def check(self) -> None:
        if not self.leading:
            raise NotLeader(f"this process does not hold the Lease {self.key}")

    async def acquire(self, on_waiting: Callable[[], None] = lambda: None) -> None:
        """Return once this process leads. `on_waiting` is called after each attempt that fails."""
        while True:
            try:
                async with asyncio.timeout(self._duration * _WRITING_SHARE):
                    await self._take_if_free()
                self._complaint = ""
            except (AlreadyExists, Conflict):
                pass  # a lost race. NotFound is none: nobody races for a Lease in a namespace that does not exist
            except (ApiError, TimeoutError) as error:
                self._complain("cannot acquire the Lease", error)
            if self.leading:
                self._log(logging.INFO, "acquired the Lease")
                return
            on_waiting()
            await asyncio.sleep(_POLL_SECONDS)

    async def keep(self) -> None:
        """Renew for ever. Return when the Lease is lost, or could not be renewed in time."""
        pause = self._duration * _RENEWAL_SHARE
        while True:
            await asyncio.sleep(min(pause, self._time_left()))
            if not self.leading:
                break
            if await self._try_renewing():
                pause, self._complaint = self._duration * _RENEWAL_SHARE, ""
            else:
                pause = _POLL_SECONDS
        if not self._released:
            self._log(logging.ERROR, "lost the Lease")

    async def begin_term(self) -> Json:
        """Renew under a new term, by which the fence tells later creates from earlier ones. Returns the Lease."""
        self._term += 1
        while True:
            self.check()
            if not await self._try_renewing():
                await asyncio.sleep(_POLL_SECONDS)
            elif self._written and self._written["metadata"]["annotations"][TERM_ANNOTATION] == str(self._term):
                return self._written

    async def release(self) -> None:
        """Let a standby take over at once. If this fails, the Lease merely expires."""
        self._released = True
        try:
            async with asyncio.timeout(_RELEASE_SECONDS):
                while (lease := await self._kube.get(LEASES, self.key)) and _holder(lease) == self._identity:
                    try:
                        await self._kube.replace(LEASES, lease | {"spec": lease["spec"] | {"holderIdentity": ""}})
                    except Conflict:
                        continue  # a renewal that was on its way has landed
                    self._log(logging.INFO, "released the Lease")
                    return
        except (ApiError, TimeoutError) as error:
            self._complain("cannot release the Lease", error)

    async def _take_if_free(self) -> None:
        lease = await self._kube.get(LEASES, self.key)
        now = self._clock()
        if lease is not None:
            self._observe(lease, now)
        elif self._seen.get("holderIdentity"):
            # Deleting the Lease does not stop its holder, who may have renewed it since we last looked.
            self._taken_until = now + (self._seen.get("leaseDurationSeconds") or self._duration)
            self._seen = {}
        if now >= self._taken_until:
            await self._write(lease)
        # Only now: a replica that may read the Lease but not write it could never take over.
        self._read_at = now

    def _observe(self, lease: Json, now: float) -> None:
        spec, holder = lease.get("spec") or {}, _holder(lease)
        if holder in ("", self._identity):
            self._taken_until = -math.inf
        elif spec != self._seen:
            # The holder's duration counts, not ours: they differ while an upgrade changes it.
            self._taken_until = now + (spec.get("leaseDurationSeconds") or self._duration)
            if holder != self._seen.get("holderIdentity"):
                self._log(logging.INFO, f"standing by: {holder} holds the Lease")
        self._seen = spec

    async def _try_renewing(self) -> bool:
        try:
            async with asyncio.timeout(min(self._duration * _ATTEMPT_SHARE, self._time_left())):
                await self._renew()
        except (ApiError, TimeoutError) as error:
            self._complain("cannot renew the Lease", error)
            return False
        return True

    async def _renew(self) -> None:
        try:
            await self._write(self._written)
        except (AlreadyExists, Conflict, NotFound):
            # Perhaps it was only labelled or deleted, or a renewal landed whose answer never came.
            lease = await self._kube.get(LEASES, self.key)
            if lease is None or _holder(lease) == self._identity:
                await self._write(lease)
            else:
                self._writable_until = -math.inf

    async def _write(self, lease: Json | None) -> None:
        """Compare and swap: it fails unless the Lease is still as given, or still missing."""
        began, wall_began = self._clock(), time.time()
        stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = dict((lease or {}).get("spec") or {})
        if spec.get("holderIdentity") != self._identity:
            spec |= {"acquireTime": stamp, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        spec |= {"holderIdentity": self._identity, "leaseDurationSeconds": self._duration, "renewTime": stamp}
        metadata = dict(lease["metadata"] if lease else self.key._asdict())
        metadata["annotations"] = {**metadata.get("annotations", {}), TERM_ANNOTATION: str(self._term)}
        if lease is None:
            self._written = await self._kube.create(LEASES, {"metadata": metadata, "spec": spec})
        else:
            self._written = await self._kube.replace(LEASES, lease | {"metadata": metadata, "spec": spec})
        self._writable_until = began + self._duration * _WRITING_SHARE
        self._wall_deadline = wall_began + self._duration * _WRITING_SHARE

    def _time_left(self) -> float:
        return max(self._writable_until - self._clock(), 0)

    def _complain(self, what: str, error: Exception) -> None:
        """Once for a run of like failures, which come several times a second."""
        complaint = f"{what}: {str(error) or 'no answer in time'}"
        if complaint != self._complaint:
            self._complaint = complaint
            self._log(logging.WARNING, complaint)

    def _log(self, level: int, message: str) -> None:
        logger.log(level, "%s", message, extra={"lease": str(self.key), "identity": self._identity})


def _holder(lease: Json) -> str:
    return (lease.get("spec") or {}).get("holderIdentity") or ""
