"""Who holds the slots of the Pool that an instance waits for, and who is next."""

from typing import NamedTuple

from rondo.api.commands import Command, kubectl
from rondo.api.names import Key
from rondo.api.pool import Candidate, Holder, Pool
from rondo.api.resources import POOLS
from rondo.client.catalog import Catalog
from rondo.client.explain.instances import InstanceView
from rondo.errors import count

_SHOWN_HOLDERS = 8


class PoolLine(NamedTuple):
    state: str
    message: str
    command: Command | None = None
    holders: tuple[Holder, ...] = ()
    next: Candidate | None = None
    """The first of the queue, if that is another instance."""


def pool_line(catalog: Catalog, key: Key, waiter: InstanceView) -> PoolLine:
    look = kubectl("See which jobs hold the slots, and which are queued", key.namespace, "describe", f"pool/{key.name}")
    pool = catalog.subject(POOLS, key) if catalog.body(POOLS, key) else None
    if not isinstance(pool, Pool):
        why = "you may not list Pools" if key.namespace in catalog.hidden_pools else "the Pool could not be read"
        return PoolLine("Hidden", f"{why}, so the jobs that hold its slots or are queued cannot be shown")
    slots, status = pool.spec.slots, pool.status
    places = ((each.scheduled_job, each.planned_time) for each in status.next)
    place = next((index for index, each in enumerate(places, 1) if each == (waiter.key.name, waiter.planned)), None)
    parts = [f"{status.used:,} of {count(slots, 'slot')} held" if slots else "it is paused by slots: 0"]
    if place:
        parts.append(
            f"this instance is {'next' if place == 1 else f'number {place}'} of {status.queued:,} in the queue"
        )
    elif status.queued:
        parts.append(f"{count(status.queued, 'instance')} in the queue")
    command = look if status.used > _SHOWN_HOLDERS else None
    if not slots:
        command = kubectl("When its jobs may run again, raise slots", key.namespace, "edit", f"pool/{key.name}")
    first = status.next[0] if status.next and place != 1 else None
    return PoolLine("Full" if slots else "Paused", "; ".join(parts), command, status.holders[:_SHOWN_HOLDERS], first)
