"""Prometheus metrics. Labels hold a job's name or one of a few fixed values, so the series are bounded."""

import io
import logging
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from itertools import chain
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
from rondo.api.resources import OWN_KINDS, PIPELINES, RUNS, SCHEDULED_JOBS, Resource
from rondo.controllers.context import Change
from rondo.controllers.observer import Observer
from rondo.history.record import RecordedTry
from rondo.kube.errors import ApiError
from rondo.kube.fence import Fence
from rondo.kube.lease import Lease
from rondo.runtime.job_series import HEALTH, LABELS, SERIES_BY_KIND, JobSeries, family
from rondo.runtime.queue import WorkQueue
from rondo.runtime.run_series import RunSeries

run_log = logging.getLogger("rondo.runs")

# The log's own fields have the first of these names.
_RENAMED = {"message": "detail", "tryNumber": "try"}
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
        self.stands_by = False
        """While it is set, the objects' series are kept up but not served, and the leader counts the runs that end."""
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("rondo_build", "The operator's version.", registry=registry).info({"version": version("rondo-operator")})
        self._gauge("rondo_leader", "1 if this replica holds the Lease.", lambda: lease.leading)
        self._gauge("rondo_queue_depth", "Jobs that wait for the operator's attention.", lambda: queue.depth)
        self.refusing = self._gauge("rondo_refusing_namespaces", "Namespaces that should be watched but deny access.")
        self.overlapping = self._gauge("rondo_overlapping_namespaces", "Namespaces that another release watches too.")
        self._failures = Counter(
            "rondo_reconcile_failures", "Times that the operator failed on an object.", ["kind"], registry=registry
        )
        for resource in OWN_KINDS:
            self._failures.labels(resource.kind)  # a zero, or increase() would miss the first
        self._api_errors = Counter(
            "rondo_api_errors", "Failed calls to the API server; code 0 is no answer.", ["code"], registry=registry
        )
        help = "Time from when an instance could start until its Job exists."
        self._start_delay = self._histogram("rondo_job_start_delay_seconds", help, _DELAY_BUCKETS)
        help = "Time from the creation of an instance's Job to its end, over all ScheduledJobs."
        self._run_duration = self._histogram("rondo_run_duration_seconds", help, _DURATION_BUCKETS, "state")
        help = "Time from the start of a run's first task to the run's end, over all Pipelines."
        self._runs = RunSeries(self._histogram("rondo_pipeline_run_duration_seconds", help, _DURATION_BUCKETS, "state"))
        self._series = {kind: JobSeries(*series) for kind, series in SERIES_BY_KIND.items()}
        self._healthy: dict[tuple[str, str, str], float] = {}
        self._failing: dict[tuple[str, str, str], str] = {}
        # At most two series for a job's runs, where a histogram of its own would be fifteen.
        self._retries: dict[Key, int] = {}
        self._durations: dict[Key, int] = {}

    def _gauge(self, name: str, help: str, read: Callable[[], float] = lambda: 0) -> Gauge:
        gauge = Gauge(name, help, registry=self._registry)
        gauge.set_function(read)
        return gauge

    def _histogram(self, name: str, help: str, buckets: Sequence[float], *labels: str) -> Histogram:
        return Histogram(name, help, labels, buckets=buckets, registry=self._registry)

    def fenced(self, fence: Fence) -> None:
        """Only a leader has these, since a standby does not know."""
        self._gauge("rondo_fence_holds", "1 if Kubernetes refuses a create that comes late.", lambda: fence.holds)
        held = "1 if Jobs and pods are created on hold, and released by a second request."
        self._gauge("rondo_two_step_start", held, fence.starts_in_two_steps)

    def changed(self, change: Change) -> None:
        resource, key, body = change.resource, change.key, change.body
        if resource == RUNS:
            self._runs.run_changed(key, body, counts=not self.stands_by)
            return
        if resource == PIPELINES:
            self._runs.pipeline_changed(key, body)
        if resource in OWN_KINDS and body and (healthy := HEALTH.reading(body)) is not None:
            self._healthy[resource.kind, *key] = healthy
        else:
            self._healthy.pop((resource.kind, *key), None)
        if series := self._series.get(resource):
            series.update(key, body)
        if resource == SCHEDULED_JOBS and body is None:
            self._durations.pop(key, None)
            self._retries.pop(key, None)
        elif resource == SCHEDULED_JOBS and body and "retry" in (body.get("spec") or {}):
            self._retries.setdefault(key, 0)  # a zero, or increase() would miss the first

    def api_error(self, error: ApiError) -> None:
        self._api_errors.labels(error.status).inc()

    def job_created(self, key: Key, delay_seconds: float) -> None:
        self._start_delay.observe(max(delay_seconds, 0))

    def ended(self, resource: Resource, key: Key, result: str, count: int = 1) -> None:
        self._series[resource].count(key, result, count)

    def run_ended(self, key: Key, run: RecordedTry) -> None:
        seconds = max(run.finished_at - run.started_at, 0)
        where = {"kind": SCHEDULED_JOBS.kind, "object": str(key)}
        fields = {_RENAMED.get(name, name): value for name, value in run.to_json().items()}
        run_log.info("run ended", extra=where | fields | {"durationSeconds": seconds})
        self._run_duration.labels(run.state.value).observe(seconds)
        if key in self._series[SCHEDULED_JOBS].readings:  # a pass can outlast its job
            self._durations[key] = seconds
            if run.retried:
                self._retries[key] = self._retries.get(key, 0) + 1

    def pass_failed(self, resource: Resource, key: Key, reason: str) -> None:
        self._failures.labels(resource.kind).inc()
        self._failing[resource.kind, *key] = reason

    def pass_worked(self, resource: Resource, key: Key) -> None:
        self._failing.pop((resource.kind, *key), None)

    def collect(self) -> Iterator[Metric]:
        """What each object has. Safe in another thread, like `JobSeries.collect`."""
        for series in self._series.values():
            yield from series.collect()
        yield from self._runs.collect()
        yield family(HEALTH.name, HEALTH.help, ("kind", *LABELS), self._healthy.copy().items())
        help = "1 while the operator fails on an object."
        failing = (((*where, reason), 1) for where, reason in self._failing.copy().items())
        yield family("rondo_reconcile_failing", help, ("kind", *LABELS, "reason"), failing)
        help = "Failed tries after which another was to follow."
        yield family("rondo_scheduledjob_retries_total", help, LABELS, self._retries.copy().items())
        help = "How long the last run that this process has recorded took, from its Job's creation to its end."
        yield family("rondo_scheduledjob_last_run_duration_seconds", help, LABELS, self._durations.copy().items())

    def render(self) -> bytes:
        """The text format. It may be called in another thread."""
        text = io.BytesIO()
        for metric in chain(self._registry.collect(), () if self.stands_by else self.collect()):
            text.write(generate_latest(_Family(metric)))
        return text.getvalue()
