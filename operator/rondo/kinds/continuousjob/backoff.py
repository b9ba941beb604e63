"""How long to wait after a failure. Both delays follow from counters in status, so a restart changes nothing."""

from rondo.api.continuousjob import ContinuousJobSpec
from rondo.api.delays import grown


def retry_delay(spec: ContinuousJobSpec, retry: int) -> int:
    """Seconds before a run's `retry`-th retry, counted from 1."""
    return grown(spec.task_retry.initial_seconds, 2, retry - 1, spec.backoff.max_seconds)


def run_delay(spec: ContinuousJobSpec, consecutive_failures: int) -> int:
    """Seconds before the run that follows this many failed ones."""
    backoff = spec.backoff
    excess = consecutive_failures - backoff.failure_threshold
    return grown(backoff.initial_seconds, backoff.factor, excess - 1, backoff.max_seconds) if excess > 0 else 0
