"""A new leader gives every object one pass, which takes long in a large fleet. Jobs at rest can wait."""

from math import inf

from rondo.api.base import Json, parse_instant
from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, Key, echo
from rondo.api.resources import BACKFILLS, PIPELINES, SCHEDULED_JOBS
from rondo.controllers.backfill_index import is_settled
from rondo.controllers.context import Change, Item

# This leaves about half of a core for the jobs that have work to do.
_PASSES_A_SECOND = 200
_SIGNS_OF_WORK = ("active", "unstarted", "backfills")
_ANSWERS = {RUN_NOW_ANNOTATION: "lastHandledRunNow", REQUEST_ANNOTATION: "lastHandledRequest"}


class FirstPasses:
    """Listens to the cache until the first pass. Every job gets its pass, so a wrong guess costs only time."""

    def __init__(self) -> None:
        self._resting: dict[Key, float] = {}
        self._backfilled: dict[Key, Item] = {}  # by Backfill
        self._pipelines: dict[Key, None] = {}

    def changed(self, change: Change) -> None:
        key, body = change.key, change.body
        if change.resource == SCHEDULED_JOBS:
            self._resting.pop(key, None)
            self._resting |= {key: _rests_until(body)} if body else {}
        elif change.resource == BACKFILLS:
            self._backfilled.pop(key, None)
            self._backfilled |= {key: change.owner} if body and change.owner and not is_settled(body) else {}
        elif change.resource == PIPELINES:
            self._pipelines.pop(key, None)
            self._pipelines |= {key: None} if body else {}

    def put_off(self, now: float) -> dict[Item, float]:
        """When the Pipelines and then the jobs at rest get their passes: one by one, but each by its next planned time.

        A task that has work to do wakes its Pipeline.
        """
        rests = sorted((until, key) for key, until in self._resting.items() if until > now)
        line = [(inf, Item(PIPELINES, key)) for key in self._pipelines]
        line += [(until, Item(SCHEDULED_JOBS, key)) for until, key in rests]
        backfilled = set(self._backfilled.values())
        return {
            item: min(until, now + place / _PASSES_A_SECOND)
            for place, (until, item) in enumerate(line)
            if item not in backfilled
        }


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
