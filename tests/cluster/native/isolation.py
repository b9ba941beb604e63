"""Furnishes a cluster's private namespaces, so that nothing it does shows on the host."""

import json
import os
import socket
import sys
from pathlib import Path

from tests.cluster.native import cgroups
from tests.cluster.native.components import BRIDGE, NODE_ADDRESS, NODE_NAME, SERVICE_ADDRESS
from tests.cluster.programs import run

# A kubelet writes these for the whole kernel, unless it reads that they are set already.
KUBELET_SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


def mask_kernel_settings() -> None:
    """Must follow the last mount of /proc."""
    for name, value in KUBELET_SYSCTLS.items():
        mask = Path("/run") / name.replace("/", ".")
        mask.write_text(f"{value}\n")
        run("mount", "--bind", mask, f"/proc/sys/{name}")


def _make_network() -> None:
    """There is no route out. The API's Service address is a local one, which spares kube-proxy."""
    socket.sethostname(NODE_NAME)
    commands = [
        "link set lo up",
        f"address add {SERVICE_ADDRESS}/32 dev lo",
        # A bridge without an address of its own borrows a pod's, and changes it as pods come and go.
        f"link add {BRIDGE} address 02:00:00:00:00:01 type bridge",
        f"address add {NODE_ADDRESS}/16 dev {BRIDGE}",
        f"link set {BRIDGE} up",
    ]
    run("ip", "-batch", "-", stdin="\n".join(commands))


def _make_node_folders() -> None:
    """The kubelet and the network plugins insist on some paths under /var."""
    run("mount", "-t", "tmpfs", "tmpfs", "/var/log")
    for name in ("upper", "work"):
        Path("/run/var-lib", name).mkdir(parents=True)
    layers = "lowerdir=/var/lib,upperdir=/run/var-lib/upper,workdir=/run/var-lib/work"
    run("mount", "-t", "overlay", "-o", layers, "overlay", "/var/lib")
    for path in ("/var/lib/kubelet", "/var/lib/cni"):
        run("mount", "--mkdir", "-t", "tmpfs", "tmpfs", path)


def main(directory: str, listener: str) -> None:
    run("mount", "-t", "tmpfs", "tmpfs", "/run")
    _make_network()
    if json.loads(Path(directory, "plan.json").read_text())["node"]:
        cgroups.remount()
        _make_node_folders()
    # When the first process of a PID namespace ends, the kernel ends all the others.
    unshare = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    os.execvp("unshare", [*unshare, sys.executable, "-m", "tests.cluster.native.supervisor", directory, listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
