"""Runs with real pods: their schema, their turns, and a teardown after a failure, a repair and a cancel."""

import json

import pytest

from tests.e2e.support import ApiError, eventually
from tests.e2e.support.instances import time_of
from tests.e2e.test_pipeline import pipeline

SCRIPT = """
echo "$RONDO_TASK $MODE" >> /shared/log
if [ "$RONDO_TASK" = load ]; then
  [ -e /shared/fail ] && exit 3
  [ -e /shared/hang ] && sleep 600
fi
true
"""
RENTAL = (
    {"name": "rent"},
    {"name": "load", "after": ["rent"]},
    {"name": "free", "after": ["load"], "teardownOf": "rent"},
)


def run(name, **spec):
    return {
        "apiVersion": "rondo.dev/v1alpha1",
        "kind": "Run",
        "metadata": {"name": name},
        "spec": {"pipeline": "etl", **spec},
    }


def test_a_manual_run_is_repaired_and_a_cancelled_one_is_torn_down(kube, operator, volume):
    volume.write("fail")
    kube.apply(pipeline(*RENTAL, script=SCRIPT, volume=volume, parameters=[{"name": "MODE", "default": "quick"}]))
    kube.create(run("ticket", parameters={"MODE": "full"}))
    kube.kubectl("wait", "--for=condition=Failed", "run/ticket", "--timeout=90s")
    assert volume.lines() == ["rent full", "load full", "free full"]
    header, row = kube.kubectl("get", "runs", "-l", "rondo.dev/pipeline=etl").splitlines()
    assert header.split() == ["NAME", "PIPELINE", "PLANNED", "TRIGGER", "PHASE", "TASKS", "HEALTHY", "AGE"]
    assert "manual Failed 2/3 succeeded, 1 failed False" in " ".join(row.split())
    for change in ({"parameters": None}, {"pipeline": "other"}, {"plannedTime": time_of("12:00")}):
        with pytest.raises(ApiError, match="is immutable"):
            kube.patch("run", "ticket", {"spec": change})

    volume.remove("fail")
    kube.annotate("run", "ticket", "rondo.dev/request", json.dumps({"id": "1", "action": "Rerun"}))
    eventually(lambda: len(volume.lines()) > 3)
    operator.kill()
    operator.start()
    kube.kubectl("wait", "--for=condition=Complete", "run/ticket", "--timeout=90s")
    assert volume.lines() == ["rent full", "load full", "free full"] * 2

    volume.write("hang")
    kube.create(run("slow", ttlSecondsAfterFinished=0))
    eventually(lambda: volume.lines()[-1], equals="load quick")
    kube.patch("run", "slow", {"spec": {"cancel": True}})
    eventually(lambda: kube.find("run", "slow"), equals=None)
    assert volume.lines()[6:] == ["rent quick", "load quick", "free quick"]
    eventually(lambda: kube.condition("rp", "etl", "Healthy")["status"], equals="True")


def test_planned_runs_take_turns_through_a_kill_and_a_rerun_repeats_its_setup(kube, operator, volume):
    script = 'echo "$RONDO_TASK ${RONDO_PLANNED_TIME#*T}" >> /shared/log'
    day = {"schedule": "0 10,11 * * *", "catchUp": True, "startAt": time_of("00:00"), "endAt": time_of("23:59")}
    kube.apply(pipeline(*RENTAL, script=script, volume=volume, runsHistoryLimit=1, **day))
    eventually(volume.lines)
    operator.kill()
    operator.start()
    runs = [[f"{each['name']} {clock}:00Z" for each in RENTAL] for clock in ("10:00", "11:00")]
    eventually(volume.lines, equals=runs[0] + runs[1])
    eventually(lambda: [each["status"]["plannedTime"] for each in kube.list("runs")], equals=[time_of("11:00")])

    spec = {"scheduledJob": "etl-load", "from": time_of("10:00"), "to": time_of("10:01"), "reprocess": "All"}
    kube.create(run("again") | {"kind": "Backfill", "spec": spec})
    eventually(lambda: volume.lines()[6:], equals=runs[0])
