"""Every `rondo` command that Rondo's source, dashboard, chart, examples or manual names exists, and so do its flags.

This reads the text, so it also covers messages that no test provokes. tests/suggested_commands.py parses in full each
command that Rondo builds while any test runs.
"""

import ast
import re
import shlex
from pathlib import Path

import pytest

from tests.suggested_commands import VERBS, flags_of, mistake_in
from tests.unit.test_docs import PAGES, tokens

ROOT = Path(__file__).parents[2]
# A command in a sentence ends at punctuation, or where the next begins.
_WRITTEN = re.compile(r"""(?<![\w./=-])rondo ([a-z][a-z-]*)((?: +(?!rondo |kubectl )(?:[^\s`"|;,:()]|:(?=\S))+)*)""")
_FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][a-z-]*")


def mistakes(verb, flags):
    return (
        [f"rondo {verb} {flag}" for flag in flags if flag not in flags_of(verb)] if verb in VERBS else [f"rondo {verb}"]
    )


def in_text(text):
    found = ((verb, rest.partition(". ")[0]) for verb, rest in _WRITTEN.findall(text))
    return [each for verb, rest in found for each in mistakes(verb, _FLAG.findall(rest))]


def text_of(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(text_of(part) or "X" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def in_source(source):
    """Commands in strings, and those in lists of words: after "rondo", or given to a function `rondo` or `command`."""
    found = []
    for node in ast.walk(ast.parse(source)):
        found += in_text(text_of(node) or "")
        parts = node.args if isinstance(node, ast.Call) else getattr(node, "elts", [])
        words, callee = [*map(text_of, parts)], getattr(getattr(node, "func", None), "id", None)
        start = words.index("rondo") + 1 if "rondo" in words else {"rondo": 1, "command": 0}.get(callee, len(words))
        if start < len(words) and words[start]:
            texts = [text_of(each) or "" for part in parts[start + 1 :] for each in ast.walk(part)]
            found += mistakes(words[start], filter(_FLAG.fullmatch, texts))
    return found


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('f"see rondo logs {job} --manual -n {namespace}"', "rondo logs --manual"),
        ('"to go on, run rondo unpause first"', "rondo unpause"),
        ('command("logs", when, *["--manual"] * is_manual)', "rondo logs --manual"),
        ('rondo("Read its output", "logs", key, "--manual")', "rondo logs --manual"),
        ('words = "rondo", "why", name, "--test"', "rondo why --test"),
    ],
)
def test_a_mistake_is_found_however_the_command_is_written(source, expected):
    assert set(in_source(source)) == {expected}


@pytest.mark.parametrize("line", ["logs a --manual", "why a 2026-03-01 b", "why", "why a -n", "unpause a"])
def test_a_command_that_does_not_parse_is_found(line):
    assert (mistake_in(line.split()) is None, mistake_in(["why", "a", "2026-03-01", "-n", "b"])) == (False, None)


def test_the_commands_in_the_source_exist():
    found = {
        str(path.relative_to(ROOT)): in_source(path.read_text()) for path in (ROOT / "operator/rondo").rglob("*.py")
    }
    assert {name: each for name, each in found.items() if each} == {}


def test_the_commands_in_the_dashboard_the_chart_and_the_examples_exist():
    patterns = (
        "operator/rondo/ui/assets/**/*.js",
        "charts/rondo/files/*",
        "charts/rondo/**/*.txt",
        "examples/**/*.yaml",
    )
    found = {
        str(path.relative_to(ROOT)): in_text(path.read_text()) for pattern in patterns for path in ROOT.glob(pattern)
    }
    assert {name: each for name, each in found.items() if each} == {}


def test_the_commands_in_the_manuals_code_blocks_parse():
    blocks = [
        token.content for page in PAGES for token in tokens(page) if token.type == "fence" and token.info != "yaml"
    ]
    lines = [line.strip().removeprefix("$ ") for block in blocks for line in block.replace("\\\n", " ").splitlines()]
    whole = [
        shlex.split(re.split(r" [|>&]", line)[0], comments=True)[1:] for line in lines if re.match("rondo [a-z]", line)
    ]
    assert len(whole) > 30
    assert {shlex.join(words): why for words in whole if (why := mistake_in(words))} == {}
