"""What each ended run leaves behind in the operator: a line of the log, and its part in the metrics."""

import logging
from collections.abc import Iterator

from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric

from rondo.api.base import Json
from rondo.api.names import Key
from rondo.api.resources import SCHEDULED_JOBS
from rondo.history.record import RecordedTry

logger = logging.getLogger("rondo.runs")

_LABELS = ("namespace", "name")
# The log's own fields have the first of these names.
_RENAMED = {"message": "detail", "tryNumber": "try"}


def duration_of(run: RecordedTry) -> int:
    return max(run.finished_at - run.started_at, 0)


def log_run(key: Key, run: RecordedTry) -> None:
    fields = {_RENAMED.get(name, name): value for name, value in run.to_json().items()}
    where = {"kind": SCHEDULED_JOBS.kind, "object": str(key)}
    logger.info("run ended", extra=where | fields | {"durationSeconds": duration_of(run)})


class RunSeries:
    """At most two series for a job, where a histogram of its own would be fifteen."""

    def __init__(self) -> None:
        self._durations: dict[Key, int | None] = {}
        self._retries: dict[Key, int] = {}

    def update(self, key: Key, body: Json | None) -> None:
        if body is None:
            self._durations.pop(key, None)
            self._retries.pop(key, None)
            return
        self._durations.setdefault(key, None)
        if "retry" in (body.get("spec") or {}):
            self._retries.setdefault(key, 0)  # a zero, or increase() would miss the first

    def count(self, key: Key, run: RecordedTry) -> None:
        # A pass can outlast its job, and must not bring the series back.
        if key in self._durations:
            self._durations[key] = duration_of(run)
            if run.retried:
                self._retries[key] = self._retries.get(key, 0) + 1

    def collect(self) -> Iterator[Metric]:
        """Safe in another thread: it works on copies, each taken in one step."""
        retries = CounterMetricFamily(
            "rondo_scheduledjob_retries", "Failed tries after which another was to follow.", labels=_LABELS
        )
        for key, count in self._retries.copy().items():
            retries.add_metric(key, count)
        yield retries
        durations = GaugeMetricFamily(
            "rondo_scheduledjob_last_run_duration_seconds",
            "How long the last run that this process has recorded took, from its Job's creation to its end.",
            labels=_LABELS,
        )
        for key, seconds in self._durations.copy().items():
            if seconds is not None:
                durations.add_metric(key, seconds)
        yield durations
