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

_IDLE_SECONDS = 0.05


class Interrupted(BaseException):
    pass


class _Client(Server):
    def __init__(self, cluster):
        super().__init__(cluster.world)
        self.cluster, self.watches = cluster, cluster.watches

    async def list(self, resource, namespace, labels="", fields=""):
        if resource in self.cluster.forbidden:
            raise Forbidden(403, "forbidden")
        if labels.startswith("!"):
            listing = await super().list(resource, namespace, "", fields)
            return listing._replace(
                items=[each for each in listing.items if labels[1:] not in each["metadata"].get("labels", ())]
            )
        if "=" not in labels:
            listing = await super().list(resource, namespace, "", fields)
            return listing._replace(
                items=[each for each in listing.items if labels in ("", *each["metadata"].get("labels", ()))]
            )
        return await super().list(resource, namespace, labels, fields)

    async def large_list(self, resource, namespace, *, as_table=False):
        """Every listing of jobs passes for a large one, so that each test of `list --trouble` checks what it skips."""
        return None if as_table else {"items": (await self.list(resource, namespace)).items}

    async def create(self, resource, body, *, dry_run=False):
        self._authorize(resource)
        return await self._then_settle(super().create(resource, body, dry_run=dry_run), counts=not dry_run)

    async def patch(self, resource, key, patch):
        self._authorize(resource)
        return await self._then_settle(super().patch(resource, key, patch))

    def _authorize(self, resource):
        if resource in (*self.cluster.forbidden, *self.cluster.read_only):
            raise Forbidden(403, "forbidden")

    async def delete(self, resource, key, uid, *, foreground=False):
        return await self._then_settle(super().delete(resource, key, uid))

    async def _then_settle(self, write, counts=True):
        reply = await write
        await self.world.settle(0)
        self.cluster.writes_left -= counts
        if self.cluster.writes_left == 0:
            raise Interrupted
        return reply


class _Session(Session):
    async def user(self):
        return "ann"

    def watch(self, resource, namespaces, labels="", fields=""):
        async def stream():
            world, changes = self.kube.world, asyncio.Queue()
            first = await self.kube.list(resource, "default", labels, fields)
            self.kube.watches.append(changes)
            yield WatchEvent(EventType.LISTED, first.items)
            while True:
                try:
                    async with asyncio.timeout(_IDLE_SECONDS):
                        kind, body = await changes.get()
                except TimeoutError:  # the command waits, so time passes
                    await world.settle(1)
                    continue
                if kind == resource and body and not labels and fields == f"metadata.name={body['metadata']['name']}":
                    yield WatchEvent(EventType.CHANGED, [body])
                elif kind == resource and (labels or not body):
                    yield WatchEvent(
                        EventType.LISTED, (await self.kube.list(resource, "default", labels, fields)).items
                    )

        return Watcher({"default": stream()}, self.patience)


class PaperCluster:
    """It has the hourly Pipeline `p`, created at 00:30."""

    def __init__(self, monkeypatch, *tasks, **spec):
        self.world = World(*tasks, **spec)
        self.forbidden, self.read_only, self.writes_left = [], [], -1

        self.watches = []
        for change in ("store", "remove"):
            setattr(self.world, change, self._watched(getattr(self.world, change)))

        @asynccontextmanager
        async def connect(_):
            self.watches.clear()
            yield _Session(_Client(self), "default", 1, [], tell)

        monkeypatch.setattr(Target, "connect", connect)
        monkeypatch.setattr(time, "time", lambda: self.world.now)
        self.settle()

    def _watched(self, change):
        def watched(resource, what):
            body = change(resource, what)
            for queue in self.watches:
                queue.put_nowait((resource, body))
            return body

        return watched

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

    def with_quick_jobs(self, failing=()):
        """From now on each Job ends as soon as it has begun, so that a command can wait for it."""
        world, settle = self.world, self.world.settle

        async def settle_and_finish(seconds=2):
            await settle(max(seconds, 2))
            for body in world.running()[:1]:
                name = world._instance(body)[0]
                await world.finish(name, failed=name in failing)

        world.settle = settle_and_finish

    def new_starts(self):
        started, self.world.started = self.world.started, []
        return started
