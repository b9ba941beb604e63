"""A Pool's status. It only tells: slots are given out in the passes of the jobs."""

from collections.abc import Sequence
from heapq import nsmallest

from rondo.api.conditions import clip
from rondo.api.pool import Candidate, Claim, Holder, Pool, PoolStatus
from rondo.kinds.healthy import with_health
from rondo.kinds.pool.book import Book
from rondo.kinds.pool.health import assess_pool
from rondo.kinds.readiness import readiness

_SHOWN_HOLDERS = 50
_SHOWN_CANDIDATES = 10
_NAMED = 4


def decide_pool(pool: Pool, book: Book, now: float) -> PoolStatus:
    holders, claims = book.holders.values(), book.claims
    shown = nsmallest(_SHOWN_HOLDERS, holders, key=lambda holder: holder.job)
    status = PoolStatus(
        observed_generation=pool.metadata.generation,
        conditions=readiness(pool, now)[0],
        summary=clip(_summary(pool.spec.slots, len(holders), shown, claims), 400),
        used=len(holders),
        queued=len(claims),
        holders=tuple(shown),
        next=tuple(
            Candidate(scheduled_job=job, planned_time=planned, priority=-lowness, backfill=is_backfill)
            for lowness, is_backfill, planned, job in claims[:_SHOWN_CANDIDATES]
        ),
    )
    return with_health(assess_pool, pool, status, now)[0]


def _summary(slots: int, used: int, holders: Sequence[Holder], claims: Sequence[Claim]) -> str:
    names = ", ".join(holder.scheduled_job for holder in holders[:_NAMED]) + (" and more" if used > _NAMED else "")
    parts = [f"{used} of {slots} slots held" if slots else "paused by slots: 0"]
    if used:
        parts[0] += f" by {names}" if slots else f", and still held by {names}"
    if claims:
        parts.append(f"{len(claims):,} queued, and {claims[0].job} is next")
    return "; ".join(parts)
