"""JSON of any depth is parsed into something that can be written again."""

import json

import orjson
import pytest

from rondo.kube.nesting import parse, shallow

AWKWARD = 'brackets [{ in "text" \\'


def nested(depth, opening="[", closing="]"):
    deep = opening * depth + json.dumps(AWKWARD) + closing * depth
    return f'{{"before": {json.dumps(AWKWARD)}, "deep": {deep}, "again": {deep}, "after": [{{"a": 1}}]}}'.encode()


def test_what_orjson_can_write_stays_whole():
    assert parse(nested(250)) == json.loads(nested(250))


@pytest.mark.parametrize("depth", [255, 1100, 10_000])
@pytest.mark.parametrize("brackets", [("[", "]"), ('{"}":', "}")])
def test_only_what_is_too_deep_is_cut(depth, brackets):
    parsed = parse(nested(depth, *brackets))
    assert (parsed["before"], parsed["after"]) == (AWKWARD, [{"a": 1}])
    assert orjson.dumps(parsed).count(b"nested too deeply") == 2


@pytest.mark.parametrize("depth", range(251, 257))
def test_whatever_is_parsed_can_be_written(depth):
    assert orjson.loads(orjson.dumps(parse(nested(depth))))["after"] == [{"a": 1}]


@pytest.mark.parametrize("text", ["[" * 300, '"[' * 300, '\\"{' * 300, "\\"])
def test_brackets_in_text_are_no_nesting(text):
    data = json.dumps({text: [text, "", text]}).encode()
    assert shallow(data) is data


def test_what_is_not_json_is_still_an_error():
    with pytest.raises(orjson.JSONDecodeError):
        parse(b'{"cut": ["off')
