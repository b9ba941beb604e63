"""What Prometheus and Argo CD make of real jobs."""

import json
from datetime import UTC, datetime, timedelta

import yaml

from rondo.api.schema.crds import KINDS
from tests.cluster.install import CHART
from tests.cluster.programs import program, run
from tests.e2e.support import backfill, continuous_job, eventually, scheduled_job
from tests.e2e.support.release import series

TWO_DAYS = {"catchUp": True, "startAt": "2026-03-01T00:00:00Z", "endAt": "2026-03-03T00:00:00Z"}
LONG_BACKOFF = {"taskRetry": {"limit": 0}, "backoff": {"failureThreshold": 0, "initialSeconds": 600}}
FAILS_ON_THE_SECOND = "test $RONDO_DATE != 2026-03-02"
HEALTH_FILE = CHART / "files" / "argocd-health.yaml"
HEALTH_CHECKS = yaml.safe_load(HEALTH_FILE.read_text())["data"]


def test_metrics_tell_what_happened_and_go_with_their_job(kube, operator):
    def values(metric, **labels):
        return series(operator.http("/metrics"), metric, **labels)

    (created_before,) = values("rondo_job_start_delay_seconds_count")
    kube.apply(
        scheduled_job("ingest", "@daily", FAILS_ON_THE_SECOND, **TWO_DAYS),
        scheduled_job("report", "@daily", dependsOn=[{"name": "ingest"}], dueAfterSeconds=3600, **TWO_DAYS),
        scheduled_job("orphan", "@daily", dependsOn=[{"name": "absent"}]),
        scheduled_job("idle", "@yearly"),
        continuous_job("crash", "exit 1", **LONG_BACKOFF),
        backfill("lost", "absent", TWO_DAYS["startAt"], TWO_DAYS["endAt"]),
        scheduled_job("gated", "@daily", tasks=[{"name": "a", "external": True}], suspend=True) | {"kind": "Pipeline"},
        other("Run", "refused", pipeline="gated", parameters={"ABSENT": "1"}),
    )
    expected = [
        ("rondo_scheduledjob_instances_total", {"name": "ingest", "outcome": "Succeeded"}, 1),
        ("rondo_scheduledjob_instances_total", {"name": "ingest", "outcome": "Failed"}, 1),
        ("rondo_scheduledjob_last_instance_failed", {"name": "ingest"}, 1),
        ("rondo_scheduledjob_instances_total", {"name": "report", "outcome": "Succeeded"}, 1),
        ("rondo_scheduledjob_waiting_instances", {"name": "report"}, 1),
        ("rondo_scheduledjob_late_instances", {"name": "report"}, 1),
        ("rondo_scheduledjob_ready", {"name": "report"}, 1),
        ("rondo_scheduledjob_ready", {"name": "orphan"}, 0),
        ("rondo_healthy", {"kind": "ScheduledJob", "name": "ingest"}, 0),
        ("rondo_healthy", {"kind": "ScheduledJob", "name": "orphan"}, 0),
        ("rondo_healthy", {"kind": "ScheduledJob", "name": "idle"}, 1),
        ("rondo_healthy", {"kind": "ContinuousJob", "name": "crash"}, 0),
        ("rondo_healthy", {"kind": "Backfill", "name": "lost"}, 0),
        ("rondo_pipeline_runs_total", {"name": "gated", "state": "Failed", "trigger": "manual"}, 1),
        ("rondo_pipeline_unhealthy_runs", {"name": "gated"}, 1),
        ("rondo_continuousjob_attempts_total", {"name": "crash", "result": "Failed"}, 1),
        ("rondo_continuousjob_consecutive_failures", {"name": "crash"}, 1),
        ("rondo_continuousjob_backoff_seconds", {"name": "crash"}, 600),
    ]
    for metric, labels, value in expected:
        eventually(lambda m=metric, labels=labels: values(m, namespace=kube.namespace, **labels), equals=[value])
    assert values("rondo_job_start_delay_seconds_count") == [created_before + 3]
    assert values("rondo_scheduledjob_oldest_waiting_age_seconds", name="report")[0] > 86400
    assert values("rondo_scheduledjob_last_success_timestamp_seconds", name="report")[0] > 1.7e9
    assert (values("rondo_leader"), operator.http("/healthz"), operator.http("/readyz")) == ([1], "ok\n", "ok\n")

    kube.delete("rp")
    kube.delete("runs")
    kube.delete("sj")
    kube.delete("conj")
    kube.delete("backfill")
    eventually(lambda: values("rondo_", namespace=kube.namespace), equals=[])


def as_lua(value):
    match value:
        case dict():
            return "{" + ",".join(f"[{as_lua(key)}]={as_lua(each)}" for key, each in value.items()) + "}"
        case list():
            return "{" + ",".join(map(as_lua, value)) + "}"
        case str():
            return '"' + "".join(f"\\{byte:03}" for byte in value.encode()) + '"'
    return "nil" if value is None else json.dumps(value)


def health(body):
    """Runs the shipped check as Argo CD does: on a global `obj`, without the standard libraries."""
    script = HEALTH_CHECKS[f"resource.customizations.health.rondo.dev_{body['kind']}"]
    call = f"assert(load({as_lua(script)}, 'check', 't', {{ipairs = ipairs, obj = {as_lua(body)}}}))()"
    answer = run(program("lua5.4"), "-", stdin=f"local h = {call}; io.write(h.status, ': ', h.message or '')")
    return tuple(answer.split(": ", 1))


def other(kind, name, **spec):
    return {"apiVersion": "rondo.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def test_argo_cd_health_checks_on_real_statuses(kube):
    kube.kubectl("create", "configmap", "argocd-cm")
    kube.kubectl("patch", "configmap", "argocd-cm", "--patch-file", str(HEALTH_FILE))
    assert kube.get("configmap", "argocd-cm")["data"] == HEALTH_CHECKS
    for definition in json.loads(kube.kubectl("get", "crd", "-o", "json"))["items"]:
        if definition["spec"]["group"] == "rondo.dev":
            assert (
                definition["metadata"]["annotations"]["argocd.argoproj.io/sync-options"] == "Prune=false,Delete=false"
            )

    first, second, third = (f"2026-03-0{day}T00:00:00Z" for day in (1, 2, 3))
    nameless = {"spec": {"containers": [{"image": "busybox:1.36"}]}}
    template = scheduled_job("any", "@daily")["spec"]["jobTemplate"]
    failing = scheduled_job("any", "@daily", FAILS_ON_THE_SECOND, **TWO_DAYS)["spec"]
    cases = [
        (scheduled_job("good", "@yearly", FAILS_ON_THE_SECOND), "Healthy", ""),
        (scheduled_job("daily", "@daily", suspend=True), "Healthy", "Suspended"),
        (scheduled_job("failing", "@daily", FAILS_ON_THE_SECOND, **TWO_DAYS), "Healthy", "attention: 2026-03-02"),
        (scheduled_job("typo", "61 * * * *"), "Degraded", "schedule"),
        (scheduled_job("orphan", "@yearly", dependsOn=[{"name": "absent"}]), "Degraded", "absent"),
        (continuous_job("stream"), "Healthy", ""),
        (continuous_job("paused", suspend=True), "Healthy", "Suspended"),
        (continuous_job("crash", "exit 7", **LONG_BACKOFF), "Degraded", "7"),
        (continuous_job("nameless", template=nameless), "Degraded", "name"),
        (backfill("done", "daily", first, second), "Healthy", "1 succeeded"),
        (backfill("failed", "broken", second, third), "Healthy", "not been repaired"),
        (backfill("paused", "good", "2020-01-01T00:00:00Z", first, suspend=True), "Healthy", "Suspended"),
        (backfill("future", "good", "2100-01-01T00:00:00Z", "2100-02-01T00:00:00Z"), "Healthy", "not come"),
        (backfill("lost", "absent", first, second), "Degraded", "absent"),
        (other("Calendar", "expiring", validThrough=str(datetime.now(UTC).date() + timedelta(5))), "Healthy", "only"),
        (other("Pool", "pool", slots=1), "Healthy", ""),
        (other("Notifier", "notifier", jobTemplate=template, events=["Recovered"]), "Healthy", ""),
        (
            other("Pipeline", "paused", jobTemplate=template, tasks=[{"name": "a"}], suspend=True),
            "Healthy",
            "Suspended",
        ),
        (other("Pipeline", "fails", **failing, tasks=[{"name": "a"}]), "Healthy", "attention"),
        (other("Pipeline", "typo", **failing | {"schedule": "61 * * * *"}, tasks=[{"name": "a"}]), "Degraded", "61"),
        (other("Pipeline", "gated", jobTemplate=template, tasks=[{"name": "a", "external": True}]), "Healthy", ""),
        (other("Run", "open", pipeline="gated"), "Healthy", "Waiting: 0/1"),
        (other("Run", "failed", pipeline="fails", plannedTime=second), "Healthy", "attention: task a failed"),
        (other("Run", "refused", pipeline="fails", parameters={"ABSENT": "1"}), "Degraded", "ABSENT"),
        (other("Run", "lost", pipeline="absent"), "Degraded", "absent"),
    ]
    assert {manifest["kind"] for manifest, _, _ in cases} == KINDS.keys()
    kube.apply(scheduled_job("broken", "@daily", "exit 1", suspend=True))
    for manifest, _, _ in cases:
        assert health(kube.create(manifest)) == ("Progressing", "Waiting for the operator")
    for manifest, status, words in cases:

        def verdict(manifest=manifest, words=words):
            answer, message = health(kube.get(manifest["kind"], manifest["metadata"]["name"]))
            assert words in message, f"{manifest['metadata']['name']} is {answer}: {message}"
            return answer

        eventually(verdict, equals=status)
    # The answer to an edit still holds the status of the old spec.
    for kind, name in (("sj", "daily"), ("conj", "paused"), ("backfill", "paused")):
        assert health(kube.patch(kind, name, {"spec": {"suspend": False}}))[0] == "Progressing"
