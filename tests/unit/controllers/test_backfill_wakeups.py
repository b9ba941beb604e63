"""When a Backfill gets a pass, with the real dispatcher and cache. Without one, its Healthy stays as it was."""

import pytest

from rondo.api.base import parse_instant
from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS
from rondo.controllers.context import Context, Item
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.observer import Observer
from rondo.kinds.backfill.health import PENDING_SECONDS
from rondo.runtime.cache import Cache

NOW = parse_instant("2026-03-05T00:00:00Z")
BACKFILL = Item(BACKFILLS, Key("team", "march"))
BACKFILL_SPEC = {"scheduledJob": "report", "from": "2026-03-01T00:00:00Z", "to": "2026-03-02T00:00:00Z"}
TEMPLATE = {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "busybox"}]}}}}
JOB_SPEC = {"schedule": "@daily", "jobTemplate": TEMPLATE}


def stored(name, spec, status, version):
    metadata = {"namespace": "team", "name": name, "uid": name, "generation": 1, "resourceVersion": str(version)}
    return {"metadata": metadata, "spec": spec, "status": status}


class Rig:
    """Also stands in for the API."""

    def __init__(self, backfill_status):
        self.cache, self.woken = Cache(), []
        self.dispatcher = Dispatcher(Context(self, self.cache, lambda: NOW, self.defer, Observer()), self.woken.append)
        self.cache.listeners.append(self.dispatcher.changed)
        self.cache.put(BACKFILLS, stored("march", BACKFILL_SPEC, backfill_status, 1))
        self.woken.clear()
        self.cache.put(SCHEDULED_JOBS, stored("report", JOB_SPEC, {}, 2))

    async def defer(self):
        pass

    async def put_status(self, resource, key, version, status, _metadata):
        return stored("march", BACKFILL_SPEC, status, 3)


@pytest.mark.parametrize(
    ("status", "woken"),
    [
        ({"phase": "Running"}, True),
        ({"phase": "Failed", "unrepaired": 1}, True),
        ({"phase": "Failed", "unrepaired": 0}, False),
        ({"phase": "Complete"}, False),
    ],
)
def test_a_change_of_its_job_wakes_a_backfill_until_it_has_ended_and_is_repaired(status, woken):
    assert (BACKFILL in Rig(status).woken) == woken


async def test_a_backfill_that_is_not_accepted_is_looked_at_again_when_that_becomes_trouble():
    assert await Rig({}).dispatcher.reconcile(BACKFILL) == NOW + PENDING_SECONDS
