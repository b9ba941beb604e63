"""Asking the operator for something by annotation, without losing anyone else's request."""

import time
from typing import TYPE_CHECKING, NamedTuple

from rondo.api.base import Json
from rondo.api.names import REQUEST_ANNOTATION, RUN_NOW_ANNOTATION, Key, echo
from rondo.api.resources import SCHEDULED_JOBS, Resource
from rondo.cli.failures import OPERATOR_HINT, ExitCode, Failure, saving
from rondo.cli.waiting import Watcher
from rondo.kube.errors import Conflict

if TYPE_CHECKING:
    from rondo.cli.session import Session


class Channel(NamedTuple):
    """An annotation, and the field of status that echoes its last handled value."""

    annotation: str
    echo_field: str

    def unhandled(self, body: Json) -> str | None:
        value: str | None = body["metadata"].get("annotations", {}).get(self.annotation)
        return value if value and echo(value) != body.get("status", {}).get(self.echo_field) else None


RUN_NOW = Channel(RUN_NOW_ANNOTATION, "lastHandledRunNow")
REQUEST = Channel(REQUEST_ANNOTATION, "lastHandledRequest")


class Watched:
    """One object under a watch. Reading it fails once it has been deleted, or replaced by another of its name."""

    def __init__(self, session: "Session", watcher: Watcher, resource: Resource, key: Key) -> None:
        self.session, self.watcher, self.resource, self.key = session, watcher, resource, key
        self._uid = (session.world.body(resource, key) or {})["metadata"]["uid"]

    @property
    def body(self) -> Json:
        body = self.watcher.bodies.get(self.key)
        if body is None or body["metadata"]["uid"] != self._uid:
            raise Failure(f"{self.resource.kind} {self.key.name} has been deleted")
        return body

    async def ask(self, channel: Channel, value: str) -> Json:
        """Returns once the operator has handled the value, with the object as it was when that was written."""
        written = await self._write(channel, value)
        # Only a handled value is overwritten, so one that has gone again has been handled too.
        sent = int(written["metadata"]["resourceVersion"])

        def is_handled() -> bool:
            return int(self.body["metadata"]["resourceVersion"]) >= sent and channel.unhandled(self.body) != value

        if not await self.watcher.until(is_handled):
            message = f"no answer in {self.session.patience} s, and the request stays on {self.key.name} until there is"
            raise Failure(f"{message}: {OPERATOR_HINT}", ExitCode.NO_OPERATOR)
        return written

    async def _write(self, channel: Channel, value: str) -> Json:
        deadline, stale = time.monotonic() + self.session.patience, None
        look = f"rondo {'instances' if self.resource == SCHEDULED_JOBS else 'why'} {self.key.name}"

        def is_free() -> bool:
            return self.body["metadata"]["resourceVersion"] != stale and not channel.unhandled(self.body)

        while time.monotonic() < deadline and await self.watcher.until(is_free):
            stale = self.body["metadata"]["resourceVersion"]
            patch = {"metadata": {"resourceVersion": stale, "annotations": {channel.annotation: value}}}
            try:
                return await saving(self.session.kube.patch(self.resource, self.key, patch), look)
            except Conflict:
                self.watcher.catch_up()
        message = f"an earlier request on {self.key.name} is still unanswered, so this one was not sent"
        raise Failure(f"{message}: {OPERATOR_HINT}", ExitCode.NO_OPERATOR)
