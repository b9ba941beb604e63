"""The Pipeline reconciler. It writes ScheduledJobs, whose own reconciler runs them, and looks after the Runs."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import orjson
from pydantic import ValidationError

from rondo.api.base import Json, ObjectMeta
from rondo.api.conditions import Finding, clip
from rondo.api.markers import JOB_TEMPLATE
from rondo.api.names import Key
from rondo.api.pipeline import Pipeline, PipelineSpec, job_name
from rondo.api.reasons import Reason
from rondo.api.resources import JOBS, PIPELINES, SCHEDULED_JOBS
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import State, Trigger
from rondo.controllers.calendar import Calendars
from rondo.controllers.context import Context, Item
from rondo.controllers.prepared import Prepared, PreparedStarts
from rondo.controllers.refusals import refusal_of
from rondo.controllers.runs import RunKeeper
from rondo.controllers.turns import TurnBook, Turns
from rondo.controllers.unreadable import report_unreadable
from rondo.controllers.upstreams import Upstreams
from rondo.kinds.pipeline.checks import path_of
from rondo.kinds.pipeline.decide import decide, stall_of
from rondo.kinds.pipeline.last_valid import last_valid_spec
from rondo.kinds.pipeline.runs import latest_times, write_delay
from rondo.kinds.pipeline.snapshot import PipelineDecision, PipelineMemory, PipelineSnapshot
from rondo.kinds.pipeline.task_job import JobShape, TaskJob
from rondo.kinds.pipeline.writes import JobWrite, creation, merge_patch
from rondo.kinds.run.objects import creation_of
from rondo.kinds.run.snapshot import Wanted
from rondo.kinds.run.without_tasks import without_pipeline
from rondo.kinds.scheduledjob.reading import first_error
from rondo.kinds.scheduledjob.state import epoch_of
from rondo.kube.errors import AlreadyExists, ApiError, Conflict, Invalid, NotFound
from rondo.planning.errors import ScheduleError
from rondo.planning.timeline import timeline_for
from rondo.workloads.instances.building import build_job
from rondo.workloads.instances.children import Try
from rondo.workloads.templates import TemplateError, refuse_stray_fields

_CALLS_AT_ONCE = 16
# Unless a turn is asked for, passes are this far apart: a second for 200 tasks.
_REST_SECONDS_A_TASK = 0.005
_SHORT_REST_SECONDS = 0.1
# Parsed, ten jobs and 30 Runs take 450 kB. After an outage all Pipelines are at work, and the others parse anew.
_MOST_KEPT_PARSED = 50
_UNDER_WAY = (State.RUNNING, State.QUEUED, State.WAITING)
_RACES = (AlreadyExists, Conflict, NotFound)


@dataclass
class _KnownPipeline:
    """What is kept of one Pipeline between its passes, until its spec changes."""

    identity: tuple[str, int]
    memory: PipelineMemory
    spec: PipelineSpec | None = None
    fallback: tuple[PipelineSpec, PipelineMemory] | None = None  # while it is Stalled: the last valid spec
    times: tuple[int, ...] = ()
    jobs: dict[str, TaskJob] = field(default_factory=dict)
    stored_as: dict[str, tuple[JobShape, JobShape]] = field(default_factory=dict)
    is_idle: bool = False  # its last pass left it nothing to write, and no run under way
    rest: tuple[int | None, float] = (None, 0)  # at which version of the Pipeline, and until when
    save_by: dict[int, float] = field(default_factory=dict)  # for each delay that unsaved news can bear
    refusal: Finding | None = None  # of a write. It stands while that is tried again, or Ready would flap


class _TaskRefused(Exception):
    def __init__(self, task: str, error: ApiError) -> None:
        self.error = error
        reason = Reason.INVALID_SPEC if isinstance(error, Invalid) else refusal_of(error).reason
        self.finding = Finding(
            reason, f"{path_of(task)}: its ScheduledJob cannot be written: {clip(error.message, 500)}"
        )


class PipelineReconciler:
    def __init__(
        self, context: Context, calendars: Calendars, turns: Turns, upstreams: Upstreams, prepared: PreparedStarts
    ) -> None:
        self._turns, self._upstreams, self._prepared = turns, upstreams, prepared
        self._runs: dict[Key, RunKeeper] = {}
        self._context = context
        self._calendars = calendars
        self._known: dict[Key, _KnownPipeline] = {}
        self._kept_parsed: set[Key] = set()
        self._unlabelled: dict[Key, set[str]] = {}
        """The jobs that a Pipeline looks for although they are absent, or lack its label."""

    def concerned_with(self, job: Key, labelled: Item | None) -> list[Item]:
        """The Pipeline that a job's label names, and those that could have a task of its name or take it over."""
        others = (
            key for key, names in self._unlabelled.items() if job.name in names and key.namespace == job.namespace
        )
        own = [labelled] if labelled and self._context.cache.version(*labelled) else []
        return [*own, *(Item(PIPELINES, key) for key in others)]

    def decide_ahead(self, key: Key, due: int, claims: Mapping[str, Wanted]) -> Prepared | None:
        """The Run that it will create then for these claims, if nothing has to be written first."""
        pipeline, _ = _readable(self._context.existing(PIPELINES, key) or {})
        known = replace(self._known[key])
        self._gather(pipeline, known)
        kept = RunKeeper(self._context, key, self._turns, self._upstreams).gather(pipeline.metadata)
        kept = kept._replace(turns=kept.turns._replace(wanted=claims))
        calendar = self._calendars.named_by(key.namespace, pipeline.spec.calendar)
        memory = known.memory._replace(stored_as=known.stored_as)
        decision = decide(PipelineSnapshot(pipeline, memory, known.jobs, known.times, kept, None, calendar), due)
        if known.fallback or decision.writes or decision.deletes or not (runs := decision.runs):
            return None
        if (
            runs.writes
            or runs.missed
            or runs.superseded
            or not runs.granted == [run.id for run in runs.creates] == [due]
        ):
            return None
        return Prepared.of(creation_of(runs.creates[0]), due, pipeline.spec.starting_deadline_seconds)

    async def reconcile(self, key: Key) -> float | None:
        context, book = self._context, self._turns.book(key)
        if prepared := self._prepared.take(Item(PIPELINES, key)):
            await self._open_prepared(key, prepared)
        is_urgent, book.is_urgent = book.is_urgent, False
        if not is_urgent:
            version, until = self._known[key].rest if key in self._known else (None, 0)
            # With nothing running, a run may have ended, and the next may be waiting for its turn.
            left = until - context.now() - (0 if book.live else _SHORT_REST_SECONDS)
            if version == context.cache.version(PIPELINES, key) and left > 0:
                return until
            # The change that woke this pass may also have released a task.
            await context.defer()
        try:
            return await self._pass(key, book)
        finally:
            self._keep_or_drop_parsed(key)

    async def _pass(self, key: Key, book: TurnBook) -> float | None:
        context = self._context
        runs = self._runs.setdefault(key, RunKeeper(context, key, self._turns, self._upstreams))
        if (pipeline := await self._read(key)) is None:
            self._known.pop(key, None)
            self._unlabelled.pop(key, None)
            return None if context.existing(PIPELINES, key) else await self._without_pipeline(key, runs)
        known = self._known[key]
        known.is_idle = False
        await runs.create_listed(pipeline)
        decision = await self._decide(pipeline, known)
        pipeline, wake_at = await self._act(pipeline, known, decision)
        if decision.writes or decision.deletes:
            runs.raise_failure()
            await self._write(pipeline, known, decision)
            return context.now()
        known.refusal, is_refused = None, runs.refusal is not None
        try:
            runs.raise_failure()
        except ApiError:
            if runs.refusal:
                await self._record(pipeline, self._decided(pipeline, known))
            raise
        is_done = wake_at is None or wake_at > context.now()
        known.rest = (
            int(pipeline.metadata.resource_version),
            context.now() + (len(pipeline.spec.tasks) * _REST_SECONDS_A_TASK if is_done else 0),
        )
        known.is_idle = not (book.open or any(run.state in _UNDER_WAY for run in decision.status.runs))
        return context.now() if is_refused else wake_at

    def _keep_or_drop_parsed(self, key: Key) -> None:
        self._kept_parsed.discard(key)
        if (known := self._known.get(key)) is None:
            return
        if not known.is_idle and len(self._kept_parsed) < _MOST_KEPT_PARSED:
            self._kept_parsed.add(key)
        else:
            known.spec, known.jobs = None, {}
            self._runs[key].rest()

    async def _open_prepared(self, key: Key, run: Prepared) -> None:
        """The rest of the pass finds the Run and writes its status."""
        has_turn = self._turns.book(key).is_idle and await self._runs[key].open(run.due, orjson.loads(run.body))
        self._prepared.hand_over(run, has_turn)
        self._runs[key].raise_failure()
        await self._context.defer()

    async def _without_pipeline(self, key: Key, runs: RunKeeper) -> float | None:
        decision = without_pipeline(runs.gather(None).runs, self._context.now())
        self._turns.keep(key, decision.kept)
        await runs.carry_out(decision)
        del self._runs[key]
        self._turns.pipeline_gone(key)
        runs.raise_failure()
        return decision.wake_at

    async def _act(
        self, pipeline: Pipeline, known: _KnownPipeline, decision: PipelineDecision
    ) -> tuple[Pipeline, float | None]:
        """Saves the status and the Runs. Returns the Pipeline as saved, and when to look again."""
        now = self._context.now()
        # What was more pressing has passed, such as the moment between two tasks in which nothing runs.
        delay = write_delay(pipeline.status, decision.status)
        known.save_by = {delay: now + delay} | {each: by for each, by in known.save_by.items() if each >= delay}
        if min(known.save_by.values()) <= now:
            pipeline, known.save_by = await self._record(pipeline, decision), {}
        wake_at = await self._runs[pipeline.metadata.key].carry_out(decision.runs) if decision.runs else None
        return pipeline, min(filter(None, (wake_at, *known.save_by.values(), decision.wake_at)), default=None)

    async def _read(self, key: Key) -> Pipeline | None:
        body = self._context.cache.get(PIPELINES, key)
        if body is None or "deletionTimestamp" in body["metadata"]:
            return None
        identity, known = (body["metadata"]["uid"], body["metadata"]["generation"]), self._known.get(key)
        if known and known.identity != identity:
            known = None
        try:
            pipeline, mistake = _readable(body | {"spec": known.spec} if known and known.spec else body)
            if pipeline.status.schedules:
                timeline_for(pipeline.status.schedules)
        except (ValidationError, ScheduleError) as error:
            await report_unreadable(self._context, PIPELINES, body, _unreadable(error))
            return None
        if known is None:
            memory = PipelineMemory.of(pipeline)
            self._known[key] = _KnownPipeline(identity, memory._replace(mistake=mistake or memory.mistake))
        self._known[key].spec = pipeline.spec
        return pipeline

    async def _decide(self, pipeline: Pipeline, known: _KnownPipeline) -> PipelineDecision:
        context, (namespace, name) = self._context, pipeline.metadata.key
        # Absence from the cache is no proof, and a task whose job has gone begins anew.
        existed = (Key(namespace, job_name(name, one.name)) for one in pipeline.status.tasks if one.created)
        missing = [key for key in existed if not context.cache.version(SCHEDULED_JOBS, key)]
        await _together(partial(context.refresh, SCHEDULED_JOBS, key) for key in missing)
        decision = self._decided(pipeline, known, known.refusal if known.memory.is_checked else None)
        if not decision.unchecked:
            return decision
        try:
            await _together(partial(self._dry_run, pipeline.metadata, *each) for each in decision.unchecked.items())
        except TemplateError as error:
            known.memory = known.memory._replace(mistake=Finding(Reason.INVALID_TEMPLATE, str(error)))
        except _TaskRefused as refused:
            if not isinstance(refused.error, Invalid):
                await self._act(pipeline, known, self._decided(pipeline, known, refused.finding))
                raise refused.error from None
            known.memory = known.memory._replace(mistake=refused.finding)
        else:
            known.memory = known.memory._replace(is_checked=True)
        return self._decided(pipeline, known)

    def _decided(self, pipeline: Pipeline, known: _KnownPipeline, refusal: Finding | None = None) -> PipelineDecision:
        self._gather(pipeline, known)
        stall, memory = stall_of(pipeline, known.memory, known.jobs), known.memory
        if not stall:
            known.fallback = None
        elif not known.fallback and (spec := last_valid_spec(pipeline.status.last_valid_spec, pipeline.spec.to_json())):
            valid = PipelineMemory.of(pipeline.model_copy(update={"spec": spec}))
            known.fallback = spec, valid._replace(is_checked=True)
        if known.fallback:
            pipeline, memory = pipeline.model_copy(update={"spec": known.fallback[0]}), known.fallback[1]
        calendar = self._calendars.named_by(pipeline.metadata.namespace, pipeline.spec.calendar)
        memory = memory._replace(stored_as=known.stored_as)
        runs = self._runs[pipeline.metadata.key]
        kept = runs.gather(pipeline.metadata)
        snapshot = PipelineSnapshot(
            pipeline, memory, known.jobs, known.times, kept, refusal, calendar, stall, runs.refusal
        )
        decision = decide(snapshot, self._context.now())
        if decision.runs:
            self._turns.keep(pipeline.metadata.key, decision.runs.kept)
        if known.fallback:
            known.fallback = pipeline.spec, decision.memory
        else:
            known.memory = decision.memory
        return decision

    def _gather(self, pipeline: Pipeline, known: _KnownPipeline) -> None:
        cache, key, times = self._context.cache, pipeline.metadata.key, latest_times(pipeline, self._context.now())
        sources = [task.history_from for task in pipeline.spec.tasks if task.history_from]
        sources += [one.history_from for one in pipeline.status.tasks if one.history_from]
        valid = known.fallback[1].order.tasks if known.fallback else ()
        tasks = (*known.memory.order.tasks, *valid, *(one.name for one in pipeline.status.tasks), *sources)
        labelled = cache.child_keys(SCHEDULED_JOBS, Item(PIPELINES, key))
        names = dict.fromkeys(
            (*(job_name(key.name, task) for task in tasks), *sources, *(one.name for one in labelled))
        )
        self._unlabelled.pop(key, None)
        if unlabelled := names.keys() - {one.name for one in labelled}:
            self._unlabelled[key] = unlabelled
        earlier, known.jobs, known.times = known.jobs if times == known.times else {}, {}, times
        for name in names:
            job, theirs = earlier.get(name), Key(key.namespace, name)
            if job and job.version == cache.version(SCHEDULED_JOBS, theirs):
                known.jobs[name] = job
            elif body := cache.get(SCHEDULED_JOBS, theirs):
                known.jobs[name] = TaskJob.of(body, times)

    async def _record(self, pipeline: Pipeline, decision: PipelineDecision) -> Pipeline:
        if decision.status == pipeline.status:
            return pipeline
        saved = await self._context.save_status(PIPELINES, pipeline.metadata, decision.status.to_json())
        await self._context.emit(PIPELINES, pipeline.metadata, decision.events)
        metadata = pipeline.metadata.model_copy(update={"resource_version": saved["metadata"]["resourceVersion"]})
        return pipeline.model_copy(update={"metadata": metadata, "status": decision.status})

    async def _dry_run(self, pipeline: ObjectMeta, task: str, body: Json) -> None:
        """Raises TemplateError or _TaskRefused."""
        try:
            await self._context.api.create(SCHEDULED_JOBS, creation(body, pipeline), dry_run=True)
        except ApiError as error:
            # Both are found only after the object has been judged, and neither stands in the way of an update.
            if not isinstance(error, AlreadyExists) and refusal_of(error).reason != Reason.QUOTA_EXCEEDED:
                raise _TaskRefused(task, error) from None
        job = ScheduledJob.model_validate(body | {"metadata": body["metadata"] | {"uid": pipeline.uid}})
        if not job.spec.has_pods:
            return
        try:
            refuse_stray_fields(job.spec.job_template, JOB_TEMPLATE, "spec.jobTemplate")
            timeline, run = timeline_for((epoch_of(job.spec, None),)), Try(int(self._context.now()), "dry-run")
            sample = build_job(job, timeline, run, Trigger.MANUAL)
        except TemplateError as error:
            error.field = f"{path_of(task)}: {error.field.removeprefix('spec.')}"
            raise
        # A refusal that may pass is for the task's own job to report.
        if (refusal := await self._context.dry_run(JOBS, sample)) and refusal.reason == Reason.INVALID_TEMPLATE:
            raise TemplateError(f"{path_of(task)}: jobTemplate", refusal.cause, joint=": ")

    async def _write(self, pipeline: Pipeline, known: _KnownPipeline, decision: PipelineDecision) -> None:
        try:
            await _together(partial(self._write_job, pipeline.metadata, known, write) for write in decision.writes)
            await _together(partial(self._delete, pipeline.metadata, job) for job in decision.deletes)
        except _TaskRefused as refused:
            known.refusal = None if isinstance(refused.error, _RACES) else refused.finding
            if known.refusal:
                await self._act(pipeline, known, self._decided(pipeline, known, known.refusal))
            raise refused.error from None
        known.refusal = None
        # The jobs wait for this status, which clears them.
        if self._context.cache.version(PIPELINES, pipeline.metadata.key) == int(pipeline.metadata.resource_version):
            await self._record(pipeline, await self._decide(pipeline, known))

    async def _write_job(self, pipeline: ObjectMeta, known: _KnownPipeline, write: JobWrite) -> None:
        context, key = self._context, Key(pipeline.namespace, job_name(pipeline.name, write.task))
        try:
            if write.job is None:
                reply = await context.api.create(SCHEDULED_JOBS, creation(write.body or {}, pipeline))
            else:
                stored = context.cache.get(SCHEDULED_JOBS, key)
                if stored is None or stored["metadata"]["uid"] != write.job.uid:
                    raise Conflict(409, f"ScheduledJob {key} has been deleted")
                reply = await context.api.patch(SCHEDULED_JOBS, key, merge_patch(write, stored, pipeline))
        except ApiError as error:
            if error.uncertain or isinstance(error, _RACES):
                await context.refresh(SCHEDULED_JOBS, key)
            raise _TaskRefused(write.task, error) from None
        # Not as a write of the job's own reconciler, which must hear of it.
        context.cache.put(SCHEDULED_JOBS, reply)
        known.jobs[key.name] = job = TaskJob.of(reply, known.times)
        if write.shape and job.shape != write.shape:
            known.stored_as[key.name] = write.shape, job.shape

    async def _delete(self, pipeline: ObjectMeta, job: TaskJob) -> None:
        key = Key(pipeline.namespace, job.name)
        try:
            await self._context.api.delete(SCHEDULED_JOBS, key, job.uid)
        except ApiError as error:
            raise _TaskRefused(job.task.name if job.task else job.name, error) from None
        await self._context.refresh(SCHEDULED_JOBS, key)


async def _together(calls: Iterable[Callable[[], Awaitable[object]]]) -> None:
    """Makes the calls, a few at a time. After a failure none begins, and it is raised once the others have ended."""
    pending, failures = list(enumerate(calls))[::-1], dict[int, Exception]()

    async def work() -> None:
        while pending and not failures:
            index, call = pending.pop()
            try:
                await call()
            except Exception as error:
                failures[index] = error

    await asyncio.gather(*(work() for _ in range(min(len(pending), _CALLS_AT_ONCE))))
    if failures:
        raise failures[min(failures)]


def _readable(body: Json) -> tuple[Pipeline, Finding | None]:
    """A spec that cannot even be read is a mistake like any other, and the last valid one stands in for it."""
    try:
        return Pipeline.model_validate(body), None
    except ValidationError as error:
        finding = _unreadable(error)
        is_in_spec = finding.reason == Reason.INVALID_SPEC
        if spec := is_in_spec and last_valid_spec(body["status"].get("lastValidSpec"), body["spec"]):
            return Pipeline.model_validate(body | {"spec": spec}), finding
        raise


def _unreadable(error: ValidationError | ScheduleError) -> Finding:
    if isinstance(error, ValidationError) and error.errors()[0]["loc"][0] != "status":
        return Finding(Reason.INVALID_SPEC, first_error(error))
    detail = first_error(error) if isinstance(error, ValidationError) else f"status.schedules: {error}"
    cure = "restore the status from a backup, or remove it, and it is rebuilt from the tasks' jobs"
    return Finding(Reason.STATUS_DAMAGED, f"{detail}. No task is changed: {cure}")
