"""Keeps which runs of each Pipeline have their turn, which tasks want one, and who must hear of a change.

A task starts a Job only in a run whose turn is here, and enters that start before anything is awaited. Only the
Pipeline's pass gives and takes turns: it takes one away here first, and gives one only once that is stored. After a
restart there are none until that pass has confirmed the stored ones.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import ValidationError

from rondo.api.base import Json
from rondo.api.names import PIPELINE_LABEL, TRIGGER_ANNOTATION, Key
from rondo.api.resources import JOBS, PIPELINES, SCHEDULED_JOBS
from rondo.api.run import Run, RunId
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import State
from rondo.controllers.context import Change, Context, Item
from rondo.controllers.lulls import Lulls
from rondo.kinds.run.snapshot import TurnsInMemory, Wanted
from rondo.kinds.scheduledjob.dependencies.upstreams import mark_for_siblings, may_have_reruns
from rondo.kinds.scheduledjob.plain_steps import is_plain_step
from rondo.kinds.scheduledjob.runs.parts import run_id_of, run_of
from rondo.kinds.scheduledjob.snapshot import Decision
from rondo.workloads.instances.children import Try
from rondo.workloads.jobs import Job
from rondo.workloads.pods import has_ended

PATIENCE_SECONDS = 10
"""For this long a Pipeline waits until all its tasks have decided. After that only the order of turns can suffer."""


@dataclass(slots=True)
class TurnBook:
    """Of one Pipeline. Jobs are by name."""

    granted: frozenset[RunId] = frozenset()
    runs: dict[RunId, str] = field(default_factory=dict)
    open: dict[RunId, Run] = field(default_factory=dict)
    cancelled: frozenset[RunId] = frozenset()
    wanted: dict[str, Wanted] = field(default_factory=dict)
    unrecorded: dict[str, set[RunId]] = field(default_factory=dict)
    """The runs in which a job has started something, or may have, that its stored status does not show."""
    awaited: set[str] = field(default_factory=set)  # the jobs for whose record another task waits
    live: dict[Item, RunId] = field(default_factory=dict)  # the Jobs and pods that have not ended
    marks: dict[str, int] = field(default_factory=dict)
    reads: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the jobs that each one's last pass read
    rerunning: dict[str, str] = field(default_factory=dict)  # the jobs that may have reruns, with their tasks
    woken: set[str] = field(default_factory=set)
    waiting_since: float | None = None
    is_urgent: bool = False
    first: set[str] = field(default_factory=set)  # the jobs whose tasks follow no other
    stepping: set[str] = field(default_factory=set)  # the jobs that are about to save a plain step
    stepped_at: float | None = None  # the first such step since the Pipeline's last pass

    @property
    def is_idle(self) -> bool:
        return not (self.granted or self.open or self.wanted or self.unrecorded or self.live or self.woken)


def without_tasks(body: Json) -> Run:
    """Raises ValidationError."""
    return Run.model_validate(body | {"status": {**(body.get("status") or {}), "tasks": ()}})


class Turns:
    def __init__(
        self, context: Context, wake: Callable[[Item], None], soon: Callable[[Item], None], lulls: Lulls
    ) -> None:
        self._context, self._wake, self._soon, self._lulls = context, wake, soon, lulls
        self._books: defaultdict[Key, TurnBook] = defaultdict(TurnBook)
        self._pipelines: dict[Key, Key] = {}  # of each task's job
        self._watched: dict[Key, frozenset[Key]] = {}  # by Pipeline: the other jobs that its last pass read

    def book(self, pipeline: Key) -> TurnBook:
        return self._books.get(pipeline) or TurnBook()

    # What the Pipeline's pass reads and does.

    def in_memory(self, pipeline: Key) -> TurnsInMemory:
        book = self.book(pipeline)
        live = frozenset(book.live.values()).union(*book.unrecorded.values())
        has_waited = book.waiting_since is not None and self._context.now() >= book.waiting_since + PATIENCE_SECONDS
        return TurnsInMemory(book.granted, live, dict(book.wanted), not book.woken or has_waited)

    def keep(self, pipeline: Key, kept: frozenset[RunId]) -> None:
        if book := self._books.get(pipeline):
            book.granted &= kept

    def grant(self, pipeline: Key, id_: RunId) -> None:
        book = self._books[pipeline]
        book.granted |= {id_}
        wanting = (name for name, (_, wanted) in book.wanted.items() if any(id_ in each.times for each in wanted))
        self._wake_jobs(pipeline, book.marks if isinstance(id_, str) else wanting)

    def ruled(self, pipeline: Key, awaits_claims: bool, watched: Iterable[Key]) -> float | None:
        """Returns when to rule again at the latest."""
        book = self._books[pipeline]
        self._watched.pop(pipeline, None)
        if others := frozenset(key for key in watched if self._pipelines.get(key) != pipeline):
            self._watched[pipeline] = others
        if not awaits_claims:
            book.waiting_since = None
            return None
        if book.waiting_since is None:
            book.waiting_since = self._context.now()
            self._wake_jobs(pipeline, book.woken)  # a new leader puts off the jobs that are at rest
        if not book.woken:
            return self._context.now() + 1
        return max(book.waiting_since + PATIENCE_SECONDS, self._context.now() + 1)

    def take_stepped_at(self, pipeline: Key) -> float | None:
        since, self.book(pipeline).stepped_at = self.book(pipeline).stepped_at, None
        return since

    def pipeline_gone(self, pipeline: Key) -> None:
        self._watched.pop(pipeline, None)
        if (book := self._books.get(pipeline)) and not (book.runs or book.marks or book.live):
            del self._books[pipeline]

    # What a task's pass does.

    def is_starting(self, pipeline: Key, job: str, id_: RunId) -> bool:
        """Whoever is told so is woken once the job's status tells."""
        if id_ not in (book := self.book(pipeline)).unrecorded.get(job, ()):
            return False
        book.awaited.add(job)
        return True

    def also_read(self, job: Key, read: Iterable[str]) -> None:
        """In a decision that was made ahead, which a change of those jobs must undo."""
        if pipeline := self._pipelines.get(job):
            reads = self._books[pipeline].reads
            reads[job.name] = tuple({*reads[job.name], *read})

    def enter_start(self, job: Key, planned: int) -> bool:
        """For a start that was decided ahead. Returns False if it lacks its turn."""
        if (pipeline := self._pipelines.get(job)) is None:
            return True
        if has_turn := planned in (book := self._books[pipeline]).granted:
            book.unrecorded.setdefault(job.name, set()).add(planned)
        return has_turn

    def awaits_others(self, job: Key, is_prepared: bool) -> bool:
        """No run has a turn, and it is for another task, or for the Pipeline, to begin the next."""
        book = self._books[pipeline] if (pipeline := self._pipelines.get(job)) else None
        return book is not None and not book.granted and (is_prepared or job.name not in book.first)

    def woken(self, job: Key) -> None:
        if pipeline := self._pipelines.get(job):
            self._books[pipeline].woken.add(job.name)

    def decided(self, job: ScheduledJob, decision: Decision, read: Iterable[str]) -> bool:
        """Returns whether the job has just asked for a turn that is probably free."""
        key = job.metadata.key
        if (pipeline := self._pipelines.get(key)) is None:
            return False
        book, (_, before) = self._books[pipeline], self._books[pipeline].wanted.pop(key.name, (0, ()))
        book.reads[key.name] = tuple(read)
        is_followed = bool(decision.finished_jobs) and bool(self._readers(pipeline, key.name))
        (book.stepping.add if is_plain_step(job, decision, is_followed) else book.stepping.discard)(key.name)
        started = {run_of(each) for each in decision.status.active if each.started_at is not None}
        started.update(run_id_of(each.planned_time, each.trigger, each.origin) for each in decision.finished_jobs)
        # Those of its Jobs that were there before this pass are accounted for now.
        unsaved = set() if decision.status == job.status else started
        if book.unrecorded.pop(key.name, set()) - unsaved:
            self._has_recorded(pipeline, key.name)
        if unsaved:
            book.unrecorded[key.name] = unsaved
        if wanted := decision.turns_wanted:
            book.wanted[key.name] = job.metadata.generation, wanted
        is_new = wanted != before and any(not book.granted.issuperset(each.times) for each in wanted)
        book.is_urgent |= is_new
        if is_new or (before and not wanted and not started):
            self._wake(Item(PIPELINES, pipeline))
        self._has_reported(key, pipeline)
        return is_new and not before and not book.granted

    def recorded(self, job: Key) -> None:
        if pipeline := self._pipelines.get(job):
            book = self._books[pipeline]
            if job.name in book.stepping:
                book.stepping.remove(job.name)
                book.unrecorded.pop(job.name, None)
                book.awaited.discard(job.name)  # it is running, as they were told
                self._step(pipeline)
            elif book.unrecorded.pop(job.name, None):
                self._has_recorded(pipeline, job.name)

    def step_aside(self, job: Key) -> None:
        """A job whose pass has failed, or decides nothing, must not hold up the others."""
        if pipeline := self._pipelines.get(job):
            self._books[pipeline].wanted.pop(job.name, None)
            self._books[pipeline].stepping.discard(job.name)
            self._has_reported(job, pipeline)

    # What the cache tells.

    def job_changed(self, change: Change) -> None:
        key, old = change.key, self._pipelines.get(change.key)
        new = change.owner.key if change.body and change.owner else None
        for pipeline in [each for each, watched in self._watched.items() if key in watched]:
            self._wake(Item(PIPELINES, pipeline))
        if old and old != new:
            self.step_aside(key)
            book = self._books[self._pipelines.pop(key)]
            for entries in (book.marks, book.reads, book.unrecorded, book.rerunning):
                entries.pop(key.name, None)
            book.first.discard(key.name)
            self._wake_readers(old, key.name)
        if new and change.body:
            book, self._pipelines[key] = self._books[new], new
            was, book.marks[key.name] = book.marks.get(key.name), mark_for_siblings(change.body)
            task = change.body["spec"].get("task", {})
            (book.first.discard if task.get("after") or task.get("needs") else book.first.add)(key.name)
            book.rerunning.pop(key.name, None)
            if may_have_reruns(change.body):
                book.rerunning[key.name] = task.get("name", "")
            if not change.own:
                book.woken.add(key.name)
            if was != book.marks[key.name]:
                readers = (new._replace(name=name) for name in self._readers(new, key.name))
                self._wake_jobs(new, (each.name for each in readers if not self.leaves_waiting(change, each)))

    def leaves_waiting(self, change: Change, reader: Key) -> bool:
        """Whether it is a plain step of a task, after which that other task still waits for a third."""
        pipeline = self._pipelines.get(change.key)
        is_step = change.own and pipeline is not None and change.key.name in self._books[pipeline].stepping
        return (
            is_step and self._pipelines.get(reader) == pipeline and self._lulls.awaits_others(reader, change.key.name)
        )

    def child_changed(self, change: Change) -> None:
        item, body, owner = Item(change.resource, change.key), change.body or change.before, change.owner
        if body is None or owner is None or owner.resource != SCHEDULED_JOBS:
            return
        labels, annotations = (body["metadata"].get(each, {}) for each in ("labels", "annotations"))
        if PIPELINE_LABEL not in labels or (stamp := Try.stamped_on(body)) is None:
            return
        pipeline = Key(change.key.namespace, labels[PIPELINE_LABEL])
        book = self._books[pipeline]
        id_ = run_id_of(stamp.planned, annotations.get(TRIGGER_ANNOTATION, ""), stamp.origin)
        if change.body and not (Job(body).finished if change.resource == JOBS else has_ended(body)):
            book.live[item] = id_
            return
        if change.body and change.resource == JOBS and owner.key.name not in book.reads:
            # It may have run and ended since the last leader saved its job's status.
            book.unrecorded.setdefault(owner.key.name, set()).add(id_)
        if book.live.pop(item, None) is not None and id_ not in book.live.values():
            if change.body and change.resource == JOBS and Job(body).succeeded:
                self._step(pipeline)  # if there is more to it, the task says so as it saves that
            else:
                self._wake(Item(PIPELINES, pipeline))

    def run_changed(self, change: Change) -> None:
        if change.owner is None or (body := change.body or change.before) is None:
            return
        book, name, run = self._books[change.owner.key], change.key.name, None
        id_ = next((each for each, known in book.runs.items() if known == name), None)
        before = _mark(book.open.pop(id_, None), id_ in book.cancelled) if id_ is not None else _mark(None, False)
        if id_ is not None:
            del book.runs[id_]
            book.cancelled -= {id_}
        with suppress(ValidationError):  # the Pipeline's pass says why
            run = without_tasks(body)
            if change.body and "deletionTimestamp" not in body["metadata"]:
                if not run.has_ended or run.ending:
                    book.open[run.id] = Run.model_validate(body)
                book.runs[run.id] = name
                book.cancelled |= {run.id} if run.spec.cancel else set()
        after = _mark(book.open.get(run.id), run.id in book.cancelled) if run else before
        has_trouble_gone = run and run.is_manual and change.body is None and run.status.phase == State.FAILED
        has_just_ended = run and run.has_ended and not run.ending and after[0] == before[0]
        if (after != before and not has_just_ended) or has_trouble_gone:
            self._wake_jobs(change.owner.key, book.marks)
        book.is_urgent |= not change.own

    def forget_deleted(self) -> None:
        """For a standby, which has no passes to do it."""
        cache = self._context.cache
        for pipeline, book in list(self._books.items()):
            for name, ids in list(book.unrecorded.items()):
                owner = Item(SCHEDULED_JOBS, Key(pipeline.namespace, name))
                if len(ids) > len(jobs := cache.child_keys(JOBS, owner)):
                    del book.unrecorded[name]
                    for job in jobs:
                        self.child_changed(Change(JOBS, job, cache.get(JOBS, job), owner, False))
            if cache.version(PIPELINES, pipeline) is None:
                self.pipeline_gone(pipeline)

    def _step(self, pipeline: Key) -> None:
        """One pass, a moment later, takes in the end of a task and the start of the next."""
        book = self._books[pipeline]
        book.stepped_at = book.stepped_at or self._context.now()
        self._soon(Item(PIPELINES, pipeline))

    def _has_recorded(self, pipeline: Key, job: str) -> None:
        self._wake(Item(PIPELINES, pipeline))
        if job in (book := self._books[pipeline]).awaited:
            book.awaited.remove(job)
            self._wake_readers(pipeline, job)

    def _has_reported(self, job: Key, pipeline: Key) -> None:
        book = self._books[pipeline]
        book.woken.discard(job.name)
        if book.waiting_since is not None and not book.woken:
            book.is_urgent = True
            self._wake(Item(PIPELINES, pipeline))

    def _wake_readers(self, pipeline: Key, job: str) -> None:
        self._wake_jobs(pipeline, self._readers(pipeline, job))

    def _readers(self, pipeline: Key, job: str) -> list[str]:
        return [name for name, read in self._books[pipeline].reads.items() if job in read and name != job]

    def _wake_jobs(self, pipeline: Key, names: Iterable[str]) -> None:
        for name in sorted(names):
            self._wake(Item(SCHEDULED_JOBS, Key(pipeline.namespace, name)))


def _mark(run: Run | None, is_cancelled: bool) -> tuple[object, ...]:
    """What the tasks go by, of a Run that is open."""
    tasks = run.status.tasks if run else ()
    listed = {(each.name, each.round, each.blocked) for each in tasks if each.blocked or (run and run.is_manual)}
    return is_cancelled, run and run.ending, listed
