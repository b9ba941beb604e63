"""`status.requests[].count` says how many instances a request over a range changed, and the commands report that."""

import pytest

from rondo.client.actions import endings
from tests.unit.cli.paper_cluster import PaperCluster
from tests.unit.kinds.pipeline.support import task
from tests.unit.kinds.scheduledjob.support import Paper, at


@pytest.mark.parametrize(
    ("action", "start", "end", "accepted", "count"),
    [
        ("Cancel", "01:00", "05:00", True, 2),
        ("MarkFailed", "01:00", "05:00", True, 2),
        ("MarkSucceeded", "01:00", "05:00", True, 3),
        ("MarkSucceeded", "01:00", "02:00", True, 0),
        ("MarkSucceeded", "03:00", "01:00", False, 0),
        ("MarkSucceeded", "03:00", None, True, None),
    ],
)
def test_the_answer_to_a_range_counts_only_what_it_changed(action, start, end, accepted, count):
    job = Paper("0 * * * *", created="00:30", suspend=True)
    job.settle("04:30")
    job.request("MarkSucceeded", "01:00")
    job.request("MarkFailed", "02:00")
    answer = job.request(action, start, to=end and at(end))
    assert (answer.accepted, answer.count) == (accepted, count)
    assert job.body["status"]["requests"][0].get("count") == count


@pytest.mark.parametrize(("ended_meanwhile", "count"), [([], 3), (["a"], 2)])
def test_a_command_reports_the_operators_count_and_not_its_own_plan(monkeypatch, ended_meanwhile, count):
    rondo = PaperCluster(monkeypatch, task("a"))
    rondo.until("03:00:05")
    send_request = endings.send_request

    async def send_late(*arguments):
        await rondo.world.finish(*ended_meanwhile)
        return await send_request(*arguments)

    monkeypatch.setattr(endings, "send_request", send_late)
    (line,) = rondo.json("cancel p-a --from 2026-03-03T01:00:00Z")
    assert (line["first"], line["last"], line["count"]) == ("2026-03-03T01:00:00Z", "2026-03-03T03:00:00Z", count)
    assert rondo.states("p-a").split().count("Cancelled") == count
