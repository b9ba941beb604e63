"""The one error that schedules, zones and dependency rules raise."""

from rondo.api.reasons import Reason


class ScheduleError(ValueError):
    """A mistake in a spec. `reason` suits a condition, `field` is its path, and the message includes the cure."""

    def __init__(self, reason: Reason, field: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.field = field
