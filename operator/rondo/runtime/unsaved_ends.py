"""The ScheduledJobs whose Job has ended, from then until a pass has saved that. It tells the queue when saves lag."""

from collections import OrderedDict
from collections.abc import Callable

from rondo.controllers.context import Item

_LAG_SECONDS = 4  # longer than a burst of a thousand creates
# Creates are several times as quick as saves, so age alone would notice too late. These take a few seconds to save.
_MOST_UNSAVED = 200


class UnsavedEnds:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._since: dict[str, OrderedDict[Item, float]] = {}  # by namespace, oldest first
        self._count = 0
        self._seen: set[Item] = set()  # by a pass that has begun since

    def add(self, item: Item) -> None:
        self.keep(item)
        if item not in (ends := self._since.setdefault(item.key.namespace, OrderedDict())):
            ends[item] = self._now()
            self._count += 1

    def keep(self, item: Item) -> None:
        """The pass that is under way does not save it."""
        self._seen.discard(item)

    def pass_begins(self, item: Item) -> None:
        if item in self._since.get(item.key.namespace, ()):
            self._seen.add(item)

    def pass_is_over(self, item: Item) -> None:
        if item in self._seen:
            self._seen.remove(item)
            del (ends := self._since[item.key.namespace])[item]
            self._count -= 1
            if not ends:
                del self._since[item.key.namespace]

    def oldest(self, namespace: str, is_waiting: Callable[[Item], bool]) -> Item | None:
        return next(filter(is_waiting, self._since.get(namespace, ())), None)

    def lags(self, item: Item) -> bool:
        return self._count > _MOST_UNSAVED or self._since[item.key.namespace][item] + _LAG_SECONDS <= self._now()
