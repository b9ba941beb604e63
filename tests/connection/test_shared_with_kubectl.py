"""What Rondo writes, kubectl reads back the same. What kubectl takes, so does Rondo."""

import itertools
import json

import pytest

from rondo.go_yaml import to_yaml
from rondo.manifests.write import write_documents
from tests.cluster.programs import run
from tests.connection.stubs import REMOTE, Issuer, jwt
from tests.connection.test_plugins import log_in

WORDS = ["012345678901", "089", "1e3", "12e03456", "0o17", "0X1F", "0b-1", "1_000", "y", "N", "off", "~", "", "=", "<<"]
WORDS += [".inf", ".NaN", "12:30", "2026-03-01", "2026-3-1", "9" * 30, "*/5 * * * *", "a\x85b", "a\n b\n", "\U0001f600"]
WORDS += ["".join(each) for length in (2, 3, 4) for each in itertools.product("09.e_-xb", repeat=length)]


@pytest.mark.parametrize(
    "write", [to_yaml, lambda body: to_yaml(body, fast=True), lambda body: write_documents([body])]
)
def test_text_stays_text(machine, kubectl_program, write):
    spec = {word: word for word in WORDS}
    text = write({"apiVersion": "rondo.dev/v1alpha1", "kind": "Any", "metadata": {"name": "a"}, "spec": spec})
    read = run(kubectl_program, "label", "--local", "-f", "-", "a=b", "-o", "json", stdin=text)
    assert json.loads(read)["spec"] == spec


def test_a_renewal_leaves_the_rest_of_the_kubeconfig_as_kubectl_read_it(machine, serve, keys, kubectl_program):
    config = json.loads((file := log_in(machine, serve(Issuer, keys), jwt("id-0", -1))).read_text())
    config["users"] += (machine.plugin(args=[*WORDS[:25], "UNQUOTED"]),)
    config["users"][1] = {"name": "012345678901", "user": config["users"][1]}
    file.write_text(
        "# YAML\n" + json.dumps(config, ensure_ascii=False).replace("\x85", "\\N").replace('"UNQUOTED"', "1:30")
    )

    def other_user():
        return json.loads(run(kubectl_program, "--kubeconfig", file, "config", "view", "-o", "json"))["users"][0]

    before = other_user()
    assert machine.rondo().exit_code == 0
    assert machine.both().authorization.endswith(".id-1")
    assert (other_user(), before["user"]["exec"]["args"]) == (before, [*WORDS[:25], "1:30"])


@pytest.mark.parametrize(
    "expiry", ["9999-12-31T23:59:59Z", "9999-12-31T23:59:59.999999999-08:00", "0001-01-01T00:00:00Z"]
)
def test_a_plugins_credential_that_never_expires(machine, expiry):
    machine.configure(machine.plugin({"token": "lasting", "expirationTimestamp": expiry}))
    assert (machine.both().authorization, len(machine.plugin_requests())) == ("Bearer lasting", 2)


def test_the_systems_authorities_count_only_where_the_kubeconfig_names_none(machine, monkeypatch):
    machine.configure(
        machine.plugin(machine.certificate("ann")), {"certificate-authority": "", "tls-server-name": REMOTE}
    )
    assert "certificate" in machine.both_refuse()
    monkeypatch.setenv("SSL_CERT_FILE", str(machine.folder / "ca.crt"))
    assert machine.both()[2] == "ann"
    for cluster in (
        {"certificate-authority": "other-ca.crt"},
        {"certificate-authority": "", "tls-server-name": "other"},
    ):
        machine.configure(cluster=cluster)
        assert "certificate" in machine.both_refuse()


@pytest.mark.parametrize(
    ("policy", "allowed", "words"),
    [
        ("AllowAll", None, None),
        ("DenyAll", None, "DenyAll"),
        ("Allowlist", [{"command": "other"}], "not in the credentialPluginAllowlist"),
        ("Allowlist", [{"name": "other"}, {"command": "plugin"}], None),
        ("AllowList", None, "has a mistake"),
    ],
)
def test_only_a_plugin_that_kuberc_allows_is_run(machine, monkeypatch, policy, allowed, words):
    machine.configure(machine.plugin({"token": "allowed"}))
    monkeypatch.setenv("PATH", str(machine.folder), prepend=":")
    preferences = {"kind": "Preference", "credentialPluginPolicy": policy, "credentialPluginAllowlist": allowed}
    (machine.folder / "kuberc").write_text(json.dumps(preferences))
    if words:
        assert (words in machine.refusal(code=4), (machine.folder / "requests").exists()) == (True, False)
        monkeypatch.setenv("KUBERC", "off")
    assert machine.rondo().exit_code == 0
