"""Manifests as YAML that kubectl reads back to the same values."""

from rondo.api.base import Json
from rondo.go_yaml import to_yaml


def write_documents(documents: list[Json]) -> str:
    return "".join(to_yaml(each, explicit_start=True, width=2**20, allow_unicode=True) for each in documents)
