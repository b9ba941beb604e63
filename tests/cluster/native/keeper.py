"""Starts a cluster's namespaces and outlives them, so that nothing is left however the caller or the cluster ends."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

from tests.cluster.native import cgroups


def keep(directory: Path) -> None:
    has_node = json.loads((directory / "plan.json").read_text())["node"]
    groups, prefix = cgroups.create(f"rondo-{os.getpid()}") if has_node else ([], [])
    try:
        # A socket stays in the network namespace that made it: this one is the only way from the host to the API.
        with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
            unshare = ["setpriv", "--pdeathsig=KILL", "unshare", "--mount", "--net", "--uts", "--ipc", "--cgroup"]
            isolation = [sys.executable, "-m", "tests.cluster.native.isolation", str(directory), str(listener.fileno())]
            namespaces = subprocess.Popen(
                [*prefix, *unshare, *isolation],
                stdin=subprocess.DEVNULL,
                env={"PATH": os.environ["PATH"], "HOME": str(directory), "PYTHONDONTWRITEBYTECODE": "1"},
                pass_fds=[listener.fileno()],
                preexec_fn=lambda: cgroups.join(groups),
            )
        signal.signal(signal.SIGTERM, lambda *_: namespaces.kill())
        threading.Thread(target=_end_with_caller, args=(directory, namespaces), daemon=True).start()
        namespaces.wait()
    finally:
        cgroups.remove(groups)


def _end_with_caller(directory: Path, namespaces: subprocess.Popen[bytes]) -> None:
    os.read(sys.stdin.fileno(), 1)
    if not (directory / "detached").exists():
        namespaces.kill()


if __name__ == "__main__":
    try:
        keep(Path(sys.argv[1]))
    finally:
        shutil.rmtree(sys.argv[1], ignore_errors=True)
