"""Prometheus metrics. Labels hold a job's name or one of a few fixed values, so the series are bounded."""

import io
import time
from collections.abc import Iterator
from importlib.metadata import version
from typing import NamedTuple

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.metrics_core import Metric

from rondo.api.names import Key
from rondo.api.resources import (
    BACKFILLS,
    CALENDARS,
    CONTINUOUS_JOBS,
    NOTIFIERS,
    PIPELINES,
    POOLS,
    SCHEDULED_JOBS,
    Resource,
)
from rondo.controllers.context import Change
from rondo.controllers.observer import Observer
from rondo.history.record import RecordedTry
from rondo.kube.errors import ApiError
from rondo.kube.fence import Fence
from rondo.kube.lease import Lease
from rondo.runtime.job_series import (
    ATTEMPTS,
    CONTINUOUS_GAUGES,
    DELIVERIES,
    INSTANCES,
    NOTIFIER_GAUGES,
    POOL_GAUGES,
    SCHEDULED_GAUGES,
    HealthSeries,
    JobSeries,
)
from rondo.runtime.overlap import Rivals
from rondo.runtime.queue import WorkQueue
from rondo.runtime.run_series import RunSeries, duration_of, log_run
from rondo.runtime.watch_health import WatchHealth

_DELAY_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)
_DURATION_BUCKETS = (5, 15, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86400)


class _Family(NamedTuple):
    """A collector of one family, so that the lines of all need never be in memory together."""

    metric: Metric

    def collect(self) -> Iterator[Metric]:
        yield self.metric


class Metrics(Observer):
    def __init__(self, queue: WorkQueue, lease: Lease) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("rondo_build", "The operator's version.", registry=registry).info({"version": version("rondo-operator")})
        Gauge("rondo_leader", "1 if this replica holds the Lease.", registry=registry).set_function(
            lambda: lease.leading
        )
        Gauge("rondo_queue_depth", "Jobs that wait for the operator's attention.", registry=registry).set_function(
            lambda: queue.depth
        )
        self._refusing = Gauge(
            "rondo_refusing_namespaces", "Namespaces that should be watched but deny access.", registry=registry
        )
        self._shared = Gauge(
            "rondo_overlapping_namespaces", "Namespaces that another release watches too.", registry=registry
        )
        self._failures = Counter(
            "rondo_reconcile_failures", "Times that the operator failed on an object.", ["kind"], registry=registry
        )
        kinds = (SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS, NOTIFIERS, POOLS, PIPELINES, CALENDARS)
        for resource in kinds:
            self._failures.labels(resource.kind)  # a zero, or increase() would miss the first
        self._health = HealthSeries(kinds)
        registry.register(self._health)
        self._api_errors = Counter(
            "rondo_api_errors", "Failed calls to the API server; code 0 is no answer.", ["code"], registry=registry
        )
        self._start_delay = Histogram(
            "rondo_job_start_delay_seconds",
            "Time from when an instance could start until its Job exists.",
            buckets=_DELAY_BUCKETS,
            registry=registry,
        )
        self._run_duration = Histogram(
            "rondo_run_duration_seconds",
            "Time from the creation of an instance's Job to its end, over all ScheduledJobs.",
            ["state"],
            buckets=_DURATION_BUCKETS,
            registry=registry,
        )
        self._runs = RunSeries()
        registry.register(self._runs)
        self._series = {
            SCHEDULED_JOBS: JobSeries("rondo_scheduledjob", INSTANCES, SCHEDULED_GAUGES, time.time),
            CONTINUOUS_JOBS: JobSeries("rondo_continuousjob", ATTEMPTS, CONTINUOUS_GAUGES, time.time),
            NOTIFIERS: JobSeries("rondo_notifier", DELIVERIES, NOTIFIER_GAUGES, time.time),
            POOLS: JobSeries("rondo_pool", None, POOL_GAUGES, time.time),
        }
        for series in self._series.values():
            registry.register(series)

    def watching(self, health: WatchHealth) -> None:
        self._refusing.set_function(lambda: health.refusing_namespaces)

    def fenced(self, fence: Fence) -> None:
        """Only a leader has these, since a standby does not know."""
        holds = "1 if Kubernetes refuses a create that comes late."
        Gauge("rondo_fence_holds", holds, registry=self._registry).set_function(lambda: fence.holds)
        held = "1 if Jobs and pods are created on hold, and released by a second request."
        Gauge("rondo_two_step_start", held, registry=self._registry).set_function(fence.starts_in_two_steps)

    def competing(self, rivals: Rivals) -> None:
        self._shared.set_function(lambda: rivals.shared_namespaces)

    def changed(self, change: Change) -> None:
        self._health.update(change.resource, change.key, change.body)
        if series := self._series.get(change.resource):
            series.update(change.key, change.body)
        if change.resource == SCHEDULED_JOBS:
            self._runs.update(change.key, change.body)

    def api_error(self, error: ApiError) -> None:
        self._api_errors.labels(error.status).inc()

    def job_created(self, key: Key, delay_seconds: float) -> None:
        self._start_delay.observe(max(delay_seconds, 0))

    def instances_ended(self, key: Key, outcome: str, count: int) -> None:
        self._series[SCHEDULED_JOBS].count(key, outcome, count)

    def run_ended(self, key: Key, run: RecordedTry) -> None:
        log_run(key, run)
        self._run_duration.labels(run.state.value).observe(duration_of(run))
        self._runs.count(key, run)

    def delivery_ended(self, key: Key, result: str) -> None:
        self._series[NOTIFIERS].count(key, result, 1)

    def attempt_ended(self, key: Key, result: str) -> None:
        self._series[CONTINUOUS_JOBS].count(key, result, 1)

    def pass_failed(self, resource: Resource, key: Key, reason: str) -> None:
        self._failures.labels(resource.kind).inc()
        self._health.failing[resource, key] = reason

    def pass_worked(self, resource: Resource, key: Key) -> None:
        self._health.failing.pop((resource, key), None)

    def render(self) -> bytes:
        """The text format. It may be called in another thread."""
        text = io.BytesIO()
        for family in self._registry.collect():
            text.write(generate_latest(_Family(family)))
        return text.getvalue()
