"""Chooses the provider that can work on this machine."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from tests.cluster.base import Cluster, Options
from tests.cluster.kind import KindCluster
from tests.cluster.native.cluster import NativeCluster
from tests.cluster.programs import HarnessError, say

PROVIDERS: dict[str, type[Cluster]] = {"kind": KindCluster, "native": NativeCluster}


def start_cluster(options: Options | None = None, directory: Path | None = None, provider: str = "") -> Cluster:
    """Starts a cluster, which ends with `stop()`, with its `with` block or, at the latest, with this process."""
    options = options or Options()
    provider = provider or choose_provider()
    if directory is None:
        directory = Path(tempfile.mkdtemp(prefix="rondo-cluster-"))
    elif directory.exists():
        raise HarnessError(f"{directory} exists: stop its cluster with `python -m tests.cluster down`, or name another")
    else:
        directory.mkdir(mode=0o700, parents=True)
    cluster = PROVIDERS[provider](directory.resolve())
    (directory / "provider").write_text(provider)
    cluster.volume.mkdir()
    began = time.monotonic()
    try:
        cluster.start(options)
    except BaseException:
        cluster.stop()
        raise
    say(f"the {provider} cluster in {directory} is ready after {time.monotonic() - began:.0f} s")
    return cluster


def attach_cluster(directory: Path) -> Cluster:
    """The cluster that another process started in this directory."""
    if not (directory / "provider").is_file():
        raise HarnessError(f"{directory} holds no cluster: start one with `python -m tests.cluster up`")
    return PROVIDERS[(directory / "provider").read_text()](directory.resolve())


@cache
def choose_provider() -> str:
    if chosen := os.environ.get("RONDO_TEST_PROVIDER"):
        if chosen not in PROVIDERS:
            raise HarnessError(f"RONDO_TEST_PROVIDER is {chosen!r}: choose one of {', '.join(PROVIDERS)}")
        return chosen
    if _docker_answers():
        return "kind"
    if sys.platform == "linux" and os.geteuid() == 0:
        return "native"
    raise HarnessError(
        "no cluster can start here. Either start a Docker engine and install kind, kubectl and helm (or micromamba, "
        "which fetches all three), or run as root on Debian with micromamba. `make test-unit` needs no cluster."
    )


def _docker_answers() -> bool:
    if not shutil.which("docker"):
        return False
    inspect = ["docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}"]
    endpoint = subprocess.run(inspect, capture_output=True, text=True).stdout.strip()
    # kind needs a local engine, since the tests share a folder with the node.
    if not endpoint.startswith("unix://") or not Path(endpoint.removeprefix("unix://")).exists():
        return False
    return subprocess.run(["docker", "info"], capture_output=True).returncode == 0
