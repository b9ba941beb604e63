"""The real commands against the real reconcilers, on paper. The operator does all it can after each write, so whatever
could start between two writes does."""

import asyncio
import json
import shlex
import time
from contextlib import asynccontextmanager

from typer.testing import CliRunner

from rondo.cli.main import app
from rondo.cli.options import Target
from rondo.cli.output import tell
from rondo.client.cluster.session import Session
from rondo.client.cluster.watcher import Watcher
from rondo.kube.api import EventType, WatchEvent
from rondo.kube.errors import Forbidden
from tests.unit.kinds.pipeline.support import Server, World


class Interrupted(BaseException):
    pass


class _Client(Server):
    def __init__(self, cluster):
        super().__init__(cluster.world)
        self.cluster, self.watches = cluster, []

    async def list(self, resource, namespace, labels="", fields=""):
        if resource in self.cluster.forbidden:
            raise Forbidden(403, "forbidden")
        if "=" not in labels:
            listing = await super().list(resource, namespace, "", fields)
            return listing._replace(
                items=[each for each in listing.items if labels in ("", *each["metadata"].get("labels", ()))]
            )
        return await super().list(resource, namespace, labels, fields)

    async def create(self, resource, body, *, dry_run=False):
        return await self._then_settle(super().create(resource, body, dry_run=dry_run), counts=not dry_run)

    async def patch(self, resource, key, patch):
        return await self._then_settle(super().patch(resource, key, patch))

    async def delete(self, resource, key, uid, *, foreground=False):
        return await self._then_settle(super().delete(resource, key, uid))

    async def _then_settle(self, write, counts=True):
        reply = await write
        await self.world.settle(0)
        for queue in self.watches:
            queue.put_nowait(None)
        self.cluster.writes_left -= counts
        if self.cluster.writes_left == 0:
            raise Interrupted
        return reply


class _Session(Session):
    async def user(self):
        return "ann"

    def watch(self, resource, namespaces, labels="", fields=""):
        async def stream():
            self.kube.watches.append(changes := asyncio.Queue())
            while True:
                yield WatchEvent(EventType.LISTED, (await self.kube.list(resource, "default", labels, fields)).items)
                await changes.get()

        return Watcher({"default": stream()}, self.patience)


class PaperCluster:
    """It has the hourly Pipeline `p`, created at 00:30."""

    def __init__(self, monkeypatch, *tasks, **spec):
        self.world = World(*tasks, **spec)
        self.forbidden, self.writes_left = [], -1

        @asynccontextmanager
        async def connect(_):
            yield _Session(_Client(self), "default", 1, [], tell)

        monkeypatch.setattr(Target, "connect", connect)
        monkeypatch.setattr(time, "time", lambda: self.world.now)
        self.settle()

    def __call__(self, line, code=0):
        result = CliRunner().invoke(app, shlex.split(line), prog_name="rondo", catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    def json(self, line):
        return json.JSONDecoder().raw_decode(CliRunner().invoke(app, [*shlex.split(line), "-o", "json"]).stdout)[0]

    def states(self, job="pipeline/p"):
        return " ".join(each["state"] for each in self.json(f"instances {job}"))

    def settle(self):
        asyncio.run(self.world.settle())

    def until(self, clock):
        asyncio.run(self.world.until(clock))

    def finish(self, *names, failed=False):
        asyncio.run(self.world.finish(*names, failed=failed) if names else self.world.finish_all())

    def new_starts(self):
        started, self.world.started = self.world.started, []
        return started
