"""An `Api` that passes every call on to another, for those that change only a few."""

from typing import Any

from rondo.kube.api import Api


class Relay:
    def __init__(self, api: Api) -> None:
        self._api = api

    def __getattr__(self, call: str) -> Any:
        return getattr(self._api, call)
