"""Runs a cluster's components inside its namespaces, as asked over the socket `control`."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, Listener
from pathlib import Path

from tests.cluster.api import Api
from tests.cluster.native import components
from tests.cluster.native.isolation import mask_kernel_settings
from tests.cluster.native.relay import relay
from tests.cluster.programs import HarnessError, run, wait_until


class Supervisor:
    """Each public method is a request."""

    def __init__(self) -> None:
        self._plan = json.loads(Path("plan.json").read_text())
        self._api = Api(Path(components.INNER_KUBECONFIG))
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def start_control_plane(self) -> None:
        self._start("etcd", components.ETCD)
        self.restart_api_server()
        self.restart_controller_manager(self._plan["controller_flags"])

    def start_node(self) -> None:
        mask_kernel_settings()
        run("mount", "--make-rshared", "/")
        components.write_node_configuration()
        self._start("kube-scheduler", components.SCHEDULER)
        self._start("containerd", components.CONTAINERD)
        self._wait(Path("/run/containerd/containerd.sock").exists, "containerd")
        self._start("kubelet", components.KUBELET)

    def wait_for_node(self) -> None:
        self._wait(self._node_takes_pods, "the node")
        self._wait(lambda: self._api.answers("/api/v1/namespaces/default/serviceaccounts/default"), "the controllers")

    def on_node(self, *command: str) -> str:
        return run(*command)

    def restart_api_server(self) -> None:
        self._start("kube-apiserver", components.API_SERVER)
        self._wait(lambda: self._api.answers("/readyz"), "the API server")

    def restart_controller_manager(self, flags: list[str]) -> None:
        self._start("kube-controller-manager", [*components.CONTROLLER_MANAGER, *flags])
        log = Path("logs/kube-controller-manager.log")
        self._wait(lambda: "Started controller" in log.read_text(), "the controllers")

    def stop(self) -> None:
        os._exit(0)

    def _start(self, name: str, flags: list[str]) -> None:
        log_path = Path("logs", f"{name}.log")
        if old := self._processes.pop(name, None):
            old.kill()
            old.wait()
            log_path.replace(log_path.with_suffix(".previous.log"))
        with log_path.open("w") as log:
            command = [self._plan["programs"].get(name, name), *flags]
            self._processes[name] = subprocess.Popen(command, stdout=log, stderr=log)

    def _wait(self, condition: Callable[[], bool], what: str) -> None:
        def holds() -> bool:
            for name, process in list(self._processes.items()):
                if process.poll() is not None:
                    last_lines = Path("logs", f"{name}.log").read_text()[-3000:]
                    raise HarnessError(f"{name} exited with {process.returncode}:\n{last_lines}")
            return condition()

        wait_until(holds, what)

    def _node_takes_pods(self) -> bool:
        # A new node is tainted until it is ready.
        return any(not node["spec"].get("taints") for node in self._api.request("GET", "/api/v1/nodes")["items"])


def _answer(supervisor: Supervisor, connection: Connection) -> None:
    with connection, contextlib.suppress(EOFError, BrokenPipeError):
        name, *arguments = connection.recv()
        try:
            reply: tuple[object, str | None] = getattr(supervisor, name)(*arguments), None
        except Exception as error:
            reply = None, f"{name}: {error}"
        connection.send(reply)


def main(directory: str, listener_descriptor: str) -> None:
    if child := os.fork():
        # As the namespace's first process, this one inherits the containers' orphans and must reap them.
        while os.wait()[0] != child:
            pass
        return
    os.chdir(directory)
    listener = socket.socket(fileno=int(listener_descriptor))
    components.write_credentials(host_port=listener.getsockname()[1])
    threading.Thread(target=relay, args=(listener, components.API_PORT), daemon=True).start()
    supervisor = Supervisor()
    control = Listener("control", "AF_UNIX", backlog=16)
    Path("listening").touch()
    while True:
        threading.Thread(target=_answer, args=(supervisor, control.accept()), daemon=True).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
