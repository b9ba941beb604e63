"""Parses the API server's JSON, however deeply it nests.

The server stores a template that is 10,000 levels deep. orjson writes only 254, and whatever recurses in Python gives
up before 1,000, so one such object would fail every listing that it is in.
"""

import re

import orjson

from rondo.api.base import Json

_KEPT_LEVELS = 100
_STRING_OR_BRACKET = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|([\[{])|([\]}])')


def parse(data: bytes) -> Json:
    """What is too deep becomes a string. No field of a pod lies there, so the dry run still names the mistake."""
    try:
        parsed: Json = orjson.loads(data)
        orjson.dumps(parsed)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        parsed = orjson.loads(_cut(data))
    return parsed


def _cut(data: bytes) -> bytes:
    pieces, depth, resume = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(data):
        opening, closing = token.groups()
        if opening:
            if depth == _KEPT_LEVELS:
                pieces += [data[resume : token.start()], b'"nested too deeply"']
            depth += 1
        elif closing:
            depth -= 1
            if depth == _KEPT_LEVELS:
                resume = token.end()
    return b"".join([*pieces, data[resume:]])
