"""Shows on an object that its passes fail. Nothing here calls a reconciler, a decision or a kind's model."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from rondo.api.base import Json
from rondo.api.conditions import HEALTHY, READY, Event, Finding, clip
from rondo.api.reasons import Reason
from rondo.controllers.context import Context, Item
from rondo.controllers.refusals import StatusRefused
from rondo.controllers.unreadable import identity_of, not_ready_status, stored_conditions
from rondo.kube.errors import ApiError, NotLeader

logger = logging.getLogger(__name__)


# An API server that is starting, or a webhook that is being replaced, refuses for a moment.
_REFUSAL_SECONDS = 10


@dataclass
class _Streak:
    """The failures of one object since its last pass that worked."""

    since: float
    reason: str | None = None  # set once the failure counts as trouble
    announced: str | None = None  # the reason that an Event has been sent for


class FailedPasses:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._streaks: dict[Item, _Streak] = {}

    def __contains__(self, item: Item) -> bool:
        return item in self._streaks and self._streaks[item].reason is not None

    def worked(self, item: Item) -> None:
        """The pass has rebuilt the conditions itself, or the object has gone."""
        if self._streaks.pop(item, None):
            self._context.observer.pass_worked(item.resource, item.key)

    async def failed(self, item: Item, error: Exception) -> None:
        """Never raises. Whatever cannot be written now is tried again after the next failure."""
        if isinstance(error, ApiError | NotLeader) and not isinstance(error, StatusRefused):
            return
        now = self._context.now()
        streak = self._streaks.setdefault(item, _Streak(now))
        if isinstance(error, StatusRefused) and now < streak.since + _REFUSAL_SECONDS:
            return
        try:
            finding = _finding(error)
            streak.reason = finding.reason
            self._context.observer.pass_failed(item.resource, item.key, finding.reason)
            await self._report(item, streak, finding, error)
        except Exception as obstacle:
            where = {"kind": item.resource.kind, "object": str(item.key)}
            logger.warning("cannot report the failure on the object: %r", obstacle, extra=where)

    async def _report(self, item: Item, streak: _Streak, finding: Finding, error: Exception) -> None:
        context = self._context
        # Read live, since the cache may be what fails.
        body = await context.api.get(*item)
        if body is None:
            return
        if _shows(body, finding.reason):
            streak.announced = finding.reason  # perhaps by an earlier leader
            return
        metadata = identity_of(body)
        if streak.announced != finding.reason:
            # Before the status, which may well be refused.
            streak.announced = finding.reason
            await context.emit(item.resource, metadata, [Event(finding.reason, finding.message, warning=True)])
        if isinstance(error, StatusRefused) and error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return  # it is not about this status, so a smaller one would fare no better
        with suppress(Exception):
            # An edit that the watch has yet to bring must not enter the cache as part of our own write.
            context.cache.put(item.resource, body)
        # status.observedGeneration stays: dependents take it to mean that the history follows the current spec.
        with suppress(StatusRefused):
            status = not_ready_status(item.resource, body, finding, context.now())
            await context.save_status(item.resource, metadata, status)


def _shows(body: Json, reason: str) -> bool:
    """Messages are not compared: one that holds a time or an address would be written again after every failure."""
    current = {
        each.type: each.reason
        for each in stored_conditions(body)
        if each.status == "False" and each.observed_generation == body["metadata"].get("generation")
    }
    return current.get(READY) == reason and HEALTHY in current


def _finding(error: Exception) -> Finding:
    if isinstance(error, StatusRefused):
        return Finding(
            Reason.STATUS_REFUSED,
            f"the API server refuses to save this object's status, so what it shows is out of date: "
            f"{clip(error.message, 500)}. Check the operator's roles, and the admission webhooks and policies",
        )
    return Finding(
        Reason.INTERNAL_ERROR,
        f"the operator fails on this object, and keeps trying: {clip(f'{type(error).__name__}: {error}', 300)}. "
        "This is a bug in Rondo: undo the latest edit if there was one, and report the traceback in the operator's log",
    )
