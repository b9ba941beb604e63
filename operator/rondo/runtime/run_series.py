"""The series about a Pipeline's runs. They bear the Pipeline's name and never a Run's, so that they are bounded."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from prometheus_client import Histogram
from prometheus_client.metrics_core import Metric

from rondo.api.base import Json, parse_instant
from rondo.api.names import Key
from rondo.api.run import ENDED
from rondo.api.scheduledjob_status import State, Trigger
from rondo.runtime.job_series import HEALTH, LABELS, family

_ENDINGS = tuple(product(sorted(state.value for state in ENDED), (trigger.value for trigger in Trigger)))


class _Reading(NamedTuple):
    pipeline: Key
    is_open: bool
    has_turn: bool
    is_unhealthy: bool


class RunSeries:
    def __init__(self, durations: Histogram) -> None:
        self._durations = durations
        self._runs: dict[Key, _Reading] = {}  # only those that are open or unhealthy
        self._ended: dict[Key, Counter[tuple[str, str]]] = {}  # for each Pipeline that exists
        self._last_seconds: dict[Key, int] = {}

    def pipeline_changed(self, key: Key, body: Json | None) -> None:
        if body is None:
            self._ended.pop(key, None)
            self._last_seconds.pop(key, None)
        else:
            self._ended.setdefault(key, Counter())

    def run_changed(self, key: Key, body: Json | None, *, counts: bool) -> None:
        before = self._runs.pop(key, None)
        if body is None:
            return
        status, pipeline = body.get("status") or {}, Key(key.namespace, body["spec"]["pipeline"])
        now = _Reading(
            pipeline, status.get("phase") not in ENDED, bool(status.get("hasTurn")), HEALTH.reading(body) == 0
        )
        if now.is_open or now.is_unhealthy:
            self._runs[key] = now
        if counts and before and before.is_open and not now.is_open and pipeline in self._ended:
            self._ended[pipeline][status["phase"], status.get("trigger", "")] += 1
            with suppress(KeyError, ValueError):  # none of its tasks has started
                self._took(
                    pipeline, status["phase"], parse_instant(status["finishedAt"]) - parse_instant(status["startedAt"])
                )

    def _took(self, pipeline: Key, state: State, seconds: int) -> None:
        self._last_seconds[pipeline] = max(seconds, 0)
        self._durations.labels(state).observe(max(seconds, 0))

    def collect(self) -> Iterator[Metric]:
        """Safe in another thread: it works on copies, each taken in one step."""
        ended, runs = self._ended.copy(), self._runs.copy().values()
        # Zeros are shown, or increase() would miss the first.
        tallies = (((*key, *ending), counts[ending]) for key, counts in ended.items() for ending in _ENDINGS)
        help = "Runs whose end this process has recorded."
        yield family("rondo_pipeline_runs_total", help, (*LABELS, "state", "trigger"), tallies)
        for name, help, counts in (
            ("active", "Runs that are under way.", Counter(each.pipeline for each in runs if each.has_turn)),
            ("unhealthy", "Runs that need a person.", Counter(each.pipeline for each in runs if each.is_unhealthy)),
        ):
            yield family(f"rondo_pipeline_{name}_runs", help, LABELS, (dict.fromkeys(ended, 0) | counts).items())
        help = "How long the last run that this process has recorded took, from its first task's start to its end."
        yield family("rondo_pipeline_last_run_duration_seconds", help, LABELS, self._last_seconds.copy().items())
