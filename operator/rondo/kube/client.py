"""The calls that Rondo makes, on plain dicts."""

from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple, Self
from urllib.parse import quote

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import Resource, key_of
from rondo.kube.api import Listing
from rondo.kube.connection import Connection
from rondo.kube.errors import ApiError, Conflict, NotFound
from rondo.kube.nesting import parse

PAGE_SIZE = 500
# The server waits three seconds for its cache to catch up, in which it could read about this many objects from etcd.
OBJECTS_FOR_A_WAIT = 2000
_MOST_WAITS = 4
_TABLE = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}


class Page(NamedTuple):
    """A part of one consistent listing."""

    items: list[Json]
    resource_version: str
    is_first: bool
    next_token: str
    """Asks for the next page, and expires after five to ten minutes. The last page has none."""

    @classmethod
    def of(cls, reply: Json, *, is_first: bool) -> Self:
        metadata = reply["metadata"]
        return cls(reply["items"] or [], metadata["resourceVersion"], is_first, metadata.get("continue", ""))


def path_of(resource: Resource, namespace: str | None, name: str | None = None) -> str:
    root = "/apis/" if "/" in resource.api_version else "/api/"
    scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    return f"{root}{resource.api_version}{scope}/{resource.plural}" + (f"/{quote(name, safe='')}" if name else "")


class Kube:
    """Implements `rondo.kube.api.Api`, which documents its methods."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    async def get(self, resource: Resource, key: Key) -> Json | None:
        try:
            return parse(await self.connection.call("GET", path_of(resource, *key)))
        except NotFound:
            return None

    async def page(
        self, resource: Resource, namespace: str | None, labels: str, fields: str, size: int, token: str = ""
    ) -> Page:
        query = {"labelSelector": labels, "fieldSelector": fields, "limit": str(size), "continue": token}
        reply = await self.connection.call("GET", path_of(resource, namespace), {k: v for k, v in query.items() if v})
        return Page.of(parse(reply), is_first=not token)

    async def list(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> Listing:
        pages = [await self.page(resource, namespace, labels, fields, PAGE_SIZE)]
        while token := pages[-1].next_token:
            pages.append(await self.page(resource, namespace, labels, fields, PAGE_SIZE, token))
        return Listing([item for page in pages for item in page.items], pages[0].resource_version)

    async def large_list(self, resource: Resource, namespace: str | None, *, as_table: bool = False) -> Json | None:
        """A listing as current as any, from the server's cache. None if there are few objects, or the cache is behind.

        With an older etcd, `list` has the server read and decode every object, which takes seven times as long.
        """
        path = path_of(resource, namespace)
        present = parse(await self.connection.call("GET", path, {"limit": "1"}))["metadata"]
        query = {"resourceVersion": present["resourceVersion"], "resourceVersionMatch": "NotOlderThan"}
        for _ in range(min(present.get("remainingItemCount", 0) // OBJECTS_FOR_A_WAIT, _MOST_WAITS)):
            try:
                return parse(await self.connection.call("GET", path, query, headers=_TABLE if as_table else None))
            except ApiError as error:
                if error.status != HTTPStatus.GATEWAY_TIMEOUT:
                    break  # such as a connection too slow for one large answer
        return None

    async def create(self, resource: Resource, body: Json, *, dry_run: bool = False) -> Json:
        query = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {})
        path = path_of(resource, body["metadata"]["namespace"])
        return parse(await self.connection.call("POST", path, query, _typed(resource, body)))

    async def replace(self, resource: Resource, body: Json) -> Json:
        return parse(await self.connection.call("PUT", path_of(resource, *key_of(body)), body=_typed(resource, body)))

    async def put_status(
        self, resource: Resource, key: Key, resource_version: str, status: Json, metadata: Json
    ) -> Json:
        # For a custom resource, the status endpoint takes everything but the status from the stored object.
        metadata = metadata | {"namespace": key.namespace, "name": key.name, "resourceVersion": resource_version}
        body = _typed(resource, {"metadata": metadata, "status": status})
        return parse(await self.connection.call("PUT", path_of(resource, *key) + "/status", body=body))

    async def patch(self, resource: Resource, key: Key, patch: Json) -> Json:
        headers = {"Content-Type": "application/merge-patch+json"}
        return parse(await self.connection.call("PATCH", path_of(resource, *key), body=patch, headers=headers))

    async def delete(self, resource: Resource, key: Key, uid: str, *, foreground: bool = False) -> None:
        # A Job's default would be to orphan its pods.
        options = {"propagationPolicy": "Foreground" if foreground else "Background", "preconditions": {"uid": uid}}
        with suppress(NotFound, Conflict):
            await self.connection.call("DELETE", path_of(resource, *key), body=options)


def _typed(resource: Resource, body: Json) -> Json:
    return {"apiVersion": resource.api_version, "kind": resource.kind, **body}
