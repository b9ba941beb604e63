"""The template of a task's job, stored as one string: `jobTemplate: {packed: ...}`.

The API server keeps each mapping of a custom object in some 400 bytes, for every recent version of the object, and
walks them all at each write. The template has most of a job's mappings, and a Pipeline copies it for every task.

An admission policy cannot look into the string, so only a template that came from a Pipeline may run. The Pipeline's
status, which only the operator writes, lists a seal for each.
"""

import base64
import zlib

import orjson
from pydantic_core import from_json

from rondo.api.base import Json
from rondo.api.names import digest

_PACKED = "packed"
_MOST_BYTES = 4 * 1024 * 1024


class Unpacked(Json):
    """A template that is stored packed."""


def seal(job: str, template: Json | None) -> str:
    """Long enough that nobody can find a second template with it."""
    return digest(job, orjson.dumps(template, option=orjson.OPT_SORT_KEYS), length=32)


def with_packed_template(spec: Json) -> Json:
    """A ScheduledJob's spec as its Pipeline stores it."""
    if not (template := spec.get("jobTemplate")):
        return spec
    text = base64.b64encode(zlib.compress(orjson.dumps(template, option=orjson.OPT_SORT_KEYS))).decode()
    return spec | {"jobTemplate": {_PACKED: text}}


def unpacked(template: Json) -> Json:
    """Beside other fields, `packed` is an unknown field like any other."""
    if template.keys() != {_PACKED}:
        return template
    try:
        return Unpacked(from_json(zlib.decompressobj().decompress(base64.b64decode(template[_PACKED]), _MOST_BYTES)))
    except (zlib.error, ValueError, TypeError):
        raise ValueError("the packed template is damaged: write the template out in its place") from None
