"""An `Api` that passes every call on to another, for those that change only a few."""

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import Resource
from rondo.kube.api import Api, Listing


class Relay:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def get(self, resource: Resource, key: Key) -> Json | None:
        return await self._api.get(resource, key)

    async def list(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> Listing:
        return await self._api.list(resource, namespace, labels, fields)

    async def create(self, resource: Resource, body: Json, *, dry_run: bool = False) -> Json:
        return await self._api.create(resource, body, dry_run=dry_run)

    async def put_status(self, resource: Resource, key: Key, resource_version: str, status: Json) -> Json:
        return await self._api.put_status(resource, key, resource_version, status)

    async def patch(self, resource: Resource, key: Key, patch: Json) -> Json:
        return await self._api.patch(resource, key, patch)

    async def delete(self, resource: Resource, key: Key, uid: str, *, foreground: bool = False) -> None:
        await self._api.delete(resource, key, uid, foreground=foreground)
