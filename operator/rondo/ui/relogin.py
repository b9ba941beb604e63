"""Logging in again may rewrite the kubeconfig, which a connection reads only when it is opened."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress

from rondo.kube.auth.kubeconfig import Access
from rondo.kube.client import Kube
from rondo.kube.connection import Connection
from rondo.kube.errors import ApiError, ConfigError


class Relogin(AsyncExitStack):
    """Keeps the connections that it opens until its own end, since calls may still be under way on a replaced one."""

    def __init__(self, kube: Kube, read: Callable[[], Access], connect: Callable[[], Awaitable[Connection]]) -> None:
        super().__init__()
        self._kube, self._read, self._connect = kube, read, connect
        self._user, self._turn = read().user, asyncio.Lock()

    async def __call__(self) -> None:
        """Takes up a changed credential, but never another cluster."""
        async with self._turn:
            with suppress(ApiError, ConfigError):
                access = self._read()
                if access.user != self._user and access.cluster.server.rstrip("/") == self._kube.connection.server:
                    connection = await self._connect()
                    self.push_async_callback(connection.close)
                    self._kube.connection, self._user = connection, access.user
