"""Reconciles ContinuousJobs: gathers a snapshot, has `decide` judge it, and carries out the result."""

import logging
from contextlib import suppress
from dataclasses import replace

from pydantic import ValidationError

from rondo.api.base import Json, ObjectMeta
from rondo.api.conditions import Finding
from rondo.api.continuousjob import STATUS_VERSION, ContinuousJob
from rondo.api.markers import POD_TEMPLATE
from rondo.api.names import CONTINUOUS_JOB_LABEL, MANAGED_LABEL, Key
from rondo.api.reasons import Reason
from rondo.api.resources import CONTINUOUS_JOBS, EVENTS, PODS
from rondo.controllers.context import Context, Item
from rondo.controllers.refusals import refusal_of
from rondo.controllers.unreadable import report_unreadable
from rondo.kinds.continuousjob.decide import decide, needs_dry_run
from rondo.kinds.continuousjob.snapshot import PodDecision, PodSnapshot, PodWrite, Verb
from rondo.kinds.scheduledjob.reading import first_error
from rondo.kube.errors import AlreadyExists, ApiError, Forbidden, Invalid, NotFound, Unreachable
from rondo.workloads.continuous.child import TEMPLATE_PATH, Identity, build_pod, pod_labels, pod_name, template_digest
from rondo.workloads.continuous.probes import PodEvent, ProbedPod, needs_events
from rondo.workloads.jobs import EXPIRY
from rondo.workloads.pods import Pod
from rondo.workloads.templates import TemplateError, refuse_stray_fields

logger = logging.getLogger(__name__)

# Enough to create a pod past a name that is taken, and to record it. Whatever is left waits its turn in the queue.
_DECISIONS_PER_PASS = 4


class ContinuousJobReconciler:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def reconcile(self, key: Key) -> float | None:
        context = self._context
        job = await self._read(context.cache.get(CONTINUOUS_JOBS, key))
        if job is None:
            return None
        pods = context.cache.children(PODS, Item(CONTINUOUS_JOBS, key))
        snapshot: PodSnapshot | None = await self._tried(PodSnapshot(job, tuple(map(ProbedPod.model_validate, pods))))
        for _ in range(_DECISIONS_PER_PASS):
            if snapshot is None:
                return None
            snapshot = await self._with_pod_events(snapshot)
            decision = decide(snapshot, context.now())
            if decision.needs_live:
                snapshot = await self._gather_live(snapshot)
                continue
            snapshot = await self._act(snapshot, decision)
            if decision.create is None:
                return decision.wake_at
        return context.now()

    async def _read(self, body: Json | None) -> ContinuousJob | None:
        """The job, unless it is gone or must be left alone."""
        if body is None:
            return None
        version = (body.get("status") or {}).get("version")
        if isinstance(version, int) and version > STATUS_VERSION:
            message = f"status has format {version}, and this operator knows only {STATUS_VERSION}: upgrade Rondo"
            finding = Finding(Reason.NEWER_STATUS, message)
        else:
            try:
                return ContinuousJob.model_validate(body)
            except ValidationError as error:
                finding = _damage(error)
        await report_unreadable(self._context, CONTINUOUS_JOBS, body, finding)
        return None

    async def _tried(self, snapshot: PodSnapshot) -> PodSnapshot:
        """The snapshot, with the result of a dry run if the template is new."""
        job = snapshot.job
        if not needs_dry_run(job):
            return snapshot
        try:
            refuse_stray_fields(job.spec.template, POD_TEMPLATE, TEMPLATE_PATH)
            # No real pod has the number 0, so the name is free.
            body = build_pod(job, Identity(number=0, run=1, attempt=1, template=template_digest(job)))
        except TemplateError as error:
            return replace(snapshot, mistake=Finding(Reason.INVALID_TEMPLATE, str(error)))
        refusal = await self._context.dry_run(PODS, body)
        return _refused(snapshot, refusal) if refusal else replace(snapshot, template_passed=True)

    async def _with_pod_events(self, snapshot: PodSnapshot) -> PodSnapshot:
        wanted = [pod.metadata for pod in snapshot.pods if needs_events(snapshot.job, pod)]
        return replace(snapshot, pod_events={pod.name: await self._events_of(pod) for pod in wanted})

    async def _events_of(self, pod: ObjectMeta) -> tuple[PodEvent, ...]:
        try:
            listing = await self._context.api.list(EVENTS, pod.namespace, fields=f"involvedObject.uid={pod.uid}")
        except Unreachable:
            raise
        except ApiError as error:
            # Events are often stored apart from the rest. Losing them must not keep the job from its next pod.
            logger.warning("cannot read the Events of pod %s/%s: %s", pod.namespace, pod.name, error)
            return ()
        in_order = sorted(listing.items, key=lambda event: event.get("lastTimestamp") or "")
        return tuple(map(PodEvent.model_validate, in_order))

    async def _gather_live(self, cached: PodSnapshot) -> PodSnapshot | None:
        """The job is read before the pods, so that no pod that its status knows of can be missed."""
        context, old = self._context, cached.job.metadata
        job = await self._read(await context.refresh(CONTINUOUS_JOBS, old.key))
        if job is None:
            return None
        listing = await context.api.list(PODS, old.namespace, labels=f"{CONTINUOUS_JOB_LABEL}={old.name}")
        for body in listing.items:
            # No watch would ever take any other pod out of the cache again.
            if body["metadata"]["labels"].get(MANAGED_LABEL) == "true":
                context.cache.put(PODS, body)
        pods = tuple(map(ProbedPod.model_validate, listing.items))
        recorded = job.status.pod_name
        if recorded and all(pod.metadata.name != recorded for pod in pods):
            # Someone may only have taken its label off.
            pods += await self._look_up(Key(old.namespace, recorded))
        if (job.metadata.uid, job.metadata.generation) == (old.uid, old.generation):
            snapshot = replace(cached, job=job, pods=pods, live=True)
            if snapshot.template_passed or snapshot.mistake or snapshot.refusal:
                return snapshot
        return await self._tried(PodSnapshot(job, pods, live=True))

    async def _look_up(self, key: Key) -> tuple[ProbedPod, ...]:
        body = await self._context.api.get(PODS, key)
        return (ProbedPod.model_validate(body),) if body else ()

    async def _act(self, snapshot: PodSnapshot, decision: PodDecision) -> PodSnapshot:
        """Carry out a decision, and return the snapshot as the writes have left it."""
        context, owner = self._context, snapshot.job.metadata
        if decision.status != snapshot.job.status:
            if not decision.create and not decision.writes:
                await context.defer()
            saved = await context.save_status(CONTINUOUS_JOBS, owner, decision.status.to_json())
            snapshot = replace(snapshot, job=ContinuousJob.model_validate(saved))
        for outcome in decision.ended_attempts:
            context.observer.attempt_ended(owner.key, outcome)
        for write in decision.writes:
            await self._write(write, snapshot.job)
        if decision.create:
            snapshot = await self._create(snapshot, decision.create)
        if decision.events or decision.prune:
            await context.defer()
        await context.emit(CONTINUOUS_JOBS, owner, decision.events)
        for pod in decision.prune:
            await self._delete(pod)
        return snapshot

    async def _create(self, snapshot: PodSnapshot, identity: Identity) -> PodSnapshot:
        owner = snapshot.job.metadata
        try:
            created = await self._context.create(PODS, build_pod(snapshot.job, identity))
        except AlreadyExists:
            found = await self._look_up(Key(owner.namespace, pod_name(owner, identity.number)))
            if not found:
                # It came and went since the listing, which therefore proves nothing any more.
                raise
            return replace(snapshot, pods=snapshot.pods + found)
        except Unreachable:
            raise
        except ApiError as error:
            return _refused(snapshot, refusal_of(error))
        return replace(snapshot, pods=(*snapshot.pods, ProbedPod.model_validate(created)))

    async def _write(self, write: PodWrite, job: ContinuousJob) -> None:
        if write.verb is Verb.DELETE:
            await self._delete(write.pod)
        elif write.verb is Verb.RELABEL:
            await self._patch(write.pod, {"labels": pod_labels(job.metadata)}, {})
        else:
            try:
                await self._patch(write.pod, {}, EXPIRY)
            except (Forbidden, Invalid):
                # A policy may forbid edits of pods. Ending the attempt matters more than its logs.
                await self._delete(write.pod)

    async def _patch(self, pod: Pod, metadata: Json, spec: Json) -> None:
        context, key = self._context, pod.metadata.key
        with suppress(NotFound):
            patch = {"metadata": {"uid": pod.metadata.uid, **metadata}, "spec": spec}
            context.cache.put(PODS, await context.api.patch(PODS, key, patch))

    async def _delete(self, pod: Pod) -> None:
        await self._context.api.delete(PODS, pod.metadata.key, pod.metadata.uid)


def _refused(snapshot: PodSnapshot, refusal: Finding) -> PodSnapshot:
    if refusal.reason == Reason.INVALID_TEMPLATE:
        return replace(snapshot, mistake=refusal)
    return replace(snapshot, refusal=refusal)


def _damage(error: ValidationError) -> Finding:
    if error.errors()[0]["loc"][0] == "status":
        return Finding(Reason.DAMAGED_STATUS, f"{first_error(error)}. Fix the status, or remove it to start afresh")
    return Finding(Reason.INVALID_SPEC, first_error(error))
