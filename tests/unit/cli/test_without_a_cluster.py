"""What the commands do before, or without, a working cluster."""

import json
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
import yaml

from rondo.cli.kubectl import subcommand_first
from rondo.cli.output import Cell, paint, table
from tests.unit.cli.test_file_commands import rondo
from tests.unit.manifests.builders import job

WINDOW = {"name": "b", "rule": "Window", "window": {"unit": "Day", "offset": -1}, "require": "Any"}
DIAMOND = job("a", "*/5 * * * *"), job("b", "@hourly", "a"), job("c", "@daily", "a", WINDOW), job("d", "@daily", "c")


@pytest.mark.parametrize(
    ("output", "lines"),
    [
        (
            "tree",
            [
                "a  */5 * * * *",
                "├─ b  @hourly  [Natural]",
                "│  └─ c  @daily  [Window: all of the day before, require Any]",
                "│     └─ d  @daily  [Natural]",
                "└─ c  @daily  [Natural]  (see above)",
            ],
        ),
        (
            "mermaid",
            [
                "flowchart LR",
                '    job0["a<br>#42;/5 #42; #42; #42; #42;"]',
                '    job1["b<br>#64;hourly"]',
                '    job2["c<br>#64;daily"]',
                '    job3["d<br>#64;daily"]',
                '    job0 -->|"Natural"| job1',
                '    job0 -->|"Natural"| job2',
                '    job1 -->|"Window: all of the day before, require Any"| job2',
                '    job2 -->|"Natural"| job3',
            ],
        ),
        (
            "dot",
            [
                "digraph rondo {",
                "    rankdir=LR;",
                "    node [shape=box, style=rounded];",
                r'    "a" [label="a\n*/5 * * * *"];',
                r'    "b" [label="b\n@hourly"];',
                r'    "c" [label="c\n@daily"];',
                r'    "d" [label="d\n@daily"];',
                '    "a" -> "b" [label="Natural"];',
                '    "a" -> "c" [label="Natural"];',
                '    "b" -> "c" [label="Window: all of the day before, require Any"];',
                '    "c" -> "d" [label="Natural"];',
                "}",
            ],
        ),
    ],
)
def test_graph_draws_files(output, lines):
    assert rondo("graph", "-f", "-", "-o", output, given=DIAMOND).stdout.splitlines() == lines


def test_graph_names_what_is_absent_and_qualifies_names_across_namespaces():
    jobs = job("a", "@daily", {"name": "b", "namespace": "far"})
    drawn = yaml.safe_load(rondo("graph", "-f", "-", "-o", "yaml", given=[jobs]).stdout)
    assert drawn["dependencies"] == [{"upstream": "far/b", "downstream": "default/a", "rule": "Natural"}]
    assert rondo("graph", "-f", "-", given=[jobs]).stdout.startswith("far/b  NotFound\n└─ default/a")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("-n shop why report", "why -n shop report"),
        ("--context=c -A -ojson list", "list --context=c -A -ojson"),
        ("list -n=shop -o=json", "list -nshop -ojson"),
        ("--version", "--version"),
    ],
)
def test_flags_may_come_where_kubectl_takes_them(given, meant):
    assert subcommand_first(given.split()) == meant.split()


def test_colour_obeys_no_color_and_text_cannot_steer_the_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[31m" in paint("Failed", "Failed")
    monkeypatch.setenv("NO_COLOR", "1")
    assert list(table(("STATE", "WHY"), [(Cell("Failed"), "\x1b[2J[red]a\nb")]))[1] == "Failed    [2J[red]a b"


def kubeconfig(folder, port):
    config = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": {"server": f"http://127.0.0.1:{port}"}}],
        "users": [{"name": "test", "user": {"token": "none"}}],
    }
    (folder / "config").write_text(json.dumps(config))
    return folder / "config"


def only_line(result):
    (line,) = result.stderr.splitlines()
    return result.exit_code, line


@pytest.mark.parametrize(
    "command",
    [
        *("list", "graph", "migrate", "instances a", "why a", "logs a -f", "run-now a --wait", "suspend a", "resume a"),
        *("rerun a last --wait", "backfill a --from 2026-03-01", "cancel a last", "mark-succeeded a last"),
    ],
)
def test_a_cluster_that_refuses_connections_is_one_line(command, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        code, line = only_line(rondo(*command.split(), "--kubeconfig", kubeconfig(tmp_path, unheard.getsockname()[1])))
    assert (code, line[:34]) == (3, "error: cannot reach the cluster at")


def test_a_cluster_that_never_answers_is_given_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        config = kubeconfig(tmp_path, silent.getsockname()[1])
        code, line = only_line(rondo("list", "--kubeconfig", config, "--request-timeout", "1s"))
    assert (code, line.endswith("no answer in time")) == (3, True)


def test_a_web_page_in_place_of_the_api_is_one_line(tmp_path):
    class Portal(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n<html>Please sign in</html>")

    with HTTPServer(("127.0.0.1", 0), Portal) as server:
        Thread(target=server.handle_request, daemon=True).start()
        code, line = only_line(rondo("list", "--kubeconfig", kubeconfig(tmp_path, server.server_port)))
    assert (code, "is not a Kubernetes API" in line) == (3, True)


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        (None, ["--context", "other"], "no such context"),
        ("", [], "cannot use the kubeconfig"),
        ("{", [], "cannot use the kubeconfig"),
        ("[1]", [], "cannot use the kubeconfig"),
        ("text", [], "cannot use the kubeconfig"),
        ("{current-context: a, contexts: [{name: a}]}", [], "cannot use the kubeconfig"),
    ],
)
def test_a_bad_kubeconfig_is_one_line(tmp_path, content, flags, words):
    config = kubeconfig(tmp_path, 0)
    if content is not None:
        config.write_text(content)
    code, line = only_line(rondo("list", "--kubeconfig", config, *flags))
    assert (code, words in line) == (3, True)


@pytest.mark.parametrize(
    "command",
    [
        "instances a --state Faild",
        "instances a --since soon",
        "list -n a/b",
        "list -o xml",
        "rerun a",
        "operator --port 99999",
        "operator -n a,b",
        "operator --lease-namespace A",
    ],
)
def test_a_mistake_in_the_command_line_exits_2(command, tmp_path):
    assert rondo(*command.split(), "--kubeconfig", tmp_path / "none").exit_code == 2
