"""The programs of the examples that speak HTTP, run as their pods would run them, against receivers on loopback."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml

EXAMPLES = Path(__file__).parents[4] / "examples/notifiers"
both = pytest.mark.parametrize("example", ["chat", "cloudevents"])


class Receiver(BaseHTTPRequestHandler):
    """Answers /CODE/... with that code, and redirects to a path that would accept anything."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.received.append((self.path, self.headers["Authorization"], body))
        self.send_response(int(self.path.split("/")[1]))
        self.send_header("Location", "/200/elsewhere")
        self.end_headers()

    def do_GET(self):
        self.do_POST()


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def send(example, url, message="it failed", token="s3cret"):
    manifest = yaml.safe_load((EXAMPLES / f"{example}.yaml").read_text())
    (program,) = manifest["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]["args"]
    env = {"RONDO_TITLE": "a/b failed", "RONDO_MESSAGE": message, "RONDO_NOTICE": "{}", "TOKEN": token, "no_proxy": "*"}
    command = [sys.executable, "-S", "-c", program]
    return subprocess.run(
        command, env=env | {"URL": url, "WEBHOOK_URL": url}, capture_output=True, text=True, check=False
    )


@both
@pytest.mark.parametrize("code", [200, 204, 301, 302, 303, 307, 500])
def test_only_a_success_counts_and_no_redirect_is_followed(receiver, example, code):
    ended = send(example, f"{receiver.url}/{code}/s3cret\n", token="s3cret\n")
    assert [path for path, _, _ in receiver.received] == [f"/{code}/s3cret"]
    assert (ended.returncode, f"HTTP Error {code}" in ended.stderr) == ((0, False) if code < 300 else (1, True))
    assert "s3cret" not in ended.stderr


@both
@pytest.mark.parametrize("address", ["hooks/s3cret", "{}/200/s3cret and more"])
def test_a_mistake_in_the_secret_is_named_without_showing_it(receiver, example, address):
    ended = send(example, address.format(receiver.url))
    assert (ended.returncode, "valid" in ended.stderr, "s3cret" in ended.stderr) == (1, True, False)


def test_a_jobs_words_are_no_markup_in_a_chat(receiver):
    send("chat", f"{receiver.url}/200", "<!channel> & <users/all>\n`````\n@here *bold*")
    title, opening, *lines, closing = json.loads(receiver.received[0][2])["text"].split("\n")
    assert (title, opening, closing) == ("a/b failed", "```", "```")
    assert lines == ["&lt;!channel&gt; &amp; &lt;users/all&gt;", "`\u200b" * 5, "@here *bold*"]
