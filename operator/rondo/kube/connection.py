"""Credentials and HTTP for one cluster."""

import asyncio
import os
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import yaml
from kubernetes.aio import config
from kubernetes.aio.client.api_client import ApiClient
from kubernetes.aio.client.configuration import Configuration

from rondo.api.base import Json
from rondo.kube.errors import ApiError, ConfigError, Unreachable, error_from
from rondo.kube.throttle import Throttle

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_CREDENTIALS_REFRESH_SECONDS = 60
_THROTTLED_TRIES = 4
_LONGEST_RETRY_AFTER = 60


class Connection:
    """Sends plain dicts: the client's typed methods reject valid manifests, and cost four times as much."""

    def __init__(self, configuration: Any, namespace: str, timeout: float) -> None:
        self.namespace = namespace
        self.before_write: Callable[[], None] = lambda: None
        self.on_error: Callable[[ApiError], None] = lambda error: None
        # Left to itself, aiohttp reads the proxy variables and ~/.netrc in threads for each call, at thrice the cost.
        configuration.client_session_kwargs = {"trust_env": False}
        configuration.proxy = configuration.proxy or _proxy_from_environment(configuration.host)
        self._configuration = configuration
        self._client: Any = ApiClient(configuration)
        self._timeout = timeout
        self._throttle = Throttle()

    @classmethod
    async def open(cls, kubeconfig: Path | None = None, context: str | None = None, patience: float = 30) -> Self:
        """Use the pod's service account, unless a kubeconfig is named or this is no pod. `patience` bounds a call."""
        configuration: Any = Configuration()
        configuration.connection_pool_maxsize = 0  # callers bound their own concurrency
        file = str(kubeconfig or os.environ.get("KUBECONFIG") or "")
        try:
            if not file and not context and _POD_NAMESPACE.exists():  # noqa: ASYNC240
                config.load_incluster_config(configuration)  # type: ignore[no-untyped-call]
                return cls(configuration, _POD_NAMESPACE.read_text().strip(), patience)  # noqa: ASYNC240
            loader = await config.load_kube_config(  # type: ignore[no-untyped-call]
                file or "~/.kube/config", context, configuration, persist_config=False
            )
            configuration.refresh_api_key_hook = _refresher(loader)
            return cls(configuration, loader.current_context["context"].get("namespace", "default"), patience)
        except (config.ConfigException, OSError, yaml.YAMLError, ValueError, TypeError, AttributeError) as error:
            cause = _plainly(" ".join(str(error).split()))
            raise ConfigError(f"cannot use the kubeconfig {file or '~/.kube/config'}: {cause}") from error

    async def close(self) -> None:
        await self._client.close()

    @property
    def server(self) -> str:
        return str(self._configuration.host)

    def session(self, middleware: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
        """A session for another library, which takes this connection's current credentials for each request."""

        async def authenticate(
            request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
        ) -> aiohttp.ClientResponse:
            request.headers.update(await self._authorization())
            request.server_hostname = self._configuration.tls_server_name
            return await handler(request)

        tls: ssl.SSLContext = self._client.rest_client.ssl_context
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls),
            middlewares=(middleware, authenticate),
            proxy=self._configuration.proxy,
        )

    async def warm_up(self, connections: int) -> None:
        """Have that many connections open for the next seconds. A failure here is the next real call's to report."""
        await asyncio.gather(*(self.call("GET", "/version") for _ in range(connections)), return_exceptions=True)

    async def call(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None = None,
        body: Json | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        async with self.exchange(method, path, query, body, headers, aiohttp.ClientTimeout(self._timeout)) as response:
            return await response.read()

    @asynccontextmanager
    async def exchange(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        body: Json | None,
        headers: Mapping[str, str] | None,
        limits: aiohttp.ClientTimeout,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = self.server + path + (f"?{urlencode(query)}" if query else "")
        try:
            async with await self._send(method, url, body, headers or {}, limits) as response:
                if not response.ok:
                    raise error_from(response.status, await response.read())
                yield response
        except (aiohttp.ClientError, TimeoutError) as cause:
            error = Unreachable(f"cannot reach the cluster at {self.server}: {str(cause) or 'no answer in time'}")
            self.on_error(error)
            raise error from cause
        except ApiError as refusal:
            self.on_error(refusal)
            raise

    async def _send(
        self, method: str, url: str, body: Json | None, headers: Mapping[str, str], limits: aiohttp.ClientTimeout
    ) -> aiohttp.ClientResponse:
        """A 429 took no effect, so it is sent again; its Retry-After holds back every call, not this one alone."""
        tries = 0
        while True:
            async with self._throttle.turn():
                sent = {"Accept": "application/json", "User-Agent": "rondo", **await self._authorization(), **headers}
                if method != "GET":
                    self.before_write()
                answer = await self._client.call_api(method, url, sent, body, _request_timeout=limits)
                response: aiohttp.ClientResponse = answer.response
                if response.status != HTTPStatus.TOO_MANY_REQUESTS:
                    return response
                retry_after = response.headers.get("Retry-After", "")
                self._throttle.refused(min(int(retry_after) if retry_after.isdecimal() else 1, _LONGEST_RETRY_AFTER))
            if (tries := tries + 1) == _THROTTLED_TRIES:
                return response
            self.on_error(error_from(response.status, await response.read()))

    async def _authorization(self) -> dict[str, str]:
        token = await self._configuration.get_api_key_with_prefix("BearerToken")
        return {"Authorization": token.strip()} if token else {}


def _proxy_from_environment(server: str) -> str | None:
    address = urlsplit(server)
    return None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)


def _plainly(complaint: str) -> str:
    """The client's words for the two usual mistakes name neither."""
    if complaint.endswith("/contexts list"):
        return "it has no such context: see kubectl config get-contexts"
    if "Expected key current-context" in complaint:
        return "it does not exist, or has no current context: use --kubeconfig or --context"
    return complaint


def _refresher(loader: Any) -> Callable[[Any], Awaitable[None]]:
    """The client reads a kubeconfig's token file or exec plugin only once, and such tokens expire."""
    due = time.monotonic() + _CREDENTIALS_REFRESH_SECONDS

    async def refresh(configuration: Any) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _CREDENTIALS_REFRESH_SECONDS
            await loader.load_and_set(configuration)

    return refresh
