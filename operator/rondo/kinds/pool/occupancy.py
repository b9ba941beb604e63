"""The held slots of one pool. A slot has the name of a Job, and is held for as long as anything speaks for it."""

from collections.abc import Hashable

from rondo.api.pool import Holder


class Occupancy:
    def __init__(self) -> None:
        self.holders: dict[str, Holder] = {}
        self._grounds: dict[str, set[Hashable]] = {}

    def hold(self, holder: Holder, ground: Hashable) -> None:
        self.holders.setdefault(holder.job, holder)
        self._grounds.setdefault(holder.job, set()).add(ground)

    def release(self, job: str, ground: Hashable) -> None:
        self._grounds[job].discard(ground)
        if not self._grounds[job]:
            del self._grounds[job], self.holders[job]
