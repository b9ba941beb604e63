"""A GitOps tool or Helm 4 takes over an object that is already there, from the manifest that made it."""

import json

import pytest

from rondo.api.scheduledjob import ScheduledJobSpec
from rondo.api.schema.crds import KINDS
from rondo.api.schema.kubernetes_types import kubernetes_types
from tests.cluster import HarnessError
from tests.cluster.programs import KUBERNETES_VERSION
from tests.e2e.support import eventually
from tests.kubernetes_types import VERSION, served_types
from tests.unit.manifests.builders import backfill, job, manifest, pipeline, stream

UPSTREAMS = ("b", {"name": "b", "rule": "Window", "window": {"unit": "Day"}}, {"name": "c", "require": "Any"})
SELECTOR = {"matchExpressions": [{"key": "team", "operator": "Exists"}]}
MANIFESTS = {
    "ScheduledJob": job("a", "@daily", *UPSTREAMS, allowDependentsFrom=["finance"]),
    "ContinuousJob": stream(backoff={"factor": 1.5}),
    "Backfill": backfill(),
    "Pipeline": pipeline(
        task={"dependsOn": job("a", "@daily", *UPSTREAMS)["spec"]["dependsOn"], "retry": {"limit": 1}},
        parameters=[{"name": "MODE", "default": "full"}],
        calendar={"name": "a"},
    ),
    "Run": manifest("Run", "a", {"pipeline": "a", "parameters": {"MODE": "full"}}),
    "Pool": manifest("Pool", "a", {"slots": 1}),
    "Calendar": manifest("Calendar", "a", {"holidays": ["2026-04-03"], "validThrough": "2026-12-31"}),
    "Notifier": job("a")
    | {"kind": "Notifier", "spec": {"selector": SELECTOR, "jobTemplate": job()["spec"]["jobTemplate"]}},
}
FIRST_WRITES = {"apply": ("apply",), "create": ("create",), "server-side": ("apply", "--server-side")}
SECOND_MANAGER = ("--server-side", "--field-manager=second")


def send(kube, body, *command):
    """A conflict raises, and so does a diff that is not empty."""
    return kube.kubectl(*command, "--filename=-", stdin=json.dumps(body))


def test_every_kind_is_tried():
    assert set(MANIFESTS) == set(KINDS)


@pytest.mark.parametrize("first", FIRST_WRITES)
def test_an_unchanged_manifest_applies_under_a_second_manager_and_changes_nothing(new_namespace, first):
    kube = new_namespace()
    everything = {"apiVersion": "v1", "kind": "List", "items": list(MANIFESTS.values())}
    send(kube, everything, *FIRST_WRITES[first])
    assert send(kube, everything, "diff", *SECOND_MANAGER) == ""
    send(kube, everything, "apply", *SECOND_MANAGER)
    assert {kube.get(kind, "a")["metadata"]["generation"] for kind in MANIFESTS} == {1}


def test_metadata_that_leaves_a_manifest_goes_though_the_status_was_written_in_between(kube):
    body = MANIFESTS["Pool"]
    extra = {"labels": {"team": "a"}, "annotations": {"note": "b"}, "finalizers": ["example.com/keep"]}
    send(kube, body | {"metadata": body["metadata"] | extra}, "apply", *SECOND_MANAGER)
    eventually(lambda: kube.get("pool", "a").get("status"))
    send(kube, body, "apply", *SECOND_MANAGER)
    assert not extra.keys() & kube.get("pool", "a")["metadata"].keys()


@pytest.mark.parametrize("cure", [("apply",), ("apply", *SECOND_MANAGER, "--force-conflicts")], ids=["apply", "force"])
def test_a_job_stored_with_the_defaults_filled_in_needs_one_write_and_means_the_same(new_namespace, cure):
    kube, body = new_namespace(), MANIFESTS["ScheduledJob"]
    meaning = ScheduledJobSpec.model_validate(body["spec"])
    filled_in = meaning.to_json()["dependsOn"]
    assert (filled_in[0]["rule"], filled_in[1]["window"]["count"]) == ("Natural", 1)
    send(kube, body, "apply")
    patch = json.dumps({"spec": {"dependsOn": filled_in}})
    kube.kubectl("patch", "sj/a", "--type=merge", "--field-manager=kubectl-client-side-apply", "--patch", patch)
    with pytest.raises(HarnessError, match=r"conflict .*\.spec\.dependsOn"):
        send(kube, body, "apply", *SECOND_MANAGER)

    send(kube, body, *cure)
    assert send(kube, body, "diff", *SECOND_MANAGER) == ""
    send(kube, body, "apply", *SECOND_MANAGER)
    assert ScheduledJobSpec.model_validate(kube.get("sj", "a")["spec"]) == meaning


@pytest.mark.skipif(KUBERNETES_VERSION != VERSION, reason="the types are those of another version")
def test_the_packaged_kubernetes_types_are_the_api_servers(cluster):
    assert served_types(cluster) == kubernetes_types(), "run `python -m tests.kubernetes_types`"
