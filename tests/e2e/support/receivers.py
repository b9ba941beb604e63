"""An HTTP server and a mail server, for a pod. Each writes what it receives to /shared/received, as a line of JSON."""

import base64
import email
import email.policy
import json
import socketserver
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def note(**fields):
    with Path("/shared/received").open("a") as log:
        log.write(json.dumps(fields) + "\n")


class Web(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        note(to=self.path, type=self.headers["Content-Type"], login=self.headers["Authorization"], body=body)
        self.send_response(200)
        self.end_headers()


class Mail(socketserver.BaseRequestHandler):
    def handle(self):
        wire, login = self.request, None
        lines = wire.makefile("rb")
        wire.sendall(b"220 ready\r\n")
        while (words := lines.readline().split()) and (verb := words[0].upper()) != b"QUIT":
            if verb == b"EHLO":
                wire.sendall(b"250-hello\r\n250 " + (b"STARTTLS" if wire is self.request else b"AUTH PLAIN") + b"\r\n")
            elif verb == b"STARTTLS":
                wire.sendall(b"220 go on\r\n")
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain("/shared/mail.crt", "/shared/mail.key")
                wire = context.wrap_socket(wire, server_side=True)
                lines = wire.makefile("rb")
            elif verb == b"AUTH":
                login = base64.b64decode(words[2]).decode().split("\0")[1:]
                wire.sendall(b"235 welcome\r\n")
            elif verb == b"DATA":
                wire.sendall(b"354 go on\r\n")
                text = b"".join(line.removeprefix(b".") for line in iter(lines.readline, b".\r\n"))
                mail = email.message_from_bytes(text.replace(b"\r\n", b"\n"), policy=email.policy.default)
                note(
                    to=mail["To"], login=login, subject=mail["Subject"], id=mail["Message-ID"], body=mail.get_content()
                )
                wire.sendall(b"250 taken\r\n")
            else:
                wire.sendall(b"250 ok\r\n")
        wire.sendall(b"221 bye\r\n")


if __name__ == "__main__":
    mail, web = socketserver.ThreadingTCPServer(("", 2587), Mail), ThreadingHTTPServer(("", 8080), Web)
    threading.Thread(target=mail.serve_forever, daemon=True).start()
    note(to="nobody")
    web.serve_forever()
