"""`onMissing: Ignore` does not go by a cached lifetime, which an edit that is yet to be seen may have extended."""

import pytest

from rondo.workloads.instances.questions import Question, Topic
from tests.unit.kinds.scheduledjob.support import Paper


@pytest.mark.parametrize("by_backfill", [False, True])
@pytest.mark.parametrize(("upstream_ends", "is_read_live"), [("01:00", True), ("01:01", False)])
def test_a_start_that_leaves_times_out_reads_the_upstream_live(upstream_ends, is_read_live, by_backfill):
    upstream = Paper("*/30 * * * *", name="up", endAt=f"2026-03-03T{upstream_ends}:00Z")
    upstream.drain("01:00")
    job = Paper("0 * * * *", created="01:30" if by_backfill else "00:30", on=(upstream, {"onMissing": "Ignore"}))
    assert (job.backfill("01:00", "01:01") if by_backfill else job.settle("01:00")) == ["01:00"]
    assert (Question(Topic.UPSTREAM, upstream.key) in job.asked) == is_read_live
