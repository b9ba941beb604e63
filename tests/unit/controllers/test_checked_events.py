"""What kopf is given of a watch."""

import json

import pytest

from rondo.runtime import kopf_requests
from rondo.runtime.kopf_requests import CheckedEvents

METADATA = {"uid": "u", "namespace": "team", "name": "job", "resourceVersion": "7"}
BODY = {"metadata": METADATA | {"annotations": {"note": "é\n"}}, "spec": {"schedule": "@daily"}}
EVENTS = [{"type": type_, "object": BODY} for type_ in ("ADDED", "MODIFIED", "DELETED", "BOOKMARK")]


class Content:
    def __init__(self, data):
        self._data = data

    async def iter_chunked(self, size):
        for start in range(0, len(self._data), size):
            yield self._data[start : start + size]


def lines(*events):
    return b"".join(json.dumps(event).encode() + b"\n" for event in events)


async def shown(data, size=1000):
    errors = []
    given = [line async for line in CheckedEvents(Content(data), errors.append, lambda *_: True).iter_chunked(size)]
    return b"".join(given), [error.status for error in errors]


@pytest.mark.parametrize("size", [1, 7, 1000])
async def test_kopf_gets_the_servers_own_bytes_but_no_line_that_was_cut_off(size):
    assert await shown(lines(*EVENTS) + b'{"type": "ADD', size) == (lines(*EVENTS), [])


@pytest.mark.parametrize("code", [410, 429, 500, 504])
async def test_an_error_ends_the_watch_and_kopf_gets_only_the_one_that_it_survives(code, monkeypatch):
    monkeypatch.setattr(kopf_requests, "_PAUSE_SECONDS", 0)
    error = {"type": "ERROR", "object": {"kind": "Status", "code": code, "message": "no"}}
    given = lines(*EVENTS, error) if code == 410 else lines(*EVENTS)
    assert await shown(lines(*EVENTS, error, *EVENTS)) == (given, [code])
