"""A ScheduledJob's Kubernetes Jobs and their pods, as a pass sees them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from rondo.api.base import Json, ObjectMeta, parse_instant
from rondo.api.items import Items
from rondo.api.names import (
    ATTEMPT_ANNOTATION,
    INHERITED_ANNOTATION,
    PARAMETERS_ANNOTATION,
    PLANNED_TIME_ANNOTATION,
    TALLY_ANNOTATION,
    TRIGGER_ANNOTATION,
    TRY_ANNOTATION,
    child_name,
    digest,
)
from rondo.api.parameters import Details
from rondo.api.resources import controller_of
from rondo.api.scheduledjob_status import Instance, Trigger
from rondo.workloads.instances.removals import Removals
from rondo.workloads.jobs import JOB_NAME_LENGTH, Job
from rondo.workloads.pods import Pod

# What is left of a Job's name in its pods' names, beside an index of four digits.
POD_PREFIX_LENGTH = 52


class Try(NamedTuple):
    """What one Job is created for."""

    planned: int
    origin: str | None = None
    try_number: int = 1

    @classmethod
    def of(cls, instance: Instance) -> Self:
        return cls(instance.planned_time, instance.origin, instance.try_number or 1)

    @classmethod
    def stamped_on(cls, body: Json) -> Self | None:
        annotations = body["metadata"].get("annotations", {})
        try:
            planned = parse_instant(annotations[PLANNED_TIME_ANNOTATION])
            return cls(planned, annotations.get(ATTEMPT_ANNOTATION), int(annotations.get(TRY_ANNOTATION, 1)))
        except (KeyError, ValueError):
            return None


def job_name(owner: ObjectMeta, run: Try) -> str:
    return _job_name(owner.name, owner.uid, run)


@lru_cache(maxsize=1024)  # each pass checks the name of every Job that is kept
def _job_name(owner: str, uid: str, run: Try) -> str:
    planned, origin, number = run
    later_try = [number] if number > 1 else []
    suffix = f"{abs(planned) // 60}-{digest(owner, uid, planned, origin or '', *later_try, length=8)}"
    return child_name(owner, suffix, JOB_NAME_LENGTH)


def trigger_of(body: Json) -> Trigger | None:
    """That of a Job or its pod."""
    trigger = body["metadata"].get("annotations", {}).get(TRIGGER_ANNOTATION)
    return Trigger(trigger) if trigger in tuple(Trigger) else None


class Child(Job):
    def __init__(self, body: Json, run: Try, trigger: Trigger) -> None:
        super().__init__(body)
        self.run, self.trigger = run, trigger
        self.pod_prefix = self.name[:POD_PREFIX_LENGTH]

    @property
    def overrides(self) -> dict[str, str] | None:
        text = self.body["metadata"]["annotations"].get(PARAMETERS_ANNOTATION)
        return Details.or_none(f'{{"parameters":{text}}}').parameters if text else None

    @property
    def items_before(self) -> Items | None:
        text = self.body["metadata"]["annotations"].get(TALLY_ANNOTATION)
        return Items.model_validate_json(text) if text else None


class Children:
    """A child is a Job that the owner controls and whose name follows from its instance. Labels prove nothing."""

    def __init__(
        self, owner: ObjectMeta, jobs: Sequence[Json], pods: Sequence[Json], removals: Removals | None = None
    ) -> None:
        self.labelled = jobs, pods
        self.removals = removals or {}
        self.jobs = {child.run: child for body in jobs if (child := _as_child(owner, body))}
        self._pods: dict[str, list[Json]] = {}
        self._parsed: dict[str, list[Pod]] = {}
        for pod in pods:
            if (controller := controller_of(pod)) and controller["kind"] == "Job":
                self._pods.setdefault(controller["name"], []).append(pod)
            elif orphaned_by := former_job(owner, pod):
                self._pods.setdefault(orphaned_by, []).append(pod)

    def pods_of(self, job: str) -> list[Pod]:
        if job not in self._parsed:
            self._parsed[job] = [Pod.model_validate(pod) for pod in self._pods.get(job, ())]
        return self._parsed[job]


def former_job(owner: ObjectMeta, pod: Json) -> str | None:
    """The name of the owner's Job that has left this pod behind, when it was deleted with `--cascade=orphan`."""
    if controller_of(pod) or (run := Try.stamped_on(pod)) is None:
        return None
    name = job_name(owner, run)
    return name if pod["metadata"]["name"].startswith(name[:POD_PREFIX_LENGTH]) else None


def is_pod_of(pod: Json, job: str, run: Try) -> bool:
    """Also if it has outlived that Job, or was run under the name that its ScheduledJob had before."""
    controller = controller_of(pod)
    if controller and INHERITED_ANNOTATION not in pod["metadata"].get("annotations", {}):
        return bool(controller["name"] == job)
    return Try.stamped_on(pod) == run


def _as_child(owner: ObjectMeta, body: Json) -> Child | None:
    metadata, run, trigger = body["metadata"], Try.stamped_on(body), trigger_of(body)
    if not (run and trigger and (controller_of(body) or {}).get("uid") == owner.uid):
        return None
    # One that was taken over in a rename keeps its name. A copy of it has another UID.
    is_inherited = metadata["annotations"].get(INHERITED_ANNOTATION) == metadata["uid"]
    return Child(body, run, trigger) if is_inherited or metadata["name"] == job_name(owner, run) else None
