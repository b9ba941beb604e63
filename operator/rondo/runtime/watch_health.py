"""Which watches work, and so in which namespaces the cache can be trusted.

A shard loses its Role in a namespace when that is deleted. That must not stop the shard's other namespaces, so one that
refuses access is set aside until it answers again. Only when all refuse is the operator itself unwell.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Collection, Mapping

from rondo.api.resources import Resource

logger = logging.getLogger(__name__)

_STALE_SECONDS = 30
_PROVEN_SECONDS = 10

Scope = tuple[Resource, str | None]
"""A kind, in one namespace or in all."""


class WatchHealth:
    def __init__(self, scopes: Collection[Scope], clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._heard_at = dict.fromkeys(scopes, clock())
        self._waiting_since = dict.fromkeys(scopes, clock())
        self._last_wait_since = dict(self._waiting_since)
        self._unheard = {namespace: {kind for kind, _ in scopes} for _, namespace in scopes}
        self._refused: dict[str | None, set[Resource]] = {}
        self.listed = asyncio.Event()
        """Set once every kind has been listed wherever that is allowed."""
        self.is_current = asyncio.Event()
        """Set once, besides, none of those may lack a write of a former leader."""
        self._behind: dict[Scope, float] = {}  # and when its catching up last moved on

    @property
    def refusing_namespaces(self) -> int:
        return len(self._refused)

    def asking(self, scope: Scope) -> None:
        """There is no open watch, from now until `watching`."""
        self._waiting_since.setdefault(scope, self._clock())

    def listing(self, scope: Scope) -> None:
        """It has moved on. A long listing is no outage, and no silence."""
        self._waiting_since[scope] = self._heard_at[scope] = self._clock()

    def watching(self, scope: Scope) -> None:
        self._last_wait_since[scope] = self._waiting_since.pop(scope, self._clock())
        self.heard(scope)

    def broken(self, scope: Scope) -> None:
        """A watch that breaks soon after it has opened does not end an outage."""
        if self._clock() < self._heard_at[scope] + _PROVEN_SECONDS:
            self._waiting_since.setdefault(scope, self._last_wait_since[scope])
        self.asking(scope)

    def heard(self, scope: Scope) -> None:
        """A listing is in the cache, or the watch that follows it has been renewed."""
        kind, namespace = scope
        self._heard_at[scope] = self._clock()
        if scope in self._waiting_since:
            self.listing(scope)
        self._unheard[namespace].discard(kind)
        if refused := self._refused.get(namespace):
            refused.discard(kind)
            if not refused:
                del self._refused[namespace]
                logger.info("access to %s is back", _name(namespace))
        self._note_listed()

    def refused(self, scope: Scope) -> None:
        kind, namespace = scope
        if namespace not in self._refused:
            logger.error("may not watch %s in %s: nothing starts there until it may", kind.plural, _name(namespace))
        self._refused.setdefault(namespace, set()).add(kind)
        self._note_listed()

    def fall_behind(self) -> None:
        self._behind = dict.fromkeys(self._heard_at, math.inf)

    def is_behind(self, scope: Scope) -> bool:
        return scope in self._behind

    def catching_up(self, scope: Scope) -> None:
        self._behind[scope] = self._clock()

    def caught_up(self, scope: Scope) -> None:
        del self._behind[scope]
        self._note_listed()

    def serves(self, namespace: str) -> bool:
        """A leader outlasts a server that tells its watches to wait, but decides nothing by a cache that old."""
        watched = namespace if namespace in self._unheard else None
        stale_before = self._clock() - _STALE_SECONDS
        is_stale = any(where == watched and since < stale_before for (_, where), since in self._waiting_since.items())
        is_stale = is_stale or any(where == watched for _, where in self._behind)
        return self._unheard.get(watched) == set() and watched not in self._refused and not is_stale

    def silence(self) -> tuple[float, str]:
        """For how long the quietest watch has not been renewed, and which it is."""
        return self._longest(self._heard_at)

    def blindness(self) -> tuple[float, str]:
        """The longest that a kind has now gone with neither an open watch nor a page of a listing, and which it is."""
        return max(self._longest(self._waiting_since), self._longest(self._behind))

    def _longest(self, since: Mapping[Scope, float]) -> tuple[float, str]:
        now = self._clock()
        counted = [scope for scope in self._heard_at if scope[1] not in self._refused] or list(self._heard_at)
        kind, namespace = worst = min(counted, key=lambda scope: since.get(scope, now))
        return now - since.get(worst, now), f"{kind.plural} in {_name(namespace)}"

    def _note_listed(self) -> None:
        allowed = [kinds for namespace, kinds in self._unheard.items() if namespace not in self._refused]
        if allowed and not any(allowed):
            self.listed.set()
            if all(namespace in self._refused for _, namespace in self._behind):
                self.is_current.set()


def _name(namespace: str | None) -> str:
    return namespace or "all namespaces"
