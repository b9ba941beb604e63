"""What reconcilers tell the metrics. Whatever status already says is read from there instead."""

from rondo.api.names import Key
from rondo.api.resources import Resource
from rondo.history.record import RecordedTry


class Observer:
    """Ignores everything; the runtime's subclass counts."""

    def job_created(self, key: Key, delay_seconds: float) -> None:
        """An instance's Job exists, this long after the instance could have started."""

    def ended(self, resource: Resource, key: Key, result: str, count: int = 1) -> None:
        """A result was recorded: of a ScheduledJob's instances, a ContinuousJob's attempt, or a notice's Job."""

    def run_ended(self, key: Key, run: RecordedTry) -> None:
        """A Job's end was recorded, whether or not a retry follows."""

    def pass_failed(self, resource: Resource, key: Key, reason: str) -> None:
        """A pass raised an unexpected exception, or its status write keeps being refused."""

    def pass_worked(self, resource: Resource, key: Key) -> None:
        """A pass came to its end, after one that did not."""
