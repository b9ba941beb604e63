"""The series that each job has. A job costs one tuple of numbers; samples exist only during a scrape."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric

from rondo.api.base import Json, parse_instant
from rondo.api.conditions import HEALTHY, READY
from rondo.api.continuousjob import BLOCKED, RunOutcome, RunPhase
from rondo.api.items import Items
from rondo.api.names import Key
from rondo.api.resources import CONTINUOUS_JOBS, NOTIFIERS, PIPELINES, POOLS, SCHEDULED_JOBS
from rondo.api.scheduledjob_status import State

LABELS = ("namespace", "name")


class _Foretold(int):
    """In place of a count or an instant: from this time on, one instance waits for the tasks before it."""


class Gauge(NamedTuple):
    name: str
    help: str
    read: Callable[[Json, Json], float | None]
    """From spec and status. None leaves the series out."""
    age: bool = False
    """What is read is an instant, and what is shown is the time since."""

    def reading(self, body: Json) -> float | None:
        """A status that was written by hand or by a later version loses a series, and disturbs nothing else."""
        try:
            value = self.read(body.get("spec") or {}, body.get("status") or {})
        except (ValueError, TypeError, AttributeError, KeyError):
            return None
        return value if isinstance(value, int | float) else None

    def shown(self, reading: float | None, now: float) -> float | None:
        if isinstance(reading, _Foretold) and reading > now:
            return None if self.age else 0
        if reading is not None and self.age:
            return max(now - reading, 0)
        return 1 if isinstance(reading, _Foretold) else reading


class CounterSeries(NamedTuple):
    name: str
    help: str
    label: str
    values: tuple[str, ...]


class JobSeries:
    """The gauges and the counter of every job of one kind."""

    def __init__(self, prefix: str, tally: CounterSeries | None, gauges: Sequence[Gauge]) -> None:
        self._prefix = prefix
        self._tally = tally
        self._gauges = gauges
        self.readings: dict[Key, tuple[float | None, ...]] = {}
        self._counts: dict[Key, list[int]] = {}

    def update(self, key: Key, body: Json | None) -> None:
        if body is None:
            self.readings.pop(key, None)
            self._counts.pop(key, None)
        else:
            self.readings[key] = tuple(gauge.reading(body) for gauge in self._gauges)

    def count(self, key: Key, value: str, amount: int) -> None:
        # A pass can outlast its job, and must not bring the series back.
        if self._tally and key in self.readings:
            self._counts.setdefault(key, [0] * len(self._tally.values))[self._tally.values.index(value)] += amount

    def collect(self) -> Iterator[Metric]:
        """Safe in another thread: it works on copies, each taken in one step."""
        readings, counts, now = self.readings.copy(), self._counts.copy(), time.time()
        if tally := self._tally:
            # Zeros are shown, or increase() would miss a job's first failure.
            zeros = [0] * len(tally.values)
            tallies = (
                ((*key, label), count)
                for key in readings
                for label, count in zip(tally.values, counts.get(key, zeros), strict=True)
            )
            yield family(f"{self._prefix}_{tally.name}", tally.help, (*LABELS, tally.label), tallies)
        for index, gauge in enumerate(self._gauges):
            values = ((key, gauge.shown(each[index], now)) for key, each in readings.items())
            shown = ((key, value) for key, value in values if value is not None)
            yield family(f"{self._prefix}_{gauge.name}", gauge.help, LABELS, shown)


def family(name: str, help: str, labels: Sequence[str], samples: Iterable[tuple[Sequence[str], float]]) -> Metric:
    """A counter if its name says so, and otherwise a gauge."""
    metric = (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(name, help, labels=labels)
    for values, number in samples:
        metric.add_metric(values, number)
    return metric


def _condition(status: Json, type_: str) -> bool | None:
    return next((each["status"] == "True" for each in status.get("conditions", ()) if each["type"] == type_), None)


def _foretold(status: Json) -> _Foretold | None:
    is_foretold = "waitingCount" not in status and "nextScheduleTime" in status
    return _Foretold(parse_instant(status["nextScheduleTime"])) if is_foretold else None


def _items(state: str, spec: Json, status: Json) -> int | None:
    if "forEach" not in spec.get("task", ()):
        return None
    return sum(
        Items.model_validate(each["items"]).counts[state] for each in status.get("active", ()) if "items" in each
    )


HEALTH = Gauge("rondo_healthy", "1 if the Healthy condition holds, 0 if not.", lambda _, s: _condition(s, HEALTHY))
_READY = Gauge("ready", "1 if the Ready condition holds, 0 if not.", lambda _, status: _condition(status, READY))
_SUSPENDED = Gauge("suspended", "1 if the job is suspended.", lambda spec, _: spec.get("suspend", False))

_INSTANCES = CounterSeries(
    "instances_total",
    "Instances whose outcome this process has recorded.",
    "outcome",
    (State.SUCCEEDED.value, State.FAILED.value, State.CANCELLED.value, State.SKIPPED.value),
)
_SCHEDULED_GAUGES = (
    _READY,
    _SUSPENDED,
    Gauge(
        "waiting_instances",
        "Instances that wait for dependencies.",
        lambda _, status: _foretold(status) or status.get("waitingCount", 0),
    ),
    Gauge("queued_instances", "Instances that are ready and wait their turn.", lambda _, s: s.get("queuedCount", 0)),
    Gauge("running_instances", "Instances with an unfinished Job.", lambda _, s: s.get("runningCount", 0)),
    Gauge(
        "stale_instances",
        "Instances that were built on data which has since been corrected, while there are any.",
        lambda _, status: status["stale"]["count"],
    ),
    Gauge(
        "late_instances",
        "Unfinished instances that are past dueAfterSeconds, for jobs that set it.",
        lambda spec, status: status.get("lateCount", 0) if "dueAfterSeconds" in spec else None,
    ),
    Gauge(
        "oldest_waiting_age_seconds",
        "Time since the planned time of the oldest waiting instance, while there is one.",
        lambda _, status: _foretold(status) or parse_instant(status["oldestWaitingTime"]),
        age=True,
    ),
    Gauge(
        "last_success_timestamp_seconds",
        "When a Job last succeeded, if one has.",
        lambda _, status: parse_instant(status["lastSuccessfulTime"]),
    ),
    Gauge(
        "last_instance_failed",
        "1 if the instance that ended last has failed.",
        lambda _, status: status.get("lastResult") == State.FAILED,
    ),
    *(
        Gauge(f"{state}_items", f"Items of unfinished instances that {what}, with forEach.", partial(_items, state))
        for state, what in (("waiting", "have yet to run"), ("running", "are running"), ("failed", "have failed"))
    ),
)

_DELIVERIES = CounterSeries(
    "deliveries_total",
    "Notices whose Job's end this process has recorded.",
    "result",
    (State.SUCCEEDED.value, State.FAILED.value),
)
_NOTIFIER_GAUGES = (
    _READY,
    Gauge("waiting_notices", "Jobs whose notice waits for its turn.", lambda _, s: s.get("waitingCount", 0)),
)

_POOL_GAUGES = (
    Gauge("slots", "How many Jobs may run at once.", lambda spec, _: spec.get("slots")),
    Gauge("used_slots", "How many slots are held.", lambda _, s: s.get("used", 0)),
    Gauge("queued_instances", "Instances that wait for nothing but a slot.", lambda _, s: s.get("queued", 0)),
)

_PIPELINE_GAUGES = (Gauge("queued_runs", "Runs that wait for a turn.", lambda _, s: s.get("queuedRuns", 0)),)

_ATTEMPTS = CounterSeries(
    "attempts_total",
    "Attempts, of one pod each, whose end this process has recorded.",
    "result",
    tuple(outcome.value for outcome in RunOutcome),
)
_CONTINUOUS_GAUGES = (
    _READY,
    _SUSPENDED,
    Gauge("running", "1 if the job's pod is running.", lambda _, status: status.get("phase") == RunPhase.RUNNING),
    Gauge("blocked", "1 if the next pod cannot be created.", lambda _, status: bool(_condition(status, BLOCKED))),
    Gauge(
        "restarts",
        "Pods created after the first, in the job's whole life.",
        lambda _, status: max(status.get("podCounter", 0) - 1, 0),
    ),
    Gauge(
        "consecutive_failures",
        "Runs that have failed since the last success or healthy stretch.",
        lambda _, status: status.get("consecutiveFailures", 0),
    ),
    Gauge(
        "backoff_seconds",
        "The length of the delay that the job is sitting out, or 0.",
        lambda _, status: status.get("backoffSeconds", 0),
    ),
)

SERIES_BY_KIND = {
    SCHEDULED_JOBS: ("rondo_scheduledjob", _INSTANCES, _SCHEDULED_GAUGES),
    CONTINUOUS_JOBS: ("rondo_continuousjob", _ATTEMPTS, _CONTINUOUS_GAUGES),
    NOTIFIERS: ("rondo_notifier", _DELIVERIES, _NOTIFIER_GAUGES),
    PIPELINES: ("rondo_pipeline", None, _PIPELINE_GAUGES),
    POOLS: ("rondo_pool", None, _POOL_GAUGES),
}
