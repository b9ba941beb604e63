"""Remembers the pods of Jobs that are taken away. One can come and go between two passes of the Job's owner."""

from collections.abc import Sequence

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import CONTINUOUS_JOBS, JOBS, controller_of
from rondo.controllers.context import Change, Store
from rondo.workloads.instances.removals import PodRemoval, Removals, may_be_removed
from rondo.workloads.pods import Pod

_MOST_FOR_A_JOB = 1000  # the rest are looked up in Events, as after a restart


class RemovedPods:
    def __init__(self, cache: Store) -> None:
        self._cache = cache
        self._removals: dict[Key, dict[str, PodRemoval]] = {}  # by Job, for as long as it exists, and by pod

    def of(self, namespace: str, jobs: Sequence[Json]) -> Removals:
        keys = (Key(namespace, job["metadata"]["name"]) for job in jobs) if self._removals else ()
        return {key.name: dict(self._removals[key]) for key in keys if key in self._removals}

    def child_changed(self, change: Change) -> None:
        body = change.body
        if change.resource == JOBS:
            if body is None or (change.before and change.before["metadata"]["uid"] != body["metadata"]["uid"]):
                self._removals.pop(change.key, None)
        elif body and change.owner and change.owner.resource != CONTINUOUS_JOBS and may_be_removed(body):
            self._note(change, body)

    def _note(self, change: Change, body: Json) -> None:
        controller = controller_of(body)
        job = Key(change.key.namespace, controller["name"] if controller else "")
        if self._cache.version(JOBS, job) is None:
            return
        known, name = self._removals.setdefault(job, {}), change.key.name
        before = Pod.model_validate(change.before) if change.before else None
        removal = PodRemoval.of(Pod.model_validate(body), before, known.get(name))
        if removal and (name in known or len(known) < _MOST_FOR_A_JOB):
            known[name] = removal
