"""The manual's links lead somewhere, its manifests are valid, and its commands and flags exist."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from rondo.cli.main import load_command
from rondo.manifests.read import parse_manifests, read_manifests
from rondo.manifests.validate import validate

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "charts/rondo/README.md", *sorted(ROOT.glob("docs/*.md"))]
TARGETS = set(re.findall(r"^([a-z0-9-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors(page):
    found = tokens(page)
    titles = [found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def command_lines(page):
    code = [token for token in tokens(page) if token.type == "code_inline" or token.info in ("sh", "console")]
    lines = [line for token in code for line in token.content.replace("\\\n", " ").splitlines()]
    return [re.split(r" [|#] ", line.strip().removeprefix("$ ").removeprefix("kubectl "))[0].split() for line in lines]


@every_page
def test_links_lead_somewhere(page):
    for token in tokens(page):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and "://" not in address:
            path, _, anchor = address.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), address
            assert not anchor or anchor in anchors(target), address


@every_page
def test_commands_and_flags_exist(page):
    for words in command_lines(page):
        match words:
            case ["make", target, *_]:
                assert target in TARGETS
            case ["rondo", name, *arguments] if re.fullmatch(r"[a-z][a-z-]+", name):
                options = load_command(name).params
                flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
                assert set(re.findall(r"(?<![\w-])--?[A-Za-z][a-z-]*", " ".join(arguments))) <= {*flags, "--help"}, (
                    words
                )


def test_the_manuals_manifests_and_the_examples_are_valid():
    fences = [(token.content, page.name) for page in PAGES for token in tokens(page) if token.info == "yaml"]
    groups = [parse_manifests(text.encode(), name) for text, name in fences if text.startswith("apiVersion: rondo.dev")]
    groups += [read_manifests([example]) for example in (ROOT / "examples").iterdir()]
    reports = [validate(manifests, partial=True) for manifests in groups]
    assert [str(problem) for report in reports for problem in report.errors] == []
    assert all(report.checked for report in reports)


def test_the_architecture_names_only_files_that_exist():
    files = [f"/{path.relative_to(ROOT)}" for top in ("operator", "tests") for path in (ROOT / top).rglob("*.py")]
    named = {token.content for token in tokens(ROOT / "docs/architecture.md") if token.type == "code_inline"}
    paths = [name for name in named if re.fullmatch(r"[\w/]+(\.py|/)", name)]
    assert paths
    assert [path for path in paths if not any(f"/{path}" in file for file in files)] == []
