"""The reference pages, as Markdown: the fields, from the schemas that the cluster gets, and the reasons."""

import inspect
import json
import re
from collections.abc import Iterator

from rondo.api.base import Json
from rondo.api.dependency import Rule
from rondo.api.names import API_VERSION
from rondo.api.reasons import Reason
from rondo.api.schema.crds import KINDS, RULES, Kind, marked_schema_of

_ABOUT_REASONS = """\
Look up here the reason that an instance, a condition, an Event or a command shows. Each is listed once, where you are
most likely to meet it. An empty last column means that there is nothing to do. A reason that is not here, such as
`ImagePullBackOff`, `BackoffLimitExceeded` or `OOMKilled`, comes from Kubernetes, and Rondo only passes it on."""

# Only a Pipeline writes these, into the jobs of its tasks.
_INTERNAL_FIELDS = ("task", "dependsOn[].optionalBefore", "dependsOn[].onlyBefore")


def reference_page(notice: str) -> str:
    kinds = ", ".join(f"[{name}](#{name.lower()})" for name in KINDS)
    lines = [
        f"<!-- {notice} -->",
        "# Field reference",
        "",
        f"Every field of {kinds}. All are namespaced and served at `{API_VERSION}`.",
        "`kubectl get rondo` lists all kinds, and `kubectl explain scheduledjob.spec` prints these descriptions.",
        "A time is RFC 3339 with an offset, such as `2026-03-01T00:00:00Z`.",
        "Inside a list such as `dependsOn`, a default applies without being written into the stored object.",
    ]
    for kind in KINDS.values():
        lines += _section(kind)
    return "\n".join(lines) + "\n"


def reasons_page(notice: str) -> str:
    lines = [f"<!-- {notice} -->", "# Reasons", "", _ABOUT_REASONS]
    for heading, name in re.findall(r"^    (?:# (.+)|([A-Z_]+) =)", inspect.getsource(Reason), re.MULTILINE):
        if heading:
            lines += "", f"## {heading}", "", "| Reason | Meaning | What to do |", "|---|---|---|"
        else:
            lines.append(f"| `{Reason[name]}` | {Reason[name].meaning} | {Reason[name].cure} |")
    return "\n".join(lines) + "\n"


def _section(kind: Kind) -> Iterator[str]:
    schema, name = marked_schema_of(kind), kind.resource.kind
    spec, status = schema["properties"]["spec"], schema["properties"]["status"]
    short_names = "".join(f" Short name: `{short}`." for short in kind.short_names)
    yield from ("", f"## {name}", "", schema["description"] + short_names)

    yield from ("", f"### {name} spec", "", "| Field | Type | Default | Meaning |", "|---|---|---|---|")
    fields = list(_fields(spec))
    for path, node, required in fields:
        given = node.get("default") if node["type"] != "object" else None
        default = "required" if required else "" if given is None else "`" + json.dumps(given).strip('"') + "`"
        yield f"| `{path}` | {_type(node)} | {default} | {node['description']} |"

    yield from ("", "The API server also refuses these, with the message shown:", "")
    for path, node in [("", schema), ("", spec), *((path, node.get("items", node)) for path, node, _ in fields)]:
        for rule in node.get(RULES, ()):
            yield f"- `{path}`: {rule['message']}" if path else f"- {rule['message']}"

    yield from ("", f"### {name} status", "", "| Field | Type | Meaning |", "|---|---|---|")
    for path, node, _ in _fields(status):
        yield f"| `{path}` | {_type(node)} | {node['description']} |"


def _fields(
    parent: Json, prefix: str = "", seen: list[tuple[Json, str]] | None = None
) -> Iterator[tuple[str, Json, bool]]:
    """Each field's path, its schema and whether it is required. A shape that recurs is spelled out only once."""
    seen = [] if seen is None else seen
    for name, node in parent.get("properties", {}).items():
        if (prefix + name).removeprefix("tasks[].") in _INTERNAL_FIELDS:
            continue
        path, inner = prefix + name, node.get("items", node)
        inner_path = f"{path}[]" if "items" in node else path
        twin = next((where for shape, where in seen if shape == inner.get("properties")), None)
        description = node["description"] + (f" It has the fields of `{twin}`." if twin else "")
        yield path, node | {"description": description.replace("|", r"\|")}, name in parent.get("required", ())
        if "properties" in inner and not twin:
            seen.append((inner["properties"], inner_path))
            yield from _fields(inner, f"{inner_path}.", seen)


def _type(node: Json) -> str:
    if "enum" in node:
        return ", ".join(f"`{value}`" for value in node["enum"] if value != Rule.SAME_TIME)
    if node.get("format") == "date-time":
        return "time"
    if node["type"] == "array":
        return f"list of {node['items']['type']}s" + (f", up to {node['maxItems']}" if "maxItems" in node else "")
    if isinstance(values := node.get("additionalProperties"), dict) and "maxProperties" in node:
        return f"map of up to {node['maxProperties']} names, each to a {_type(values)}"
    if "minimum" in node:
        upper = f"to {node['maximum']:,}" if "maximum" in node else "or more"
        return f"{node['type']}, {node['minimum']:,} {upper}"
    return f"string, up to {node['maxLength']} characters" if "maxLength" in node else str(node["type"])
