"""A new leader gives every object one pass, which takes long in a large fleet. Those at rest can wait."""

from math import inf

from rondo.api.base import Json, parse_instant
from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, echo
from rondo.api.resources import BACKFILLS, NOTIFIERS, PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.api.run import ENDED
from rondo.controllers.backfill_index import is_settled
from rondo.controllers.context import Change, Item

# Even a queue that is never idle gives this many.
_PASSES_A_SECOND = 50
_SIGNS_OF_WORK = ("active", "unstarted", "backfills", "outbox")
_ANSWERS = {RUN_NOW_ANNOTATION: "lastHandledRunNow", REQUEST_ANNOTATION: "lastHandledRequest"}


class FirstPasses:
    """Listens to the cache until the first pass. Every object gets its pass, so a wrong guess costs only time."""

    def __init__(self) -> None:
        self._resting: dict[Item, float] = {}
        self._busy: dict[Item, Item] = {}  # by a Backfill or a Run that has work for it

    def changed(self, change: Change) -> None:
        item, body = Item(change.resource, change.key), change.body
        if item.resource in (SCHEDULED_JOBS, PIPELINES, NOTIFIERS):
            self._resting.pop(item, None)
            self._resting |= {item: _rests_until(body)} if body else {}
        elif item.resource in (BACKFILLS, RUNS):
            self._busy.pop(item, None)
            if body and change.owner and not (is_settled if item.resource == BACKFILLS else _has_ended)(body):
                self._busy[item] = change.owner

    def put_off(self, now: float) -> dict[Item, float]:
        """Those at rest in order, and when each gets its pass at the latest, which is by its next planned time."""
        busy = set(self._busy.values())
        rests = [(until, item) for item, until in self._resting.items() if until > now and item not in busy]
        rests.sort(key=lambda rest: (rest[1].resource != NOTIFIERS, rest[0]))  # a Notifier's status shows no news
        return {item: min(until, now + place / _PASSES_A_SECOND) for place, (until, item) in enumerate(rests, 1)}


def _has_ended(run: Json) -> bool:
    return run["status"].get("phase") in ENDED and "ending" not in run["status"]


def _rests_until(body: Json) -> float:
    metadata, status = body["metadata"], body["status"]
    if status.get("observedGeneration") != metadata.get("generation") or any(map(status.get, _SIGNS_OF_WORK)):
        return 0
    for annotation, answer in _ANSWERS.items():
        if (asked := metadata["annotations"].get(annotation)) and echo(asked) != status.get(answer):
            return 0
    try:
        return parse_instant(status["nextScheduleTime"]) if "nextScheduleTime" in status else inf
    except ValueError:
        return 0
