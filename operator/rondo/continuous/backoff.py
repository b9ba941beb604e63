"""How long to wait after a failure. Both delays follow from counters in status, so a restart changes nothing."""

import math

from rondo.api.continuousjob import ContinuousJobSpec


def retry_delay(spec: ContinuousJobSpec, retry: int) -> int:
    """Seconds before a run's `retry`-th retry, counted from 1."""
    return _grow(spec.task_retry.initial_seconds, 2, retry - 1, spec.backoff.max_seconds)


def run_delay(spec: ContinuousJobSpec, consecutive_failures: int) -> int:
    """Seconds before the run that follows this many failed ones."""
    backoff = spec.backoff
    excess = consecutive_failures - backoff.failure_threshold
    return _grow(backoff.initial_seconds, backoff.factor, excess - 1, backoff.max_seconds) if excess > 0 else 0


def _grow(initial: int, factor: float, steps: int, cap: int) -> int:
    # Compared as logarithms, because the power itself overflows a float after about a thousand doublings.
    if steps * math.log(factor) >= math.log(cap / initial):
        return cap
    return round(initial * factor**steps)
