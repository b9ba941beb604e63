import random

import pytest

from rondo.kinds.run.turns import Precedence, TurnClaim, TurnHolder, Yields, share_turns


def live(time):
    return TurnClaim(time, time)


def backfill(time, width=1, is_newest_first=False):
    return TurnClaim(time, time, Precedence.BACKFILL, width, is_newest_first)


def holder(time, yields=Yields.NEVER, width=1):
    return TurnHolder(time, time, yields, width)


CASES = {
    "oldest first": (2, [], [live(3), live(1), live(2)], [1, 2], []),
    "live before backfilled": (1, [], [backfill(1), live(9)], [9], []),
    "a stored turn before both": (1, [], [live(1), TurnClaim(5, 5, Precedence.UNDER_WAY)], [5], []),
    "newest first": (1, [], [backfill(1, 1, True), backfill(2, 1, True)], [2], []),
    "full": (1, [holder(5)], [live(1)], [], []),
    "its own Job is not in its way": (1, [holder(5)], [live(5)], [5], []),
    "idle, for an older run": (1, [holder(5, Yields.TO_OLDER)], [live(9), backfill(1)], [1], [5]),
    "idle, not for a newer run": (1, [holder(5, Yields.TO_OLDER)], [live(9)], [], []),
    "waiting for a person": (1, [holder(5, Yields.TO_ANY)], [live(9)], [9], [5]),
    "no more yield than must": (2, [holder(5, Yields.TO_ANY), holder(6, Yields.TO_ANY)], [live(1)], [1], [6]),
    "none yields in vain": (1, [holder(5, Yields.TO_ANY), holder(6)], [live(1)], [], []),
    "a wide Backfill": (1, [holder(1, width=3)], [backfill(time, 3) for time in (2, 3, 4)], [2, 3], []),
    "not beside a live run": (1, [holder(9)], [backfill(1, 3)], [], []),
    "nor past one that waits": (1, [holder(1, width=3)], [live(9), backfill(2, 3)], [], []),
}


@pytest.mark.parametrize(("limit", "holders", "claims", "granted", "yielded"), CASES.values(), ids=CASES)
def test_who_gets_a_turn(limit, holders, claims, granted, yielded):
    winners, losers = share_turns(limit, holders, claims)
    assert ([each.id for each in winners], losers) == (granted, yielded)


def test_an_idle_run_yields_to_a_newer_one_if_its_wait_leads_back():
    assert share_turns(1, [holder(5, Yields.TO_OLDER)], [live(9)], lambda _: True) == ([live(9)], [5])


@pytest.mark.parametrize("seed", range(200))
def test_no_grant_passes_the_limit_and_no_turn_stays_free(seed):
    dice = random.Random(seed)
    limit, times = dice.randint(1, 4), dice.sample(range(20), 10)
    holders = [holder(time, dice.choice(list(Yields))) for time in times[: dice.randint(0, 5)]]
    claims = [dice.choice([live, backfill])(time) for time in times[5 : dice.randint(5, 10)]]
    granted, yielded = share_turns(limit, holders, claims)
    held = len(holders) - len(yielded) + len(granted)
    assert held <= limit or not (granted or yielded)
    assert held >= limit or len(granted) == len(claims)
    assert all(each.yields != Yields.NEVER for each in holders if each.id in yielded)
