"""One notice for one piece of trouble, of every sort, with real pods."""

import json

from tests.e2e.cli_support import Rondo
from tests.e2e.support import container, eventually, pod_template, scheduled_job
from tests.e2e.support.pipelines import manual_run

DAY = {"catchUp": True, "startAt": "2026-03-01T00:00:00Z", "endAt": "2026-03-02T00:00:00Z"}
LATER = {"startAt": "2099-01-01T00:00:00Z"}
NEVER = LATER | {"endAt": "2099-01-02T00:00:00Z"}


def manifest(kind, name, **spec):
    return {"apiVersion": "rondo.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def start_notifier(kube, volume, **spec):
    script = 'echo "$RONDO_MESSAGE" > /shared/$RONDO_EVENT-$RONDO_JOB; echo "$RONDO_EVENT $RONDO_JOB" >> /shared/log'
    template = {"spec": {"template": pod_template(container(script), volume=volume)}}
    kube.apply(manifest("Notifier", "on-call", jobTemplate=template, **spec))
    eventually(lambda: kube.condition("notifier", "on-call", "Ready")["status"], equals="True")


def pipeline(name, *tasks, script="true", volume=None, **spec):
    template = {"spec": {"backoffLimit": 0, "template": pod_template(container(script), volume=volume)}}
    return manifest("Pipeline", name, schedule="@daily", jobTemplate=template, tasks=list(tasks), **DAY | spec)


def offered(volume, notice, purpose):
    return next(line for line in volume.lines(notice) if line.startswith(purpose)).partition(": rondo ")[2]


def test_each_root_cause_is_told_once(kube, volume):
    rondo = Rondo(kube)
    start_notifier(kube, volume, groupSeconds=0, events=["Failed", "Unhealthy", "Recovered", "AwaitingMark"])
    upstreams = {
        "cancelled": DAY | {"suspend": True},
        "recreated": DAY | {"suspend": True},
        "skipped": DAY | {"startingDeadlineSeconds": 60},
        "unscheduled": LATER,
    }
    kube.apply(
        *(scheduled_job(name, "@daily", **spec) for name, spec in upstreams.items()),
        *(
            scheduled_job(f"{name}-{index}", "@daily", dependsOn=[{"name": name, "onMissing": "Wait"}], **DAY)
            for name in (*upstreams, "typo")
            for index in range(8 if name == "typo" else 2)
        ),
        scheduled_job("typo", "61 * * * *", **DAY),
        pipeline("stalled", {"name": "a", "after": ["absent"]}),
        pipeline("gated", {"name": "approve", "external": True}),
    )
    eventually(lambda: kube.status("sj", "recreated-1")["history"]["upstreamLives"])
    eventually(lambda: kube.status("sj", "recreated-0")["history"]["upstreamLives"])
    rondo("cancel cancelled 2026-03-01")
    kube.delete("sj", "recreated")
    kube.apply(scheduled_job("recreated", "@daily"))

    told = ["AwaitingMark gated-approve", "Unhealthy stalled", "Unhealthy typo"]
    told += [f"Unhealthy {name}-0" for name in upstreams]
    eventually(lambda: sorted(volume.lines()), equals=sorted(told))
    assert "The same cause affects 1 other: ScheduledJob cancelled-1" in volume.lines("Unhealthy-cancelled-0")

    rondo(offered(volume, "AwaitingMark-gated-approve", "To approve it"))
    rondo("mark-succeeded cancelled 2026-03-01")
    eventually(lambda: volume.lines()[len(told) :], equals=["Recovered cancelled-0"])


def test_a_waiting_failure_outlives_a_rename_and_a_deletion(kube, volume):
    rondo, script = Rondo(kube), "echo its log; exit 7"
    start_notifier(kube, volume, groupSeconds=3600)
    kube.apply(pipeline("p", {"name": "old"}, script=script), scheduled_job("doomed", "@daily", script, **LATER))
    eventually(lambda: kube.condition("sj", "doomed", "Ready")["status"], equals="True")
    rondo("run-now doomed")
    eventually(lambda: sorted(volume.lines()), equals=["Failed doomed", "Failed p-old"])
    assert "its log" in rondo(offered(volume, "Failed-doomed", "To read its output"))

    rondo(offered(volume, "Failed-p-old", "To finish its run"))
    rondo(offered(volume, "Failed-doomed", "To run it again"))
    eventually(lambda: kube.status("notifier", "on-call")["waitingCount"], equals=2)
    kube.apply(pipeline("p", {"name": "new", "historyFrom": "old"}, script=script))
    kube.delete("sj", "doomed")
    eventually(lambda: list(kube.status("notifier", "on-call")["waiting"].values()), equals=["ScheduledJob/p-new"])
    eventually(lambda: volume.lines()[2:], equals=["Failed doomed"])
    kube.patch("notifier", "on-call", {"spec": {"groupSeconds": 0}})
    eventually(lambda: volume.lines()[2:], equals=["Failed doomed", "Failed p-new"])
    assert kube.status("notifier", "on-call")["waitingCount"] == 0


def test_a_failed_run_is_told_once_and_its_notice_finishes_it(kube, volume):
    rondo, script = Rondo(kube), "[ $RONDO_TASK != b ] || [ $MODE = good ] || [ -e /shared/mended ]"
    chain, modes = ({"name": "a"}, {"name": "b", "after": ["a"]}), [{"name": "MODE", "default": "bad"}]
    start_notifier(kube, volume, groupSeconds=0)
    kube.apply(
        manual_run("lost", "absent"),
        pipeline("daily", *chain, script=script, volume=volume, parameters=modes),
        pipeline("asked", *chain, script=script, volume=volume, parameters=modes, **NEVER),
        manual_run("ticket", "asked"),
        pipeline("strict", {"name": "a"}, **NEVER),
        manual_run("typo", "strict", parameters={"MOOD": "1"}),
        pipeline("cut", {"name": "a", "external": True}, {"name": "b", "after": ["a"]}, **NEVER),
        manual_run("refused", "cut"),
        pipeline("short", {"name": "a"}, {"name": "b", "after": ["a"], "startingDeadlineSeconds": 60}),
        pipeline("slow", {"name": "a"}, {"name": "b"}, script="[ -e /shared/mended ] || sleep 3600", volume=volume),
    )
    eventually(lambda: kube.status("run", "refused")["reason"], equals="AwaitingMark")
    refusal = {
        "id": "no",
        "action": "MarkFailed",
        "manual": True,
        "plannedTime": kube.status("run", "refused")["plannedTime"],
    }
    kube.annotate("sj", "cut-a", "rondo.dev/request", json.dumps(refusal))
    eventually(lambda: kube.jobs("slow-a") and kube.jobs("slow-b"))
    kube.patch("rp", "slow", {"spec": {"runTimeoutSeconds": 1}})
    told = ["Failed asked-b", "Failed cut-a", "Failed daily-b", "Failed short", "Failed slow", "Failed strict"]
    eventually(lambda: set(told) <= set(volume.lines()))
    assert "MOOD" in volume.lines("Failed-strict")[0]

    kube.apply(manual_run("another", "asked", parameters={"MODE": "good"}))
    eventually(lambda: kube.status("run", "another")["phase"], equals="Succeeded")
    told.append("Unhealthy lost")
    eventually(lambda: sorted(volume.lines()), equals=told, timeout=120)

    volume.write("mended")
    kube.patch("rp", "slow", {"spec": {"runTimeoutSeconds": None}})
    for name in (mended := ("asked-b", "daily-b", "slow")):
        rondo(offered(volume, f"Failed-{name}", "To finish its run"))
    eventually(lambda: sorted(volume.lines()[len(told) :]), equals=[f"Recovered {name}" for name in mended])
    assert kube.status("run", "ticket")["phase"] == "Succeeded"
