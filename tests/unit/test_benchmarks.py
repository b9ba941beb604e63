"""The benchmarks' arithmetic. The benchmarks themselves are not tests, and do not run in CI."""

import pytest

from benchmarks.figures import Figures, percentile
from benchmarks.report import report


def figures_of(path, **rounds):
    figures = Figures(path / "figures.json")
    for name, values in rounds.items():
        for value in values:
            figures.add(name, value)
    return figures


def verdict(figures, title):
    text, _ = report(figures)
    return next(line for line in text.splitlines() if line.startswith(title)).removeprefix(title).split()


@pytest.mark.parametrize(("count", "percent", "rank"), [(1000, 99, 990), (100, 99, 99), (3, 99, 3), (1, 1, 1)])
def test_a_percentile_is_by_nearest_rank(count, percent, rank):
    assert percentile(range(count, 0, -1), percent) == rank


def test_a_later_run_replaces_only_what_it_measures(tmp_path):
    figures_of(tmp_path, kept=[1, 9, 2], again=[5, 5])
    figures_of(tmp_path, again=[7])
    assert Figures(tmp_path / "figures.json").rounds == {"kept": [1, 9, 2], "again": [7]}


@pytest.mark.parametrize(("ours", "shown"), [([2.4, 30, 1], ["1.2", "met"]), ([2.6, 2.6, 1], ["1.3", "MISSED"])])
def test_a_ratio_is_of_medians_and_a_miss_fails_the_run(tmp_path, ours, shown):
    figures = figures_of(tmp_path, **{"1,000: p99 s": ours, "limit: p99 s": [2, 1, 9]})
    assert verdict(figures, "1,000 due: p99 / the limit's")[1:] == shown
    assert verdict(figures, "1,000 due: p99 / tuned CronJob's")[1:] == ["not", "measured"]
    assert report(figures)[1] == ("MISSED" in shown)


@pytest.mark.parametrize(("ours", "shown"), [(750, [">=0.75", "0.75", "met"]), (740, [">=0.75", "0.74", "MISSED"])])
def test_a_rate_must_reach_its_bound(tmp_path, ours, shown):
    rates = {"fleet: instances a minute": [ours], "fleet: a bare client's instances a minute": [1000]}
    assert verdict(figures_of(tmp_path, **rates), "fleet: instances a minute / a bare client's") == shown


@pytest.mark.parametrize(
    ("samples", "shown"), [([80, 85, 88, *[90] * 7], ["0", "met"]), (range(80, 90), ["10", "MISSED"])]
)
def test_warming_up_is_no_leak_but_steady_growth_is(tmp_path, samples, shown):
    figures = figures_of(tmp_path, **{"churn: MiB at each tenth": samples})
    assert verdict(figures, "churn: MiB more in 20,000 instances")[1:] == shown
