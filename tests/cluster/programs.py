"""Finds the programs that the harness and the tests run, and installs those that are missing."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rondo"
KUBERNETES_VERSION = "1.34"

_CONDA_PACKAGES = {
    "kubectl": f"kubernetes-client={KUBERNETES_VERSION}",
    "kubelet": f"kubernetes-node={KUBERNETES_VERSION}",
    "kube-apiserver": f"kubernetes-server={KUBERNETES_VERSION}",
    "kube-controller-manager": f"kubernetes-server={KUBERNETES_VERSION}",
    "kube-scheduler": f"kubernetes-server={KUBERNETES_VERSION}",
    "helm": "kubernetes-helm=4",
    "kind": "kubernetes-kind=0.31",
}
CNI_BRIDGE = "/usr/lib/cni/bridge"
STATIC_BUSYBOX_MARK = "/usr/share/doc/busybox-static"
# Only where the package is not named like the program.
_DEBIAN_PACKAGES = {
    "etcd": "etcd-server",
    "ctr": "containerd",
    "ip": "iproute2",
    "unshare": "util-linux",
    "setpriv": "util-linux",
    "promtool": "prometheus",
    CNI_BRIDGE: "containernetworking-plugins",
    STATIC_BUSYBOX_MARK: "busybox-static",
}


class HarnessError(Exception):
    """The harness cannot go on; the message says what to do about it."""


def say(message: str) -> None:
    print(f"[harness] {message}", file=sys.stderr, flush=True)


def run(*command: str | Path, stdin: str = "", env: dict[str, str] | None = None) -> str:
    """Runs a command and returns its output; a failure carries all that it printed."""
    words = [str(word) for word in command]
    result = subprocess.run(words, input=stdin, env=env, capture_output=True, text=True)
    if result.returncode:
        raise HarnessError(f"{shlex.join(words)} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def wait_until(condition: Callable[[], object], what: str, timeout: float = 240) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise HarnessError(f"gave up after {timeout:.0f} s of waiting for {what}")
        time.sleep(0.2)


def lock(name: str) -> FileLock:
    """Keeps other processes of this user out of one part of the cache."""
    CACHE.mkdir(parents=True, exist_ok=True)
    return FileLock(CACHE / f"{name}.lock")


@cache
def program(name: str) -> str:
    """The path of a program, such as helm, promtool, lua5.4 or chromium, which is installed first if need be."""
    if name in _CONDA_PACKAGES:
        return _conda_program(name)
    install_from_debian(name)
    return shutil.which(name) or name


def install_from_debian(*names: str) -> None:
    """Installs in one go whichever of these programs (or absolute paths) are missing."""
    if not _missing_packages(names):
        return
    with lock("apt"):
        packages = _missing_packages(names)
        if not packages:
            return
        if not shutil.which("apt-get") or os.geteuid() != 0:
            raise HarnessError(f"install these first (Debian's names): sudo apt-get install {' '.join(packages)}")
        say(f"installing with apt: {' '.join(packages)}")
        apt = ("apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300")
        run(*apt, "update")
        # etcd, containerd and Prometheus come with services, which nobody asked for: in offline mode, systemctl
        # starts nothing, and those that the packages enabled are disabled again.
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive", "SYSTEMD_OFFLINE": "1"}
        run(*apt, "install", "--yes", "--no-install-recommends", "--no-remove", *packages, env=environment)
        services = {package.removesuffix("-server") for package in packages} & {"etcd", "containerd", "prometheus"}
        if services and shutil.which("systemctl"):
            run("systemctl", "disable", *services, env=environment)


def _missing_packages(names: tuple[str, ...]) -> list[str]:
    missing = [name for name in names if not (Path(name).exists() if name.startswith("/") else shutil.which(name))]
    return sorted({_DEBIAN_PACKAGES.get(name, name) for name in missing})


def _conda_program(name: str) -> str:
    """Prefers the pinned version to whatever is on PATH, so that everyone tests with the same one."""
    package = _CONDA_PACKAGES[name]
    prefix = CACHE / "programs" / package.replace("=", "-")
    path = prefix / "bin" / name
    with lock("conda"):
        if path.exists():
            return str(path)
        if shutil.which("micromamba"):
            say(f"installing {package} with micromamba, into {prefix}")
            run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", package)
            return str(path)
    if found := shutil.which(name):
        return found
    raise HarnessError(f"{name} is missing: put it on PATH, or install micromamba, with which it is fetched for you")
