"""Puts Rondo on a cluster."""

import json
from functools import partial
from typing import Any

from filelock import FileLock

from tests.cluster.api import ApiError
from tests.cluster.base import BUSYBOX, Cluster
from tests.cluster.image import Image
from tests.cluster.programs import ROOT, wait_until

CHART = ROOT / "charts" / "rondo"
CRDS = ROOT / "crds"


def install_crds(cluster: Cluster) -> None:
    """Applies crds/ as a user would, and returns once their objects can own Jobs and pods."""
    with FileLock(cluster.directory / "crds.lock"):
        cluster.kubectl("apply", "--filename", CRDS)
    wait_for_crds(cluster)


def remove_crds(cluster: Cluster) -> None:
    cluster.kubectl("delete", "--ignore-not-found", "--filename", CRDS)


def wait_for_crds(cluster: Cluster) -> None:
    for plural in (
        "scheduledjobs",
        "continuousjobs",
        "backfills",
        "notifiers",
        "pools",
        "pipelines",
        "calendars",
        "runs",
    ):
        wait_until(partial(cluster.api.answers, f"/apis/rondo.dev/v1alpha1/{plural}?limit=1"), plural)
    for kind in ("ScheduledJob", "ContinuousJob"):
        wait_until(partial(_can_own, cluster, kind), f"admission to know {kind}")


def install_chart(
    cluster: Cluster,
    image: Image,
    release: str = "rondo",
    namespace: str = "rondo-system",
    values: dict[str, Any] | None = None,
    *flags: str,
) -> str:
    """Installs or upgrades a release, and returns Helm's notes. It waits only if `flags` has --wait."""
    values = {"image": {"repository": image.repository, "tag": image.tag, "pullPolicy": "Never"}, **(values or {})}
    arguments = ["--install", "--namespace", namespace, "--create-namespace", "--values=-", *flags]
    return cluster.helm("upgrade", release, CHART, *arguments, stdin=json.dumps(values))


def _can_own(cluster: Cluster, kind: str) -> bool:
    """The admission plugin for owner references learns of new kinds only every 30 s. Administrators bypass it."""
    owner = {"apiVersion": "rondo.dev/v1alpha1", "kind": kind, "name": "a", "uid": "a", "blockOwnerDeletion": True}
    pod = {
        "metadata": {"name": "probe", "ownerReferences": [owner]},
        "spec": {"containers": [{"name": "main", "image": BUSYBOX}]},
    }
    user = {"Impersonate-User": "system:serviceaccount:kube-system:job-controller"}
    try:
        cluster.api.request("POST", "/api/v1/namespaces/default/pods?dryRun=All", pod, user)
    except ApiError as error:
        return "RESTMapping" not in error.message
    return True
