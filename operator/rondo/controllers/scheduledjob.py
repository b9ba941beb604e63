"""The ScheduledJob reconciler: the only creator of a job's Jobs, and the only writer of its history."""

import asyncio
import logging
import random
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import orjson

from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.pipeline import job_name
from rondo.api.reasons import Reason
from rondo.api.resources import CONTINUOUS_JOBS, JOBS, PIPELINES, PODS, RUNS, SCHEDULED_JOBS
from rondo.api.scheduledjob import ScheduledJob
from rondo.controllers.calendar import Calendars
from rondo.controllers.child_runs import ChildRunKeeper
from rondo.controllers.clearances import Clearances
from rondo.controllers.context import Context, Item
from rondo.controllers.item_pods import ItemPods, hand_out
from rondo.controllers.job_events import answer_from_events
from rondo.controllers.lulls import Lulls
from rondo.controllers.prepared import Prepared, PreparedStarts
from rondo.controllers.recording import Recording
from rondo.controllers.refusals import refusal_of
from rondo.controllers.removed_pods import RemovedPods
from rondo.controllers.slots import Slots
from rondo.controllers.turns import Turns
from rondo.controllers.two_steps import TwoSteps
from rondo.controllers.unreadable import report_unreadable
from rondo.controllers.upstreams import Upstreams
from rondo.kinds.pipeline.clearance import pipeline_of
from rondo.kinds.run.snapshot import Wanted
from rondo.kinds.scheduledjob.changes import Start
from rondo.kinds.scheduledjob.decide import decide
from rondo.kinds.scheduledjob.dependencies.backlog import Memory, is_costly
from rondo.kinds.scheduledjob.dependencies.graph import DependencyGraph
from rondo.kinds.scheduledjob.dependencies.upstreams import Upstream
from rondo.kinds.scheduledjob.reading import Unreadable, job_if_readable, read_job
from rondo.kinds.scheduledjob.snapshot import Decision, Snapshot
from rondo.kube.errors import AlreadyExists, ApiError, Conflict, NotFound
from rondo.workloads.holding import release
from rondo.workloads.instances.children import Children
from rondo.workloads.instances.predecessors import hand_over
from rondo.workloads.instances.questions import Question, Topic
from rondo.workloads.jobs import Job
from rondo.workloads.templates import in_template

logger = logging.getLogger(__name__)

# Deciding holds up the event loop. A job that takes long over it then rests, so that it gets about a fifth of the time.
_FREE_SECONDS = 0.05
_REST_FACTOR = 4
_LONGEST_REST_SECONDS = 30
_TURN_SECONDS = 1
# Of passes that start nothing. Each holds some 16 kB while it waits, and after an outage every job has one.
_MOST_IDLE_RECORDS = 1000
_MOST_MEMORIES = 1000  # of 10 kB each. The other waiting jobs judge their few instances afresh
_KEPT_STARTERS = 10_000
_FIRST_RETRY_SECONDS = 0.5
_LONGEST_RETRY_SECONDS = 60


@dataclass
class _Pass:
    """What one pass has found out and done so far."""

    key: Key
    woken_at: float
    answers: dict[Question, Finding | None] = field(default_factory=dict)
    created: list[str] = field(default_factory=list)
    failure: ApiError | None = None  # of a create or a resume, after which it starts nothing

    @property
    def refusal(self) -> Finding | None:
        return in_template(refusal_of(self.failure)) if self.failure else None


class _Remainder(NamedTuple):
    """What is left of a pass once its Jobs exist."""

    recording: Recording | None = None
    wake_at: float | None = None
    failure: ApiError | None = None  # a refusal that may pass
    is_put_off: bool = False  # its record


@dataclass
class ScheduledJobReconciler:
    _context: Context
    _graph: DependencyGraph
    _slots: Slots
    _calendars: Calendars
    _clearances: Clearances
    _turns: Turns
    _upstreams: Upstreams
    _removed_pods: RemovedPods
    _child_runs: ChildRunKeeper
    _prepared: PreparedStarts
    _lulls: Lulls
    recorded: set[Key] = field(default_factory=set)
    """The jobs whose status is known to show every instance that they have started."""
    _idle_records: int = 0
    _memories: dict[Key, Memory] = field(default_factory=dict)
    _rests_until: dict[Key, float] = field(default_factory=dict)
    _last_starters: OrderedDict[Key, str] = field(default_factory=OrderedDict)
    _item_pods: ItemPods = field(default_factory=ItemPods)

    def decide_ahead(self, key: Key, due: int, pipeline: str | None = None) -> tuple[Prepared, Wanted] | None:
        """Only for a start that rests on nothing but the cache, its planned time and a turn in that `pipeline`."""
        body = self._context.existing(SCHEDULED_JOBS, key)
        if body is None or self._rests_until.get(key, 0) > self._context.now():
            return None
        job = read_job(body)
        if self._is_successor(job) or job.spec.pool:
            return None
        if {pipeline_of(job), job.spec.task.pipeline if job.spec.task else None} != {pipeline}:
            return None
        decision, read = self._timed_decision(_Pass(key, due), job, due)
        self._turns.also_read(key, read)
        if decision.questions or [start.on_time for start in decision.starts] != [due]:
            return None
        prepared = Prepared.of(decision.starts[0].body, due, job.spec.starting_deadline_seconds)
        return prepared, (job.metadata.generation, decision.turns_wanted)

    async def reconcile(self, key: Key, woken_at: float | None = None) -> float | None:
        context, this = self._context, _Pass(key, woken_at or self._context.now())
        has_only_started, wake_at = self._lulls.has_only_started(key, context.now())
        if has_only_started:
            return wake_at
        await self._start_prepared(this)
        await self._slots.look_for_pods(key)
        if self._rests_until.get(key, 0) > context.now():
            return self._rests_until[key]
        self._rests_until.pop(key, None)
        recording, wake_at, failure, is_put_off = await self._start_jobs(this)
        if recording is None:
            await asyncio.sleep(0)  # a pass that only works through a backlog must still let others in
        else:
            # A job that goes on at once may have a start that waits for this very record.
            if wake_at is None or wake_at > context.now():
                await self._let_starts_go_first(this)
            await recording.write(context)
        if not is_put_off:
            self._turns.recorded(key)
            if context.cache.version(SCHEDULED_JOBS, key):
                self.recorded.add(key)  # also when it had nothing to write, as after most takeovers
        if failure:
            raise failure  # the queue retries with backoff
        return wake_at

    async def _let_starts_go_first(self, this: _Pass) -> None:
        if this.created:
            await self._context.defer()
        elif self._idle_records < _MOST_IDLE_RECORDS:
            self._idle_records += 1
            try:
                await self._context.defer()
            finally:
                self._idle_records -= 1

    async def _start_prepared(self, this: _Pass) -> None:
        """The rest of the pass finds the Job and records it, as it would after a crash."""
        prepared = self._prepared.take(Item(SCHEDULED_JOBS, this.key))
        if prepared and self._turns.enter_start(this.key, prepared.due):
            body = orjson.loads(prepared.body)
            self._note_starter(this.key, body["metadata"]["ownerReferences"][0]["uid"])
            this.failure = await self._create(this, [Start(body, prepared.due)])
            if not this.failure:
                await self._context.defer()

    async def _start_jobs(self, this: _Pass) -> _Remainder:
        context, key = self._context, this.key
        body = context.existing(SCHEDULED_JOBS, key)
        self._upstreams.forget(key)
        if body is None:
            self._memories.pop(key, None)
            self._item_pods.forget(key)
            self._graph.watch(key, ())
            self.recorded.discard(key)
            self._clearances.job_gone(key)
            self._turns.step_aside(key)
            self._slots.leave(key)
            return _Remainder()
        try:
            job = read_job(body)
        except Unreadable as error:
            self._slots.leave(key)
            self._turns.step_aside(key)
            await report_unreadable(context, SCHEDULED_JOBS, body, error.finding)
            return _Remainder()

        if self._is_successor(job):
            # The watches may not have delivered the last pod of the deleted job of this name yet.
            await self._refresh_children(key)
            self._last_starters.pop(key, None)
        if not this.failure:
            decision, expects_turn = await self._decide(this, job)
            if expects_turn and _only_waits(job, decision, context.now()):
                # Saying that it waits would cost a write, and be untrue a moment later.
                self._lulls.end(key)
                return _Remainder(None, context.now() + _TURN_SECONDS, is_put_off=True)
            if decision.starts:
                self._note_starter(key, job.metadata.uid)
            this.failure = await self._resume(decision) or await self._child_runs.carry_out(decision.run_writes)
            this.failure = this.failure or await hand_out(context, decision.handouts)
            this.failure = this.failure or await self._create(this, decision.starts)
        if failure := this.failure:
            self._lulls.end(key)
            if failure.uncertain or isinstance(failure, AlreadyExists):
                await context.refresh_children(JOBS, Item(SCHEDULED_JOBS, key))
            decision, _ = await self._decide(this, job)
        self._slots.created(key)
        if decision.status.history and (source := self._source(job)):
            await self._take_over(job, source)
        self._remember(key, decision)

        if failure and (refused := decision.status.refusal):
            # Retried from here and not by the queue, whose backoff would pass over the pass's other timers.
            logger.warning("will try again: %s", failure, extra={"kind": SCHEDULED_JOBS.kind, "object": str(key)})
            waited = min(max(context.now() - refused.since - 1, _FIRST_RETRY_SECONDS), _LONGEST_RETRY_SECONDS)
            retry_at = context.now() + waited * random.uniform(0.75, 1)
            return _Remainder(Recording.of(job, decision), min(retry_at, decision.wake_at or retry_at))
        refusal = this.refusal or this.answers.get(Question(Topic.TEMPLATE))
        if refusal is None or refusal.reason == Reason.INVALID_TEMPLATE:
            return _Remainder(Recording.of(job, decision), decision.wake_at)
        return _Remainder(Recording.of(job, decision), decision.wake_at, failure or ApiError(0, refusal.message))

    def _remember(self, key: Key, decision: Decision) -> None:
        self._memories.pop(key, None)
        if decision.memory and (len(self._memories) < _MOST_MEMORIES or is_costly(decision.memory)):
            self._memories[key] = decision.memory

    def _note_starter(self, key: Key, uid: str) -> None:
        self.recorded.discard(key)
        self._last_starters[key] = uid
        self._last_starters.move_to_end(key)
        if len(self._last_starters) > _KEPT_STARTERS:
            self._last_starters.popitem(last=False)

    def _is_successor(self, job: ScheduledJob) -> bool:
        """Whether a deleted job of this name was the last to start an instance."""
        return self._last_starters.get(job.metadata.key, job.metadata.uid) != job.metadata.uid

    async def _decide(self, this: _Pass, job: ScheduledJob) -> tuple[Decision, bool]:
        """And whether a turn that it has asked for is probably free."""
        while True:
            decision, read = self._timed_decision(this, job)
            if not decision.questions:
                pods = (each.pod.to_json() for each in decision.handouts if each.takes_slot)
                starts = [*pods, *(each.body for each in decision.starts)]
                self._slots.decided(this.key, job.spec.pool, decision.claims, starts)
                return decision, self._turns.decided(job, decision, read)
            for question in sorted(decision.questions, key=str):
                this.answers[question] = await self._answer(this.key, question, decision)

    def _timed_decision(self, this: _Pass, job: ScheduledJob, at: int | None = None) -> tuple[Decision, list[str]]:
        """And the jobs of the other tasks that it rests on."""
        began, key = self._context.now(), this.key
        further_up = set[Key]()
        snapshot = self._gather(this, job, further_up)
        if at and snapshot.orders.turns is not None:
            snapshot = replace(snapshot, orders=snapshot.orders._replace(turns={at}))
        try:
            decision, siblings = decide(snapshot, at or self._context.now()), snapshot.orders.siblings
        except Exception:
            self._memories.pop(key, None)  # if they are the cause, every later pass would fail too
            raise
        self._graph.watch(key, further_up)
        if at is None and not this.failure:
            self._lulls.decided(snapshot, decision, began)
        read = [job_name(job.spec.task.pipeline, name) for name in siblings.read] if siblings and job.spec.task else []
        if (excess := self._context.now() - began - _FREE_SECONDS) > 0:
            rest = min(excess * _REST_FACTOR, _LONGEST_REST_SECONDS)
            self._rests_until[key] = max(self._rests_until.get(key, 0), self._context.now()) + rest
        return decision, read

    def _gather(self, this: _Pass, job: ScheduledJob, further_up: set[Key]) -> Snapshot:
        def read(other: Key) -> Upstream | None:
            further_up.add(other)
            return self._upstreams.get(other)

        api, cache, key = self._context.api, self._context.cache, this.key
        upstreams = self._upstreams.of(job)
        for theirs, found in upstreams.items():
            # A step that cannot be undone must not rest on planned times that a saved edit is about to change.
            if found and Question(Topic.UPSTREAM, theirs) in this.answers and self._clearances.awaits_edit(theirs, key):
                upstreams[theirs] = Upstream(found.allowed, is_behind=True)
        absent = (theirs for theirs, found in upstreams.items() if not found and theirs.namespace == key.namespace)
        jobs, pods = cache.children(JOBS, Item(SCHEDULED_JOBS, key)), self._item_pods.unspent(cache, job)
        return Snapshot(
            job=job,
            children=Children(job.metadata, jobs, pods, self._removed_pods.of(key.namespace, jobs)),
            upstreams=upstreams,
            continuous=frozenset(theirs for theirs in absent if cache.version(CONTINUOUS_JOBS, theirs)),
            cycle=self._graph.cycle(key),
            backfills=self._upstreams.backfills(key),
            answers=this.answers,
            refusal=this.refusal,
            memory=self._memories.get(key, {}),
            source=self._source(job),
            calendar=self._calendars.named_by(key.namespace, job.spec.calendar),
            orders=self._clearances.orders_for(job),
            offer=self._slots.offer(key, job.spec.pool),
            child_runs=self._child_runs.of(job),
            two_step_start=isinstance(api, TwoSteps) and api.is_on(),
            created=this.created,
            further_up=read,
            saves_lag=self._context.saves_lag(),
        )

    def _source(self, job: ScheduledJob) -> ScheduledJob | None:
        if job.status.history or job.spec.history_from is None:
            return None
        source = Key(job.metadata.namespace, job.spec.history_from)
        return job_if_readable(self._context.cache.get(SCHEDULED_JOBS, source))

    async def _take_over(self, job: ScheduledJob, source: ScheduledJob) -> None:
        """Before the copied history is saved, which is the sign that the old job may be deleted."""
        context, old = self._context, Item(SCHEDULED_JOBS, source.metadata.key)
        theirs = Children(source.metadata, context.cache.children(JOBS, old), context.cache.children(PODS, old))
        for resource, key, patch in hand_over(job.metadata, theirs):
            with suppress(Conflict, NotFound):  # it has been deleted
                context.cache.put(resource, await context.api.patch(resource, key, patch))

    async def _refresh_children(self, key: Key) -> None:
        for resource in (JOBS, PODS):
            await self._context.refresh_children(resource, Item(SCHEDULED_JOBS, key))

    async def _answer(self, key: Key, question: Question, decision: Decision) -> Finding | None:
        context = self._context
        match question:
            case Question(Topic.CHILDREN):
                await self._refresh_children(key)
            case Question(Topic.UPSTREAM, Key() as upstream):
                await context.refresh(SCHEDULED_JOBS, upstream)
                if pipeline := self._clearances.other_pipeline(upstream, key):
                    await context.refresh(PIPELINES, pipeline)
            case Question(Topic.CHILD_RUN, Key() as run):
                await context.refresh(RUNS, run)
            case Question(Topic.TEMPLATE) if decision.sample:
                return in_template(await context.dry_run(JOBS, decision.sample))
            case _:
                return await answer_from_events(context.api, key.namespace, question)
        return None

    async def _resume(self, decision: Decision) -> ApiError | None:
        for child in decision.resumes:
            try:
                resumed = await self._context.api.patch(JOBS, child.key, release(JOBS, child.body))
            except (Conflict, NotFound):
                continue  # the watch brings the change, and with it another pass
            except ApiError as error:
                # A plain error, since no refusal of this patch is the template's fault.
                return ApiError(error.status, f"cannot resume Job {child.name}: {error.message}")
            # One that stays suspended is Kueue's, and another pass says so.
            self._context.cache.put(JOBS, resumed, own=not Job(resumed).suspended)
        return None

    async def _create(self, this: _Pass, starts: Sequence[Start]) -> ApiError | None:
        for start in starts:
            try:
                await self._context.create(JOBS, start.body)
            except ApiError as error:
                return error
            this.created.append(name := start.body["metadata"]["name"])
            self._context.observer.job_created(this.key, max(self._context.now() - (start.on_time or this.woken_at), 0))
            logger.debug("created Job %s", name, extra={"kind": SCHEDULED_JOBS.kind, "object": str(this.key)})
        return None


def _only_waits(job: ScheduledJob, decision: Decision, now: float) -> bool:
    has_work = decision.starts or decision.resumes or decision.run_writes or decision.handouts
    has_news = has_work or decision.events or decision.status.active != job.status.active
    return job.is_observed and not has_news and (decision.wake_at is None or decision.wake_at > now + _TURN_SECONDS)
