"""The Pipelines as their jobs read them, and which jobs wait to hear from one."""

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import PIPELINES, SCHEDULED_JOBS
from rondo.api.scheduledjob import ScheduledJob
from rondo.controllers.context import Change, Context, Item
from rondo.controllers.turns import Turns
from rondo.controllers.upstreams import Upstreams
from rondo.kinds.pipeline.clearance import Clearance, hold_on, pipeline_of
from rondo.kinds.run.skips import listed_times
from rondo.kinds.scheduledjob.admission.situation import PipelineOrders
from rondo.kinds.scheduledjob.reading import job_if_readable


class Clearances:
    def __init__(self, context: Context, turns: Turns, upstreams: Upstreams) -> None:
        self._context, self._turns, self._upstreams = context, turns, upstreams
        self._known: dict[Key, Clearance] = {}
        self._waiting: dict[Key, float] = {}  # and since when it is held
        self._outsiders: dict[Key, set[Key]] = {}  # by Pipeline: the other jobs that wait until it clears a task

    def orders_for(self, job: ScheduledJob) -> PipelineOrders:
        key, since = job.metadata.key, self._waiting.pop(job.metadata.key, 0)
        if (name := pipeline_of(job)) is None:
            return PipelineOrders()
        pipeline = Key(key.namespace, name)
        clearance, book = self._clearance(pipeline), self._turns.book(pipeline)
        if hold := hold_on(job, name, clearance):
            self._waiting[key] = since or self._context.now()
        return PipelineOrders(
            hold=hold,
            held_since=self._waiting.get(key, 0),
            seals=clearance.seals if clearance else "",
            turns=book.granted if clearance else None,
            siblings=self._upstreams.siblings(job),
            runs=book.runs,
            cancelled=book.cancelled,
            missed=listed_times(clearance.missed) if clearance else (),
            superseded=listed_times(clearance.superseded) if clearance else (),
        )

    def other_pipeline(self, upstream: Key, dependent: Key) -> Key | None:
        """The Pipeline that has the upstream as a task, unless it has the dependent too and so orders them itself."""
        theirs, ours = (self._context.cache.get(SCHEDULED_JOBS, key) for key in (upstream, dependent))
        pipeline = _pipeline_key(theirs)
        return pipeline if pipeline and pipeline != _pipeline_key(ours) else None

    def awaits_edit(self, upstream: Key, dependent: Key) -> bool:
        """Whether the upstream is a task that its Pipeline's spec has yet to reach. If so, the dependent is woken."""
        pipeline = self.other_pipeline(upstream, dependent)
        task = job_if_readable(self._context.cache.get(SCHEDULED_JOBS, upstream)) if pipeline else None
        if not (pipeline and task and hold_on(task, pipeline.name, self._clearance(pipeline))):
            return False
        self._outsiders.setdefault(pipeline, set()).add(dependent)
        return True

    def job_gone(self, job: Key) -> None:
        self._waiting.pop(job, None)

    def pipeline_changed(self, change: Change) -> dict[Key, bool]:
        """The jobs to which that may be news, and whether each needs a pass for it."""
        new, old = Clearance.of(change.body) if change.body else None, self._known.get(change.key)
        if new and new == old:
            return {}
        self._known.pop(change.key, None)
        # The Pipeline may have given up runs that its jobs have yet to hear of.
        skips = (new.missed, new.superseded) if new else ()
        has_new_skips = any(skips) and skips != (old and (old.missed, old.superseded))
        jobs = self._context.cache.child_keys(SCHEDULED_JOBS, Item(PIPELINES, change.key))
        outsiders = dict.fromkeys(sorted(self._outsiders.pop(change.key, ())), True)
        return {job: has_new_skips or job in self._waiting for job in jobs} | outsiders

    def _clearance(self, key: Key) -> Clearance | None:
        if key not in self._known and (body := self._context.cache.get(PIPELINES, key)):
            self._known[key] = Clearance.of(body)
        return self._known.get(key)


def _pipeline_key(body: Json | None) -> Key | None:
    job = job_if_readable(body)
    return Key(job.metadata.namespace, name) if job and (name := pipeline_of(job)) else None
