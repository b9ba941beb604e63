"""Whether a pod was taken away before or after its work had ended, as far as the pod itself tells."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from rondo.api.base import Json
from rondo.workloads.pods import Pod


class PodRemoval(NamedTuple):
    pod: Pod  # as last seen
    cause: str  # in Kubernetes' words
    asked_at: int | None  # None if the pod no longer tells
    is_harmless: bool = False  # the pod was seen to have ended its work before

    @classmethod
    def of(cls, pod: Pod, before: Pod | None = None, earlier: Self | None = None) -> Self | None:
        """`before` is the pod's previous version, and `earlier` what its previous versions have told."""
        if not pod.removal():
            return None
        cause = pod.disruption() or "it was deleted"
        if earlier:
            return earlier._replace(pod=pod, cause=cause)
        is_harmless = bool(before and not before.removal() and before.work_ended_at() is not None)
        return cls(pod, cause, _asked_at(pod), is_harmless)

    @property
    def came_first(self) -> bool:
        """False is no proof of the opposite, since the two times come from the clocks of different machines."""
        ended_at = self.pod.work_ended_at()
        return ended_at is None or (self.asked_at is not None and self.asked_at <= ended_at)


Removals = Mapping[str, Mapping[str, PodRemoval]]
"""By the names of the Job and of the pod."""


def may_be_removed(pod: Json) -> bool:
    """Spares the many steps of healthy pods the parsing."""
    status = pod["status"]
    is_target = any(each["type"] == "DisruptionTarget" for each in status.get("conditions", ()))
    return is_target or "deletionTimestamp" in pod["metadata"] or "reason" in status


def _asked_at(pod: Pod) -> int | None:
    target, metadata = pod.condition("DisruptionTarget"), pod.metadata
    if pod.is_stopped_by_kubelet:
        return 0  # it stops only pods that still work, and says so afterwards
    if target and target.status == "True":
        return target.last_transition_time
    # The kubelet deletes a pod that has stopped once more, with no grace period, and that moves the timestamp.
    if metadata.deletion_timestamp is None or (pod.ended and not metadata.deletion_grace_period_seconds):
        return None
    return metadata.deletion_timestamp - metadata.deletion_grace_period_seconds
