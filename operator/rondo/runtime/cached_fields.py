"""Cuts objects down to the fields that decisions read, before they are cached."""

from rondo.api.base import Json
from rondo.api.names import GROUP
from rondo.api.resources import JOBS, PODS, Resource
from rondo.workloads.holding import KUEUE_LABEL
from rondo.workloads.pods import EVICTIONS_ANNOTATION, INDEX_ANNOTATION
from rondo.workloads.read_fields import of_job, of_pod, only
from rondo.workloads.tracking import LAST_APPLIED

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
_KEPT_KEYS = (f"{GROUP}/", INDEX_ANNOTATION, EVICTIONS_ANNOTATION)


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
        # The labels are for selectors too. The rest is only sent back with each status: see `Api.put_status`.
        metadata |= only(body["metadata"], ("labels", "finalizers"))
        annotations = body["metadata"].get("annotations") or {}
        if others := annotations.keys() - {*metadata["annotations"], LAST_APPLIED}:  # that is a copy of the spec
            metadata["otherAnnotations"] = only(annotations, sorted(others))
        if when := edited_at(body["metadata"]):
            metadata["editedAt"] = when
    return {"metadata": metadata, "spec": spec, "status": status}


def edited_at(metadata: Json) -> str | None:
    """The last write of anyone who owns a part of the spec, if it came after the last write of the status.

    So the time is never earlier than an edit that set a field. An edit that only removes fields leaves no time.
    """
    entries = [each for each in metadata.get("managedFields") or () if each.get("time")]
    reported = max((each["time"] for each in entries if each.get("subresource") == "status"), default=None)
    edited: str = max((each["time"] for each in entries if "f:spec" in (each.get("fieldsV1") or ())), default="")
    # The API server writes all of them in UTC and in one format, so they compare as text.
    return edited if reported and edited > reported else None
