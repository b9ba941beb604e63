"""The part: installs Airflow and PostgreSQL, and measures the delays and then the cost of doing nothing."""

import asyncio
import tempfile
from pathlib import Path

from benchmarks.airflow_peer import delays, idle
from benchmarks.airflow_peer.deployment import Programs
from benchmarks.airflow_peer.installation import install_airflow, install_postgres
from benchmarks.stage import Stage


async def measure(stage: Stage) -> None:
    airflow = await asyncio.to_thread(install_airflow)
    with tempfile.TemporaryDirectory(prefix="rondo-programs-") as name:
        # PostgreSQL's user must be able to reach its programs.
        await asyncio.to_thread(Path(name).chmod, 0o755)
        programs = Programs(airflow, await asyncio.to_thread(install_postgres, Path(name, "postgresql")))
        await delays.measure(stage, programs)
        await idle.measure(stage, programs)
