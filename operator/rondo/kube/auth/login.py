"""Keeps a user's credential current: it is renewed when it has expired, and when the server has refused it."""

import asyncio
import math
import ssl
import time
from base64 import b64encode
from dataclasses import replace
from pathlib import Path

from yarl import URL

from rondo.kube.auth.credential import Credential, bearer
from rondo.kube.auth.exec_plugin import run_plugin
from rondo.kube.auth.kubeconfig import Access, User
from rondo.kube.auth.oidc import oidc_credential
from rondo.kube.auth.tls import tls_context
from rondo.kube.errors import ConfigError, LoginFailed
from rondo.kube.proxies import is_loopback

_REREAD_SECONDS = 60


class Login:
    credential: Credential
    tls: ssl.SSLContext

    def __init__(self, access: Access) -> None:
        self._access = access
        self._spent: Credential | None = None
        self._renewal: asyncio.Task[None] | None = None
        self._due = -math.inf
        try:
            self.authority = access.cluster.content("certificate_authority")
            self.credential, self.tls = Credential(), self._tls_with(b"")
        except ValueError as error:
            raise ConfigError(f"cannot use the cluster at {access.cluster.server}: {error}") from None

    async def current(self) -> Credential:
        """Callers share one renewal, which outlasts any of them: nobody is asked to log in twice."""
        if time.time() >= self._due:
            if not self._renewal or self._renewal.done():
                self._renewal = asyncio.create_task(self._renew())
            await asyncio.shield(self._renewal)
        return self.credential

    async def replace(self, refused: Credential) -> bool:
        """Whether there is now another credential to try."""
        if refused is self.credential:
            self._due = -math.inf
        return await self.current() != refused

    async def close(self) -> None:
        if self._renewal:
            self._renewal.cancel()
            await asyncio.gather(self._renewal, return_exceptions=True)

    async def _renew(self) -> None:
        try:
            new = await self._fetch()
            server = URL(self._access.cluster.server)
            if new.authorization and server.scheme == "http" and not is_loopback(server.host or ""):
                raise ValueError(f"credentials would go unencrypted to {server}: use https://, or remove them")
            if new.certificate_and_key != self.credential.certificate_and_key:
                self.tls = self._tls_with(new.certificate_and_key)
        except (ValueError, OSError, ConfigError) as error:
            who = f"user {entry.name}" if (entry := self._access.user_entry) else "the pod's service account"
            raise LoginFailed(f"cannot log in as {who}: {error}") from None
        self.credential, self._spent, self._due = new, new, new.expires

    async def _fetch(self) -> Credential:
        """With kubectl's precedence: what the kubeconfig itself holds comes first."""
        cluster, user, entry = self._access.cluster, self._access.user, self._access.user_entry
        try:
            written = _written_credential(user)
        except (ValueError, OSError):
            if not self._spent:
                raise
            # A file can be missing for a moment while it is replaced.
            written = replace(self._spent, expires=time.time() + 1)
        has_authorization = user.token or user.token_file or user.username
        if user.exec and not (has_authorization or user.client_certificate or user.client_certificate_data):
            return await run_plugin(user.exec, cluster)
        if user.auth_provider and entry and not has_authorization:
            return replace(await oidc_credential(entry, self._spent), certificate_and_key=written.certificate_and_key)
        return written

    def _tls_with(self, certificate_and_key: bytes) -> ssl.SSLContext:
        cluster = self._access.cluster
        insecure = cluster.insecure_skip_tls_verify
        return tls_context(self.authority, certificate_and_key, cluster.tls_server_name, insecure=insecure)


def _written_credential(user: User) -> Credential:
    """Files are read again and again, because a pod's token is replaced every hour."""
    authorization = bearer(Path(user.token_file).read_text() if user.token_file else user.token)
    if user.token_file and not authorization:
        raise ValueError(f"the token file {user.token_file} is empty")
    if user.username:
        authorization = f"Basic {b64encode(f'{user.username}:{user.password}'.encode()).decode()}"
    certificate = user.content("client_certificate")
    pair = certificate and certificate + b"\n" + user.content("client_key")
    return Credential(authorization, pair, time.time() + _REREAD_SECONDS)
