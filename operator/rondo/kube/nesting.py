"""Parses the API server's JSON, however deeply it nests.

The server stores a template that is 10,000 levels deep. orjson writes only 254, and whatever recurses in Python gives
up before 1,000, so one such object would fail every listing that it is in.
"""

import re

import orjson

from rondo.api.base import Json

_MOST_LEVELS = 254
_KEPT_LEVELS = 100
_ESCAPE = re.compile(rb"\\.")
_ONE_BRACKET = bytes.maketrans(b"{}", b"[]")
_NO_MARK = bytes(set(range(256)) - set(b'[]{}"'))
_STRING_OR_BRACKET = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|([\[{])|([\]}])')


def parse(data: bytes) -> Json:
    parsed: Json = orjson.loads(shallow(data))
    return parsed


def shallow(data: bytes) -> bytes:
    """What is too deep becomes a string. No field of a pod lies there, so the dry run still names the mistake."""
    return _cut(data) if _is_too_deep(data) else data


def _is_too_deep(data: bytes) -> bool:
    """Looks only at brackets and quotes, and with no loop over them, since every reply comes through here."""
    marks = _ESCAPE.sub(b"", data).translate(_ONE_BRACKET, _NO_MARK).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])  # those outside strings
    for _ in range(_MOST_LEVELS):
        brackets = brackets.replace(b"[]", b"")  # the innermost level
        if not brackets:
            return False
    return True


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
