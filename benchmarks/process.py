"""`rondo operator` as a process of its own, and what the kernel says that it uses."""

import asyncio
import copy
import os
import socket
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self

from rondo.api.names import Key
from tests.cluster import Cluster, HarnessError
from tests.cluster.fence import set_fence
from tests.e2e.support.operators import READY_LINE

_QUIET_SECONDS = 0.5


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Operator:
    """It has the chart's defaults and fence. Unless `everywhere`, it keeps to its namespaces, so parts can overlap."""

    def __init__(
        self,
        cluster: Cluster,
        namespaces: Sequence[str],
        kubeconfig: Path | None = None,
        *,
        everywhere: bool = False,
        program: Path | None = None,
        flags: Sequence[str] = (),
        is_fenced: bool = True,
    ) -> None:
        self._set_fence = partial(set_fence, cluster, Key(namespaces[0], "rondo")) if is_fenced else None
        self.port = _free_port()
        self._log = cluster.directory / "logs" / f"rondo-{namespaces[0]}.log"
        self._command = [
            *(
                "setpriv",
                "--pdeathsig=KILL",
                str(program or Path(sys.executable).with_name("rondo")),
                "operator",
                *flags,
            ),
            f"--kubeconfig={kubeconfig or cluster.kubeconfig}",
            f"--lease-namespace={namespaces[0]}",
            *(f"--namespace={namespace}" for namespace in namespaces if not everywhere),
        ]

    async def __aenter__(self) -> Self:
        self._stack = AsyncExitStack()
        if self._set_fence:
            await asyncio.to_thread(self._set_fence, True)
            self._stack.push_async_callback(asyncio.to_thread, self._set_fence, False)
        await self.start()
        self._stack.push_async_callback(self.stop)
        group = await self._stack.enter_async_context(asyncio.TaskGroup())
        self._stack.callback(group.create_task(self._guard()).cancel)
        return self

    async def __aexit__(self, *outcome: Any) -> None:
        await self._stack.__aexit__(*outcome)

    async def start(self, awaited: str = READY_LINE) -> None:
        with self._log.open("w") as log:
            # In a session of its own it gets its own share of the CPU, as a pod would.
            self._process = await asyncio.create_subprocess_exec(
                *self._command, f"--port={self.port}", stdout=log, stderr=log, start_new_session=True
            )
        self._stopped = False
        while awaited not in self._log.read_text():
            self._check()
            await asyncio.sleep(0.1)

    async def stop(self) -> None:
        """An operator that loses its Lease exits, so one that is still there has held it throughout."""
        self._check()
        self._stopped = True
        self._process.terminate()
        await self._process.wait()

    async def start_standby(self) -> Self:
        """Returns once it is warm."""
        standby = copy.copy(self)
        standby.port = _free_port()
        standby._log = self._log.with_name(f"rondo-{standby.port}.log")
        await standby.start("the cache is warm")
        return standby

    async def hand_over(self, standby: Self) -> None:
        """Stops this process. From then on, this object stands for the standby's."""
        await self.stop()
        vars(self).update(vars(standby))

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

    async def _guard(self) -> None:
        """Ends the part at once, which would otherwise wait long for Jobs that never come."""
        while True:
            await asyncio.sleep(1)
            if not self._stopped:
                self._check()

    def _mib(self, field: str) -> float:
        return int(self._read("status").partition(f"{field}:")[2].split()[0]) / 1024

    def _read(self, name: str) -> str:
        self._check()
        return Path(f"/proc/{self._process.pid}/{name}").read_text()

    def _check(self) -> None:
        if self._process.returncode is not None:
            raise HarnessError(f"the operator exited with {self._process.returncode}:\n{self._log.read_text()[-3000:]}")
