"""A kustomize component that makes it treat Rondo's kinds as it treats a CronJob."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rondo.api.base import Json
from rondo.api.markers import EMBEDS, IMAGE, JOB_TEMPLATE, LABEL_SELECTOR, NAMES, OBJECT_META, POD_TEMPLATE
from rondo.api.names import GROUP, VERSION
from rondo.api.schema.crds import KINDS, Kind, marked_schema_of
from rondo.api.schema.kubernetes_types import (
    GROUP_VERSION_KIND,
    MAP_KEYS,
    MERGE_KEY,
    PATCH_STRATEGY,
    kubernetes_types,
    map_children,
    merge_schemas,
    reference,
    type_name,
    with_definitions,
)
from rondo.go_yaml import to_yaml

# `rondo kustomize` knows the files that it may replace by these words, so they must never change.
SIGNATURE = "Written by `rondo kustomize`"
_NOTICE = f"{SIGNATURE}. Do not edit it; run that again after you upgrade Rondo."

# The fields of Kubernetes' types that hold a name, and the kind of the object that has it.
_NAME_FIELDS = {
    "ConfigMapEnvSource.name": "ConfigMap",
    "ConfigMapKeySelector.name": "ConfigMap",
    "ConfigMapProjection.name": "ConfigMap",
    "ConfigMapVolumeSource.name": "ConfigMap",
    "AzureFileVolumeSource.secretName": "Secret",
    "LocalObjectReference.name": "Secret",
    "SecretEnvSource.name": "Secret",
    "SecretKeySelector.name": "Secret",
    "SecretProjection.name": "Secret",
    "SecretVolumeSource.secretName": "Secret",
    "PersistentVolumeClaimSpec.storageClassName": "StorageClass",
    "PersistentVolumeClaimVolumeSource.claimName": "PersistentVolumeClaim",
    "PodResourceClaim.resourceClaimName": "ResourceClaim",
    "PodResourceClaim.resourceClaimTemplateName": "ResourceClaimTemplate",
    "PodSpec.priorityClassName": "PriorityClass",
    "PodSpec.runtimeClassName": "RuntimeClass",
    "PodSpec.serviceAccount": "ServiceAccount",
    "PodSpec.serviceAccountName": "ServiceAccount",
}
# Where kustomize fills in its `vars` in a CronJob.
_VARIABLE_FIELDS = (
    "Container.args",
    "Container.command",
    "EnvVar.value",
    "VolumeMount.mountPath",
    "NFSVolumeSource.server",
)


class _FieldSpec(NamedTuple):
    # With `[]` after each list and each optional field: kustomize then passes over it if it is absent, where it would
    # otherwise create it. A job without a template must not be given one that holds nothing but labels.
    path: str
    schema: Json
    # Like PodSpec.serviceAccountName, in a Kubernetes type.
    member: str
    has_namespace: bool


def component_files(kinds: Iterable[Kind] | None = None) -> dict[str, str]:
    schemas = {kind.resource.kind: marked_schema_of(kind) for kind in kinds or KINDS.values()}
    component = {
        "apiVersion": "kustomize.config.k8s.io/v1alpha1",
        "kind": "Component",
        "openapi": {"path": "openapi.json"},
        "configurations": ["configurations.yaml"],
    }
    configurations = to_yaml(_configurations(schemas), sort_keys=True, default_flow_style=None, width=200)
    return {
        "kustomization.yaml": f"# {_NOTICE}\n{to_yaml(component)}",
        "configurations.yaml": f"# {_NOTICE}\n{configurations}",
        "openapi.json": _openapi(schemas),
    }


def _openapi(schemas: dict[str, Json]) -> str:
    """A schema file takes the place of kustomize's own, so it has to cover the built-in kinds too."""
    types = kubernetes_types()
    kinds = {name: schema for name, schema in types.items() if GROUP_VERSION_KIND in schema}
    for kind, schema in schemas.items():
        kinds[f"dev.rondo.{VERSION}.{kind}"] = {
            "properties": {"metadata": reference(OBJECT_META), "spec": _merging(schema["properties"]["spec"])},
            GROUP_VERSION_KIND: [{"group": GROUP, "version": VERSION, "kind": kind}],
        }
    head = {"swagger": "2.0", "info": {"title": _NOTICE, "version": VERSION}, "paths": {}}
    return with_definitions(head, merge_schemas(kinds, types))


def _merging(node: Json) -> Json:
    """A patch merges the lists that server-side apply merges."""
    strategy = {PATCH_STRATEGY: "merge", MERGE_KEY: node[MAP_KEYS][0]} if MAP_KEYS in node else {}
    return map_children(node | strategy, _merging)


def _configurations(schemas: dict[str, Json]) -> Json:
    sections: defaultdict[str, list[Json]] = defaultdict(list)
    referrers: defaultdict[str, list[Json]] = defaultdict(list)
    for kind, schema in schemas.items():
        here = {"group": GROUP, "kind": kind}
        for field in _fields(schema["properties"]["spec"], "spec"):
            for section, spec in _transformed(field):
                sections[section].append(here | spec)
            if named := field.schema.get(NAMES) or _NAME_FIELDS.get(field.member):
                # Given the entry, kustomize heeds its namespace. Given only the name, it would rename a reference to
                # another namespace whenever this one has an object of the same name.
                path = field.path.rpartition("/")[0] if field.has_namespace else field.path
                referrers[named].append(here | {"path": path.replace("[]", "")})
    references = [
        {"kind": named, "fieldSpecs": specs} | ({"group": GROUP} if named in schemas else {"version": "v1"})
        for named, specs in sorted(referrers.items())
    ]
    return {**sections, "nameReference": references}


def _transformed(field: _FieldSpec) -> Iterator[tuple[str, Json]]:
    """The transformers that act on a field, apart from renaming. Images in containers are found without being told."""
    if type_name(field.schema) in (JOB_TEMPLATE, POD_TEMPLATE):
        for section in ("commonLabels", "templateLabels"):
            yield section, {"path": f"{field.path}/metadata/labels", "create": True}
        yield "commonAnnotations", {"path": f"{field.path}/metadata/annotations", "create": True}
    if field.member == "JobSpec.selector" or field.schema.get(EMBEDS) == LABEL_SELECTOR:
        yield "commonLabels", {"path": f"{field.path}/matchLabels".replace("[]", "")}
    if field.schema.get(IMAGE):
        yield "images", {"path": field.path.replace("[]", "")}
    if field.member in _VARIABLE_FIELDS:
        yield "varReference", {"path": field.path.replace("[]", "")}


def _fields(parent: Json, path: str) -> Iterator[_FieldSpec]:
    """Every field below `parent`, through the Kubernetes types in it. A list stands for its items."""
    owner = type_name(parent)
    fields = (kubernetes_types()[owner] if owner else parent).get("properties", {})
    for name, field in fields.items():
        # A pod cannot be created with these.
        if name == "ephemeralContainers":
            continue
        is_certain = "items" not in field and (owner or name in parent.get("required", ()))
        here, schema = f"{path}/{name}{'' if is_certain else '[]'}", field.get("items", field)
        member = f"{owner.rpartition('.')[2]}.{name}" if owner else ""
        yield _FieldSpec(here, schema, member, name == "name" and "namespace" in fields)
        yield from _fields(schema, here)
