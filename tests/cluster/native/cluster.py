"""The caller's side of a native cluster."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from multiprocessing.connection import Client
from pathlib import Path

from tests.cluster.base import BUSYBOX, Cluster, Options
from tests.cluster.native.busybox import PAUSE, write_image
from tests.cluster.programs import (
    CNI_BRIDGE,
    ROOT,
    STATIC_BUSYBOX_MARK,
    HarnessError,
    install_from_debian,
    program,
    wait_until,
)

CONTROL_PLANE_NEEDS = ("etcd", "openssl", "ip", "unshare", "setpriv")
NODE_NEEDS = ("containerd", "ctr", "runc", CNI_BRIDGE, STATIC_BUSYBOX_MARK)


class NativeCluster(Cluster):
    _keeper: subprocess.Popen[bytes] | None = None

    def start(self, options: Options) -> None:
        install_from_debian(*CONTROL_PLANE_NEEDS, *(NODE_NEEDS if options.node else ()))
        names = ["kube-apiserver", "kube-controller-manager", *(["kube-scheduler", "kubelet"] if options.node else [])]
        plan = {
            "node": options.node,
            "controller_flags": list(options.controller_flags),
            "programs": {name: program(name) for name in names},
        }
        (self.directory / "plan.json").write_text(json.dumps(plan))
        (self.directory / "logs").mkdir()
        with (self.directory / "logs" / "supervisor.log").open("w") as log:
            # In a session of its own, Ctrl-C does not reach it: it learns of our end when its input closes.
            self._keeper = subprocess.Popen(
                [sys.executable, "-m", "tests.cluster.native.keeper", self.directory],
                cwd=ROOT,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._wait_for_supervisor(self._keeper)
        self._ask("start_control_plane")
        if options.node:
            self._ask("start_node")
            self.load_image(write_image(self.directory / "pause.tar", PAUSE, ["sleep", "2147483647"]))
            self.load_image(write_image(self.directory / "busybox.tar", BUSYBOX, ["sh"]))
            self._ask("wait_for_node")
        if options.detached:
            (self.directory / "detached").touch()

    def load_image(self, archive: Path) -> None:
        self.on_node("ctr", "--namespace=k8s.io", "images", "import", str(archive.resolve()))

    def on_node(self, *command: str) -> str:
        return self._ask("on_node", *command)

    def restart_api_server(self) -> None:
        self._ask("restart_api_server")

    def restart_controller_manager(self, flags: Sequence[str]) -> None:
        self._ask("restart_controller_manager", list(flags))

    def stop(self) -> None:
        if self._keeper:
            (self.directory / "detached").unlink(missing_ok=True)
            self._keeper.terminate()
            self._keeper.communicate()
        elif self._tell_to_stop():
            wait_until(lambda: not self.directory.exists(), "the cluster to end", timeout=60)
        shutil.rmtree(self.directory, ignore_errors=True)

    def _tell_to_stop(self) -> bool:
        try:
            with Client(str(self.directory / "control")) as connection:
                connection.send(("stop",))
        except OSError:
            return False
        return True

    def _wait_for_supervisor(self, keeper: subprocess.Popen[bytes]) -> None:
        # Opened now, because a keeper that gives up takes the directory with it.
        with (self.directory / "logs" / "supervisor.log").open() as log:
            wait_until(lambda: (self.directory / "listening").exists() or keeper.poll() is not None, "the supervisor")
            if keeper.returncode is not None:
                raise HarnessError(
                    f"the cluster's namespaces could not be set up:\n{log.read()}\n"
                    "This needs root with all capabilities (a container must be privileged). Or start a Docker engine."
                )

    def _ask(self, *request: object) -> str:
        try:
            with Client(str(self.directory / "control")) as connection:
                connection.send(request)
                output, failure = connection.recv()
        except (OSError, EOFError) as error:
            raise HarnessError(f"the cluster in {self.directory} is not running: {error!r}") from None
        if failure:
            raise HarnessError(failure)
        return str(output)
