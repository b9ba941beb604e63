"""The usual mistakes in Job and pod templates. The full verdict is the API server's, in the operator's dry run."""

from collections.abc import Iterator
from typing import Any

from rondo.api.base import Json
from rondo.api.markers import JOB_TEMPLATE, OBJECT_META, POD_TEMPLATE
from rondo.api.schema.crds import OPEN
from rondo.api.schema.kubernetes_types import kubernetes_types, reference, type_name
from rondo.errors import Flaw, did_you_mean, shown
from rondo.manifests.admission import metadata_flaws, schema_flaws
from rondo.manifests.quantities import parse_quantity
from rondo.manifests.template_rules import rule_flaws
from rondo.workloads.templates import TemplateError, pod_spec_with, stray_fields

_PLACES = {
    "io.k8s.api.batch.v1.JobSpec": "the Job's spec",
    "io.k8s.api.core.v1.PodSpec": "the pod's spec",
    "io.k8s.api.core.v1.Container": "a container",
}
_SECURITY_PLACES = {
    "io.k8s.api.core.v1.PodSecurityContext": "the pod's securityContext",
    "io.k8s.api.core.v1.SecurityContext": "a container's securityContext",
}
# Kubernetes' schema calls these required, and its API server does without them.
_OPTIONAL = {
    "HTTPHeader": "value",
    "Sysctl": "value",
    "SleepAction": "seconds",
    "PodFailurePolicyOnPodConditionsPattern": "status",
}


def template_flaws(template: Json, type_: str, path: str) -> list[Flaw]:
    """`type_` is JOB_TEMPLATE or POD_TEMPLATE."""
    flaws = [Flaw(*stray) for stray in stray_fields(template, type_, path)]
    # The operator's words for those fields stand alone.
    named = {flaw.field for flaw in flaws}
    flaws += (flaw for flaw in _flaws(template, reference(type_), path) if flaw.field not in named)
    if _has_error(flaws):
        return flaws
    if type_ == JOB_TEMPLATE:
        template, path = template["spec"]["template"], f"{path}.spec.template"
    try:
        pod_spec_with(template, path, {})
    except TemplateError as error:
        flaws.append(Flaw(error.field, error.complaint))
    return flaws


def _has_error(flaws: list[Flaw]) -> bool:
    return not all(flaw.warning for flaw in flaws)


def _flaws(value: Any, node: Json, path: str) -> list[Flaw]:
    """Judges a value by a node of Kubernetes' own schema."""
    type_ = type_name(node) or ""
    if type_ == OBJECT_META:
        return list(metadata_flaws(value, path))
    if type_.endswith(".Quantity"):
        try:
            parse_quantity(value)
        except ValueError as error:
            return [Flaw(path, str(error))]
        return []
    if type_.endswith(".IntOrString") and type(value) is int:
        return []
    node = kubernetes_types()[type_] if type_ else node
    if flaws := schema_flaws(value, {"type": node["type"], OPEN: True}, path):
        return flaws
    # Kubernetes reads an empty choice as unset.
    if "enum" in node and value not in ("", *node["enum"]):
        return [_unknown_choice(value, node["enum"], path)]
    if "items" in node:
        return [flaw for index, item in enumerate(value) for flaw in _flaws(item, node["items"], f"{path}[{index}]")]
    if each := node.get("additionalProperties"):
        return [flaw for name, item in value.items() for flaw in _flaws(item, each, f"{path}.{name}")]
    if "properties" in node:
        flaws += _field_flaws(value, type_, path)
        if not _has_error(flaws):
            flaws += rule_flaws(type_.rpartition(".")[2], node["properties"], value, path)
    return flaws


def _unknown_choice(value: str, known: list[str], path: str) -> Flaw:
    """Kubernetes adds choices, though never one that differs from another only in case."""
    cure = did_you_mean(value, known) or f"use one of {', '.join(known[:10])}"
    if value.lower() in map(str.lower, known):
        return Flaw(path, f"{shown(value)} has the wrong case: {cure}")
    return Flaw(
        path, f"{shown(value)} is unknown to Kubernetes 1.34, so only a newer cluster may take it: {cure}", True
    )


def _field_flaws(value: Json, type_: str, path: str) -> Iterator[Flaw]:
    node = kubernetes_types()[type_]
    for name, child in value.items():
        if name in node["properties"]:
            yield from _flaws(child, node["properties"][name], f"{path}.{name}")
        elif cure := _unknown_field_cure(name, type_):
            yield Flaw(f"{path}.{name}", f"unknown field: {cure}")
        else:
            yield Flaw(f"{path}.{name}", "unknown to Kubernetes 1.34: remove it, unless your cluster is newer", True)
    for name in ("spec",) if type_ in (JOB_TEMPLATE, POD_TEMPLATE) else node.get("required", ()):
        if name not in value and _OPTIONAL.get(type_.rpartition(".")[2]) != name:
            yield Flaw(f"{path}.{name}", "missing: it is required")


def _unknown_field_cure(name: str, type_: str) -> str | None:
    """None if nothing points to a slip, so that the field may be a newer cluster's."""
    types = kubernetes_types()
    known = types[type_]["properties"]
    for places in (_PLACES, _SECURITY_PLACES):
        homes = [words for home, words in places.items() if name in types[home]["properties"]]
        if type_ in places and homes:
            return f"it belongs in {homes[0]}"
    if near := did_you_mean(name, known):
        return near
    inner = {parent: types[child] for parent, field in known.items() if (child := type_name(field))}
    parents = [parent for parent, child in inner.items() if name in child.get("properties", ())]
    return f"indent it under {' or '.join(parents[:4])}" if parents else None
