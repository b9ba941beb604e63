"""An edit of a Pipeline holds from when it is saved, whatever becomes of the operator, and a mistake stops nothing."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime

from rondo.api.base import parse_instant
from tests.chaos.edits import edit_between_leaders
from tests.e2e.cli_support import Rondo
from tests.e2e.support import condition, eventually, scheduled_job
from tests.e2e.support.instances import NEVER_SOON, first, started, time_of
from tests.e2e.test_pipeline import generations, pipeline, ready

DAY = {"schedule": "0 12 * * *", "catchUp": True, "startAt": time_of("00:00"), "endAt": time_of("23:59")}
A, B = {"name": "a"}, {"name": "b", "after": ["a"]}
TYPO = {"name": "typo", "after": ["nothing"]}


@contextmanager
def down(operator):
    operator.kill()
    yield
    operator.start()


def after(second):
    eventually(lambda: time.time() >= second + 1)


def test_no_task_starts_by_the_old_spec_after_a_takeover(kube, operator, volume):
    assert edit_between_leaders(kube, volume, 0, lambda: down(operator)) == []


def test_an_edit_counts_from_when_it_was_saved_and_writes_only_the_jobs_that_it_concerns(kube, operator):
    kube.apply(pipeline(A), scheduled_job("plain", NEVER_SOON))
    eventually(lambda: ready(kube), equals=("True", "Valid"))
    eventually(lambda: kube.status("sj", "plain")["history"])

    def saved_while_down(*manifests):
        with down(operator):
            after(int(time.time()))  # Kubernetes keeps whole seconds
            bodies = [kube.apply(each) for each in manifests]
            after(int(time.time()) + 1)
        eventually(lambda: ready(kube), equals=("True", "Valid"))
        entries = (one for body in bodies for one in body["metadata"]["managedFields"] if one["manager"] == "tests")
        return [one["time"] for one in entries]

    (saved,) = saved_while_down(pipeline(A, B))
    assert parse_instant(kube.get("sj", "etl-b")["spec"]["startAt"]) == parse_instant(saved) + 1
    assert generations(kube) == {"etl-a": 1, "etl-b": 1, "plain": 1}

    saved = saved_while_down(pipeline(A, B, schedule="0 0 2 1 *"), scheduled_job("plain", "0 0 2 1 *"))
    jobs = ("etl-b", "plain")
    eventually(lambda: [kube.status("sj", job)["history"]["schedules"][-1].get("after") for job in jobs], equals=saved)


def test_a_stalled_pipeline_thaws_its_tasks_and_obeys_suspend_and_its_calendar(kube, operator, volume):
    days = {"workdays": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], "validThrough": "2098-12-31"}
    calendar = {"apiVersion": "rondo.dev/v1alpha1", "kind": "Calendar", "metadata": {"name": "days"}, "spec": days}
    spec = DAY | {"volume": volume, "calendar": {"name": "days"}}
    kube.apply(calendar, pipeline(A, B, suspend=True, **spec))
    eventually(lambda: ready(kube), equals=("True", "Valid"))
    with down(operator):
        # As an operator leaves them that dies in the middle of an edit of the schedule.
        for job in ("etl-a", "etl-b"):
            kube.patch("sj", job, {"spec": {"task": {"frozen": True}}})
        volume.write("hold-etl-a")
        kube.apply(pipeline(A, B, TYPO, **spec))
    eventually(lambda: started(volume, "etl-a"), equals=["12:00"])
    assert ready(kube) == ("False", "UnknownTask")

    rondo = Rondo(kube)
    rondo("suspend pipeline/etl")
    volume.remove("hold-etl-a")
    eventually(lambda: first(kube, "etl-b", "unstarted"), equals=("Queued", "Suspended"))
    rondo("resume pipeline/etl")
    eventually(lambda: kube.status("rp", "etl")["lastRunTasks"], equals="2/2 succeeded")

    holiday = f"{datetime.now(UTC).year + 2}-05-01"
    before = kube.status("sj", "etl-b")["history"]["schedules"]
    kube.patch("calendar", "days", {"spec": {"holidays": [holiday]}})
    eventually(lambda: kube.status("sj", "etl-b")["history"]["schedules"] != before)
    assert kube.status("sj", "etl-b")["history"]["schedules"] == kube.status("rp", "etl")["schedules"]


def test_a_task_that_an_edit_cannot_reach_waits_and_says_why(kube, volume):
    volume.write("hold-etl-a")
    kube.apply(pipeline(A, B, volume=volume, **DAY))
    eventually(lambda: started(volume, "etl-a"), equals=["12:00"])
    hard = {"count/scheduledjobs.rondo.dev": "2"}
    kube.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "two"}, "spec": {"hard": hard}})
    kube.patch("resourcequota", "two", {"status": {"hard": hard, "used": hard}}, subresource="status")
    kube.apply(pipeline(A, {"name": "new"}, B | {"after": ["a", "new"]}, volume=volume, **DAY))
    volume.remove("hold-etl-a")
    eventually(lambda: kube.status("sj", "etl-a")["newestResult"], equals="Succeeded")
    eventually(lambda: first(kube, "etl-b", "unstarted"), equals=("Waiting", "PipelineUpdating"))
    assert ready(kube) == ("False", "QuotaExceeded")
    for subject in ("etl-b", "pipeline/etl"):
        answer = Rondo(kube)(f"why {subject}")
        assert ("[PipelineUpdating]" in answer, "kubectl describe rp/etl" in answer) == (True, True), answer
        assert "UpstreamNotFound" not in answer

    kube.delete("resourcequota", "two")
    eventually(lambda: started(volume, "etl-b"), equals=["12:00"])


def test_a_rename_during_a_manual_run_is_no_trouble_and_keeps_the_failure_s_output(kube, volume):
    script = 'echo "output of $RONDO_JOB"; while [ ! -e /shared/go ]; do sleep 0.2; done; exit 3'
    kube.apply(pipeline(A, script=script, volume=volume))
    eventually(lambda: ready(kube), equals=("True", "Valid"))
    kube.run_now("sj", "etl-a")
    eventually(lambda: first(kube, "etl-a", "active")[0], equals="Running")
    kube.apply(pipeline({"name": "new", "historyFrom": "a"}, script=script, volume=volume))
    eventually(lambda: kube.condition("sj", "etl-new", "Ready")["reason"], equals="HistoryNotCopied")
    for body in (kube.get("sj", "etl-new"), kube.get("rp", "etl")):
        assert (condition(body, "Ready")["status"], condition(body, "Healthy")["status"]) == ("Unknown", "True")

    volume.write("go")
    eventually(lambda: list(generations(kube)), equals=["etl-new"])
    (job,) = kube.jobs("etl-new")
    assert job["metadata"]["ownerReferences"][0]["name"] == "etl-new"
    (pod,) = kube.list("pods", labels="rondo.dev/scheduled-job=etl-new")
    assert kube.logs(pod["metadata"]["name"]).strip() == "output of etl-a"
    assert "output of etl-a" in Rondo(kube)("logs etl-new")
