"""Too long for CI, so pytest collects it only when it is named."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.e2e.support import backfill, eventually, scheduled_job

MARCH = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(minutes=15 * number) for number in range(31 * 96)]


@pytest.mark.timeout(3600)
def test_every_instance_of_a_month_runs_once_through_killed_operators(kube, volume, operator):
    script = "echo $RONDO_TRIGGER $RONDO_PLANNED_TIME >> /shared/log"
    kube.apply(
        scheduled_job("job", "*/15 * * * *", script, volume=volume),
        backfill("march", "job", "2026-03-01T00:00:00Z", "2026-04-01T00:00:00Z", maxConcurrent=20),
    )

    def ran(trigger):
        return sorted(line.split()[1] for line in volume.lines() if line.startswith(trigger))

    for count in range(250, len(MARCH), 250):
        eventually(lambda count=count: len(ran("backfill")) >= count, timeout=900)
        operator.kill()
        operator.start()
    eventually(lambda: kube.status("backfill", "march")["phase"], equals="Complete", timeout=900)
    eventually(lambda: ran("schedule"), timeout=960)

    assert ran("backfill") == [f"{planned:%Y-%m-%dT%H:%M:%SZ}" for planned in MARCH]
    assert len(set(ran("schedule"))) == len(ran("schedule"))
    assert "Complete 2976/2976" in " ".join(kube.kubectl("get", "backfill").split())
