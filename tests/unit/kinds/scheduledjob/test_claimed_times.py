"""A Backfill's times are edited and compared without being copied, and must give what plain sets would."""

import random
from array import array

import pytest

from rondo.history.packing import pack_times, pack_without, unpack_times
from rondo.kinds.scheduledjob.claimed_times import ClaimedTimes

TIMES = range(-600, 18_000, 60)


def some(rng, times=TIMES):
    return sorted(rng.sample(times, min(rng.choice((0, 1, 2, 30, 200)), len(times))))


@pytest.mark.parametrize("seed", range(40))
def test_striking_times_from_a_text_gives_the_text_of_the_rest(seed):
    rng = random.Random(seed)
    times = some(rng)
    struck = some(rng, times)
    rest = sorted(set(times) - set(struck))
    assert pack_without(pack_times(times), struck) == pack_times(rest)
    assert list(unpack_times(pack_times(rest))) == rest


@pytest.mark.parametrize("seed", range(40))
def test_it_answers_as_a_set_does(seed):
    rng = random.Random(seed)
    owed = [some(rng) for _ in range(rng.randrange(3))]
    before = ClaimedTimes(frozenset(some(rng)), tuple(array("q", each) for each in owed))
    fewer = [sorted(set(each) - set(some(rng, each))) for each in owed[rng.randrange(2) :]]
    after = ClaimedTimes(rng.choice((before.begun, frozenset())), tuple(array("q", each) for each in fewer))
    all_, asked = before.begun.union(*owed), some(rng)
    assert (set(before), bool(before), before.first) == (all_, bool(all_), min(all_, default=None))
    assert before.among(asked) == {each for each in asked if each in before} == all_.intersection(asked)
    ranges = list(after.differences(before))
    assert all(any(start <= each < end for start, end in ranges) for each in all_ ^ set(after))


def test_one_ended_instance_is_a_difference_of_only_its_own_time():
    before, after = (ClaimedTimes(owed=(array("q", each),)) for each in (TIMES, sorted(set(TIMES) - {600})))
    assert list(after.differences(before)) == [(600, 601)]
