"""Reads why Kubernetes refused to create a Job or a pod. It says so only in a sentence, which is read only here."""

from enum import Enum, auto

from rondo.api.conditions import Finding, clip
from rondo.api.reasons import Reason

_PASSING_MARKS = ("failed calling webhook", "Internal error", "too many requests", "Timeout", "connection refused")


class Obstacle(Enum):
    QUOTA = auto()
    WEBHOOK = auto()


def obstacle_in(refusal: str) -> Obstacle | None:
    return Obstacle.QUOTA if "exceeded quota" in refusal else Obstacle.WEBHOOK if "webhook" in refusal else None


def counts_ended_pods(refusal: str) -> bool:
    """Whether it comes from the kind of quota that ended pods use up too."""
    return "count/pods" in refusal


def invalid_child(refusal: str) -> Finding:
    """Its `field` names the child, which the user has never seen, so a caller may put the template's path there."""
    child, verdict, cause = clip(refusal, 500).rpartition(" is invalid: ")
    return Finding(Reason.INVALID_TEMPLATE, cause, child + verdict.removesuffix(": "))


def create_refusal(refusal: str) -> Finding:
    reason = Reason.QUOTA_EXCEEDED if obstacle_in(refusal) == Obstacle.QUOTA else Reason.CREATE_REFUSED
    return Finding(reason, clip(refusal, 500))


def pod_refusal(refusal: str) -> Finding:
    """For the message of a Job's FailedCreate Event. Only PodRefused can time out."""
    reason = Reason.POD_DELAYED if any(mark in refusal for mark in _PASSING_MARKS) else Reason.POD_REFUSED
    reason = Reason.QUOTA_EXCEEDED if obstacle_in(refusal) == Obstacle.QUOTA else reason
    return Finding(reason, clip(refusal.removeprefix("Error creating: "), 300))
