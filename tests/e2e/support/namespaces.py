"""Makes namespaces, and empties them between tests, which is much cheaper than a new operator for each."""

import secrets

from tests.e2e.support.kube import Kube
from tests.e2e.support.waiting import eventually

# Owners come before what they would otherwise replace.
_WORKLOADS = (
    "notifiers",
    "pipelines",
    "runs",
    "backfills",
    "scheduledjobs",
    "continuousjobs",
    "pools",
    "calendars",
    "cronjobs",
    "jobs",
    "pods",
)
_OTHERS = ("resourcequotas", "limitranges", "poddisruptionbudgets", "events")


def create_namespace(cluster, prefix="test"):
    kube = Kube(cluster, f"{prefix}-{secrets.token_hex(3)}")
    kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": kube.namespace}})
    # Until it is there, pods are refused.
    eventually(lambda: kube.get("serviceaccount", "default"))
    return kube


def is_active(kube):
    namespace = kube.find("namespace", kube.namespace)
    return bool(namespace) and namespace["status"]["phase"] == "Active"


def delete_namespace(kube):
    if is_active(kube):
        kube.delete("pods", grace_seconds=0)
        kube.delete("namespace", kube.namespace)


def empty_namespace(kube):
    eventually(lambda: _delete_workloads(kube), equals=[])
    for kind in _OTHERS:
        kube.delete(kind)
    for kind in ("configmaps", "secrets"):
        for body in kube.list(kind, fields="metadata.name!=kube-root-ca.crt"):
            kube.delete(kind, body["metadata"]["name"])
    # The chart's own are the operator's rights, which the next test needs.
    for kind in ("rolebindings", "roles", "serviceaccounts"):
        for body in kube.list(kind, labels="!app.kubernetes.io/managed-by", fields="metadata.name!=default"):
            kube.delete(kind, body["metadata"]["name"])


def _delete_workloads(kube):
    """Returns what it found."""
    found = []
    for kind in _WORKLOADS:
        if bodies := kube.list(kind):
            kube.delete(kind, grace_seconds=0)
        for metadata in (body["metadata"] for body in bodies):
            found.append(f"{kind}/{metadata['name']}")
            if metadata.get("finalizers") and metadata.get("deletionTimestamp"):
                kube.patch(kind, metadata["name"], {"metadata": {"finalizers": None}})
    return found
