"""A pass that has jumped the queue with an outcome takes no start along."""

import pytest

from rondo.api.base import format_instant
from rondo.api.resources import JOBS
from tests.unit.controllers.one_job import DUE, Rig


@pytest.mark.parametrize(("saves_lag", "jobs"), [(False, 2), (True, 1)])
async def test_the_next_instance_starts_in_the_next_pass(monkeypatch, saves_lag, jobs):
    rig = Rig(monkeypatch)
    await rig.pass_at(DUE - 60)
    await rig.pass_at(DUE)
    ended = {"type": "Complete", "status": "True", "lastTransitionTime": format_instant(DUE + 86400)}
    rig.cache.put(JOBS, rig._written(rig.jobs[0] | {"status": {"conditions": [ended]}}))
    rig.saves_lag = saves_lag
    await rig.pass_at(DUE + 86400)
    assert (rig.body["status"]["lastResult"], len(rig.jobs)) == ("Succeeded", jobs)
    await rig.pass_at(DUE + 86400)
    assert len(rig.jobs) == 2
