"""Notifiers, with the notices that are on their way and those that went last."""

from rondo.api.base import Json
from rondo.api.notifier import Notifier
from rondo.api.resources import NOTIFIERS
from rondo.client.explain.why.notices import notices_of
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.others import listing


def notices(inputs: ViewInputs, query: Query) -> Json:
    def detail(notifier: Notifier) -> Json:
        status = notifier.status
        counts = {"delivered": status.delivered_count, "failed": status.failed_count, "waiting": status.waiting_count}
        return {"jobs": status.job_count, **counts, "notices": [each._asdict() for each in notices_of(notifier)]}

    return listing(inputs, query, NOTIFIERS, detail)
