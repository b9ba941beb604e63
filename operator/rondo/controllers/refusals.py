"""What it means when the API server turns a write down."""

from typing import NamedTuple

from rondo.api.conditions import Finding, clip
from rondo.api.reasons import Reason
from rondo.kube.errors import ApiError, Invalid


class StatusRefused(ApiError):
    """A status write was turned down, and not because of a race or of load."""


class Refusal(NamedTuple):
    """Why a child could not be created."""

    finding: Finding
    lasting: bool  # only a change of the spec can mend it


def refusal_of(error: ApiError) -> Refusal:
    if isinstance(error, Invalid):
        return Refusal(Finding(Reason.INVALID_TEMPLATE, clip(error.message, 500)), lasting=True)
    reason = Reason.QUOTA_EXCEEDED if "exceeded quota" in error.message else Reason.CREATE_REFUSED
    return Refusal(Finding(reason, clip(error.message, 500)), lasting=False)
