"""The kinds beside jobs and Backfills. A user may lack the right to read them."""

from collections.abc import Callable

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import Resource
from rondo.queries.catalog import OTHER_KINDS
from rondo.queries.summaries import Summary, summary
from rondo.ui.views.scene import Query, Scene

PAGE_SIZE = 25


def standing(scene: Scene, kind: Resource, key: Key) -> Summary:
    return summary(scene.catalog, kind, key, scene.now)


def troubled_others(scene: Scene) -> list[Summary]:
    found = (standing(scene, kind, key) for kind in OTHER_KINDS for key in scene.keys(kind))
    return [each for each in found if each.trouble]


def listing(scene: Scene, query: Query, kind: Resource, detail: Callable[[Key], Json]) -> Json:
    """Trouble first."""
    found = [standing(scene, kind, key) for key in scene.keys(kind) if query.admits(key)]
    page, paging = query.page_of(sorted(found, key=lambda each: not each.trouble), PAGE_SIZE)
    rows = [
        {**each.key._asdict(), "trouble": each.message if each.trouble else None, **detail(each.key)} for each in page
    ]
    return {"rows": rows, "isRefused": kind in scene.refused, "namespaces": scene.namespaces(), **paging}
