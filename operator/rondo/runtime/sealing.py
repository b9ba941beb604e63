"""Passes a watch's events through kopf as sealed text, so that nothing in an object can upset it.

Kopf copies and compares every object recursively before any handler runs, and reads annotations of its own as JSON. A
huge template would hold up the loop, a bad annotation would hide its object, and deep nesting would end the watch.
"""

import logging
from collections.abc import AsyncIterator, Callable, Mapping
from http import HTTPStatus
from typing import Any

import aiohttp
import orjson

from rondo.api.base import Json
from rondo.kube.nesting import parse
from rondo.kube.streams import whole_lines

logger = logging.getLogger(__name__)

_IDENTITY = ("uid", "namespace", "name", "resourceVersion")


class SealedEvents:
    """Stands in for the `content` of a watch's response, which kopf reads with `iter_chunked`."""

    def __init__(self, content: aiohttp.StreamReader, is_news: Callable[[Json], bool]) -> None:
        self._is_news = is_news
        self._content = content

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        async for line in whole_lines(self._content.iter_chunked(size)):
            yield _seal(line, self._is_news)


def unseal(sealed: Mapping[str, Any]) -> Json:
    body: Json = orjson.loads(sealed["sealed"])
    return body


def _seal(line: bytes, is_news: Callable[[Json], bool]) -> bytes:
    event = parse(line)
    body = event["object"]
    if event["type"] == "ERROR":
        # Kopf lists again after a 410, and ends the process on any other error that the server sends this way.
        if body.get("code") != HTTPStatus.GONE:
            logger.warning("a watch failed, and is started afresh: %s", body.get("message"))
        event["object"] = {"code": HTTPStatus.GONE}
    elif event["type"] in ("ADDED", "MODIFIED") and not is_news(body):
        # The echo of a write of ours, which would cost as much in kopf as the write did. It need only move kopf on.
        event = {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": body["metadata"]["resourceVersion"]}}}
    else:
        identity = {field: body["metadata"][field] for field in _IDENTITY if field in body["metadata"]}
        event["object"] = {"metadata": identity, "sealed": orjson.dumps(body).decode()}
    return orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE)
