"""Reports a Pool that does not exist."""

from collections.abc import Iterator

from rondo.api.pool import Offer
from rondo.kinds.scheduledjob.admission.holds.absent_pool import pool_problem
from rondo.kinds.scheduledjob.changes import Unready
from rondo.kinds.scheduledjob.state import JobState


def check_pool(state: JobState, offer: Offer | None) -> Iterator[Unready]:
    if problem := pool_problem(state.spec, offer):
        yield Unready(problem)
