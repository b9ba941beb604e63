"""YAML and JSON, read to the values that kubectl would send.

PyYAML's own loader disagrees with kubectl (on `y`, `1e3`, `12:30`, dates, merge order), and recurses and expands
aliases without limit. So only its parser is used, and values are built from the parser's events.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from rondo.api.base import Json
from rondo.errors import InputError, shown
from rondo.go_yaml import number, plain_value

MAX_DEPTH = 100
MAX_ALIAS_BYTES = 16 * 2**20

_NOT_BLANK = re.compile(r"\S")
_TYPED_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("bool", "int", "float", "null"))
_BYTES_PER_VALUE = 8
_MERGE = object()
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep, which no manifest needs"


class Document(NamedTuple):
    line: int
    value: Any
    """Without the fields that are null. Aliases share their values, so it must not be changed."""
    warnings: tuple[str, ...] = ()


def read_documents(data: bytes, source: str) -> list[Document]:
    try:
        return list(_json_documents(data, source))
    except (json.JSONDecodeError, UnicodeDecodeError):
        pass  # YAML may begin with a brace too, and its parser names the line of any mistake
    try:
        return list(_Builder(data, source).documents())
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"{source}:{mark.line + 1}:{mark.column + 1}" if mark else source
        problem = " ".join(filter(None, (error.problem, error.context)))
        if "nesting depth" in problem:  # the parser looks ahead, and may meet its own limit before we meet ours
            raise InputError(f"{place}: {_TOO_DEEP}") from None
        raise InputError(f"{place}: not valid YAML: {problem}{_syntax_cure(problem, data)}") from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise InputError(f"{source}:{line}: {error.reason}: save the file as plain UTF-8 text") from None


def _syntax_cure(problem: str, data: bytes) -> str:
    if "alias" in problem:
        return ". Put quotes around a value that begins with *, such as a schedule"
    if "cannot start any token" in problem or "tab character" in problem:
        return ". Indent with spaces, not tabs, and put quotes around a value that begins with @, % or `"
    if (position := data.find("\N{NO-BREAK SPACE}".encode())) >= 0:
        line = data.count(b"\n", 0, position) + 1
        return f". Line {line} has a no-break space, as pasted text often does: replace it with a plain one"
    return ". If this is JSON, look for a comment or a missing comma or bracket" if data.lstrip()[:1] == b"{" else ""


def _json_documents(data: bytes, source: str) -> Iterator[Document]:
    text = data.decode("utf-8-sig")
    warnings: list[str] = []

    def fields(pairs: list[tuple[str, Any]]) -> Json:
        found: Json = {}
        for key, value in pairs:
            if key in found:
                warnings.append(f"{shown(key)} is given twice, and the last one counts")
            found[key] = value
        return _without_nulls(found)

    def integer(digits: str) -> int | float:
        return int(digits) if len(digits) < 20 else float(digits)

    decoder = json.JSONDecoder(object_pairs_hook=fields, parse_float=number, parse_int=integer)
    line, counted, position = 1, 0, 0
    while opening := _NOT_BLANK.search(text, position):
        if opening[0] != "{":
            raise json.JSONDecodeError("Expecting an object", text, opening.start())
        line, counted = line + text.count("\n", counted, opening.start()), opening.start()
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except RecursionError:
            raise InputError(f"{source}:{line}: {_TOO_DEEP}") from None
        level = [value]
        for _ in range(MAX_DEPTH):
            children = (child for each in level for child in (each.values() if isinstance(each, dict) else each))
            level = [child for child in children if isinstance(child, dict | list)]
        if level:
            raise InputError(f"{source}:{line}: {_TOO_DEEP}")
        yield Document(line, value, tuple(warnings))
        warnings.clear()


def _without_nulls(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None} if None in fields.values() else fields


class _YamlNode(NamedTuple):
    value: Any
    size: int
    """Roughly its bytes, with aliases written out."""
    height: int = 0


class _Builder:
    def __init__(self, data: bytes, source: str) -> None:
        self._events = yaml.parse(data, Loader=yaml.CSafeLoader)
        self._source = source
        self._anchors: dict[str, _YamlNode] = {}
        self._warnings: list[str] = []
        self._alias_bytes = 0
        self._line = 1

    def documents(self) -> Iterator[Document]:
        for event in self._until(yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                yield Document(self._line, self._node(event, 0).value, tuple(self._warnings))
                self._anchors.clear()
                self._warnings.clear()

    def _until(self, end: type[yaml.Event]) -> Iterator[yaml.Event]:
        for event in self._events:
            self._line = event.start_mark.line + 1 if event.start_mark else self._line
            if isinstance(event, end):
                return
            yield event

    def _node(self, event: Any, depth: int, is_key: bool = False) -> _YamlNode:
        if isinstance(event, yaml.AliasEvent):
            return self._resolve(str(event.anchor), depth)
        if isinstance(event, yaml.ScalarEvent):
            value: Any = event.value
            if (event.tag is None and not event.style) or event.tag in _TYPED_TAGS:
                value = _MERGE if value == "<<" and is_key else plain_value(value)
            node = _YamlNode(value, len(event.value) + _BYTES_PER_VALUE)
        elif depth >= MAX_DEPTH:
            raise self._error(_TOO_DEEP)
        else:
            value, children = (self._mapping if isinstance(event, yaml.MappingStartEvent) else self._list)(depth + 1)
            size = sum(child.size for child in children) + _BYTES_PER_VALUE
            node = _YamlNode(value, size, max((child.height for child in children), default=0) + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _resolve(self, anchor: str, depth: int) -> _YamlNode:
        node = self._anchors.get(anchor)
        if node is None:
            raise self._error(f"the alias *{anchor[:60]} has no complete anchor before it in the same document")
        self._alias_bytes += node.size
        if self._alias_bytes > MAX_ALIAS_BYTES:
            raise self._error(f"aliases expand to more than {MAX_ALIAS_BYTES >> 20} MiB: use fewer, or split the file")
        if depth + node.height > MAX_DEPTH:
            raise self._error(_TOO_DEEP)
        return node

    def _list(self, depth: int) -> tuple[list[Any], list[_YamlNode]]:
        items = [self._node(event, depth) for event in self._until(yaml.SequenceEndEvent)]
        return [item.value for item in items], items

    def _mapping(self, depth: int) -> tuple[Json, list[_YamlNode]]:
        fields, children = Json(), list[_YamlNode]()
        written: set[str] = set()  # the keys that it spells out, as opposed to merging them in
        for event in (events := self._until(yaml.MappingEndEvent)):
            key = self._node(event, depth, is_key=True)
            if key.value is None or isinstance(key.value, dict | list):
                raise self._error("a key must be plain text. If this is a template with {{ }}, render it first")
            child = self._node(next(events), depth)
            children += key, child
            if key.value is _MERGE:
                self._merge(fields, written, child.value)
                continue
            name = key.value if isinstance(key.value, str) else json.dumps(key.value)
            if name in written:
                self._warnings.append(f"{shown(name)} is given twice, and the one on line {self._line} counts")
            written.add(name)
            fields[name] = child.value
        return _without_nulls(fields), children

    def _merge(self, fields: Json, written: set[str], merged: Any) -> None:
        for each in reversed(merged) if isinstance(merged, list) else [merged]:
            if not isinstance(each, dict):
                raise self._error("<< takes an object of fields, or a list of them")
            # Against the YAML specification, kubectl lets a merge override the keys above it.
            self._warnings += (
                f"the << on line {self._line} overrides {shown(key)} above it: put << first to keep your value"
                for key, value in each.items()
                if key in written and fields[key] != value
            )
            fields.update(each)

    def _error(self, message: str) -> InputError:
        return InputError(f"{self._source}:{self._line}: {message}")
