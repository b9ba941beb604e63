"""One daily job, with the real dispatcher and cache."""

from itertools import count

from rondo.api.base import format_instant, parse_instant
from rondo.api.names import Key
from rondo.api.resources import JOBS, SCHEDULED_JOBS
from rondo.controllers import scheduledjob
from rondo.controllers.context import Context, Item
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.observer import Observer
from rondo.runtime.cache import Cache
from tests.unit.kinds.scheduledjob.support import TEMPLATE

DUE = parse_instant("2026-03-05T02:00:00Z")
REPORT = Item(SCHEDULED_JOBS, Key("team", "report"))


class Rig:
    """Also stands in for the API."""

    def __init__(self, monkeypatch, **spec):
        self.now, self.log, self.jobs, self.cache, self._versions = DUE - 600, [], [], Cache(), count(1)
        self.saves_lag, self.on_defer = False, lambda: None
        context = Context(self, self.cache, lambda: self.now, self.defer, Observer(), saves_lag=lambda: self.saves_lag)
        self.dispatcher = Dispatcher(context, lambda _: None)
        self.cache.listeners.append(self.dispatcher.changed)
        metadata = {"namespace": "team", "name": "report", "uid": "u", "generation": 0}
        self.body = {"metadata": metadata | {"creationTimestamp": format_instant(self.now)}, "spec": {}}
        self.edit(schedule="0 2 * * *", jobTemplate=TEMPLATE, **spec)
        decide = scheduledjob.decide
        monkeypatch.setattr(scheduledjob, "decide", lambda *given: self.log.append("decide") or decide(*given))

    def edit(self, **spec):
        self.body["spec"] |= spec
        self.body["metadata"]["generation"] += 1
        self.cache.put(SCHEDULED_JOBS, self._written(self.body))

    async def prepare(self):
        await self.dispatcher.reconcile(REPORT)
        self.dispatcher.prepare(REPORT, DUE)

    async def pass_at(self, moment):
        self.now, self.log = moment, []
        await self.dispatcher.reconcile(REPORT)
        return self.log

    async def defer(self):
        self.on_defer()

    async def create(self, resource, body, dry_run=False):
        if resource == JOBS and not dry_run:
            self.log.append("create")
            self.jobs.append(body)
            body["metadata"] |= {"uid": "job", "creationTimestamp": format_instant(self.now)}
        return self._written(body)

    async def put_status(self, resource, key, version, status, _metadata):
        self.body["status"] = status
        return self._written(self.body)

    def _written(self, body):
        body["metadata"]["resourceVersion"] = str(next(self._versions))
        return body
