"""The Pipelines as their jobs read them, and which jobs wait to hear from one."""

from rondo.api.names import Key
from rondo.api.resources import PIPELINES
from rondo.api.scheduledjob import ScheduledJob
from rondo.controllers.context import Change, Context
from rondo.kinds.pipeline.clearance import Clearance, hold_on, pipeline_of
from rondo.kinds.scheduledjob.admission.situation import PipelineOrders


class Clearances:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._known: dict[Key, Clearance] = {}
        self._waiting: dict[Key, float] = {}  # and since when it is held, or 0 if only a manual instance waits

    def orders_for(self, job: ScheduledJob) -> PipelineOrders:
        key, since = job.metadata.key, self._waiting.pop(job.metadata.key, 0)
        if (name := pipeline_of(job)) is None:
            return PipelineOrders()
        clearance = self._clearance(Key(key.namespace, name))
        hold, turns = hold_on(job, name, clearance), clearance.out_of_turn.get(key.name, {}) if clearance else {}
        since = (since or self._context.now()) if hold else 0
        if hold or (turns and job.status.active):
            self._waiting[key] = since
        return PipelineOrders(hold, since, turns)

    def is_waiting(self, job: Key) -> bool:
        return job in self._waiting

    def job_gone(self, job: Key) -> None:
        self._waiting.pop(job, None)

    def pipeline_changed(self, change: Change) -> bool:
        """Whether that may be news to its jobs."""
        if change.body and self._known.get(change.key) == Clearance.of(change.body):
            return False
        self._known.pop(change.key, None)
        return True

    def _clearance(self, key: Key) -> Clearance | None:
        if key not in self._known and (body := self._context.cache.get(PIPELINES, key)):
            self._known[key] = Clearance.of(body)
        return self._known.get(key)
