"""Fills a Catalog from a cluster, with no more rights than the user has."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

from rondo.api.base import Json
from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.resources import OWNER_LABELS, PODS, SCHEDULED_JOBS, Resource, controller_of, key_of
from rondo.client.catalog import Catalog
from rondo.client.children import CHILDREN
from rondo.client.explain.health.liveness import awaited_children
from rondo.client.explain.instances import InstanceView
from rondo.client.explain.record.tries import is_try_of
from rondo.client.leaders import fetch_leaders
from rondo.kube.api import Api
from rondo.kube.errors import Forbidden
from rondo.workloads.instances.children import Try, is_pod_of, trigger_of
from rondo.workloads.pod_logs import of_last_owner, oldest_first

# A long chain would cost a round trip for each level.
_GETS_BEFORE_LISTING = 20
# Looking up one Job takes about as long as listing the Jobs that this many ScheduledJobs keep.
_JOBS_FOR_A_LOOK_UP = 5
_CALLS_AT_ONCE = 8


async def fetch_upstreams(api: Api, catalog: Catalog) -> None:
    """Add the upstreams in other namespaces, and theirs in turn. Those that the user may not read stay hidden."""

    async def fetch(key: Key) -> None:
        listing = listings.get(key.namespace)
        async with turns:
            with suppress(Forbidden):
                if body := await api.get(SCHEDULED_JOBS, key) if listing is None else listing.get(key):
                    catalog.put(SCHEDULED_JOBS, body)
                else:
                    catalog.remove(SCHEDULED_JOBS, key)

    turns = asyncio.Semaphore(_CALLS_AT_ONCE)
    asked: set[Key] = set()
    gets: Counter[str] = Counter()
    listings: dict[str, dict[Key, Json] | None] = {}
    read: Collection[Key] = catalog.keys(SCHEDULED_JOBS)
    while wanted := {up for key in read for up in catalog.upstreams(key) if catalog.is_hidden(up)} - asked:
        asked |= wanted
        gets.update(key.namespace for key in wanted)
        for namespace in {each for each, number in gets.items() if number > _GETS_BEFORE_LISTING} - listings.keys():
            listings[namespace] = None
            with suppress(Forbidden):
                listings[namespace] = {key_of(body): body for body in (await api.list(SCHEDULED_JOBS, namespace)).items}
        await asyncio.gather(*map(fetch, wanted))
        read = wanted


async def fetch_signs_of_life(api: Api, catalog: Catalog, everywhere: bool = False, left_out: int = 0) -> None:
    """Add what shows whether the operator is at work: the Jobs and pods that it follows, and its Lease.

    `left_out` counts the jobs at rest that the catalog lacks.
    """
    for kind, (resource, label) in CHILDREN.items():
        subjects = ((key, catalog.subject(kind, key)) for key in catalog.keys(kind))
        busy = {key: awaited_children(each) for key, each in subjects if not isinstance(each, Finding)}
        awaited = [key._replace(name=name) for key, names in busy.items() for name in names]
        scopes: Iterable[str | None] = [None] if everywhere and awaited else {key.namespace for key in awaited}
        for namespace in scopes:
            wanted = [key for key in awaited if namespace in (None, key.namespace)]
            try:
                # A listing would bring every Job that is kept, too.
                if len(wanted) <= max((len(busy) + left_out) // _JOBS_FOR_A_LOOK_UP, _GETS_BEFORE_LISTING):
                    found = await by_name(api, resource, wanted)
                else:
                    found = (await api.list(resource, namespace, label)).items
                catalog.children[kind].replace(namespace, found)
            except Forbidden:
                catalog.refusals.add((resource, namespace))
    catalog.leaders = await fetch_leaders(api, time.time())


async def by_name(api: Api, resource: Resource, keys: list[Key]) -> list[Json]:
    """As listings, so that it takes no other right than a whole listing does."""
    found: list[Json] = []
    for first in range(0, len(keys), _CALLS_AT_ONCE):
        batch = keys[first : first + _CALLS_AT_ONCE]
        calls = (api.list(resource, key.namespace, fields=f"metadata.name={key.name}") for key in batch)
        found += (body for listing in await asyncio.gather(*calls) for body in listing.items)
    return found


def pod_selector(resource: Resource, key: Key) -> str:
    return f"{OWNER_LABELS[resource]}={key.name}"


async def pods_of(api: Api, catalog: Catalog, resource: Resource, key: Key) -> list[Json]:
    """The pods that are left of a job, oldest first. A deleted namesake's count only while it has none of its own."""
    pods = oldest_first((await api.list(PODS, key.namespace, pod_selector(resource, key))).items)
    uid = (catalog.body(resource, key) or {}).get("metadata", {}).get("uid")
    return [pod for pod in pods if (owner := controller_of(pod)) and owner.get("uid") == uid] or pods


def choose_pods(pods: Iterable[Json], instance: InstanceView | None) -> list[Json]:
    """Those of an instance's latest run, oldest first. Without an instance, all."""
    pods = oldest_first(pods)
    if instance is None:
        return pods
    if instance.job:
        run = Try(instance.planned, instance.origin, instance.try_number or 1)
        return [pod for pod in pods if is_pod_of(pod, instance.job, run)]
    stamped = ((pod, Try.stamped_on(pod)) for pod in pods)
    return of_last_owner([pod for pod, run in stamped if run and is_try_of(instance, run, trigger_of(pod))])
