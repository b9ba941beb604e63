"""A control group for each cluster: containers make theirs below it, and all of them go when the cluster does."""

import os
import time
from pathlib import Path

from tests.cluster.programs import HarnessError, run

MOUNT = Path("/sys/fs/cgroup")
# Otherwise the whole cluster would get the CPU time of one busy process beside it.
CPU_WEIGHT = 8


def is_v2() -> bool:
    return (MOUNT / "cgroup.controllers").exists()


def create(name: str) -> tuple[list[Path], list[str]]:
    """Returns the groups for the cluster to join, and words to put before the command that starts it."""
    if not is_v2():
        return [_create_v1(MOUNT / controllers / own / name) for controllers, own in _v1_memberships().items()], []
    if Path("/run/systemd/system").exists():
        # systemd owns the tree. It hands out a branch, and removes it when its last process has ended.
        properties = ["--property=Delegate=yes", f"--property=CPUWeight={100 * CPU_WEIGHT}"]
        return [], ["systemd-run", "--quiet", "--scope", f"--unit={name}", *properties]
    # Under v2 a group that holds processes cannot pass controllers on, so ours cannot be the parent.
    missing = {"cpu", "cpuset", "memory", "pids"} - set((MOUNT / "cgroup.subtree_control").read_text().split())
    if missing:
        raise HarnessError(f"a kubelet needs {', '.join(sorted(missing))} in {MOUNT}/cgroup.subtree_control")
    (MOUNT / name).mkdir()
    return [MOUNT / name], []


def join(groups: list[Path]) -> None:
    for group in groups:
        (group / "cgroup.procs").write_text(str(os.getpid()))


def remount() -> None:
    """Inside the new namespaces, makes the cluster's group the root of what the kubelet and runc see."""
    if is_v2():
        run("umount", "--lazy", MOUNT)
        run("mount", "-t", "cgroup2", "cgroup2", MOUNT)
        (MOUNT / "init").mkdir()
        join([MOUNT / "init"])
        available = (MOUNT / "cgroup.controllers").read_text().split()
        (MOUNT / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in available))
        return
    hierarchies = _v1_memberships()
    run("umount", "--recursive", MOUNT)
    run("mount", "-t", "tmpfs", "tmpfs", MOUNT)
    for controllers in hierarchies:
        (MOUNT / controllers).mkdir()
        run("mount", "-t", "cgroup", "-o", controllers, "cgroup", MOUNT / controllers)
        for name in set(controllers.split(",")) - {controllers}:
            (MOUNT / name).symlink_to(controllers)


def remove(groups: list[Path]) -> None:
    """A group is busy until its killed processes have gone, which takes a moment."""
    deadline = time.monotonic() + 30
    while (left := [group for group in groups if group.exists()]) and time.monotonic() < deadline:
        try:
            for group in left:
                for directory, _, _ in os.walk(group, topdown=False):
                    Path(directory).rmdir()
        except OSError:
            time.sleep(0.1)


def _v1_memberships() -> dict[str, str]:
    """This process's group in each hierarchy that has controllers, relative to the hierarchy's mount."""
    rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    own = {
        names: path.lstrip("/") for _, names, path in rows if names and "=" not in names and (MOUNT / names).exists()
    }
    # In a container, the mount itself may be the process's group.
    return {names: path if (MOUNT / names / path).exists() else "" for names, path in own.items()}


def _create_v1(group: Path) -> Path:
    group.mkdir()
    for name in ("cpuset.cpus", "cpuset.mems"):
        if (group / name).exists():
            (group / name).write_text((group.parent / name).read_text())
    if (group / "cpu.shares").exists():
        (group / "cpu.shares").write_text(str(1024 * CPU_WEIGHT))
    return group
