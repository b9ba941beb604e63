"""A small client for the Kubernetes API over kept-alive connections. It shares no code with the operator."""

import base64
import json
import ssl
import tempfile
from pathlib import Path
from typing import Any

import urllib3
import yaml


class ApiError(Exception):
    """The API server refused a request (`status` is the HTTP code) or did not answer (`status` is 0)."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


class Api:
    """Acts as the administrator of a cluster that the harness started. Threads may share one."""

    def __init__(self, kubeconfig: Path) -> None:
        config = yaml.safe_load(kubeconfig.read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self.server: str = cluster["server"]
        self.headers = {"Authorization": f"Bearer {user['token']}"} if "token" in user else {}
        self.tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        if "client-key-data" in user:
            with tempfile.NamedTemporaryFile() as pem:
                pem.write(base64.b64decode(user["client-certificate-data"]) + base64.b64decode(user["client-key-data"]))
                pem.flush()
                self.tls.load_cert_chain(pem.name)
        self._pool = urllib3.PoolManager(ssl_context=self.tls, maxsize=8, retries=False, timeout=90)

    def text(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> str:
        try:
            response = self._pool.request(
                method,
                self.server + path,
                body=None if body is None else json.dumps(body),
                headers={"Content-Type": "application/json", **self.headers, **(headers or {})},
            )
        except urllib3.exceptions.HTTPError as error:
            raise ApiError(0, f"{method} {path}: {error}") from None
        text = response.data.decode(errors="replace")
        if response.status >= 400:
            is_status = response.headers.get("Content-Type") == "application/json"
            raise ApiError(response.status, json.loads(text).get("message", text) if is_status else text)
        return text

    def request(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Any:
        return json.loads(self.text(method, path, body, headers))

    def answers(self, path: str) -> bool:
        try:
            self.text("GET", path)
        except ApiError:
            return False
        return True
