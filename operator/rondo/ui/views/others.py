"""The kinds beside jobs and Backfills. A user may lack the right to read them."""

from collections.abc import Callable

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import Resource
from rondo.client.catalog import OTHER_KINDS
from rondo.client.explain.health.summaries import Summary
from rondo.ui.views.inputs import Query, ViewInputs

PAGE_SIZE = 25


def troubled_others(inputs: ViewInputs) -> list[Summary]:
    found = (inputs.summary(kind, key) for kind in OTHER_KINDS for key in inputs.keys(kind))
    return [each for each in found if each.trouble]


def listing(inputs: ViewInputs, query: Query, kind: Resource, detail: Callable[[Key], Json]) -> Json:
    """Trouble first."""
    found = [inputs.summary(kind, key) for key in inputs.keys(kind) if query.admits(key)]
    page, paging = query.page_of(sorted(found, key=lambda each: not each.trouble), PAGE_SIZE)
    rows = [{**each.key._asdict(), **inputs.trouble(each.health.trouble), **detail(each.key)} for each in page]
    return {"rows": rows, "isRefused": kind in inputs.refused, "namespaces": inputs.namespaces(), **paging}
