import base64
import random
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rondo.history.outcomes import WEEK, Outcome, Outcomes, week_of
from rondo.history.packing import DamagedHistory, pack_times, unpack, unpack_times
from rondo.kinds.scheduledjob.retention import HISTORY_BYTES, retained

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
MONDAY = 1772409600  # 2026-03-02

minutes = st.one_of(st.integers(-40, 40), st.integers(-30_000, 30_000), st.integers(-(6 * 10**7), 10**9))
instants = minutes.map(lambda minute: MONDAY + 60 * minute)
records = st.dictionaries(instants, st.sampled_from(list(Outcome)[1:6]), max_size=30)


@quick
@given(records, records, st.lists(instants, max_size=10))
def test_what_was_recorded_last_is_read_back_and_nothing_else(first, second, others):
    outcomes = Outcomes().recording(first).recording(second)
    outcomes.check()
    expected = dict.fromkeys(others, Outcome.NONE) | first | second
    assert list(outcomes.codes(sorted(expected))) == [expected[time] for time in sorted(expected)]


@quick
@given(records, records)
def test_differences_cover_every_changed_slot(first, second):
    old = Outcomes().recording(first)
    ranges = list(old.recording(second).differences(old))
    changed = [time for time in second if second[time] != first.get(time)]
    assert all(any(start <= time < end for start, end in ranges) for time in changed)
    assert bool(ranges) == bool(changed)


@quick
@given(records, st.integers(0, 1500), instants)
def test_forgetting_fits_the_budget_and_gives_unknown_never_another_outcome(record, budget, unsettled_from):
    kept = Outcomes().recording(record).within(budget, unsettled_from, promised_from=2**40)
    assert kept.size <= budget
    assert all(kept.at(time) in (outcome, Outcome.UNKNOWN) for time, outcome in record.items())


def test_an_instance_that_has_waited_for_years_does_not_cost_the_newest_outcomes():
    days = range(MONDAY, MONDAY + 600 * WEEK, WEEK // 7)
    full = Outcomes().recording(dict.fromkeys(days[1:], Outcome.SUCCEEDED))
    kept = full.within(full.size - 100, unsettled_from=days[0], promised_from=2**40)
    assert kept.size <= full.size - 100
    assert set(kept.codes(days[-1000:])) == {Outcome.SUCCEEDED}


def test_an_instance_that_has_waited_for_months_costs_none_of_the_last_35_days():
    chance, now = random.Random(1), MONDAY + 20 * WEEK + 3 * 86400
    minutes = range(MONDAY + 60, now, 60)
    full = Outcomes().recording({minute: chance.randint(1, 5) for minute in minutes})
    kept, promised = retained(full, None, MONDAY, now), minutes[-35 * 1440 :]
    assert kept.size <= HISTORY_BYTES
    assert (kept.codes(promised), kept.at(MONDAY)) == (full.codes(promised), Outcome.NONE)


@quick
@given(st.lists(instants, unique=True))
def test_times_are_read_back(times):
    assert list(unpack_times(pack_times(sorted(times)))) == sorted(times)


@quick
@given(records.filter(bool), st.data())
def test_a_changed_character_is_noticed_or_harmless(record, data):
    outcomes = Outcomes().recording(record)
    name, page = next(iter(outcomes.weeks.items()))
    index = data.draw(st.integers(0, len(page) - 1))
    damaged = Outcomes({**outcomes.weeks, name: page[:index] + data.draw(st.sampled_from("A/é")) + page[index + 1 :]})
    try:
        damaged.check()
    except DamagedHistory:
        return
    assert list(damaged.differences(outcomes)) == []


def test_the_stored_format():
    """Read without this package's help: objects stored by one release must open in the next."""
    (name, page), *_ = Outcomes().recording({MONDAY + 120: Outcome.FAILED}).weeks.items()
    assert (name, zlib.decompress(base64.b64decode(page))) == ("2026-03-02", bytes([0, 0, 2]) + bytes(10077))
    assert (week_of(MONDAY + WEEK - 1), week_of(MONDAY - 1)) == (MONDAY, MONDAY - WEEK)


def test_a_page_that_inflates_without_end_is_refused():
    with pytest.raises(DamagedHistory, match="too long"):
        unpack(base64.b64encode(zlib.compress(bytes(10**7))).decode(), 10080)
