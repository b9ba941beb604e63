"""examples/warehouse on a bad morning, with two more jobs and a stream. The operator's own decisions play it out."""

from rondo.api.backfill import Backfill
from rondo.api.base import format_instant
from rondo.api.resources import BACKFILLS, CONTINUOUS_JOBS, SCHEDULED_JOBS
from rondo.client.catalog import KINDS, Catalog
from rondo.kinds.backfill.decide import decide_backfill
from rondo.kinds.scheduledjob.reading import read_job
from rondo.manifests.read import read_manifests
from tests.cluster.programs import ROOT
from tests.unit.kinds.scheduledjob.support import Paper, at, short
from tests.unit.manifests.builders import stream

EXAMPLE = ROOT / "examples" / "warehouse"
NAMESPACE = "warehouse"
NOW = at("08:47")  # UTC, on Tuesday 3 March 2026; the jobs are in Berlin, an hour ahead
FAILURES = {
    ("fetch-rates", "00:00"): (22, "rates.example answers 503"),
    ("clean-orders", "05:05"): (1, "order 88213 has no currency"),
}

_CREATED = "02-28 22:50"
_BERLIN = {"timeZone": "Europe/Berlin"}
_ADDED = {
    "stock-levels": {
        "schedule": "0 3,9,14,20 * * *",
        "dependsOn": [{"name": "clean-orders"}, {"name": "snapshot-customers", "rule": "Nearest"}],
    },
    "catalog-feed": {"schedule": "30 */2 * * *", "dependsOn": [{"name": "stock-levels", "rule": "Nearest"}]},
}


def catalog_of(*bodies):
    """Bodies without a kind are ScheduledJobs."""
    catalog = Catalog()
    for resource in KINDS:
        catalog.replace(
            resource, None, [body for body in bodies if body.get("kind", SCHEDULED_JOBS.kind) == resource.kind]
        )
    return catalog


def warehouse():
    specs = {each.metadata["name"]: each.body["spec"] for each in read_manifests([str(EXAMPLE)], False)}
    specs["monthly-close"]["startAt"] = "2026-03-02T00:00:00Z"
    jobs = {}
    for name, spec in (specs | _ADDED).items():
        jobs[name] = Paper(name=name, namespace=NAMESPACE, created=_CREATED, **_BERLIN | spec)
        jobs[name].upstreams = [jobs[each["name"]] for each in spec.get("dependsOn", ())]
        jobs[name].settle()
    for now in range(at(_CREATED), NOW, 300):
        for job in jobs.values():
            if job.wake_at <= now:
                _run(job, now)
    return catalog_of(_backfill(jobs["snapshot-customers"]), *(job.body for job in jobs.values()), _stream())


def _run(job, now):
    job.now = now
    job.settle()
    for instance in job.status.active if now < NOW - 300 else ():
        planned = short(instance.planned_time)
        if failure := FAILURES.get((job.key.name, planned)):
            ended = {"exitCode": failure[0], "reason": "Error", "message": failure[1]}
            statuses = [{"name": "main", "state": {"terminated": ended}}]
            job.add_pod(planned, {"phase": "Failed", "containerStatuses": statuses}, settle=False)
        job.now += 20 + instance.planned_time // 60 % 97
        job.finish(planned, ok=not failure)


def _backfill(job):
    job.now = NOW - 600
    job.backfill("02-21 23:00", "02-28 23:00", name="february", maxConcurrent=2)
    for _ in range(12):
        job.finish(short(job.status.active[0].planned_time))
    (backfill,) = job.backfills
    status = decide_backfill(backfill, read_job(job.body), NOW).status
    body = Backfill(metadata=backfill.metadata, spec=backfill.spec, status=status).to_json()
    body["metadata"]["namespace"] = NAMESPACE
    return body | {"kind": BACKFILLS.kind}


def _stream():
    def run(number, ago, **verdict):
        times = {"startedAt": format_instant(NOW - ago - 12), "time": format_instant(NOW - ago)}
        return {"run": number, "attempts": 4, "podName": f"order-events-{number * 4}", **times, **verdict}

    failed = {"outcome": "Failed", "reason": "Error", "container": "main", "exitCode": 1}
    failed["message"] = "container main exited with code 1: cannot reach the broker"
    runs = [run(7 - index, ago, **failed) for index, ago in enumerate((14, 66, 98, 120, 133))]
    runs += [run(number, 9000 - number * 900, outcome="Succeeded", reason="Completed", origins=1) for number in (2, 1)]
    ready = {"type": "Ready", "status": "True", "reason": "Valid", "lastTransitionTime": format_instant(at(_CREATED))}
    status = {"observedGeneration": 1, "conditions": [ready], "phase": "Backoff", "run": 7, "attempt": 4}
    status |= {"consecutiveFailures": 5, "backoffSeconds": 80, "nextStartTime": format_instant(NOW + 66)}
    status |= {"message": failed["message"], "lastFailure": runs[0], "recentRuns": runs}
    body = stream("order-events") | {"kind": CONTINUOUS_JOBS.kind, "status": status}
    body["metadata"] |= {"namespace": NAMESPACE, "generation": 1, "uid": "uid-stream"}
    return body
