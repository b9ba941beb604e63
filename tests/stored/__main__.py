"""Brings objects into many states on a cluster that it starts, and saves them as VERSION.json.

To try it before a release, give it the coming version as an argument, and delete the file afterwards.
"""

import json
import sys
import time
from importlib.metadata import version
from pathlib import Path

from tests.cluster import start_cluster
from tests.cluster.install import install_crds
from tests.e2e.support import backfill, consistently, continuous_job, eventually, rfc3339, scheduled_job
from tests.e2e.support.instances import NEVER_SOON
from tests.e2e.support.manifests import API_VERSION
from tests.e2e.support.operators import ProcessOperator
from tests.e2e.support.pipelines import manual_run

_KINDS = (
    "scheduledjobs",
    "continuousjobs",
    "backfills",
    "pipelines",
    "notifiers",
    "pools",
    "calendars",
    "runs",
    "jobs",
    "pods",
)
_BY_THE_HOUR = "case $RONDO_PLANNED_TIME in *T06:*) exit 3;; *T18:*) sleep 3600;; esac"
_ORDERS = """case $RONDO_TASK in
  rent) echo '{"TABLES": ["users", "orders"]}' > $RONDO_OUTPUT;;
  copy) [ $RONDO_ITEM != $LOCKED ] && echo "{\\"ROWS\\": ${#RONDO_ITEM}}" > $RONDO_OUTPUT;;
esac"""


def _at(day, clock="00:00"):
    return f"2026-03-{day:02}T{clock}:00Z"


def _past(name, schedule, start, end, **spec):
    return scheduled_job(name, schedule, _BY_THE_HOUR, catchUp=True, startAt=start, endAt=end, **spec)


def _request(kube, job, action, planned):
    kube.annotate("sj", job, "rondo.dev/request", json.dumps({"id": action, "action": action, "plannedTime": planned}))
    eventually(lambda: kube.status("sj", job)["requests"][0]["id"], equals=action)


def _scheduled_jobs(kube):
    yesterday = {"name": "ingest", "rule": "Window", "window": {"unit": "Day", "offset": -1}}
    kube.apply(
        _past("ingest", "0 */6 * * *", _at(3), _at(4, "07:00")),
        _past("report", "0 12 * * *", _at(3), _at(6), dependsOn=[yesterday], dueAfterSeconds=3600),
        _past("missed", "* * * * *", _at(1), _at(16), startingDeadlineSeconds=60),
        scheduled_job("edited", NEVER_SOON, timeZone="Europe/Berlin"),
    )
    eventually(lambda: kube.status("sj", "ingest")["active"][0]["plannedTime"], equals=_at(3, "18:00"))
    _request(kube, "ingest", "Cancel", _at(4, "06:00"))
    _request(kube, "report", "MarkSucceeded", _at(5, "12:00"))
    eventually(lambda: kube.status("sj", "edited")["history"])
    kube.patch("sj", "edited", {"spec": {"schedule": "30 4 29 2 *", "timeZone": "Asia/Shanghai"}})
    kube.run_now("sj", "edited")
    eventually(lambda: kube.status("sj", "edited")["lastResult"], equals="Succeeded")


def _backfills(kube):
    kube.apply(
        backfill("complete", "ingest", _at(1), _at(1, "01:00")),
        backfill("failed", "ingest", _at(1, "06:00"), _at(1, "07:00")),
        backfill("running", "ingest", _at(2, "12:00"), _at(3, "07:00"), reprocess="Failed"),
    )
    for name in ("complete", "failed"):
        eventually(lambda name=name: kube.status("backfill", name)["phase"], equals=name.title())
    eventually(lambda: [kube.status("backfill", "running")[field] for field in ("succeeded", "running")], equals=[1, 1])


def _continuous_jobs(kube):
    patient = {"taskRetry": {"limit": 1}, "backoff": {"initialSeconds": 600}}
    kube.apply(
        continuous_job("running", '[ "$RONDO_RUN" = 1 ] || sleep 3600'),
        continuous_job("failing", "exit 7", **patient),
        continuous_job("suspended"),
    )
    eventually(lambda: kube.status("conj", "suspended")["phase"], equals="Running")
    kube.patch("conj", "suspended", {"spec": {"suspend": True}})
    eventually(lambda: kube.status("conj", "suspended")["phase"], equals="Suspended")
    eventually(lambda: kube.status("conj", "failing")["backoffSeconds"], equals=600, timeout=180)
    eventually(lambda: [kube.status("conj", "running")[field] for field in ("run", "phase")], equals=[2, "Running"])


def _object(kind, name, **spec):
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def _fail_for(kube, notifier, template, job):
    labels = {"told": notifier}
    kube.apply(_object("Notifier", notifier, selector={"matchLabels": labels}, jobTemplate=template))
    eventually(lambda: kube.condition("notifier", notifier, "Ready")["status"], equals="True")
    # A Notifier reports only what ends after the second in which it began.
    began = time.time()
    eventually(lambda: time.time() > began + 1)
    failing = _past(job, "0 6 * * *", _at(3), _at(4))
    failing["metadata"]["labels"] = labels
    kube.apply(failing)


def _unattended(kube):
    _fail_for(kube, "chat", scheduled_job("", "")["spec"]["jobTemplate"], "told")
    later = {"retry": {"limit": 2, "initialSeconds": 86400}, "parameters": [{"name": "REGION", "default": "eu"}]}
    kube.apply(_past("retried", "0 6 * * *", _at(3), _at(4), **later))
    eventually(lambda: kube.status("notifier", "chat")["lastDelivery"]["state"], equals="Succeeded")
    eventually(lambda: kube.status("sj", "retried")["active"][0]["reason"], equals="RetryBackoff")


def _shared_things(kube):
    kube.apply(
        _object("Pool", "warehouse", slots=1),
        _object("Calendar", "bank", holidays=["2026-03-04"], validThrough="2035-12-31"),
        _past("holder", "0 18 * * *", _at(3), _at(4), pool="warehouse"),
    )
    eventually(lambda: kube.status("pool", "warehouse")["used"], equals=1)
    kube.apply(
        _past("queued", "0 12 * * *", _at(3), _at(4), pool="warehouse"),
        _past("payroll", "0 9 * * 3", _at(2), _at(9), calendar={"name": "bank", "ifClosed": "Next"}),
    )
    eventually(lambda: kube.status("pool", "warehouse")["queued"], equals=1)
    eventually(lambda: kube.status("sj", "payroll")["lastResult"], equals="Succeeded")


def _pipeline(kube):
    tasks = [
        {"name": "extract"},
        {"name": "approve", "after": ["extract"], "external": True},
        {"name": "publish", "after": ["approve"]},
    ]
    kube.apply(_object("Pipeline", "sales", tasks=tasks, **_past("", "0 12 * * *", _at(3), _at(4))["spec"]))
    eventually(lambda: kube.status("sj", "sales-approve")["unstarted"][0]["reason"], equals="AwaitingMark")


def _runs(kube):
    """One of each trigger, with outputs, items, a child run and a teardown. An item of the manual one fails."""
    tasks = [
        {"name": "rent", "outputs": ["TABLES"]},
        {"name": "copy", "after": ["rent"], "forEach": {"in": "TABLES"}, "outputs": ["ROWS"]},
        {"name": "check", "after": ["copy"], "run": {"pipeline": "checks"}},
        {"name": "free", "after": ["check"], "teardownOf": "rent"},
    ]
    one_day = {"catchUp": True, "startAt": _at(3), "endAt": _at(4)}
    orders = scheduled_job("", "0 12 * * *", _ORDERS, parameters=[{"name": "LOCKED", "default": "none"}], **one_day)
    kube.apply(_object("Pipeline", "checks", tasks=[{"name": "sums"}], **scheduled_job("", NEVER_SOON)["spec"]))
    eventually(lambda: kube.condition("pipeline", "checks", "Ready")["status"], equals="True")
    kube.apply(_object("Pipeline", "orders", tasks=tasks, **orders["spec"]))
    eventually(lambda: kube.status("pipeline", "orders")["runs"][0]["state"], equals="Succeeded", timeout=180)
    kube.apply(_object("Backfill", "earlier-orders", pipeline="orders", **{"from": _at(2), "to": _at(3)}))
    eventually(lambda: kube.status("backfill", "earlier-orders")["phase"], equals="Complete", timeout=180)
    kube.create(manual_run("ticket", "orders", plannedTime=_at(5), parameters={"LOCKED": "orders"}))
    eventually(lambda: kube.status("run", "ticket")["phase"], equals="Failed", timeout=180)


def _reruns(kube):
    """A rerun has left the 3rd stale, and a repair of the 4th is under way."""
    days = {"catchUp": True, "startAt": _at(3), "endAt": _at(5)}
    kube.apply(
        scheduled_job("source", "0 12 * * *", "sleep $PAUSE", parameters=[{"name": "PAUSE", "default": "0"}], **days),
        scheduled_job("reader", "0 13 * * *", dependsOn=[{"name": "source"}], **days),
    )
    eventually(lambda: [each["state"] for each in kube.status("sj", "reader")["recent"]], equals=["Succeeded"] * 2)
    kube.apply(backfill("again", "source", _at(3), _at(4), reprocess="All"))
    eventually(lambda: kube.status("sj", "reader")["stale"]["count"], equals=1)
    slowly = {"reprocess": "All", "downstream": True, "parameters": {"PAUSE": "3600"}}
    kube.apply(backfill("repair", "source", _at(4), _at(5), **slowly))
    eventually(lambda: kube.status("backfill", "repair")["running"], equals=1)


def _outbox(kube):
    """The notice's first Job fails, and its second is still running."""
    script = "case $HOSTNAME in *-2-?????) sleep 3600;; *) exit 1;; esac"
    template = scheduled_job("", "", script)["spec"]["jobTemplate"]
    _fail_for(kube, "pager", template, "paged")
    eventually(
        lambda: [kube.status("notifier", "pager")["outbox"][0][each] for each in ("failedTries", "started")],
        equals=[1, True],
    )


def _objects(kube):
    found = {plural: kube.list(plural) for plural in _KINDS}
    for body in (body for bodies in found.values() for body in bodies):
        del body["metadata"]["managedFields"]
    return found


def main():
    path = Path(__file__).with_name(f"{sys.argv[1] if sys.argv[1:] else version('rondo-operator')}.json")
    if path.exists():
        return f"{path} exists, and stays as it is: raise the version first"
    with start_cluster() as cluster:
        install_crds(cluster)
        operator = ProcessOperator(cluster, cluster.directory / "operator.log")
        operator.start()
        earlier = _continuous_jobs, _scheduled_jobs, _backfills, _unattended, _shared_things, _pipeline
        for make in (*earlier, _runs, _reruns, _outbox):
            make(operator.kube)

        def at_rest():
            return consistently(lambda: _objects(operator.kube), equals=_objects(operator.kube), seconds=5)

        stored = {"objects": eventually(at_rest), "capturedAt": rfc3339(time.time())}
        operator.stop()
    path.write_text(json.dumps(stored, indent=1) + "\n")
    return None


if __name__ == "__main__":
    sys.exit(main())
