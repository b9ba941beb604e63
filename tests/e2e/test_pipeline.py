"""A Pipeline writes its tasks' jobs, keeps them in step through edits, and runs them in order."""

import json

import pytest

from tests.e2e.support import ApiError, consistently, eventually, scheduled_job
from tests.e2e.support.instances import NEVER_SOON, SCRIPT, time_of
from tests.e2e.support.manifests import own_labels


def pipeline(*tasks, schedule=NEVER_SOON, script=SCRIPT, volume=None, **spec):
    job = scheduled_job("etl", schedule, script, volume=volume, tasks=list(tasks), **spec)
    return job | {"kind": "Pipeline", "metadata": {"name": "etl", "labels": {"team": "sales"}}}


def ready(kube):
    body = kube.get("rp", "etl")
    (found,) = (one for one in body["status"]["conditions"] if one["type"] == "Ready")
    return found["observedGeneration"] == body["metadata"]["generation"] and (found["status"], found["reason"])


def generations(kube):
    return {job["metadata"]["name"]: job["metadata"]["generation"] for job in kube.list("sj")}


def mark(kube, job, planned, **more):
    request = {"id": f"{job}-{planned}", "action": "MarkSucceeded", "plannedTime": planned, **more}
    kube.annotate("sj", job, "rondo.dev/request", json.dumps(request))


def test_a_run_survives_a_failure_a_rename_an_insertion_and_a_new_schedule(kube, operator, volume):
    day = {"catchUp": True, "startAt": time_of("00:00"), "endAt": time_of("23:59"), "volume": volume}
    extract = {"name": "extract"}
    volume.write("fail-etl-load")
    tasks = extract, {"name": "load", "after": ["extract"]}, {"name": "publish", "after": ["load"]}
    kube.apply(pipeline(*tasks, schedule="0 12 * * *", **day))
    eventually(lambda: kube.status("rp", "etl")["lastRunTasks"], equals="1/3 succeeded, 1 failed, 1 waiting")
    eventually(lambda: kube.condition("rp", "etl", "Healthy")["reason"], equals="Failed")
    assert kube.condition("rp", "etl", "Healthy")["message"].startswith("task load")
    header, row = kube.kubectl("get", "rp").splitlines()
    assert header.split() == ["NAME", "SCHEDULE", "ZONE", "SUSPEND", "LAST", "TASKS", "READY", "HEALTHY", "AGE"]
    assert f"etl 0 12 * * * UTC false {time_of('12:00')} 1/3 succeeded, 1 failed, 1 waiting True False" in " ".join(
        row.split()
    )
    assert own_labels(kube.get("sj", "etl-load")["metadata"]) == {"team": "sales", "rondo.dev/pipeline": "etl"}

    tasks = (
        extract,
        {"name": "store", "after": ["extract"], "historyFrom": "load"},
        {"name": "check", "after": ["store"]},
        {"name": "publish", "after": ["check"]},
    )
    kube.apply(pipeline(*tasks, schedule="0 13 * * *", **day))
    operator.kill()
    operator.start()
    eventually(lambda: ready(kube), equals=("True", "Valid"))
    assert sorted(generations(kube)) == ["etl-check", "etl-extract", "etl-publish", "etl-store"]
    schedules = kube.status("rp", "etl")["schedules"]
    eventually(lambda: [job["status"]["history"]["schedules"] for job in kube.list("sj")], equals=[schedules] * 4)
    assert (len(schedules), len(volume.lines())) == (2, 3)

    mark(kube, "etl-store", time_of("12:00"))
    eventually(lambda: kube.status("rp", "etl")["lastRunTasks"], equals="3/3 succeeded")
    assert [line.split()[1] for line in volume.lines() if "start" in line] == ["etl-extract", "etl-load", "etl-publish"]
    assert kube.condition("rp", "etl", "Healthy")["status"] == "True"


def test_a_manual_run_waits_at_an_approval_and_mistakes_change_no_task(kube, volume):
    script = 'echo "$RONDO_PIPELINE $RONDO_TASK $MODE $RONDO_PLANNED_TIME" >> /shared/log'
    shared = {"script": script, "volume": volume, "parameters": [{"name": "MODE", "default": "quick"}]}
    tasks = [
        {"name": "a", "retry": {"limit": 1}, "resources": {"requests": {"cpu": "1m"}}},
        {"name": "ok", "after": ["a"], "external": True},
        {"name": "b", "after": ["ok"], "env": [{"name": "X", "value": "1"}]},
    ]
    kube.apply(pipeline(*tasks, **shared))
    eventually(lambda: ready(kube), equals=("True", "Valid"))
    details = json.dumps({"id": "1", "parameters": {"MODE": "full"}})
    kube.patch(
        "rp", "etl", {"metadata": {"annotations": {"rondo.dev/run-now": "1", "rondo.dev/run-now-details": details}}}
    )
    eventually(lambda: kube.list("runs")[0]["status"]["reason"], equals="AwaitingMark")
    planned = kube.list("runs")[0]["status"]["plannedTime"]
    mark(kube, "etl-ok", planned, manual=True)
    eventually(lambda: kube.status("rp", "etl")["lastRunTasks"], equals="3/3 succeeded")
    assert volume.lines() == [f"etl a full {planned}", f"etl b full {planned}"]
    assert generations(kube) == {"etl-a": 1, "etl-ok": 1, "etl-b": 1}

    before = kube.get("sj", "etl-a")["spec"]
    kube.patch("sj", "etl-a", {"spec": {"suspend": True, "retry": {"factor": 3}}})
    eventually(lambda: kube.get("sj", "etl-a")["spec"], equals=before)

    written = generations(kube)
    for wrong, words in (({"after": ["okk"]}, "did you mean ok?"), ({"env": [{"name": "X", "valu": "1"}]}, "valu")):
        kube.apply(pipeline(*tasks, {"name": "c", **wrong}, maxConcurrent=2, **shared))
        eventually(lambda words=words: words in kube.condition("rp", "etl", "Stalled")["message"], equals=True)
        assert kube.condition("rp", "etl", "Stalled")["message"].startswith("spec.tasks[c]")
    consistently(lambda: generations(kube), equals=written, seconds=0.5)
    with pytest.raises(ApiError, match="201: must have at most 200 items"):
        kube.apply(pipeline(*({"name": f"t{number}"} for number in range(201))))
    kube.delete("rp", "etl")
    eventually(lambda: kube.list("sj"), equals=[])
