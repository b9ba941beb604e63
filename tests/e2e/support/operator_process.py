"""`rondo operator` for one namespace, as a process with credentials that the test chooses."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

import urllib3

from tests.e2e.support.operators import LEASE_SECONDS, READY_LINE, START_TIMEOUT
from tests.e2e.support.release import series
from tests.e2e.support.waiting import eventually


class OperatorProcess:
    """Its Lease is in the namespace that it watches."""

    def __init__(self, request, kubeconfig, team, name="rondo", flags=(), log_name=None):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        folder = request.getfixturevalue("tmp_path")
        self._log, config = folder / f"{log_name or name}.log", folder / f"{log_name or name}.kubeconfig"
        config.write_text(kubeconfig)
        command = [
            *(("setpriv", "--pdeathsig=KILL") if shutil.which("setpriv") else ()),
            *(Path(sys.executable).with_name("rondo"), "operator", f"--kubeconfig={config}"),
            *(f"--namespace={team.namespace}", f"--lease-namespace={team.namespace}", f"--lease-name={name}"),
            *(f"--lease-seconds={LEASE_SECONDS}", f"--port={self._port}", *flags),
        ]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, env=team.cluster.environment, stdout=log, stderr=log)
        request.addfinalizer(self._remove)

    def wait_until_ready(self):
        eventually(lambda: READY_LINE in self.logs() or self.process.poll(), timeout=START_TIMEOUT)
        assert self.process.poll() is None

    def logs(self):
        return self._log.read_text()

    def series(self, metric, **labels):
        return series(urllib3.request("GET", f"http://127.0.0.1:{self._port}/metrics").data.decode(), metric, **labels)

    def _remove(self):
        self.process.kill()
        self.process.wait()
        print(self.logs()[-8000:])
