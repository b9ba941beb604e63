"""What the cache and kopf are each given of a watch."""

import json

import pytest

from rondo.runtime.watching import TakenEvents

METADATA = {"uid": "u", "namespace": "team", "name": "job", "resourceVersion": "7"}


class Content:
    def __init__(self, data):
        self._data = data

    async def iter_chunked(self, size):
        for start in range(0, len(self._data), size):
            yield self._data[start : start + size]


async def shown(*events, size=1000, tail=b"", take=lambda *_: None):
    data = b"".join(json.dumps(event).encode() + b"\n" for event in events) + tail
    return [json.loads(line) async for line in TakenEvents(Content(data), take).iter_chunked(size)]


@pytest.mark.parametrize("size", [1, 7, 1000])
async def test_the_cache_gets_all_of_an_object_and_kopf_only_its_version(size):
    body, taken = {"metadata": METADATA | {"annotations": {"note": "é\n"}}, "spec": {"schedule": "@daily"}}, []
    events = [{"type": type_, "object": body} for type_ in ("ADDED", "MODIFIED", "DELETED")]
    for_kopf = await shown(*events, size=size, tail=b'{"type": "ADD', take=lambda *event: taken.append(event))
    assert taken == [("ADDED", body), ("MODIFIED", body), ("DELETED", body)]
    assert for_kopf == [{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "7"}}}] * 3


@pytest.mark.parametrize("code", [410, 429, 500, 504])
async def test_every_error_leads_to_a_new_listing(code):
    error = {"type": "ERROR", "object": {"kind": "Status", "code": code, "message": "no"}}
    assert await shown(error) == [{"type": "ERROR", "object": {"code": 410}}]
