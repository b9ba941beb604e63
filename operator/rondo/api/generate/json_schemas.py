"""JSON Schemas for editors and kubeconform. Unlike the CRDs, they spell out the templates and refuse unknown fields."""

import json
import re

from rondo.api.base import Json
from rondo.api.markers import OBJECT_META
from rondo.api.names import API_VERSION, VERSION
from rondo.api.schema.crds import KINDS, OPEN, RULES, Kind, marked_schema_of
from rondo.api.schema.kubernetes_types import (
    kubernetes_types,
    map_children,
    reference,
    type_name,
    types_within,
    with_definitions,
)

_DRAFT = "http://json-schema.org/draft-07/schema#"
_REFUSAL = re.compile(r"!has\(self\.(\w+)\)")
# OpenAPI calls these strings, but manifests write `cpu: 1` and `port: 80`.
_ALSO_NUMBERS = {
    "io.k8s.apimachinery.pkg.api.resource.Quantity": ["string", "number"],
    "io.k8s.apimachinery.pkg.util.intstr.IntOrString": ["string", "integer"],
}


def json_schema_files(notice: str) -> dict[str, str]:
    """A file for each kind, which needs no other, and one for manifests that mix kinds."""
    head = {"$schema": _DRAFT, "$comment": notice}
    files, cases = {}, []
    for name, kind in KINDS.items():
        file = f"{name.lower()}_{VERSION}.json"
        files[file] = _file_of(kind, head)
        identity = {"apiVersion": {"const": API_VERSION}, "kind": {"const": name}}
        cases.append({"if": {"properties": identity, "required": list(identity)}, "then": {"$ref": file}})
    return files | {"rondo.json": json.dumps(head | {"allOf": cases}, indent=1) + "\n"}


def _file_of(kind: Kind, head: Json) -> str:
    schema = marked_schema_of(kind)
    root = {
        "description": schema["description"],
        "type": "object",
        "required": ["apiVersion", "kind", "metadata", "spec"],
        "properties": {
            "apiVersion": {"type": "string", "enum": [API_VERSION]},
            "kind": {"type": "string", "enum": [kind.resource.kind]},
            "metadata": reference(OBJECT_META),
            "spec": schema["properties"]["spec"],
            "status": {"description": schema["properties"]["status"]["description"], "type": "object"},
        },
    }
    definitions = {
        name: _strict(_with_open_choices(node) | {"type": _ALSO_NUMBERS.get(name, node["type"])}, optional=True)
        for name, node in types_within(root, kubernetes_types()).items()
    }
    return with_definitions(head | _strict(root), definitions)


def _with_open_choices(node: Json) -> Json:
    """Kubernetes adds to its choices, so an editor offers the known ones and refuses no other."""
    return map_children(node, lambda field: {"examples" if key == "enum" else key: each for key, each in field.items()})


def _strict(node: Json, optional: bool = False) -> Json:
    """An optional field may be null, as in the `creationTimestamp: null` that kubectl prints."""
    if name := type_name(node):
        # Draft 7 ignores whatever stands beside a $ref.
        described = {"description": node.get("description"), "type": ["object", "null"] if optional else "object"}
        return described | {"allOf": [reference(name)]} if "description" in node else reference(name)
    result = {key: value for key, value in node.items() if not key.startswith("x-")}
    if result.get("format") != "date-time":
        result.pop("format", None)
    if optional:
        result["type"] = [*([node["type"]] if isinstance(node["type"], str) else node["type"]), "null"]
        if "enum" in node:
            result["enum"] = [*node["enum"], None]
    if "properties" in node:
        refused = {match[1] for rule in node.get(RULES, ()) if (match := _REFUSAL.fullmatch(rule["rule"]))}
        result["properties"] = {
            name: _strict(field, name not in node.get("required", ()))
            for name, field in node["properties"].items()
            if name not in refused
        }
        result["additionalProperties"] = bool(node.get(OPEN))
    return result if "properties" in node else map_children(result, _strict)
