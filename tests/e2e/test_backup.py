"""Runs the commands of docs/backup.md as they stand there."""

import json
import os
import time
from pathlib import Path

from tests.cluster.programs import ROOT, program, run
from tests.e2e.support import backfill, continuous_job, eventually, scheduled_job
from tests.e2e.support.pipelines import manual_run, pipeline

FIRST, SECOND, THIRD = (f"2026-03-0{day}T00:00:00Z" for day in (1, 2, 3))
LOG = "echo $RONDO_JOB $RONDO_TRIGGER $RONDO_PLANNED_TIME >> /shared/$RONDO_JOB"


def follow_the_manual(kube, directory, *openings):
    """Runs the manual's commands that begin with these words."""
    manual = (ROOT / "docs" / "backup.md").read_text().replace("team-a", kube.namespace)
    commands = [line.strip() for line in manual.replace("\\\n", "").splitlines()]
    tools = [str(Path(path).parent) for path in (kube.cluster.kubectl_path, program("jq"))]
    environment = kube.cluster.environment | {"PATH": os.pathsep.join([*tools, os.environ["PATH"]])}
    kube.kubectl("api-resources")  # a category is looked up only in what kubectl has cached
    for opening in openings:
        (command,) = [command for command in commands if command.startswith(opening)]
        run("sh", "-ec", f'cd "$0"; {command}', directory, env=environment)


def lose_everything(kube):
    for kind in ("rp", "runs", "notifiers", "backfills", "sj", "conj", "jobs", "pods"):
        kube.delete(kind, grace_seconds=0)


def test_a_restore_with_status_goes_on_and_one_without_begins_again(kube, operator, volume, tmp_path):
    def logged(name, schedule, script=LOG, **spec):
        return scheduled_job(name, schedule, script, volume=volume, **spec)

    def minutes():
        return [line.split()[-1][:16] for line in volume.lines("minutely")]

    pipeline = logged("sales", "@daily", catchUp=True, startAt=SECOND, endAt=THIRD, tasks=[{"name": "load"}])
    notifier = {"selector": {"matchLabels": {"team": "none"}}, "jobTemplate": pipeline["spec"]["jobTemplate"]}
    kube.apply(
        pipeline | {"kind": "Pipeline"},
        pipeline | {"kind": "Notifier", "spec": notifier},
        logged("daily", "@daily", catchUp=True, startAt=SECOND, endAt=THIRD),
        logged("busy", "@daily", f"{LOG}; sleep 3600", catchUp=True, startAt=SECOND, endAt=THIRD),
        logged("minutely", "* * * * *"),
        backfill("earlier", "daily", FIRST, SECOND),
        continuous_job(
            "crash", "exit 1", taskRetry={"limit": 0}, backoff={"failureThreshold": 0, "initialSeconds": 600}
        ),
    )
    kube.run_now("sj", "daily")
    eventually(lambda: [each["state"] for each in kube.status("sj", "daily")["recent"]], equals=["Succeeded"] * 3)
    eventually(lambda: kube.status("backfill", "earlier")["phase"] == "Complete" and volume.lines("busy"))
    eventually(lambda: kube.status("rp", "sales")["lastRunTasks"], equals="1/1 succeeded")
    next_start = eventually(lambda: kube.status("conj", "crash")["nextStartTime"])

    operator.stop()
    follow_the_manual(kube, tmp_path, "kubectl get", "jq")
    lose_everything(kube)
    missed = (int(time.time()) // 60 + 1) * 60
    eventually(lambda: time.time() > missed + 1)
    missed_minute = time.strftime("%Y-%m-%dT%H:%M", time.gmtime(missed))

    follow_the_manual(kube, tmp_path, "kubectl create", "kubectl replace")
    operator.start()
    # That minute came before the restored object's own creation.
    eventually(lambda: missed_minute in minutes())
    (lost,) = eventually(lambda: kube.status("sj", "busy")["recent"])
    assert (lost["state"], lost["reason"]) == ("Failed", "JobLost")
    kube.apply(
        scheduled_job("reader", "@daily", dependsOn=[{"name": "daily"}], catchUp=True, startAt=FIRST, endAt=THIRD)
    )
    eventually(lambda: [each["state"] for each in kube.status("sj", "reader")["recent"]], equals=["Succeeded"] * 2)
    assert (len(volume.lines("daily")), len(volume.lines("busy")), kube.jobs("daily")) == (3, 1, [])
    assert (kube.status("conj", "crash")["nextStartTime"], kube.pods("crash")) == (next_start, [])
    task = kube.get("sj", "sales-load")
    assert task["metadata"]["ownerReferences"][0]["uid"] == kube.get("rp", "sales")["metadata"]["uid"]
    assert (task["status"]["lastResult"], len(volume.lines("sales-load"))) == ("Succeeded", 1)

    operator.stop()
    lose_everything(kube)
    follow_the_manual(kube, tmp_path, "kubectl create")
    operator.start()
    triggers = sorted(["schedule", "backfill", "manual"] * 2)
    eventually(lambda: sorted(line.split()[1] for line in volume.lines("daily")), equals=triggers)
    eventually(lambda: len(volume.lines("busy")) == 2 and kube.pods("crash"))
    minutely = kube.get("sj", "minutely")
    assert minutely["status"]["history"]["createdAt"] == minutely["metadata"]["creationTimestamp"]
    assert minutes().count(missed_minute) == 1


def test_a_restored_run_repeats_nothing(kube, operator, volume, tmp_path):
    script = (
        "echo $RONDO_TASK >> /shared/$CASE; case $RONDO_TASK-$CASE in load-fails) exit 1;; load-busy) sleep 999; esac"
    )
    tasks = [
        {"name": "rent"},
        {"name": "load", "after": ["rent"]},
        {"name": "approve", "after": ["load"], "external": True},
        {"name": "give-back", "after": ["approve"], "teardownOf": "rent"},
    ]
    day = {"catchUp": True, "startAt": FIRST, "endAt": SECOND, "maxConcurrent": 5}
    cases = ("done", "fails", "busy", "gated")

    def phases():
        return {
            run["spec"].get("parameters", {}).get("CASE", "planned"): run["status"]["phase"]
            for run in kube.list("runs")
        }

    def approve(name, **more):
        planned = kube.status("run", name)["plannedTime"]
        request = {"id": name, "action": "MarkSucceeded", "plannedTime": planned, **more}
        eventually(lambda: kube.status("run", name)["reason"], equals="AwaitingMark")
        kube.annotate("sj", "sales-approve", "rondo.dev/request", json.dumps(request))
        eventually(lambda: kube.status("run", name)["phase"], equals="Succeeded")

    parameters = [{"name": "CASE", "default": "planned"}]
    kube.apply(pipeline("sales", "@daily", script, volume, tasks, parameters=parameters, **day))
    kube.apply(*(manual_run(case, "sales", parameters={"CASE": case}) for case in cases))
    expected = {"planned": "Waiting", "done": "Waiting", "fails": "Failed", "busy": "Running", "gated": "Waiting"}
    eventually(phases, equals=expected)
    approve("done", manual=True, run="done")
    eventually(lambda: volume.lines("busy"), equals=["rent", "load"])

    operator.stop()
    follow_the_manual(kube, tmp_path, "kubectl get", "jq")
    lose_everything(kube)
    follow_the_manual(kube, tmp_path, "kubectl create", "kubectl replace")
    operator.start()
    (planned,) = (run["metadata"]["name"] for run in kube.list("runs") if "parameters" not in run["spec"])
    approve("gated", manual=True, run="gated")
    approve(planned)
    eventually(phases, equals=dict.fromkeys(expected, "Succeeded") | {"fails": "Failed", "busy": "Failed"})
    assert {case: volume.lines(case) for case in expected} == {case: ["rent", "load", "give-back"] for case in expected}
    assert (
        kube.get("run", planned)["metadata"]["ownerReferences"][0]["uid"] == kube.get("rp", "sales")["metadata"]["uid"]
    )
