"""What the kernel says that a process and its descendants use."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from benchmarks.process import Operator
from tests.cluster import Cluster, HarnessError

_GONE = (FileNotFoundError, ProcessLookupError)


def tree(root: int) -> list[int]:
    children = defaultdict[int, list[int]](list)
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(*_GONE):
            children[int(_stat(int(entry.name))[1])].append(int(entry.name))
    found = [root]
    for pid in found:
        found += children[pid]
    return found


def cpu_seconds(root: int) -> float:
    """A child that has ended is counted in its parent's figures."""
    ticks = 0
    for pid in tree(root):
        with suppress(*_GONE):
            ticks += sum(int(each) for each in _stat(pid)[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def memory_mib(root: int, field: str = "Pss") -> float:
    """PSS divides a shared page among its users, so PostgreSQL's buffers and a fork's pages count only once."""
    kib = 0
    for pid in tree(root):
        with suppress(*_GONE):
            lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
            kib += sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))
    return kib / 1024


def component(cluster: Cluster, name: str) -> int:
    """The process of a native cluster's component, as it is numbered outside the cluster's namespaces."""
    for pid in tree(os.getpid()):
        entry = Path(f"/proc/{pid}")
        with suppress(*_GONE):
            if (entry / "comm").read_text().strip() == name and (entry / "cwd").samefile(cluster.directory):
                return pid
    raise HarnessError(f"the cluster in {cluster.directory} has no {name}")


def operator_pid(operator: Operator) -> int:
    for pid in tree(os.getpid()):
        with suppress(*_GONE):
            if f"--port={operator.port}" in Path(f"/proc/{pid}/cmdline").read_text().split("\0"):
                return pid
    raise HarnessError("the operator is not running")


def _stat(pid: int) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
