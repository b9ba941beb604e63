"""An Airflow with a home and a database of its own, whose components are started one by one."""

import asyncio
import os
import secrets
import shutil
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import aiohttp

from benchmarks.airflow_peer.postgres import Postgres, start_postgres
from benchmarks.airflow_peer.service import Service, running
from benchmarks.airflow_peer.settings import Settings, as_environment
from benchmarks.client import PATIENCE_SECONDS
from tests.cluster import HarnessError


class Programs(NamedTuple):
    airflow: Path
    postgres: Path


class Airflow:
    def __init__(self, command: Path, home: Path, database: Postgres, settings: Settings) -> None:
        self.database = database
        self._command = command
        self._home = home
        self._handovers = home / "handovers"
        self._handovers.touch()
        self._services = [database.service]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._url = f"http://127.0.0.1:{port}"
        wiring = {
            "database.sql_alchemy_conn": database.url,
            "api.host": "127.0.0.1",
            "api.port": port,
            "api.base_url": self._url,
            "api_auth.jwt_secret": secrets.token_hex(64),
            "core.hostname_callable": "socket.gethostname",  # The default asks DNS.
        }
        # Nothing else is inherited, so that no setting can lead to somebody's real Airflow.
        self._environment = {
            "PATH": f"{command.parent}{os.pathsep}{os.environ['PATH']}",
            **dict.fromkeys(("HOME", "AIRFLOW_HOME", "TMPDIR"), str(home)),
            "HANDOVERS_FILE": str(self._handovers),
            **as_environment({**settings, **wiring}),
        }

    @asynccontextmanager
    async def component(self, *arguments: str) -> AsyncIterator[Service]:
        log = self._home / f"{arguments[0]}-{len(self._services)}.log"
        async with running((self._command, *arguments), log, self._environment) as service:
            self._services.append(service)
            try:
                yield service
            finally:
                self._services.remove(service)

    async def run(self, *arguments: str) -> None:
        async with self.component(*arguments) as service:
            await service.finish()

    @asynccontextmanager
    async def scheduler(self) -> AsyncIterator[Service]:
        """Yields once it is in its loop, which it shows by a heartbeat later than the one that it starts with."""
        beating = (
            f"job WHERE job_type = 'SchedulerJob' AND start_date > to_timestamp({time.time()})"
            " AND latest_heartbeat > start_date + interval '2 seconds'"
        )
        async with self.component("scheduler", "--skip-serve-logs") as service:
            await self._wait_for_rows(beating, 1)
            yield service

    @asynccontextmanager
    async def api_server(self) -> AsyncIterator[Service]:
        async def answers() -> bool:
            try:
                async with aiohttp.request("GET", f"{self._url}/api/v2/monitor/health") as response:
                    return response.ok
            except aiohttp.ClientConnectionError:
                return False

        async with self.component("api-server") as service:
            await self._until(answers, "the API server")
            yield service

    async def wait_for_dags(self, count: int) -> None:
        async def parsed() -> bool:
            if errors := await self.database.query("SELECT stacktrace FROM import_error"):
                raise HarnessError(f"Airflow could not read a DAG file:\n{errors[-3000:]}")
            return await self.database.count("serialized_dag") == count

        await self._until(parsed, f"{count} DAGs")
        # Autovacuum would get to it within a minute. Until then the planner takes the tables for empty.
        await self.database.query("ANALYZE")

    async def make_due(self, prefix: str, due: int) -> None:
        """Sets the next run as the DAG processor would. Editing the schedules would mean parsing them all again."""
        columns = ("", "_create_after", "_data_interval_start", "_data_interval_end")
        changes = ", ".join(f"next_dagrun{column} = to_timestamp({due})" for column in columns)
        self._handovers.write_text("")
        await self.database.query(f"UPDATE dag SET {changes} WHERE dag_id LIKE '{prefix}-%'")

    async def handovers(self, count: int) -> list[float]:
        """The times, in order, at which the executor got its tasks since `make_due`, once there are that many."""

        async def enough() -> bool:
            return self._handovers.read_text().count("\n") >= count

        await self._until(enough, f"{count} tasks")
        times = sorted(float(line) for line in self._handovers.read_text().split())
        if len(times) > count:
            raise HarnessError(f"Airflow handed over {len(times)} tasks, and only {count} were due")
        return times

    async def end_runs(self) -> None:
        """Completes the tasks that are open, and waits until the scheduler has dealt with that."""
        await self.database.query(
            "UPDATE task_instance SET state = 'success', start_date = now(), end_date = now() WHERE state = 'queued'"
        )
        await self._wait_for_rows("dag_run WHERE state IN ('queued', 'running')", 0)
        if failed := await self.database.count("dag_run WHERE state <> 'success'"):
            raise HarnessError(f"{failed} of Airflow's runs failed")
        await self.database.query("ANALYZE")

    async def _wait_for_rows(self, rows: str, count: int) -> None:
        async def counted() -> bool:
            return await self.database.count(rows) == count

        await self._until(counted, f"{count} rows in {rows}")

    def check(self) -> None:
        for service in self._services:
            service.check()

    async def _until(self, condition: Callable[[], Awaitable[bool]], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not await condition():
            self.check()
            if time.monotonic() > deadline:
                raise HarnessError(f"gave up waiting for Airflow: {what}")
            await asyncio.sleep(0.5)


@asynccontextmanager
async def deploy(programs: Programs, settings: Settings, dag_files: Mapping[str, str]) -> AsyncIterator[Airflow]:
    """Only the database runs, and it has its tables but no DAG yet."""
    with tempfile.TemporaryDirectory(prefix="rondo-airflow-") as name:
        home = Path(name)
        for folder in ("dags", "config"):
            (home / folder).mkdir()
        for file, text in dag_files.items():
            (home / "dags" / file).write_text(text)
        # Airflow imports from this folder.
        shutil.copy(Path(__file__).with_name("recording_executor.py"), home / "config")
        async with start_postgres(programs.postgres) as database:
            airflow = Airflow(programs.airflow, home, database, settings)
            await airflow.run("db", "migrate")
            yield airflow
