"""The queue of one pool: the claims that each job's last pass has left."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from itertools import islice

from rondo.api.pool import Claim, Offer


class Line:
    def __init__(self) -> None:
        self.claims: list[Claim] = []
        self._by_job: dict[str, Sequence[Claim]] = {}

    def set(self, job: str, claims: Sequence[Claim]) -> bool:
        """Returns whether anything has changed."""
        if list(old := self._by_job.pop(job, ())) != list(claims):
            for claim in old:
                del self.claims[bisect_left(self.claims, claim)]
            for claim in claims:
                insort(self.claims, claim)
        if claims:
            self._by_job[job] = claims
        return list(old) != list(claims)

    def offer(self, job: str, free: int) -> Offer:
        rivals = islice((claim for claim in self.claims if claim.job != job), free)
        return Offer(True, free, tuple(rivals), job in self._by_job)

    def heads(self, free: int) -> list[str]:
        """The jobs whose turn it is."""
        return list(dict.fromkeys(claim.job for claim in self.claims[:free]))
