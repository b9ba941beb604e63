"""Delays that grow with each failure."""

import math


def grown(initial: int, factor: float, steps: int, cap: int) -> int:
    # Compared as logarithms, because the power itself overflows a float after about a thousand doublings.
    if steps * math.log(factor) >= math.log(cap / initial):
        return cap
    return round(initial * factor**steps)


def retry_at(refused_since: float, now: float, cap: int) -> float:
    """Wait as long again as the refusal has lasted: a backoff that needs no counter."""
    return now + min(max(now - refused_since, 1), cap)
