"""The operator's side of the chart's admission policy, which refuses a create that is not of the Lease's term.

Each create names its term, and the Lease's resource version at which that began. The policy sees the Lease through a
cache, so it also admits a term that is newer than its copy. A dry run shows whether it has caught up.
"""

import asyncio
import hashlib
import logging
from contextlib import suppress
from enum import Enum
from http import HTTPStatus
from typing import NamedTuple

from rondo.api.base import Json
from rondo.api.names import FENCE_LABEL, Key
from rondo.api.resources import BACKFILLS, JOBS, LEASES, PODS, RUNS, SCHEDULED_JOBS, Resource
from rondo.kube.api import Api
from rondo.kube.errors import ApiError, Forbidden
from rondo.kube.lease import TERM_ANNOTATION, Lease
from rondo.kube.relay import Relay

logger = logging.getLogger(__name__)

STARTS_PODS = (JOBS, PODS, SCHEDULED_JOBS)
_FENCED = (*STARTS_PODS, RUNS, BACKFILLS)

_CATCH_UP_PAUSES = (0.02, 0.05, 0.1, 0.3, 0.5)
_PATIENCE_SECONDS = 2
# Helm creates the policy after the Deployment, so the first looks come sooner.
_FIRST_LOOK_SECONDS = 1
_LOOK_SECONDS = 60
_RESTART = "which happens after a reinstall, until the API server restarts"


class _Term(NamedTuple):
    name: str
    version: str


class _FenceState(Enum):
    HOLDS = "the fence holds: Kubernetes refuses late creates"
    ABSENT = "the fence does not hold: no admission policy refuses late creates"
    BEHIND = f"the fence does not hold: its policy sees an old copy of the Lease, {_RESTART}"
    SHUT = f"the fence does not hold: this leader is refused too, as when its policy cannot see the Lease, {_RESTART}"
    UNKNOWN = "the fence is not known to hold: its dry run has failed"


def fence_label(lease: Key) -> str:
    """As the chart computes it. It keeps one release's policy off the objects of another."""
    return hashlib.sha256(str(lease).encode()).hexdigest()[:16]


class Fence(Relay):
    """`prober` is for the dry runs, whose refusals are no errors. `two_step_start` is None for `auto`."""

    def __init__(self, api: Api, prober: Api, lease: Lease, two_step_start: bool | None) -> None:
        super().__init__(api)
        self._prober, self._lease, self._two_step_start = prober, lease, two_step_start
        self._label = fence_label(lease.key)
        self._term = _Term("", "0")
        self._standing: _FenceState | None = None
        self._changing = asyncio.Lock()

    @property
    def holds(self) -> bool:
        return self._standing == _FenceState.HOLDS

    def starts_in_two_steps(self) -> bool:
        return not self.holds if self._two_step_start is None else self._two_step_start

    async def begin_term(self) -> None:
        """If the fence holds afterwards, it admits no create that was sent before."""
        lease = await self._lease.begin_term()
        name = f"{lease['spec']['holderIdentity']}/{lease['metadata']['annotations'][TERM_ANNOTATION]}"
        term, standing = _Term(name, lease["metadata"]["resourceVersion"]), _FenceState.UNKNOWN
        for pause in (0, *_CATCH_UP_PAUSES):
            await asyncio.sleep(pause)
            with suppress(ApiError, TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    standing = await self._look(term)
            if standing in (_FenceState.HOLDS, _FenceState.ABSENT):
                break
        self._term = term
        self._note(standing)

    async def keep_looking(self) -> None:
        """The policy may come or go at any time, and a release without cluster rights cannot watch it."""
        pause = _FIRST_LOOK_SECONDS
        while True:
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LOOK_SECONDS)
            term = self._term
            with suppress(ApiError):
                standing = await self._look(term)
                if term == self._term and not self._changing.locked():
                    pause = pause if standing == self._standing else _FIRST_LOOK_SECONDS
                    self._note(standing)

    async def create(self, resource: Resource, body: Json, *, dry_run: bool = False) -> Json:
        if dry_run or resource not in _FENCED or self._standing == _FenceState.SHUT:
            return await self._api.create(resource, body, dry_run=dry_run)
        while True:
            term = self._term
            try:
                return await self._api.create(resource, self._stamped(body, term))
            except Forbidden:
                async with self._changing:
                    if term == self._term:
                        raise
                # Its term was ended because of another create.
            except ApiError as error:
                # It may still be on its way. A 500 is the API server's own last word, and the codes above a gateway's.
                if error.status == 0 or error.status > HTTPStatus.INTERNAL_SERVER_ERROR:
                    async with self._changing:
                        if term == self._term and self._standing != _FenceState.ABSENT:
                            await self.begin_term()
                raise

    async def _look(self, term: _Term) -> _FenceState:
        if not await self._refuses(_Term("", "0")):
            return _FenceState.ABSENT
        if await self._refuses(term):
            return _FenceState.SHUT
        return _FenceState.HOLDS if await self._refuses(term._replace(name="")) else _FenceState.BEHIND

    async def _refuses(self, term: _Term) -> bool:
        """The policy covers Leases for this alone: a Job would meet the webhooks and quotas of some namespace first."""
        probe = {"metadata": {"namespace": self._lease.key.namespace, "name": f"rondo-fence-{self._label}"}}
        try:
            await self._prober.create(LEASES, self._stamped(probe, term), dry_run=True)
        except Forbidden:
            return True
        return False

    def _stamped(self, body: Json, term: _Term) -> Json:
        metadata = body["metadata"]
        labels = {**metadata.get("labels", {}), FENCE_LABEL: self._label}
        annotations = {**metadata.get("annotations", {}), TERM_ANNOTATION: f"{term.name}@{term.version}"}
        return {**body, "metadata": {**metadata, "labels": labels, "annotations": annotations}}

    def _note(self, standing: _FenceState) -> None:
        if standing == self._standing:
            return
        self._standing = standing
        if self.starts_in_two_steps():
            logger.info("%s. Work starts in two steps", standing.value)
        elif self.holds:
            logger.info("%s. Work starts in one step", standing.value)
        else:
            logger.warning("%s. A late create can run, since twoStepStart is false: set it to auto", standing.value)
