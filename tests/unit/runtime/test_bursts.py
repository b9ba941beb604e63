import asyncio

import pytest

from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from rondo.controllers.context import Item
from rondo.runtime.bursts import get_ready_for_bursts
from tests.unit.kube.virtual_time import on_virtual_time


async def ten_minutes(due, kind=SCHEDULED_JOBS):
    """When connections were opened and how many, and when jobs were prepared and for which minute."""
    now, warmed, prepared = asyncio.get_running_loop().time, [], []

    async def warm_up(connections):
        warmed.append((round(now()), connections))

    def prepare(_, minute):
        prepared.append((round(now()), minute))

    def due_at(moment):
        return [Item(kind, None)] * due.get(moment, 0)

    task = asyncio.create_task(get_ready_for_bursts(due_at, prepare, warm_up, 32, now))
    await asyncio.sleep(600)
    task.cancel()
    return warmed, prepared


@pytest.mark.parametrize(
    ("due", "expected"),
    [
        ({}, []),
        ({60: 1}, []),
        ({60: 5}, [(57, 5)]),
        ({60: 1000, 180: 2}, [(57, 32), (177, 2)]),
        ({120: 2, 180: 3}, [(117, 2), (177, 3)]),
    ],
)
@on_virtual_time
async def test_connections_are_opened_just_before_a_minute_in_which_several_jobs_are_due(due, expected):
    assert (await ten_minutes(due))[0] == expected


@pytest.mark.parametrize(("count", "began"), [(49, None), (50, 117), (1000, 113), (20_000, 75)])
@on_virtual_time
async def test_the_jobs_of_a_burst_are_prepared_as_late_as_their_number_allows(count, began):
    assert (await ten_minutes({120: count}))[1] == ([(began, 120)] * count if began else [])


@on_virtual_time
async def test_pipelines_get_more_time():
    assert (await ten_minutes({120: 1000}, PIPELINES))[1] == [(97, 120)] * 1000
