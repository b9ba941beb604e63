"""Reconciles ContinuousJobs: gathers a snapshot, has `decide` judge it, and carries out the result."""

import logging
from contextlib import suppress
from dataclasses import replace

from rondo.api.base import Json, ObjectMeta
from rondo.api.conditions import Finding
from rondo.api.continuousjob import STATUS_VERSION, ContinuousJob
from rondo.api.markers import POD_TEMPLATE
from rondo.api.names import CONTINUOUS_JOB_LABEL, MANAGED_LABEL, Key
from rondo.api.reasons import Reason
from rondo.api.resources import CONTINUOUS_JOBS, EVENTS, PODS
from rondo.controllers.context import Context, Item
from rondo.controllers.refusals import refusal_of
from rondo.controllers.unreadable import read_cached, report_unreadable
from rondo.kinds.continuousjob.decide import decide, needs_dry_run
from rondo.kinds.continuousjob.snapshot import PodDecision, PodSnapshot
from rondo.kube.errors import AlreadyExists, ApiError, Forbidden, Invalid, NotFound, Unreachable
from rondo.workloads.continuous.child import TEMPLATE_PATH, Identity, build_pod, pod_labels, pod_name, template_digest
from rondo.workloads.continuous.probes import needs_events
from rondo.workloads.jobs import EXPIRY
from rondo.workloads.pods import Pod
from rondo.workloads.templates import TemplateError, refuse_stray_fields

logger = logging.getLogger(__name__)

# Enough to create a pod past a name that is taken, and to record it. Whatever is left waits its turn in the queue.
_DECISIONS_PER_PASS = 4
_DAMAGE = Finding(Reason.DAMAGED_STATUS, "Fix the status, or remove it to start afresh")


class ContinuousJobReconciler:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def reconcile(self, key: Key) -> float | None:
        context = self._context
        if (job := await self._read(key)) is None:
            return None
        pods = tuple(map(Pod.model_validate, context.cache.children(PODS, Item(CONTINUOUS_JOBS, key))))
        snapshot = PodSnapshot(job, pods, answer=await self._dry_run(job))
        for _ in range(_DECISIONS_PER_PASS):
            wanted = [pod.metadata for pod in snapshot.pods if needs_events(snapshot.job, pod)]
            snapshot = replace(snapshot, pod_events={pod.name: await self._events_of(pod) for pod in wanted})
            decision = decide(snapshot, context.now())
            if not decision.needs_live:
                snapshot = await self._act(snapshot, decision)
                if decision.create is None:
                    return decision.wake_at
            elif live := await self._gather_live(snapshot):
                snapshot = live
            else:
                return None
        return context.now()

    async def _read(self, key: Key) -> ContinuousJob | None:
        """The job, unless it is gone or must be left alone."""
        body = self._context.existing(CONTINUOUS_JOBS, key) or {}
        version = body.get("status", {}).get("version")
        if isinstance(version, int) and version > STATUS_VERSION:
            message = f"status has format {version}, and this operator knows only {STATUS_VERSION}: upgrade Rondo"
            await report_unreadable(self._context, CONTINUOUS_JOBS, body, Finding(Reason.NEWER_STATUS, message))
            return None
        return await read_cached(self._context, CONTINUOUS_JOBS, key, ContinuousJob, damage=_DAMAGE)

    async def _dry_run(self, job: ContinuousJob) -> Finding | None:
        """None unless the template is new."""
        if not needs_dry_run(job):
            return None
        try:
            refuse_stray_fields(job.spec.template, POD_TEMPLATE, TEMPLATE_PATH)
            # No real pod has the number 0, so the name is free.
            body = build_pod(job, Identity(number=0, run=1, attempt=1, template=template_digest(job)))
        except TemplateError as error:
            return Finding(Reason.INVALID_TEMPLATE, str(error))
        return await self._context.dry_run(PODS, body) or Finding(Reason.VALID)

    async def _events_of(self, pod: ObjectMeta) -> list[Json]:
        try:
            listing = await self._context.api.list(EVENTS, pod.namespace, fields=f"involvedObject.uid={pod.uid}")
        except Unreachable:
            raise
        except ApiError as error:
            # Events are often stored apart from the rest. Losing them must not keep the job from its next pod.
            logger.warning("cannot read the Events of pod %s/%s: %s", pod.namespace, pod.name, error)
            return []
        return sorted(listing.items, key=lambda event: event.get("lastTimestamp") or "")

    async def _gather_live(self, cached: PodSnapshot) -> PodSnapshot | None:
        """The job is read before the pods, so that no pod that its status knows of can be missed."""
        context, old = self._context, cached.job.metadata
        await context.refresh(CONTINUOUS_JOBS, old.key)
        if (job := await self._read(old.key)) is None:
            return None
        listing = await context.api.list(PODS, old.namespace, labels=f"{CONTINUOUS_JOB_LABEL}={old.name}")
        for body in listing.items:
            # No watch would ever take any other pod out of the cache again.
            if body["metadata"]["labels"].get(MANAGED_LABEL) == "true":
                context.cache.put(PODS, body)
        pods = tuple(map(Pod.model_validate, listing.items))
        recorded = job.status.pod_name
        if recorded and all(pod.metadata.name != recorded for pod in pods):
            # Someone may only have taken its label off.
            pods += await self._look_up(Key(old.namespace, recorded))
        answer = cached.answer if (job.metadata.uid, job.metadata.generation) == (old.uid, old.generation) else None
        return PodSnapshot(job, pods, live=True, answer=answer or await self._dry_run(job))

    async def _look_up(self, key: Key) -> tuple[Pod, ...]:
        body = await self._context.api.get(PODS, key)
        return (Pod.model_validate(body),) if body else ()

    async def _act(self, snapshot: PodSnapshot, decision: PodDecision) -> PodSnapshot:
        """Carry out a decision, and return the snapshot as the writes have left it."""
        context, owner = self._context, snapshot.job.metadata
        if decision.status != snapshot.job.status:
            if not (decision.create or decision.strays or decision.relabel or decision.delete or decision.expire):
                await context.defer()
            saved = await context.save_status(CONTINUOUS_JOBS, owner, decision.status.to_json())
            snapshot = replace(snapshot, job=ContinuousJob.model_validate(saved))
        for outcome in decision.ended_attempts:
            context.observer.ended(CONTINUOUS_JOBS, owner.key, outcome)
        await self._delete(*decision.strays)
        if decision.relabel:
            await self._patch(decision.relabel, {"labels": pod_labels(owner)}, {})
        if decision.delete:
            await self._delete(decision.delete)
        if decision.expire:
            try:
                await self._patch(decision.expire, {}, EXPIRY)
            except (Forbidden, Invalid):
                # A policy may forbid edits of pods. Ending the attempt matters more than its logs.
                await self._delete(decision.expire)
        if decision.create:
            snapshot = await self._create(snapshot, decision.create)
        if decision.events or decision.prune:
            await context.defer()
        await context.emit(CONTINUOUS_JOBS, owner, decision.events)
        await self._delete(*decision.prune)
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
            return replace(snapshot, answer=refusal_of(error))
        return replace(snapshot, pods=(*snapshot.pods, Pod.model_validate(created)))

    async def _patch(self, pod: Pod, metadata: Json, spec: Json) -> None:
        context, key = self._context, pod.metadata.key
        with suppress(NotFound):
            patch = {"metadata": {"uid": pod.metadata.uid, **metadata}, "spec": spec}
            context.cache.put(PODS, await context.api.patch(PODS, key, patch))

    async def _delete(self, *pods: Pod) -> None:
        for pod in pods:
            await self._context.api.delete(PODS, pod.metadata.key, pod.metadata.uid)
