"""Pools, with who holds their slots and who is next."""

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.pool import Pool
from rondo.api.resources import POOLS
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.others import listing


def pools(inputs: ViewInputs, query: Query) -> Json:
    def detail(key: Key) -> Json:
        pool = inputs.catalog.subject(POOLS, key)
        if not isinstance(pool, Pool):
            return {}
        status = pool.status
        return {
            "slots": pool.spec.slots,
            "used": status.used,
            "queued": status.queued,
            "holders": [
                _instance(inputs, Key(key.namespace, one.scheduled_job), one.planned_time) for one in status.holders
            ],
            "next": [
                _instance(inputs, Key(key.namespace, one.scheduled_job), one.planned_time) | {"priority": one.priority}
                for one in status.next
            ],
        }

    return listing(inputs, query, POOLS, detail)


def _instance(inputs: ViewInputs, key: Key, time: int | None) -> Json:
    instances = inputs.instances(key)
    manual = next((run.origin for run in instances.manual() if run.planned == time), None) if instances else None
    return {**key._asdict(), "time": time, "manual": manual, "zone": instances.zone.key if instances else None}
