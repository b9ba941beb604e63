"""Lets a dashboard hold a whole cluster: bodies are compressed, and what is parsed of their past does not last."""

from collections import deque
from functools import lru_cache
from typing import NamedTuple, TypeVar
from weakref import WeakValueDictionary

import orjson
from pydantic import BaseModel

from rondo.api.base import Json
from rondo.kube.compression import Compressor

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_WHOLE = "whole"
_BULKY = ("managedFields", "labels", "jobTemplate")


class _Whole(NamedTuple):
    compressor: Compressor
    data: bytes


class Packer:
    """For the bodies of one kind."""

    def __init__(self) -> None:
        self._compressor: Compressor | None = None

    def pack(self, body: Json) -> Json:
        """An outline, in which the bulky fields are `...`. So code that forgets to unpack fails, and is not misled."""
        text = orjson.dumps(body)
        self._compressor = self._compressor or Compressor(text)
        outline: Json = {_WHOLE: _Whole(self._compressor, self._compressor.compress(text))}
        for part in body.keys() & ("metadata", "spec", "status"):
            outline[part] = {
                name: ... if name in _BULKY or (part == "status" and isinstance(value, list | dict)) else value
                for name, value in body[part].items()
            }
        return outline


def is_packed(body: Json) -> bool:
    return _WHOLE in body


def unpacked(body: Json) -> Json:
    whole = body.get(_WHOLE)
    return orjson.loads(whole.compressor.expand(whole.data)) if whole else body


def slim(model: BaseModel) -> None:
    """Pydantic gives each object a set of its fields' names, which is half of its size. Frozen ones can share them."""
    object.__setattr__(model, "__pydantic_fields_set__", _shared(frozenset(model.model_fields_set)))
    for value in filter(None, vars(model).values()):
        for each in value if type(value) is tuple else (value,):
            if hasattr(each, "__pydantic_fields_set__"):
                slim(each)


@lru_cache(maxsize=1024)
def _shared(names: frozenset[str]) -> set[str]:
    return set(names)


class Fleeting(WeakValueDictionary[_Key, _Value]):
    """Holds a value while it is in use, or among the latest of `spared`, which any number of these may share."""

    def __init__(self, spared: deque[_Value]) -> None:
        super().__init__()
        self._spared = spared

    def __setitem__(self, key: _Key, value: _Value) -> None:
        super().__setitem__(key, value)
        self._spared.append(value)
