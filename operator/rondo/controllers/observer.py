"""What reconcilers tell the metrics. Whatever status already says is read from there instead."""

from rondo.api.names import Key


class Observer:
    """Ignores everything; the runtime's subclass counts."""

    def job_created(self, key: Key, delay_seconds: float) -> None:
        """An instance's Job exists, this long after the instance could have started."""

    def instances_ended(self, key: Key, outcome: str, count: int) -> None:
        """Outcomes were recorded: Succeeded, Failed, Cancelled or Skipped."""

    def attempt_ended(self, key: Key, result: str) -> None:
        """A ContinuousJob's attempt was recorded as Succeeded, Failed or Cancelled."""
