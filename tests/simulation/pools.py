"""Judges Pools by the Jobs and pods that exist, and never by the operator's count of them."""

from rondo.api.names import Key
from rondo.api.resources import JOBS, POOLS, SCHEDULED_JOBS
from tests.simulation.cluster import deleting, result_of
from tests.simulation.evidence import Violation


class Pools:
    def __init__(self, world, evidence):
        self._cluster, self._evidence, self._figures = world.cluster, evidence, world.figures

    def check_start(self, run, by):
        if run.pool is None:
            return
        others = [other for other in self._evidence.in_pool(run.pool) if other is not run]
        slots = max(
            pool["spec"]["slots"] if pool else 0 for pool in self._evidence.versions(POOLS, run.pool, by.watched)
        )
        if len(others) >= slots:
            raise Violation("pool", f"{run} started beside {', '.join(map(str, others))} in {slots} slots")
        self._figures["Jobs that filled a pool"] += len(others) + 1 == slots

    def has_room(self, view):
        if "pool" not in view.spec:
            return True
        pool = self._cluster.get(POOLS, key := Key(view.key.namespace, view.spec["pool"]))
        return pool is not None and len(self._holders(key)) < pool["spec"]["slots"]

    def check_at_rest(self):
        for key, pool in self._cluster.objects[POOLS].items():
            named = {one["job"] for one in pool["status"].get("holders", ())}
            if not deleting(pool) and named != (holders := self._holders(key)):
                raise Violation("slots", f"Pool {key} is held by {sorted(holders)}, and names {sorted(named)}")
        for key, body in self._cluster.objects[SCHEDULED_JOBS].items():
            parts = (one for part in ("active", "unstarted", "backfills") for one in body["status"].get(part, ()))
            if not deleting(body) and any(one.get("reason") == "PoolFull" for one in parts):
                self._figures["checks that met a full pool"] += 1
                if self.has_room(self._evidence.view(key)):
                    raise Violation("slots", f"{key} waits as PoolFull beside a free slot")

    def _holders(self, pool):
        """A slot is free once the Job has ended or gone too, which is a moment after its pods."""
        jobs = self._cluster.list(JOBS, pool.namespace, f"rondo.dev/pool={pool.name}").items
        unfinished = {job["metadata"]["name"] for job in jobs if not result_of(job)}
        return unfinished | {run.name for run in self._evidence.in_pool(pool)}
