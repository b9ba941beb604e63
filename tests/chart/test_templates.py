import json
from collections import Counter

import pytest
import yaml

from rondo.api.schema.crds import KINDS
from rondo.cli.main import load_command
from rondo.runtime.settings import Settings
from tests.chart.support import CHART, EVERYTHING, helm, of_kind, only, render
from tests.cluster import HarnessError


def pod_of(bodies):
    return only(bodies, "Deployment")["spec"]["template"]


def test_it_lints_and_its_version_is_the_packages():
    assert "0 chart(s) failed" in helm("lint", "--strict", values=EVERYTHING)
    project = (CHART.parents[1] / "pyproject.toml").read_text()
    assert f'\nversion = "{yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]}"\n' in project


def test_the_defaults():
    bodies = render(crds={"enabled": True})
    assert Counter(body["kind"] for body in bodies) == {
        "CustomResourceDefinition": len(KINDS),
        "ClusterRole": 3,
        **dict.fromkeys(["ClusterRoleBinding", "Role", "RoleBinding", "ServiceAccount"], 1),
        **dict.fromkeys(["Deployment", "Service", "PodDisruptionBudget"], 1),
        **dict.fromkeys(["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"], 1),
    }
    for definition in of_kind(bodies, "CustomResourceDefinition"):
        assert definition["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep"
        assert definition["metadata"]["annotations"]["argocd.argoproj.io/sync-options"] == "Prune=false,Delete=false"
    assert only(bodies, "Deployment")["spec"]["replicas"] == 2
    (container,) = pod_of(bodies)["spec"]["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"] is True
    assert {f"--lease-seconds={Settings.lease_seconds}", f"--concurrency={Settings.concurrency}"} < {*container["args"]}


def test_the_operator_understands_its_arguments():
    values = {"leaseSeconds": 30, "concurrency": 8, "logLevel": "debug", "logFormat": "text", "port": 9000}
    values["twoStepStart"] = True
    name, *arguments = pod_of(render("a", watchNamespaces=["x", "123"], **values))["spec"]["containers"][0]["args"]
    options = load_command(name).make_context(name, arguments).params
    assert list(options.pop("namespaces")) == ["x", "123"]
    assert {option: value for option, value in options.items() if value is not None} == {
        "lease_name": "a-rondo",
        "lease_namespace": "system",
        "lease_seconds": 30,
        "concurrency": 8,
        "two_step_start": True,
        "log_level": "debug",
        "log_format": "text",
        "port": 9000,
    }


def test_values_reach_the_pod():
    of_pod = {
        "imagePullSecrets": [{"name": "login"}],
        "priorityClassName": "high",
        "tolerations": [{"key": "batch", "operator": "Exists"}],
        "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": []}},
        "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule"}],
        "nodeSelector": {"kubernetes.io/os": "linux", "pool": "1"},
    }
    digest, env, mounts = "sha256:" + "a" * 64, [{"name": "A", "value": "1"}], [{"name": "ca", "mountPath": "/ca"}]
    pod = pod_of(
        render(
            **of_pod,
            image={"repository": "example.com/rondo", "tag": "1", "digest": digest},
            extraEnv=env,
            extraVolumes=[{"name": "ca", "emptyDir": {}}],
            extraVolumeMounts=mounts,
            resources={"limits": {"memory": "1Gi"}},
            podAnnotations={"note": "true"},
            serviceAccount={"create": False, "name": "mine"},
        )
    )
    (container,) = pod["spec"]["containers"]
    assert pod["spec"].items() >= {**of_pod, "serviceAccountName": "mine"}.items()
    assert container.items() >= {"image": f"example.com/rondo@{digest}", "env": env, "volumeMounts": mounts}.items()
    assert container["resources"]["limits"] == {"memory": "1Gi"}
    assert (pod["spec"]["volumes"][0]["name"], pod["metadata"]["annotations"]) == ("ca", {"note": "true"})


def test_extra_labels_reach_everything_and_break_no_selector():
    labels = {"team": "1", "app.kubernetes.io/name": "other"}
    bodies = render(**EVERYTHING, commonLabels=labels, podLabels={"app.kubernetes.io/instance": "other", "pod": "y"})
    pod = pod_of(bodies)
    assert {body["metadata"]["labels"]["team"] for body in [*bodies, pod]} == {"1"}
    selector = {"app.kubernetes.io/name": "rondo", "app.kubernetes.io/instance": "rondo"}
    assert pod["metadata"]["labels"].items() >= {**selector, "pod": "y"}.items()
    assert only(bodies, "Service")["spec"]["selector"] == selector
    assert only(bodies, "Service")["metadata"]["labels"].items() >= selector.items()
    assert only(bodies, "NetworkPolicy")["spec"]["podSelector"] == {"matchLabels": selector}
    for kind in ("Deployment", "PodDisruptionBudget", "ServiceMonitor"):
        assert only(bodies, kind)["spec"]["selector"] == {"matchLabels": selector}


def test_a_single_replica_has_no_disruption_budget():
    assert of_kind(render(replicaCount=1), "PodDisruptionBudget") == []


@pytest.mark.parametrize("watched", [[], ["a", "b"]])
def test_releases_share_no_object(watched):
    releases = [("rondo", "a"), ("rondo", "b"), ("second", "a"), ("x" * 52 + "1", "a"), ("x" * 52 + "2", "a")]
    objects = Counter(
        (body["kind"], body["metadata"].get("namespace"), body["metadata"]["name"])
        for release in releases
        for body in render(*release, **EVERYTHING, watchNamespaces=watched, rbac={"aggregateClusterRoles": True})
    )
    assert set(objects.values()) == {1}
    assert max(len(name) for kind, _, name in objects if "Role" not in kind and "Admission" not in kind) <= 63


def test_a_release_limited_to_namespaces_has_roles_alone():
    bodies = render(**EVERYTHING, watchNamespaces=["a", "123"])
    assert all("namespace" in body["metadata"] for body in bodies)
    assert sorted(role["metadata"]["namespace"] for role in of_kind(bodies, "Role")) == ["123", "a", "system"]


def test_roles_have_no_wildcard_and_no_secrets_and_only_the_operators_writes_status():
    writers = []
    for role in of_kind(render(), "Role", "ClusterRole"):
        assert "*" not in json.dumps(role["rules"])
        for rule in role["rules"]:
            assert not {"secrets", "configmaps", "serviceaccounts", "pods/exec", "pods/log"} & {*rule["resources"]}
            if any(name.endswith("/status") for name in rule["resources"]) and rule["verbs"] != ["get"]:
                writers.append(role["metadata"]["name"])
    assert writers == ["rondo:system"]


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicas": 3}, "replicas"),
        ({"image": {"name": "rondo"}}, "name"),
        ({"resources": {"limit": {}}}, "limit"),
        ({"logLevel": "verbose"}, "logLevel"),
        ({"leaseSeconds": 2}, "leaseSeconds"),
        ({"watchNamespaces": "a,b"}, "watchNamespaces"),
        ({"watchNamespaces": ["a", "a"]}, "watchNamespaces"),
        ({"watchNamespaces": ["*"]}, "watchNamespaces"),
        ({"watchNamespaces": [""]}, "watchNamespaces"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
        ({"prometheusRule": {"enabled": True}}, "serviceMonitor.enabled"),
        ({"prometheusRule": {"disabledAlerts": ["RondoTypo"]}}, "disabledAlerts"),
    ],
)
def test_bad_values_are_refused_by_name(values, named):
    with pytest.raises(HarnessError) as refusal:
        render(**values)
    assert named in str(refusal.value).partition("\n")[2]


def test_the_schema_and_the_values_name_the_same_keys():
    def compare(values, schema):
        assert values.keys() == schema["properties"].keys() - {"global", "enabled"} | values.keys() & {"enabled"}
        for name, value in values.items():
            if value and "properties" in schema["properties"][name]:
                compare(value, schema["properties"][name])

    compare(yaml.safe_load((CHART / "values.yaml").read_text()), json.loads((CHART / "values.schema.json").read_text()))
