"""Renders the chart without a cluster."""

import json
import os

import yaml

from tests.cluster.install import CHART
from tests.cluster.programs import KUBERNETES_VERSION, program, run

FILES = CHART / "files"
EVERYTHING = {
    option: {"enabled": True} for option in ("networkPolicy", "serviceMonitor", "prometheusRule", "grafanaDashboard")
}


def helm(*arguments, values=None):
    flags = (f"--kube-version={KUBERNETES_VERSION}.0", "--values=-")
    environment = {**os.environ, "KUBECONFIG": os.devnull}
    return run(program("helm"), *arguments, CHART, *flags, stdin=json.dumps(values or {}), env=environment)


def render(release="rondo", namespace="system", **values):
    """The CRDs, which are long, are left out unless asked for."""
    text = helm("template", release, f"--namespace={namespace}", values={"crds": {"enabled": False}, **values})
    return [body for body in yaml.load_all(text, yaml.CSafeLoader) if body]


def of_kind(bodies, *kinds):
    return [body for body in bodies if body["kind"] in kinds]


def only(bodies, kind):
    (body,) = of_kind(bodies, kind)
    return body
