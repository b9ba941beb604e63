"""The `oidc` auth-provider: an ID token in the kubeconfig, which is renewed with the refresh token beside it."""

import asyncio
import os
import shutil
import time
from base64 import b64encode, urlsafe_b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote_plus

import aiohttp
import orjson
from yarl import URL

from rondo.api.base import Json
from rondo.go_yaml import to_yaml
from rondo.kube.auth.credential import Credential, bearer
from rondo.kube.auth.kubeconfig import Entry, Oidc, User, entries_of, read_document
from rondo.kube.auth.tls import tls_context
from rondo.kube.proxies import choose_proxy, route, why_unreachable

_CLOCK_SKEW_SECONDS = 10
_ISSUER_SECONDS = 30
_LOCK_SECONDS = 5


async def oidc_credential(user: Entry, spent: Credential | None) -> Credential:
    """A refresh token may be good for one use, so kubectl and Rondo both read it from the file and save the next."""
    if saved := _usable(_read(user)[2], spent):
        return saved
    async with _locked(user.file):
        document, fields, settings = _read(user)
        if saved := _usable(settings, spent):
            return saved
        tokens = await _refresh(settings)
        fields["refresh-token"] = tokens.get("refresh_token") or settings.refresh_token
        fields["id-token"] = tokens.get("id_token") or settings.id_token
        _save(document, user.file.resolve())
    if not tokens.get("id_token"):
        raise ValueError(f"the oidc issuer {settings.idp_issuer_url} gave no new id_token: log in again")
    return _credential(fields["id-token"])


def _read(user: Entry) -> tuple[Json, Json, Oidc]:
    """The file as it is now, the provider's part of it, and what that part says."""
    document = read_document(user.file)
    entry = entries_of(document, user.file).get((user.kind, user.name))
    if not entry or not (provider := entry.parsed(User).auth_provider):
        raise ValueError(f"{user.file} no longer has its oidc settings")
    return document, entry.body["auth-provider"]["config"], provider.config


def _usable(settings: Oidc, spent: Credential | None) -> Credential | None:
    saved = _credential(settings.id_token) if settings.id_token else None
    if saved and time.time() < saved.expires and (saved != spent or not settings.refresh_token):
        return saved
    if not settings.refresh_token:
        raise ValueError("oidc has no valid id-token, and no refresh-token to get one with: log in again")
    return None


def _credential(token: str) -> Credential:
    try:
        _, claims, _ = token.split(".")
        expires = float(orjson.loads(urlsafe_b64decode(claims + "=="))["exp"])
    except (ValueError, TypeError, KeyError):
        raise ValueError("the oidc id-token is no JWT with an expiry: log in again") from None
    return Credential(bearer(token), expires=expires - _CLOCK_SKEW_SECONDS)


async def _refresh(settings: Oidc) -> Json:
    issuer = settings.idp_issuer_url.rstrip("/")
    _, discovery = await _ask(settings, f"{issuer}/.well-known/openid-configuration")
    if not isinstance(endpoint := discovery.get("token_endpoint"), str):
        raise ValueError(f"the oidc issuer {issuer} names no token_endpoint: check idp-issuer-url")
    grant = {"grant_type": "refresh_token", "refresh_token": settings.refresh_token}
    # Issuers take the client's name either in a header or in the form. kubectl tries them in this order.
    client = b64encode(f"{quote_plus(settings.client_id)}:{quote_plus(settings.client_secret)}".encode()).decode()
    status, answer = await _ask(settings, endpoint, grant, {"Authorization": f"Basic {client}"})
    if status != HTTPStatus.OK:
        secret = {"client_secret": settings.client_secret} if settings.client_secret else {}
        status, answer = await _ask(settings, endpoint, grant | {"client_id": settings.client_id} | secret)
    if status != HTTPStatus.OK:
        cause = answer.get("error_description") or answer.get("error") or f"HTTP {status}"
        raise ValueError(f"the oidc issuer {issuer} refused the refresh-token ({cause}): log in again")
    return answer


async def _ask(
    settings: Oidc, address: str, form: Json | None = None, headers: dict[str, str] | None = None
) -> tuple[int, Json]:
    tls = tls_context(settings.content("idp_certificate_authority"))
    connector, proxy = route(choose_proxy(URL(address), "", os.environ), tls)
    try:
        async with (
            aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(_ISSUER_SECONDS)) as session,
            session.request("POST" if form else "GET", address, data=form, headers=headers, proxy=proxy) as response,
        ):
            answer = await response.json() if response.content_type.endswith("json") else None
            return response.status, answer if isinstance(answer, dict) else {}
    except (aiohttp.ClientError, TimeoutError) as error:
        raise ValueError(f"cannot reach the oidc issuer at {address}: {why_unreachable(error)}") from None


@asynccontextmanager
async def _locked(file: Path) -> AsyncIterator[None]:
    """kubectl's lock on a kubeconfig. It is taken before the refresh token is spent, so that the next can be saved."""
    lock, deadline = Path(f"{file}.lock"), time.monotonic() + _LOCK_SECONDS
    while True:
        with suppress(FileExistsError):
            lock.touch(exist_ok=False)  # noqa: ASYNC240
            break
        if time.monotonic() > deadline:
            raise ValueError(f"cannot save a new oidc token: remove {lock} if no other program is writing the file")
        await asyncio.sleep(0.1)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)  # noqa: ASYNC240


def _save(document: Json, file: Path) -> None:
    draft = Path(f"{file}.new")
    draft.touch(0o600)
    draft.write_text(to_yaml(document))
    shutil.copymode(file, draft)
    draft.replace(file)
