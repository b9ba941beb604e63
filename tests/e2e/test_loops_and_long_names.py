"""A Pipeline with long names, whose first task waits for yesterday's last, with real pods."""

from rondo.api.pipeline import job_name
from tests.e2e.cli_support import Rondo
from tests.e2e.support import eventually, scheduled_job

NAME = "nightly-warehouse-refresh-for-the-northern-sales-regions"
STAGE, MERGE = "stage-orders", "merge-orders"
SCRIPT = 'echo "$RONDO_TASK $RONDO_DATE" >> /shared/log'


def test_each_night_waits_for_the_night_before_and_a_repair_follows_that_to_the_end(kube, volume):
    rondo, yesterday = Rondo(kube), {"rule": "Window", "window": {"unit": "Day", "offset": -1}, "onMissing": "Ignore"}
    tasks = [
        {"name": STAGE, "dependsOn": [{"name": job_name(NAME, MERGE), **yesterday}]},
        {"name": MERGE, "after": [STAGE]},
    ]
    days = {"catchUp": True, "startAt": "2026-03-01T00:00:00Z", "endAt": "2026-03-04T00:00:00Z"}
    body = scheduled_job(NAME, "0 2 * * *", SCRIPT, volume=volume, tasks=tasks, maxConcurrent=3, **days)
    kube.apply(body | {"kind": "Pipeline"})
    in_order = [f"{task} 2026-03-0{day}" for day in (1, 2, 3) for task in (STAGE, MERGE)]
    eventually(volume.lines, equals=in_order)
    eventually(lambda: [run["status"].get("phase") for run in kube.list("runs")], equals=["Succeeded"] * 3)
    assert {job["metadata"]["name"] for job in kube.list("sj")} == {job_name(NAME, STAGE), job_name(NAME, MERGE)}
    assert "Cycle" not in rondo(f"graph pipeline/{NAME}")

    rondo(f"rerun {job_name(NAME, STAGE)} 2026-03-02 --downstream --max-concurrent 3 --wait")
    assert volume.lines() == in_order + in_order[2:]
    assert kube.condition("rp", NAME, "Healthy")["status"] == "True"
