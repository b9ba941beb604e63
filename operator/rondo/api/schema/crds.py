"""The CustomResourceDefinitions, derived from the models."""

import json
from functools import cache
from typing import NamedTuple

from rondo.api import backfill, calendar, continuousjob, markers, notifier, pipeline, pool, run, scheduledjob
from rondo.api.base import ATOMIC, Json, Subject, cel
from rondo.api.limits import MAX_NAME_LENGTH
from rondo.api.names import GROUP, VERSION
from rondo.api.resources import (
    BACKFILLS,
    CALENDARS,
    CONTINUOUS_JOBS,
    NOTIFIERS,
    PIPELINES,
    POOLS,
    RUNS,
    SCHEDULED_JOBS,
    Column,
    Resource,
)
from rondo.api.schema.kubernetes_types import MAP_KEYS, map_children

RULES = "x-kubernetes-validations"
OPEN = "x-kubernetes-preserve-unknown-fields"
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "maxItems", "maxProperties")
_STRICTNESS = ("required", "enum", "pattern", "default", RULES, *_BOUNDS)


class Kind(NamedTuple):
    resource: Resource
    model: type[Subject]
    columns: tuple[Column, ...]
    short_names: tuple[str, ...] = ()


KINDS = {
    kind.resource.kind: kind
    for kind in (
        Kind(SCHEDULED_JOBS, scheduledjob.ScheduledJob, scheduledjob.COLUMNS, short_names=("sj",)),
        Kind(CONTINUOUS_JOBS, continuousjob.ContinuousJob, continuousjob.COLUMNS, short_names=("conj",)),
        Kind(BACKFILLS, backfill.Backfill, backfill.COLUMNS),
        Kind(NOTIFIERS, notifier.Notifier, notifier.COLUMNS),
        Kind(POOLS, pool.Pool, pool.COLUMNS),
        Kind(PIPELINES, pipeline.Pipeline, pipeline.COLUMNS, short_names=("rp",)),
        Kind(CALENDARS, calendar.Calendar, calendar.COLUMNS),
        Kind(RUNS, run.Run, run.COLUMNS),
    )
}


def definition_of(kind: Kind) -> Json:
    name, plural = kind.resource.kind, kind.resource.plural
    names = {"kind": name, "listKind": f"{name}List", "plural": plural, "singular": name.lower()}
    short_names = {"shortNames": list(kind.short_names)} if kind.short_names else {}
    columns = [
        {"name": column.name, "type": column.type, "jsonPath": column.json_path}
        | ({"priority": 1} if column.wide else {})
        for column in kind.columns
    ]
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": schema_of(kind)},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {**names, **short_names, "categories": ["rondo"]},
            "versions": [version],
        },
    }


@cache
def schema_of(kind: Kind) -> Json:
    """The structural schema that the API server, and `rondo validate` after it, holds an object to."""
    return _served(marked_schema_of(kind))


@cache
def marked_schema_of(kind: Kind) -> Json:
    """The schema with the fields' markers, and with the defaults that the API server is not to fill in."""
    source = kind.model.model_json_schema()
    root = _structural(source, source["$defs"])
    status = _lenient(root["properties"]["status"]) | ATOMIC
    # kstatus takes an object without an observedGeneration for current; -1 marks it as not yet seen.
    status["default"] = {"observedGeneration": -1}
    return {
        "description": root["description"],
        "type": "object",
        "required": ["spec"],
        "properties": {
            "apiVersion": {"description": f"{GROUP}/{VERSION}", "type": "string"},
            "kind": {"description": kind.resource.kind, "type": "string"},
            "metadata": {"type": "object"},
            "spec": root["properties"]["spec"],
            "status": status,
        },
        **cel(
            (
                f"size(self.metadata.name) <= {MAX_NAME_LENGTH}",
                f"metadata.name may have at most {MAX_NAME_LENGTH} characters: shorten it",
            )
        ),
    }


def _structural(node: Json, definitions: Json) -> Json:
    """JSON Schema without what Kubernetes forbids: references, and null as an alternative."""
    node = dict(node)
    if "anyOf" in node:
        (present,) = (option for option in node.pop("anyOf") if option.get("type") != "null")
        node = present | node
    if "$ref" in node:
        node = definitions[node.pop("$ref").rpartition("/")[2]] | node
    for key in ("title", "$defs"):
        node.pop(key, None)
    if node.get("default") in (None, []):
        node.pop("default", None)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if node["type"] == "integer":
        node["format"] = "int64"
    if "description" in node:
        node["description"] = " ".join(node["description"].split())
    if "properties" in node:
        node["properties"] = {name: markers.IMPLIED.get(name, {}) | child for name, child in node["properties"].items()}
    if "items" in node and markers.EMBEDS in node:
        node["items"] = node["items"] | {markers.EMBEDS: node.pop(markers.EMBEDS)}
    node = map_children(node, lambda child: _structural(child, definitions))
    first = ("description", "type", "format", "enum", "default", "required")
    return {key: node[key] for key in first if key in node} | dict(sorted(node.items()))


def _served(node: Json, atomic: bool = False) -> Json:
    """Without markers, and without defaults inside a value that server-side apply compares as a whole.

    With defaults filled in, such a value never equals the manifest, which then conflicts with itself under a second
    manager. The models supply them on reading instead, and a CEL rule must ask `has()` before it reads such a field.
    """
    result = {key: value for key, value in node.items() if not key.startswith(markers.PREFIX)}
    if atomic and "default" in result:
        default = json.dumps(result.pop("default")).strip('"') or "empty"
        result["description"] = f"{node.get('description', '')} Defaults to {default}.".strip()
    atomic = atomic or ("items" in node and MAP_KEYS not in node) or ATOMIC.items() <= node.items()
    return map_children(result, lambda child: _served(child, atomic))


def _lenient(node: Json) -> Json:
    """A part of the status, which is the only copy of a job's history.

    No write may be refused or pruned, even from an operator that is newer than its CRDs, and no default may make what
    is read differ from what was written.
    """
    result = map_children({key: value for key, value in node.items() if key not in _STRICTNESS}, _lenient)
    if "enum" in node:
        result["description"] = f"{node.get('description', '')} One of {', '.join(node['enum'])}.".strip()
    if "properties" in node:
        result[OPEN] = True
    if MAP_KEYS in node:
        result["items"]["required"] = list(node[MAP_KEYS])
    return result
