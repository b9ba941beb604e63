"""Reads the annotations that ask for something. What is not understood in full is refused, and never guessed at."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeVar

import orjson
from pydantic import ValidationError

from rondo.api.base import Model
from rondo.api.names import RUN_NOW_DETAILS_ANNOTATION
from rondo.api.parameters import Details
from rondo.api.scheduledjob_status import Request
from rondo.errors import did_you_mean, shown

RUN_PREFIX_LENGTH = 6
"""How much of a manual instance's origin follows from the run-now value, and so is alike for a Pipeline's tasks."""

_Read = TypeVar("_Read", bound=Model)


class Misread(NamedTuple):
    mistake: str
    id: str = ""  # if that much could be read, so that the sender finds the answer


def read_request(text: str) -> Request | Misread:
    return _read(Request, text, [field.alias or name for name, field in Request.model_fields.items()])


def run_now_details(annotations: Mapping[str, str], value: str, *options: str) -> Details | str:
    """The details of a run-now value, or why it is refused. `options` are the further keys that the kind takes.

    Sound details with another id were left by an earlier request, so a bare annotation takes the defaults.
    """
    if not (text := annotations.get(RUN_NOW_DETAILS_ANNOTATION)):
        return Details()
    if isinstance(details := _read(Details, text, ("id", *options, "by", "note")), Misread):
        return f"{RUN_NOW_DETAILS_ANNOTATION} {details.mistake}. Fix or remove it, and ask again with a new value"
    return details if details.id == value else Details()


def _read(model: type[_Read], text: str, keys: Collection[str]) -> _Read | Misread:
    try:
        given = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        return Misread(f"is not valid JSON ({error.msg}, at line {error.lineno}, column {error.colno})")
    if not isinstance(given, dict):
        return Misread(f"is {shown(given)}, and must be a JSON object")
    name = given["id"] if isinstance(given.get("id"), str) else ""
    if (unknown := next((key for key in given if key not in keys), None)) is not None:
        hint = did_you_mean(unknown, keys) or f"it takes {', '.join(keys)}"
        return Misread(f"has the unknown key {shown(unknown)} ({hint})", name)
    if not name:
        return Misread(
            f"has the id {shown(given['id'])}, which must be text in quotes" if given.get("id") else "has no id"
        )
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        field, what = shown(".".join(map(str, first["loc"]))), first["msg"].removeprefix("Value error, ")
        return Misread(
            f"lacks the key {field}" if first["type"] == "missing" else f"has a wrong {field} ({what})", name
        )
