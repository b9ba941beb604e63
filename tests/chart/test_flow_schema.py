from tests.chart.support import of_kind, only, render


def test_it_is_made_only_on_request():
    assert of_kind(render(), "FlowSchema") == []


def test_it_covers_only_the_operators_calls_for_its_lease():
    bodies = render("a", "system", flowSchema={"enabled": True})
    spec = only(bodies, "FlowSchema")["spec"]
    (rule,) = spec["rules"]
    account = {"name": only(bodies, "ServiceAccount")["metadata"]["name"], "namespace": "system"}
    assert rule["subjects"] == [{"kind": "ServiceAccount", "serviceAccount": account}]
    assert [(each["resources"], each["namespaces"]) for each in rule["resourceRules"]] == [(["leases"], ["system"])]
    assert spec["priorityLevelConfiguration"] == {"name": "leader-election"}
