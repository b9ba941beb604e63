import pytest

from rondo.api.names import FENCE_LABEL, Key
from rondo.cli.main import load_command
from rondo.kube.fence import fence_label
from tests.chart.support import CHART, of_kind, only, render
from tests.cluster.programs import program, run

POLICY, BINDING = "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"


def options_of(bodies):
    name, *arguments = only(bodies, "Deployment")["spec"]["template"]["spec"]["containers"][0]["args"]
    return load_command(name).make_context(name, arguments).params


@pytest.mark.parametrize(
    ("values", "count"),
    [
        ({"fence": None}, 2),  # as after --reuse-values
        ({"fence": False}, 0),
        ({"watchNamespaces": ["a"]}, 0),
        ({"rbac": {"create": False}}, 0),
        ({"watchNamespaces": ["a"], "fence": True}, 2),
    ],
)
def test_it_is_installed_unasked_only_by_a_release_that_needs_cluster_rights_anyway(values, count):
    assert len(of_kind(render(**values), POLICY, BINDING)) == count


@pytest.mark.parametrize(("version", "is_there"), [("1.29.9", False), ("1.30.2-gke.1", True)])
def test_it_needs_kubernetes_1_30(version, is_there):
    text = run(program("helm"), "template", CHART, f"--kube-version={version}", "--set=crds.enabled=false")
    assert (f"kind: {POLICY}" in text) == is_there


def test_the_policy_and_the_operator_mean_the_same_lease():
    bodies = render("shard", "team", serviceAccount={"name": "mine"})
    options, policy = options_of(bodies), only(bodies, POLICY)["spec"]
    lease = Key(options["lease_namespace"], options["lease_name"])
    assert only(bodies, BINDING)["spec"]["paramRef"].items() >= lease._asdict().items()
    assert policy["matchConstraints"]["objectSelector"] == {"matchLabels": {FENCE_LABEL: fence_label(lease)}}
    assert policy["matchConditions"][0]["expression"].endswith("'system:serviceaccount:team:mine'")


@pytest.mark.parametrize(("value", "setting"), [("auto", None), (True, True), (False, False)])
def test_two_step_start_reaches_the_operator(value, setting):
    assert options_of(render(twoStepStart=value))["two_step_start"] is setting
