"""`python -m tests.kubernetes_types` rewrites api/schema/kubernetes_types.json from a real API server."""

from rondo.api.markers import JOB_TEMPLATE
from rondo.api.schema.kubernetes_types import (
    GROUP_VERSION_KIND,
    MAP_KEYS,
    MERGE_KEY,
    PATCH_STRATEGY,
    merge_schemas,
    one_to_a_line,
    reference,
    types_within,
)
from tests.cluster import start_cluster
from tests.cluster.programs import ROOT

VERSION = "1.34"
FILE = ROOT / "operator/rondo/api/schema/kubernetes_types.json"
_KEPT = ("$ref", "type", "required", PATCH_STRATEGY, MERGE_KEY, GROUP_VERSION_KIND)


def shape(node):
    result = {key: node[key] for key in _KEPT if key in node}
    if MAP_KEYS in node and PATCH_STRATEGY in node:
        result[MAP_KEYS] = node[MAP_KEYS]
    if "properties" in node:
        result["properties"] = {name: shape(field) for name, field in sorted(node["properties"].items())}
    return result | {key: shape(node[key]) for key in ("items", "additionalProperties") if key in node}


def served_types(cluster):
    served = cluster.api.request("GET", "/openapi/v2")["definitions"]
    types = {name: shape(node) for name, node in served.items() if name.startswith("io.k8s.")}
    kinds = {name: node for name, node in types.items() if GROUP_VERSION_KIND in node}
    objects = {name: node for name, node in kinds.items() if "ObjectMeta" in str(node["properties"].get("metadata"))}
    in_templates = types_within(reference(JOB_TEMPLATE), types)
    # Only version 3 lists the values that a field may take.
    for name, node in cluster.api.request("GET", "/openapi/v3/apis/batch/v1")["components"]["schemas"].items():
        for field, schema in node.get("properties", {}).items():
            if name in in_templates and "enum" in schema:
                in_templates[name]["properties"][field]["enum"] = schema["enum"]
    return dict(sorted((merge_schemas(objects, types) | in_templates).items()))


def write_types(cluster):
    FILE.write_text(one_to_a_line(served_types(cluster)) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    with start_cluster() as started:
        write_types(started)
    print(f"wrote {FILE}: now run `make generate`")
