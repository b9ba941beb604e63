import re
from pathlib import Path

import pytest

from rondo.api import markers
from rondo.api.dependency import NAME_PATTERN
from rondo.api.generate.files import main
from rondo.api.schema.crds import KINDS, OPEN, RULES, marked_schema_of, schema_of
from rondo.api.schema.kubernetes_types import MAP_KEYS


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


@pytest.mark.parametrize("kind", KINDS)
def test_no_default_is_filled_in_where_server_side_apply_would_see_a_conflict(kind):
    lists = [node for _, node in nodes(schema_of(KINDS[kind])) if "items" in node and MAP_KEYS not in node]
    assert [path for each in lists for path, node in nodes(each["items"]) if "default" in node] == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_rule_asks_before_it_reads_a_field_whose_default_is_not_filled_in(kind):
    served, marked = dict(nodes(schema_of(KINDS[kind]))), dict(nodes(marked_schema_of(KINDS[kind])))
    unfilled = {path for path in served if "default" in marked[path] and "default" not in served[path]}
    unguarded = [
        (rule["rule"], field)
        for path, node in served.items()
        for rule in node.get(RULES, ())
        for field in re.findall(r"self((?:\.\w+)+)\b(?!\()", rule["rule"])
        if path + field in unfilled and f"has(self{field})" not in rule["rule"]
    ]
    assert unguarded == []


@pytest.mark.parametrize("kind", KINDS)
def test_every_name_and_every_open_object_has_a_marker_which_stays_out_of_the_crd(kind):
    fields = dict(nodes(marked_schema_of(KINDS[kind])["properties"]["spec"]))
    own_names = {f"{path}[].{key}" for path, node in fields.items() for key in node.get(MAP_KEYS, ())}
    refused = {path for path, node in fields.items() if node.get("description", "").startswith("Refused")}
    unmarked = [
        path
        for path, node in fields.items()
        if (node.get("pattern") == NAME_PATTERN and markers.NAMES not in node and path not in own_names)
        or (node.get(OPEN) and markers.EMBEDS not in node and path.removesuffix("[]") not in refused)
    ]
    assert unmarked == [], "see rondo.api.markers"
    assert markers.PREFIX not in str(schema_of(KINDS[kind]))
