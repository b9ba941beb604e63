"""A process of Airflow or PostgreSQL, which does not outlive the benchmark."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tests.cluster import HarnessError

_GRACE_SECONDS = 20


@dataclass
class Service:
    process: asyncio.subprocess.Process
    log: Path

    def check(self) -> None:
        if self.process.returncode is not None:
            raise self._failure()

    async def finish(self) -> None:
        """For a command that ends by itself."""
        if await self.process.wait():
            raise self._failure()

    def _failure(self) -> HarnessError:
        return HarnessError(f"{self.log.stem} exited with {self.process.returncode}:\n{self.log.read_text()[-3000:]}")


@asynccontextmanager
async def running(
    command: Sequence[str | Path], log: Path, environment: Mapping[str, str], privileges: Sequence[str] = ()
) -> AsyncIterator[Service]:
    with log.open("w") as output:
        # In a session of its own it gets its own share of the CPU, as the operator does.
        process = await asyncio.create_subprocess_exec(
            *("setpriv", *privileges, "--pdeathsig=KILL", *command),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env=environment,
            start_new_session=True,
        )
    try:
        yield Service(process, log)
    finally:
        try:
            with suppress(ProcessLookupError, TimeoutError):
                # On SIGTERM, PostgreSQL would wait for its clients.
                process.send_signal(signal.SIGINT)
                await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
