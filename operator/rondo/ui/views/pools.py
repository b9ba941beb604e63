"""Pools, with who holds their slots and who is next."""

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.pool import Candidate, Holder, Pool
from rondo.api.resources import POOLS
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.others import listing


def pools(inputs: ViewInputs, query: Query) -> Json:
    def detail(pool: Pool) -> Json:
        status, namespace = pool.status, pool.metadata.namespace
        return {
            "slots": pool.spec.slots,
            "used": status.used,
            "queued": status.queued,
            "holders": [_instance(inputs, namespace, one) for one in status.holders],
            "next": [_instance(inputs, namespace, one) | {"priority": one.priority} for one in status.next],
        }

    return listing(inputs, query, POOLS, detail)


def _instance(inputs: ViewInputs, namespace: str, entry: Holder | Candidate) -> Json:
    key, time = Key(namespace, entry.scheduled_job), entry.planned_time
    instances = inputs.instances(key)
    manual = next((run.origin for run in instances.manual() if run.planned == time), None) if instances else None
    return {**key._asdict(), "time": time, "manual": manual, "zone": instances.zone.key if instances else None}
