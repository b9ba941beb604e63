"""Which runs of a Pipeline may be under way: `maxActiveRuns`, the order of the queue, and who yields to whom."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from rondo.api.run import RunId


class Precedence(IntEnum):
    IN_USE = auto()  # a task has started in its stored turn, so it stays whatever the limit has become
    UNDER_WAY = auto()  # it has a Job, or its Run says that it has the turn, and this operator has yet to confirm that
    LIVE = auto()  # repairs and manual runs too
    BACKFILL = auto()


class Yields(Enum):
    NEVER = auto()
    TO_OLDER = auto()  # nothing of it runs, and it waits only for other jobs or runs
    TO_ANY = auto()  # and that wait needs a person


class TurnClaim(NamedTuple):
    id: RunId
    age: int  # its planned time, or when a manual run was asked for
    precedence: Precedence = Precedence.LIVE
    width: int = 1  # the maxConcurrent of its Backfill
    is_newest_first: bool = False


class TurnHolder(NamedTuple):
    id: RunId
    age: int = 0
    yields: Yields = Yields.NEVER
    width: int = 1


def share_turns(
    limit: int,
    holders: Iterable[TurnHolder],
    claims: Iterable[TurnClaim],
    leads_back: Callable[[RunId], bool] = lambda _id: False,
) -> tuple[list[TurnClaim], list[RunId]]:
    """The claims to grant, and the holders that yield for them.

    `leads_back` says whether a holder's wait cannot end until another run of this Pipeline has had a turn.
    """
    held = {holder.id: holder for holder in holders}
    granted: list[TurnClaim] = []
    yielded: list[RunId] = []
    is_overtaking, seen = False, set[RunId]()
    for claim in sorted(claims, key=_place):
        if claim.id in seen:
            continue
        seen.add(claim.id)
        others = [holder for holder in held.values() if holder.id != claim.id]
        leaving: list[TurnHolder] = []
        if claim.precedence != Precedence.IN_USE and (is_overtaking or not _fits(claim, others, limit)):
            willing = sorted((each for each in others if _yields(each, claim, leads_back)), key=lambda each: -each.age)
            choices = (willing[:count] for count in range(1, len(willing) + 1))
            enough = (some for some in choices if _fits(claim, [each for each in others if each not in some], limit))
            if not (leaving := next(enough, [])):
                # Or a wide Backfill would fill every turn that ends, and a live run would never get one.
                is_overtaking = is_overtaking or claim.precedence != Precedence.BACKFILL
                continue
        yielded += (held.pop(each.id).id for each in leaving)
        held[claim.id] = TurnHolder(claim.id, claim.age, width=claim.width)
        granted.append(claim)
    return granted, yielded


def _place(claim: TurnClaim) -> tuple[int, int, str]:
    is_reversed = claim.is_newest_first and claim.precedence == Precedence.BACKFILL
    return claim.precedence, -claim.age if is_reversed else claim.age, str(claim.id)


def _fits(claim: TurnClaim, holders: Sequence[TurnHolder], limit: int) -> bool:
    wide = sum(holder.width > 1 for holder in holders)
    return len(holders) < limit or (claim.width > 1 and wide < claim.width and len(holders) - wide < limit)


def _yields(holder: TurnHolder, claim: TurnClaim, leads_back: Callable[[RunId], bool]) -> bool:
    if holder.yields == Yields.TO_OLDER:
        return claim.age < holder.age or leads_back(holder.id)
    return holder.yields == Yields.TO_ANY
