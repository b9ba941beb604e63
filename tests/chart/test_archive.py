import pytest

from rondo.cli.main import load_command
from tests.chart.support import of_kind, render
from tests.cluster import HarnessError

KEY = [{"name": "AWS_ACCESS_KEY_ID", "value": "writer"}]
CLAIM = {"persistentVolumeClaim": {"claimName": "logs"}}


def pods_in(bodies):
    return {body["metadata"]["name"]: body["spec"]["template"] for body in of_kind(bodies, "Deployment")}


def test_it_changes_nothing_of_the_operator_and_may_only_read():
    without, bodies = render(watchNamespaces=["a"]), render(watchNamespaces=["a"], archive={"url": "s3://b/c"})
    added = [body for body in bodies if body not in without]
    assert sorted(body["kind"] for body in added) == ["Deployment", "Role", "RoleBinding", "Service", "ServiceAccount"]
    rules = of_kind(added, "Role")[0]["rules"]
    assert {name: rule["verbs"] for rule in rules for name in rule["resources"]} == {
        "pods/log": ["get"],
        "namespaces": ["get"],
        **{name: ["list", "watch"] for name in ("pods", "scheduledjobs", "runs")},
    }
    pod = pods_in(added)["rondo-archive"]
    assert pod["metadata"]["labels"]["app.kubernetes.io/name"] == "rondo-archive"
    name, *words = pod["spec"]["containers"][0]["args"]
    given = load_command(name).make_context(name, words, parent=None).params
    assert (given["url"], given["retention"], given["max_log_mib"]) == ("s3://b/c", 90 * 86400, 100)


def test_the_dashboard_gets_the_address_the_link_and_its_own_key():
    reader = [{"name": "AWS_ACCESS_KEY_ID", "value": "reader"}]
    archive, links = {"url": "s3://b", "env": KEY, "readerEnv": reader}, {"logs": 'https://l/?q={"a":"{pod}"}'}
    pods = pods_in(render(archive=archive, links=links, dashboard={"enabled": True}))
    assert pods["rondo-archive"]["spec"]["containers"][0]["env"] == KEY
    assert {each["name"]: each["value"] for each in pods["rondo-dashboard"]["spec"]["containers"][0]["env"]} == {
        "RONDO_ARCHIVE": "s3://b",
        "RONDO_LOGS_LINK": links["logs"],
        "AWS_ACCESS_KEY_ID": "reader",
    }


def test_the_dashboard_never_gets_the_key_that_writes():
    with pytest.raises(HarnessError, match=r"set archive\.readerEnv"):
        render(archive={"url": "s3://b", "env": KEY}, dashboard={"enabled": True})
    pods = pods_in(render(archive={"url": "file:///logs", "volume": CLAIM, "env": KEY}, dashboard={"enabled": True}))
    assert [each["name"] for each in pods["rondo-dashboard"]["spec"]["containers"][0]["env"]] == ["RONDO_ARCHIVE"]


def test_a_folder_is_mounted_in_both_pods_and_only_the_archive_may_write():
    pods = pods_in(render(archive={"url": "file:///logs", "volume": CLAIM}, dashboard={"enabled": True}))
    for name, mode in (("rondo-archive", {}), ("rondo-dashboard", {"readOnly": True})):
        assert {"name": "archive", **CLAIM} in pods[name]["spec"]["volumes"]
        assert {"name": "archive", "mountPath": "/logs", **mode} in pods[name]["spec"]["containers"][0]["volumeMounts"]
    assert pods["rondo-archive"]["spec"]["securityContext"]["fsGroup"] == 65532


@pytest.mark.parametrize(("url", "named"), [("file:///logs", "archive.volume"), ("s3://id:key@b", "url")])
def test_an_address_that_cannot_work_is_refused(url, named):
    with pytest.raises(HarnessError, match=named):
        render(archive={"url": url})
