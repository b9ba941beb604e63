"""A PostgreSQL with its defaults. Like the test cluster's etcd, it syncs every commit, to files in memory."""

import asyncio
import os
import pwd
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.airflow_peer.service import Service, running
from benchmarks.client import PATIENCE_SECONDS
from tests.cluster.programs import run

_ROLE = "airflow"


@dataclass
class Postgres:
    programs: Path
    folder: Path
    service: Service

    @property
    def url(self) -> str:
        return f"postgresql+psycopg2://{_ROLE}@/postgres?host={self.folder}"

    async def query(self, statement: str) -> str:
        where = (f"--host={self.folder}", f"--username={_ROLE}", "--dbname=postgres")
        psql = (self.programs / "psql", *where, "--no-psqlrc", "--tuples-only", "--no-align", "--command", statement)
        return (await asyncio.to_thread(run, *psql, env={})).strip()

    async def count(self, rows: str) -> int:
        return int(await self.query(f"SELECT count(*) FROM {rows}"))


@asynccontextmanager
async def start_postgres(programs: Path) -> AsyncIterator[Postgres]:
    """It asks for no password, so it listens only on a socket in a folder that is closed to other users."""
    user = pwd.getpwnam("nobody")  # It refuses to run as root.
    privileges = (f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups")
    environment = {"PATH": os.environ["PATH"]}
    with tempfile.TemporaryDirectory(prefix="rondo-postgres-", dir="/dev/shm") as name:
        folder = Path(name)
        os.chown(folder, user.pw_uid, user.pw_gid)
        data = folder / "data"
        initdb = (programs / "initdb", f"--username={_ROLE}", "--auth=trust", "--encoding=UTF8", "--locale=C", data)
        async with running(initdb, folder / "initdb.log", environment, privileges) as service:
            await service.finish()
        server = (programs / "postgres", "-D", data, "-k", folder, "--listen_addresses=")
        async with running(server, folder / "postgres.log", environment, privileges) as service:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while "ready to accept connections" not in service.log.read_text():
                    service.check()
                    await asyncio.sleep(0.1)
            yield Postgres(programs, folder, service)
