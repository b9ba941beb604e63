"""A user's machine with kubectl and Rondo on it, and nothing of the developer's own."""

import json
import os
import shutil
import subprocess

import pytest
from typer.testing import CliRunner

from rondo.cli.main import app
from rondo.kube.auth import kubeconfig
from tests.cluster import program
from tests.cluster.programs import run
from tests.connection.stubs import REMOTE, Api, Stub


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """As in older clusters, the authority has no key usage, and certificates do not name its key."""
    folder, openssl = tmp_path_factory.mktemp("keys"), program("openssl")
    (folder / "openssl.cnf").write_text("[req]\ndistinguished_name=name\n[name]\n")
    signed = ["-CA", folder / "ca.crt", "-CAkey", folder / "ca.key", "-addext", "authorityKeyIdentifier=none"]
    authority = ["-addext", "basicConstraints=CA:TRUE"]
    server = [*signed, "-addext", f"subjectAltName=IP:127.0.0.1,DNS:{REMOTE}"]
    for name, options in {
        "ca": authority,
        "other-ca": authority,
        "server": server,
        "ann": signed,
        "bob": signed,
    }.items():
        run(
            *(openssl, "req", "-config", folder / "openssl.cnf", "-x509", "-noenc", "-subj", f"/CN={name}"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt", *options),
        )
    return folder


@pytest.fixture(scope="session")
def kubectl_program():
    return program("kubectl")


@pytest.fixture
def serve():
    started = []

    def start(handler, keys=None):
        started.append(Stub(handler, keys))
        return started[-1]

    yield start
    for stub in started:
        stub.shutdown()
        stub.server_close()


@pytest.fixture
def machine(tmp_path, monkeypatch, keys, serve, kubectl_program):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("KUBE") or name == "POD_NAMESPACE":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_MASTER", serve(Api).url)  # or a kubectl without a context tries localhost:8080
    monkeypatch.setattr(kubeconfig, "_SERVICE_ACCOUNT", tmp_path / "serviceaccount")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(keys, tmp_path / ".kube")
    return Machine(tmp_path / ".kube", serve(Api, keys), kubectl_program)


class Machine:
    def __init__(self, folder, api, kubectl):
        self.folder, self.api, self._kubectl = folder, api, kubectl

    def configure(self, user=None, cluster=None, context=None, *, name="dev", file="config", current=True):
        cluster = {"server": self.api.url, "certificate-authority": "ca.crt", **(cluster or {})}
        config = {
            "current-context": name if current else "",
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, **(context or {})}}],
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": user or {"token": name}}],
        }
        (self.folder / file).write_text(json.dumps(config))
        return self.folder / file

    def plugin(self, *answers, script="", **settings):
        """A user whose plugin gives these statuses in turn, and then the last one for ever."""
        version = "client.authentication.k8s.io/v1"
        lines = [json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": each}) for each in answers]
        (self.folder / "answers").write_text("".join(f"{line}\n" for line in lines))
        (self.folder / "plugin").write_text(
            f'#!/bin/sh\ncd "$(dirname "$0")"\nprintf "%s\\n" "$KUBERNETES_EXEC_INFO" | grep . >> requests\n{script}\n'
            'head -n "$(grep -c . requests)" answers | tail -n 1\n'
        )
        (self.folder / "plugin").chmod(0o755)
        return {"exec": {"apiVersion": version, "command": "./plugin", "interactiveMode": "IfAvailable", **settings}}

    def plugin_requests(self):
        return [json.loads(line) for line in (self.folder / "requests").read_text().splitlines()]

    def certificate(self, name):
        certificate, key = ((self.folder / f"{name}.{ending}").read_text() for ending in ("crt", "key"))
        return {"clientCertificateData": certificate, "clientKeyData": key}

    def kubectl(self, *flags):
        command = [self._kubectl, *flags, "get", "pods"]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def rondo(self, *flags):
        return CliRunner().invoke(app, [*flags, "list"], catch_exceptions=False)

    def taken_calls(self):
        calls, self.api.calls = set(self.api.calls), []
        return calls

    def both(self, *flags):
        """How kubectl and Rondo presented themselves to the server, which must be the same."""
        theirs = self.kubectl(*flags)
        assert theirs.returncode == 0, theirs.stderr
        (expected,) = self.taken_calls()
        ours = self.rondo(*flags)
        assert ours.exit_code == 0, ours.output
        assert self.taken_calls() == {expected}
        return expected

    def refusal(self, *flags, code=3):
        """Rondo's one line of error, having sent nothing."""
        self.taken_calls()
        result = self.rondo(*flags)
        (line,) = result.stderr.splitlines()
        assert (result.exit_code, self.taken_calls()) == (code, set()), line
        return line

    def both_refuse(self, *flags, code=3):
        assert self.kubectl(*flags).returncode != 0
        return self.refusal(*flags, code=code)
