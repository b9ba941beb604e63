"""What it means when the API server turns a write down."""

from typing import NamedTuple

from rondo.api.conditions import Finding
from rondo.kube.errors import ApiError, Invalid
from rondo.workloads.refusals import create_refusal, invalid_child


class StatusRefused(ApiError):
    """A status write was turned down, and not because of a race or of load."""


class Refusal(NamedTuple):
    """Why a child could not be created."""

    finding: Finding
    lasting: bool  # only a change of the spec can mend it


def refusal_of(error: ApiError) -> Refusal:
    lasting = isinstance(error, Invalid)
    return Refusal((invalid_child if lasting else create_refusal)(error.message), lasting)
