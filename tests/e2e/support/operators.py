"""The operator under test: installed by the chart from the image, or a process run from the working tree."""

import shutil
import signal
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path

import urllib3

from tests.cluster.fence import has_policies
from tests.cluster.install import install_chart
from tests.e2e.support.namespaces import create_namespace, delete_namespace, is_active
from tests.e2e.support.waiting import eventually

READY_LINE = "operator is ready"
# Short, since the successor of a killed operator waits it out; long enough to be renewed on a loaded machine.
LEASE_SECONDS = 10
START_TIMEOUT = 180


class Operator(ABC):
    """One replica that watches two namespaces, `kube` and `other`. Its Lease is in a third, `home`."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.kube = create_namespace(cluster)
        self.other = create_namespace(cluster, "other")
        self.home = create_namespace(cluster, "operator")
        self.is_started = False
        self._earlier_logs = ""
        self._log_start = 0

    def start(self):
        """Returns once it leads and has listed everything."""
        if not self.is_started:
            self._launch()
            self.is_started = True
            eventually(lambda: READY_LINE in self._current_log() or self.has_crashed(), timeout=START_TIMEOUT)
            assert not self.has_crashed(), f"the operator did not start:\n{self.logs()}"

    def stop(self):
        """Ends it with SIGTERM. It stays down until `start`."""
        self._end(gracefully=True)

    def kill(self):
        """Ends it with SIGKILL. It stays down until `start`, which then has to wait for the Lease to run out."""
        self._end(gracefully=False)

    def restart(self):
        self.stop()
        self.start()

    def logs(self):
        """All that it has logged during this test, across restarts."""
        return (self._earlier_logs + (self._current_log() if self.is_started else ""))[self._log_start :]

    def forget_logs(self):
        self._log_start += len(self.logs())

    def has_its_namespaces(self):
        return all(is_active(kube) for kube in (self.kube, self.other, self.home))

    def remove(self):
        self.kill()
        for kube in (self.kube, self.other, self.home):
            delete_namespace(kube)

    def _end(self, gracefully):
        if self.is_started:
            self._earlier_logs += self._halt(gracefully)
            self.is_started = False

    @abstractmethod
    def send_signal(self, number):
        """For SIGSTOP and SIGCONT."""

    @abstractmethod
    def http(self, path):
        """The text at /metrics, /healthz or /readyz."""

    @abstractmethod
    def has_crashed(self): ...

    @abstractmethod
    def _launch(self): ...

    @abstractmethod
    def _halt(self, gracefully):
        """Returns the log of the process that it ended."""

    @abstractmethod
    def _current_log(self): ...


class ProcessOperator(Operator):
    def __init__(self, cluster, log_path, executable=None):
        super().__init__(cluster)
        self.executable = executable or Path(sys.executable).with_name("rondo")
        self._log_path = log_path

    def send_signal(self, number):
        self._process.send_signal(number)

    def http(self, path):
        response = urllib3.request("GET", f"http://127.0.0.1:{self._port}{path}", timeout=30)
        assert response.status == 200, response.data
        return response.data.decode()

    def has_crashed(self):
        return self.is_started and self._process.poll() is not None

    def _launch(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        command = [
            # Where it can be arranged, the operator ends with a test run that is killed.
            *(("setpriv", "--pdeathsig=KILL") if shutil.which("setpriv") else ()),
            *(self.executable, "operator", f"--port={self._port}"),
            *("-n", self.kube.namespace, "-n", self.other.namespace),
            *(f"--lease-namespace={self.home.namespace}", f"--lease-seconds={LEASE_SECONDS}"),
        ]
        with self._log_path.open("w") as log:
            self._process = subprocess.Popen(command, env=self.cluster.environment, stdout=log, stderr=log)

    def _halt(self, gracefully):
        self.send_signal(signal.SIGTERM if gracefully else signal.SIGKILL)
        try:
            self._process.wait(timeout=60)
        finally:
            self._process.kill()
        return self._current_log()

    def _current_log(self):
        return self._log_path.read_text()


class ChartOperator(Operator):
    def __init__(self, cluster, image):
        super().__init__(cluster)
        self._image = image
        self._deployment = None

    def send_signal(self, number):
        self.cluster.signal_container(self._container()["containerID"], number)

    def http(self, path):
        pod = self._pod()
        port = pod["spec"]["containers"][0]["ports"][0]["containerPort"]
        return self.home.api.text("GET", self.home.path("pods", f"{pod['metadata']['name']}:{port}", f"proxy{path}"))

    def has_crashed(self):
        if not self.is_started:
            return False
        container = self._container()
        return container["restartCount"] > 0 or "terminated" in container["state"]

    def remove(self):
        if self._deployment and is_active(self.home):
            self.kill()
            self.cluster.helm("uninstall", self.home.namespace, "--namespace", self.home.namespace)
        super().remove()

    def _launch(self):
        if self._deployment:
            self._scale(1)
        else:
            values = {
                "replicaCount": 1,
                "leaseSeconds": LEASE_SECONDS,
                "watchNamespaces": [self.kube.namespace, self.other.namespace],
                "crds": {"enabled": False},
                "fence": has_policies(self.cluster),  # as in a default install; a process has none
            }
            install_chart(self.cluster, self._image, self.home.namespace, self.home.namespace, values)
            self._deployment = self.home.list("deployments")[0]["metadata"]["name"]
        eventually(lambda: self._container()["containerID"], timeout=START_TIMEOUT)

    def _halt(self, gracefully):
        log = self._current_log()
        gracefully = gracefully or self.has_crashed()
        if not gracefully:
            # Frozen, it never sees the SIGTERM that scaling down sends; scaled down, it is not started again.
            self.send_signal(signal.SIGSTOP)
        self._scale(0)
        if not gracefully:
            # Only once the kubelet has taken in the deletion: until then it would restart the container.
            eventually(lambda: self.home.events("pod", self._pod()["metadata"]["name"], "Killing"))
            self.send_signal(signal.SIGKILL)
        eventually(lambda: self.home.list("pods"), equals=[])
        return log

    def _current_log(self):
        path = self.home.path("pods", self._pod()["metadata"]["name"], "log")
        before_crash = self.home.api.text("GET", f"{path}?previous=true") if self._container()["restartCount"] else ""
        return before_crash + self.home.api.text("GET", path)

    def _scale(self, replicas):
        self.home.patch("deployment", self._deployment, {"spec": {"replicas": replicas}}, subresource="scale")

    def _pod(self):
        return self.home.list("pods")[-1]

    def _container(self):
        return self._pod()["status"]["containerStatuses"][0]
