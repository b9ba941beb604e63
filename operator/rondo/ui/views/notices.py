"""Notifiers, with the notices that are on their way and those that went last."""

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.notifier import Notifier
from rondo.api.resources import NOTIFIERS
from rondo.queries.notices import notices_of
from rondo.ui.views.others import listing
from rondo.ui.views.scene import Query, Scene


def notices(scene: Scene, query: Query) -> Json:
    def detail(key: Key) -> Json:
        notifier = scene.catalog.subject(NOTIFIERS, key)
        if not isinstance(notifier, Notifier):
            return {}
        status = notifier.status
        counts = {"delivered": status.delivered_count, "failed": status.failed_count, "waiting": status.waiting_count}
        return {"jobs": status.job_count, **counts, "notices": [each._asdict() for each in notices_of(notifier)]}

    return listing(scene, query, NOTIFIERS, detail)
