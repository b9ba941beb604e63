"""The Notifier reconciler. It only reads other objects, so nothing that happens to a notice can delay a job."""

from collections.abc import Sequence

from pydantic import ValidationError

from rondo.api.base import Json
from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.notifier import Notifier
from rondo.api.reasons import Reason
from rondo.api.resources import JOBS, NOTIFIERS, PODS, key_of
from rondo.controllers.context import Context, Item
from rondo.controllers.job_facts import JobFacts
from rondo.controllers.refusals import refusal_of
from rondo.controllers.removed_pods import RemovedPods
from rondo.controllers.unreadable import report_unreadable
from rondo.history.packing import DamagedHistory
from rondo.kinds.notifier.decide import NotifierDecision, NotifierSnapshot, decide
from rondo.kinds.notifier.roots import Suspects
from rondo.kinds.scheduledjob.reading import first_error
from rondo.kube.errors import AlreadyExists, ApiError
from rondo.workloads.notices import DeliveryJobs

# Enough for a dry run, a live read, the notices, and the record of their Jobs.
_DECISIONS_PER_PASS = 5
# A decision weighs every job of the namespace. One that takes long is followed by a rest, in which changes add up.
_FREE_SECONDS = 0.005
_REST_FACTOR = 10
_LONGEST_REST_SECONDS = 5
_DAMAGE_CURE = "No notice is sent: delete the Notifier and create it again"


class NotifierReconciler:
    def __init__(self, context: Context, facts: JobFacts, removed_pods: RemovedPods) -> None:
        self._context = context
        self._facts = facts
        self._removed_pods = removed_pods
        self._rests_until: dict[Key, float] = {}
        self._suspects: dict[Key, Suspects] = {}

    async def reconcile(self, key: Key) -> float | None:
        """Returns when the next pass is due."""
        context = self._context
        if self._rests_until.get(key, 0) > context.now():
            return self._rests_until[key]
        self._rests_until.pop(key, None)
        await context.defer()
        objects = await self._facts.of(key.namespace)
        body = context.existing(NOTIFIERS, key)
        if body is None:
            self._suspects.pop(key, None)
            return None
        try:
            notifier = Notifier.model_validate(body)
        except ValidationError as error:
            finding = Finding(Reason.INVALID_SPEC, first_error(error))
            if error.errors()[0]["loc"][0] == "status":
                finding = Finding(Reason.STATUS_DAMAGED, f"{finding.message}. {_DAMAGE_CURE}")
        else:
            try:
                return await self._pass(NotifierSnapshot(notifier, objects, self._children(notifier)))
            except DamagedHistory as error:
                finding = Finding(Reason.STATUS_DAMAGED, f"status.cursors {error}. {_DAMAGE_CURE}")
        await report_unreadable(context, NOTIFIERS, body, finding)
        return None

    async def _pass(self, snapshot: NotifierSnapshot) -> float | None:
        context, owner = self._context, Item(NOTIFIERS, snapshot.notifier.metadata.key)
        for _ in range(_DECISIONS_PER_PASS):
            decision = self._decide(snapshot)
            if decision.needs_dry_run:
                refused = await context.dry_run(JOBS, decision.needs_dry_run)
                snapshot = snapshot._replace(dry_run=refused or Finding(Reason.VALID))
            elif decision.needs_live:
                for resource in (JOBS, PODS):
                    await context.refresh_children(resource, owner)
                snapshot = snapshot._replace(live=True)
            else:
                notifier = await self._record(snapshot.notifier, decision)
                refusal = await self._create(owner, decision.creates)
                for job in decision.deletes:
                    await context.api.delete(JOBS, job.key, job.uid)
                    context.cache.remove(JOBS, job.key, job.version, own=True)
                if not decision.creates:
                    return decision.wake_at
                snapshot = snapshot._replace(notifier=notifier, refusal=refusal)
            snapshot = snapshot._replace(children=self._children(snapshot.notifier))
        return context.now()

    def _decide(self, snapshot: NotifierSnapshot) -> NotifierDecision:
        began, key = self._context.now(), snapshot.notifier.metadata.key
        decision = decide(snapshot._replace(suspects=self._suspects.get(key, {})), began)
        if decision.suspects is not None:
            self._suspects[key] = decision.suspects
        if (excess := self._context.now() - began - _FREE_SECONDS) > 0:
            rest = min(excess * _REST_FACTOR, _LONGEST_REST_SECONDS)
            self._rests_until[key] = self._context.now() + rest
        return decision

    def _children(self, notifier: Notifier) -> DeliveryJobs:
        cache, owner = self._context.cache, Item(NOTIFIERS, notifier.metadata.key)
        jobs = cache.children(JOBS, owner)
        removals = self._removed_pods.of(owner.key.namespace, jobs)
        return DeliveryJobs(notifier.metadata, jobs, cache.children(PODS, owner), removals)

    async def _record(self, notifier: Notifier, decision: NotifierDecision) -> Notifier:
        context, metadata = self._context, notifier.metadata
        if decision.status == notifier.status:
            return notifier
        saved = await context.save_status(NOTIFIERS, metadata, decision.status.to_json())
        for delivery in decision.ended:
            context.observer.delivery_ended(metadata.key, delivery.state.value)
        await context.emit(NOTIFIERS, metadata, decision.events)
        return Notifier.model_validate(saved)

    async def _create(self, owner: Item, jobs: Sequence[Json]) -> Finding | None:
        """Returns the first refusal."""
        for job in jobs:
            try:
                await self._context.create(JOBS, job)
            except ApiError as error:
                if error.uncertain or isinstance(error, AlreadyExists):
                    await self._context.refresh_children(JOBS, owner)
                if not self._context.cache.version(JOBS, key_of(job)):
                    return refusal_of(error)
        return None
