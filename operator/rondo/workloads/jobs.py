"""What Rondo reads of a Kubernetes Job, whichever kind has created it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rondo.api.base import Json, parse_instant
from rondo.api.conditions import Finding, clip
from rondo.api.names import (
    HELD_ANNOTATION,
    Key,
)
from rondo.api.reasons import Reason
from rondo.api.resources import key_of

# Leaves room for the index that an indexed Job adds to its pods' host names.
JOB_NAME_LENGTH = 56
DEFAULT_BACKOFF_LIMIT = 6
EXPIRY = {"activeDeadlineSeconds": 1}
"""Stops a Job or a pod, and keeps the pods that have ended."""


@dataclass(frozen=True)
class Job:
    body: Json

    @property
    def name(self) -> str:
        return str(self.body["metadata"]["name"])

    @property
    def uid(self) -> str:
        return str(self.body["metadata"]["uid"])

    @property
    def key(self) -> Key:
        return key_of(self.body)

    @property
    def version(self) -> int:
        return int(self.body["metadata"]["resourceVersion"])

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
        return self._condition("Complete", "Failed")

    @property
    def failing(self) -> bool:
        """Whether the Job controller has given it up, and is only waiting for its pods to go."""
        return bool(self._condition("FailureTarget"))

    @property
    def verdict(self) -> str:
        """The reason for which it has ended or is about to, if any."""
        decided = self._ending or self._condition("FailureTarget", "SuccessCriteriaMet")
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
    def ending_message(self) -> str:
        return str(self._ending.get("message", ""))

    def has_failed_at(self, exit_code: int) -> bool:
        """By a rule of its `podFailurePolicy`, of which Kubernetes tells only in words."""
        return f"with exit code {exit_code} matching FailJob rule" in self.ending_message

    @property
    def failure(self) -> Finding:
        return Finding(clip(self._ending.get("reason") or Reason.JOB_FAILED, 40), clip(self.ending_message, 200))

    def _condition(self, *types: str) -> Json:
        conditions = self.body["status"].get("conditions") or ()
        return next((each for each in conditions if each["type"] in types and each["status"] == "True"), {})
