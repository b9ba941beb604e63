"""The Jobs and pods that a user can see, which tell whether the operator has recorded their ends."""

from collections.abc import Iterable

from rondo.api.base import Json
from rondo.api.names import CONTINUOUS_JOB_LABEL, SCHEDULED_JOB_LABEL, Key
from rondo.api.resources import CONTINUOUS_JOBS, JOBS, PODS, SCHEDULED_JOBS, key_of
from rondo.client.packing import Packer, is_packed, unpacked
from rondo.kube.api import EventType, WatchEvent
from rondo.workloads.read_fields import only

# For each kind of job: the kind of its children, and the label that they all carry.
CHILDREN = {SCHEDULED_JOBS: (JOBS, SCHEDULED_JOB_LABEL), CONTINUOUS_JOBS: (PODS, CONTINUOUS_JOB_LABEL)}

_METADATA = ("namespace", "name", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds")


class SeenChildren:
    """Those of one kind of job."""

    def __init__(self) -> None:
        self._bodies: dict[Key, Json] = {}
        self._packer = Packer()
        self._listed: set[str | None] = set()
        self._deleted_at: dict[Key, float] = {}

    def replace(self, namespace: str | None, bodies: Iterable[Json]) -> None:
        self.forget(namespace)
        self._bodies |= {key_of(body): self.trimmed(body) for body in bodies}
        self._listed.add(namespace)

    def forget(self, namespace: str | None) -> None:
        self._bodies = {key: body for key, body in self._bodies.items() if namespace not in (None, key.namespace)}
        self._listed.discard(namespace)

    def apply(self, namespace: str | None, change: WatchEvent, now: float, patience: float) -> None:
        if change.type == EventType.LISTED:
            self.replace(namespace, change.items)
        elif change.type == EventType.LOST:
            self.forget(namespace)
        elif change.type == EventType.DELETED:
            self._bodies.pop(key := key_of(change.items[0]), None)
            self._deleted_at = {each: at for each, at in self._deleted_at.items() if now - at <= patience} | {key: now}
        else:
            self._bodies[key_of(change.items[0])] = self.trimmed(change.items[0])

    def named(self, namespace: str, names: Iterable[str], before: float) -> dict[str, Json | None]:
        """None for one that is gone. Those that are out of sight, or were seen to go after `before`, are left out."""
        keys = [Key(namespace, name) for name in names] if self._listed & {None, namespace} else []
        bodies = {key.name: self._bodies.get(key) for key in keys if self._deleted_at.get(key, before) <= before}
        return {name: body and unpacked(body) for name, body in bodies.items()}

    def trimmed(self, body: Json) -> Json:
        if is_packed(body):
            return body
        return self._packer.pack({"metadata": only(body["metadata"], _METADATA), "status": body.get("status") or {}})
