"""How long a ContinuousJob goes without a pod when no backoff applies.

Real pods succeed one after another, and a watch times each gap. Kubernetes' own Job controller, told to run its pods
one at a time, is then timed in the same way for comparison.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import urllib3

from tests.cluster import Cluster, HarnessError
from tests.e2e.support import Kube, Volume, container, continuous_job, pod_template
from tests.e2e.support.operators import ProcessOperator

HANDOVERS = 10
# Long enough that the second between two runs' starts has passed when the pod ends.
_SCRIPT = "sleep 2; touch /shared/$(hostname)"
_SECONDS_PER_POD = 30


class Handovers(NamedTuple):
    """Seconds until the next pod exists, one figure for each handover."""

    from_pod_end: list[float]  # since the API showed the pod as ended: the controller's share
    from_exit: list[float]  # since the container's last act: with the kubelet's share


def measure(cluster: Cluster, handovers: int = HANDOVERS) -> dict[str, Handovers]:
    """Needs a cluster with a node and the CRDs. It brings its own operator and namespaces."""
    volume = Volume(cluster)
    template = pod_template(container(_SCRIPT), volume=volume)
    serial = {"completions": handovers + 1, "parallelism": 1, "template": template}
    subjects = {
        "ContinuousJob": continuous_job("handover", template=template),
        "Job controller": {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "serial"}, "spec": serial},
    }
    with tempfile.TemporaryDirectory() as directory:
        operator = ProcessOperator(cluster, Path(directory) / "log")
        try:
            operator.start()
            return {
                name: _time(kube, manifest, volume, handovers)
                for (name, manifest), kube in zip(subjects.items(), (operator.kube, operator.other), strict=True)
            }
        finally:
            operator.remove()


def _time(kube: Kube, manifest: dict[str, Any], volume: Volume, handovers: int) -> Handovers:
    version = kube.api.request("GET", kube.path("pods"))["metadata"]["resourceVersion"]
    created: dict[str, float] = {}
    ended: dict[str, float] = {}
    kube.apply(manifest)
    for seen_at, pod in _watch_pods(kube, version, (handovers + 1) * _SECONDS_PER_POD):
        created.setdefault(pod["metadata"]["name"], seen_at)
        if pod["status"]["phase"] == "Succeeded":
            ended.setdefault(pod["metadata"]["name"], seen_at)
        if len(created) > handovers:
            break
    else:
        raise HarnessError(f"only {len(created)} pods were created:\n{kube.describe()}")
    kube.delete(manifest["kind"], manifest["metadata"]["name"])
    successions = list(zip(created, list(created.values())[1:], strict=False))
    return Handovers(
        from_pod_end=[next_at - ended[name] for name, next_at in successions],
        from_exit=[next_at - (volume.path / name).stat().st_mtime for name, next_at in successions],
    )


def _watch_pods(kube: Kube, version: str, seconds: int) -> Iterator[tuple[float, dict[str, Any]]]:
    url = kube.api.server + kube.path("pods", watch="true", resourceVersion=version, timeoutSeconds=seconds)
    with urllib3.PoolManager(ssl_context=kube.api.tls) as pool:
        response = pool.request("GET", url, headers=kube.api.headers, preload_content=False)
        with response:
            for line in response:
                yield time.time(), json.loads(line)["object"]
