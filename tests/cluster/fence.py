"""The chart's fence, for an operator that runs as a process."""

import json

import yaml

from rondo.api.names import FENCE_LABEL, Key
from rondo.kube.fence import fence_label
from rondo.kube.lease import TERM_ANNOTATION
from tests.cluster.api import ApiError
from tests.cluster.base import Cluster
from tests.cluster.install import CHART
from tests.cluster.programs import wait_until

_POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies"


def has_policies(cluster: Cluster) -> bool:
    return cluster.api.answers(_POLICIES)


def keep_policies_informed(cluster: Cluster) -> None:
    """Once the last policy on Leases has gone, later ones see no Lease change until the API server restarts."""
    if has_policies(cluster):
        cluster.kubectl("apply", "--server-side", "--filename=-", stdin=_manifests(cluster, Key("default", "unused")))


def set_fence(cluster: Cluster, lease: Key, is_wanted: bool) -> None:
    """Returns once admission has taken it in."""
    keep_policies_informed(cluster)
    verb = ("apply",) if is_wanted else ("delete", "--ignore-not-found")
    cluster.kubectl(*verb, "--filename=-", stdin=_manifests(cluster, lease))
    wait_until(lambda: _refuses(cluster, lease) == is_wanted, "the fence to change")


def _manifests(cluster: Cluster, lease: Key) -> str:
    values = f"--set=fence=true,fullnameOverride={lease.name}"
    text = cluster.helm("template", CHART, f"--namespace={lease.namespace}", values, "--show-only=templates/fence.yaml")
    policy, binding = filter(None, yaml.safe_load_all(text))
    del policy["spec"]["matchConditions"][0]  # a process is not the chart's service account
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": [policy, binding]})


def _refuses(cluster: Cluster, lease: Key) -> bool:
    metadata = {"name": "probe", "labels": {FENCE_LABEL: fence_label(lease)}, "annotations": {TERM_ANNOTATION: "@0"}}
    path = f"/apis/coordination.k8s.io/v1/namespaces/{lease.namespace}/leases?dryRun=All"
    try:
        cluster.api.request("POST", path, {"metadata": metadata})
    except ApiError as error:
        return "ValidatingAdmissionPolicy" in error.message
    return False
