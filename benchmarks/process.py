"""`rondo operator` as a process of its own, and what the kernel says that it uses."""

import asyncio
import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from tests.cluster import Cluster, HarnessError
from tests.e2e.support.operators import READY_LINE

_QUIET_SECONDS = 0.5


class Operator:
    """It has the default settings, but unless `everywhere` keeps to its namespaces, so that parts can overlap."""

    def __init__(
        self, cluster: Cluster, namespaces: Sequence[str], kubeconfig: Path | None = None, *, everywhere: bool = False
    ) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._log = cluster.directory / "logs" / f"rondo-{namespaces[0]}.log"
        self._command = [
            *("setpriv", "--pdeathsig=KILL", str(Path(sys.executable).with_name("rondo")), "operator"),
            *(f"--kubeconfig={kubeconfig or cluster.kubeconfig}", f"--port={self.port}"),
            f"--lease-namespace={namespaces[0]}",
            *(f"--namespace={namespace}" for namespace in namespaces if not everywhere),
        ]

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    async def start(self) -> None:
        with self._log.open("w") as log:
            self._process = await asyncio.create_subprocess_exec(*self._command, stdout=log, stderr=log)
        while READY_LINE not in self._log.read_text():
            self._check()
            await asyncio.sleep(0.1)

    async def stop(self) -> None:
        """An operator that loses its Lease exits, so one that is still there has held it throughout."""
        self._check()
        self._process.terminate()
        await self._process.wait()

    async def settle(self) -> None:
        """Returns once it has nothing more to do."""
        before = -1.0
        while (used := self.cpu_seconds) > before + 0.015:
            before = used
            await asyncio.sleep(_QUIET_SECONDS)

    @property
    def cpu_seconds(self) -> float:
        user, system = self._read("stat").rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    @property
    def resident_mib(self) -> float:
        return self._mib("VmRSS")

    @property
    def peak_mib(self) -> float:
        return self._mib("VmHWM")

    def _mib(self, field: str) -> float:
        return int(self._read("status").partition(f"{field}:")[2].split()[0]) / 1024

    def _read(self, name: str) -> str:
        self._check()
        return Path(f"/proc/{self._process.pid}/{name}").read_text()

    def _check(self) -> None:
        if self._process.returncode is not None:
            raise HarnessError(f"the operator exited with {self._process.returncode}:\n{self._log.read_text()[-3000:]}")
