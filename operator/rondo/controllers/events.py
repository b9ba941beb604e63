"""Sends the Events of Rondo's own objects."""

import logging

from rondo.api.base import ObjectMeta, format_instant
from rondo.api.conditions import Event, clip
from rondo.api.resources import (
    EVENTS,
    Resource,
)
from rondo.kube.api import Api
from rondo.kube.errors import ApiError

logger = logging.getLogger(__name__)


async def send_event(api: Api, resource: Resource, about: ObjectMeta, event: Event, now: float) -> None:
    """One that cannot be sent is only logged."""
    where = {"kind": resource.kind, "object": str(about.key), "reason": event.reason}
    logger.log(logging.WARNING if event.warning else logging.INFO, "%s", event.message, extra=where)
    when = format_instant(int(now))
    body = {
        "metadata": {"namespace": about.namespace, "generateName": f"{about.name[:40].rstrip('.-')}-"},
        "involvedObject": {
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "namespace": about.namespace,
            "name": about.name,
            "uid": about.uid,
        },
        "type": "Warning" if event.warning else "Normal",
        "reason": event.reason,
        "message": clip(event.message),
        "source": {"component": "rondo"},
        "firstTimestamp": when,
        "lastTimestamp": when,
        "count": 1,
    }
    try:
        await api.create(EVENTS, body)
    except ApiError as error:
        logger.warning("cannot record an Event: %s", error, extra=where)
