"""Reads and writes the Runs of one Pipeline, as a part of that Pipeline's pass."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from math import inf

from pydantic import ValidationError

from rondo.api.base import Json, ObjectMeta
from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.pipeline import Pipeline, job_name
from rondo.api.reasons import Reason
from rondo.api.resources import BACKFILLS, PIPELINES, RUNS, Resource, key_of
from rondo.api.run import Run, RunId
from rondo.api.scheduledjob import ScheduledJob
from rondo.api.scheduledjob_status import State
from rondo.controllers.context import Context, Item
from rondo.controllers.turns import Turns, without_tasks
from rondo.controllers.unreadable import report_unreadable
from rondo.controllers.upstreams import CachedSurroundings, Upstreams
from rondo.kinds.pipeline.run_now import missing_runs, recalled_tasks
from rondo.kinds.run.objects import creation_of, is_predecessors
from rondo.kinds.run.snapshot import KeptRuns, RunsDecision, RunWrite
from rondo.kinds.scheduledjob.child_runs.objects import is_awaited, is_stray
from rondo.kinds.scheduledjob.reading import first_error
from rondo.kube.errors import AlreadyExists, ApiError, Conflict, NotFound
from rondo.workloads.refusals import create_refusal

# Progress that nothing waits for is written this much later, so one task's end and the next's start share a write.
_PROGRESS_SECONDS = 2


class RunKeeper:
    """One Pipeline's Runs. It keeps what it has parsed from pass to pass, until it is told to `rest`."""

    def __init__(self, context: Context, key: Key, turns: Turns, upstreams: Upstreams) -> None:
        self._context, self._key, self._turns, self._upstreams = context, key, turns, upstreams
        self._parsed: dict[Key, tuple[int | None, Run]] = {}
        self._unreadable: dict[Key, Finding] = {}
        self._progress_due: float | None = None
        self._failure: ApiError | None = None
        self._surroundings = CachedSurroundings(context, upstreams, turns)
        self.refusal: Finding | None = None
        """Why a write of the last pass was refused."""

    def rest(self) -> None:
        self._parsed = {}

    def gather(self, pipeline: ObjectMeta | None) -> KeptRuns:
        cache, earlier = self._context.cache, self._parsed
        self._parsed, self._surroundings = {}, CachedSurroundings(self._context, self._upstreams, self._turns)
        for key in cache.child_keys(RUNS, Item(PIPELINES, self._key)):
            version = cache.version(RUNS, key)
            if key in earlier and earlier[key][0] == version:
                self._parsed[key] = earlier[key]
            elif (body := self._context.existing(RUNS, key)) and (run := self._read(key, body)):
                self._parsed[key] = version, run
        runs = [run for _, run in self._parsed.values() if not (pipeline and is_predecessors(run, pipeline))]
        runs = [run for run in runs if run.status.phase or not self._parent_tells(is_stray, run)]
        return KeptRuns(runs, self._whole, self._turns.in_memory(self._key), self._surroundings)

    async def create_listed(self, pipeline: Pipeline) -> None:
        """Before the Pipeline's status is next saved, since the results of release 0.2.0 go by its list of tasks."""
        if not pipeline.status.manual_runs:
            return
        for listed, run in missing_runs(pipeline, self.gather(pipeline.metadata).runs):
            # Absence from the cache is no proof that a Run was deleted.
            if listed.attempt and listed.name:
                await self._context.refresh(RUNS, self._key._replace(name=listed.name))
                if listed.attempt in self._turns.book(self._key).runs:
                    continue
            async with self._trying(RUNS, run.metadata.key):
                stored = await self._create(run)
                if attempt := run.status.attempt:
                    keys = {
                        each.name: self._key._replace(name=job_name(self._key.name, each.name))
                        for each in pipeline.status.tasks
                    }
                    jobs = {name: job for name, key in keys.items() if (job := self._surroundings.job(key))}
                    tasks = tuple(recalled_tasks(pipeline, listed, attempt, jobs))
                    # The teardowns of a deleted Run come before the next run, if the limit leaves room for them.
                    status = run.with_status(tasks=tasks, has_turn=run.spec.cancel or None).status
                    await self._context.save_status(RUNS, stored.metadata, status.to_json())
            if listed.id:
                self.raise_failure()

    async def open(self, planned: int, body: Json) -> bool:
        """Creates a Run that was decided ahead, and so gives it its turn."""
        async with self._trying(RUNS, key_of(body)):
            await self._context.create(RUNS, body)
            self._turns.grant(self._key, planned)
            return True
        return False

    async def carry_out(self, decision: RunsDecision) -> float | None:
        """Returns when to look again. A Run that cannot be written holds up no other, apart from the turn it has."""
        context, now = self._context, self._context.now()
        due = min(self._progress_due or inf, (self._turns.take_stepped_at(self._key) or now) + _PROGRESS_SECONDS)
        is_due = now >= due
        put_off = [each for each in decision.writes if each.can_wait and not is_due]
        self._progress_due = due if put_off else None
        granted = set(decision.granted)
        for write in (each for each in decision.writes if is_due or not each.can_wait):
            gives_up_its_turn = (write.run.status.has_turn or write.run.implies_turn) and not write.status.has_turn
            if not await self._write(write, granted) and gives_up_its_turn:
                granted.clear()
        for run in decision.creates:
            if run.id in granted or run.id not in decision.granted:
                is_granted = run.id in granted
                granted.discard(run.id)
                async with self._trying(RUNS, run.metadata.key):
                    await self._create(run)
                    granted |= {run.id} if is_granted else set()
        for id_ in (each for each in decision.granted if each in granted):
            self._turns.grant(self._key, id_)
        deletes = [run for run in decision.deletes if not self._parent_tells(is_awaited, run)]
        rule_at = self._turns.ruled(self._key, decision.awaits_claims, self._surroundings.read)

        for body in decision.backfills:
            if not context.cache.version(BACKFILLS, key_of(body)):
                async with self._trying(BACKFILLS, key_of(body)):
                    context.cache.put(BACKFILLS, await context.api.create(BACKFILLS, body))
        for run, patch in decision.patches:
            async with self._trying(RUNS, run.metadata.key):
                patch["metadata"] = {**patch.get("metadata", {}), "uid": run.metadata.uid}
                context.cache.put(RUNS, await context.api.patch(RUNS, run.metadata.key, patch))
        for run in deletes:
            async with self._trying(RUNS, run.metadata.key):
                await self._delete(run)
        await self._report_unreadable()
        return min(filter(None, (self._progress_due, rule_at)), default=None)

    def raise_failure(self) -> None:
        """At the end of the pass, which is then tried again with backoff."""
        failure, self._failure = self._failure, None
        if failure:
            raise failure
        self.refusal = None

    def _parent_tells(self, question: Callable[[Run, ScheduledJob | None], bool], run: Run) -> bool:
        """For a Run that a task has started. A change of that task's job brings another pass."""
        return run.parent_job is not None and question(run, self._surroundings.job(run.parent_job))

    def _read(self, key: Key, body: Json) -> Run | None:
        try:
            run = without_tasks(body)
            return run if run.has_ended else Run.model_validate(body)
        except ValidationError as error:
            self._unreadable[key] = Finding(
                Reason.INVALID_SPEC, f"{first_error(error)}: delete this Run, and create another"
            )
            return None

    def _whole(self, run: Run) -> Run:
        key = run.metadata.key
        if run.status.tasks or not run.has_ended or key not in self._parsed:
            return run
        if not self._parsed[key][1].status.tasks and (whole := Run.if_readable(self._context.cache.get(RUNS, key))):
            self._parsed[key] = self._parsed[key][0], whole
        return self._parsed[key][1]

    async def _write(self, write: RunWrite, granted: set[RunId]) -> bool:
        run, is_granted = write.run, write.run.id in granted
        if write.status.has_turn and not (
            is_granted or run.status.has_turn or run.id in self._turns.book(self._key).granted
        ):
            return False  # the turn that it was to get is not free after all
        granted.discard(run.id)
        async with self._trying(RUNS, run.metadata.key):
            await self._context.save_status(RUNS, run.metadata, write.status.to_json())
            granted |= {run.id} if is_granted else set()
            await self._context.emit(RUNS, run.metadata, write.events)
            return True
        return False

    async def _create(self, run: Run) -> Run:
        """One that exists already is taken for this one, if it is of this Pipeline."""
        try:
            return without_tasks(await self._context.create(RUNS, creation_of(run)))
        except AlreadyExists:
            found = await self._context.refresh(RUNS, run.metadata.key)
            theirs = self._read(run.metadata.key, found) if found else None
            if theirs and run.is_manual and theirs.spec.pipeline == run.spec.pipeline:
                return theirs
            if theirs and (theirs.is_manual or theirs.spec.pipeline != run.spec.pipeline):
                raise ApiError(403, "another Run has that name: delete it") from None
            raise

    async def _delete(self, run: Run) -> None:
        """The cache may not have seen yet that someone has asked for its repair, or given it longer to live."""
        context, key = self._context, run.metadata.key
        if run.spec.ttl_seconds_after_finished is not None or run.status.phase != State.SUCCEEDED:
            await context.refresh(RUNS, key)
        if context.cache.version(RUNS, key) == (version := int(run.metadata.resource_version)):
            await context.api.delete(RUNS, key, run.metadata.uid)
            context.cache.remove(RUNS, key, version, own=True)

    async def _report_unreadable(self) -> None:
        while self._unreadable:
            key, finding = self._unreadable.popitem()
            if body := self._context.existing(RUNS, key):
                async with self._trying(RUNS, key):
                    await report_unreadable(self._context, RUNS, body, finding)

    @asynccontextmanager
    async def _trying(self, resource: Resource, key: Key) -> AsyncIterator[None]:
        try:
            yield
        except ApiError as error:
            # A plain error, since it is not the Pipeline's own status that was refused.
            self._failure = self._failure or ApiError(error.status, error.message)
            if error.uncertain or isinstance(error, AlreadyExists | Conflict | NotFound):
                self._failure = Conflict(error.status, error.message) if not error.uncertain else self._failure
                await self._context.refresh(resource, key)
            else:
                refusal = create_refusal(error.message)
                self.refusal = Finding(refusal.reason, f"{resource.kind} {key.name} cannot be written: {refusal.cause}")
