"""Reports an object that cannot be read, and leaves the rest of its status exactly as it is."""

from contextlib import suppress

from pydantic import ValidationError

from rondo.api.base import Condition, Json, ObjectMeta
from rondo.api.conditions import READY, STALLED, Event, Finding, condition
from rondo.api.resources import Resource
from rondo.controllers.context import Context


async def report_unreadable(context: Context, resource: Resource, body: Json, finding: Finding) -> None:
    metadata = ObjectMeta.model_validate(body["metadata"])
    status = body.get("status") or {}
    old, others = [], []
    for stored in status.get("conditions") or ():
        if stored.get("type") in (READY, STALLED):
            with suppress(ValidationError):
                old.append(Condition.model_validate(stored))
        else:
            others.append(stored)
    new = [
        condition(old, READY, False, finding, metadata.generation, context.now()),
        condition(old, STALLED, True, finding, metadata.generation, context.now()),
    ]
    if new != old:
        await context.defer()
        await context.save_status(resource, metadata, status | {"conditions": [c.to_json() for c in new] + others})
        await context.emit(resource, metadata, [Event(finding.reason, finding.message, warning=True)])
