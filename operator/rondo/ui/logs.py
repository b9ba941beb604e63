"""The end of what a job's pods have logged."""

import asyncio
import re
from contextlib import aclosing

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import Resource, key_of
from rondo.client.catalog import Catalog
from rondo.client.cluster.fetch import choose_pods, pods_of
from rondo.client.explain.instances import Instances, InstanceView
from rondo.client.explain.record.lost_output import no_output, unreadable
from rondo.kube.client import Kube
from rondo.kube.errors import ApiError, Forbidden
from rondo.kube.streams import pod_log
from rondo.ui.problems import in_words
from rondo.workloads.pod_logs import started_containers

_PODS = 2  # the latest, and the failure that it may be a retry of
_LINES = 500
_KEPT_BYTES = 200_000
_READ_BYTES = 5_000_000
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


async def read_logs(
    kube: Kube, catalog: Catalog, resource: Resource, key: Key, instance: InstanceView | None, now: int
) -> Json:
    """Newest pod first."""
    try:
        pods = choose_pods(await pods_of(kube, catalog, resource, key), instance)[::-1][:_PODS]
        if not pods and instance:
            cause = await no_output(kube, Instances(catalog, key, now), instance, "this instance", None)
            return {"problem": f"{cause[0].upper()}{cause[1:]}."}
    except ApiError as error:
        return {"problem": _explain(error)}
    if not pods:
        return {"problem": "It has no pod."}
    return {"logs": [log for logs in await asyncio.gather(*(_of_pod(kube, pod) for pod in pods)) for log in logs]}


async def _of_pod(kube: Kube, body: Json) -> list[Json]:
    if started := started_containers(body):
        return [await _of_container(kube, key_of(body), name) for name in started]
    cause = unreadable(body)
    return [{"pod": key_of(body).name, "problem": f"It {cause}" if cause else "Starting."}]


async def _of_container(kube: Kube, pod: Key, container: str) -> Json:
    source = {"pod": pod.name, "container": container}
    try:
        async with aclosing(pod_log(kube, pod, container, tail=_LINES, limit_bytes=_READ_BYTES)) as chunks:
            data = b"".join([chunk async for chunk in chunks])
    except ApiError as error:
        return source | {"problem": _explain(error)}
    text = _TERMINAL_CODES.sub("", data[-_KEPT_BYTES:].decode(errors="replace"))
    return source | {"text": text, "isPartial": len(data) > _KEPT_BYTES or data.count(b"\n") >= _LINES}


def _explain(error: ApiError) -> str:
    cure = ". To see logs, ask for the rights to list pods and get pods/log." if isinstance(error, Forbidden) else ""
    return in_words(error) + cure
