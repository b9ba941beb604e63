"""Who holds the slots of one pool, and who waits for one."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from rondo.api.pool import Claim, Holder, Offer


class Book:
    def __init__(self) -> None:
        self.slots: int | None = None  # None while there is no such Pool
        self.holders: dict[str, Holder] = {}  # a slot has the name of a Job
        self.members: dict[str, list[Claim]] = {}  # the jobs that name the pool, with what their last pass has claimed
        self.claims: list[Claim] = []  # all of those, the best first
        self._grounds = Counter[str]()

    @property
    def free(self) -> int:
        return max((self.slots or 0) - len(self.holders), 0)

    def hold(self, holder: Holder) -> None:
        """A slot may be held on several grounds, and is free when each has been released."""
        self.holders.setdefault(holder.job, holder)
        self._grounds[holder.job] += 1

    def release(self, holder: Holder) -> bool:
        """Returns whether the slot is free now."""
        self._grounds[holder.job] -= 1
        if not self._grounds[holder.job]:
            del self._grounds[holder.job], self.holders[holder.job]
        return holder.job not in self.holders

    def line_up(self, job: str, claims: Sequence[Claim]) -> bool:
        """Replaces a job's claims. Returns whether they have changed."""
        old, self.members[job] = self.members.get(job, []), list(claims)
        if old == self.members[job]:
            return False
        for claim in old:
            del self.claims[bisect_left(self.claims, claim)]
        for claim in claims:
            insort(self.claims, claim)
        return True

    def offer(self, job: str) -> Offer:
        if self.slots is None:
            return Offer(exists=False)
        rivals = islice((claim for claim in self.claims if claim.job != job), self.free)
        return Offer(True, self.free, tuple(rivals), bool(self.members.get(job)))
