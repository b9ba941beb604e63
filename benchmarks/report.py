"""The figures, and the targets that they are held against."""

import statistics
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.airflow_peer.names import COMPARISONS
from benchmarks.figures import Figures

Reading = Callable[[Figures], float]

# "No more" and "flat" have to allow for the allocator, whose use differs from one start to the next.
_NOISE_MIB = 2
_FLEET_NOISE_MIB = 10
_OUTAGE_MIB = 512  # half of the chart's limit, since a process that reaches that is killed
_COST = "an instance with its pod, {}: CPU ms"
_TASK = "a task of ten, {}: {}"
_IDLE = "1,000 idle Pipelines, {}: MiB more"
_ARCHIVE = "archive, {}: peak MiB"
_BACKFILL = "a Backfill of {}, {}: CPU ms an instance"


class Target(NamedTuple):
    title: str
    read: Reading
    bound: float
    is_least: bool = False  # the figure must reach its bound, where most must stay under theirs

    def is_missed_by(self, value: float) -> bool:
        return value < self.bound if self.is_least else value > self.bound


def _median(name: str) -> Reading:
    return lambda figures: figures.median(name)


def _worst(name: str) -> Reading:
    return lambda figures: figures.worst(name)


def _ratio(ours: str, theirs: str) -> Reading:
    return lambda figures: figures.median(ours) / figures.median(theirs)


def _requested_mib() -> int:
    values = yaml.safe_load((Path(__file__).parents[1] / "charts/rondo/values.yaml").read_text())
    return int(values["resources"]["requests"]["memory"].removesuffix("Mi"))


def _strangers(figures: Figures) -> float:
    return figures.median("20,000 strangers: MiB") - figures.median("no strangers: MiB")


def _growth(name: str) -> Reading:
    """The trend over the whole run, judged by its second half: in the first, bounded caches are still filling."""

    def read(figures: Figures) -> float:
        samples = figures.rounds[name][5:]
        return 10 * statistics.linear_regression(range(len(samples)), samples).slope

    return read


TARGETS = (
    Target("1,000 due: p99 / tuned CronJob's", _ratio("1,000: p99 s", "tuned CronJob: p99 s"), 0.6),
    Target("1,000 due: p99 / the limit's", _ratio("1,000: p99 s", "limit: p99 s"), 1.2),
    Target(
        "1,000 Pipelines due: p99 / the limit's", _ratio("1,000 Pipelines: p99 s", "1,000 Pipelines, limit: p99 s"), 2.2
    ),
    Target("10,000 due: p99 / that of 1,000", _ratio("10,000: p99 s", "1,000: p99 s"), 11),
    Target("one job due among 10,000: worst s", _worst("10,000: one job due, s"), 0.1),
    Target("one run-now among 10,000: p99 s", _median("10,000: one run-now, p99 s"), 0.1),
    Target("one dependent: p99 s", _median("one dependent: p99 s"), 0.2),
    Target("1,000 dependents: p99 / the limit's", _ratio("1,000 dependents: p99 s", "limit: p99 s"), 2),
    Target(
        "200 tasks: Ready / a bare client", _ratio("200 tasks: Ready, s", "200 tasks: a bare client's creates, s"), 3
    ),
    Target(
        "a step: task / plain job", _ratio("a step to the next task: median s", "a step to the next plain: median s"), 1
    ),
    Target(
        "1,000 queued: refill / plain step",
        _ratio("1,000 queued: refill, median s", "1,000 queued: a plain step, median s"),
        2,
    ),
    Target(
        "1,000 queued: CPU / with 10", _ratio("1,000 queued: CPU ms an instance", "10 queued: CPU ms an instance"), 1.5
    ),
    Target("1,000 items: CPU / that of 100", _ratio("1,000 items: CPU ms", "100 items: CPU ms"), 12),
    Target("CPU for an item / for a task", _ratio("1,000 items: CPU ms an item", "a task beside items: CPU ms"), 0.5),
    Target("fleet: peak MiB at work", _worst("fleet: running and scraped, peak MiB"), _requested_mib()),
    Target("fleet: peak MiB through an outage", _worst("fleet: outage, peak MiB"), _OUTAGE_MIB),
    Target("fleet: an outcome is saved in the outage, p99 s", _worst("fleet: outage, an outcome is saved, p99 s"), 10),
    Target("fleet: instances in the outage", _worst("fleet: instances of the outage"), 50_000, is_least=True),
    Target("fleet: MiB more over the outage", _growth("fleet: MiB at each tenth of the outage"), _FLEET_NOISE_MIB),
    Target(
        "fleet: instances a minute / a bare client's",
        _ratio("fleet: instances a minute", "fleet: a bare client's instances a minute"),
        0.75,
        is_least=True,
    ),
    Target(
        "fleet: takeover with a standby / a bare listing",
        _ratio("fleet: takeover with a standby, s", "fleet: a bare client's listing, s"),
        0.1,
    ),
    Target("fleet: restart / a bare listing", _ratio("fleet: restart, s", "fleet: a bare client's listing, s"), 1.2),
    Target(
        "fleet: a run-now / with one job", _ratio("fleet: a run-now, p99 s", "fleet: a run-now with one job, p99 s"), 3
    ),
    Target("fleet: list / kubectl's", _ratio("fleet: rondo list -A, s", "fleet: kubectl get sj -A -o json, s"), 0.5),
    Target(
        "fleet: list --trouble / kubectl's",
        _ratio("fleet: rondo list -A --trouble, s", "fleet: kubectl get sj -A -o json, s"),
        0.2,
    ),
    Target(
        "fleet: why / among 10 jobs",
        _ratio("fleet: why in a namespace of 1,000, s", "fleet: why in a namespace of 10, s"),
        1.5,
    ),
    *(
        Target(f"CPU for {title} / 0.2.0's", _ratio(*(_COST.format(of + each) for each in ("today", "0.2.0"))), 0.85)
        for title, of in (("an instance with its pod", ""), ("a task with its pod", "a task, "))
    ),
    Target("writes for a task of ten, with real pods", _median(_TASK.format("today", "writes")), 3.5),
    Target(
        "a step from task to task / 0.2.0's",
        _ratio(*(_TASK.format(each, "a step, median s") for each in ("today", "0.2.0"))),
        1,
    ),
    *(
        Target(
            f"Backfill, {case}: CPU of 44,640 / of 100",
            _ratio(*(_BACKFILL.format(size, case) for size in ("44,640", "100"))),
            1.5,
        )
        for case in ("running", "waiting")
    ),
    *(Target(title, _ratio(ours, theirs), most) for title, ours, theirs, most in COMPARISONS),
    *(
        Target(f"archive: memory for {more} / {less}", _ratio(*map(_ARCHIVE.format, (more, less))), 1.25)
        for more, less in (("a log of 1 GiB", "a log of 128 MiB"), ("200 x 15 MiB", "200 x 5 MiB"))
    ),
    Target("the control plane's growth / 0.2.0's", _ratio(_IDLE.format("today"), _IDLE.format("0.2.0")), 0.5),
    Target("writes for an instance", _worst("an instance: writes"), 5),
    Target("10,000 idle: MiB", _worst("10,000: idle, MiB"), 300),
    Target("10,000 idle: % of a core", _median("10,000: idle, % of a core"), 1),
    Target("10,000 idle: calls other than watches", _worst("10,000: idle, calls other than watches"), 0),
    Target("restart with 10,000: s", _median("10,000: restart s"), 20),
    Target("restart with 10,000: statuses rewritten", _worst("10,000: restart, other statuses written"), 0),
    Target("per-minute job: worst pass, ms", _median("minutely pass: worst ms"), 20),
    Target("monthly job: worst pass, ms", _median("monthly pass: worst ms"), 20),
    Target("per-minute job: status KiB", _worst("minutely status: KiB"), 64),
    Target("20,000 strangers: MiB more", _strangers, _NOISE_MIB),
    Target("churn: MiB more in 20,000 instances", _growth("churn: MiB at each tenth"), _NOISE_MIB),
    Target("churn: Jobs not cleaned up", _worst("churn: Jobs not cleaned up"), 0),
    Target(
        "a pass beside 500 ended Backfills / beside none",
        _ratio("500 ended Backfills: CPU ms a pass", "0 ended Backfills: CPU ms a pass"),
        1.1,
    ),
    Target("long backfill: peak MiB", _worst("long backfill: peak MiB"), 150),
    Target("long backfill: MiB more in 2,000 instances", _growth("long backfill: MiB at each tenth"), _NOISE_MIB),
    Target("beside 10,000 due: a job due too, s", _worst("10,000: neighbour due in the same second, s"), 1),
    Target("beside 10,000 due: a run-now, s", _worst("10,000: neighbour's run-now, worst s"), 1),
    Target("beside a backlog: a run-now, s", _worst("beside a backlog: run-now, worst s"), 1),
    Target("beside a deep chain: a run-now, s", _worst("beside a deep chain: run-now, worst s"), 1),
    Target("429: calls before Retry-After was over", _worst("429: calls before Retry-After was over"), 0),
    Target("429: Events lost", _worst("429: Events lost"), 0),
    Target("ContinuousJob handover: s", _worst("ContinuousJob: next pod after a pod's end, worst s"), 1),
    Target("takeover on a rolling restart: s", _median("takeover: rolling restart, s"), 3),
    Target("takeover after kill -9: s", _median("takeover: kill -9, s"), 20),
)


def report(figures: Figures) -> tuple[str, bool]:
    """The text, and whether any target was missed."""
    lines = [f"{'figure':66}{'median':>9}   rounds"]
    for name, rounds in figures.rounds.items():
        lines.append(f"{name:66}{figures.median(name):9.4g}   {' '.join(f'{value:.4g}' for value in rounds)}")
    lines += ["", f"{'target':48}{'bound':>9}{'measured':>10}"]
    missed = False
    for target in TARGETS:
        bound = f"{'>=' if target.is_least else '<='}{target.bound:g}"
        line = f"{target.title:48}{bound:>9}"
        try:
            value = target.read(figures)
        except (KeyError, statistics.StatisticsError):
            lines.append(f"{line}{'':10}   not measured")
            continue
        missed |= target.is_missed_by(value)
        lines.append(f"{line}{value:10.3g}   {'MISSED' if target.is_missed_by(value) else 'met'}")
    return "\n".join(lines), missed
