"""The jobs of a chaos run, and what must come of them.

What each instance waits for is written out here, so that the operator's own rules are not their own judge.
"""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from tests.chaos.pods import (
    HOUR,
    MINUTE,
    POOL,
    SLOTS,
    UNTOLD,
    Expected,
    evicted_template,
    instance_template,
    lifetime,
    manifest,
    notice_template,
    stream_template,
)
from tests.e2e.support import backfill, continuous_job, eventually, rfc3339, scheduled_job

START = int(datetime(2026, 3, 1, tzinfo=UTC).timestamp())
SOURCE = "source"
"""It keeps no finished Job, so no name stands in the way of a repeat."""
STREAM, BACKFILL, DECOY, NOTIFIER = "stream", "history", "decoy", "on-call"
SPOT = "spot"
_GATE = "gate"
_FAR_OFF = "2100-01-01T00:00:00Z"

_FAILING = {"report": "*T00:*|*T02:*|*T12:*", "clean": '*T01:*" 1"|*T13:*" "[12]'}
_TRIES = {("report", 0): 2, ("report", 2): 2, ("report", 12): 2, ("clean", 1): 2, ("clean", 13): 3}  # by job and hour
_LATER_FIELDS = ("pool", "priority", "retry")


class _Stage(NamedTuple):
    schedule: str
    step: int
    needs: Callable[[int], list[tuple[str, int]]]
    spec: dict


_TWO_HOURS = {"rule": "Window", "window": {"unit": "Hour", "count": 2}}
# Upstream first. Jobs go as soon as they are recorded, so that no name stands in the way of a repeat.
_STAGES = {
    "source": _Stage(
        "*/30 * * * *", HOUR // 2, lambda t: [], {"maxConcurrent": 3, "successfulJobsHistoryLimit": 0, "pool": POOL}
    ),
    "clean": _Stage(
        "0 * * * *",
        HOUR,
        lambda t: [("source", each) for each in (t - HOUR // 2, t) if each >= START],
        {
            "maxConcurrent": 2,
            "dependsOn": [{"name": "source", "onMissing": "Ignore"}],
            "retry": {"limit": 2, "initialSeconds": 1, "factor": 1},
        },
    ),
    "ledger": _Stage(
        "0 * * * *",
        HOUR,
        lambda t: [("clean", t), *([("ledger", t - HOUR)] if t > START else [])],
        {"dependsOnPrevious": True, "dependsOn": [{"name": "clean"}], "job": {"ttlSecondsAfterFinished": 0}},
    ),
    "report": _Stage(
        "0 */2 * * *",
        2 * HOUR,
        lambda t: [("ledger", each) for each in (t - HOUR, t) if each >= START],
        {
            "dependsOn": [{"name": "ledger", "onMissing": "Ignore", **_TWO_HOURS}],
            "retry": {"limit": 1, "initialSeconds": 20},
        },
    ),
}
_BACKFILL_LIMIT = 2


def pool_and_notifier(volume):
    delivery = {"spec": {"backoffLimit": 0, "template": notice_template(volume)}}
    selector = {"matchExpressions": [{"key": UNTOLD, "operator": "DoesNotExist"}]}
    return (
        manifest("Pool", POOL, slots=SLOTS),
        manifest("Notifier", NOTIFIER, events=["Failed"], groupSeconds=0, selector=selector, jobTemplate=delivery),
    )


class Workload:
    """Dependent jobs over past hours that are let in a little at a time, so that every fault meets work in progress.

    The Backfill covers `seconds`. With `is_plain`, nothing fails and nothing is used that release 0.1.0 lacks.
    """

    def __init__(self, kube, volume, seconds, now, is_plain=False):
        self._kube, self._volume, self._is_plain = kube, volume, is_plain
        self._end = START + seconds
        self._clock_from = self._clock_to = int(now)
        self.released = self._decoy_time = self._spot_end = START

    @property
    def released_count(self):
        return sum(planned < self.released for job in self.expected().values() for planned in job.instances)

    def begin(self):
        archive = {"suspend": True, "startAt": _FAR_OFF, "dependsOn": [{"name": "clean"}], "pool": POOL, "priority": 1}
        self._kube.apply(
            continuous_job(STREAM, template=stream_template(self._volume)),
            self._clock(),
            self._job("archive", "0 * * * *", **archive),
            backfill(BACKFILL, "archive", rfc3339(START), rfc3339(self._end), maxConcurrent=_BACKFILL_LIMIT),
        )

    def release(self, seconds):
        """Goes on beyond the Backfill's range, so that a fault that is tried again takes no work from the last ones."""
        self.released += seconds
        for name, stage in _STAGES.items():
            self._kube.apply(self._job(name, stage.schedule, **lifetime(START, self.released), **stage.spec))

    def release_a_source(self):
        self.release(_STAGES[SOURCE].step)

    def has_had_a_pod(self, job):
        return any(f" {job}-" in line for line in self._volume.lines())

    def add_decoy(self):
        """A job that `spring_decoy` starts, if the operator still believes in it."""
        self._decoy_time += HOUR
        span = lifetime(self._decoy_time, self._decoy_time + HOUR)
        self._kube.apply(
            self._job(_GATE, "0 * * * *", startAt=_FAR_OFF),
            self._job(DECOY, "0 * * * *", dependsOn=[{"name": _GATE, "onMissing": "Wait"}], **span),
        )

    def spring_decoy(self):
        planned = rfc3339(self._decoy_time)
        request = {"id": planned, "action": "MarkSucceeded", "plannedTime": planned}
        self._kube.annotate("sj", _GATE, "rondo.dev/request", json.dumps(request))

    def add_victim(self):
        """Returns a new instance's pod, which waits to be evicted. A retry's delay is longer than any run."""
        planned, self._spot_end = self._spot_end, self._spot_end + HOUR
        spec = {"retry": {"limit": 1, "initialSeconds": 86400}, "pool": POOL, "priority": 2}
        # Where the pod exits with an error, Kubernetes must not be the one to replace it.
        spec["job"] = {"backoffLimit": 0 if planned // HOUR % 2 else 6}
        template = evicted_template(self._volume)
        self._kube.apply(scheduled_job(SPOT, "0 * * * *", template=template, **lifetime(START, self._spot_end), **spec))
        began = f"start {SPOT} {rfc3339(planned)}"
        return eventually(lambda: [line for line in self._volume.lines() if line.startswith(began)], timeout=180)[
            0
        ].split()[3]

    def finish(self, now):
        """Lets the rest in, and ends the job that follows the real clock."""
        self.release(max(self._end - self.released, 0))
        self._clock_to = int(now) + 5
        self._kube.apply(self._clock(endAt=rfc3339(self._clock_to)))

    def expected(self):
        jobs = {name: self._expected_of(name, stage) for name, stage in _STAGES.items()}
        if spots := range(START, self._spot_end, HOUR):
            jobs[SPOT] = Expected(1, {t: [] for t in spots}, tries=dict.fromkeys(spots, 2), is_pooled=True)
        minutes = [t for t in range(self._clock_from, self._clock_to) if t % MINUTE == 0]
        return jobs | {
            "archive": Expected(
                _BACKFILL_LIMIT,
                {t: [("clean", t)] for t in range(START, self._end, HOUR)},
                is_pooled=not self._is_plain,
            ),
            "clock": Expected(1, {t: [] for t in minutes}),
        }

    def _expected_of(self, name, stage):
        times = range(START, max(self._end, self.released), stage.step)
        plain = Expected(stage.spec.get("maxConcurrent", 1), {t: stage.needs(t) for t in times})
        if self._is_plain:
            return plain
        return plain._replace(
            tries={t: _TRIES.get((name, t // HOUR % 24), 1) for t in times},
            delay=stage.spec.get("retry", {}).get("initialSeconds", 0),
            is_pooled="pool" in stage.spec,
        )

    def _clock(self, **spec):
        return self._job("clock", "* * * * *", catchUp=True, startAt=rfc3339(self._clock_from), **spec)

    def _job(self, name, schedule, **spec):
        if self._is_plain:
            spec = {field: value for field, value in spec.items() if field not in _LATER_FIELDS}
        template = instance_template(self._volume, None if self._is_plain else _FAILING.get(name))
        return scheduled_job(name, schedule, template=template, **spec)
