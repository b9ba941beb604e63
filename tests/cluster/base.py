"""What every provider offers."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from tests.cluster.api import Api
from tests.cluster.programs import program, run

BUSYBOX = "busybox:1.36"
ADMISSION_PLUGINS = "OwnerReferencesPermissionEnforcement"
# The default rate limits would make tests that run side by side wait for each other.
QUICK_CONTROLLERS = ("--kube-api-qps=500", "--kube-api-burst=1000", "--node-startup-grace-period=10s")
QUICK_KUBELET = {"maxPods": 250, "kubeAPIQPS": 500, "kubeAPIBurst": 1000, "eventRecordQPS": 500, "eventBurst": 1000}


@dataclass(frozen=True)
class Options:
    # Without a node there is no scheduler and no kubelet: pods stay Pending.
    node: bool = True
    # All the tuning that kube-controller-manager gets: () leaves it with its defaults.
    controller_flags: Sequence[str] = QUICK_CONTROLLERS
    # A detached cluster outlives the process that started it.
    detached: bool = False


class Cluster(ABC):
    """A running cluster. All that belongs to it is in `directory`, which goes when it stops."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.kubeconfig = directory / "kubeconfig"
        # Has the same path on the node, for hostPath volumes.
        self.volume = directory / "volume"

    @cached_property
    def api(self) -> Api:
        return Api(self.kubeconfig)

    @property
    def kubectl_path(self) -> str:
        return program("kubectl")

    @property
    def helm_path(self) -> str:
        return program("helm")

    @property
    def environment(self) -> dict[str, str]:
        """The environment for a program that must talk to this cluster and no other."""
        elsewhere = ("KUBERNETES_SERVICE_", "HELM_KUBE", "HELM_NAMESPACE")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(elsewhere)}
        return {**inherited, "KUBECONFIG": str(self.kubeconfig), "KUBECACHEDIR": str(self.directory / "kubectl-cache")}

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return run(self.kubectl_path, *arguments, stdin=stdin, env=self.environment)

    def helm(self, *arguments: str | Path, stdin: str = "") -> str:
        return run(self.helm_path, *arguments, stdin=stdin, env=self.environment)

    @abstractmethod
    def start(self, options: Options) -> None:
        """Returns once the cluster can be used; on a node, `BUSYBOX` is there."""

    @abstractmethod
    def load_image(self, archive: Path) -> None:
        """Puts the image in an archive, as `docker save` writes them, on the node."""

    def signal_container(self, container_id: str, number: int) -> None:
        """Signals a container's first process, which the API has no way to do. The ID is that in the pod's status."""
        task = container_id.removeprefix("containerd://")
        self.on_node("ctr", "--namespace=k8s.io", "tasks", "kill", f"--signal={number:d}", task)

    @abstractmethod
    def on_node(self, *command: str) -> str:
        """Runs a command with the node's network and container runtime, and returns its output."""

    @abstractmethod
    def restart_api_server(self) -> None:
        """Kills the API server, and returns once its successor is ready."""

    @abstractmethod
    def restart_controller_manager(self, flags: Sequence[str]) -> None:
        """Replaces kube-controller-manager with one that has these flags in place of `Options.controller_flags`."""

    @abstractmethod
    def stop(self) -> None:
        """Ends the cluster and removes its directory."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
