import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rondo.errors import InputError
from rondo.manifests import read
from rondo.manifests.documents import read_documents
from rondo.manifests.read import parse_manifests, read_manifests
from rondo.manifests.write import write_documents
from tests.unit.planning.support import quick

CLEAN = "apiVersion: v1\nkind: Note\nmetadata:\n  name: a\ntext: |\n  café 😀\n  two\n"
BODY = {"apiVersion": "v1", "kind": "Note", "metadata": {"name": "a"}, "text": "café 😀\ntwo\n"}
PLAIN = {key: value for key, value in BODY.items() if key not in ("apiVersion", "kind")}


def value_of(text):
    (document,) = read_documents(text.encode(), "f")
    return document.value


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(CLEAN.replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(CLEAN.encode("utf-8-sig"), id="BOM"),
        pytest.param(CLEAN.encode("utf-16"), id="PowerShell"),
        pytest.param(f"# é\n---\n---\n{CLEAN}...\n---\n# nothing\n".encode(), id="empty documents"),
        pytest.param(f"{CLEAN}status: null\nspec:\n".encode(), id="nulls"),
        pytest.param(json.dumps(BODY, indent="\t").encode("utf-8-sig"), id="JSON"),
        pytest.param(repr(BODY).replace("'", '"').replace('"kind"', "kind").encode(), id="flow style"),
        pytest.param(json.dumps({"kind": "List", "items": [BODY]}).encode(), id="List"),
        pytest.param(json.dumps({"apiVersion": "v1", "kind": "NoteList", "items": [PLAIN]}).encode(), id="typed list"),
    ],
)
def test_every_way_of_saving_gives_the_same_object(data):
    assert [manifest.body for manifest in parse_manifests(data, "f")] == [BODY]


def test_scalars_and_keys_mean_what_they_do_to_kubectl():
    assert value_of("[y, n, on, Off, yes, ~, 'yes', tRue]") == [True, False, True, False, True, None, "yes", "tRue"]
    assert repr(value_of("[010, 08, 0o17, 0x1f, 1_000, 1e3, 1.0, .5, +1]")) == "[8, 8, 15, 31, 1000, 1000, 1, 0.5, 1]"
    texts = ["12:30", "2026-03-01", "2026-03-01T00:00:00Z", "=", "<<", "1e999", "5", "bar"]
    assert value_of("[12:30, 2026-03-01, 2026-03-01T00:00:00Z, =, <<, 1e999, !!str 5, !foo bar]") == texts
    assert value_of("{on: 1, 5: 2, 2026-03-01: 3}") == {"true": 1, "5": 2, "2026-03-01": 3}


@pytest.mark.parametrize(
    ("mapping", "expected", "warning"),
    [
        ("*b", {"p": 1, "q": 2}, None),
        ("{<<: *b, p: 9}", {"p": 9, "q": 2}, None),
        ("{<<: *b, p: null}", {"q": 2}, None),
        ("{<<: [{p: 5}, *b]}", {"p": 5, "q": 2}, None),
        ("{p: 9, <<: *b}", {"p": 1, "q": 2}, "the << on line 2 overrides 'p' above it"),
        ("{p: 8, p: 9}", {"p": 9}, "'p' is given twice, and the one on line 2 counts"),
    ],
)
def test_anchors_merges_and_repeated_keys_follow_kubectl(mapping, expected, warning):
    (document,) = read_documents(f"base: &b {{p: 1, q: 2}}\nm: {mapping}".encode(), "f")
    assert document.value == {"base": {"p": 1, "q": 2}, "m": expected}
    assert [text[: len(warning)] for text in document.warnings] == ([warning] if warning else [])


def test_a_repeated_key_in_json_is_a_warning_too():
    (document,) = read_documents(b'{"p": 8, "p": 9}', "f")
    assert (document.value, len(document.warnings)) == ({"p": 9}, 1)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        pytest.param("kind: A\nschedule: */5 * * * *", "f:2:12: .*quotes around a value that begins with", id="star"),
        pytest.param("kind: A\nschedule: @daily", "f:2:11: .*begins with @", id="macro"),
        pytest.param("kind: A\nspec:\n\ta: 1", "f:3:1: .*not tabs", id="tab"),
        pytest.param("a:\xa0v1\nkind: A", "Line 1 has a no-break space", id="pasted"),
        pytest.param("kind: A\nname: {{ .Name }}", "f:2: .*render it first", id="Helm template"),
        pytest.param(b"kind: A\n# caf\xe9 noir\n", "f:2: .*UTF-8", id="Latin-1"),
        pytest.param('{"kind": "A", "spec": ', "not valid YAML.*If this is JSON", id="cut short"),
        pytest.param("a: &a [*a]", "no complete anchor", id="alias in itself"),
        pytest.param("kind: &k A\n---\nkind: *k", "f:3: .*same document", id="alias across documents"),
        pytest.param("<<: 5", "<< takes an object", id="bad merge"),
        pytest.param("hello", "f:1: expected an object", id="text"),
        pytest.param("kind: List\nitems: [{name: a}]", r"f:1 items\[0\]: kind: missing", id="no kind"),
        pytest.param(LAUGHS, "aliases expand to more than 16 MiB", id="alias bomb"),
        pytest.param(TOWER, "nested more than 100", id="deep through aliases"),
        pytest.param("[" * 1_000_000, "nested more than 100", id="deep YAML"),
        pytest.param('{"a":' * 1_000_000, "nested more than 100", id="very deep JSON"),
        pytest.param('{"a":' * 101 + "1" + "}" * 101, "nested more than 100", id="deep JSON"),
    ],
)
def test_bad_text_is_refused_with_its_place_and_cause(data, words):
    with pytest.raises(InputError, match=words):
        parse_manifests(data if isinstance(data, bytes) else data.encode(), "f")


def test_folders_are_read_in_order_and_each_file_once(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("b.yml", "a.yaml", "c.json", "notes.txt", "deep/d.yaml"):
        (tmp_path / name).write_text(json.dumps({"kind": name}))
    assert [each.kind for each in read_manifests([tmp_path, tmp_path / "a.yaml"])] == ["a.yaml", "b.yml", "c.json"]
    assert read_manifests([tmp_path], recursive=True)[-1].source == f"{tmp_path}/deep/d.yaml:1"


def test_a_missing_file_an_empty_folder_and_a_huge_file_are_refused(tmp_path):
    with pytest.raises(InputError, match="add --recursive"):
        read_manifests([tmp_path])
    with pytest.raises(InputError, match=r"huge\.yaml: No such file"):
        read_manifests([tmp_path / "huge.yaml"])
    with (tmp_path / "huge.yaml").open("wb") as file:
        file.truncate(read.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than 64 MiB"):
        read_manifests([tmp_path])


def test_what_is_written_stays_readable():
    written = write_documents([{"schedule": "30 2 * * *", "script": "echo café\ndate\n"}])
    assert written == '---\nschedule: "30 2 * * *"\nscript: |\n  echo café\n  date\n'


tricky = st.sampled_from(["y", "N", "08", "1e3", "0o7", "", "~", "<<", "1_0", "a\n b\n"]) | st.text(
    "a1 .:#-'\"\\\n\t\x85é😀", max_size=6
)


@quick
@given(st.dictionaries(tricky, tricky | st.integers(-9, 9) | st.booleans() | st.lists(tricky, max_size=3), max_size=4))
def test_what_is_written_reads_back_the_same(body):
    assert repr(value_of(write_documents([body]))) == repr(body)
