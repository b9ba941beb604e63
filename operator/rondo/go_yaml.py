"""YAML as kubectl, Helm and kustomize read it. All that Rondo writes as YAML is written here.

Their parser and PyYAML disagree on which unquoted words are text: `012345678901`, `1e3` and `y` are none to them.
"""

import math
import re
from typing import Any

import yaml

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]{1,16}|0[oO][0-7]{1,22}|0[bB][01]{1,64}|[1-9][0-9]{0,18})")
_OCTAL = re.compile(r"[-+]?0[0-7]{0,22}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
# Wider than the above, since the parser also takes oddities such as 0b-1, and quotes never do harm.
_NUMBER_LIKE = re.compile(r"[-+_]*0_*[bBoOxX][-+_0-9a-fA-F]+")


def plain_value(text: str) -> Any:
    """What an unquoted scalar means to kubectl."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    return number(digits) if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)) else text


def number(text: str) -> int | float:
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def to_yaml(value: Any, *, fast: bool = False, **layout: Any) -> str:
    """`fast` is for long output that people do not edit: it writes emoji as escapes. `layout` is PyYAML's."""
    text: str = yaml.dump(value, Dumper=_FastDumper if fast else _Dumper, **{"sort_keys": False, **layout})
    return text


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


class _FastDumper(yaml.CSafeDumper):
    pass


def _represent_text(dumper: yaml.representer.SafeRepresenter, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else None
    # A schedule is quoted so that it stays valid when edited to */5.
    needs_quotes = not style and (" *" in text or plain_value(text) != text or _NUMBER_LIKE.fullmatch(text))
    # Unusual line breaks survive only as escapes.
    if needs_quotes or not text.replace("\n", "").isprintable():
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)
_FastDumper.add_representer(str, _represent_text)
