from pathlib import Path

import pytest

from rondo.api.generate import main
from rondo.api.schema import KINDS, OPEN, schema_of


def nodes(node, path=""):
    yield path, node
    for name, child in node.get("properties", {}).items():
        yield from nodes(child, f"{path}.{name}")
    if "items" in node:
        yield from nodes(node["items"], f"{path}[]")


def test_check_fails_on_a_missing_or_edited_file_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["--check"]) == 1
    assert not list(tmp_path.iterdir())
    assert main([]) == 0
    assert main(["--check"]) == 0
    Path("crds/backfills.yaml").write_text("edited")
    capsys.readouterr()
    assert main(["--check"]) == 1
    assert capsys.readouterr().err.startswith("crds/backfills.yaml is out of date")


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_is_explained(kind):
    fields = nodes(schema_of(KINDS[kind]))
    assert [path for path, node in fields if "description" not in node and not path.endswith("[]")] == [".metadata"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_schema_can_neither_refuse_nor_alter_a_status(kind):
    status = dict(nodes(schema_of(KINDS[kind])["properties"]["status"]))
    assert {path: node["default"] for path, node in status.items() if "default" in node} == {
        "": {"observedGeneration": -1}
    }
    assert [path for path, node in status.items() if "required" in node or "enum" in node] == [".conditions[]"]
    assert all(node.get(OPEN) for node in status.values() if "properties" in node)
