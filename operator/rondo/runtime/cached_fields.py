"""Cuts objects down to the fields that decisions read, before they are cached."""

from collections.abc import Iterable

from rondo.api.base import Json
from rondo.api.names import GROUP
from rondo.api.resources import JOBS, PODS, Resource
from rondo.runtime.edit_time import edited_at
from rondo.workloads.holding import KUEUE_LABEL
from rondo.workloads.pods import INDEX_ANNOTATION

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
_JOB_SPEC = ("suspend", "activeDeadlineSeconds", "completions", "parallelism", "podFailurePolicy")
_JOB_LIMITS = ("backoffLimit", "backoffLimitPerIndex")
_POD_SPEC = ("nodeName", "restartPolicy", "activeDeadlineSeconds", "terminationGracePeriodSeconds", "schedulingGates")
_KEPT_KEYS = (f"{GROUP}/", INDEX_ANNOTATION)
_PROBES = ("livenessProbe", "startupProbe")
_CONTAINER = ("name", "restartPolicy", *_PROBES)
_POD_STATUS = ("phase", "reason", "message", "startTime", "conditions")


def trimmed(resource: Resource, body: Json) -> Json:
    metadata = _only(body["metadata"], _METADATA)
    for field in ("labels", "annotations"):
        given = body["metadata"].get(field) or {}
        metadata[field] = {name: value for name, value in given.items() if name.startswith(_KEPT_KEYS)}
    if resource not in (JOBS, PODS):
        metadata["labels"] = body["metadata"].get("labels") or {}  # for selectors
        if when := edited_at(body["metadata"]):
            metadata["editedAt"] = when
    spec, status = body.get("spec") or {}, body.get("status") or {}
    if resource == JOBS:
        metadata["labels"] |= _only(body["metadata"].get("labels") or {}, (KUEUE_LABEL,))
        spec, status = (
            _only(spec, _JOB_SPEC + _JOB_LIMITS),
            _only(status, ("conditions", "startTime", "active", "succeeded", "failed")),
        )
    elif resource == PODS:
        spec = _only(spec, _POD_SPEC) | _each(spec, ("containers", "initContainers"), _CONTAINER)
        for container in (*spec.get("containers", ()), *spec.get("initContainers", ())):
            # It matters only that there is a probe.
            container.update({probe: {} for probe in _PROBES if probe in container})
        status = _only(status, _POD_STATUS) | _each(
            status, ("containerStatuses", "initContainerStatuses"), ("name", "state", "lastState")
        )
    return {"metadata": metadata, "spec": spec, "status": status}


def _only(source: Json, fields: Iterable[str]) -> Json:
    return {field: source[field] for field in fields if source.get(field) is not None}


def _each(source: Json, lists: Iterable[str], fields: tuple[str, ...]) -> Json:
    return {name: [_only(item, fields) for item in source[name]] for name in lists if source.get(name)}
