"""A Backfill's ttlSecondsAfterFinished, with the real reconciler and cache."""

import pytest

from rondo.api.base import format_instant
from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, SCHEDULED_JOBS
from rondo.kube.api import Listing
from tests.unit.controllers.test_backfill_wakeups import BACKFILL, BACKFILL_SPEC, NOW, Rig, stored


class ExpiringRig(Rig):
    def __init__(self, phase, seconds, live_seconds=None):
        """It ended a minute ago. The API server may have a newer time to live than the cache."""
        ending = {"type": phase, "status": "True", "reason": "Finished", "lastTransitionTime": format_instant(NOW - 60)}
        status = {"phase": phase, "conditions": [ending], "progress": "0/0"}
        super().__init__(status)
        self.spec, self.deleted = BACKFILL_SPEC | {"ttlSecondsAfterFinished": seconds}, []
        self.cache.put(BACKFILLS, stored("march", self.spec, status, 3))
        self.live = stored("march", self.spec | {"ttlSecondsAfterFinished": live_seconds or seconds}, status, 5)

    async def put_status(self, resource, key, version, status, _metadata):
        return stored("march", self.spec, status, 4)

    async def list(self, resource, namespace, labels="", fields=""):
        return Listing([self.live], "5")

    async def delete(self, resource, key, uid):
        self.deleted.append((key, uid))


@pytest.mark.parametrize(
    ("phase", "seconds", "live_seconds", "deleted", "wake_at"),
    [
        ("Complete", None, None, False, None),
        ("Complete", 61, None, False, NOW + 1),
        ("Complete", 60, None, True, None),
        ("Failed", 0, None, True, None),
        ("Complete", 60, 3600, False, NOW),
        ("Running", 0, None, False, NOW + 10),
    ],
)
async def test_a_backfill_is_deleted_once_its_time_has_passed(phase, seconds, live_seconds, deleted, wake_at):
    rig = ExpiringRig(phase, seconds, live_seconds)
    assert await rig.dispatcher.reconcile(BACKFILL) == wake_at
    assert rig.deleted == [(BACKFILL.key, "march")] * deleted


async def test_a_backfill_whose_job_has_gone_says_so_and_is_not_deleted():
    rig = ExpiringRig("Running", 0)
    rig.cache.remove(SCHEDULED_JOBS, Key(BACKFILL.key.namespace, BACKFILL_SPEC["scheduledJob"]), 99)
    await rig.dispatcher.reconcile(BACKFILL)
    ready = rig.cache.get(BACKFILLS, BACKFILL.key)["status"]["conditions"][0]
    assert (ready["type"], ready["reason"], rig.deleted) == ("Ready", "JobNotFound", [])
