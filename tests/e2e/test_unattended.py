"""A night without a person: retries through a kill, one notice for one failure, a repair, and the record of it."""

from rondo.api.base import parse_instant
from tests.e2e.cli_support import Rondo
from tests.e2e.support import container, eventually, pod_template, scheduled_job
from tests.e2e.support.instances import outcome, past_day, time_of

NIGHTLY, PLANNED = "0 2 * * *", time_of("02:00")
ONE_NIGHT = {"catchUp": True, "startAt": time_of("00:00"), "endAt": time_of("23:00")}


def notifier(volume):
    template = pod_template(container('echo "$RONDO_EVENT $RONDO_JOB" >> /shared/notices'), volume=volume)
    spec = {"selector": {}, "groupSeconds": 1, "jobTemplate": {"spec": {"template": template}}}
    return {"apiVersion": "rondo.dev/v1alpha1", "kind": "Notifier", "metadata": {"name": "on-call"}, "spec": spec}


def test_retries_notices_a_repair_and_the_record(kube, volume, operator):
    rondo = Rondo(kube)
    kube.apply(notifier(volume))
    eventually(lambda: kube.condition("notifier", "on-call", "Ready")["status"], equals="True")
    flaky = 'echo "flaky $RONDO_TRY" >> /shared/log; [ $RONDO_TRY = 3 ] || exit 4'
    broken = 'echo "$MODE" >> /shared/modes; [ "$MODE" != delta ] || exit 5'
    parameters = [{"name": "MODE", "default": "delta"}]
    kube.apply(
        scheduled_job("flaky", NIGHTLY, flaky, volume=volume, retry={"limit": 2, "initialSeconds": 3600}, **ONE_NIGHT),
        past_day("after-flaky", NIGHTLY, volume, dependsOn=[{"name": "flaky"}]),
    )
    eventually(lambda: kube.status("sj", "flaky")["active"][0]["reason"], equals="RetryBackoff")
    assert "try 1 of 3 failed: container main exited with code 4" in rondo(f"why flaky {PLANNED}")
    operator.kill()
    kube.patch("sj", "flaky", {"spec": {"retry": {"initialSeconds": 8, "factor": 1}}})
    operator.start()
    eventually(lambda: outcome(kube, "after-flaky", "02:00"), equals="Succeeded", timeout=150)
    assert volume.lines()[:4] == ["flaky 1", "flaky 2", "flaky 3", "start after-flaky 02:00"]
    tries = rondo.json("history flaky")["runs"][::-1]
    assert [(run["try"], run["exitCode"]) for run in tries] == [(1, 4), (2, 4), (3, 0)]
    assert parse_instant(tries[2]["startedAt"]) >= parse_instant(tries[1]["finishedAt"]) + 8

    retry, waiting = {"limit": 1, "initialSeconds": 1}, ["one", "two", "three"]
    kube.apply(
        scheduled_job("broken", NIGHTLY, broken, volume=volume, retry=retry, parameters=parameters, **ONE_NIGHT),
    )
    eventually(lambda: kube.condition("sj", "broken", "Ready")["status"], equals="True")
    kube.apply(*(past_day(name, NIGHTLY, volume, dependsOn=[{"name": "broken"}]) for name in waiting))
    eventually(lambda: {kube.condition("sj", name, "Healthy")["reason"] for name in waiting}, equals={"Blocked"})
    eventually(lambda: volume.lines("notices"), equals=["Failed broken"])

    rondo(f"rerun broken {PLANNED} -p 'MODE=full $(RONDO_JOB)' --note 'the delta was bad' --wait")
    eventually(lambda: {outcome(kube, name, "02:00") for name in waiting}, equals={"Succeeded"})
    eventually(lambda: volume.lines("notices"), equals=["Failed broken", "Recovered broken"])
    assert volume.lines("modes") == ["delta", "delta", "full $(RONDO_JOB)"]
    record = rondo.json("history broken")
    assert [(run["try"], run["state"], run["exitCode"]) for run in record["runs"]] == [
        (1, "Succeeded", 0),
        (2, "Failed", 5),
        (1, "Failed", 5),
    ]
    assert record["runs"][0]["parameters"] == {"MODE": "full $(RONDO_JOB)"}
    ((action, by, note),) = [(each["action"], each["by"], each["note"]) for each in record["actions"]]
    assert (action, note) == ("Rerun", "the delta was bad")
    assert by in kube.kubectl("auth", "whoami")
    assert len(kube.list("jobs", labels="rondo.dev/notifier=on-call")) <= len(volume.lines("notices")) == 2


def test_an_exit_code_skips_an_instance_and_its_dependent(kube, volume):
    restarting = pod_template(container("exit 99"), restartPolicy="OnFailure")
    skipping = {"skipExitCode": 99, "retry": {"limit": 3}, "job": {"backoffLimit": 3}, **ONE_NIGHT}
    kube.apply(
        scheduled_job("once", NIGHTLY, "exit 99", **skipping),
        scheduled_job("restarting", NIGHTLY, template=restarting, **skipping),
        past_day("after", NIGHTLY, volume, dependsOn=[{"name": "once"}]),
    )
    for name in ("once", "restarting", "after"):
        eventually(lambda name=name: outcome(kube, name, "02:00"), equals="No_Work")
    assert (len(kube.list("pods", labels="rondo.dev/scheduled-job=once")), volume.lines()) == (1, [])
    assert kube.status("sj", "restarting")["recent"][0]["reason"] == "SkippedByJob"
