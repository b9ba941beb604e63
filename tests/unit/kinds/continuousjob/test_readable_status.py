"""Whatever the delays and a node's clock are, every status that is written can be read back."""

import random

import pytest

from rondo.api.continuousjob import MAX_FACTOR, MAX_RETRIES, ContinuousJobStatus
from rondo.api.limits import MAX_SECONDS, MAX_STATUS_BYTES
from tests.unit.kinds.continuousjob.world import World

FAR_TIMES = ("1900-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "9000-12-31T23:59:59Z", "9000-12-31T23:59:59-23:00")
LONG_TEXT = "é\n" * 20_000


@pytest.mark.parametrize("seed", range(6))
def test_every_written_status_reads_back(seed):
    chance = random.Random(seed)
    world = World(
        paused=True,
        status={"consecutiveFailures": chance.choice([0, 2**40]), "run": chance.choice([0, 10**15 - 2])},
        taskRetry={"limit": chance.choice([0, MAX_RETRIES]), "initialSeconds": chance.choice([1, MAX_SECONDS])},
        backoff={
            "initialSeconds": chance.choice([1, MAX_SECONDS]),
            "factor": chance.choice([1, 1.0001, MAX_FACTOR]),
            "maxSeconds": MAX_SECONDS,
            "healthyAfterSeconds": chance.choice([1, MAX_SECONDS]),
        },
        pendingTimeoutSeconds=MAX_SECONDS,
    )
    written, put_status = [], world.server.put_status
    world.server.put_status = lambda *call: written.append(call[3]) or put_status(*call)
    world.resume_operator()
    for _ in range(12):
        world.wait_for_pod()
        world.start()
        world.set_ready(chance.random() < 0.5, lastTransitionTime=chance.choice(FAR_TIMES), message=LONG_TEXT)
        times = {"startedAt": chance.choice(FAR_TIMES), "finishedAt": chance.choice(FAR_TIMES)}
        end = {"exitCode": chance.choice([-(2**31), 1, 255]), "reason": LONG_TEXT, "message": LONG_TEXT, **times}
        world.report(phase="Failed", containerStatuses=[{"name": "main", "state": {"terminated": end}}])

    assert len(written) > 24
    for status in written:
        read = ContinuousJobStatus.model_validate(status)
        assert read.to_json() == status
        assert len(read.model_dump_json().encode()) < MAX_STATUS_BYTES
