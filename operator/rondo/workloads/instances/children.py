"""A ScheduledJob's Kubernetes Jobs and their pods, as a pass sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

from rondo.api.base import Json, ObjectMeta, parse_instant
from rondo.api.conditions import Finding, clip
from rondo.api.names import (
    ATTEMPT_ANNOTATION,
    HELD_ANNOTATION,
    INHERITED_ANNOTATION,
    PARAMETERS_ANNOTATION,
    PLANNED_TIME_ANNOTATION,
    TRIGGER_ANNOTATION,
    TRY_ANNOTATION,
    child_name,
    digest,
)
from rondo.api.parameters import Details
from rondo.api.reasons import Reason
from rondo.api.resources import controller_of
from rondo.api.scheduledjob_status import Instance, Trigger
from rondo.workloads.instances.removals import Removal
from rondo.workloads.pods import Pod

# Leaves room for the index that an indexed Job adds to its pods' host names.
_JOB_NAME_LENGTH = 56
# What is left of a Job's name in its pods' names, beside an index of four digits.
_POD_PREFIX_LENGTH = 52
DEFAULT_BACKOFF_LIMIT = 6
EXPIRY = {"activeDeadlineSeconds": 1}
"""Stops a Job, and keeps those of its pods that have ended."""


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


def condition_of(job: Json, *types: str) -> Json:
    conditions = job["status"].get("conditions") or ()
    return next((each for each in conditions if each["type"] in types and each["status"] == "True"), {})


def job_name(owner: ObjectMeta, run: Try) -> str:
    planned, origin, number = run
    later_try = [number] if number > 1 else []
    suffix = f"{abs(planned) // 60}-{digest(owner.name, owner.uid, planned, origin or '', *later_try, length=8)}"
    return child_name(owner.name, suffix, _JOB_NAME_LENGTH)


@dataclass(frozen=True)
class Child:
    run: Try
    trigger: Trigger
    body: Json

    @property
    def name(self) -> str:
        return str(self.body["metadata"]["name"])

    @property
    def uid(self) -> str:
        return str(self.body["metadata"]["uid"])

    @property
    def created_at(self) -> int:
        return parse_instant(self.body["metadata"]["creationTimestamp"])

    @property
    def deleting(self) -> bool:
        return "deletionTimestamp" in self.body["metadata"]

    @property
    def suspended(self) -> bool:
        return bool(self.body["spec"].get("suspend"))

    @property
    def expired(self) -> bool:
        return bool(self.body["spec"].get("activeDeadlineSeconds") == EXPIRY["activeDeadlineSeconds"])

    @property
    def held(self) -> bool:
        """Whether Rondo itself has created it suspended, and has yet to let it run."""
        return HELD_ANNOTATION in self.body["metadata"]["annotations"]

    @property
    def pod_prefix(self) -> str:
        return self.name[:_POD_PREFIX_LENGTH]

    @property
    def completions(self) -> int:
        return int(self.body["spec"].get("completions") or self.body["spec"].get("parallelism") or 1)

    @property
    def runs_one_pod(self) -> bool:
        """At a time, and until one has succeeded."""
        return self.completions == 1

    @property
    def limits_each_index(self) -> bool:
        return "backoffLimitPerIndex" in self.body["spec"]

    @property
    def backoff_limit(self) -> int:
        spec = self.body["spec"]
        return int(spec.get("backoffLimitPerIndex", spec.get("backoffLimit", DEFAULT_BACKOFF_LIMIT)))

    @property
    def failure_rules(self) -> Sequence[Json]:
        return list(self.body["spec"].get("podFailurePolicy", {}).get("rules", ()))

    def count(self, phase: Literal["succeeded", "failed"]) -> int:
        return int(self.body["status"].get(phase, 0))

    @property
    def counts_active_pods(self) -> bool:
        return bool(self.body["status"].get("active"))

    @property
    def has_had_pods(self) -> bool:
        return any(self.body["status"].get(count) for count in ("active", "succeeded", "failed"))

    @property
    def started_at(self) -> int | None:
        """When the Job controller took it up."""
        return parse_instant(since) if (since := self.body["status"].get("startTime")) else None

    @cached_property
    def _ending(self) -> Json:
        return condition_of(self.body, "Complete", "Failed")

    @property
    def failing(self) -> bool:
        """Whether the Job controller has given it up, and is only waiting for its pods to go."""
        return bool(condition_of(self.body, "FailureTarget"))

    @property
    def verdict(self) -> str:
        """The reason for which it has ended or is about to, if any."""
        decided = self._ending or condition_of(self.body, "FailureTarget", "SuccessCriteriaMet")
        return str(decided.get("reason", ""))

    @property
    def finished(self) -> bool:
        return bool(self._ending)

    @property
    def succeeded(self) -> bool:
        return self._ending.get("type") == "Complete"

    @cached_property
    def finished_at(self) -> int:
        when = self._ending.get("lastTransitionTime")
        return parse_instant(when) if when else self.created_at

    @property
    def overrides(self) -> dict[str, str] | None:
        text = self.body["metadata"]["annotations"].get(PARAMETERS_ANNOTATION)
        return Details.or_none(f'{{"parameters":{text}}}').parameters if text else None

    @property
    def ending_message(self) -> str:
        return str(self._ending.get("message", ""))

    def has_failed_at(self, exit_code: int) -> bool:
        """By a rule of its `podFailurePolicy`, of which Kubernetes tells only in words."""
        return f"with exit code {exit_code} matching FailJob rule" in self.ending_message

    @property
    def failure(self) -> Finding:
        return Finding(clip(self._ending.get("reason") or Reason.JOB_FAILED, 40), clip(self.ending_message, 200))


class Children:
    """A child is a Job that the owner controls and whose name follows from its instance. Labels prove nothing."""

    def __init__(
        self,
        owner: ObjectMeta,
        jobs: Sequence[Json],
        pods: Sequence[Json],
        removals: Mapping[str, Sequence[Removal]] | None = None,
    ) -> None:
        self.labelled = jobs, pods
        self.removals = removals or {}  # by the name of the Job
        self.jobs = {child.run: child for body in jobs if (child := _as_child(owner, body))}
        self._pods: dict[str, list[Json]] = {}
        for pod in pods:
            if (controller := controller_of(pod)) and controller["kind"] == "Job":
                self._pods.setdefault(controller["name"], []).append(pod)
            elif orphaned_by := former_job(owner, pod):
                self._pods.setdefault(orphaned_by, []).append(pod)

    def pods_of(self, job: str) -> list[Pod]:
        return [Pod.model_validate(pod) for pod in self._pods.get(job, ())]


def former_job(owner: ObjectMeta, pod: Json) -> str | None:
    """The name of the owner's Job that has left this pod behind, when it was deleted with `--cascade=orphan`."""
    if controller_of(pod) or (run := Try.stamped_on(pod)) is None:
        return None
    name = job_name(owner, run)
    return name if pod["metadata"]["name"].startswith(name[:_POD_PREFIX_LENGTH]) else None


def is_pod_of(pod: Json, job: str, run: Try) -> bool:
    """Also if it has outlived that Job, or was run under the name that its ScheduledJob had before."""
    controller = controller_of(pod)
    if controller and INHERITED_ANNOTATION not in pod["metadata"].get("annotations", {}):
        return bool(controller["name"] == job)
    return Try.stamped_on(pod) == run


def _as_child(owner: ObjectMeta, body: Json) -> Child | None:
    controller = controller_of(body)
    if controller is None or controller["uid"] != owner.uid:
        return None
    run, trigger = Try.stamped_on(body), body["metadata"].get("annotations", {}).get(TRIGGER_ANNOTATION)
    # One that was taken over in a rename keeps its name. A copy of it has another UID.
    is_inherited = body["metadata"].get("annotations", {}).get(INHERITED_ANNOTATION) == body["metadata"]["uid"]
    is_ours = run and trigger in tuple(Trigger) and (is_inherited or body["metadata"]["name"] == job_name(owner, run))
    return Child(run, Trigger(trigger), body) if run and is_ours else None
