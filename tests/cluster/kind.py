"""The provider for machines with a Docker engine. It follows kind's documentation and has not been run."""

import hashlib
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import yaml

from tests.cluster.base import ADMISSION_PLUGINS, BUSYBOX, QUICK_KUBELET, Cluster, Options
from tests.cluster.programs import HarnessError, program, run, say, wait_until

NODE_IMAGE = "kindest/node:v1.34.3"


class KindCluster(Cluster):
    _janitor: subprocess.Popen[bytes] | None = None

    @property
    def _name(self) -> str:
        return "rondo-" + hashlib.sha256(bytes(self.directory)).hexdigest()[:8]

    def start(self, options: Options) -> None:
        if not options.node:
            raise HarnessError("a control plane without a node needs the native provider: run as root on Debian")
        if not options.detached:
            # Its input ends when this process does, however that happens.
            script = 'cat; "$0" delete cluster --name "$1" --kubeconfig "$2/kubeconfig"; rm -rf "$2"'
            self._janitor = subprocess.Popen(
                ["sh", "-c", script, program("kind"), self._name, self.directory],
                stdin=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        say(f"creating the kind cluster {self._name}")
        self._kind("create", "cluster", "--config=-", "--wait=5m", stdin=yaml.safe_dump(self._config(options)))
        self.on_node("crictl", "pull", BUSYBOX)

    def load_image(self, archive: Path) -> None:
        self._kind("load", "image-archive", archive)

    def restart_api_server(self) -> None:
        # It is a static pod, which the kubelet starts again.
        container = self.on_node("crictl", "ps", "--quiet", "--name=kube-apiserver").strip()
        self.on_node("crictl", "stop", "--timeout=0", container)
        wait_until(lambda: self.api.answers("/readyz"), "the API server")

    def restart_controller_manager(self, flags: Sequence[str]) -> None:
        raise HarnessError("changing the controllers' flags needs the native provider: run as root on Debian")

    def stop(self) -> None:
        if self._janitor:
            self._janitor.communicate()
        elif self.kubeconfig.exists():
            self._kind("delete", "cluster")
        shutil.rmtree(self.directory, ignore_errors=True)

    def _kind(self, *arguments: str | Path, stdin: str = "") -> None:
        # kind writes to the file that KUBECONFIG names, so the user's own is left alone.
        run(program("kind"), *arguments, "--name", self._name, stdin=stdin, env=self.environment)

    def on_node(self, *command: str) -> str:
        return run("docker", "exec", f"{self._name}-control-plane", *command)

    def _config(self, options: Options) -> dict[str, object]:
        controller_flags = dict(flag.removeprefix("--").split("=", 1) for flag in options.controller_flags)
        patches = [
            {
                "kind": "ClusterConfiguration",
                "apiServer": {"extraArgs": {"enable-admission-plugins": f"NodeRestriction,{ADMISSION_PLUGINS}"}},
                "controllerManager": {"extraArgs": controller_flags},
            },
            {"kind": "KubeletConfiguration", **QUICK_KUBELET},
        ]
        mount = {"hostPath": str(self.volume), "containerPath": str(self.volume)}
        return {
            "kind": "Cluster",
            "apiVersion": "kind.x-k8s.io/v1alpha4",
            "kubeadmConfigPatches": [yaml.safe_dump(patch) for patch in patches],
            "nodes": [{"role": "control-plane", "image": NODE_IMAGE, "extraMounts": [mount]}],
        }
