"""The shapes of Kubernetes' own types, for the files that must work without a cluster.

kubernetes_types.json has all that a template can hold, and of the other built-in kinds only the lists that a patch
merges. `python -m tests.kubernetes_types` takes it from a real API server.
"""

import json
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files

from rondo.api.base import Json
from rondo.api.markers import EMBEDS

GROUP_VERSION_KIND = "x-kubernetes-group-version-kind"
PATCH_STRATEGY = "x-kubernetes-patch-strategy"
MERGE_KEY = "x-kubernetes-patch-merge-key"
MAP_KEYS = "x-kubernetes-list-map-keys"


@cache
def kubernetes_types() -> dict[str, Json]:
    types: dict[str, Json] = json.loads(files(__package__).joinpath("kubernetes_types.json").read_bytes())
    return types


def reference(name: str) -> Json:
    return {"$ref": f"#/definitions/{name}"}


def type_name(node: Json) -> str | None:
    """The Kubernetes type that a node of a schema stands for, if any."""
    name: str = node.get(EMBEDS) or node.get("$ref", "")
    return name.rpartition("/")[2] or None


def children(node: Json) -> Iterator[Json]:
    yield from node.get("properties", {}).values()
    yield from (node[key] for key in ("items", "additionalProperties") if isinstance(node.get(key), dict))


def map_children(node: Json, change: Callable[[Json], Json]) -> Json:
    """A copy of a node of a schema, with each of its children changed."""
    changed = {key: change(node[key]) for key in ("items", "additionalProperties") if isinstance(node.get(key), dict)}
    if "properties" in node:
        changed["properties"] = {name: change(child) for name, child in node["properties"].items()}
    return node | changed


def types_within(node: Json, types: dict[str, Json]) -> dict[str, Json]:
    """The types that `node` refers to, directly or through others."""
    found, pending = {}, [node]
    while pending:
        pending += children(current := pending.pop())
        if (name := type_name(current)) and name not in found:
            found[name] = types[name]
            pending.append(types[name])
    return dict(sorted(found.items()))


def merge_schemas(kinds: dict[str, Json], types: dict[str, Json]) -> dict[str, Json]:
    """The kinds and the types that they use, cut down to the lists that a patch merges and the fields above them."""
    reached: dict[str, Json] = {}

    def cut(node: Json) -> Json:
        if name := type_name(node):
            if name not in reached:
                reached[name] = cut(types[name])
            return reference(name) if reached[name] else {}
        if "items" in node:
            if "merge" not in node.get(PATCH_STRATEGY, ""):
                return {}
            keys = {key: node[key] for key in (PATCH_STRATEGY, MERGE_KEY, MAP_KEYS) if key in node}
            return {"type": "array", "items": cut(node["items"]), **keys}
        fields = node.get("properties", {}).items()
        kept = {name: schema for name, field in fields if name != "status" and (schema := cut(field))}
        return {"properties": kept} if kept else {}

    roots = {name: cut(kind) | {GROUP_VERSION_KIND: kind[GROUP_VERSION_KIND]} for name, kind in kinds.items()}
    return dict(sorted(({name: schema for name, schema in reached.items() if schema} | roots).items()))


def one_to_a_line(definitions: dict[str, Json]) -> str:
    """JSON that is small, and whose changes can still be read in a diff."""
    lines = (f"{json.dumps(name)}:{json.dumps(schema, separators=(',', ':'))}" for name, schema in definitions.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def with_definitions(document: Json, definitions: dict[str, Json]) -> str:
    head = json.dumps(document, indent=1).removesuffix("\n}")
    return f'{head},\n "definitions": {one_to_a_line(definitions)}\n}}\n'
