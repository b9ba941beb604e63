"""The one error that schedules, zones and dependency rules raise."""


class ScheduleError(ValueError):
    """A mistake in a spec. `reason` suits a condition, `field` is its path, and the message includes the cure."""

    def __init__(self, reason: str, field: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.field = field
