"""Cuts objects down to the fields that decisions read, before they are cached."""

from rondo.api.base import Json
from rondo.api.names import GROUP
from rondo.api.resources import JOBS, PODS, Resource
from rondo.runtime.edit_time import edited_at
from rondo.workloads.holding import KUEUE_LABEL
from rondo.workloads.pods import INDEX_ANNOTATION
from rondo.workloads.read_fields import of_job, of_pod, only

_METADATA = (
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "ownerReferences",
)
_KEPT_KEYS = (f"{GROUP}/", INDEX_ANNOTATION)


def trimmed(resource: Resource, body: Json) -> Json:
    metadata = only(body["metadata"], _METADATA)
    for field in ("labels", "annotations"):
        given = body["metadata"].get(field) or {}
        metadata[field] = {name: value for name, value in given.items() if name.startswith(_KEPT_KEYS)}
    spec, status = body.get("spec") or {}, body.get("status") or {}
    if resource == JOBS:
        metadata["labels"] |= only(body["metadata"].get("labels") or {}, (KUEUE_LABEL,))
        spec, status = of_job(spec, status)
    elif resource == PODS:
        spec, status = of_pod(spec, status)
    else:
        metadata["labels"] = body["metadata"].get("labels") or {}  # for selectors
        if when := edited_at(body["metadata"]):
            metadata["editedAt"] = when
    return {"metadata": metadata, "spec": spec, "status": status}
