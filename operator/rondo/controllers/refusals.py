"""What it means when the API server turns a write down."""

from rondo.api.conditions import Finding
from rondo.kube.errors import ApiError, Invalid
from rondo.workloads.refusals import create_refusal, invalid_child


class StatusRefused(ApiError):
    """A status write was turned down, and not because of a race or of load."""


def refusal_of(error: ApiError) -> Finding:
    """Why a child could not be created. Any cause but InvalidTemplate may pass with no change of the spec."""
    return (invalid_child if isinstance(error, Invalid) else create_refusal)(error.message)
