"""Backfills applied as manifests."""

from collections import Counter

import pytest

from tests.e2e.support import ApiError, backfill, consistently, eventually, scheduled_job
from tests.e2e.support.instances import SCRIPT, first, outcome, past_day, started, time_of

QUARTERLY = "*/15 * * * *"


def test_a_month_backfills_beside_live_work_and_survives_a_killed_operator(kube, volume, operator):
    script = "echo $RONDO_TRIGGER $RONDO_PLANNED_TIME >> /shared/log"
    kube.apply(
        scheduled_job("job", QUARTERLY, script, volume=volume),
        backfill("march", "job", "2026-03-01T00:00:00Z", "2026-04-01T00:00:00Z", maxConcurrent=2),
    )
    eventually(lambda: len(volume.lines()) >= 2)
    operator.kill()
    operator.start()
    kube.run_now("sj", "job")
    eventually(lambda: any(line.startswith("manual") for line in volume.lines()))
    eventually(lambda: kube.status("backfill", "march")["succeeded"] >= 6)
    kube.patch("backfill", "march", {"spec": {"suspend": True}})
    eventually(lambda: [kube.status("backfill", "march")[key] for key in ("phase", "running")], equals=["Suspended", 0])

    done = [line for line in volume.lines() if line.startswith("backfill")]
    assert set(Counter(done).values()) == {1}
    assert sorted(done) == [f"backfill 2026-03-01T{n // 4:02}:{n % 4 * 15:02}:00Z" for n in range(len(done))]
    assert f"Suspended {len(done)}/2976" in " ".join(kube.kubectl("get", "backfill").split())
    with pytest.raises(ApiError, match="immutable"):
        kube.patch("backfill", "march", {"spec": {"reprocess": "All"}})


def test_dependents_wait_for_a_backfill_and_deleting_it_lets_its_job_finish(kube, volume):
    volume.write("hold-up")
    kube.apply(backfill("fill", "up", time_of("00:00"), time_of("03:00")))
    eventually(lambda: kube.condition("backfill", "fill", "Ready")["reason"], equals="JobNotFound")
    kube.apply(scheduled_job("up", "0 * * * *", SCRIPT, volume=volume, suspend=True))
    eventually(lambda: kube.condition("backfill", "fill", "Accepted")["status"], equals="True")
    kube.apply(past_day("down", "0 * * * *", volume, end="02:00", dependsOn=[{"name": "up"}]))
    eventually(lambda: kube.status("sj", "down")["waitingCount"], equals=2)
    eventually(volume.lines, equals=["start up 00:00"])

    kube.delete("backfill", "fill")
    eventually(lambda: first(kube, "down", "recent"), equals=("Skipped", "UpstreamNotScheduled"))
    volume.remove("hold-up")
    eventually(lambda: outcome(kube, "down", "00:00"), equals="Succeeded")
    consistently(lambda: started(volume, "up"), equals=["00:00"], seconds=1)


def test_a_backfill_ends_failed_or_complete(kube, volume):
    volume.write("fail-job")
    kube.apply(scheduled_job("job", "0 12 * * *", SCRIPT, volume=volume, suspend=True))
    kube.apply(backfill("first", "job", time_of("00:00"), time_of("23:00")))
    eventually(lambda: kube.condition("backfill", "first", "Failed")["status"], equals="True")
    volume.remove("fail-job")
    kube.apply(backfill("again", "job", time_of("00:00"), time_of("23:00"), reprocess="Failed"))
    kube.kubectl("wait", "--for=condition=Complete", "backfill/again", "--timeout=90s")
    assert (started(volume, "job"), outcome(kube, "job", "12:00")) == (["12:00"] * 2, "Succeeded")
    eventually(lambda: kube.status("sj", "job")["backfills"], equals=[])
