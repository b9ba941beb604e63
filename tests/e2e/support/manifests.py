"""Builders that keep a test's manifests down to what the test is about. Keyword arguments are fields, as in YAML."""

from datetime import UTC, datetime

from tests.cluster.base import BUSYBOX

API_VERSION = "rondo.dev/v1alpha1"


def rfc3339(moment):
    """A datetime, or seconds since the epoch, as Kubernetes writes times."""
    moment = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def container(script="true", name="main", **fields):
    """A busybox container that runs a shell script. Kubernetes turns `$$` in it into `$`."""
    return {"name": name, "image": BUSYBOX, "command": ["sh", "-c", script], **fields}


def pod_template(*containers, volume=None, **spec):
    """With a `volume`, every container has it at /shared. Pods stop within a second unless told otherwise."""
    spec = {"containers": list(containers), "terminationGracePeriodSeconds": 1, **spec}
    if volume:
        spec["volumes"] = [*spec.get("volumes", []), volume.source]
        for key in spec.keys() & {"containers", "initContainers"}:
            spec[key] = [{**each, "volumeMounts": [*each.get("volumeMounts", []), volume.mount]} for each in spec[key]]
    return {"spec": {"restartPolicy": "Never", "automountServiceAccountToken": False, **spec}}


def scheduled_job(name, schedule, script="true", *, volume=None, template=None, job=None, **spec):
    """`template` replaces the pod template; `job` adds to the Job's spec, whose first failure is otherwise final."""
    template = template or pod_template(container(script), volume=volume)
    job_template = {"spec": {"backoffLimit": 0, "template": template, **(job or {})}}
    return _manifest("ScheduledJob", name, {"schedule": schedule, "jobTemplate": job_template, **spec})


def continuous_job(name, script="sleep 3600", *, volume=None, template=None, **spec):
    template = template or pod_template(container(script), volume=volume)
    return _manifest("ContinuousJob", name, {"template": template, **spec})


def backfill(name, job, start, end, **spec):
    return _manifest("Backfill", name, {"scheduledJob": job, "from": start, "to": end, **spec})


def _manifest(kind, name, spec):
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def own_labels(metadata):
    """Without the fence's, which only tells the admission policy whose create it was."""
    return {name: value for name, value in metadata["labels"].items() if name != "rondo.dev/fence"}
