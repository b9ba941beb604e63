"""A Pool that is Ready never needs a person: a long wait is the trouble of the job that waits."""

from rondo.api.pool import Pool
from rondo.kinds.trouble import Assessment


def assess_pool(pool: Pool, now: float) -> Assessment:
    return Assessment()
